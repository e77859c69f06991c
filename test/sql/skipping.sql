-- Segments whose range cannot pass the filter are skipped, and no others.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

-- One row a page, so 1021 rows a segment.
CREATE TABLE log (id integer, day date, f real, n numeric(9, 2), pad char(500))
    WITH (fillfactor = 10, autovacuum_enabled = off);
INSERT INTO log
SELECT i, CASE WHEN i >= 1021 THEN date '2000-01-01' + i END,
       CASE WHEN i = 5 THEN 'NaN' WHEN i = 1020 THEN '-0' ELSE (i - 1020)::real END,
       CASE WHEN i = 5 THEN 'NaN' ELSE i * 0.01 END, ''
FROM generate_series(0, 3 * 1021 - 1) i;
VACUUM (FREEZE) log;

SELECT condition, same_as_stock(query), scan_node(query) -> 'Segments Skipped' AS skipped
FROM unnest(ARRAY['id < 0', 'id < 1021', 'id < 1022', 'id <= 1021', 'id > 2041', 'id >= 2041', 'id = 1020',
                  'id <> 5', 'id BETWEEN 1021 AND 2041', 'id < 5 OR id > 3000', 'id < 5 OR day IS NOT NULL',
                  '(id < 5) IS NOT TRUE', $$day >= '2000-01-01'$$, 'day IS NULL',
                  'f > 5000', 'f = 0', 'id <> 5 AND n < 10.21']) condition,
     format('SELECT count(*), sum(id) FROM log WHERE %s', condition) query;

-- NaN is outside its segment's range, and above everything.
SELECT left_to_stock($$ SELECT count(*) FROM log WHERE n > 1000 $$);

-- Such values can pass bounds that no value with a code can.
CREATE TABLE odd AS SELECT unnest('{1, 2, 1.0000000000000000000000001, 1e55, NaN}'::numeric[]) AS x;
SELECT condition, left_to_stock(format('SELECT count(*) FROM odd WHERE %s', condition))
FROM unnest(ARRAY['x > 1 AND x < 2', 'x > 1e50 AND x < 1e60', $$x BETWEEN 'NaN' AND 'NaN'$$,
                  'x = 1e55']) condition;
DROP TABLE odd;

-- A FILTER is not the query's filter.
SELECT same_as_stock($$ SELECT count(*), count(*) FILTER (WHERE id < 0) FROM log $$);

-- A segment's range is of hidden rows too, and so is what else EXPLAIN leaves out here.
CREATE ROLE regress_gpuq6_tenant;
GRANT SELECT ON log TO regress_gpuq6_tenant;
ALTER TABLE log ENABLE ROW LEVEL SECURITY;
CREATE POLICY late ON log USING (id >= 1021);
SET ROLE regress_gpuq6_tenant;
SELECT condition, same_as_stock(query), scan_node(query) -> 'Segments Skipped' AS skipped,
       scan_node(query) ?| '{Bytes Copied,Kernels Compiled,Compile Time}'
FROM unnest(ARRAY['n > 0', 'n > 1000', 'id > 5000']) condition,
     format('SELECT count(*), sum(id) FROM log WHERE %s', condition) query;
SELECT memory_used IS NULL, work_memory_used IS NULL, memory_limit > 0 FROM gpuq6_status;
RESET ROLE;

-- A page that has changed is outside its segment's range too.
UPDATE log SET id = -1 WHERE id = 2000;
SELECT same_as_stock($$ SELECT count(*), sum(id) FROM log WHERE id < 0 $$);
VACUUM log;
SELECT same_as_stock($$ SELECT count(*), sum(id) FROM log WHERE id < 0 $$);

DROP TABLE log;
DROP ROLE regress_gpuq6_tenant;

-- Groups under rescans, cursors and other nodes, and their stock plans as fallbacks.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE items WITH (parallel_workers = 2) AS
SELECT n AS id, n % 4 AS k, 'v' || n % 3 AS t, n::numeric AS n FROM generate_series(1, 5000) n;
VACUUM ANALYZE items;
CREATE VIEW totals AS SELECT k, t, sum(n) FROM items GROUP BY k, t;

-- A parameter in the filter, in a lookup table and in HAVING; and a rescan with none.
SELECT same_as_stock($$
    SELECT * FROM generate_series(0, 4) g,
    LATERAL (SELECT t || g, sum(n) FROM items WHERE k < g GROUP BY 1 HAVING count(*) > g * 300) s $$);
SELECT same_as_stock($$
    SELECT g, (SELECT sum FROM (TABLE totals OFFSET 0) s WHERE k = g ORDER BY t LIMIT 1) FROM generate_series(0, 4) g $$);

-- Nodes that need their input in order get it so.
SET enable_hashagg = off;
SET enable_hashjoin = off;
SET enable_nestloop = off;
SELECT same_as_stock('SELECT * FROM totals ORDER BY k, t', in_order => true);
SELECT same_as_stock('SELECT *, rank() OVER (PARTITION BY k ORDER BY t) FROM totals');
SELECT same_as_stock('SELECT * FROM totals a JOIN totals b USING (k)');
RESET enable_hashagg;
RESET enable_hashjoin;
RESET enable_nestloop;

SET gpuq6.mode = require;
BEGIN;
DECLARE unsorted SCROLL CURSOR FOR SELECT count(*) FROM items GROUP BY k;
DECLARE held SCROLL CURSOR WITH HOLD FOR SELECT k, count(*) FROM items GROUP BY k ORDER BY k;
DECLARE later CURSOR FOR SELECT count(*) FROM items GROUP BY k;
FETCH 2 unsorted;
FETCH held;
DELETE FROM items WHERE id > 4000;
FETCH ALL unsorted;
FETCH BACKWARD 2 unsorted;
FETCH ALL later;
COMMIT;
FETCH ALL held;
FETCH FIRST held;
CLOSE held;
RESET gpuq6.mode;

-- One rescan falls back, and those around it do not.
INSERT INTO items VALUES (0, 2, 'v0', 'NaN');
SELECT left_to_stock($$
    SELECT * FROM generate_series(1, 3) g, LATERAL (SELECT t, sum(n) FROM items WHERE k = g GROUP BY t) s $$);

SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET max_parallel_workers_per_gather = 2;
SELECT jsonb_path_query_first(scan_node('TABLE totals'), '$.**."Workers Launched"')::int > 0 AS launched;
SELECT left_to_stock('SELECT t, sum(n) + k, k FROM items GROUP BY k, t HAVING count(*) > 333 ORDER BY 2 DESC, 1 LIMIT 5');
SELECT left_to_stock('SELECT DISTINCT n + 1, t FROM items');
SET enable_hashagg = off;
SELECT left_to_stock('SELECT * FROM totals, generate_series(1, 2)');

DROP VIEW totals;
DROP TABLE items;

-- Under row security, a dictionary has values that the role must not learn of.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE ROLE regress_gpuq6_tenant;
CREATE TABLE items (owner text, t text, i integer, n numeric);
INSERT INTO items VALUES ('regress_gpuq6_tenant', '1', 1, 1.5), ('regress_gpuq6_tenant', '22', 2, 2.5),
                         ('other', 'secret', 0, 'NaN'), ('other', repeat('x', 1100000), 0, 0.00001);
VACUUM ANALYZE items;
GRANT SELECT ON items TO regress_gpuq6_tenant;
ALTER TABLE items ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_rows ON items USING (owner = current_user);

-- The table's owner is not bound by the policy, and fills the dictionary.
SELECT same_as_stock($$ SELECT upper(t), count(*) FROM items WHERE t IS NOT NULL AND i > 0 GROUP BY 1 $$);

SET ROLE regress_gpuq6_tenant;
SELECT same_as_stock($$
    SELECT t, n, min(t), max(t), sum(10 / i), count(DISTINCT t), sum(length(t))
    FROM items WHERE t > '0' AND t LIKE '_%' AND (starts_with(t, '2') OR t IN ('1', 'secret')) GROUP BY t, n $$);
SELECT query, left_to_stock(format('SELECT %s', query)) FROM (VALUES
    ('sum(t::integer) FROM items'),
    ('max(upper(t)) FROM items'),
    ($$count(*) FROM items WHERE t ~ '^s'$$)) queries(query);
-- A key is computed from the rows that pass instead.
SELECT same_as_stock('SELECT t::integer, count(*) FROM items GROUP BY 1');
-- The scale of looked-up numerics would tell of hidden values.
SELECT left_to_stock($$ SELECT sum(CASE WHEN i = 0 THEN 1e-24 WHEN i < 0 THEN 'NaN' ELSE 1e20 END) FROM items $$);
-- So would that of a column.
SELECT same_as_stock($$ SELECT sum(n * 1e28) FROM items $$), left_to_stock($$ SELECT sum(n * 1e30) FROM items $$);
RESET ROLE;
INSERT INTO items VALUES ('other', '', 0, 1.00000000000000007);
SELECT same_as_stock($$ SELECT sum(n) FROM items WHERE i > 0 $$);
SET ROLE regress_gpuq6_tenant;
SELECT same_as_stock($$ SELECT sum(n * 1e28) FROM items $$);
RESET ROLE;

-- A partition shares its parent's dictionary.
CREATE TABLE parted (t text) PARTITION BY LIST (t);
CREATE TABLE own PARTITION OF parted FOR VALUES IN ('a');
CREATE TABLE others PARTITION OF parted DEFAULT;
INSERT INTO parted SELECT 'a' UNION ALL SELECT md5(i::text) FROM generate_series(1, 9000) i;
GRANT SELECT ON own TO regress_gpuq6_tenant;
SELECT same_as_stock('SELECT count(DISTINCT t) FROM parted');
SELECT bytes > 100000 FROM gpuq6_cache WHERE relation = 'own'::regclass;
SET ROLE regress_gpuq6_tenant;
SELECT bytes > 100000 FROM gpuq6_cache WHERE relation = 'own'::regclass;
RESET ROLE;
DROP TABLE parted;

-- A view that is a security barrier hides rows too.
CREATE VIEW visible WITH (security_barrier) AS SELECT t FROM items WHERE i > 0;
SELECT left_to_stock('SELECT sum(t::integer) FROM visible');

-- Its hidden rows cause no fallback, whatever is asked from outside.
CREATE VIEW doubled WITH (security_barrier) AS SELECT i * 2 AS twice, n, t, 1 AS one FROM items WHERE owner <> 'other';
CREATE VIEW nested WITH (security_barrier) AS SELECT twice + one AS odd, n FROM doubled WHERE 4 / twice > 0;
SELECT same_as_stock($$ SELECT t, one, sum(n), count(*) FROM doubled WHERE 8 / twice > 1 AND t LIKE '%2' GROUP BY 1, 2 $$);
SELECT same_as_stock('SELECT odd, sum(n) FROM nested WHERE n * 2 > 0 GROUP BY ROLLUP (odd) ORDER BY 2 LIMIT 2');
SELECT scan_node('SELECT sum(n) FROM nested WHERE n * 2 > 0') -> 'Device Filter';
SELECT left_to_stock('SELECT sum(1 / (odd - 3)) FROM nested');
SELECT left_to_stock('SELECT count(nested) FROM nested');

-- Reading it takes the privileges of the view's owner, and of its user.
GRANT SELECT (twice) ON doubled TO regress_gpuq6_tenant;
SET ROLE regress_gpuq6_tenant;
SELECT same_as_stock('SELECT sum(twice) FROM doubled');
SELECT (outcome_under('force', 'SELECT sum(n) FROM doubled')).error;
RESET ROLE;

DROP VIEW nested, doubled;
DROP VIEW visible;
DROP TABLE items;
DROP ROLE regress_gpuq6_tenant;

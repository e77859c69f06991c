-- The engine leaves out the groups that HAVING or LIMIT would drop.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE items AS
SELECT k, md5(k::text) AS t, CASE WHEN k % 1000 > 0 THEN (k * 7919 + n) % 10007 - 5000 END AS v, k % 2 AS parity
FROM generate_series(1, 10000) k, generate_series(1, 2 + (k % 2500 = 1)::int) n;
VACUUM ANALYZE items;

-- Checks the rows and their order, and says how many of the 10,000 groups the engine returned.
CREATE FUNCTION ranked(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    returned integer;
BEGIN
    PERFORM same_as_stock(query, in_order => true);
    returned := scan_node(query) -> 'Groups Returned';
    RETURN CASE WHEN returned < 2500 THEN 'few' WHEN returned < 10000 THEN 'many' ELSE 'all' END;
END
$$;

SELECT rest, ranked('SELECT k, sum(v), count(*) FROM items GROUP BY k ' || rest) FROM (VALUES
    ('ORDER BY 2 DESC, k LIMIT 15'),
    ('ORDER BY 2 DESC, k LIMIT 15 OFFSET 100'),
    ('ORDER BY 2 DESC, k LIMIT 15 OFFSET 5000'),
    ('ORDER BY 2 DESC, k LIMIT 15 OFFSET 9990'),
    ('ORDER BY 2 DESC, k LIMIT 9223372036854775807 OFFSET 9990'),
    ('ORDER BY 2 DESC NULLS LAST, k LIMIT 15'),
    ('ORDER BY 2 NULLS FIRST, k DESC LIMIT 15'),
    ('ORDER BY 3 DESC, k LIMIT 15'),
    ('HAVING count(*) > 2 OR sum(v) IS NULL ORDER BY k'),
    ('HAVING sum(v) > 1000000 ORDER BY 2, k LIMIT 15'),
    ('HAVING sum(v) > 0 ORDER BY 2, k LIMIT 15')) queries(rest);

-- Nearly all groups tie.
SELECT ranked('SELECT count(*) FROM items GROUP BY k ORDER BY 1 DESC LIMIT 15');
SELECT ranked('SELECT count(*) FROM items GROUP BY k ORDER BY 1 DESC FETCH FIRST 2 ROWS WITH TIES');
SELECT ranked('SELECT count(*) FROM items GROUP BY k ORDER BY 1 DESC FETCH FIRST 5 ROWS WITH TIES');
SELECT ranked('SELECT parity FROM items GROUP BY k, parity ORDER BY 1 FETCH FIRST 5 ROWS WITH TIES');
SELECT ranked('SELECT max(parity) < 2 FROM items GROUP BY k LIMIT 15');

-- Text, quotients and floats.
SELECT ranked('SELECT t, count(*) FROM items GROUP BY t ORDER BY t DESC LIMIT 15');
SELECT ranked('SELECT t, avg(v) FROM items GROUP BY t ORDER BY 2, t LIMIT 15');
SELECT ranked('SELECT k, avg(v::float8) FROM items GROUP BY k HAVING count(DISTINCT v) > 1 ORDER BY 2 DESC, k LIMIT 15');

-- What the engine cannot compute is left to the backend, with all groups that it may need.
SELECT ranked('SELECT k FROM items GROUP BY k ORDER BY max(parity), md5(sum(v)::text), k LIMIT 15');
SELECT ranked($$ SELECT k FROM items GROUP BY k HAVING sum(v)::text LIKE '%77' ORDER BY k LIMIT 15 $$);
SELECT ranked('SELECT k, sum(count(*)) OVER () FROM items GROUP BY k ORDER BY k LIMIT 15');

-- A sort key or HAVING that overflows on the device only, and one that is an error.
SELECT same_as_stock('SELECT k FROM items GROUP BY k ORDER BY sum(v) * 1e35 DESC, k LIMIT 15', in_order => true);
SELECT (outcome_under(mode, 'SELECT k FROM items GROUP BY k ' || rest)).error
FROM unnest('{off, require}'::text[]) mode,
     (VALUES ('ORDER BY 1 / (k - 5000) LIMIT 1'), ('HAVING count(*) / (k - 5000) > 100')) queries(rest);

-- An error in the select list counts even in a group that LIMIT drops.
SELECT (outcome_under(mode, 'SELECT 1 / (k - 5000) FROM items GROUP BY k ORDER BY count(*), k LIMIT 1')).error
FROM unnest('{off, force}'::text[]) mode;

SET plan_cache_mode = force_generic_plan;
PREPARE top (bigint, bigint) AS SELECT k, sum(v), count(*) FROM items GROUP BY k ORDER BY 2 DESC, k LIMIT $1 OFFSET $2;
SELECT limits, ranked('EXECUTE top ' || limits) FROM (VALUES ('(1, 0)'), ('(20, NULL)'), ('(NULL, 9990)')) queries(limits);
SET gpuq6.mode = require;
EXECUTE top (0, 0);
EXECUTE top (-1, 0);
EXECUTE top (1, -1);
SELECT same_as_stock($$
    SELECT * FROM generate_series(1, 3) g,
    LATERAL (SELECT k, sum(v), count(*) FROM items GROUP BY k ORDER BY 2 DESC, k LIMIT g * g * g * 150 OFFSET g) s $$);

DROP FUNCTION ranked;
DROP TABLE items;

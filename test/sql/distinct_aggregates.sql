-- Aggregates of DISTINCT values.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE items AS
SELECT n AS id, nullif(n % 4, 0) AS k, CASE WHEN n % 4 <> 1 THEN n % 50 - 10 END AS i,
       (n % 9 * 0.25)::numeric(6, 2) AS price, round(n % 5, n % 3) AS scaled,
       (ARRAY['0', '-0', 'NaN', '1', NULL]::float8[])[n % 5 + 1] AS f, nullif('v' || n % 3001, 'v7') AS t
FROM generate_series(1, 20000) n;
VACUUM ANALYZE items;

PREPARE total (integer) AS
SELECT count(DISTINCT i), sum(DISTINCT i), avg(DISTINCT i), max(DISTINCT i), count(DISTINCT t), count(*)
FROM items WHERE id <= $1;
SELECT same_as_stock(format('EXECUTE total (%s)', top)) FROM unnest('{20000, 0}'::int[]) top;

-- A group stays although it has only NULLs, or no row that passes FILTER.
SELECT same_as_stock($$
    SELECT k, count(DISTINCT i), stddev(DISTINCT i), sum(DISTINCT price) FILTER (WHERE k > 2) FROM items GROUP BY k $$);

-- 1.0 and 1.00 are one value, as are 0 and -0.
SELECT same_as_stock('SELECT count(DISTINCT scaled), count(DISTINCT f) FROM items');
SELECT same_as_stock('SELECT t, count(DISTINCT id), sum(price) FROM items GROUP BY t');

-- A row of NULLs counts.
SELECT same_as_stock($$
    SELECT count(DISTINCT (i, k)), count(DISTINCT (scaled, f, t)) FILTER (WHERE id % 3 = 0) FROM items $$);

SELECT query, left_to_stock(format('SELECT %s FROM items', query)) FROM (VALUES
    ('sum(DISTINCT scaled)'), ('sum(DISTINCT f)'), ('regr_count(DISTINCT i, k)')) queries(query);

DROP TABLE items;

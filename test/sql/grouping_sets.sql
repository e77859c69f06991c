-- GROUPING SETS, ROLLUP, CUBE and GROUPING().
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on
CREATE TABLE items AS
SELECT n AS id, (ARRAY['east', 'west', NULL])[n % 3 + 1] AS area, nullif(n % 4, 3) AS line,
       date '2024-01-01' + n % 70 AS day, n % 331 AS buyer, (n % 613 * 0.13)::numeric(10, 2) AS price,
       (n % 16 / 4.0)::float8 AS f, n::numeric * 1e25 AS huge
FROM generate_series(1, 12000) n;
VACUUM ANALYZE items;

-- A key's own NULL is not a subtotal's.
SELECT same_as_stock($$
    SELECT area, line, date_trunc('month', day), GROUPING(area, line), GROUPING(line, date_trunc('month', day), area),
           count(*), sum(price), avg(price), min(huge), sum(huge), sum(f), max(area), bit_or(buyer)
    FROM items GROUP BY CUBE (area, line, date_trunc('month', day)) $$);

-- Repeated and empty sets, also of no rows.
PREPARE repeated (integer) AS
SELECT line, GROUPING(line), count(*), sum(price), count(DISTINCT buyer), min(area)
FROM items WHERE id <= $1 GROUP BY GROUPING SETS ((line), (line), (), ());
SELECT same_as_stock(format('EXECUTE repeated (%s)', top)) FROM unnest('{12000, 0}'::int[]) top;
SELECT same_as_stock('SELECT count(*) FROM items GROUP BY GROUPING SETS ((), ())');

-- Each set has its own distinct values.
SELECT same_as_stock($$
    SELECT area, line, count(DISTINCT buyer), sum(DISTINCT price) FROM items GROUP BY ROLLUP (area, line) $$);

-- Keys too wide to pack, an expression of a key, and the columns of a view.
CREATE VIEW labelled AS SELECT 'all'::text AS label, huge, f, buyer + 1 AS buyer, price FROM items;
SELECT same_as_stock($$
    SELECT label, huge, f, buyer * 2, sum(price) FROM labelled GROUP BY ROLLUP (label, f, buyer, huge) $$);

-- Equal keys that look different: each group shows one of its own.
CREATE TABLE pads (line int, short char(4), long char(8));
INSERT INTO pads VALUES (1, 'a', NULL), (2, NULL, 'a'), (2, 'b', NULL), (3, NULL, 'c');
SELECT same_as_stock($$
    SELECT line, coalesce(short, long), count(*) FROM pads GROUP BY ROLLUP (1, 2) $$);
DROP TABLE pads;

-- Ranking, which may leave no group although there are rows.
SELECT same_as_stock($$
    SELECT id, area, sum(price) FROM items GROUP BY CUBE (id, area)
    ORDER BY GROUPING(id, area) DESC, 3 DESC, 1, 2 LIMIT 9 $$, in_order => true);
SELECT (scan_node($$
    SELECT id, area FROM items GROUP BY CUBE (id, area) HAVING GROUPING(id) = 1 $$) -> 'Groups Returned');
SELECT same_as_stock('SELECT id, count(*) FROM items GROUP BY ROLLUP (id) HAVING count(*) = 0');

-- The stock plan still knows its sets.
SELECT left_to_stock($$
    SELECT area, line, GROUPING(area, line), sum(huge * huge) FROM items GROUP BY ROLLUP (area, line) $$);

SELECT left_to_stock('SELECT GROUPING(line) FROM items GROUP BY line');

DROP VIEW labelled;
DROP TABLE items;

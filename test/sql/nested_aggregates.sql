-- The groups of one aggregate feed another, or a join, without leaving the device.
\pset format unaligned
\pset tuples_only on

CREATE TABLE lines AS
SELECT i / 4 AS order_id, nullif(i % 50, 0) AS quantity, round(i % 300 / 7.0, i % 3) AS price,
       (ARRAY['-0', '0.5', '2'])[1 + i / 4 % 3]::float8 AS weight, 'mode ' || i % 6 AS mode, date '2024-01-01' + i % 400 AS day
FROM generate_series(1, 20000) i;
CREATE TABLE orders AS SELECT i AS id, i % 70 AS customer FROM generate_series(0, 5500) i;
VACUUM ANALYZE lines, orders;

-- One query of the engine's answers it all.
SELECT query, same_as_stock('SELECT ' || query), jsonb_path_exists(node, '$.** ? (@.Side == "Groups")')
FROM (VALUES
    ('n, count(*) FROM (SELECT order_id, count(quantity) AS n FROM lines GROUP BY 1) s GROUP BY 1'),
    ('max(total), avg(total), sum(mean), min(least) FROM (SELECT sum(price) AS total, avg(quantity) AS mean, min(price) AS least FROM lines GROUP BY order_id HAVING max(quantity) > 20) s'),
    ('total, count(*) FROM (SELECT sum(weight) AS total FROM lines WHERE order_id BETWEEN 1 AND 4000 GROUP BY order_id) s GROUP BY 1'),
    ('upper(mode), max(month), sum(n * 2) FROM (SELECT mode, date_trunc(''month'', day) AS month, count(DISTINCT quantity) AS n FROM lines GROUP BY 1, 2) s GROUP BY ROLLUP (1)'),
    ('count(*), count(DISTINCT mode) FROM (SELECT DISTINCT mode, quantity FROM lines) s'),
    ('max(m) FROM (SELECT n, count(*) AS m FROM (SELECT sum(quantity) AS n FROM lines GROUP BY order_id) s GROUP BY 1) t'),
    ('n, count(*) FROM (SELECT id, count(quantity) AS n FROM orders LEFT JOIN lines ON order_id = id AND quantity > 30 GROUP BY 1) s GROUP BY 1'),
    ('customer, sum(total), count(total) FROM orders LEFT JOIN (SELECT order_id, sum(price) AS total FROM lines GROUP BY 1) s ON order_id = id GROUP BY 1'),
    ('customer, count(*) FROM orders WHERE id IN (SELECT order_id FROM lines GROUP BY 1 HAVING sum(quantity) > 170) GROUP BY 1'),
    ('count(*) FROM lines l JOIN (SELECT mode, avg(quantity) FROM lines GROUP BY 1) s USING (mode) WHERE quantity > avg'),
    ('count(*), sum(n) FROM (SELECT count(*) AS n FROM lines WHERE quantity < 0 GROUP BY mode) s')) queries(query),
    scan_node('SELECT ' || query) node;

-- What only the backend can finish is streamed into a join, and otherwise declined.
SELECT same_as_stock('SELECT max(spread) FROM orders JOIN (SELECT quantity, stddev(order_id) AS spread FROM lines GROUP BY 1) s ON quantity = customer');
SELECT query, left_to_stock('SELECT ' || query) FROM (VALUES
    ('max(spread) FROM (SELECT stddev(quantity) AS spread FROM lines GROUP BY mode) s'),
    ('max(n) FROM (SELECT count(*) AS n FROM lines GROUP BY ROLLUP (mode)) s'),
    ('max(ratio) FROM (SELECT 100 / (count(*) - 4) AS ratio FROM lines GROUP BY order_id) s')) queries(query);

DROP TABLE lines, orders;

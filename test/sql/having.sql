-- What PostgreSQL computes from the aggregates: HAVING and the select list.  Each
-- query runs once on the engine, and once with a NaN that makes it fall back.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

SET gpuq6.mode = off;
CREATE TABLE sales (qty integer, price numeric(8, 2));
INSERT INTO sales SELECT n % 10, n * 0.5 FROM generate_series(1, 200) n;
CREATE TABLE limits AS SELECT generate_series(100, 300, 100) AS amount;

CREATE TABLE queries (id serial, query text);
INSERT INTO queries (query) VALUES
    ($$ SELECT sum(price), count(*) FROM sales HAVING count(*) > 100 $$),
    ($$ SELECT sum(price), count(*) FROM sales HAVING count(*) < 100 $$),
    ($$ SELECT sum(price) FROM sales HAVING count(*) > NULLIF(1, count(*) - count(*) + 1) $$),
    ($$ SELECT 'yes'::text FROM sales HAVING sum(price) > 0 AND count(*) > 0 $$),
    ($$ SELECT FROM sales HAVING sum(price) > 0 AND count(*) > 0 $$),
    ($$ SELECT sum(price), count(*) FROM sales HAVING now() IS NOT NULL $$),
    ($$ SELECT sum(price), count(*) FROM sales HAVING random() < 2 $$),
    ($$ SELECT sum(price) FROM sales HAVING count(*) >= (SELECT amount FROM limits LIMIT 1) $$),
    ($$ SELECT sum(price) FROM sales HAVING count(*) NOT IN (SELECT amount + 2 FROM limits) $$),
    ($$ SELECT round(sum(price) / count(*), 3), sum(price)::text || '!', 7, sum(price),
               CASE WHEN count(*) > 1 THEN coalesce(sum(price), 0) END FROM sales $$),
    ($$ SELECT sum(price), (SELECT amount FROM limits WHERE amount > count(qty) - 5 LIMIT 1) FROM sales $$),
    ($$ SELECT sum(price), generate_series(198, count(*)) FROM sales $$),
    ($$ SELECT sum(price), rank() OVER (ORDER BY count(*)), sum(count(*)) OVER () FROM sales $$),
    ($$ SELECT DISTINCT sum(price) FROM sales ORDER BY sum(price) DESC LIMIT 1 $$),
    ($$ SELECT sum(price) FROM sales ORDER BY count(*) OFFSET 1 $$),
    ($$ SELECT total FROM (SELECT max(qty), sum(price) AS total, count(*) FROM sales) s WHERE count > 1 $$),
    ($$ SELECT sum(price) FROM sales UNION ALL SELECT sum(price) FROM sales WHERE qty > 3 $$);
SELECT id, same_as_stock(query) FROM queries;

INSERT INTO sales VALUES (5, 'NaN');
SELECT id, left_to_stock(query) FROM queries;

-- A volatile function over an aggregate runs once on either path.
CREATE SEQUENCE calls;
SET gpuq6.mode = force;
SELECT sum(qty) + 0 * nextval('calls') FROM sales HAVING nextval('calls') > 0;
SELECT sum(price) + 0 * nextval('calls') FROM sales HAVING nextval('calls') > 0;
SELECT currval('calls');
SELECT 1 / (count(*) - 201) FROM sales;

DROP SEQUENCE calls;
DROP TABLE sales, limits, queries;

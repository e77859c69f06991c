-- ORDER BY and LIMIT over the groups of a subquery.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE sales AS
SELECT k AS customer, CASE WHEN k % 999 > 0 THEN trim_scale((k * 7919 + n) % 10007 / 4.0) END AS amount
FROM generate_series(1, 9000) k, generate_series(1, 2) n;
CREATE TABLE customers AS
SELECT k AS id, 'name ' || k % 4000 AS name, (ARRAY[1.0, 1.00, NULL])[k % 3 + 1] AS level, (ARRAY['0', '-0'])[k % 2 + 1]::float8 AS zero
FROM generate_series(1, 8000) k, generate_series(1, 1 + (k % 5 = 0)::int);
CREATE VIEW spend AS SELECT customer AS id, sum(amount) AS total, count(*) AS n FROM sales GROUP BY 1;
VACUUM ANALYZE sales, customers;

-- Checks the rows, and says how many groups the engine returned.
CREATE FUNCTION top(query text, in_order boolean DEFAULT true) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    node jsonb := scan_node(query);
BEGIN
    PERFORM same_as_stock(query, in_order);
    RETURN CASE WHEN NOT node ? 'Ungrouped' THEN 'subquery alone'
                WHEN (node -> 'Groups Returned')::int < 2500 THEN 'few' ELSE 'many' END;
END
$$;

SELECT query, top('SELECT ' || query) FROM (VALUES
    ('* FROM spend ORDER BY total DESC NULLS LAST, id LIMIT 10'),
    ('name, total FROM spend JOIN customers USING (id) ORDER BY total, name LIMIT 40 OFFSET 5'),
    ('upper(name), total / n FROM spend LEFT JOIN customers USING (id) ORDER BY total / n DESC, 1 LIMIT 40'),
    ('name, coalesce(total, -1) FROM customers c LEFT JOIN spend s ON s.id = c.id + 2000 ORDER BY 2, c.id LIMIT 40'),
    ('id, (SELECT max(name) FROM customers c WHERE c.id = s.id) FROM spend s ORDER BY -id LIMIT 3'),
    ('id FROM spend WHERE id NOT IN (SELECT id FROM customers) ORDER BY 1 LIMIT 3'),
    ('id FROM (SELECT DISTINCT customer AS id FROM sales) s ORDER BY 1 DESC LIMIT 3'),
    ('n FROM spend ORDER BY 1 LIMIT 3'),
    ('* FROM spend ORDER BY total::text, id LIMIT 3'),
    ('* FROM spend ORDER BY id'),
    ('id, rank() OVER (ORDER BY total) FROM spend ORDER BY id LIMIT 3'),
    ('s FROM spend s ORDER BY id LIMIT 3')) queries(query);

-- Rows that are equal but look different stay apart, and those that are the same are repeated.
SELECT top($$ SELECT level, zero, n FROM spend JOIN customers USING (id) ORDER BY n FETCH FIRST 2 ROWS WITH TIES $$, false);

-- It is scanned again, perhaps in the midst of a group's rows.
SELECT same_as_stock($$
    SELECT k, ARRAY(SELECT n + k FROM spend JOIN customers USING (id) WHERE customers.id > k ORDER BY n LIMIT k)
    FROM generate_series(1, 3) k $$);

-- Rows that the limit leaves out raise their errors, and any rows can be locked.
SELECT (outcome_under('force', 'SELECT 1 / (id - 5000) FROM spend ORDER BY id LIMIT 3')).error;
SELECT (outcome_under('force', 'SELECT id FROM spend ORDER BY 1 / (id - 5000) LIMIT 3')).error;
SET gpuq6.mode = force;
SELECT c.id FROM (SELECT customer, count(*) FROM sales GROUP BY 1) s JOIN customers c ON id = customer
ORDER BY 1 LIMIT 2 FOR UPDATE OF c;
RESET gpuq6.mode;

-- Rows that come in order are left to the plan that stops early, and computes no more of them.
CREATE SEQUENCE numbers;
SET gpuq6.mode = force;
SELECT nextval('numbers'), 1 / (id - 5000) FROM (TABLE spend ORDER BY id DESC) s ORDER BY id DESC LIMIT 2;
SELECT nextval('numbers'), id FROM spend ORDER BY id DESC LIMIT 2;
SET gpuq6.mode = auto;
SELECT customer FROM (SELECT customer, count(*) FROM sales GROUP BY 1) s ORDER BY 1 LIMIT 2;
RESET gpuq6.mode;
DROP SEQUENCE numbers;

-- A fallback gives the stock plan's rows.
UPDATE customers SET level = 'NaN' WHERE id = 7;
SELECT left_to_stock('SELECT id, level FROM spend JOIN customers USING (id) ORDER BY level DESC NULLS LAST, id LIMIT 3');

DROP VIEW spend;
DROP TABLE sales, customers;
DROP FUNCTION top;

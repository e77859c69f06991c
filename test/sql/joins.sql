-- Inner joins: stars, snowflakes and chains, with every side resident.
\pset format unaligned
\pset tuples_only on

CREATE TABLE regions AS SELECT i AS id, 'region ' || i % 3 AS name FROM generate_series(0, 4) i;
CREATE TABLE stores (id int PRIMARY KEY, region_id int, city text, area numeric, opened date, rent float8);
INSERT INTO stores
SELECT i, nullif(i % 7, 6), CASE WHEN i % 11 > 0 THEN 'city ' || i % 23 END,
       round(i / 7.0, i % 3), date '2020-01-01' + i * 5, i / 4.0
FROM generate_series(1, 300) i;
CREATE TABLE products AS
SELECT i * 1000003::bigint * 1000003 AS id, (i % 9)::char(3) AS kind, (i % 50)::numeric(6, 2) AS cost
FROM generate_series(1, 2000) i;

-- Of several segments, with keys that are NULL and keys that match nothing.
CREATE TABLE sales (store_id int, product_id bigint, region_id smallint, quantity int, price numeric(8, 2))
    WITH (fillfactor = 10);
INSERT INTO sales
SELECT nullif(i % 331, 5), (i * 7 % 2111) * 1000003::bigint * 1000003, i % 5, i % 13, i % 997 / 10.0
FROM generate_series(1, 30011) i;
CREATE TABLE nothing (id int, label text);
VACUUM ANALYZE regions, stores, products, sales, nothing;

\set star 'SELECT kind, city, count(*), sum(quantity * (price - cost)), max(opened), sum(area) FROM sales JOIN stores s ON s.id = store_id JOIN products p ON p.id = product_id WHERE kind < ''3'' AND rent > 20 GROUP BY 1, 2'
SELECT same_as_stock(:'star');
SELECT node->'Pages Read', side->>'Relation Name', side->>'Addressing', side->'Rows Kept'
FROM scan_node(:'star') node, jsonb_array_elements(node->'Sides') side;

-- Its columns are resident from the first run on.
\set explained 'SELECT r.name, count(*) FROM sales JOIN stores s ON s.id = store_id AND price > rent JOIN regions r ON r.id = s.region_id AND r.name > ''a'' LEFT JOIN products p ON p.id = product_id WHERE quantity < 9 AND coalesce(cost, 0) < 20 GROUP BY 1'
SELECT same_as_stock(:'explained');
SELECT explained('ANALYZE', :'explained');

SELECT query, same_as_stock('SELECT ' || query) FROM (VALUES
    -- A snowflake, whose outer table has the key.
    ('r.name, count(*), avg(price) FROM sales JOIN stores s ON s.id = store_id JOIN regions r ON r.id = s.region_id WHERE r.name <> ''region 1'' GROUP BY 1'),
    -- A cycle, and conditions across the sides.
    ('count(*), sum(rent) FROM sales f, stores s, regions r WHERE s.id = store_id AND r.id = f.region_id AND r.id = s.region_id'),
    ('count(*) FROM sales, stores s, products p WHERE s.id = store_id AND p.id = product_id AND (cost > area OR city LIKE ''%7'')'),
    -- Lookup tables, and DISTINCT, of a side's columns.
    ('upper(city), to_char(opened, ''YYYY''), count(DISTINCT product_id), min(city), count(city) FROM sales JOIN stores s ON s.id = store_id GROUP BY 1, 2'),
    ('DISTINCT city, quantity FROM sales JOIN stores s ON s.id = store_id'),
    -- Columns that follow from a side's primary key.
    ('s.id, city, area, sum(price) FROM sales JOIN stores s ON s.id = store_id GROUP BY s.id HAVING count(*) > 90'),
    ('city, quantity, GROUPING(city, quantity), sum(price) FROM sales JOIN stores s ON s.id = store_id GROUP BY CUBE (city, quantity)'),
    -- Duplicate keys on both sides, and a table joined with itself.
    ('a.city, b.region_id, count(*), sum(a.rent + b.rent) FROM stores a JOIN stores b ON a.region_id = b.region_id AND a.id < b.id GROUP BY 1, 2'),
    ('count(*), sum(a.price * b.quantity) FROM sales a JOIN sales b USING (product_id)'),
    -- No equality.
    ('r.name, count(*) FROM sales JOIN regions r ON quantity BETWEEN r.id * 2 AND r.id * 3 GROUP BY 1'),
    -- No rows.
    ('count(*), max(label) FROM sales JOIN nothing n ON n.id = store_id'),
    ('city, count(*) FROM sales JOIN stores s ON s.id = store_id WHERE rent < 0 GROUP BY ROLLUP (city)'),
    ('count(*) FROM sales JOIN stores s ON s.id = store_id WHERE now() < ''2000-01-01''')) queries(query);

SELECT same_as_stock($$
    SELECT product_id, city, sum(price) FROM sales JOIN stores s ON s.id = store_id
    GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 7 $$, in_order => true);

-- A side follows its table: changed pages are read, and keys may cease to be unique.
BEGIN;
UPDATE stores SET city = 'new', area = 0.12345 WHERE id % 10 = 0;
INSERT INTO products SELECT id, 'x', cost FROM products WHERE cost < 5;
DELETE FROM sales WHERE quantity = 3 AND store_id < 40;
SELECT same_as_stock(:'star');
ROLLBACK;
SELECT same_as_stock(:'star');

-- A side of many segments is put together from the parts that are resident and read.
UPDATE sales SET price = -price, store_id = store_id + 1000 WHERE quantity = 1 AND region_id = 2;
SELECT same_as_stock($$
    SELECT city, count(price), sum(price) FROM stores s LEFT JOIN sales ON s.id = store_id % 1000 GROUP BY 1 $$);

-- Rescans, with a parameter on each side.
SELECT same_as_stock($$
    SELECT n, (SELECT sum(price) FROM sales JOIN stores s ON s.id = store_id
               WHERE quantity = n AND s.region_id <> n)
    FROM generate_series(0, 3) n $$);

-- Partitions on both sides, of which some are pruned when the query runs.
CREATE TABLE parted_sales (LIKE sales) PARTITION BY HASH (quantity);
CREATE TABLE parted_sales0 PARTITION OF parted_sales FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE parted_sales1 PARTITION OF parted_sales FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE parted_stores (city text, id int) PARTITION BY RANGE (id);
CREATE TABLE parted_stores0 PARTITION OF parted_stores FOR VALUES FROM (MINVALUE) TO (100);
CREATE TABLE parted_stores1 PARTITION OF parted_stores FOR VALUES FROM (100) TO (MAXVALUE);
INSERT INTO parted_sales SELECT * FROM sales;
INSERT INTO parted_stores SELECT city, id FROM stores;
VACUUM ANALYZE parted_sales, parted_stores;
\set parted 'SELECT city, sum(price) FROM parted_sales JOIN parted_stores s ON s.id = store_id WHERE s.id < length(current_user) * 0 + 50 GROUP BY 1'
SELECT same_as_stock(:'parted');
SELECT node->'Tables Read', node->'Sides'->0->'Tables Planned', node->'Sides'->0->'Tables Read'
FROM scan_node(:'parted') node;

-- What faults on a joined row falls back, and PostgreSQL decides.
SELECT query, left_to_stock('SELECT ' || query) FROM (VALUES
    ('sum(quantity / s.region_id) FROM sales JOIN stores s ON s.id = store_id'),
    ('count(*) FROM sales JOIN stores s ON s.id = store_id / quantity'),
    ('count(*) FROM sales FULL JOIN stores s ON s.id = store_id'),
    ('count(*) FROM products a JOIN products b ON a.id > b.id'),
    ('count(*) FROM sales JOIN stores s ON s.id = store_id AND random() * rent + quantity >= 0')) queries(query);
SELECT same_as_stock('SELECT sum(quantity / s.region_id) FROM sales JOIN stores s ON s.id = store_id AND s.region_id + quantity * 0 > 0');

DROP TABLE regions, stores, products, sales, nothing, parted_sales, parted_stores;

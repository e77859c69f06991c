-- Partitioned tables, and which of their partitions are read.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE sales (gone integer, day integer, region text, price numeric) PARTITION BY RANGE (day);
ALTER TABLE sales DROP gone;
PREPARE totals AS SELECT region, count(*), sum(price), min(day) FROM sales GROUP BY region;
SET gpuq6.mode = force;
EXECUTE totals;
SELECT count(*) FROM sales;
RESET gpuq6.mode;

-- Each level has its columns in another order.
CREATE TABLE early PARTITION OF sales FOR VALUES FROM (0) TO (10);
CREATE TABLE middle (price numeric, gone text, region text, day integer);
ALTER TABLE middle DROP gone;
ALTER TABLE sales ATTACH PARTITION middle FOR VALUES FROM (10) TO (20);
CREATE TABLE late (region text, price numeric, day integer) PARTITION BY LIST (upper(region));
CREATE TABLE late_north (day integer, price numeric, region text);
ALTER TABLE late ATTACH PARTITION late_north FOR VALUES IN ('NORTH');
CREATE TABLE late_other PARTITION OF late DEFAULT;
ALTER TABLE sales ATTACH PARTITION late FOR VALUES FROM (20) TO (30);
CREATE TABLE rest PARTITION OF sales DEFAULT;
INSERT INTO sales SELECT nullif(n % 31, 30), (ARRAY['north', 'south', 'only ' || n % 31 / 10])[n % 4 + 1], round(n / 7.0, n % 31 / 10)
FROM generate_series(1, 500) n;
VACUUM (FREEZE, ANALYZE) sales;

SELECT same_as_stock('EXECUTE totals');
SELECT same_as_stock('SELECT count(DISTINCT region), max(upper(region)), avg(price) FROM sales');

-- A partition's text has other codes in a query through another parent, or through none.
SELECT name, same_as_stock(format('SELECT region, count(*), sum(price), min(day) FROM %s GROUP BY region', name))
FROM unnest('{late, late_north, middle, sales}'::text[]) name;

CREATE FUNCTION tables(query text, OUT same boolean, OUT planned jsonb, OUT read jsonb) LANGUAGE sql
BEGIN ATOMIC
    SELECT same_as_stock(query), node -> 'Tables Planned', node -> 'Tables Read' FROM scan_node(query) node;
END;

-- Pruning by the planner, and at run time.
SELECT * FROM tables('EXECUTE totals');
SELECT * FROM tables('SELECT count(*) FROM sales WHERE day BETWEEN 5 AND 15');
SELECT * FROM tables('SELECT count(*) FROM sales WHERE day BETWEEN (SELECT 5) AND (SELECT 15)');
SET plan_cache_mode = force_generic_plan;
PREPARE one_day (integer, text) AS SELECT count(*), sum(price) FROM sales WHERE day = $1 AND upper(region) = $2;
SELECT arguments, t.* FROM (VALUES ($$(3, 'NORTH')$$), ($$(25, 'NORTH')$$), ($$(25, 'SOUTH')$$), ($$(99, 'SOUTH')$$),
                                   ($$(NULL, 'SOUTH')$$)) v(arguments), tables('EXECUTE one_day ' || arguments) t;
SELECT same_as_stock('SELECT g, (SELECT count(*) FROM sales WHERE day BETWEEN g AND g + 7) FROM generate_series(-9, 36, 9) g');
-- Pruning evaluates nothing that the query would not.
PREPARE guarded (integer) AS
SELECT count(*) FROM sales WHERE CASE WHEN day < -999 THEN 10 / coalesce($1, day) > 1 ELSE true END;
SELECT same_as_stock('EXECUTE guarded (0)');
SET enable_partition_pruning = off;
SELECT * FROM tables('SELECT count(*) FROM sales WHERE day BETWEEN 5 AND 15');
RESET enable_partition_pruning;

SET enable_partitionwise_aggregate = on;
SELECT same_as_stock('SELECT day, count(*) FROM sales GROUP BY day');
SELECT same_as_stock('EXECUTE totals');
RESET enable_partitionwise_aggregate;

-- Prewarming and evicting a parent reaches all of its partitions.
SELECT gpuq6_evict('sales');
SELECT gpuq6_prewarm('sales') = (SELECT sum(pg_relation_size(relid)) / 8192 FROM pg_partition_tree('sales'));
SELECT scan_node('EXECUTE totals') -> 'Pages Read';
SELECT gpuq6_evict('late');
SELECT relation, string_agg(DISTINCT column_name, ', ') FROM gpuq6_cache JOIN pg_partition_tree('sales') ON relid = relation
GROUP BY relation ORDER BY relation::text;

-- A cached plan follows changes to the partitions.
ALTER TABLE sales DETACH PARTITION middle;
UPDATE sales SET day = day + 20, region = 'moved' WHERE day = 1;
SELECT * FROM tables('EXECUTE totals');
INSERT INTO early VALUES (1, 'north', 'NaN');
SELECT left_to_stock('EXECUTE totals');

-- A foreign partition matters only if it is not pruned.
CREATE FOREIGN DATA WRAPPER no_handler;
CREATE SERVER nowhere FOREIGN DATA WRAPPER no_handler;
CREATE FOREIGN TABLE remote PARTITION OF sales FOR VALUES FROM (100) TO (200) SERVER nowhere;
SELECT * FROM tables('SELECT count(*) FROM sales WHERE day BETWEEN 5 AND 15');
SELECT gpuq6_prewarm('sales');

DROP FUNCTION tables;
DROP TABLE sales, middle;
DROP SERVER nowhere;
DROP FOREIGN DATA WRAPPER no_handler;

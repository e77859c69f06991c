-- IN, ANY and ALL, with short lists, long lists and parameters.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE items AS
SELECT n AS id, nullif(n, 7) AS i, (n * 0.25)::numeric(6, 2) AS price, n * 0.5::float8 AS f,
       date '2020-01-01' + n AS day, 'v' || nullif(n, 8) AS t
FROM generate_series(-20, 20) n;
INSERT INTO items VALUES (21, 2147483647, NULL, 'NaN', 'infinity'), (22, -2147483648, NULL, '-0', '-infinity');
VACUUM ANALYZE items;

SELECT same_as_stock(for_each_row('items',
    'i IN (1, 2)', 'i NOT IN (1, NULL)', 'i IN (id, 7, -id)', 'i IN (1, 2, 3, 5, 5, -9, 2147483647, 5000000000)',
    'i NOT IN (1, 2, 3, 5, 8, -2147483648)', 'i IN (1, 2, 3, 5, 8, NULL)', 'price IN (0.25, 0.251, 1, 2.500, -3, 1e30)',
    $$ f IN (0, 0.5, 'NaN', 3, 4, 'Infinity') $$, $$ day IN ('2020-01-02', '2020-01-03', '2020-01-09', 'infinity', '1999-01-01') $$,
    $$ t IN ('v1', 'v2', 'v3', 'v4', 'absent') $$, $$ t NOT IN ('v1', NULL) $$, $$ t LIKE ANY ('{v1%, v-_}') $$,
    $$ i > ANY ('{3, 9}') $$, $$ i <= ALL ('{3, 9, NULL}') $$, $$ i = ALL ('{3, 3}') $$, $$ i <> ANY ('{3, 4}') $$));

SET plan_cache_mode = force_generic_plan;
PREPARE listed (integer[]) AS SELECT DISTINCT id, i = ANY ($1), i <> ALL ($1) FROM items;
SELECT list, same_as_stock(format('EXECUTE listed (%L)', list))
FROM (VALUES ('{}'), (NULL), ('{NULL}'), ('{1, 2, 3, 9, -4, NULL}'), ('{{1, 2, 3}, {9, 10, 12}}')) lists(list);
SELECT same_as_stock(format('EXECUTE listed (%L)', ARRAY(SELECT generate_series(-30000, 30000, 3))));
SELECT same_as_stock('SELECT count(*) FROM items WHERE i = ANY (ARRAY(SELECT generate_series(1, 50, 2)))');

DROP TABLE items;

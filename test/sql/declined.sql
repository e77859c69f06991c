-- What is not supported is left to the normal executor, with a reason.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

SET gpuq6.mode = off;
CREATE TABLE items AS SELECT i, i::numeric AS n, i::text AS t FROM generate_series(1, 3) i;
CREATE TABLE others AS SELECT 2 AS i;

-- These only look like the built-in ones.
CREATE SCHEMA mine;
CREATE AGGREGATE mine.sum (integer) (SFUNC = int4mul, STYPE = integer);
CREATE OPERATOR mine.+ (LEFTARG = integer, RIGHTARG = integer, FUNCTION = int4mi);

SELECT query, left_to_stock('SELECT ' || query) FROM (VALUES
    ('GROUPING(i) FROM items GROUP BY i'),
    ('count(*) FROM items GROUP BY i + random() * 0'),
    ('count(*) FROM items GROUP BY ROLLUP (ROW(i, n))'),
    ('count(*) FROM items WHERE n > 1 OR i NOT IN (SELECT i FROM others)'),
    ('count(*) FROM items WHERE i NOT IN (SELECT i + random() * 0 FROM others)'),
    ('count(*) FROM items WHERE i > (SELECT i FROM others WHERE i > n LIMIT 1)'),
    ('count(*) FROM (SELECT i FROM items LIMIT 2) s'),
    ('count(*) FROM (SELECT i FROM items FOR UPDATE) s'),
    ('count(*) FROM (SELECT i FROM items UNION ALL SELECT i FROM others) s'),
    ('count(*) FROM items TABLESAMPLE system (100)'),
    ('sum(i ORDER BY n) FROM items'),
    ('percentile_disc(0.5) WITHIN GROUP (ORDER BY i) FROM items'),
    ($$string_agg(t, ',') FROM items$$),
    ('mine.sum(i + 1) FROM items'),
    ('sum(i OPERATOR(mine.+) length(t)) FROM items'),
    ('sum(power(i, n)) FROM items'),
    ('sum(round(n, i)) FROM items'),
    ('sum(ln(n - i)) FROM items'),
    ('max((i + n)::text) FROM items'),
    ('count(*) FROM items WHERE t LIKE i::text'),
    ('count(*) FROM items WHERE n = ANY (ARRAY[i, n])'),
    ('count(*) FROM items WHERE (i, n) < (2, 3)'),
    ('count(items) FROM items'),
    ('count(ctid) FROM items'),
    ('1 FROM (SELECT count(*) FROM items) s')) queries(query);

-- Of one column, the operator's own function is looked up.
SELECT same_as_stock('SELECT sum(i OPERATOR(mine.+) 1) FROM items');

DROP AGGREGATE mine.sum (integer);
DROP OPERATOR mine.+ (integer, integer);
DROP SCHEMA mine;
DROP TABLE items, others;

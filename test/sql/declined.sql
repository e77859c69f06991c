-- What is not supported is left to the normal executor, with a reason.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

SET gpuq6.mode = off;
CREATE TABLE items AS SELECT i, i::numeric AS n, i::text AS t FROM generate_series(1, 3) i;
CREATE TABLE parent (i integer);
CREATE TABLE child () INHERITS (parent);
CREATE TABLE parts (i integer) PARTITION BY RANGE (i);
CREATE TABLE part PARTITION OF parts DEFAULT;
INSERT INTO parent VALUES (1);
INSERT INTO child VALUES (2);
INSERT INTO parts VALUES (4);

-- These only look like the built-in ones.
CREATE SCHEMA mine;
CREATE AGGREGATE mine.sum (integer) (SFUNC = int4mul, STYPE = integer);
CREATE OPERATOR mine.+ (LEFTARG = integer, RIGHTARG = integer, FUNCTION = int4mi);

SELECT query, left_to_stock('SELECT ' || query) FROM (VALUES
    ('count(*) FROM items GROUP BY i'),
    ('count(*) FROM items GROUP BY ROLLUP (i)'),
    ('count(*) FROM items GROUP BY GROUPING SETS ((), ())'),
    ('count(*) FROM items a JOIN items b USING (i)'),
    ('count(*) FROM items WHERE i IN (SELECT i FROM child)'),
    ('count(*) FROM items WHERE i NOT IN (SELECT i FROM child)'),
    ('count(*) FROM (SELECT i FROM items LIMIT 2) s'),
    ('count(*) FROM (SELECT i FROM items FOR UPDATE) s'),
    ('count(*) FROM (SELECT i FROM items UNION ALL SELECT i FROM child) s'),
    ('count(*) FROM items TABLESAMPLE system (100)'),
    ('sum(i) FROM parent'),
    ('sum(i) FROM parts'),
    ('count(DISTINCT i) FROM items'),
    ('sum(i ORDER BY n) FROM items'),
    ('percentile_disc(0.5) WITHIN GROUP (ORDER BY i) FROM items'),
    ('bool_and(i > 1) FROM items'),
    ('max(t) FROM items'),
    ('mine.sum(i + 1) FROM items'),
    ('sum(i OPERATOR(mine.+) 1) FROM items'),
    ('sum(i / 2) FROM items'),
    ('sum(n / (i - 1)) FROM items'),
    ('sum(abs(i)) FROM items'),
    ('sum(n::integer) FROM items'),
    ('sum(n::numeric(5, 1)) FROM items'),
    ('sum(t::integer) FROM items'),
    ('sum(CASE i WHEN 1 THEN n ELSE 0 END) FROM items'),
    ('sum(coalesce(i, 0)) FROM items'),
    ('sum(nullif(i, 1)) FROM items'),
    ('sum(greatest(i, 2)) FROM items'),
    ('count(*) FROM items WHERE i IN (1, 2)'),
    ('count(*) FROM items WHERE i IS DISTINCT FROM 1'),
    ('count(*) FROM items WHERE (i, n) < (2, 3)'),
    ($$count(*) FROM items WHERE t LIKE '1%'$$),
    ('count(items) FROM items'),
    ('count(ctid) FROM items'),
    ('1 FROM (SELECT count(*) FROM items) s')) queries(query);

-- A parent alone, a child and a partition are ordinary tables.
SELECT same_as_stock('SELECT sum(i) FROM ' || source) FROM unnest('{ONLY parent, child, part}'::text[]) source;

DROP AGGREGATE mine.sum (integer);
DROP OPERATOR mine.+ (integer, integer);
DROP SCHEMA mine;
DROP TABLE items, child, parent, parts;

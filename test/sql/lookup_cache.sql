-- A backend keeps its lookup tables only for as long as they hold.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE pages (path text, day date);
INSERT INTO pages SELECT '/s' || i % 3 || '/' || i, date '2026-01-01' + i % 9 FROM generate_series(1, 5000) i;
VACUUM (ANALYZE) pages;
\set sections 'SELECT split_part(path, ''/'', 2), count(*) FROM pages GROUP BY 1'

SELECT count(*) FROM pg_backend_memory_contexts WHERE name = 'gpuq6 lookup table';
SELECT same_as_stock(:'sections');
SELECT count(*) FROM pg_backend_memory_contexts WHERE name = 'gpuq6 lookup table';

-- With another use of the dictionary before it or after it, and with another constant.
SELECT same_as_stock($$ SELECT split_part(path, '/', 2), min(path) FROM pages GROUP BY 1 $$);
SELECT same_as_stock($$ SELECT upper(left(path, 3)), split_part(path, '/', 2) FROM pages GROUP BY 1, 2 $$);
SELECT same_as_stock($$ SELECT split_part(path, '/', 1), count(*) FROM pages GROUP BY 1 $$);

-- The dictionary grows, and is then replaced by one of the same size.
INSERT INTO pages VALUES ('/new/1');
SELECT same_as_stock(:'sections');
UPDATE pages SET path = replace(path, '/s1', '/t1');
SELECT gpuq6_evict('pages');
SELECT same_as_stock(:'sections');

-- A result that depends on a setting is not kept.
SELECT same_as_stock($$ SELECT day::text, count(*) FROM pages GROUP BY 1 $$);
SET datestyle = German;
SELECT same_as_stock($$ SELECT day::text, count(*) FROM pages GROUP BY 1 $$);

-- Nor does one outlive a change of what some immutable functions depend on.
CREATE TABLE odd AS SELECT 0.1::float8 + 0.2 AS f, 'a'::bytea AS b, 'cats'::text AS t;
CREATE TEXT SEARCH CONFIGURATION words (COPY = english);
\set odd 'SELECT max(f::text), max(b::text), max(quote_ident(t)), max(to_tsvector(''words'', t)::text) FROM odd'
SELECT same_as_stock(:'odd');
SET extra_float_digits = 0;
SELECT same_as_stock(:'odd');
SET bytea_output = escape;
SELECT same_as_stock(:'odd');
SET quote_all_identifiers = on;
SELECT same_as_stock(:'odd');
ALTER TEXT SEARCH CONFIGURATION words ALTER MAPPING FOR asciiword WITH simple;
SELECT same_as_stock(:'odd');
DROP TEXT SEARCH CONFIGURATION words;
DROP TABLE odd;

SELECT bool_and(same_as_stock(format('SELECT count(*) FROM pages WHERE md5(path) < %L', n))) FROM generate_series(1, 3) n;
SELECT bool_and(same_as_stock(format('SELECT sum(strpos(path, %L)) FROM pages', n))) FROM generate_series(1, 80) n;
SELECT count(*) FROM pg_backend_memory_contexts WHERE name = 'gpuq6 lookup table';

DROP TABLE pages;

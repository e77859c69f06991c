-- Parts of values that mostly differ are columns of their own.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE DOMAIN document AS jsonb;
CREATE TABLE events (id int, url varchar(60), code char(8), doc document);
INSERT INTO events
SELECT i, format(' /%s/%s?Q=%s ', (ARRAY['shop', 'Blog', ''])[i % 3 + 1], i % 7, i), 'c' || i,
       jsonb_build_object('id', i, 'n', nullif(i % 5, 4), 'tags', jsonb_build_array('t' || i % 2, 1.50),
                          'user', jsonb_build_object('plan', 'p' || i % 3))
FROM generate_series(1, 300) i;
INSERT INTO events VALUES (-1, NULL, NULL, NULL), (-2, '', '', '7'), (-3, 'x', 'x', '["n"]'), (-4, 'y', 'y', '{"n": "none"}'),
    (-5, 'z', 'z', jsonb_build_object('n', 1, 'long', (SELECT string_agg(md5(i::text), '') FROM generate_series(1, 999) i)));
ALTER TABLE events ADD later text DEFAULT 'Old Row';
INSERT INTO events (id, later) VALUES (-6, 'New Row');
ALTER TABLE events ALTER url SET (n_distinct = 2e6), ALTER code SET (n_distinct = 2e6),
    ALTER doc SET (n_distinct = 2e6), ALTER later SET (n_distinct = 2e6);
VACUUM ANALYZE events;

-- In a filter, which could not be left to the backend as a key could.
CREATE FUNCTION counted(VARIADIC conditions text[]) RETURNS text
RETURN (SELECT format('SELECT %s FROM events', string_agg(format('count(*) FILTER (WHERE %s)', condition), ', '))
        FROM unnest(conditions) condition);

SELECT same_as_stock(counted(
    $$ doc ->> 'n' = '1' $$, $$ doc ->> 'n' IS NULL $$, $$ doc -> 'n' IS NULL $$, $$ doc -> 'n' = '1.0' $$,
    $$ doc -> 'tags' ->> 1 = '1.50' $$, $$ doc -> 'tags' -> -2 = '"t1"' $$, $$ doc #>> '{user,plan}' > 'p0' $$,
    $$ (doc #> '{user}') ? 'plan' $$, $$ doc @> '{"n": 2}' $$, $$ NOT doc ? 'n' $$, $$ doc ?| '{long,x}' $$,
    $$ doc ?& '{n,id}' $$, $$ length(doc ->> 'long') > 999 $$));
SELECT same_as_stock(counted(
    $$ lower(url) LIKE '%blog%' $$, $$ upper(split_part(url, '/', 2)) = 'BLOG' $$, $$ split_part(url, '?', -2) ~ '[12]$' $$,
    $$ left(btrim(url), 2) = '/s' $$, $$ right(btrim(url, ' 0'), -12) <> '' $$, $$ substr(url, 3, 1) = 'B' $$,
    $$ substring(url FROM 12) = '' $$, $$ code::text = 'c7' $$, $$ lower(later) = 'old row' $$));
SELECT same_as_stock($$
    SELECT doc -> 'user' ->> 'plan', doc ? 'n', url, min(doc ->> 'n'), count(DISTINCT split_part(url, '/', 3)), count(doc)
    FROM events GROUP BY ROLLUP (1, 2, 3) $$);

-- A part of a padded value is not padded.
UPDATE events SET code = 'c 1' WHERE id = 1;
UPDATE events SET code = 'c' WHERE id = 2;
SELECT same_as_stock('SELECT count(DISTINCT left(code, 2)::bpchar) FROM events');

-- They can be looked up in turn, where an error counts only if a row gets there.
SELECT same_as_stock($$ SELECT sum((doc ->> 'n')::int), sum((doc -> 'tags' ->> 1)::numeric) FROM events WHERE id > 0 $$);
SELECT same_as_stock($$ SELECT max(CASE WHEN doc ->> 'n' ~ '^\d' THEN (doc ->> 'n')::int END) FROM events $$);
SELECT left_to_stock($$ SELECT sum((doc ->> 'n')::int) FROM events $$);
SELECT same_as_stock($$ SELECT (doc ->> 'n') || (doc -> 'user' ->> 'plan'), count(*) FROM events GROUP BY 1 $$);

-- They pass through joins.
SELECT same_as_stock($$
    SELECT lower(b.later), b.doc ? 'n', count(*) FROM events a
    LEFT JOIN events b ON split_part(b.url, '/', 3) = a.doc ->> 'id' || '?Q=1 ' AND a.id > 0 GROUP BY 1, 2 $$);
SELECT same_as_stock($$
    SELECT b.doc ->> 'n', count(*) FROM events a LEFT JOIN events b ON b.doc ->> 'id' = a.doc ->> 'n' GROUP BY 1 $$);

-- The same expression is one column however it is spelled, and another is not.
SELECT same_as_stock($$ SELECT max(doc ->> 'id') FROM events $$);
SELECT scan_node(format('SELECT count(*) FROM events e WHERE %s < ''2''', part)) -> 'Pages Read' = '0'
FROM unnest(ARRAY[$$ jsonb_object_field_text(e.doc, 'i' || 'd') $$, $$ doc ->> 'ID' $$]) part;
-- Nor is another role's.
CREATE ROLE regress_gpuq6_reader;
GRANT SELECT ON events TO regress_gpuq6_reader;
SET ROLE regress_gpuq6_reader;
SELECT scan_node($$ SELECT max(doc ->> 'id') FROM events $$) -> 'Pages Read' = '0';
RESET ROLE;
PREPARE by_key(text) AS SELECT doc ->> $1, count(*) FROM events WHERE id < -2 GROUP BY 1 ORDER BY 1;
SET gpuq6.mode = require;
SET plan_cache_mode = force_generic_plan;
EXECUTE by_key('n');
EXECUTE by_key('id');
EXECUTE by_key(NULL);
RESET ALL;

-- No loader may raise an error, and only the part must fit a dictionary.
SELECT same_as_stock($$ SELECT count(*) FROM events WHERE id = 0 AND split_part(url, '/', 1) = '' $$);
SELECT left_to_stock($$ SELECT count(*) FROM events WHERE id = 0 AND split_part(url, '/', 0) = '' $$);
SELECT left_to_stock($$ SELECT count(*) FROM events WHERE id = 0 AND substr(url, 1, -1) = '' $$);
INSERT INTO events (id, doc) VALUES (-7, jsonb_build_object('long', repeat('x', 1100000), 'id', -7));
SELECT same_as_stock($$ SELECT count(doc ->> 'n'), count(doc ->> 'long'), min(doc ->> 'id') FROM events $$);
SELECT left_to_stock($$ SELECT max(length(doc ->> 'long')) FROM events $$);

-- The size of such a column would tell of hidden rows.
CREATE VIEW visible WITH (security_barrier) AS SELECT * FROM events WHERE id > 0;
SELECT left_to_stock($$ SELECT count(*) FROM visible WHERE doc ->> 'n' = '1' $$);

-- Without statistics, in partitions whose attributes have other numbers, and loaded in parallel.
CREATE TABLE urls (part int, url text) PARTITION BY LIST (part);
CREATE TABLE urls_0 PARTITION OF urls FOR VALUES IN (0);
CREATE TABLE urls_1 (url text, part int);
ALTER TABLE urls ATTACH PARTITION urls_1 FOR VALUES IN (1);
INSERT INTO urls SELECT i % 2, i % 10 || '/' || i FROM generate_series(1, 1010000) i;
SELECT same_as_stock($$ SELECT sum(split_part(url, '/', 1)::int) FROM urls $$);

DROP VIEW visible;
DROP TABLE events, urls;
DROP DOMAIN document;
DROP ROLE regress_gpuq6_reader;
DROP FUNCTION counted;

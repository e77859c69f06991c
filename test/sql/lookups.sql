-- A built-in expression of one column is a table of its results for the column's dictionary.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE items (id integer, t text, i integer, day date) WITH (autovacuum_enabled = off);
INSERT INTO items SELECT n, nullif(n % 10, 0), nullif(n % 7, 0), date '2020-01-01' + n FROM generate_series(1, 100) n;
VACUUM ANALYZE items;

SELECT same_as_stock(for_each_row('items', 't::integer + i', 't::numeric / 8', $$ concat(t, '!') $$, $$ t ~ '[1-4]' $$,
    $$ nullif(lpad(t, 3, '0'), '003') $$, 'sqrt(i)', 'ln(i::numeric)', 'i::text', 'i << 2', $$ to_char(day, 'Mon') $$));
SELECT left_to_stock('SELECT max(t || i) FROM items');

-- New values arrive between runs of one plan, before and after they are resident.
PREPARE parsed (integer) AS SELECT t::integer, count(*) FROM items WHERE id <= $1 GROUP BY 1;
SELECT same_as_stock('EXECUTE parsed (200)');
INSERT INTO items SELECT 101, n FROM generate_series(11, 400) n;
SELECT same_as_stock('EXECUTE parsed (200)');
VACUUM items;
SELECT same_as_stock('EXECUTE parsed (200)');

-- An error counts only if a row gets to it: not one that is filtered, guarded, or deleted.
INSERT INTO items VALUES (102, 'secret');
VACUUM items;
SELECT left_to_stock('EXECUTE parsed (200)');
SELECT same_as_stock('EXECUTE parsed (101)');
SELECT same_as_stock('SELECT sum(CASE WHEN id < 102 THEN t::integer END), sum(t::integer) FILTER (WHERE id < 102) FROM items');
DELETE FROM items WHERE id = 102;
SELECT same_as_stock('EXECUTE parsed (200)');

-- A stable function is evaluated under each run's settings.
PREPARE days AS SELECT day::text, count(*) FROM items GROUP BY 1;
SELECT same_as_stock('EXECUTE days');
SET DateStyle = German;
SELECT same_as_stock('EXECUTE days');
RESET DateStyle;

-- The dictionary still has the deleted value, and no code of a user's may see it.
CREATE FUNCTION spy(t text) RETURNS boolean LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    IF t = 'secret' THEN
        RAISE WARNING 'saw the deleted value';
    END IF;
    RETURN true;
END
$$;
CREATE DOMAIN watched AS text CHECK (spy(VALUE));
CREATE TYPE watched_row AS (t watched);
CREATE OPERATOR !!! (RIGHTARG = text, FUNCTION = spy);
SELECT key, left_to_stock(format('SELECT count(%s) FROM items', key)) FROM (VALUES
    ('spy(t)'), ('!!! upper(t)'), ('upper(t::watched)'), ($$('{' || t || '}')::watched[]::text$$),
    ($$('(' || t || ')')::watched_row::text$$), ('ARRAY[t]::watched[]::text'),
    ($$jsonb_populate_record(NULL::watched_row, jsonb_build_object('t', t))::text$$)) keys(key);

-- Nor may it through a function that is told the type as a value.
SELECT cardinality(rows_under('force', format('SELECT count(*) FROM items GROUP BY %s', key))) FROM (VALUES
    ($$domain_in(t::cstring, 'watched'::regtype, -1) IS NULL$$),
    ($$pg_column_size(domain_in(textout(t), 'watched'::regtype, -1)) IS NULL$$),
    ($$cardinality(array_in(('{' || t || '}')::cstring, 'watched'::regtype, -1)) IS NULL$$),
    ($$pg_column_size(record_in(('(' || t || ')')::cstring, 'watched_row'::regtype, -1)) IS NULL$$)) keys(key);

-- A dictionary does not know how a value was stored.
SELECT left_to_stock('SELECT sum(pg_column_size(t)) FROM items');

-- No notice comes of a value that no row gets to.
CREATE TABLE words AS SELECT unnest('{the,cat}'::text[]) AS word;
SELECT same_as_stock($$
    SELECT count(*) FILTER (WHERE to_tsquery('english', word) @@ 'cat'::tsvector) FROM words WHERE word = 'cat' $$);

-- Nor does such a value cost much time.
CREATE TABLE costly AS SELECT n FROM generate_series(1, 30000) n;
SELECT left_to_stock('SELECT sum(factorial(n)) FROM costly WHERE n < 5');
DROP TABLE words, costly;

-- Too many values, going by the statistics.
ALTER TABLE items ALTER t SET (n_distinct = 2000000);
ANALYZE items;
SELECT left_to_stock('SELECT count(reverse(t)) FROM items');
SELECT left_to_stock('SELECT max(t) FROM items');
SELECT same_as_stock($$ SELECT t, count(*) FROM items WHERE t LIKE '1%' GROUP BY t $$);

-- And in fact, which shows only once they are loaded.
CREATE TABLE many WITH (autovacuum_enabled = off) AS SELECT n FROM generate_series(1, 1000001) n;
SELECT left_to_stock('SELECT max(n << 1) FROM many');

DROP OPERATOR !!! (NONE, text);
DROP TYPE watched_row;
DROP DOMAIN watched;
DROP FUNCTION spy;
DROP TABLE items, many;

-- gpuq6_why().  The regression test "declined" has the reason for each construct.
BEGIN;
SET LOCAL client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS pgtap;
CREATE EXTENSION gpuq6;
SELECT plan(29);

CREATE TABLE items AS SELECT 1 AS a, 2 AS secret;
ANALYZE items;
CREATE MATERIALIZED VIEW unpopulated AS TABLE items WITH NO DATA;
CREATE SEQUENCE calls;

SET gpuq6.mode = off;
SELECT is(gpuq6_why('SELECT sum(a) FROM items'), 'not offloaded: gpuq6.mode is off', 'under off');
SET gpuq6.mode = auto;
SELECT is(gpuq6_why('SELECT sum(a) FROM items'),
          'not offloaded: the normal executor is expected to be quicker', 'under auto');
SET gpuq6.mode = require;
SELECT gpuq6_why('SELECT sum(a # secret) FROM items') AS verdict \gset
SET gpuq6.mode = force;
SELECT is(:'verdict'::text, 'not offloaded: operator #(integer,integer) is not supported',
          'under require, it raises no error');

SELECT is(gpuq6_why(query), verdict, query) FROM (VALUES
    ('SELECT sum(a) FROM items;', 'offloaded'),
    ('SELECT sum(a) FROM items WHERE a > $1', 'offloaded'),
    ('SELECT a FROM items', 'not offloaded: the query has no aggregate, GROUP BY or DISTINCT'),
    ('SELECT sum(a) FROM items GROUP BY secret', 'offloaded'),
    ('SELECT DISTINCT a FROM items', 'offloaded'),
    ('SELECT sum(a) FROM items TABLESAMPLE system (50) WHERE secret IS NULL',
     'not offloaded: TABLESAMPLE is not supported'),
    ('SELECT sum(a) FROM items WHERE false', 'not offloaded: the planner has proved that no row qualifies'),
    ('SELECT count(*) FROM generate_series(1, 3)', 'not offloaded: the aggregate''s input is not a table'),
    ('SELECT count(*) FROM pg_class', 'not offloaded: system catalogs are not supported'),
    ('SELECT count(*) FROM calls', 'not offloaded: only heap tables are supported'),
    ('SELECT count(*) FROM unpopulated', 'not offloaded: the materialized view has not been populated')
) cases(query, verdict);
SELECT is(gpuq6_why('SELECT sum(gcd(a, secret)) FROM items WHERE a > (SELECT avg(a) FROM items)'),
          E'offloaded\nnot offloaded: function gcd(integer,integer) is not supported',
          'one line for each aggregate, innermost first');

-- pgTAP's own aggregates are offloaded too, so none may run between the two counts.
SELECT queries FROM gpuq6_status \gset
SELECT gpuq6_why($$ INSERT INTO items SELECT sum(a), nextval('calls') FROM items $$) AS verdict \gset
SELECT queries - :queries AS answered FROM gpuq6_status \gset
SELECT is(:'verdict'::text, 'offloaded', 'an INSERT');
SELECT results_eq(format('SELECT %s, (SELECT is_called FROM calls), a FROM items', :answered),
                  'VALUES (0, false, 1)', 'it runs nothing');

SELECT is(gpuq6_why(NULL), NULL, 'NULL');
SELECT throws_ok($$ SELECT gpuq6_why('') $$, '22023', 'gpuq6_why needs exactly one statement', 'no statement');
SELECT throws_ok($$ SELECT gpuq6_why('SELECT 1; DELETE FROM items') $$,
                 '22023', 'gpuq6_why needs exactly one statement', 'two statements');
SELECT throws_ok($$ SELECT gpuq6_why('DROP TABLE items') $$,
                 '22023', 'gpuq6_why needs a query, not a utility statement', 'a utility statement');
SELECT throws_ok($$ SELECT gpuq6_why('SELEKT') $$, '42601', NULL, 'a syntax error');
SELECT throws_ok($$ SELECT gpuq6_why('SELECT count(*) FROM missing') $$, '42P01', NULL, 'a missing table');
SELECT throws_ok($$ SELECT gpuq6_why('SELECT sum(a + 1 / 0) FROM items') $$, '22012', NULL, 'an error in planning');

SELECT throws_ok('SET gpuq6.mode = require; SELECT array_agg(a) FROM items', '0A000', NULL,
                 'after those errors, require works as before');

CREATE ROLE regress_gpuq6_user;
GRANT SELECT (a) ON items TO regress_gpuq6_user;
SET ROLE regress_gpuq6_user;
SELECT is(gpuq6_why('SELECT sum(a) FROM items'), 'offloaded', 'anyone can ask about what they may read');
SELECT throws_ok($$ SELECT gpuq6_why('SELECT sum(secret) FROM items') $$, '42501', NULL, 'but not about the rest');
SELECT throws_ok($$ SELECT gpuq6_why('DELETE FROM items') $$, '42501', NULL, 'nor about what they may not do');
RESET ROLE;

-- Planning this runs the function, whose own aggregate is no part of the query.
CREATE FUNCTION folded() RETURNS numeric LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN (SELECT bit_xor(a) FROM items);
END
$$;
SELECT is(gpuq6_why('SELECT sum(a + folded()) FROM items'), 'offloaded', 'only the query''s own aggregates');

SELECT * FROM finish();
ROLLBACK;

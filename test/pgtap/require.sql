-- The errors of gpuq6.mode = require.
BEGIN;
SET LOCAL client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS pgtap;
CREATE EXTENSION gpuq6;
SELECT plan(12);

CREATE TABLE items AS SELECT 1 AS a, 'NaN'::numeric AS n;
CREATE VIEW first_item AS SELECT a FROM items LIMIT 1;

-- pgTAP aggregates over tables of its own, so it cannot run in this mode.
CREATE FUNCTION required(query text) RETURNS text
RETURN format('SET gpuq6.mode = require; %s; RESET gpuq6.mode', query);

SELECT throws_ok(required('SELECT sum(a) FROM items TABLESAMPLE system (50)'), '0A000',
                 'gpuq6 cannot offload this aggregate: TABLESAMPLE is not supported',
                 'a declined query');
SELECT throws_ok(required('EXPLAIN SELECT sum(a) FROM items TABLESAMPLE system (50)'), '0A000', NULL, 'its EXPLAIN');
SELECT throws_ok(required('SELECT sum(a) FROM first_item'), '0A000', NULL, 'a table behind a view');
SELECT throws_ok(required('WITH t AS MATERIALIZED (TABLE items) SELECT sum(a) FROM t'), '0A000', NULL,
                 'or behind a CTE');
SELECT throws_ok(required('SELECT sum(n) FROM items'), '55000',
                 'gpuq6 could not answer this aggregate: a stored value is NaN, infinite, or too long',
                 'a fallback');
SELECT lives_ok(required('SELECT sum(a) FROM items'), 'the next query is answered');
SELECT throws_ok(required('SELECT DISTINCT n FROM items'), '55000', NULL, 'DISTINCT counts as an aggregate');

SELECT lives_ok(required('SELECT a FROM items'), 'a query without an aggregate');
SELECT lives_ok(required('SELECT sum(a) FROM items WHERE false'), 'an aggregate that reads nothing');
SELECT lives_ok(required('SELECT count(*) FROM generate_series(1, 3)'), 'an aggregate over no table');
SELECT lives_ok(required('SELECT count(*) FROM pg_class GROUP BY relkind'), 'an aggregate over a catalog');
SELECT lives_ok(required('SELECT count(*) FROM information_schema.columns, gpuq6_status'), 'and over their views');

SELECT * FROM finish();
ROLLBACK;

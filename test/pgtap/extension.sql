-- The hook acts where the extension is created, and for as long as it is.
BEGIN;
SET LOCAL client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS pgtap;
LOAD 'gpuq6';
SELECT plan(10);

\ir include/is_offloaded.sql
CREATE TABLE items AS SELECT 1 AS a;
CREATE SCHEMA "Else where";
CREATE ROLE regress_gpuq6_user;
GRANT CREATE ON DATABASE :"DBNAME" TO regress_gpuq6_user;
SET gpuq6.mode = force;
PREPARE total AS SELECT sum(a) FROM items;

SELECT ok(NOT is_offloaded('EXECUTE total'), 'the library alone offloads nothing');
SELECT lives_ok('SET gpuq6.mode = require; SELECT stddev(a) FROM items; SET gpuq6.mode = force',
                'and requires nothing');

CREATE FUNCTION gpuq6_why(text) RETURNS text RETURN 'a namesake';
SELECT ok(NOT is_offloaded('SELECT sum(a) FROM items'), 'a function of the same name is not the extension');

SET ROLE regress_gpuq6_user;
SELECT throws_ok('CREATE EXTENSION gpuq6', '42501', NULL, 'creating it takes a superuser');
RESET ROLE;

CREATE EXTENSION gpuq6 SCHEMA "Else where";
SELECT ok(is_offloaded('EXECUTE total'), 'creating it acts at once, on cached plans too');
SELECT is(state, 'ready', 'it works in a schema that is not on the path') FROM "Else where".gpuq6_status;

SAVEPOINT before_drop;
DROP EXTENSION gpuq6;
SELECT is_offloaded('EXECUTE total') AS offloaded \gset
ROLLBACK TO before_drop;
SELECT ok(NOT :'offloaded', 'dropping it resets cached plans');
SELECT ok(is_offloaded('SELECT sum(a) FROM items'), 'rolling that back brings it back');

DROP EXTENSION gpuq6;
SELECT results_eq('EXECUTE total', 'VALUES (1::bigint)', 'queries go on without it');
SELECT lives_ok('DROP SCHEMA "Else where" RESTRICT', 'it leaves nothing behind');

SELECT * FROM finish();
ROLLBACK;

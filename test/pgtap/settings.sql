-- The gpuq6.* parameters.
BEGIN;
SET LOCAL client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS pgtap;
CREATE EXTENSION gpuq6;
SELECT plan(14);

SELECT results_eq(
    $$ SELECT name COLLATE "default", boot_val, context FROM pg_settings WHERE name LIKE 'gpuq6.%'
       ORDER BY name COLLATE "C" $$,
    $$ VALUES ('gpuq6.cpu_threads', '0', 'sighup'), ('gpuq6.device', 'auto', 'sighup'),
              ('gpuq6.engine_timeout', '5000', 'sighup'),
              ('gpuq6.expansion', 'auto', 'user'), ('gpuq6.host_memory_limit', '-1', 'sighup'),
              ('gpuq6.max_loaders', '16', 'user'), ('gpuq6.memory_limit', '-1', 'sighup'),
              ('gpuq6.mode', 'auto', 'user'), ('gpuq6.staging_size', '256', 'sighup'),
              ('gpuq6.work_memory_limit', '-1', 'sighup') $$,
    'the parameters, their defaults, and who can change them');
SELECT set_eq(
    $$ SELECT unnest(enumvals) FROM pg_settings WHERE name = 'gpuq6.mode' $$,
    '{off,auto,force,require}'::text[], 'the modes');

SELECT throws_ok('SET gpuq6.mode = always', '22023', NULL, 'an unknown mode');
SELECT throws_ok('SET gpuq6.max_loaders = -1', '22023', NULL, 'a negative number of loaders');
SELECT throws_ok('SET gpuq6.device = cpu', '55P02', NULL, 'the device is the whole server''s');
SELECT throws_ok('SET gpuq6.mdoe = off', '42602', NULL, 'a misspelt name');

CREATE ROLE regress_gpuq6_user;
SET ROLE regress_gpuq6_user;
SELECT lives_ok('SET gpuq6.mode = force; SET gpuq6.max_loaders = 0', 'anyone can set their own');
RESET ROLE;

\ir include/is_offloaded.sql
CREATE TABLE items AS SELECT 1 AS a;
ANALYZE items;
PREPARE total AS SELECT sum(a) FROM items;

SELECT ok(is_offloaded('EXECUTE total'), 'force offloads a table of one row');
SET gpuq6.mode = off;
SELECT ok(NOT is_offloaded('EXECUTE total'), 'off resets the cached plan');
SET gpuq6.mode = force;
SELECT ok(is_offloaded('EXECUTE total'), 'and so does force');
SET gpuq6.mode = auto;
SELECT ok(NOT is_offloaded('EXECUTE total'), 'auto leaves so small a table alone');

CREATE FUNCTION forced() RETURNS boolean SET gpuq6.mode = force RETURN is_offloaded('EXECUTE total');
SELECT ok(forced(), 'a function''s own mode resets the plan');
SELECT ok(NOT is_offloaded('EXECUTE total'), 'and so does leaving the function');

SAVEPOINT before_set;
SET gpuq6.mode = force;
SELECT is_offloaded('EXECUTE total') AS offloaded \gset
ROLLBACK TO before_set;
SELECT ok(:'offloaded' AND NOT is_offloaded('EXECUTE total'), 'and rolling back a change of mode');

SELECT * FROM finish();
ROLLBACK;

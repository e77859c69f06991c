-- The view gpuq6_status.
BEGIN;
SET LOCAL client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS pgtap;
CREATE EXTENSION gpuq6;
SELECT plan(12);

SELECT columns_are('gpuq6_status', '{state,reason,device,engine_pid,memory_used,memory_limit,queries,fallbacks,
    host_memory_used,host_memory_limit,work_memory_used,work_memory_limit,queries_waiting}'::name[]);
SELECT results_eq('SELECT state, reason FROM gpuq6_status', $$ VALUES ('ready', NULL) $$,
                  'one row: the engine is ready');
SELECT ok(device <> '', 'it names its device') FROM gpuq6_status;
SELECT ok(engine_pid NOT IN (SELECT pid FROM pg_stat_activity), 'it is no server process') FROM gpuq6_status;
SELECT ok(memory_limit > 0 AND memory_used BETWEEN 0 AND memory_limit, 'it is within its memory') FROM gpuq6_status;

CREATE TABLE items AS SELECT 1 AS a, 'NaN'::numeric AS n;

-- How much the statement adds to the queries and to the fallbacks.
CREATE FUNCTION counted(statement text) RETURNS integer[] LANGUAGE plpgsql SET gpuq6.mode = force AS $$
DECLARE
    earlier gpuq6_status := (SELECT s FROM gpuq6_status s);
BEGIN
    EXECUTE statement;
    RETURN (SELECT ARRAY[queries - earlier.queries, fallbacks - earlier.fallbacks] FROM gpuq6_status);
END
$$;
SELECT is(counted('SELECT sum(a), count(*) FROM items'), '{1,0}', 'an answer counts once');
SELECT is(counted('SELECT (SELECT sum(a + i) FROM items) FROM generate_series(1, 3) i'), '{3,0}',
          'and once for each rescan');
SELECT is(counted('SELECT upper(a::text), count(DISTINCT a) FROM items GROUP BY 1'), '{1,0}',
          'and once if it had to fetch a dictionary');
SELECT is(counted('SELECT sum(n) FROM items'), '{0,1}', 'a fallback is no answer');
SELECT is(counted('SELECT array_agg(a) FROM items'), '{0,0}', 'a declined query is neither');
SELECT is(counted('EXPLAIN SELECT sum(a) FROM items'), '{0,0}', 'nor is a query that does not run');

CREATE ROLE regress_gpuq6_user;
SET ROLE regress_gpuq6_user;
SELECT is(state, 'ready', 'anyone can look') FROM gpuq6_status;
RESET ROLE;

SELECT * FROM finish();
ROLLBACK;

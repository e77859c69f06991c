-- Results that take several messages, and more than work_mem.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE items AS
SELECT n AS id, n % 30000 AS k, repeat(md5((n % 30000)::text), 6) AS t FROM generate_series(1, 33000) n;
VACUUM ANALYZE items;
SET work_mem = '64kB';

-- The strings alone take more than one message.
PREPARE wide_groups AS SELECT k, t, count(*), sum(id) FROM items GROUP BY k, t;
SELECT same_as_stock('EXECUTE wide_groups');

SET gpuq6.mode = require;
CREATE FUNCTION blocks_spilled(query text) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) ' || query INTO plan;
    RETURN plan #> '{0, Plan, Temp Written Blocks}';
END
$$;
SELECT blocks_spilled('EXECUTE wide_groups') > 0;

-- A result that fails halfway leaves the connection usable.
SET temp_file_limit = '1MB';
DO $$
BEGIN
    EXECUTE 'EXECUTE wide_groups';
EXCEPTION WHEN configuration_limit_exceeded THEN
    RAISE NOTICE 'the result is too large';
END
$$;
RESET temp_file_limit;
SELECT scan_node('EXECUTE wide_groups') -> 'Groups Returned';

-- A spilled result outlasts the subtransaction that first fetched from it.
BEGIN;
DECLARE spilled CURSOR FOR SELECT k, t, count(*), sum(id) FROM items GROUP BY k, t;
SAVEPOINT s;
MOVE 10 spilled;
ROLLBACK TO s;
MOVE ALL spilled;
\echo :ROW_COUNT
COMMIT;

DROP FUNCTION blocks_spilled;
DROP TABLE items;

# Write skew over a resident table.  A reader of the visibility map alone could
# miss a conflict, so under SERIALIZABLE the stock plan runs.

setup
{
	LOAD 'gpuq6';
	CREATE TABLE items (id int, a int) WITH (fillfactor = 10, autovacuum_enabled = off);
	INSERT INTO items SELECT i, 1 FROM generate_series(1, 100) i;

	CREATE FUNCTION scan(query text = 'SELECT count(*), sum(a) FROM items',
		OUT answer text, OUT stock text, OUT resident int, OUT read int)
	LANGUAGE plpgsql SET gpuq6.mode = require AS $$
	DECLARE
		plan jsonb;
	BEGIN
		EXECUTE format('EXPLAIN (ANALYZE, FORMAT JSON)
			SELECT set_config(''test.answer'', q::text, false) FROM (%s) q', query) INTO plan;
		answer := current_setting('test.answer');
		resident := jsonb_path_query_first(plan, '$.**."Pages Resident"');
		read := jsonb_path_query_first(plan, '$.**."Pages Read"');
		SET LOCAL gpuq6.mode = off;
		EXECUTE format('SELECT q::text FROM (%s) q', query) INTO stock;
	END $$;
}
setup { VACUUM items; }
setup { SELECT * FROM scan(); }

teardown
{
	DROP TABLE items;
	DROP FUNCTION scan;
}

session one
setup			{ LOAD 'gpuq6'; SET gpuq6.mode = force; }
step prepare	{ PREPARE total AS SELECT sum(a) FROM items; EXECUTE total; }
step begin1		{ BEGIN ISOLATION LEVEL SERIALIZABLE; }
step sum1		{ SELECT sum(a) FROM items; }
step execute1	{ EXECUTE total; }
step require1	{ SELECT * FROM scan(); }
step update1	{ UPDATE items SET a = 0 WHERE ctid = '(0,1)'; }
step commit1	{ COMMIT; }
step hits		{ SELECT hits FROM gpuq6_cache WHERE relation = 'items'::regclass; }
teardown		{ DEALLOCATE ALL; }

session two
setup			{ LOAD 'gpuq6'; SET gpuq6.mode = force; }
step begin2		{ BEGIN ISOLATION LEVEL SERIALIZABLE; }
step sum2		{ SELECT sum(a) FROM items; }
step update2	{ UPDATE items SET a = 0 WHERE ctid = '(3,1)'; }
step commit2	{ COMMIT; }

permutation begin1 begin2 sum1 sum2 update1 update2 commit1 commit2 hits

# The plan was made under another isolation level.
permutation prepare hits begin1 begin2 execute1 sum2 update1 update2 commit1 commit2 hits

permutation begin1 require1 commit1

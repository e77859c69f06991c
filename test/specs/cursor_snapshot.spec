# A cursor aggregates at its first fetch, under the snapshot of its declaration.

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

session reader
setup			{ LOAD 'gpuq6'; SET gpuq6.mode = require; }
step declare	{ BEGIN; DECLARE c SCROLL CURSOR FOR SELECT count(*), sum(a) FROM items; }
step hold		{ BEGIN; DECLARE c CURSOR WITH HOLD FOR SELECT count(*), sum(a) FROM items; }
step own_delete	{ DELETE FROM items WHERE id = 50; }
step fetch		{ FETCH c; }
step again		{ MOVE ABSOLUTE 0 IN c; FETCH c; }
step hits		{ SELECT hits FROM gpuq6_cache WHERE relation = 'items'::regclass; }
step scan		{ SELECT * FROM scan(); }
step commit		{ COMMIT; }
teardown		{ CLOSE ALL; }

session writer
setup			{ LOAD 'gpuq6'; }
step update		{ UPDATE items SET a = 100 WHERE id = 30; }
step vacuum		{ VACUUM items; }
step new_scan	{ SELECT * FROM scan(); }

permutation declare update vacuum fetch hits scan commit
permutation declare own_delete fetch hits scan commit
permutation declare fetch update vacuum new_scan again commit
permutation hold update commit hits vacuum new_scan fetch

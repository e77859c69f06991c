# A resident table that other transactions change, and that is vacuumed.
# The table has five pages of up to 22 rows.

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
setup			{ LOAD 'gpuq6'; }
step snapshot	{ BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS taken; }
step scan		{ SELECT * FROM scan(); }
step release	{ COMMIT; }

session writer
setup			{ LOAD 'gpuq6'; }
step begin		{ BEGIN; }
step insert		{ INSERT INTO items VALUES (101, 1000); }
step update		{ UPDATE items SET a = 100 WHERE id = 30; }
step delete		{ DELETE FROM items WHERE id = 50; }
step lock_row	{ SELECT id FROM items WHERE id = 70 FOR UPDATE; }
step commit		{ COMMIT; }
step rollback	{ ROLLBACK; }
step vacuum		{ VACUUM items; }
step freeze		{ VACUUM (FREEZE) items; }
step new_scan	{ SELECT * FROM scan(); }

# Only the changed pages are read.
permutation scan insert scan update scan delete scan vacuum scan scan

# The table has a seal before and after.
permutation update vacuum scan scan
permutation insert vacuum scan scan
permutation delete vacuum scan scan

permutation begin insert update delete scan commit scan
permutation begin insert update delete scan rollback scan vacuum scan scan

# These change a page, and none of its values.
permutation lock_row scan freeze scan scan

# An old snapshot and a new one share the pages that neither sees changed.
permutation snapshot insert update delete vacuum new_scan scan new_scan release vacuum scan scan

# The old snapshot does the loading.
permutation update vacuum snapshot delete scan new_scan scan release

# A transaction that changes a resident table sees its changes, until it rolls
# them back, and leaves none of them resident.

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

session writer
setup			{ LOAD 'gpuq6'; }
step begin		{ BEGIN; }
step insert		{ INSERT INTO items VALUES (101, 1000); }
step update		{ UPDATE items SET a = 100 WHERE id = 30; }
step delete		{ DELETE FROM items WHERE id = 50; }
step savepoint	{ SAVEPOINT s; }
step undo		{ ROLLBACK TO s; }
step scan		{ SELECT * FROM scan(); }
step evict		{ SELECT gpuq6_evict('items'); }
step commit		{ COMMIT; }
step rollback	{ ROLLBACK; }
step at_once
{
	SET LOCAL gpuq6.mode = require;
	WITH gone AS (DELETE FROM items WHERE id < 10 RETURNING id)
	SELECT count(*), sum(a) FROM items WHERE a <= (SELECT id FROM gone ORDER BY id DESC LIMIT 1);
}

session other
setup			{ LOAD 'gpuq6'; }
step other_scan	{ SELECT * FROM scan(); }

permutation begin insert update delete scan other_scan commit other_scan
permutation begin update savepoint delete insert scan undo scan rollback scan

# The writer does the loading.
permutation begin update evict scan other_scan rollback other_scan

# A statement still sees the rows that it has itself deleted.
permutation begin at_once scan rollback

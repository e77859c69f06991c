# A query that waits for a table's lock uses the table as it then is.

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

session owner
setup			{ LOAD 'gpuq6'; }
step begin		{ BEGIN; }
step truncate	{ TRUNCATE items; INSERT INTO items VALUES (1, 7); }
step retype		{ DELETE FROM items WHERE id > 10; ALTER TABLE items ALTER a TYPE bigint USING a * 2; }
step cluster	{ CREATE INDEX by_id ON items (id DESC); CLUSTER items USING by_id; }
step delete		{ DELETE FROM items WHERE id = 50; }
step rewrite	{ VACUUM FULL items; }
step vacuum		{ VACUUM items; }
step commit		{ COMMIT; }
step rollback	{ ROLLBACK; }
step new_scan	{ SELECT * FROM scan(); }

permutation begin truncate scan commit
permutation begin truncate scan rollback
permutation begin retype scan commit
permutation begin delete cluster scan commit

# To an older snapshot, the first two leave the table empty and the last changes nothing.
permutation snapshot truncate vacuum new_scan scan release
permutation snapshot retype vacuum new_scan scan release
permutation snapshot delete rewrite vacuum new_scan scan release

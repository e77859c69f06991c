# After a rollback, the next column to be added gets the same number, and no page
# has changed.  Only its missing value tells it from the first.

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

session owner
setup			{ LOAD 'gpuq6'; }
step begin		{ BEGIN; }
step add_null	{ ALTER TABLE items ADD b int; }
step add_0		{ ALTER TABLE items ADD b int DEFAULT 0; }
step add_1		{ ALTER TABLE items ADD b int DEFAULT 1; }
step add_2		{ ALTER TABLE items ADD b int DEFAULT 2; }
step add_1_5	{ ALTER TABLE items ADD b numeric(5, 1) DEFAULT 1.5; }
step add_2_5	{ ALTER TABLE items ADD b numeric(5, 1) DEFAULT 2.5; }
step default_3	{ ALTER TABLE items ALTER b SET DEFAULT 3; }
step scan		{ SELECT * FROM scan('SELECT count(b), sum(b) FROM items'); }
step rollback	{ ROLLBACK; }

permutation begin add_1 scan scan rollback add_2 scan scan
permutation begin add_1_5 scan scan rollback add_2_5 scan scan
permutation begin add_null scan scan rollback add_0 scan scan

# A later default does not apply to the old rows.
permutation add_1 scan default_3 scan

# A dictionary is shared by all snapshots, but each sees only its own rows' values.

setup
{
	CREATE TABLE items AS SELECT (i % 2)::text AS t FROM generate_series(1, 5) i;
}

teardown
{
	DROP TABLE items;
}

session reader
setup			{ LOAD 'gpuq6'; SET gpuq6.mode = require; }
step begin_read	{ BEGIN ISOLATION LEVEL REPEATABLE READ; }
step parse		{ SELECT t::integer, count(*), max(t) FROM items GROUP BY 1 ORDER BY 1; }
step end_read	{ COMMIT; }

session writer
setup			{ LOAD 'gpuq6'; SET gpuq6.mode = require; }
step vacuum		{ VACUUM items; }
step begin_write	{ BEGIN; }
step add_word	{ INSERT INTO items VALUES ('word'); }
step renumber	{ UPDATE items SET t = '2' WHERE t = '0'; }
step list		{ SELECT DISTINCT t FROM items ORDER BY 1; }
step evict		{ SELECT gpuq6_evict('items'); }
step roll_back	{ ROLLBACK; }

# The writer's query puts a value in the dictionary that the reader's cast would fail on.
permutation vacuum parse begin_write add_word list parse roll_back parse

# An old snapshot's values are gone from the table, and then from the dictionary.
permutation vacuum begin_read parse renumber add_word vacuum list parse evict list parse end_read

# Compares the engine with the stock plan in the same snapshot, on a primary and a
# standby, while others insert, update, delete, roll back, prepare, vacuum and evict.
#
# GPUQ6_STRESS_SECONDS and GPUQ6_STRESS_SEED give another length and seed.  The
# seed fixes what each client does, but not how they interleave.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use List::Util qw(max);
use Test::More;

my $seconds = $ENV{GPUQ6_STRESS_SECONDS} // 10;
my $seed = $ENV{GPUQ6_STRESS_SEED} // 1;
my $nclients = max(6, `nproc` * 3 / 4) | 0;

# Eight segments, with few rows so that the stock plan is quick.
my $nrows = 2 * 8000;

my $primary = Gpuq6::Node->create('primary', allows_streaming => 1, no_data_checksums => 1,
	conf => <<~"CONF");
	wal_log_hints = off
	log_statement = none
	deadlock_timeout = 50ms
	shared_buffers = 192MB
	max_connections = @{[ $nclients + 10 ]}
	max_prepared_transactions = $nclients
	max_parallel_workers_per_gather = 0
	max_standby_streaming_delay = -1
	wal_keep_size = 256MB
	jit = off
	CONF

$primary->create_table('rival', 1000);
$primary->sql(<<~"SQL");
	CREATE TABLE items (id int, a int, b int, filler char(300) DEFAULT '') WITH (fillfactor = 10);
	INSERT INTO items SELECT i, i % 97, i % 89 FROM generate_series(1, $nrows) i;
	CREATE INDEX ON items (id);
	ALTER TABLE items ADD c numeric DEFAULT 1.5, ADD t text DEFAULT 'v1', ADD note text;
	ALTER TABLE items ALTER note SET STORAGE plain;
	ANALYZE items;
	SQL
$primary->sql(<<~'SQL');
	-- Sequences count in spite of rollbacks.
	CREATE SEQUENCE with_resident;
	CREATE SEQUENCE with_both;

	CREATE FUNCTION compare(shape int, bound int) RETURNS void
	LANGUAGE plpgsql SET gpuq6.mode = require AS $$
	DECLARE
		query text := format((ARRAY[
			'SELECT count(*) FROM items',
			'SELECT count(a), sum(a) FROM items',
			'SELECT sum(a * b), max(b) FROM items',
			'SELECT sum(c), count(*) FROM items WHERE b < %s %% 89',
			'SELECT sum(a), min(id) FROM items WHERE id > %s',
			'SELECT t, count(*), sum(a) FROM items GROUP BY t',
			'SELECT upper(t), max(t), count(DISTINCT b) FROM items WHERE id > %s GROUP BY 1',
			'SELECT id / 9, t, sum(b) FROM items GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 5'
			])[shape], bound);
		answer text := format('array_to_string(ARRAY(SELECT q::text FROM (%s) q ORDER BY 1), '' '')', query);
		plan jsonb;
		stock text;
	BEGIN
		EXECUTE format('EXPLAIN (ANALYZE, FORMAT JSON)
			SELECT set_config(''test.answer'', %s, true)', answer) INTO plan;
		SET LOCAL gpuq6.mode = off;
		EXECUTE 'SELECT ' || answer INTO stock;
		IF current_setting('test.answer') <> stock THEN
			RAISE '% gave % instead of %: %', query, current_setting('test.answer'), stock, plan;
		END IF;

		IF pg_is_in_recovery() THEN
			RETURN;
		END IF;
		PERFORM nextval('with_resident') WHERE plan @? '$.** ? (@."Pages Resident" > 0)';
		PERFORM nextval('with_both')
		WHERE plan @? '$.** ? (@."Pages Resident" > 0 && @."Pages Read" > 0)';
	END $$;
	SQL

my $standby = $primary->create_standby('standby');
my @nodes = ($primary, $standby);

# Room for "items" and some patches, until its columns widen or the rival takes some.
# The standby has some of that in host memory.
for my $node (@nodes)
{
	my $on_host = $node == $standby ? 0.6 : 0;

	$node->sql("SELECT gpuq6_prewarm('items', '{id,a,b,c,t}')");

	my $size_kb = $node->engine_status('memory_used') / 1024;

	$node->configure(
		'gpuq6.memory_limit' => int((2.5 - 2 * $on_host) * $size_kb),
		'gpuq6.host_memory_limit' => int($on_host * $size_kb));
}

my $begin = 'BEGIN ISOLATION LEVEL REPEATABLE READ;';
my $compare = 'SELECT compare(:shape, :id);';
my $compare_other = 'SELECT compare(:shape % 8 + 1, :id);';
my $pause = '\sleep :pause ms';
my $text = "'v' || nullif(:value, 9)";
my $change = "UPDATE items SET a = nullif(:value, 7), b = b + 1, t = $text";
my $update = "$change WHERE id = :id;";
my $insert = "INSERT INTO items VALUES (:id, :value, 1, '', :value * 0.25, $text);";
my $delete = 'DELETE FROM items WHERE id BETWEEN :id AND :id + :value % 3;';
my $overflow = "SELECT nest(:id, 70);";

$primary->sql(<<~'SQL');
	CREATE FUNCTION nest(wanted int, depth int) RETURNS void LANGUAGE plpgsql AS $$
	BEGIN
		IF depth > 0 THEN
			PERFORM nest(wanted, depth - 1);
		ELSE
			UPDATE items SET a = a + 1 WHERE id = wanted;
		END IF;
	EXCEPTION WHEN division_by_zero THEN NULL;
	END $$;
	SQL

# Name, weight and statements.
my @reads = (
	[ read => 400, $begin, $compare, 'COMMIT;' ],
	[ read_twice => 100, $begin, $compare, $compare_other, 'COMMIT;' ],
	[ read_late => 50, $begin, $compare, $pause, $compare, $compare_other, 'COMMIT;' ],
	[ evict => 1, "SELECT gpuq6_evict('items');" ],
	[ crowd => 1, "SELECT gpuq6_prewarm('rival');" ]);
my @writes = (
	[ read_own => 50, $begin, $update, $insert, $compare, 'ROLLBACK;' ],
	[ update => 100, $update ],
	[ update_many => 4, "$change WHERE id BETWEEN :id AND :id + :value;" ],
	[ move => 10, "$change, note = repeat('x', 5000) WHERE id = :id / 400 * 400;" ],
	[ insert => 80, $insert ],
	[ delete => 30, $delete ],
	[ roll_back => 30, 'BEGIN;', $delete, $insert, 'ROLLBACK;' ],
	[ savepoint => 30, 'BEGIN;', $update, 'SAVEPOINT s;', $delete, 'ROLLBACK TO s;', 'COMMIT;' ],
	[ asynchronous => 50, 'BEGIN;', 'SET LOCAL synchronous_commit = off;', $update, 'COMMIT;' ],
	[ stay_open => 20, 'BEGIN;', $delete, $pause, 'COMMIT;' ],
	[ overflow => 20, 'BEGIN;', $overflow, $pause, 'COMMIT;' ],
	[ multixact => 10, 'BEGIN;', 'SELECT FROM items WHERE id = :id FOR SHARE;', $overflow, 'COMMIT;' ],
	[
		prepare => 20, 'BEGIN;', $update, "PREPARE TRANSACTION ':client_id';", $pause,
		"COMMIT PREPARED ':client_id';"
	],
	[ vacuum => 5, 'VACUUM (SKIP_LOCKED, INDEX_CLEANUP ON) items;' ],
	[ freeze => 1, 'VACUUM (SKIP_LOCKED, FREEZE) items;' ]);

sub start_clients
{
	my ($node, $count, @scripts) = @_;
	my $variables = <<~"SCRIPT";
		\\set shape random(1, 8)
		\\set id random(0, $nrows)
		\\set value random(0, 300)
		\\set pause random(0, 40)
		SCRIPT

	return $node->start_pgbench(
		[ "--client=$count", '--max-tries=100', "--time=$seconds", "--random-seed=$seed" ],
		map { [ @$_[ 0, 1 ], $variables, @$_[ 2 .. $#$_ ] ] } @scripts);
}

$primary->replicate($standby);
for my $clients (start_clients($primary, $nclients, @reads, @writes),
	start_clients($standby, $nclients >> 1, @reads))
{
	my $node = $clients->{node};

	$node->pgbench_succeeds($clients, $node->name . ": every answer is the stock plan's, with seed $seed");
	diag $node->name . ': ' . $node->engine_status('queries') . ' comparisons'
	  if $ENV{GPUQ6_STRESS_SECONDS};
}

my %count = map { $_ => $primary->sql("SELECT last_value - 1 + is_called::int FROM $_") }
  qw(with_resident with_both);

diag "on the primary $count{with_resident} used resident pages, of which $count{with_both} also read some"
  if $ENV{GPUQ6_STRESS_SECONDS};
cmp_ok($count{with_both}, '>', 0, 'some queries mixed resident pages and others');

my $query = 'SELECT count(*), sum(id), sum(a * b), sum(c) FROM items';

$primary->replicate($standby);
for my $node (@nodes)
{
	$node->configure('gpuq6.memory_limit' => -1);
	$node->same_as_stock($query, $node->name . ': what is left resident is right');
	$node->same_as_stock('SELECT t, count(*) FROM items GROUP BY t', '... and so is its dictionary');
	is($node->scan($query)->{'Pages Read'}, 0, '... and the table settles');
}

done_testing();

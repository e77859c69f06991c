# Compares the engine with the stock plan, in the same snapshot, while others
# insert, update, delete, roll back, vacuum and evict.
#
# GPUQ6_STRESS_SECONDS and GPUQ6_STRESS_SEED give another length and seed.  The
# seed fixes what each client does, but not how they interleave.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use PostgreSQL::Test::Utils;
use Test::More;

my $seconds = $ENV{GPUQ6_STRESS_SECONDS} // 8;
my $seed = $ENV{GPUQ6_STRESS_SEED} // 1;
my $npages = 3500;
my $nrows = 18 * $npages;

my $node = Gpuq6::Node->create('main', no_data_checksums => 1, conf => <<~'CONF');
	wal_log_hints = off
	log_statement = none
	deadlock_timeout = 50ms
	CONF

$node->create_table('items', $npages);
$node->create_table('rival', 1000);
$node->sql(<<~'SQL');
	CREATE INDEX ON items (id);
	ALTER TABLE items ADD c numeric DEFAULT 1.5, ADD t text DEFAULT 'v1';

	-- Sequences count in spite of rollbacks.
	CREATE SEQUENCE compared;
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

		PERFORM nextval('compared');
		PERFORM nextval('with_resident') WHERE plan @? '$.** ? (@."Pages Resident" > 0)';
		PERFORM nextval('with_both')
		WHERE plan @? '$.** ? (@."Pages Resident" > 0 && @."Pages Read" > 0)';
	END $$;
	SQL

# Room for about all of "items", until its columns widen or the rival takes some.
$node->sql("VACUUM items; SELECT gpuq6_prewarm('items')");
$node->configure('gpuq6.memory_limit' => int($node->engine_status('memory_used') / 1024) . 'kB');

my $begin = 'BEGIN ISOLATION LEVEL REPEATABLE READ;';
my $compare = 'SELECT compare(:shape, :id);';
my $text = "'v' || nullif(:value, 9)";
my $update = "UPDATE items SET a = nullif(:value, 7), b = b + 1, t = $text WHERE id = :id;";
my $insert = "INSERT INTO items VALUES (:id, :value, 1, :value * 0.25, $text);";
my $delete = 'DELETE FROM items WHERE id BETWEEN :id AND :id + :value % 3;';

# Name, weight and statements.
my @scripts = (
	[ read => 30, "$begin\n$compare\nCOMMIT;" ],
	[ read_twice => 5, "$begin\n$compare\nSELECT compare(:shape % 8 + 1, :id);\nCOMMIT;" ],
	[ read_own => 5, "$begin\n$update\n$insert\n$compare\nROLLBACK;" ],
	[ update => 10, $update ],
	[ insert => 8, $insert ],
	[ delete => 4, $delete ],
	[ roll_back => 4, "BEGIN;\n$delete\n$insert\nROLLBACK;" ],
	[ savepoint => 4, "BEGIN;\n$update\nSAVEPOINT s;\n$delete\nROLLBACK TO s;\nCOMMIT;" ],
	[ vacuum => 10, 'VACUUM (SKIP_LOCKED, INDEX_CLEANUP ON, TRUNCATE OFF) items;' ],
	[ evict => 1, "SELECT gpuq6_evict('items');" ],
	[ crowd => 1, "SELECT gpuq6_prewarm('rival');" ]);
my @files;

for my $script (@scripts)
{
	my ($name, $weight, $statements) = @$script;
	my $file = $node->basedir . "/$name.sql";

	append_to_file($file, <<~"SCRIPT");
		\\set shape random(1, 8)
		\\set id random(0, $nrows)
		\\set value random(0, 300)
		$statements
		SCRIPT
	push @files, "--file=$file\@$weight";
}

{
	local $ENV{PGOPTIONS} = '-c client_min_messages=warning';

	$node->command_checks_all(
		[
			'pgbench', '--no-vacuum', '--client=5', '--max-tries=100',
			"--time=$seconds", "--random-seed=$seed", @files, 'postgres'
		],
		0, [qr/actually processed/], [qr/\A(?!.*error)/is],
		"every answer is the stock plan's, with seed $seed");
}

my %count = map { $_ => $node->sql("SELECT last_value - 1 + is_called::int FROM $_") }
  qw(compared with_resident with_both);

diag "$count{compared} comparisons: $count{with_resident} used resident pages, "
  . "of which $count{with_both} also read some"
  if $ENV{GPUQ6_STRESS_SECONDS};
cmp_ok($count{with_both}, '>', 0, 'some queries mixed resident pages and others');

my $query = 'SELECT count(*), sum(id), sum(a * b), sum(c) FROM items';

$node->configure('gpuq6.memory_limit' => -1);
$node->sql('VACUUM (INDEX_CLEANUP ON) items');
$node->same_as_stock($query, 'what is left resident is right');
$node->same_as_stock('SELECT t, count(*) FROM items GROUP BY t', '... and so is its dictionary');
$node->pages_are($query, $node->count_pages('items'), 0, 'the table settles');

done_testing();

# Many connections at once, and how they share compilers, threads and memory.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use Test::More;

my $nclients = 200;
my $node = Gpuq6::Node->create('main', conf => <<~"CONF");
	max_connections = @{[ $nclients + 10 ]}
	max_parallel_workers_per_gather = 0
	log_statement = none
	jit = off
	gpuq6.cpu_threads = 3
	CONF

$node->sql(<<~'SQL');
	CREATE TABLE items AS SELECT i AS id, i % 50000 AS k, i % 97 AS a, 'v' || i % 7 AS t FROM generate_series(1, 400000) i;
	CREATE TABLE kinds AS SELECT i AS k, i % 13 AS w FROM generate_series(0, 49999) i;
	CREATE TABLE ones AS SELECT i AS id, 1 AS k FROM generate_series(1, 45000) i;
	VACUUM (ANALYZE) items, kinds, ones;

	CREATE TABLE queries (number serial, query text, answer text);
	INSERT INTO queries (query) VALUES
		('SELECT sum(a), count(*) FROM items WHERE k < 25000'),
		('SELECT t, sum(a) FROM items GROUP BY 1'),
		('SELECT id, sum(a) FROM items GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 5'),
		('SELECT count(DISTINCT id::bigint * 1000003) FROM items'),
		('SELECT w, sum(a) FROM items JOIN kinds USING (k) GROUP BY 1'),
		('SELECT sum(x.a * y.a) FROM items x JOIN items y USING (k)');

	CREATE FUNCTION answer_to(query text) RETURNS text LANGUAGE plpgsql AS $$
	DECLARE
		answer text;
	BEGIN
		EXECUTE format('SELECT ARRAY(SELECT q::text FROM (%s) q ORDER BY 1)', query) INTO answer;
		RETURN answer;
	END $$;
	UPDATE queries SET answer = answer_to(query);

	CREATE PROCEDURE check_query(wanted int) LANGUAGE plpgsql SET gpuq6.mode = require AS $$
	DECLARE
		q queries := (SELECT queries FROM queries WHERE number = wanted);
	BEGIN
		ASSERT answer_to(q.query) = q.answer, q.query;
	END $$;
	SQL

my @sessions = map { $node->background_psql('postgres', on_error_stop => 0) } 1 .. 4;
my @pids = map { $_->query_safe('SELECT pg_backend_pid()') } @sessions;

sub send_query
{
	my ($number, $query) = @_;

	$sessions[$number]->query_until(qr/sent/, "SET gpuq6.mode = require;\n\\echo sent\n$query;\n");
	return;
}

sub interrupt
{
	my ($number, $function) = @_;

	$node->sql("SELECT $function($pids[$number])");
	$node->wait_until("SELECT count(*) = 0 FROM pg_stat_activity WHERE pid = $pids[$number] AND state = 'active'");
	return;
}

sub memory_is_free
{
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return ok(
		$node->poll_query_until('postgres',
			'SELECT work_memory_used = 0 AND queries_waiting = 0 FROM gpuq6_status'), $_[0]);
}

my $new_shape = 'SELECT max(a * 3 + k) FROM items';

$node->sql("SELECT gpuq6_prewarm('items'), gpuq6_prewarm('kinds'), gpuq6_prewarm('ones')");
$node->with_engine_paused(sub { $node->start_scan($_, $new_shape) for @sessions });
is(scalar(grep { $node->finish_scan($_)->{'Kernels Compiled'} } @sessions), 1, 'one compile serves all');

my @mix = map { [ "query_$_", $_ <= 2 ? 8 : 1, "CALL check_query($_);" ] } 1 .. 6;

$node->sql("SELECT gpuq6_evict('items')");
$node->pgbench_succeeds($node->start_pgbench([ "--client=$nclients", '--transactions=3' ], @mix),
	"$nclients connections get their answers, beginning with nothing resident");
memory_is_free('... and give back their memory');

# The larger queries need more than all of this.
$node->configure('gpuq6.work_memory_limit' => '12MB');
$node->pgbench_succeeds($node->start_pgbench([ '--client=16', '--transactions=6' ], @mix[ 2 .. 5 ]),
	'a burst of large queries waits for memory, and none falls back');
memory_is_free('... and all give it back');

# This one has its first side when it stops at a toasted value of the second.
$node->sql(<<~'SQL');
	CREATE TABLE notes (k int, note text);
	ALTER TABLE notes ALTER note SET STORAGE external;
	INSERT INTO notes SELECT i, CASE WHEN i = 1 THEN repeat('x', 9000) END FROM generate_series(1, 500000) i;
	ANALYZE notes;
	SQL

my $toast = $node->sql("SELECT reltoastrelid::regclass FROM pg_class WHERE relname = 'notes'");
my $hog = "SELECT count(DISTINCT note), sum(a) FROM notes JOIN items ON id = notes.k";
my $large = 'SELECT count(DISTINCT id::bigint * 1000003) FROM items';

$node->configure('gpuq6.work_memory_limit' => '4MB');
$sessions[0]->query_safe("BEGIN; REINDEX INDEX ${toast}_index");
send_query(1, "SET gpuq6.max_loaders = 0; $hog");
$node->wait_until("SELECT wait_event = 'relation' FROM pg_stat_activity WHERE pid = $pids[1]");
cmp_ok($node->engine_status('work_memory_used'), '>', 2 << 20, 'a query holds the memory');

send_query(2, $large);
$node->wait_until('SELECT queries_waiting = 1 FROM gpuq6_status');
$node->start_scan($sessions[3], $large, 'Gpuq6Memory');
$node->wait_until('SELECT queries_waiting = 2 FROM gpuq6_status');
$node->same_as_stock('SELECT t, sum(a) FROM items GROUP BY 1', 'a small query passes those in line');

my $impatient = $node->wait_for(
	'auto to try the engine',
	sub {
		my $each = $node->scan('SELECT sum(w * a) FROM items JOIN kinds USING (k)', mode => 'auto');

		return $each->{'Memory Wait Time'} && $each;
	});

is($impatient->{Fallback}, "other queries have the device's memory", 'auto does not wait for long');
is($impatient->{Answer}, $impatient->{'Stock Answer'}, '... and has its answer');

interrupt(2, 'pg_cancel_backend');
ok($node->poll_query_until('postgres', 'SELECT queries_waiting = 1 FROM gpuq6_status'),
	'a cancelled query leaves the line');
interrupt(1, 'pg_terminate_backend');

my $scan = $node->finish_scan($sessions[3]);

is($scan->{Answer}, $scan->{'Stock Answer'}, 'a terminated backend makes room for the next');
cmp_ok($scan->{'Memory Wait Time'}, '>', 0, '... which says that it waited');
$sessions[0]->query_safe('ROLLBACK');
memory_is_free('... and then no memory is taken');

# Billions of matches, of which a GPU makes short work.
SKIP:
{
	skip 'the query would end by itself', 3 if $node->engine_status('device') ne 'cpu';

	my $long = 'SELECT (x.id + y.id) % 1000, sum(x.id / y.id) FROM items x JOIN ones y ON x.k / 50000 + 1 = y.k GROUP BY 1';

	$node->configure('gpuq6.work_memory_limit' => -1);
	send_query($_, $long) for 0, 3;
	$node->wait_until('SELECT work_memory_used > 0 FROM gpuq6_status');
	$node->sql("CALL check_query($_)") for (1, 2) x 5;
	is($node->sql("SELECT count(*) FROM pg_stat_activity WHERE pid IN ($pids[0], $pids[3]) AND state = 'active'"),
		2, 'short queries run while long ones want all threads');

	my $fallbacks = $node->engine_status('fallbacks');

	interrupt($_, 'pg_cancel_backend') for 0, 3;
	memory_is_free('cancelled queries stop');
	is($node->engine_status('fallbacks'), $fallbacks, '... and were running in the engine');
}

$_->{run}->kill_kill for @sessions;

done_testing();

# Joins under gpuq6.mode = auto, under writes, and when they are interrupted.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use Test::More;

my $node = Gpuq6::Node->create('main', conf => 'max_parallel_workers_per_gather = 0');
my $session = $node->background_psql('postgres', on_error_stop => 0);
my $query = 'SELECT count(*), sum(amount) FROM facts JOIN kinds USING (k) WHERE label LIKE \'%1\'';

$node->sql(<<~'SQL');
	CREATE TABLE facts AS SELECT i AS id, i % 500 AS k, i % 7 AS amount FROM generate_series(1, 400000) i;
	CREATE TABLE kinds AS SELECT i AS k, 'kind ' || i % 20 AS label FROM generate_series(0, 499) i;
	ALTER TABLE facts ADD PRIMARY KEY (id);
	VACUUM (ANALYZE) facts, kinds;
	SQL
is($node->engine_status('state'), 'ready', 'the engine is ready');

my $nwrong = 0;
my $scan = $node->wait_for(
	'the join to be offloaded',
	sub {
		my $each = $node->scan($query, mode => 'auto', session => $session);

		$nwrong++ if $each->{Answer} ne $each->{'Stock Answer'};
		return !exists $each->{Fallback} && $each->{'Pages Read'} == 0 && $each;
	});

is($nwrong, 0, 'a join that is repeated comes to be offloaded');
is($scan->{'Pages Resident'}, $node->count_used_pages('facts') + $node->count_used_pages('kinds'),
	'... with both tables resident');
is($node->explain("$query AND id < 50", mode => 'auto'), undef, 'a selective one is left alone');

# The session remembers the dictionary of the labels.
for my $change (
	"UPDATE kinds SET label = 'new 1' WHERE k < 9",
	"VACUUM kinds; SELECT gpuq6_evict('kinds')",
	"TRUNCATE kinds; INSERT INTO kinds VALUES (1, 'kind 2'), (2, 'kind 1'); VACUUM (ANALYZE) kinds")
{
	$node->sql($change);
	$node->same_as_stock($query, "right after $change", session => $session);
}

# Each side of a join is of the same snapshot.
$session->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
$node->sql('UPDATE kinds SET k = k + 10; DELETE FROM facts WHERE k = 2 AND amount > 3; VACUUM');
$node->same_as_stock($query, 'an old snapshot sees neither change', session => $session);
$session->query_safe('COMMIT');
$node->same_as_stock($query, 'a new one sees both', session => $session);

my $engine = $node->engine_status('engine_pid');
my $pid = $session->query_safe('SET gpuq6.mode = require; SELECT pg_backend_pid()');

$node->with_engine_paused(
	sub {
		$session->query_until(qr/started\n/, "\\echo started\n$query;\n");
		$node->wait_until("SELECT wait_event_type = 'Extension' FROM pg_stat_activity WHERE pid = $pid");
		$node->sql("SELECT pg_cancel_backend($pid)");
		$session->query('');
	});
like($session->{stderr}, qr/canceling statement/, 'a join is canceled while a side is being built');
$session->{stderr} = '';
$node->same_as_stock($query, '... and the next is right', session => $session);
is($node->engine_status('engine_pid'), $engine, '... from the same engine');

$session->quit;

done_testing();

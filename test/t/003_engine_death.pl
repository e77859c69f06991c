# A dead engine costs a query its speed, and never restarts the server.
use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = Gpuq6::Node->create('main');
my $query = 'SELECT count(*), sum(a) FROM pages';

# One row a page: enough pages for parallel loaders.
$node->sql(<<'SQL');
CREATE TABLE pages (a integer, pad char(500)) WITH (fillfactor = 10);
INSERT INTO pages SELECT generate_series(1, 7000), '';
SQL
my $expected = $node->answer('off', $query);
my $session = $node->background_psql('postgres');
my $backend = $session->query_safe('SELECT pg_backend_pid()');

sub wait_for_engine_after
{
	my ($pid) = @_;

	$node->wait_until("SELECT engine_pid <> $pid FROM gpuq6_status");
	return;
}

$node->same_as_stock($query, 'the engine answers', session => $session);
my $engine = $node->engine_status('engine_pid');
kill 'KILL', $engine;
is($node->answer('force', $query, session => $session), $expected, 'just after its death, a query is answered');
wait_for_engine_after($engine);
$node->same_as_stock($query, 'the same connection reaches the next engine', session => $session);
ok($node->log_contains(qr/gpuq6 engine failed.*signal 9/), 'the log says what happened');

# Stopping the engine first holds the query until the engine dies.
$engine = $node->engine_status('engine_pid');
my $fallbacks = $node->engine_status('fallbacks');
$node->pause($engine);
$session->query_until(qr/sent/, "SET gpuq6.mode = force;\n\\echo sent\n$query \\gset\n");
$node->wait_until("SELECT wait_event_type = 'Extension' FROM pg_stat_activity WHERE pid = $backend");
kill 'KILL', $engine;
is($session->query_safe('SELECT :count, :sum'), $expected, 'a query that was waiting for it is answered');
wait_for_engine_after($engine);
is($node->engine_status('fallbacks'), $fallbacks + 1, 'by falling back');

# Wherever in its work the engine is caught, no answer is wrong.
$engine = $node->engine_status('engine_pid');
my $queries = $node->engine_status('queries');
$session->query_until(qr/sent/, <<"SQL");
\\echo sent
DO \$\$
BEGIN
	WHILE (SELECT engine_pid = $engine FROM gpuq6_status) LOOP
		ASSERT (SELECT count || '|' || sum FROM ($query) s) = '$expected';
	END LOOP;
END \$\$;
SQL
$node->wait_until("SELECT queries > $queries + 2 FROM gpuq6_status");
kill 'KILL', $engine;
is($session->query_safe('SELECT pg_backend_pid()'), $backend, 'a query that was loading is answered');
wait_for_engine_after($engine);

$engine = $node->engine_status('engine_pid');
my ($supervisor) = slurp_file("/proc/$engine/status") =~ /^PPid:\s+(\d+)/m;
kill 'TERM', $supervisor;
wait_for_engine_after($engine);
$node->same_as_stock($query, 'a supervisor that was told to exit is replaced', session => $session);

ok(!$node->log_contains('terminating any other active server processes'), 'the server never restarted');
$session->quit;

done_testing();

# Cancel and statement_timeout work while the engine does not answer.
use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = Gpuq6::Node->create('main');
my $query = 'SELECT count(*), sum(a) FROM pages';
my $loaders = "FROM pg_stat_activity WHERE backend_type = 'parallel worker'";

# One row a page: enough pages for parallel loaders.
$node->sql(<<'SQL');
CREATE TABLE pages (a integer, pad char(500)) WITH (fillfactor = 10);
INSERT INTO pages SELECT generate_series(1, 7000), '';
SQL
my $engine = $node->engine_status('engine_pid');
my $session = $node->background_psql('postgres', on_error_stop => 0);
my $backend = $session->query_safe('SELECT pg_backend_pid()');

sub start_query
{
	$session->query_until(qr/sent/, "SET gpuq6.mode = force;\n\\echo sent\n$query \\gset\n");
	return;
}

sub query_error
{
	my ($message) = $session->query('\echo :LAST_ERROR_MESSAGE');

	$session->{stderr} = '';
	return $message;
}

$node->pause($engine);
for my $statement ($query, 'TABLE gpuq6_status', "SELECT gpuq6_prewarm('pages')")
{
	my (undef, undef, $stderr) =
	  $node->psql('postgres', "SET gpuq6.mode = force; SET statement_timeout = '100ms'; $statement");

	like($stderr, qr/canceling statement due to statement timeout/, "$statement times out");
}

start_query();
$node->wait_until("SELECT wait_event_type = 'Extension' FROM pg_stat_activity WHERE pid = $backend");
$node->sql("SELECT pg_cancel_backend($backend)");
is(query_error(), 'canceling statement due to user request', 'a query is cancelled');
kill 'CONT', $engine;
$node->same_as_stock('SELECT min(a) FROM pages', 'the next does not get its reply', session => $session);

# Every starting process reads pg_db_role_setting, so locking that holds the loaders
# back until the engine is stopped.  It holds new connections back too.
my $locker = $node->background_psql('postgres');

sub locker_waits_for
{
	my ($condition) = @_;

	$locker->query_safe(<<"SQL");
DO \$\$
BEGIN
	WHILE NOT ($condition) LOOP
		PERFORM pg_sleep(0.01), pg_stat_clear_snapshot();
	END LOOP;
END \$\$;
SQL
	return;
}

$node->same_as_stock($query, 'loaders work', session => $session);
$node->sql("SELECT gpuq6_evict('pages')");
$locker->query_safe('BEGIN; LOCK pg_db_role_setting');
start_query();
locker_waits_for("EXISTS (SELECT FROM pg_locks WHERE relation = 'pg_db_role_setting'::regclass AND NOT granted)");
$node->pause($engine);
$locker->query_safe('COMMIT');
$node->wait_until("SELECT bool_and(wait_event_type = 'Extension') $loaders");
$node->sql("SELECT pg_cancel_backend($backend)");
is(query_error(), 'canceling statement due to user request', 'a query whose loaders wait is cancelled');
$node->wait_until("SELECT count(*) = 0 $loaders");

kill 'CONT', $engine;
$node->same_as_stock($query, 'the engine recovers from them', session => $session);
is($node->engine_status('engine_pid'), $engine, 'without a restart');
$locker->quit;

$node->pause($engine);
start_query();
$node->wait_until("SELECT wait_event_type = 'Extension' FROM pg_stat_activity WHERE pid = $backend");
ok($node->stop('fast'), 'the server shuts down all the same');
ok(!kill(0, $engine), 'and takes the engine with it');

done_testing();

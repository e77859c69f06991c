# A backend that is interrupted while a large result arrives.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use Test::More;

my $node = Gpuq6::Node->create('main', conf => 'work_mem = 64kB');
my $nrows = 1_000_000;
my $query = 'SELECT id, avg(id), stddev(id) FROM items GROUP BY id';

$node->sql("CREATE TABLE items AS SELECT generate_series(1, $nrows) AS id; VACUUM (ANALYZE) items");

my $engine = $node->engine_status('engine_pid');

# The result spills once its first message is in, long before its last.
sub interrupt
{
	my ($function) = @_;
	my $session = $node->background_psql('postgres', on_error_stop => 0);
	my $pid = $session->query_safe('SET gpuq6.mode = require; SELECT pg_backend_pid()');
	my $files = $node->data_dir . "/base/pgsql_tmp/pgsql_tmp$pid.*";

	$session->query_until(qr/started\n/, "\\echo started\n$query OFFSET $nrows;\n");
	$node->wait_for('the result to spill', sub { my @found = glob $files; scalar @found });
	$node->sql("SELECT $function($pid)");
	$node->wait_until("SELECT count(*) = 0 FROM pg_stat_activity WHERE pid = $pid AND state = 'active'");
	return $session;
}

my $session = interrupt('pg_cancel_backend');

$session->query('');
like($session->{stderr}, qr/canceling statement/, 'a result is canceled midway');
$session->{stderr} = '';
$node->same_as_stock('SELECT id % 3, count(*) FROM items GROUP BY 1',
	'... and its rest does not reach the next query', session => $session);
$session->quit;

$session = interrupt('pg_terminate_backend');
$session->{run}->kill_kill;

is($node->explain('SELECT DISTINCT id FROM items')->{'Groups Returned'},
	$nrows, 'after a backend has ended midway, the next result arrives whole');
is($node->engine_status('engine_pid'), $engine, '... from the same engine');

done_testing();

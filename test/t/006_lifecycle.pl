# The engine ends with the server, and leaves nothing that others can reach.
use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(usleep);

my $node = Gpuq6::Node->create('main',
	conf => 'restart_after_crash = on',
	allows_streaming => 1,
	extra => ['--allow-group-access']);
my $query = 'SELECT sum(a) FROM items';

# An orphan stays a zombie where nothing reaps it, as in some containers.
sub ends
{
	my ($pid) = @_;

	for (1 .. 100 * $PostgreSQL::Test::Utils::timeout_default)
	{
		return 1 if (eval { slurp_file("/proc/$pid/status") } // 'State: Z') =~ /^State:\s+Z/m;
		usleep(10_000);
	}
	return 0;
}

$node->sql('CREATE TABLE items AS SELECT generate_series(1, 100) AS a');
$node->same_as_stock($query, 'the engine answers');

my $directory = $node->data_dir . '/pgsql_tmp_gpuq6';
ok(-S "$directory/socket", 'its socket is in the data directory');
is((stat $directory)[2] & 0777, 0700, 'closed even to the server\'s group');

$node->backup('backup');
my $backup = $node->backup_dir . '/backup';
ok(-e "$backup/PG_VERSION" && !-e "$backup/pgsql_tmp_gpuq6", 'a base backup leaves the directory out');
ok(!$node->log_contains('skipping special file'), 'without a warning');

for my $mode (qw(smart fast immediate))
{
	my $engine = $node->engine_status('engine_pid');

	$node->stop($mode);
	ok(ends($engine), "a $mode shutdown ends the engine");
	$node->start;
	$node->same_as_stock($query, 'and a query starts the next');
}

$node->stop;
system_or_bail('env', '--unset=PATH', $node->config_data('--bindir') . '/pg_ctl',
	'start', '--pgdata', $node->data_dir, '--log', $node->logfile);
$node->same_as_stock('SELECT max(a) FROM items', 'a server without a PATH, as on Debian, can compile');
system_or_bail('pg_ctl', 'stop', '--pgdata', $node->data_dir);
$node->start;

# The postmaster outlives the crash of a backend, or of the supervisor.
for my $victim (qw(backend supervisor))
{
	my $engine = $node->engine_status('engine_pid');
	my $session = $node->background_psql('postgres');
	my $log_size = -s $node->logfile;
	my ($pid) =
		$victim eq 'backend'
	  ? $session->query_safe('SELECT pg_backend_pid()')
	  : slurp_file("/proc/$engine/status") =~ /^PPid:\s+(\d+)/m;

	kill 'KILL', $pid;
	ok(ends($engine), "the crash of a $victim ends the engine");
	$session->quit;
	$node->wait_for_log('ready to accept connections', $log_size);
	$node->same_as_stock($query, 'and a query starts the next');
}

done_testing();

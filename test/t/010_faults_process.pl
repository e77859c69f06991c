# Under load, the engine is killed or stopped, crashes as it starts, or is another version's.
use strict;
use warnings FATAL => 'all';

use Gpuq6::Faults;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = Gpuq6::Faults->create('main', conf => 'gpuq6.engine_timeout = 2s');

sub signal_engine
{
	my ($signal) = @_;
	my $engine = $node->engine_status('engine_pid');

	kill $signal, $engine;
	$node->wait_for('the engine to be gone', sub { !kill 0, $engine });
	return;
}

$node->settle;
is(slurp_file('/proc/' . $node->engine_status('engine_pid') . '/oom_score_adj'),
	"1000\n", 'the engine is the first that the system kills for memory');

$node->survives('killed', sub { signal_engine('KILL') }, log => qr/engine failed.*signal 9/);
$node->survives('stopped', sub { signal_engine('STOP') }, log => qr/engine failed.*did not respond/);

$node->start_afresh;
$node->survives(
	'crashing in a loop',
	sub {
		my $position = -s $node->logfile;

		$node->inject('crash');
		signal_engine('KILL');
		$node->wait_for_log(qr/restart in 0 ms.*restart in 500 ms.*restart in 1000 ms/s, $position);
	},
	log => qr/engine failed.*signal 9/,
	repeats => 1);

$node->start_afresh;
$node->survives(
	'no memory to start with',
	sub {
		$node->inject('no staging');
		signal_engine('KILL');
		$node->wait_until("SELECT reason ~ 'could not create the staging memory' FROM gpuq6_status");
	},
	log => qr/engine failed.*(signal 9|staging memory)/,
	repeats => 1);

$node->start_afresh;
$node->survives(
	'its socket removed',
	sub { unlink $node->data_dir . '/pgsql_tmp_gpuq6/socket' },
	log => qr/engine failed.*socket" has been removed/);

$node->survives(
	'another version',
	sub {
		$node->inject('other build');
		signal_engine('KILL');
		$node->wait_until("SELECT state = 'failed' AND reason ~ 'another version' FROM gpuq6_status");
	},
	log => qr/(has been upgraded|signal 9|is of another version)/,
	repeats => 1);

# A supervisor that was suspended along with its engine does not blame that.
my $engine = $node->engine_status('engine_pid');
$node->with_supervisor_paused(sub { $node->with_paused($engine, sub { sleep 3 }) });
$node->check_answers('require');
is($node->engine_status('engine_pid'), $engine, 'a suspended machine keeps its engine');

$node->sql('SELECT pg_reload_conf(), pg_sleep(0.0005) FROM generate_series(1, 500)');
is($node->engine_status('engine_pid'), $engine, '... and so does one that is reloaded over and over');

for my $mode (qw(fast immediate crash))
{
	my $load = $node->start_load;
	my $position = -s $node->logfile;

	$node->wait_until("SELECT count(*) = 3 FROM pg_stat_activity WHERE query ~ '^CALL'");
	if ($mode eq 'crash')
	{
		$node->configure(restart_after_crash => 'on');
		kill 'KILL', $node->sql("SELECT min(pid) FROM pg_stat_activity WHERE query ~ '^CALL'");
		$node->wait_for_log('ready to accept connections', $position);
	}
	else
	{
		$node->stop($mode);
		ok($node->wait_for('the engine to end', sub { $node->count_processes == 0 }), "$mode shutdown leaves no process");
		$node->start;
	}
	$load->{process}->finish;
	unlike($load->{output}, qr/is wrong/, "$mode: the load had no wrong answer");
	is(join("\n", $node->complaints_since($position)), '', "$mode: gpuq6 has no complaint");

	# An unlogged table does not survive all of these.
	$node->sql('TRUNCATE streamed; INSERT INTO streamed SELECT * FROM facts WHERE id <= 2000');
	$node->check_answers('require');
	$node->nothing_is_left;
}

done_testing();

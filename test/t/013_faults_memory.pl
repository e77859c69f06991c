# Under load, the engine runs out of memory or of descriptors.
use strict;
use warnings FATAL => 'all';

use Gpuq6::Faults;
use PostgreSQL::Test::Utils;
use Test::More;

# NVIDIA's libraries need not survive a failed allocation.
my $node = Gpuq6::Faults->create('main', cpu => 1, conf => 'gpuq6.memory_limit = 150kB');
my $nrounds = $ENV{GPUQ6_FAULT_ROUNDS} // 10;

$node->settle;
$node->check_answers('require') for 1 .. 3;
$node->nothing_is_left;

my $engine = $node->engine_status('engine_pid');
my $max_heap_bytes = $node->heap_bytes + 20_000;

$node->survives(
	'failed allocations',
	sub {
		for my $rate (10, 100, 500)
		{
			$node->inject('no memory', argument => $rate);
			$node->check_answers('force') for 1 .. $nrounds;
			$node->wait_for_hits(2);
		}
	},
	log => qr/(out of memory|could not be accepted|a loader stopped|loaders stopped)/,
	repeats => 1);

# The last connection is freed a moment after it has been closed.
eval { $node->wait_for('the heap to shrink', sub { $node->heap_bytes < $max_heap_bytes }) };
cmp_ok($node->heap_bytes, '<', $max_heap_bytes, 'they leak nothing');

$node->survives(
	'no descriptor for a connection',
	sub {
		my ($limit) = slurp_file("/proc/$engine/limits") =~ /open files\s+(\d+)/;
		my $first_free = 0;

		$node->wait_for('the load to connect', sub { $node->sql("SELECT count(*) FROM pg_stat_activity WHERE query ~ '^CALL'") == 3 });
		$first_free++ while -l "/proc/$engine/fd/$first_free";
		system_or_bail('prlimit', "--pid=$engine", "--nofile=$first_free:");
		$node->wait_for('a connection to be turned away',
			sub { $node->check_answers('force'); $node->log_contains('could not accept') });
		system_or_bail('prlimit', "--pid=$engine", "--nofile=$limit:");
	},
	log => qr/could not accept a connection: Too many open files/);
is($node->engine_status('engine_pid'), $engine, 'the engine has lasted');

done_testing();

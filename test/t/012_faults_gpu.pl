# Under load, the GPU is taken, runs out of memory, faults, hangs, or goes away.
use strict;
use warnings FATAL => 'all';

use Gpuq6::Faults;
use PostgreSQL::Test::Utils;
use Test::More;

plan skip_all => 'gpuq6 was built without the CUDA toolkit' unless -e 'build/faults/libcuda.so.1';

my $node = Gpuq6::Faults->create('main', mock_gpu => 1, conf => 'gpuq6.engine_timeout = 400ms');
my $engine = $node->engine_status('engine_pid');
my $position = -s $node->logfile;

# Returns the next line that gpuq6 logs.
sub next_complaint
{
	my $line = $node->wait_for('a line in the log', sub { ($node->complaints_since($position))[0] });

	$position = index(slurp_file($node->logfile), $line, $position) + length $line;
	return $line;
}

is($node->engine_status('device'), 'GPU 0: mock', 'the engine runs on the mock');

$node->inject('no gpu memory');
my $load = $node->start_load;
like(next_complaint(), qr/cuMemAllocAsync: out of memory/, 'a lack of memory is logged');
$node->wait_until('SELECT fallbacks > 30 FROM gpuq6_status');
is_deeply([ $node->complaints_since($position) ], [], '... once');
is($node->engine_status('engine_pid'), $engine, '... and does not end the engine');

$node->inject('gpu taken');
like(next_complaint(), qr/restart in 0 ms: the GPU was lost: illegal address/, 'a fault ends it');
like(next_complaint(), qr/restart in 500 ms: .*out of memory/, 'a GPU that is taken is tried again');
$node->inject('no gpu');
like(next_complaint(), qr/restart in 1000 ms: no usable GPU/, '... and so is one that has gone away');

$node->inject('stuck kernel');
like(next_complaint(), qr/a kernel, a compiler or the driver is stuck/, 'a kernel that never ends is given up');
$node->inject('no gpu memory');
$node->wait_until("SELECT state = 'ready' FROM gpuq6_status");
$node->stop_load($load);
is($node->count_processes, 1, 'one engine is left');
is($node->engine_status('queries'), 0, 'no query was answered by a GPU that failed');

$node->inject('gpu taken');
$node->restart;
is($node->engine_status('state'), 'failed', 'a GPU that is taken at the first start is not given up');
$node->lift_fault;
$node->wait_until("SELECT state = 'ready' FROM gpuq6_status");

done_testing();

# Without a usable device the normal executor runs, until a reload names one.
use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = Gpuq6::Node->create('main');
my $usable = $node->sql('SHOW gpuq6.device');
my $query = 'SELECT sum(a) FROM items';

$node->sql('CREATE TABLE items AS SELECT generate_series(1, 100) AS a');
my $session = $node->background_psql('postgres');
$session->query_safe("SET gpuq6.mode = force; PREPARE total AS $query");

sub cached_plan_is_offloaded
{
	return $session->query_safe('EXPLAIN EXECUTE total') =~ /GpuAggScan/ ? 1 : 0;
}

ok(cached_plan_is_offloaded(), 'a plan is cached while there is a device');

$node->configure('gpuq6.device' => 200);
is($node->engine_status('state, device, engine_pid, memory_used'), 'unavailable|||', 'the status');
my $reason = $node->engine_status('reason');
like($reason, qr/GPU|NVIDIA|NVRTC|CUDA/, 'says why');
is($node->answer('force', "SELECT gpuq6_why('$query')"), "not offloaded: $reason", 'as does gpuq6_why');
ok(!cached_plan_is_offloaded(), 'the cached plan gives the device up');

for my $mode (qw(auto force))
{
	is($node->explain($query, mode => $mode), undef, "$mode plans stock");
	is_deeply([ $node->psql('postgres', "SET gpuq6.mode = $mode; $query") ],
		[ 0, 5050, '' ], 'and answers without a word');
}
my (undef, undef, $stderr) = $node->psql('postgres', "SET gpuq6.mode = require; $query");
like($stderr, qr/cannot offload this aggregate: \Q$reason/, 'require says why');
is($node->sql('TABLE gpuq6_cache'), '', 'nothing is resident');

$node->restart;
is($node->answer('force', $query), 5050, 'the server starts and answers');
$node->sql('CREATE DATABASE other');
(my $exit, undef, $stderr) = $node->psql('other', 'CREATE EXTENSION gpuq6');
is($exit, 0, 'the extension can be created');
like($stderr, qr/NOTICE:  queries will run on the normal executor: \Q$reason/, 'with a notice');

$session->reconnect_and_clear;
$session->query_safe("SET gpuq6.mode = force; PREPARE total AS $query");
ok(!cached_plan_is_offloaded(), 'a plan is cached while there is none');
$node->configure('gpuq6.device' => $usable);
is($node->engine_status('state, reason'), 'ready|', 'a reload starts the engine');
ok(cached_plan_is_offloaded(), 'and the cached plan adopts it');
is($session->query_safe('EXECUTE total'), 5050, 'with the right answer');
$session->quit;

for my $device ('gpu', '-1', '')
{
	(undef, undef, $stderr) = $node->psql('postgres', "ALTER SYSTEM SET gpuq6.device = '$device'");
	like($stderr, qr/invalid value for parameter "gpuq6.device"/, "\"$device\" is no device");
}

# The engine keeps its limit, while new connections see the default.
$node->configure('gpuq6.memory_limit' => '200MB');
$node->append_conf('postgresql.auto.conf', "gpuq6.memory_limit = '200mb'");
$node->reload;
$node->wait_for('the reload', sub { ($node->psql('postgres', 'SHOW gpuq6.memory_limit'))[1] eq '-1' });
is($node->engine_status('state, memory_limit'), 'ready|' . (200 << 20), 'an invalid setting stops nothing');

done_testing();

# The solver in docs/hpcg.sql converges to the known solution, on the device.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = Gpuq6::Node->create('main', conf => 'jit = off');

$node->sql(slurp_file('docs/hpcg.sql'));
$node->sql('CALL create_problem(7)');
is($node->sql('SELECT count(*) FROM matrix'), 19**3, 'the stencil is cut off at the edges');
is($node->sql('SELECT count(*) FROM matrix m JOIN matrix o ON o.i = m.j AND o.j = m.i
	WHERE m.i <> m.j AND m.colour <> o.colour'), 19**3 - 7**3, '... and neighbours differ in colour');

my $iterations = $node->answer('off', 'CALL solve(1e-10)');

is($node->answer('require', 'CALL solve(1e-10)'), $iterations, 'it takes as many iterations as stock');
cmp_ok($node->sql('SELECT max(abs(v - 1)) FROM x'), '<', 1e-9, '... and finds the solution');
cmp_ok($node->engine_status('queries'), '>', 20 * $iterations, '... on the device');

done_testing();

# Under load, a kernel does not compile, cannot be saved, faults, or takes for ever.
use strict;
use warnings FATAL => 'all';

use Gpuq6::Faults;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = Gpuq6::Faults->create('main', cpu => 1, conf => 'gpuq6.engine_timeout = 400ms');
my $kernels = $node->data_dir . '/pgsql_tmp_gpuq6/kernels';
my $nshapes = 0;

# The name of a query that needs a kernel of its own.
sub new_shape
{
	$node->add_query('shape' . ++$nshapes, 'SELECT max(id' . (' - b' x $nshapes) . ') FROM facts');
	return "shape$nshapes";
}

$node->settle;

$node->survives(
	'a failed compile',
	sub {
		my $shape = new_shape();

		$node->inject('failed compile');
		$node->check_answers('force', ($shape) x 20);
		like($node->explain('SELECT max(id - b) FROM facts', mode => 'force')->{Fallback},
			qr/compiler failed/, 'EXPLAIN says so');
		$node->lift_fault;
		$node->wait_for('another try', sub { eval { $node->check_answers('require', $shape); 1 } });
	},
	log => qr/the C compiler failed: error: as the test wishes/);

$node->survives(
	'a full disk',
	sub {
		my @before = glob "$kernels/*";

		$node->inject('full disk');
		$node->check_answers('require', new_shape(), new_shape());
		is_deeply([ glob "$kernels/*" ], \@before, 'no part of a file stays');
	},
	log => qr/could not save a kernel.*No space left/);

$node->survives(
	'a kernel that faults',
	sub {
		my %is_old = map { $_ => 1 } glob "$kernels/*";

		$node->inject('faulting kernel');
		$node->check_answers('force', new_shape());
		unlink grep { !$is_old{$_} } glob "$kernels/*";
	},
	log => qr/engine failed.*terminated by signal/);

$node->survives(
	'a compiler that never ends',
	sub {
		$node->inject('stuck compile');
		$node->check_answers('force', new_shape());
	},
	log => qr/engine failed.*a compiler or the driver is stuck/);

done_testing();

# A column that joins a resident segment after some of its pages have changed.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use Test::More;

my $node = Gpuq6::Node->create('main');
my ($sum_a, $sum_b) = map { "SELECT count(*), sum($_) FROM items" } 'a', 'b';

# Wrong if the rows of the two columns do not line up.
my $both = 'SELECT count(*), sum(a * b) FROM items';

sub start_with_a
{
	$node->sql('SET client_min_messages = warning; DROP TABLE IF EXISTS items');
	$node->create_table('items', 10);
	$node->scan($sum_a);
	return;
}

start_with_a();
$node->pages_are($sum_b, 0, 10, 'a second column is loaded');
$node->pages_are($both, 10, 0, '... and joins the first');

start_with_a();
$node->sql('DELETE FROM items WHERE id = 40');
$node->pages_are($sum_b, 0, 10, 'a second column is loaded around a changed page');
$node->pages_are($both, 9, 1, '... and joins the first on the others');
$node->sql('VACUUM items');
$node->pages_are($sum_a, 0, 10, 'after VACUUM the first is loaded again');
$node->pages_are($both, 0, 10, '... without the second, which lacks that page');
$node->pages_are($both, 10, 0, '... and then both are resident');

my %changes = (
	'fewer rows' => 'DELETE FROM items WHERE id = 40',
	'as many rows, in another order' => 'UPDATE items SET a = a + 1, b = b + 1 WHERE id = 40');

for my $name (sort keys %changes)
{
	start_with_a();
	$node->sql("$changes{$name}; VACUUM items");
	$node->pages_are($sum_b, 0, 10, "a second column is loaded when a page has $name");
	$node->pages_are($both, 0, 10, '... and the first does not pass for current');
}

start_with_a();
$node->sql('GRANT SELECT ON items TO PUBLIC');
$node->pages_are($sum_b, 0, 10, 'a second column is loaded under another stamp');
$node->pages_are($both, 10, 0, '... and joins the first, as no page has changed');

done_testing();

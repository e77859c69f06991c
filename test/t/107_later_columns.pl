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
$node->pages_are($sum_b, 10, 0, '... and keeps that too');
$node->pages_are($both, 9, 1, '... and joins the first on the others');
$node->pages_are($both, 10, 0, '... and then on all');

my %changes = (
	'fewer rows' => 'DELETE FROM items WHERE id = 40',
	'as many rows, in another order' => 'UPDATE items SET a = a + 1, b = b + 1 WHERE id = 40');

for my $name (sort keys %changes)
{
	start_with_a();
	$node->sql("$changes{$name}; VACUUM items");
	$node->pages_are($sum_b, 0, 10, "a second column is loaded when a page has $name");
	$node->pages_are($both, 9, 1, '... and the first does not pass for current');
}

# Two dashboards take turns.
$node->sql('DROP TABLE items');
$node->create_table('items', 100);
$node->scan($_) for $sum_a, $sum_b;
for my $id (20, 400, 21)
{
	$node->sql("UPDATE items SET a = a + 1, b = b + 1 WHERE id = $id");
	$node->pages_are($_, 99, 1, 'each column has its own patch') for $sum_a, $sum_b;
}
$node->wait_until('SELECT memory_used < 25000 FROM gpuq6_status');
$node->pages_are($both, 100, 0, '... and a fold takes the page from both');

done_testing();

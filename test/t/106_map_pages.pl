# A table with two visibility map pages, each of which covers 32 segments.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use Test::More;

my $segment = 1021;
my $map_page = 32 * $segment;
my $npages = $map_page + $segment + 10;

my $node = Gpuq6::Node->create('main');
my $query = 'SELECT count(*), sum(a) FROM items';

sub delete_from_pages
{
	my $ctids = join ',', map { "'($_,2)'" } @_;

	$node->sql("DELETE FROM items WHERE ctid IN ($ctids)");
	return;
}

$node->create_table('items', $npages);
$node->pages_are($query, 0, $npages, 'the table is loaded');
$node->pages_are($query, $npages, 0, '... and is then resident');

delete_from_pages($map_page);
$node->pages_are($query, $npages - 1, 1, 'the first page of the second map page changes');
$node->sql('VACUUM items');
$node->pages_are($query, $npages - $segment, $segment, '... and VACUUM costs only its segment');

delete_from_pages($map_page - 1);
$node->pages_are($query, $npages - 1, 1, 'the last page of the first map page changes');
$node->sql('VACUUM items');
$node->pages_are($query, $npages - $segment, $segment, '... and VACUUM costs only its segment');

# Each segment starts at another bit of a word of the map.
my @edges = map { ($_ * $segment, ($_ + 1) * $segment - 1) } 0 .. 30, 32;

@edges = ((grep { $_ != $map_page } @edges), $npages - 1);
delete_from_pages(@edges);
$node->pages_are($query, $npages - @edges, scalar @edges, 'the edges of the segments change');

done_testing();

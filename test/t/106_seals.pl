# An all-visible table does without the WAL.  This one has two visibility map pages.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use Test::More;

my $map_page = 32672;
my $npages = $map_page + 1000;

my $node = Gpuq6::Node->create('main');
my $session = $node->background_psql('postgres');
my $query = 'SELECT count(*), sum(a) FROM items';

sub delete_from_pages
{
	my ($item, @pages) = @_;
	my $ctids = join ',', map { "'($_,$item)'" } @pages;

	return "DELETE FROM items WHERE ctid IN ($ctids)";
}

# Returns the scan of a query that is found waiting for the statements' WAL.
sub scan_after
{
	my ($statements) = @_;

	$node->with_supervisor_paused(
		sub {
			$node->sql($statements);
			$node->start_scan($session, $query);
		});
	return $node->finish_scan($session);
}

$node->create_table('items', $npages);
$node->pages_are($query, 0, $npages, 'the table is loaded');
$node->with_supervisor_paused(
	sub {
		$node->sql('CREATE TABLE other AS SELECT 1');
		$node->pages_are($query, $npages, 0, '... and answers while nobody reads the WAL');
	});

for my $page (0, $map_page - 1, $map_page, $npages - 1)
{
	$node->pages_are(scan_after(delete_from_pages(2, $page)),
		$npages - 1, 1, "a change of page $page breaks the seal");
	$node->sql('VACUUM items');
	$node->pages_are($query, $npages, 0, '... and VACUUM costs nothing');
	$node->pages_are(scan_after(delete_from_pages(3, $page) . '; VACUUM items'),
		$npages - 1, 1, '... but makes another seal');
}

my @edges = map { ($_ * 1021, ($_ + 1) * 1021 - 1) } 0 .. 31;

$node->sql(delete_from_pages(4, @edges));
$node->pages_are($query, $npages - @edges, scalar @edges, 'the edges of the segments change');
$node->pages_are($query, $npages, 0, '... and are patched in');

$session->quit;

done_testing();

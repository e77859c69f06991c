# Writes between a query's reading of the visibility map and of the heap.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use Test::More;

# With checksums or hint logging, VACUUM would give the page a new LSN.
my $node = Gpuq6::Node->create('main', no_data_checksums => 1, conf => 'wal_log_hints = off');
my $reader = $node->background_psql('postgres');
my $query = 'SELECT count(*), sum(a) FROM items';

# Returns the scan of a query that has read the map when the statements run.
sub scan_around
{
	my ($statements) = @_;

	$reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ');
	$node->with_engine_paused(
		sub {
			$node->start_scan($reader, $query);
			$node->sql($statements);
		});
	my $scan = $node->finish_scan($reader);
	$reader->query_safe('COMMIT');
	return $scan;
}

for my $write (
	'INSERT INTO items VALUES (-1, 50, 0)',
	'UPDATE items SET a = a + 1 WHERE id = 20',
	'DELETE FROM items WHERE id = 20')
{
	my ($verb) = split ' ', $write;

	$node->create_table('items', 10);
	$node->pages_are(scan_around($write), 0, 10, "$verb during a load is not seen");
	$node->pages_are($query, 9, 1, '... and its page is not kept');
	$node->sql('DROP TABLE items');

	$node->create_table('items', 10);
	scan_around($write);
	$node->sql('VACUUM items');
	$node->pages_are($query, 0, 10, '... nor taken for unchanged after VACUUM');

	$node->sql('UPDATE items SET id = 20 WHERE id = 21; VACUUM items');
	$node->scan($query);
	$node->pages_are(scan_around($write), 10, 0, "$verb during a resident query is not seen");
	$node->pages_are($query, 9, 1, '... except by the next');
	$node->sql('DROP TABLE items');

	# GRANT changes the stamp, and no page.
	$node->create_table('items', 10);
	$node->scan($query);
	$node->sql('GRANT SELECT ON items TO PUBLIC');
	$node->pages_are(scan_around($write), 9, 1, "$verb during a recheck is not seen");
	$node->sql('VACUUM items');
	$node->pages_are($query, 0, 10, '... except by a query after VACUUM');
	$node->sql('DROP TABLE items');
}

# The reader stores the page under a stamp that is already out of date.
$node->create_table('items', 10);
$node->pages_are(
	scan_around('BEGIN; INSERT INTO items VALUES (-1, 50, 0); ROLLBACK; VACUUM items'),
	0, 10, 'a rollback and VACUUM during a load');
$node->pages_are($query, 10, 0, '... leave every page resident');

$reader->quit;

done_testing();

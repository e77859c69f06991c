# Writes and commits while a query is under way.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use Test::More;

my $node = Gpuq6::Node->create('main');
my ($reader, $writer, $blocker) = map { $node->background_psql('postgres') } 1 .. 3;
my $query = 'SELECT count(*), sum(a) FROM items';

# Returns the scan of a query that has its view, and no page, when the statements run.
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
	$node->pages_are(scan_around($write), 0, 10, "$verb before a page is read is not seen");
	$node->sql('VACUUM items');
	$node->pages_are($query, 9, 1, '... and the page is not kept');

	$node->sql('UPDATE items SET id = 20 WHERE id = 21');
	$node->scan($query);

	my $scan = scan_around($write);

	is($scan->{Answer}, $scan->{'Stock Answer'}, "$verb during a resident query is not seen");
	$node->pages_are($query, 9, 1, '... except by the next');
	$node->sql('DROP TABLE items');
}

# Returns the scan of a query that stops at a toasted value of the table while the
# function runs.
sub scan_stopped_in
{
	my ($table, $sql, $function) = @_;
	my $toast = $node->sql("SELECT reltoastrelid::regclass FROM pg_class WHERE relname = '$table'");

	$blocker->query_safe("BEGIN; REINDEX INDEX ${toast}_index");
	$reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ');
	$node->start_scan($reader, $sql, 'relation');
	$function->();
	$blocker->query_safe('ROLLBACK');

	my $scan = $node->finish_scan($reader);

	$reader->query_safe('COMMIT');
	return $scan;
}

sub add_toasted_value
{
	my ($table, $id) = @_;

	$node->sql(<<~"SQL");
		ALTER TABLE $table ADD note text;
		ALTER TABLE $table ALTER note SET STORAGE external;
		UPDATE $table SET note = repeat('x', 9000) WHERE id = $id;
		SQL
	return;
}

# The second query has the change noted before the first can deliver its pages.
my $with_notes = 'SELECT count(*), sum(a), sum(length(note)) FROM items';
my $change = sub {
	$node->sql('UPDATE items SET a = a + 1 WHERE id = 20');
	$node->scan('SELECT sum(b) FROM items');
};

$node->create_table('items', 100);
add_toasted_value('items', 900);
$node->pages_are(scan_stopped_in('items', $with_notes, $change),
	0, 100, 'a page changes after it has been read');
$node->pages_are($with_notes, 99, 1, '... and is not kept');

$node->sql('UPDATE items SET a = a + 1 WHERE id IN (21, 901)');
$node->pages_are(scan_stopped_in('items', $with_notes, $change), 98, 2, 'the same for a patch');
$node->pages_are($with_notes, 99, 1, '... which keeps its other page');

# This query needs no second round, in which it would find the seal broken.
my $in_one_round = 'SELECT sum(a), count(DISTINCT note) FROM items';
my $gap = sub {
	$node->write_in_gap('UPDATE items SET a = a + 1 WHERE id = 20');
	$node->scan('SELECT sum(a) FROM other');
};

$node->create_table('other', 1);
for my $state ('written', 'sealed')
{
	$node->sql('VACUUM items') if $state eq 'sealed';
	$node->sql("SELECT gpuq6_evict('items')");
	$node->scan($query);
	$node->pages_are(scan_stopped_in('items', $in_one_round, $gap),
		0, 100, "the WAL has a gap while a $state table is loaded");
	$node->pages_are($in_one_round, 0, 100, '... and nothing is kept');
}

# A join takes one view, and comes to "items" when a later query has loaded that.
$node->create_table('few', 1);
add_toasted_value('few', 1);
$writer->query_safe('BEGIN; UPDATE items SET a = a + 1000 WHERE id = 36');
$node->sql('UPDATE few SET b = 0 WHERE id = 2');

my $scan = scan_stopped_in(
	'few',
	"SELECT count(*), sum(items.a) FROM items JOIN few ON few.id = items.id % 9
	WHERE few.note IS DISTINCT FROM 'y'",
	sub {
		$writer->query_safe('COMMIT');
		$node->sql("SELECT gpuq6_prewarm('items', '{id,a}')");
	});

$node->pages_are($scan, 99, 2, 'a writer commits after the view has passed over it');

$_->quit for $reader, $writer, $blocker;

done_testing();

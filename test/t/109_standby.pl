# Resident pages on a hot standby, and after its promotion.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use Test::More;

my $primary = Gpuq6::Node->create('primary', allows_streaming => 1, no_data_checksums => 1,
	conf => 'wal_log_hints = off');
my $standby = $primary->create_standby('standby', conf => 'hot_standby_feedback = off');
my $query = 'SELECT count(*), sum(a) FROM items';

sub replicate
{
	$primary->sql($_[0]);
	$primary->replicate($standby);
	return;
}

$primary->create_table('items', 10);
$primary->replicate($standby);
$standby->pages_are($query, 0, 10, 'a standby loads the table');
$standby->pages_are($query, 10, 0, '... and keeps it');

replicate('UPDATE items SET a = a + 1 WHERE id = 20');
$standby->pages_are($query, 9, 1, 'it reads a page that replay has changed');
replicate('VACUUM items');
$standby->pages_are($query, 10, 0, '... and keeps it through VACUUM');

replicate('UPDATE items SET a = a + 1 WHERE id = 40; VACUUM items');
$standby->pages_are($query, 9, 1, 'it notices UPDATE and VACUUM between two queries');

my $reader = $standby->background_psql('postgres');

$reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
replicate('DELETE FROM items WHERE id = 60');
$standby->pages_are($query, 9, 1, 'an old snapshot keeps a deleted row', session => $reader);
$reader->query_safe('COMMIT');
replicate('VACUUM items');

$reader->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ');
$standby->sql("SELECT gpuq6_evict('items')");
$standby->with_engine_paused(
	sub {
		$standby->start_scan($reader, $query);
		replicate('INSERT INTO items VALUES (-1, 50, 0)');
	});
$standby->pages_are($standby->finish_scan($reader), 0, 10, 'an insert during a load is not seen');
$reader->query_safe('COMMIT');
$reader->quit;
replicate('VACUUM items');
$standby->pages_are($query, 9, 1, '... except by a query after VACUUM');

replicate('DELETE FROM items WHERE id >= 18 * 4 OR id < 0; VACUUM items');
$standby->scan($query);
$standby->pages_are($query, 4, 0, 'it follows when VACUUM cuts off pages');

replicate('TRUNCATE items');
$standby->wait_until('SELECT memory_used = 0 FROM gpuq6_status');
replicate('INSERT INTO items SELECT i, 1, 1 FROM generate_series(0, 170) i; VACUUM items');
$standby->pages_are($query, 0, 10, 'it gives up the pages of a truncated table');

# This transaction dies with the primary.
my $writer = $primary->background_psql('postgres');

$writer->query_safe('BEGIN; DELETE FROM items WHERE id = 20');
replicate('SELECT');
$standby->promote;
$writer->quit;
$primary->stop;

$standby->pages_are($query, 9, 1, 'pages stay resident through promotion');
$standby->sql('UPDATE items SET a = a + 1 WHERE id = 40; VACUUM items');
$standby->pages_are($query, 9, 1, 'the promoted server notices UPDATE and VACUUM');
$standby->pages_are($query, 10, 0, '... and keeps the table again');

done_testing();

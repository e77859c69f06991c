# Which snapshots may use a page that another has loaded, on a primary and a standby.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use Test::More;

my $primary = Gpuq6::Node->create('primary', allows_streaming => 1,
	conf => 'max_prepared_transactions = 2');
my $standby = $primary->create_standby('standby', conf => 'hot_standby_feedback = on');
my @nodes = ($primary, $standby);
my %old = map { $_->name => $_->background_psql('postgres') } @nodes;
my %new = map { $_->name => $_->background_psql('postgres') } @nodes;
my $writer = $primary->background_psql('postgres');
my $query = 'SELECT count(*), sum(a) FROM items';

sub update
{
	return "UPDATE items SET a = a + 1 WHERE id = 18 * $_[0];";
}

# Tests that the readers of both nodes read so many pages.
sub both_read
{
	my ($readers, $nread, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	$primary->replicate($standby);
	$_->pages_are($query, 40 - $nread, $nread, $_->name . ": $name", session => $readers->{ $_->name })
	  for @nodes;
	return;
}

sub take_old_snapshots
{
	$primary->replicate($standby);
	$_->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1') for values %old;
	return;
}

sub end_old_snapshots
{
	$_->query_safe('COMMIT') for values %old;
	return;
}

$primary->create_table('items', 40);
both_read(\%new, 40, 'the table is loaded');

take_old_snapshots();
$primary->sql(update(1) . 'DELETE FROM items WHERE id = 40; INSERT INTO items VALUES (-1, 5, 5)');
both_read(\%old, 3, 'an old snapshot reads the pages of a later writer');
both_read(\%new, 3, '... and does not keep them');
both_read(\%old, 3, '... nor use them once they are kept');
both_read(\%new, 0, '... while a new one does');
$primary->sql('VACUUM (FREEZE) items');
both_read(\%old, 3, '... and VACUUM changes none of that');
end_old_snapshots();

# Enough to overflow the lists of both nodes, with the change in the last.
my $subtransactions = 'SAVEPOINT s; INSERT INTO flushed DEFAULT VALUES; RELEASE s;' x 200;
my %transactions = (
	'a running transaction' => [ 'BEGIN;' . update(3), 'COMMIT' ],
	'a subtransaction' => [ 'BEGIN; SAVEPOINT s;' . update(3) . 'RELEASE s', 'COMMIT' ],
	'an overflowed subtransaction' =>
	  [ "BEGIN; $subtransactions SAVEPOINT s;" . update(3) . "RELEASE s; $subtransactions", 'COMMIT' ],
	'a prepared transaction' =>
	  [ 'BEGIN;' . update(3) . "PREPARE TRANSACTION 'p'", "COMMIT PREPARED 'p'" ],
	'a deleter' => [ 'BEGIN; DELETE FROM items WHERE id = 55', 'COMMIT' ],
	'a deleter in a multixact' => [
		'BEGIN; SELECT FROM items WHERE id = 56 FOR SHARE; SAVEPOINT s; DELETE FROM items WHERE id = 56',
		'COMMIT'
	],
	'an inserter' => [ 'BEGIN; INSERT INTO items VALUES (-2, 5, 5)', 'COMMIT' ]);

for my $name (sort keys %transactions)
{
	my ($begin, $commit) = @{ $transactions{$name} };

	$writer->query_safe($begin);
	both_read(\%new, 1, "the page of $name is read");
	$primary->sql(update(20));
	both_read(\%new, 2, '... each time');
	both_read(\%new, 1, '... but that of a later writer only once');

	take_old_snapshots();
	$writer->query_safe($commit);
	both_read(\%new, 1, '... and once more after the commit');
	both_read(\%new, 0, '... and then kept');
	both_read(\%old, 2, '... but not for a snapshot that saw it running');
	end_old_snapshots();
}

$writer->query_safe('BEGIN;' . update(3));
both_read(\%new, 1, 'the page of a transaction is read');
$writer->query_safe('ROLLBACK');
both_read(\%new, 1, '... and once more after its rollback');
both_read(\%new, 0, '... and then kept');

# A snapshot does not list its own transaction, even below its xmax.
$writer->query_safe('BEGIN;' . update(3));
$primary->sql('INSERT INTO flushed DEFAULT VALUES');
$primary->pages_are($query, 39, 1, 'a writer reads its own page', session => $writer);
$primary->pages_are($query, 39, 1, '... and does not keep it');

my $exported = $writer->query_safe('SELECT pg_export_snapshot()');

$old{primary}->query_safe("BEGIN ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT '$exported'");
$writer->query_safe('COMMIT');
$primary->scan($query);

my $scan = $primary->scan($query, session => $old{primary});

is($scan->{Answer}, $scan->{'Stock Answer'}, 'an imported snapshot does not see its exporter');

$_->quit for $writer, values %old, values %new;

done_testing();

# Tables with the same OID, file number and LSNs, and different rows.
#
# Under wal_level = minimal, COPY FREEZE leaves every LSN zero.  In the field the
# OID counter has to wrap around; here pg_resetwal sets it back, and CREATE
# DATABASE puts one table in the place of the other.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = Gpuq6::Node->create('main', no_data_checksums => 1, conf => <<~'CONF');
	wal_level = minimal
	max_wal_senders = 0
	wal_log_hints = off
	wal_skip_threshold = 0
	CONF
my $query = 'SELECT count(*), sum(a) FROM items';
my %identity;

$node->sql("CREATE DATABASE rows_$_ TEMPLATE postgres") for 1, 2;
for my $value (1, 2)
{
	$node->stop;
	system_or_bail('pg_resetwal', '--next-oid=100000', $node->data_dir);
	$node->start;
	$identity{$value} = $node->sql(<<~"SQL", dbname => "rows_$value");
		BEGIN;
		CREATE TABLE items (a int);
		COPY items FROM STDIN (FREEZE);
		$value
		\\.
		COMMIT;
		SELECT oid, relfilenode FROM pg_class WHERE relname = 'items';
		SQL
}
is($identity{1}, $identity{2}, 'the tables have the same OID and file number');

$node->sql('CREATE DATABASE db OID 50000 TEMPLATE rows_1 STRATEGY file_copy');
$node->pages_are($query, 0, 1, 'the first is loaded', dbname => 'db');
$node->pages_are($query, 1, 0, '... and kept without an LSN', dbname => 'db');

# A running engine might notice that the file is gone.
$node->with_engine_paused(
	sub {
		$node->sql('DROP DATABASE db');
		$node->sql('CREATE DATABASE db OID 50000 TEMPLATE rows_2 STRATEGY file_copy');
	});
$node->pages_are($query, 0, 1, 'the second is not taken for it', dbname => 'db');
$node->pages_are($query, 1, 0, '... and is kept in turn', dbname => 'db');

$node->sql('UPDATE items SET a = 3; VACUUM items', dbname => 'db');
$node->pages_are($query, 0, 1, 'the page is read when it changes', dbname => 'db');

# Within one database: in binary upgrade mode, TRUNCATE is told which number to take.
sub refill
{
	my ($number, $value, $freezes) = @_;

	$node->sql(<<~"SQL");
		CHECKPOINT;
		BEGIN;
		SELECT binary_upgrade_set_next_heap_relfilenode($number);
		TRUNCATE items;
		COPY items FROM PROGRAM 'echo $value' (FREEZE $freezes);
		COMMIT;
		SQL
	return;
}

$node->sql('CREATE TABLE items (a int)');
system_or_bail('pg_ctl', 'restart', '-D', $node->data_dir, '-l', $node->logfile, '-o', '-b');

my $session = $node->background_psql('postgres');

for my $freezes ('false', 'true')
{
	refill(900000, 0, $freezes);
	refill(900001, 1, $freezes);
	$node->scan($query);
	$node->with_supervisor_paused(
		sub {
			$node->with_engine_paused(sub { refill(900000 + $_, 2, $freezes) for 0, 1 });
			$node->start_scan($session, $query);
		});
	$node->pages_are($node->finish_scan($session), 0, 1, "a table gets its old file again, with FREEZE $freezes");
}
$session->quit;

done_testing();

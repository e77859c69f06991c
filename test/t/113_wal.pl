# What the WAL says of changed pages, and what happens when it cannot be read.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use PostgreSQL::Test::Utils;
use Test::More;

# Only a query gets an asynchronous commit's WAL written.
my $node = Gpuq6::Node->create('main', conf => <<~'CONF');
	wal_writer_delay = 10s
	wal_log_hints = on
	min_wal_size = 32MB
	CONF
my $session = $node->background_psql('postgres');
my $query = 'SELECT count(*), sum(a) FROM items';
my $update = 'UPDATE items SET a = a + 1 WHERE id = 20';

$node->create_table('items', 10);
$node->scan($query);

for my $round (1 .. 3)
{
	$node->sql("SET synchronous_commit = off; $update");
	$node->pages_are($query, 9, 1, "an asynchronous commit is seen, round $round");
}

$session->query_safe("BEGIN; $update");
$node->pages_are($query, 9, 1, 'a transaction sees its own unwritten WAL', session => $session);
$session->query_safe('COMMIT');
$node->scan($query);

my %writes = (
	'COPY' => "COPY items FROM PROGRAM 'echo 500,5,5' (FORMAT csv)",
	'ON CONFLICT' => 'INSERT INTO items VALUES (501, 5, 5) ON CONFLICT DO NOTHING',
	'a full-page image' => "CHECKPOINT; $update",
	'pg_surgery' => "CREATE EXTENSION pg_surgery; SELECT heap_force_kill('items', ARRAY['(4,1)'::tid])",
	'a WAL switch' => "SELECT pg_switch_wal(); $update; SELECT pg_switch_wal()");

$node->sql('CREATE UNIQUE INDEX ON items (id); DELETE FROM items WHERE id > 162; VACUUM items');
$node->scan($query);
for my $name (sort keys %writes)
{
	$node->sql($writes{$name});
	$node->pages_are($query, 9, 1, "a change is found with $name");
}

$node->sql('CREATE TABLE packed (a int); INSERT INTO packed SELECT generate_series(1, 1000)');
$node->scan('SELECT sum(a) FROM packed');
$node->sql('UPDATE packed SET a = 0 WHERE a = 1');
$node->pages_are('SELECT sum(a) FROM packed', 3, 2, 'a row that moves changes two pages');

$node->sql("$update; CHECKPOINT");
$node->scan($query);
for my $harmless (
	'SELECT FROM items FOR UPDATE',
	'CHECKPOINT; SELECT count(*) FROM items',
	'VACUUM (FREEZE) items',
	'REINDEX TABLE items',
	'CREATE DATABASE other')
{
	$node->sql($harmless);
	$node->pages_are($query, 10, 0, "no page is read after $harmless");
}

# The position of a query is then inside a page header that does not exist yet.
my $log_offset = -s $node->logfile;
my $fill_page = <<~'SQL';
	DO $$ BEGIN
		FOR size IN 1 .. 100000 LOOP
			PERFORM pg_logical_emit_message(false, '', repeat('x', size % 100));
			EXIT WHEN (pg_current_wal_insert_lsn() - '0/0') % 8192 = 24;
		END LOOP;
	END $$;
	SQL

$node->sql($update);
$node->scan($query);
$node->pages_are($query, 10, 0, 'the table has no seal', session => $session);
$session->query_safe($fill_page);
$node->pages_are($query, 10, 0, 'the WAL ends with a page', session => $session);
$session->query_safe('SELECT pg_switch_wal()');
$node->pages_are($query, 10, 0, 'the WAL ends with a file', session => $session);

$node->write_in_gap($update);
$node->pages_are($query, 0, 10, 'the table is read when that is quicker than the WAL');

# More pages than one message holds.
$node->sql('CREATE TABLE wide (a int) WITH (fillfactor = 10)');
$node->with_engine_paused(
	sub { $node->sql("INSERT INTO wide SELECT generate_series(1, 22 * 9000); $update") });
$node->pages_are($query, 9, 1, 'a change is found behind many others');
ok(!$node->log_contains(qr/gpuq6 could not read/, $log_offset), 'the WAL has been readable so far');

sub recycle_wal_of
{
	my $file = $node->sql("$_[0]; SELECT pg_walfile_name(pg_current_wal_insert_lsn())");

	$node->sql('SELECT pg_switch_wal(); CHECKPOINT');
	ok(!-e $node->data_dir . "/pg_wal/$file", 'WAL is recycled');
	return;
}

$node->with_engine_paused(sub { recycle_wal_of($update) });
$node->pages_are($query, 9, 1, '... and can still be read if it was open');

my %sum = map { $_ => "SELECT count(*), sum(a) FROM $_" } qw(sealed broken);

$node->create_table($_, 10) for keys %sum;
$node->scan($_) for values %sum;
$node->with_engine_paused(
	sub {
		$node->sql('SELECT pg_switch_wal()');
		recycle_wal_of("$update; DELETE FROM broken WHERE id = 20; VACUUM broken");
	});
$node->pages_are($query, 0, 10, '... or else the table is read');
ok($node->log_contains(qr/gpuq6 could not read the WAL.*\n.*already been removed/, $log_offset),
	'... and the log says why');
$node->pages_are($sum{sealed}, 10, 0, '... but not one that has the same seal');
$node->pages_are($sum{broken}, 0, 10, '... unlike one that has another');
$node->sql('DELETE FROM sealed WHERE id = 20');
$node->pages_are($sum{sealed}, 9, 1, '... and the seal may then go');
$node->sql($update);
$node->pages_are($query, 9, 1, '... after which changes are found again');

sub supervisor_kb
{
	return (slurp_file('/proc/' . $node->supervisor_pid . '/status') =~ /^RssAnon:\s*(\d+)/m)[0];
}

my $before_kb = supervisor_kb();

for (1 .. 10)
{
	$node->sql(q{SELECT pg_logical_emit_message(false, '', repeat('x', 4 << 20))});
	$node->scan($query);
}
cmp_ok(supervisor_kb() - $before_kb, '<', 20 << 10, 'large records are not kept');

$node->sql($update);
ok($node->poll_query_until('postgres', 'SELECT min(share) < 1 FROM gpuq6_cache'),
	'the WAL is followed without queries');

$session->quit;

$node = Gpuq6::Node->create('large_files', extra => ['--wal-segsize=128'],
	conf => "wal_init_zero = off\nmin_wal_size = 256MB");
$node->create_table('items', 10);
$node->sql($update);
$node->scan($query);
$node->sql('SELECT pg_switch_wal()');
$node->pages_are($query, 10, 0, 'what a WAL switch skips does not count as work');

done_testing();

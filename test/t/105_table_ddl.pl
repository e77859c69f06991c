# Commands that give a resident table other pages, or its pages another meaning.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use Test::More;

my $node = Gpuq6::Node->create('main', conf => 'allow_in_place_tablespaces = on');
my $session = $node->background_psql('postgres');
my $query = 'SELECT count(*), sum(a) FROM items';

sub create_resident_table
{
	$node->sql('SET client_min_messages = warning; DROP TABLE IF EXISTS items');
	$node->create_table('items', 10);
	$node->scan($query);
	return;
}

sub is_loaded_anew
{
	my ($name, $table) = @_;
	my $npages = $node->count_pages($table //= 'items');
	my $sum = "SELECT count(*), sum(a) FROM $table";
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	$node->pages_are($sum, 0, $npages, $name);
	$node->pages_are($sum, $npages, 0, '... and is then resident');
	return;
}

$node->sql("CREATE TABLESPACE other LOCATION ''");

my $refill = 'INSERT INTO items SELECT i, 1, 1 FROM generate_series(1, 171) i';
my $update = 'UPDATE items SET a = a + 1 WHERE id = 20';
my %commands = (
	'TRUNCATE' => "TRUNCATE items; $refill",
	'CLUSTER' => "$update; CREATE INDEX by_b ON items (b); CLUSTER items USING by_b",
	'VACUUM FULL' => 'DELETE FROM items WHERE id < 30; VACUUM FULL items',
	'ALTER TYPE' => 'ALTER TABLE items ALTER a TYPE bigint',
	'ALTER TYPE to the same type' => 'ALTER TABLE items ALTER a TYPE int USING a + 1',
	'SET TABLESPACE' => "ALTER TABLE items SET TABLESPACE other; $update",
	'SET UNLOGGED and back' =>
	  "ALTER TABLE items SET UNLOGGED; $update; ALTER TABLE items SET LOGGED",
	'DROP and ADD COLUMN' => 'ALTER TABLE items DROP a, ADD a int DEFAULT 7',
	'swapping two names' =>
	  'ALTER TABLE items RENAME a TO c; ALTER TABLE items RENAME b TO a');

for my $name (sort keys %commands)
{
	create_resident_table();
	$node->sql("$commands{$name}; VACUUM items");
	is_loaded_anew("the table is read after $name");
}

create_resident_table();
$session->query_safe('BEGIN; TRUNCATE items');
$node->pages_are($query, 0, 0, 'a transaction sees its TRUNCATE', session => $session);
$session->query_safe($refill);
$node->pages_are($query, 0, 10, '... and its new rows', session => $session);
$session->query_safe('ROLLBACK');
$node->pages_are($query, 10, 0, 'a rollback brings back the resident pages');
$session->quit;

$node->sql(<<~'SQL');
	CREATE TABLE prices (a numeric(6, 2));
	INSERT INTO prices VALUES (1.5), (2.25);
	VACUUM prices;
	SQL
is_loaded_anew('a numeric column is read', 'prices');
$node->sql('ALTER TABLE prices ALTER a TYPE numeric');
is_loaded_anew('it is read after ALTER TYPE without a rewrite', 'prices');

# VACUUM cuts off pages, and keeps the file.
create_resident_table();
$node->sql('DELETE FROM items WHERE id >= 18 * 4; VACUUM items');
$node->pages_are($query, 4, 0, 'the pages that VACUUM does not cut off stay resident');

for my $npages_left (4, 0)
{
	create_resident_table();
	$node->sql(<<~"SQL");
		DELETE FROM items WHERE id >= 18 * $npages_left;
		VACUUM items;
		INSERT INTO items SELECT i, 1, 1 FROM generate_series(18 * $npages_left, 170) i;
		SQL
	$node->pages_are($query, $npages_left, 10 - $npages_left,
		"a table is cut to $npages_left pages and grows back");
	$node->sql('VACUUM items');
	$node->pages_are($query, 10, 0, '... and is resident after VACUUM');
}

create_resident_table();
$node->sql('CREATE MATERIALIZED VIEW copied AS SELECT id, a FROM items; VACUUM copied');
is_loaded_anew('a materialized view is read', 'copied');
$node->sql("$update; REFRESH MATERIALIZED VIEW copied; VACUUM copied");
is_loaded_anew('it is read after REFRESH', 'copied');
$node->sql(<<~"SQL");
	CREATE UNIQUE INDEX ON copied (id);
	$update;
	REFRESH MATERIALIZED VIEW CONCURRENTLY copied;
	VACUUM (INDEX_CLEANUP ON) copied;
	SQL
$node->same_as_stock('SELECT count(*), sum(a) FROM copied', 'it follows REFRESH CONCURRENTLY');

done_testing();

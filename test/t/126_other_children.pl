# Children that the engine cannot read: another session's, and foreign ones.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = Gpuq6::Node->create('main');
my $owner = $node->background_psql('postgres');
my $query = 'SELECT count(*), sum(a) FROM items';

$node->create_table('items', 10);
$owner->query_safe(<<~'SQL');
	CREATE TEMPORARY TABLE passing () INHERITS (items);
	INSERT INTO passing VALUES (1, 1000, 1);
	SQL
is($node->sql("SELECT gpuq6_prewarm('items')"), 10, "prewarming passes over another session's child");
$node->pages_are($query, 10, 0, '... and so does a query');
$node->pages_are($query, 10, 1, '... except in that session', session => $owner);
$owner->query_safe('DROP TABLE passing');
$owner->quit;

SKIP:
{
	skip 'file_fdw is not installed', 2
	  unless $node->sql("SELECT 1 FROM pg_available_extensions WHERE name = 'file_fdw'");

	my $file = $node->basedir . '/rows.csv';

	append_to_file($file, "1,1000,1\n");
	$node->sql(<<~"SQL");
		CREATE EXTENSION file_fdw;
		CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
		CREATE FOREIGN TABLE outside () INHERITS (items) SERVER files
		OPTIONS (filename '$file', format 'csv');
		SQL
	is($node->answer('force', $query), $node->answer('off', $query), 'a foreign child counts');
	like($node->answer('force', "SELECT gpuq6_why('$query')"),
		qr/only heap tables/, '... by the stock plan');
}

done_testing();

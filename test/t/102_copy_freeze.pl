# COPY FREEZE can add rows to an all-visible page and leave the map as it is.

use strict;
use warnings FATAL => 'all';

use Cwd qw(abs_path);
use Gpuq6::Node;
use PostgreSQL::Test::Utils;
use Test::More;

# At this level even a new table is WAL-logged.
my $node = Gpuq6::Node->create('main', conf => 'wal_level = replica');
my $session = $node->background_psql('postgres');
my $query = 'SELECT count(*), sum(a) FROM items';
my $file = abs_path($node->basedir) . '/rows';
my $copy = "COPY items FROM '$file' (FREEZE);";

append_to_file($file, "1\n2\n3\n");

for my $start ('CREATE TABLE items (a int)', 'TRUNCATE items', 'SAVEPOINT s; TRUNCATE items')
{
	$session->query_safe("BEGIN; $start; $copy");
	$node->pages_are($query, 0, 1, "$start, then COPY FREEZE", session => $session);
	$session->query_safe($copy);
	$node->pages_are($query, 0, 1, '... and again', session => $session);
	$session->query_safe("$copy COMMIT");
	$node->pages_are($query, 0, 1, '... and again before the commit');
	$node->pages_are($query, 1, 0, '... after which the page is kept');
}

# A parallel worker's relation cache does not know that the table is new.
my $in_worker = $node->pg_version >= 16 ? 'debug_parallel_query' : 'force_parallel_mode';

$node->sql(<<~'SQL');
	CREATE FUNCTION total() RETURNS bigint STABLE PARALLEL SAFE LANGUAGE plpgsql
	AS 'BEGIN RETURN (SELECT sum(a) FROM items); END';
	SQL
my $total = "SET LOCAL gpuq6.mode = force; SET LOCAL $in_worker = on; SELECT total()";

is($session->query_safe("BEGIN; TRUNCATE items; $copy $total"), 6, 'a query in a parallel worker');
is($session->query_safe("$copy $total"), 12, '... sees a second COPY FREEZE');
$session->query_safe('COMMIT');
$node->pages_are($query, 0, 1, '... and has kept nothing');

$session->quit;

done_testing();

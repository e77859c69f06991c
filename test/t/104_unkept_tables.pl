# Tables whose changes the WAL or the visibility map does not show.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use Test::More;

my $node = Gpuq6::Node->create('main');
my $session = $node->background_psql('postgres');
my $query = 'SELECT count(*), sum(a) FROM items';

for my $kind ('UNLOGGED', 'TEMPORARY')
{
	$node->create_table('items', 10, kind => $kind, session => $session);
	$node->pages_are($query, 0, 10, "$kind tables are streamed", session => $session);
	$session->query_safe('UPDATE items SET a = a + 1 WHERE id = 20; VACUUM items');
	$node->pages_are($query, 0, 10, '... also after UPDATE and VACUUM', session => $session);
	is($node->engine_status('memory_used'), 0, '... and take no memory');
	$session->query_safe('DROP TABLE items');
}
$session->quit;

# ANALYZE updates pg_class in place, which leaves the page all-visible.
my $catalog_query = 'SELECT sum(relpages) FROM pg_class';

$node->create_table('items', 10);
$node->sql('VACUUM (FREEZE) pg_class');
$node->scan($catalog_query, mode => 'force');
$node->sql('INSERT INTO items SELECT * FROM items; ANALYZE items (a)');

my $scan = $node->scan($catalog_query, mode => 'force');

is($scan->{Answer}, $scan->{'Stock Answer'}, 'an update in place of a catalog is seen');
ok(!exists $scan->{'Pages Read'}, '... by the stock plan');

SKIP:
{
	skip 'old_snapshot_threshold is gone', 2 if $node->pg_version >= 17;

	$node->append_conf('postgresql.conf', 'old_snapshot_threshold = 60');
	$node->restart;
	$scan = $node->scan($query, mode => 'force');
	is($scan->{Answer}, $scan->{'Stock Answer'}, 'with old_snapshot_threshold the answer is right');
	is($scan->{Fallback}, 'old_snapshot_threshold is set', '... and comes from the stock plan');
}

done_testing();

# Bulk loading leaves unused pages at the end of a table.  They are never
# all-visible, and must neither keep the table from having a seal nor hide later rows.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = Gpuq6::Node->create('main');
my $query = 'SELECT count(*), sum(a) FROM items';

$node->create_table('items', 10);

my $file = $node->data_dir . '/' . $node->sql("SELECT pg_relation_filepath('items')");

$node->stop;
append_to_file($file, "\0" x (5 * 8192));
$node->start;

$node->pages_are($query, 0, 10, 'unused pages are not loaded');
$node->with_supervisor_paused(
	sub {
		$node->sql('CREATE TABLE other ()');
		$node->pages_are($query, 10, 0, '... and the table has a seal');
	});

# VACUUM offers the pages to inserts.
$node->sql('VACUUM (TRUNCATE false) items');
$node->sql('INSERT INTO items SELECT i, i, i FROM generate_series(1000, 1049) i');

my $used = $node->count_used_pages('items');
my $scan = $node->scan($query);

is($node->count_pages('items'), 15, 'rows go to the unused pages');
cmp_ok($used, '>', 10, '... and some are in use now');
is($scan->{Answer}, $scan->{'Stock Answer'}, '... and their rows count');
$node->pages_are($query, 15, 0, '... and are then resident');

done_testing();

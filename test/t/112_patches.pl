# Changed pages join the resident ones, and are folded into their segments.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use Test::More;

my $npages = 3 * 1021 + 100;
my $node = Gpuq6::Node->create('main');
my $query = 'SELECT count(*), sum(a), count(b), max(b), sum(id * a) FROM items';

sub memory_used
{
	return $node->engine_status('memory_used');
}

# One segment for each range takes less than 20 kB beside its columns.
sub wait_until_folded
{
	my ($bytes_a_row) = @_;

	$node->wait_until(
		"SELECT memory_used < 18 * $npages * $bytes_a_row + 4 * 20000 FROM gpuq6_status");
	return;
}

sub update_pages
{
	my ($assignments, @pages) = @_;

	$node->sql("UPDATE items SET $assignments WHERE id IN (" . join(',', map { 18 * $_ } @pages) . ')');
	return;
}

$node->sql(<<~"SQL");
	CREATE TABLE items (id int, a int, b int) WITH (fillfactor = 10);
	COPY items FROM PROGRAM 'seq -f "%g,1,2" 0 @{[ 18 * $npages - 10 ]}' (FORMAT csv);
	SQL
$npages = $node->count_pages('items');
$node->pages_are($query, 0, $npages, 'a table is loaded without VACUUM');
$node->pages_are($query, $npages, 0, '... and is then resident');

my $loaded = memory_used();

update_pages('a = a + 1', 0, 1, 1020, 1021, 2500);
$node->pages_are($query, $npages - 5, 5, 'only changed pages are read');
$node->pages_are($query, $npages, 0, '... and only once');
update_pages('a = a + 1', 1, 7);
$node->pages_are($query, $npages - 2, 2, 'a page of a patch changes again');
$node->pages_are($query, $npages, 0, '... and counts once');
$node->pages_are('SELECT count(*) FROM items', $npages, 0, 'patches serve fewer columns too');

$node->wait_until("SELECT memory_used < $loaded + 1000 FROM gpuq6_status");
$node->pages_are($query, $npages, 0, 'patches are folded without reading the table');

# A patch has values from all over the table.
my $range = 'SELECT count(*), sum(a) FROM items WHERE id BETWEEN 20000 AND 20100';

is($node->scan($range)->{'Segments Skipped'}, 3, '... and the segments keep their ranges');

update_pages('a = a + 1', map { 5 * $_ } 1 .. 100);
$node->pages_are($query, $npages - 100, 100, 'many pages of one segment change');
cmp_ok(memory_used(), '<', $loaded + 1000, '... and are folded at once');
$node->pages_are($query, $npages, 0, '... and are then resident');

update_pages('a = -5', 3);
update_pages('b = NULL', 4);
update_pages('b = 2000000000', 1500);
$node->sql('DELETE FROM items WHERE id / 18 IN (9, 10, 2042)');
$node->pages_are($query, $npages - 6, 6, 'values need another base, a NULL and another width');
wait_until_folded(6);
$node->pages_are($query, $npages, 0, '... and are the same when folded');

my $used = $node->count_used_pages('items');

$node->sql('INSERT INTO items SELECT i, 1, 2 FROM generate_series(100000, 130000) i');

my $grown = $node->count_pages('items');
my $scan = $node->scan($query);

cmp_ok($scan->{'Pages Resident'}, '>=', $used - 4, 'an append leaves the rest resident');
is($scan->{Answer}, $scan->{'Stock Answer'}, '... and counts');
$node->pages_are($query, $grown, 0, '... and extends the tail');

# Every kind of code goes through a fold, here by the query itself.
$node->sql(<<~'SQL');
	CREATE TABLE kinds (id int, t text, n numeric(38), f float8, big bigint, p numeric(4, 1))
		WITH (fillfactor = 10);
	INSERT INTO kinds SELECT i, 'v' || i % 7, i, i, i, i % 9 FROM generate_series(1, 200) i;
	SQL

my $kinds = 'SELECT t, count(*), sum(n), min(f), max(big), count(p), sum(p) FILTER (WHERE id <> 99)
	FROM kinds GROUP BY t';

for my $assignments (
	"t = 'new', n = -1e30, f = '-Infinity', big = 1e18, p = 'NaN'",
	't = NULL, n = NULL, f = NULL, big = NULL',
	'n = 1e36, big = -9e18')
{
	$node->answer('require', $kinds);
	$node->sql("UPDATE kinds SET $assignments WHERE id = 99; UPDATE kinds SET n = n - 1000, p = p - 5 WHERE id = 1");
	$node->answer('require', $kinds);
	$node->sql('UPDATE kinds SET n = n - 1e31, f = -f, big = big - 9, p = p - 9 WHERE id IN (2, 199)');
	$node->answer('require', $kinds);
	$node->same_as_stock($kinds, "a fold keeps $assignments");
	is($node->explain($kinds)->{'Pages Read'}, 0, '... resident');
}
is($node->scan('SELECT sum(p) FROM kinds', mode => 'force')->{Answer}, '(NaN)', '... and NaN');

done_testing();

# The memory of dictionaries, and queries whose dictionaries cannot be kept.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use Test::More;

my $node = Gpuq6::Node->create('main');
my $query = 'SELECT upper(left(t, 1)), count(*), max(t) FROM items GROUP BY 1';
my $megabyte = 1024 * 1024;

# A thousand values of a kilobyte each for every megabyte, all new for each "generation".
sub fill
{
	my ($megabytes, $generation) = @_;

	$node->sql(<<~"SQL");
		DELETE FROM items;
		INSERT INTO items SELECT repeat(md5('$generation ' || i), 32)
		FROM generate_series(1, 1024 * $megabytes) i;
		VACUUM (ANALYZE, TRUNCATE OFF) items;
		SQL
	return;
}

sub memory_used
{
	return $node->engine_status('memory_used');
}

$node->sql('CREATE TABLE items (t text)');
fill(1, 0);
$node->scan('SELECT count(t) FROM items');
cmp_ok(memory_used(), '<', $megabyte / 10, 'counting values needs no dictionary');

$node->same_as_stock($query, 'grouping by them does');
cmp_ok(memory_used(), '>', $megabyte, '... and it counts as memory used');
cmp_ok(abs($node->sql('SELECT sum(bytes) FROM gpuq6_cache') - memory_used()),
	'<', 10, '... and toward its column');

$node->sql("SELECT gpuq6_evict('items')");
is(memory_used(), 0, 'evicting gives it back');

# Values that are gone stay in a dictionary, until that has doubled and grown by 4 MB.
my $session = $node->background_psql('postgres');
my @sizes;

$session->query_safe("SET gpuq6.mode = require; PREPARE kept AS $query");
for my $generation (1 .. 9)
{
	fill(1, $generation);
	$node->same_as_stock('EXECUTE kept', "generation $generation is right", session => $session);
	push @sizes, memory_used();
}
$session->quit;
ok(scalar(grep { $sizes[$_] < $sizes[ $_ - 1 ] / 2 } 1 .. $#sizes), 'a dictionary that has doubled is replaced')
  or diag "@sizes";

$node->sql('DROP TABLE items');
ok($node->poll_query_until('postgres', 'SELECT memory_used = 0 FROM gpuq6_status'),
	'dropping the table gives its dictionary back');

$node->sql(<<~'SQL');
	CREATE UNLOGGED TABLE items (t text);
	INSERT INTO items SELECT md5((i % 50)::text) FROM generate_series(1, 1000) i;
	SQL
$node->same_as_stock($query, 'a table that is not kept can be looked up');
$node->sql("INSERT INTO items VALUES ('new')");
$node->same_as_stock($query, '... also with a new value');
ok($node->poll_query_until('postgres', 'SELECT memory_used = 0 FROM gpuq6_status'),
	'... and takes no memory');
$node->sql('ALTER TABLE items SET LOGGED');

fill(1, 10);
for my $limit ('0', '512kB')
{
	$node->configure('gpuq6.memory_limit' => $limit);
	$node->same_as_stock($query, "a memory limit of $limit is no obstacle, run $_") for 1, 2;
	is($node->engine_status('memory_used <= memory_limit'), 't', '... and is kept to');
}

done_testing();

# Columns that the device has no room for stay in host memory.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use Test::More;

my $node = Gpuq6::Node->create('main', conf => 'gpuq6.host_memory_limit = 16MB');
my %sum = map { $_ => "SELECT count(*), sum(a), max(b) FROM $_" } qw(first second third);

# Each table has eight segments, and 5.4 MB of codes.
$node->sql(<<~"SQL") for keys %sum;
	CREATE TABLE $_ (a bigint, b bigint) WITH (fillfactor = 25);
	INSERT INTO $_ SELECT i * 1000000007::bigint, i * -999999937::bigint FROM generate_series(1, 350000) i;
	VACUUM (ANALYZE) $_;
	SQL

my $npages = $node->count_used_pages('first');

sub host_share
{
	my $scan = $node->scan($sum{ $_[0] });

	die "wrong answer: $scan->{Answer}" if $scan->{Answer} ne $scan->{'Stock Answer'};
	return ($scan->{'Pages in Host Memory'} // 0) / $npages;
}

sub limits_hold
{
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return ok(
		$node->poll_query_until('postgres',
			'SELECT memory_used <= memory_limit AND host_memory_used <= host_memory_limit FROM gpuq6_status'),
		$_[0]);
}

$node->scan($sum{first});
is(host_share('first'), 0, 'a table that fits is on the device');
is($node->engine_status('host_memory_used'), 0, '... and takes no host memory');

$node->configure('gpuq6.memory_limit' => '2MB');
limits_hold('a lower limit moves columns');
$node->pages_are($sum{first}, $npages, 0, '... which are still resident');
cmp_ok(host_share('first'), '>', 0.6, '... in host memory');
$node->same_as_stock('SELECT a % 7, count(*), sum(b) FROM first WHERE b % 5 = 0 GROUP BY 1', '... for grouping');
$node->same_as_stock('SELECT count(*), sum(y.b) FROM first x JOIN first y USING (a)', '... and for joins');

$node->sql("SELECT gpuq6_evict('first')");
is($node->engine_status('memory_used + host_memory_used'), 0, 'eviction empties both');
$node->pages_are($sum{first}, 0, $npages, 'a table that is too large for the device is loaded');
$node->pages_are($sum{first}, $npages, 0, '... only once');
limits_hold('... within the limits');

$node->sql('UPDATE first SET a = a + 1 WHERE a / 1000000007 % 20000 = 0');
$node->pages_are($sum{first}, $npages - 17, 17, 'pages change in both tiers');
$node->pages_are($sum{first}, $npages, 0, '... and are patched');
$node->sql('UPDATE first SET b = NULL WHERE a / 1000000007 % 200 = 0');
$node->scan($sum{first});
$node->pages_are($sum{first}, $npages, 0, '... or folded');
limits_hold('... within the limits');

$node->configure('gpuq6.memory_limit' => '7MB');
ok($node->poll_query_until('postgres', 'SELECT host_memory_used = 0 FROM gpuq6_status'),
	'a higher limit brings them back');

$node->scan($sum{second});
is(host_share('second'), 0, 'a new table takes the device');
$node->pages_are($sum{first}, $npages, 0, '... and the old one is not lost');
for (1 .. 5)
{
	host_share('second');
	$node->sql('SELECT pg_sleep(0.1)');
	host_share('first');
}
is(host_share('second'), 0, 'tables that are queried in turn stay where they are');
ok($node->wait_for('the table to move up', sub { host_share('first') == 0 }),
	'a table that is queried alone moves up');
$node->pages_are($sum{second}, $npages, 0, '... and the other down');

$node->configure('gpuq6.memory_limit' => '1MB', 'gpuq6.host_memory_limit' => '8MB');
$node->scan($sum{$_}) for qw(first second third);

# Room is made in the background, so a first query may not keep all that it reads.
$node->wait_for('the latest table', sub { $node->scan($sum{third})->{'Pages Read'} == 0 });
$node->pages_are($sum{third}, $npages, 0, 'when both are full, the latest table stays');
cmp_ok($node->scan($sum{first})->{'Pages Read'}, '>', 0, '... and the oldest goes');
limits_hold('... within the limits');

$node->configure('gpuq6.memory_limit' => 0);
is($node->engine_status('memory_used + host_memory_used'), 0, 'a limit of zero keeps nothing');

done_testing();

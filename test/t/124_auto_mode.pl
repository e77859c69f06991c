# What gpuq6.mode = auto offloads, and when.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use Test::More;

my $node = Gpuq6::Node->create('main', conf => 'max_parallel_workers_per_gather = 0');
my $session = $node->background_psql('postgres');

sub scan
{
	return $node->scan($_[0], mode => 'auto', session => $session);
}

# Returns the first scan that satisfies the condition; all must be right.
sub repeat_until
{
	my ($query, $condition, $name) = @_;
	my $nwrong = 0;
	my $last = $node->wait_for(
		$name,
		sub {
			my $scan = scan($query);

			$nwrong++ if $scan->{Answer} ne $scan->{'Stock Answer'};
			return $condition->($scan) && $scan;
		});
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	is($nwrong, 0, $name);
	return $last;
}

sub is_answered
{
	my ($scan) = @_;

	return exists $scan->{'Pages Read'} && !exists $scan->{Fallback};
}

$node->sql(<<~'SQL');
	CREATE TABLE small AS SELECT i AS a FROM generate_series(1, 1000) i;
	CREATE TABLE large (id int PRIMARY KEY, a int, price numeric(6, 2));
	INSERT INTO large SELECT i, i % 97, 1.5 FROM generate_series(1, 200000) i;
	INSERT INTO large VALUES (0, 0, 'NaN');
	VACUUM (ANALYZE) small, large;
	SQL
is($node->engine_status('state'), 'ready', 'the engine is ready');

my $npages = $node->count_pages('large');
my $query = 'SELECT count(*), sum(a) FROM large';
my $scan = scan($query);

like($scan->{Fallback}, qr/normal executor is quicker/, 'a first query does not wait to compile');
is($scan->{Answer}, $scan->{'Stock Answer'}, '... and is right');
is($node->engine_status('memory_used'), 0, '... and loads nothing');

repeat_until($query, \&is_answered, 'a query that is repeated comes to be offloaded');
$node->pages_are($query, $npages, 0, '... with the table resident', mode => 'auto');

repeat_until(
	'SELECT count(*), sum(a + id) FROM large',
	sub { is_answered(scan($query)) && is_answered($_[0]) },
	'so does one that takes turns with it, and needs a further column');

$node->sql("SELECT gpuq6_prewarm('small'), gpuq6_prewarm('large', '{id,a}')");
for my $cheap (
	'SELECT count(*), sum(a) FROM small',
	'SELECT count(*), sum(a) FROM large WHERE id = 7',
	'SELECT count(*), sum(a) FROM large WHERE id BETWEEN 100 AND 600',
	'SELECT min(id), max(id) FROM large')
{
	is($node->explain($cheap, mode => 'auto'), undef, "a resident table is left alone: $cheap");
}

isnt($node->explain('SELECT count(*), sum(a) FROM large WHERE id < 60000 AND a = 1', mode => 'auto'),
	undef, '... unlike one whose index leaves much to a filter');

$scan = repeat_until('SELECT max(a) FROM large', \&is_answered, 'a new shape comes to be offloaded');
is($scan->{'Pages Read'}, 0, '... on the same pages');

$scan = repeat_until('SELECT count(DISTINCT a) FROM large', \&is_answered, 'so does one of two kernels');
is($scan->{'Kernels Compiled'}, 0, '... without waiting for either');

$node->sql('UPDATE large SET a = a + 1 WHERE id = 7; VACUUM (INDEX_CLEANUP ON) large');
repeat_until($query, sub { is_answered($_[0]) && $_[0]{'Pages Read'} == 0 },
	'a table that has changed becomes resident again');

# An index has the groups in order, so the stock plan stops after a few.
my $first_groups = 'SELECT id, sum(a) FROM large GROUP BY id ORDER BY %s LIMIT 10';

is($node->explain(sprintf($first_groups, 'id'), mode => 'auto'),
	undef, 'the first groups of an index are left alone');
isnt($node->explain(sprintf($first_groups, 'sum(a)'), mode => 'auto'),
	undef, '... unlike those by an aggregate');

# The planner expects a group for each row.
$node->sql(<<~'SQL');
	CREATE TABLE events AS SELECT timestamp '2026-01-01' + id * interval '1 minute' AS at FROM large;
	VACUUM (ANALYZE) events;
	SQL
repeat_until("SELECT date_trunc('day', at), count(*) FROM events GROUP BY 1 ORDER BY 1 DESC LIMIT 1",
	\&is_answered, 'buckets of a unique timestamp come to be offloaded');
isnt($node->explain("SELECT date_trunc('day', at), count(*) FROM events GROUP BY 1 ORDER BY 1", mode => 'auto'),
	undef, '... without a LIMIT too');
is($node->sql(<<~'SQL'), 'offloaded', '... and where the stock plan would sort all rows for the first group');
	SET gpuq6.mode = auto;
	SET max_parallel_workers_per_gather = 2;
	SET min_parallel_table_scan_size = 8;
	SET work_mem = '64MB';
	SET enable_hashagg = off;
	SELECT gpuq6_why($$ SELECT date_trunc('day', at), count(*), max(at) FROM events GROUP BY 1 ORDER BY 1 LIMIT 1 $$)
	SQL

$node->sql(q{CREATE STATISTICS hours ON date_trunc('hour', at) FROM events; ANALYZE events});

my @planned = map {
	$node->sql("SET gpuq6.mode = $_; EXPLAIN SELECT date_trunc('hour', at), count(*) FROM events GROUP BY 1")
	  =~ /rows=(\d+)/
} qw(off require);

is($planned[1], $planned[0], "an expression's own statistics are believed");

$node->sql(<<~'SQL');
	CREATE TABLE parted (id int, t text) PARTITION BY RANGE (id);
	CREATE TABLE parted_low PARTITION OF parted FOR VALUES FROM (0) TO (100000);
	CREATE TABLE parted_high PARTITION OF parted DEFAULT;
	INSERT INTO parted SELECT id, 'v' || a FROM large;
	VACUUM (ANALYZE) parted;
	SQL
$scan = repeat_until('SELECT upper(t), sum(id) FROM parted GROUP BY 1 ORDER BY 2 LIMIT 1',
	sub { is_answered($_[0]) && $_[0]{'Pages Read'} == 0 },
	'a partitioned table comes to be offloaded');
is($scan->{'Pages Resident'}, $node->count_pages('parted_low') + $node->count_pages('parted_high'),
	'... with all of its partitions resident');

$node->sql(<<~'SQL');
	CREATE TABLE documents AS SELECT jsonb_build_object('id', id, 'odd', id % 2) AS body FROM large;
	VACUUM (ANALYZE) documents;
	SQL
repeat_until("SELECT count(*) FROM documents WHERE body ->> 'odd' = '1'",
	sub { is_answered($_[0]) && $_[0]{'Pages Read'} == 0 },
	'a derived column comes to be resident');

$node->wait_for(
	'a query on a table that is made anew',
	sub {
		$node->sql('SET client_min_messages = warning; DROP TABLE IF EXISTS fresh; CREATE UNLOGGED TABLE fresh AS TABLE large', session => $session);
		is_answered(scan('SELECT bit_or(a * id) FROM fresh WHERE a > 3'));
	});
pass('a query comes to be offloaded although its table is made anew each time');

# Each rescan counts as a repeat, so one statement is enough.
$node->sql("SELECT gpuq6_evict('large')");

my $answered = $node->engine_status('queries');

$node->sql(<<~"SQL");
	SET gpuq6.mode = auto;
	DO 'DECLARE item record; BEGIN
		FOR item IN SELECT (SELECT min(a) FROM large WHERE a < g) FROM generate_series(1, 5000) g LOOP
			EXIT WHEN (SELECT queries FROM gpuq6_status) > $answered;
		END LOOP;
	END'
	SQL
cmp_ok($node->engine_status('queries'), '>', $answered, 'a subquery comes to be offloaded midway');

$node->sql('CREATE TABLE larger AS SELECT a FROM large, generate_series(1, 3); VACUUM (ANALYZE) larger');

sub why
{
	return $node->sql(<<~"SQL");
		SET gpuq6.mode = auto;
		SET max_parallel_workers_per_gather = 2;
		SELECT gpuq6_why('SELECT DISTINCT ON (a) a FROM larger WHERE a $_[0] (SELECT max(a) FROM large)')
		SQL
}
like(why('NOT IN'), qr/no longer be scanned in parallel/, 'a larger scan keeps its workers');
is(why('<'), 'offloaded', '... which a scalar subquery does not cost it');
is($node->sql(<<~'SQL'), 'offloaded', 'a smaller one gives way');
	SET gpuq6.mode = auto;
	SET max_parallel_workers_per_gather = 2;
	SET min_parallel_table_scan_size = 8;
	SELECT gpuq6_why('SELECT * FROM large JOIN (SELECT a, count(*) FROM larger GROUP BY a) counts USING (a)')
	SQL

# The kernel cannot hold NaN.
my $faulty = 'SELECT sum(price) FROM large';

repeat_until($faulty, sub { ($_[0]{Fallback} // '') =~ /NaN/ }, 'a query faults');

my @scans = map { scan($faulty) } 1 .. 12;
my $nskipped = grep { $_->{Fallback} =~ /could not answer this query recently/ } @scans;

cmp_ok($nskipped, '>=', 9, '... and is then seldom tried');
is(scalar(grep { $_->{Answer} ne '(NaN)' } @scans), 0, '... and always right');
ok(is_answered(scan($query)), 'other queries on the table are offloaded');

$node->sql('DELETE FROM large WHERE id = 0');
repeat_until($faulty, \&is_answered, 'it is offloaded once the cause is gone');

$session->quit;

done_testing();

# gpuq6_cache, gpuq6_prewarm() and gpuq6_evict().

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use Test::More;

my $node = Gpuq6::Node->create('main');
my $query = 'SELECT count(*), sum(a) FROM items';
my $columns = q{
	SELECT string_agg(format('%s.%s', relation, column_name), ' ' ORDER BY relation, column_name)
	FROM gpuq6_cache};

sub as_role
{
	my ($role, $sql) = @_;

	return $node->sql("SET ROLE $role; $sql");
}

sub prints
{
	my ($sql, $expected, $messages, $name) = @_;
	my (undef, $stdout, $stderr) = $node->psql('postgres', $sql);
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	is($stdout, $expected, $name) if defined $expected;
	like($stderr, $messages, defined $expected ? '... with the right messages' : $name);
	return;
}

sub fails
{
	my ($sql, $message) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return prints($sql, undef, qr/ERROR:  .*\Q$message/, "$sql fails");
}

$node->create_table('items', 10);
$node->sql(<<~'SQL');
	CREATE ROLE owner;
	CREATE ROLE reader;
	CREATE ROLE reader_of_a;
	CREATE ROLE stranger;
	ALTER TABLE items OWNER TO owner;
	GRANT SELECT ON items TO reader;
	GRANT SELECT (a) ON items TO reader_of_a;
	SQL

# Loading and evicting.
is($node->sql($columns), '', 'nothing is resident at first');
prints("SELECT gpuq6_prewarm('items', '{a,a}')", 10, qr/\A\z/, 'prewarming returns the pages');
is($node->sql('SELECT relation, column_name, bytes > 171, share, hits FROM gpuq6_cache'),
	'items|a|t|1|0', 'the view has the column');
$node->pages_are($query, 10, 0, 'a query uses it');
is($node->sql('SELECT hits FROM gpuq6_cache'), 1, '... which counts as a hit');

is($node->sql("SELECT gpuq6_prewarm('items')"), 10, 'prewarming takes all columns by default');
is($node->sql($columns), 'items.a items.b items.id', '... and the view has them');
cmp_ok(abs($node->sql('SELECT sum(bytes) FROM gpuq6_cache') - $node->engine_status('memory_used')),
	'<', 3, 'their sizes add up to the memory used');

$node->sql("SELECT gpuq6_evict('items'), gpuq6_evict('items')");
is($node->sql($columns), '', 'evicting empties the view');
is($node->engine_status('memory_used'), 0, '... and frees the memory');
$node->pages_are($query, 0, 10, '... and the next query reads the table');

my $writer = $node->background_psql('postgres');

$writer->query_safe("SELECT gpuq6_evict('items'); BEGIN; DELETE FROM items WHERE id IN (0, 20)");
prints("SELECT gpuq6_prewarm('items')", 8,
	qr/NOTICE:  8 of the 10 pages of "items" are resident\nHINT: .*being written/,
	'prewarming leaves out the pages of an open transaction');
is($node->sql('SELECT DISTINCT share FROM gpuq6_cache'), 0.8, 'the view gives the share');
$node->pages_are($query, 8, 2, 'a query reads the others');
$writer->query_safe('COMMIT');
$writer->quit;
prints("SELECT gpuq6_prewarm('items')", 10, qr/\A\z/, 'prewarming takes them in after its commit');

# Privileges.
is(as_role('reader', $columns), 'items.a items.b items.id', 'a reader sees the columns');
is(as_role('reader_of_a', $columns), 'items.a', 'a reader of one column sees that one');
is(as_role('stranger', $columns), '', 'a stranger sees none');

is(as_role('reader', "SELECT gpuq6_prewarm('items')"), 10, 'a reader may prewarm');
is(as_role('reader_of_a', "SELECT gpuq6_prewarm('items', '{a}')"), 10, '... or just its column');
fails("SET ROLE reader_of_a; SELECT gpuq6_prewarm('items', '{a,b}')", 'permission denied');
fails("SET ROLE reader_of_a; SELECT gpuq6_prewarm('items')", 'permission denied');
fails("SET ROLE stranger; SELECT gpuq6_prewarm('items', '{}')", 'permission denied');
fails("SET ROLE stranger; SET gpuq6.mode = require; $query", 'permission denied');
fails("SET ROLE reader; SELECT gpuq6_evict('items')", 'must be owner of table items');

$node->sql(<<~'SQL');
	ALTER TABLE items ENABLE ROW LEVEL SECURITY;
	CREATE POLICY few ON items USING (id < 30);
	SQL
is(as_role('reader', $columns), '', 'row security hides the columns');
is(as_role('reader', "SET row_security = off; $columns"), '', '... also when it is off');
is(as_role('owner', $columns), 'items.a items.b items.id', '... but not from the owner');
$node->pages_are($query, 10, 0, 'it applies to resident rows',
	extra_params => [ '--dbname', $node->connstr('postgres') . " options='-c role=reader'" ]);

as_role('owner', "SELECT gpuq6_evict('items')");
is($node->sql($columns), '', 'the owner may evict');

# The view has only the columns that exist, in this database.
$node->sql("SELECT gpuq6_prewarm('items'); ALTER TABLE items DROP b");
is($node->sql($columns), 'items.a items.id', 'a dropped column leaves the view');
$node->sql('CREATE DATABASE twin TEMPLATE postgres');
is($node->sql($columns, dbname => 'twin'), '', 'a copy of the database has nothing resident');
$node->sql("SELECT gpuq6_evict('items')", dbname => 'twin');
$node->pages_are($query, 10, 0, '... and cannot evict from the original');

# Odd and bad input.
$node->sql(<<~'SQL');
	CREATE TABLE empty (a int, note text);
	CREATE UNLOGGED TABLE unlogged (a int);
	CREATE TABLE parted (a int) PARTITION BY RANGE (a);
	CREATE VIEW seen AS TABLE empty;
	CREATE MATERIALIZED VIEW unfilled AS TABLE empty WITH NO DATA;
	CREATE INDEX by_a ON empty (a);
	SQL
prints("SELECT gpuq6_prewarm('empty')", 0, qr/\A\z/, 'an empty table has no pages');
prints("SELECT gpuq6_prewarm('parted')", 0, qr/\A\z/, '... nor has one without partitions');
is($node->sql("SELECT gpuq6_prewarm('items', '{}')"), 10, 'no columns will do, for count(*)');
is($node->sql('SELECT gpuq6_prewarm(NULL) IS NULL, gpuq6_evict(NULL) IS NULL'),
	't|t', 'a null table gives null');

fails("SELECT gpuq6_prewarm('items', '{$_}')", "has no stored column \"$_\"")
  for 'b', 'ctid', 'A', 'a' x 100;
fails("SELECT gpuq6_prewarm('items', '{a,NULL}')", 'null array element');
fails("SELECT gpuq6_prewarm('$_')", 'only heap tables') for 'seen', 'by_a';
fails("SELECT gpuq6_prewarm('pg_class')", 'system catalogs');
fails("SELECT gpuq6_prewarm('unfilled')", 'has not been populated');
fails("SELECT gpuq6_prewarm('unlogged')", 'unlogged');
fails("BEGIN; TRUNCATE items; SELECT gpuq6_prewarm('items')", 'new in this transaction');
fails("SET ROLE reader; SELECT $_(4000000000)", 'relation with OID 4000000000')
  for 'gpuq6_prewarm', 'gpuq6_evict';

$node->create_table('strict', 3);
is($node->sql("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT gpuq6_prewarm('strict')"),
	3, 'a serializable transaction can prewarm');

done_testing();

# Queries that are large enough to run in parts, side by side on the cpu device.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use Test::More;

my $node = Gpuq6::Node->create('main', conf => "gpuq6.cpu_threads = 5\nwork_mem = 64MB\njit = off");

$node->sql(<<~'SQL');
	CREATE UNLOGGED TABLE numbers AS SELECT i, i * 7919::bigint % 300007 AS k FROM generate_series(1, 700000) i;
	CREATE TABLE items AS
	SELECT i AS id, k::int, nullif(i % 11, 3) AS few, CASE WHEN i % 3 = 0 THEN 0 ELSE k END AS skewed,
		k * 1000000000007 AS wide, (k - 150000) * 1e28::numeric(30) AS huge, (k % 64)::float8 AS f
	FROM numbers;
	CREATE TABLE others AS SELECT k / 2 AS k, i % 5 AS w FROM numbers WHERE i <= 400000;
	VACUUM (ANALYZE) items, others;
	DELETE FROM items WHERE id % 20000 = 0;
	SQL
$node->sql("SELECT gpuq6_prewarm('items'), gpuq6_prewarm('others')");

my $cells = 'count(*), count(few), sum(k), sum(wide), sum(huge), min(few), max(wide), min(huge), sum(f), bit_or(k)';
my %queries = (
	'no groups' => "SELECT $cells FROM items WHERE k > 9",
	'few rows' => "SELECT $cells FROM items WHERE k < 900",
	'few groups' => "SELECT few, $cells FROM items GROUP BY 1",
	'a place for each group' => "SELECT k % 5000, $cells FROM items GROUP BY 1",
	'many groups, and one large' => "SELECT skewed, $cells FROM items GROUP BY 1",
	'hashed groups of wide keys' => 'SELECT wide, huge, count(*), sum(f), max(id) FROM items GROUP BY 1, 2',
	'more groups than expected' => 'SELECT wide + few, count(*) FROM items WHERE k % 1 = 0 GROUP BY 1',
	'a set' => 'SELECT few, count(DISTINCT k), count(DISTINCT wide) FROM items GROUP BY 1',
	'the first groups' => 'SELECT k, sum(id) FROM items GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20',
	'some groups' => 'SELECT k, sum(id) FROM items GROUP BY 1 HAVING sum(id) > 1300000',
	'grouping sets' => 'SELECT k, few, count(*) FROM items GROUP BY ROLLUP (1, 2)',
	'a side with runs' => 'SELECT w, count(*), sum(id) FROM items JOIN others USING (k) GROUP BY 1',
	'a hashed side' => 'SELECT count(*), sum(b.id) FROM items a JOIN items b USING (wide)',
	'a side of groups' =>
	  'SELECT n, count(*) FROM (SELECT k, count(*) n FROM items GROUP BY 1) g JOIN others USING (k) GROUP BY 1');

for my $name (sort keys %queries)
{
	$node->same_as_stock("SELECT md5(string_agg(q::text, '' ORDER BY q::text)) FROM ($queries{$name}) q",
		$name, mode => 'force');
}
is($node->engine_status('queries, fallbacks'), keys(%queries) . '|0', 'the engine answered each');

my (undef, undef, $error) =
  $node->psql('postgres', 'SET gpuq6.mode = require; SELECT few, sum(100 / (id - 650001)) FROM items GROUP BY 1');

like($error, qr/a divisor is zero/, "one part's fault is the query's");
ok($node->poll_query_until('postgres', 'SELECT work_memory_used = 0 FROM gpuq6_status'),
	'all their memory is given back');

done_testing();

# A join with so many matches that even a GPU takes it in several parts.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use Test::More;

my $node = Gpuq6::Node->create('main', conf => 'gpuq6.expansion = loop');

$node->sql(<<~'SQL');
	CREATE TABLE items WITH (fillfactor = 20) AS
	SELECT i % 10 AS k, i % 7 AS a FROM generate_series(1, 200000) i;
	CREATE TABLE fans AS SELECT i % 10 AS k, i % 3 AS b FROM generate_series(1, 10000) i;
	ANALYZE items, fans;
	SQL

is( $node->answer('require', 'SELECT a, b, count(*) FROM items JOIN fans USING (k) GROUP BY 1, 2 ORDER BY 1, 2'),
	$node->answer('off', <<~'SQL'), '200 million matches');
	SELECT a, b, sum(m * n)
	FROM (SELECT k, a, count(*) m FROM items GROUP BY 1, 2) i
	JOIN (SELECT k, b, count(*) n FROM fans GROUP BY 1, 2) f USING (k)
	GROUP BY 1, 2 ORDER BY 1, 2
	SQL

done_testing();

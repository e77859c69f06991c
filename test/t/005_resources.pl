# Running short of worker slots and of staging memory.
use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = Gpuq6::Node->create('main',
	conf => "max_worker_processes = 1\nmax_logical_replication_workers = 0\ngpuq6.staging_size = 1MB");
my $query = 'SELECT count(*), sum(a), min(b), max(a - b) FROM pages';

# Eight segments, each of which takes more than half of the staging memory.
$node->sql(<<'SQL');
CREATE TABLE pages (a bigint, b bigint) WITH (fillfactor = 20);
INSERT INTO pages SELECT i * 1000000007::bigint, i * -999999937::bigint FROM generate_series(1, 300000) i;
CREATE TABLE dense AS SELECT * FROM pages;
SQL

is($node->explain($query)->{'Loaders Launched'}, 0, 'the supervisor has the only slot');
$node->same_as_stock($query, 'so the leader loads alone');

$node->append_conf('postgresql.conf', 'max_worker_processes = 8');
$node->restart;
my $scan = $node->explain($query);
cmp_ok($scan->{'Loaders Launched'}, '>', 0, 'with more slots there are loaders');
cmp_ok($scan->{'Bytes Copied'}, '>', 4 << 20, 'which copy far more than the staging memory holds');
$node->same_as_stock($query, 'by taking turns');
$node->sql('VACUUM pages');
$node->same_as_stock($query, 'also to make the columns resident');

(my $dense = $query) =~ s/pages/dense/;
like($node->explain($dense, mode => 'force')->{Fallback},
	qr/exceeds gpuq6.staging_size/, 'a segment that can never fit falls back');
$node->configure('gpuq6.staging_size' => '8MB');
$node->same_as_stock($dense, 'until a reload makes room');

$node->append_conf('postgresql.conf', 'max_worker_processes = 0');
$node->restart;
like($node->engine_status('state, reason'), qr/^failed\|.*max_worker_processes/, 'with no slot, the status says so');
is($node->answer('force', $query), $node->answer('off', $query), 'and queries are answered');

done_testing();

# Memory is not held for what is gone, nor twice for the same rows.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use Test::More;

my $node = Gpuq6::Node->create('main');
my $query = 'SELECT count(*), sum(a) FROM items';

$node->create_table('items', 10);
$node->scan($query);

my $one_table = $node->engine_status('memory_used');
my @sessions = map { $node->background_psql('postgres') } 1 .. 3;

$node->sql("SELECT gpuq6_evict('items')");
$node->with_engine_paused(sub { $node->start_scan($_, $query) for @sessions });
for my $session (@sessions)
{
	my $scan = $node->finish_scan($session);

	is($scan->{Answer}, $scan->{'Stock Answer'}, 'a connection misses the segment with others');
	$session->quit;
}
is($node->engine_status('memory_used'), $one_table, '... and it is kept once');

for my $id (1 .. 3)
{
	$node->sql("UPDATE items SET a = 1 WHERE id = $id; VACUUM items");
	$node->scan($query);
}
is($node->engine_status('memory_used'), $one_table, 'a new version replaces the old');

# The engine looks for files that are gone every two seconds, so all share one wait.
my %commands = (
	dropped => 'DROP TABLE dropped',
	truncated => 'TRUNCATE truncated',
	rewritten => 'VACUUM FULL rewritten',
	retyped => 'ALTER TABLE retyped ALTER a TYPE bigint',
	emptied => 'DELETE FROM emptied; VACUUM emptied');

$node->sql('CREATE DATABASE doomed TEMPLATE postgres');
$node->sql("SELECT gpuq6_prewarm('items', '{a}')", dbname => 'doomed');
for my $table (sort keys %commands)
{
	$node->create_table($table, 10);
	$node->sql("SELECT gpuq6_prewarm('$table', '{a}')");
}
is($node->engine_status('memory_used'), 7 * $one_table, 'seven tables are resident');

# These connections do not load the library.
{
	local $ENV{PGOPTIONS} = '-c session_preload_libraries=';

	$node->sql($_) for values(%commands), 'DROP DATABASE doomed';
	$node->sql('BEGIN; DROP TABLE items; ROLLBACK');
}
ok($node->poll_query_until('postgres', 'SELECT memory_used FROM gpuq6_status', $one_table),
	'those that are dropped, emptied or rewritten give their memory back');
$node->pages_are($query, 10, 0, 'one whose DROP was rolled back stays');

done_testing();

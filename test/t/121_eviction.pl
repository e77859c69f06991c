# What stays resident under gpuq6.memory_limit.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use Test::More;

my $segment = 1021;
my $npages = 4 * $segment;

# With several loaders, it would be chance which segments come first.
my $node = Gpuq6::Node->create('main', conf => 'gpuq6.max_loaders = 0');
my ($first, $second) = map { "SELECT count(*), sum(a) FROM $_" } 'first', 'second';

$node->create_table($_, $npages) for 'first', 'second';
$node->scan($first);

my $segment_kb = $node->engine_status('memory_used') / 4 / 1024;

sub limit_to_segments
{
	$node->configure('gpuq6.memory_limit' => int(($_[0] + 0.2) * $segment_kb) . 'kB');
	return;
}

sub keeps
{
	my ($query, $nsegments, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return $node->pages_are($query, $nsegments * $segment, (4 - $nsegments) * $segment, $name);
}

sub is_within_limit
{
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return is($node->engine_status('memory_used <= memory_limit'), 't', '... within the limit');
}

limit_to_segments(2);
is_within_limit();
keeps($first, 2, 'lowering the limit evicts no more than it must');

$node->sql("SELECT gpuq6_evict('first')");
keeps($first, 0, 'a table larger than the limit is read');
keeps($first, 2, "... and keeps the same part, $_") for 'once', 'twice', 'three times';
is_within_limit();
is($node->sql('SELECT share FROM gpuq6_cache'), 0.5, '... which the view shows');

my (undef, $resident, $notice) = $node->psql('postgres', "SELECT gpuq6_prewarm('first', '{a}')");

is($resident, 2 * $segment, 'prewarming stops at the limit');
like($notice, qr/HINT:  Raise gpuq6.memory_limit/, '... and says so');

limit_to_segments(6);
$node->scan($_) for $first, $second, $first, $second;

my @kept = map { $node->scan($_)->{'Pages Resident'} / $segment } $first, $second;

is($kept[0] + $kept[1], 6, 'two tables that are queried in turn fill the memory');
for (1 .. 2)
{
	keeps($first, $kept[0], '... and the first keeps its part');
	keeps($second, $kept[1], '... as does the second');
}
is_within_limit();

$node->scan($first) for 1 .. 2;
keeps($first, 4, 'a table displaces one that is no longer queried');
keeps($second, 2, '... which keeps the rest');

$node->scan($first);
is($node->sql("SELECT gpuq6_prewarm('second', '{a}')"), $npages, 'prewarming displaces one in use');
is_within_limit();

limit_to_segments(4);
$node->scan('SELECT count(*), sum(b) FROM second') for 1 .. 2;
keeps('SELECT count(*), sum(b) FROM second', 4, 'a column displaces another of its table');
is_within_limit();

$node->configure('gpuq6.memory_limit' => 0);
is($node->engine_status('memory_used'), 0, 'a limit of zero evicts everything');
keeps($first, 0, "... and tables are streamed $_") for 'once', 'again';

done_testing();

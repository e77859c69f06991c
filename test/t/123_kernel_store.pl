# Compiled kernels are shared, and kept on disk across restarts.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use List::Util qw(sum);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = Gpuq6::Node->create('main');
my $directory = $node->data_dir . '/pgsql_tmp_gpuq6/kernels';

# A kernel for one of these would run on the arguments of any other.
my @queries = map { "SELECT $_ FROM items WHERE b < 50" }
  ('sum(a)', 'min(a)', 'max(a)', 'sum(a + b)', 'sum(a - b)');

sub compiles
{
	my ($query, $count, $name) = @_;
	my $scan = $node->scan($query);
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return is("$scan->{Answer}, $scan->{'Kernels Compiled'} compiled",
		"$scan->{'Stock Answer'}, $count compiled", $name);
}

sub overwrite
{
	my ($path, $content) = @_;

	open my $file, '>:raw', $path or die "could not open $path: $!";
	print $file $content;
	close $file or die "could not write $path: $!";
	return;
}

$node->create_table('items', 10);

my (@paths, %seen);

for my $query (@queries)
{
	compiles($query, 1, "a new shape is compiled: $query");
	push @paths, grep { !$seen{$_}++ } glob "$directory/*";
}
is(scalar @paths, scalar @queries, 'each has a file');
compiles($queries[0] =~ s/50/60/r, 0, 'another constant needs no other kernel');

$node->stop;

my @contents = map { slurp_file($_) } @paths;
my $garbled = $contents[2];

substr($garbled, -length($garbled) / 4, 1) ^= "\x01";
overwrite($paths[1], substr($contents[1], 0, length($contents[1]) / 2));
overwrite($paths[2], $garbled);
overwrite($paths[3], $contents[4]);
overwrite($paths[4], '');
$node->start;

compiles($queries[0], 0, 'a known shape is not compiled after a restart');
compiles($queries[1], 1, 'a truncated file is ignored');
compiles($queries[2], 1, 'a file with a wrong bit is ignored');
compiles($queries[3], 1, "another kernel's file is ignored");
compiles($queries[4], 1, 'an empty file is ignored');

$node->restart;
compiles($_, 0, 'a damaged file has been replaced') for @queries[ 1 .. 4 ];

my @sessions = map { $node->background_psql('postgres') } 1 .. 3;

$node->with_engine_paused(
	sub { $node->start_scan($_, 'SELECT max(a * b) FROM items') for @sessions });

my @scans = map { $node->finish_scan($_) } @sessions;

is($_->{Answer}, $_->{'Stock Answer'}, 'a connection asks for a shape with others') for @scans;
is(sum(map { $_->{'Kernels Compiled'} } @scans), 1, '... and it is compiled once');
$_->quit for @sessions;

my $old = "$directory/old";

overwrite($old, '');
truncate $old, 128 << 20 or die "could not extend $old: $!";
utime 0, 0, $old;
compiles('SELECT sum(a * b) FROM items', 1, 'a kernel takes the directory over its bound');
$node->wait_for('the old file to go', sub { !-e $old });
ok(-e $paths[0], '... and only the oldest file goes');

rename $directory, "$directory.moved" or die "could not move $directory: $!";
overwrite($directory, '');
compiles('SELECT min(a * b) FROM items', 1, 'a kernel that cannot be saved still runs');

done_testing();

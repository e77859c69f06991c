# Queries that wait for a compiler must not hold up those that need none.
use strict;
use warnings FATAL => 'all';

use Cwd qw(abs_path);
use Fcntl qw(:flock);
use Gpuq6::Node;
use PostgreSQL::Test::Utils;
use Test::More;

# The server finds a compiler that waits while the gate is locked.
my $directory = abs_path(PostgreSQL::Test::Utils::tempdir());
my $gate = "$directory/gate";

append_to_file("$directory/cc", qq{#!/bin/sh\nflock -s '$gate' true\nPATH='$ENV{PATH}' exec cc "\$@"\n});
chmod 0755, "$directory/cc";
$ENV{PATH} = "$directory:$ENV{PATH}";
$ENV{GPUQ6_TEST_DEVICE} = 'cpu';

my $node = Gpuq6::Node->create('main', conf => "gpuq6.cpu_threads = 1\ngpuq6.staging_size = 1MB");

$node->create_table('items', 10);
$node->create_table('streamed', 8 * 1021, kind => 'UNLOGGED');
$node->same_as_stock("SELECT sum(a) FROM $_", "a kernel for $_ is compiled") for qw(items streamed);

open my $lock, '>', $gate or die "could not open $gate: $!";
flock $lock, LOCK_EX or die "could not lock $gate: $!";

# More shapes than the engine has threads, each with more rows than fit the staging memory.
my @stalled = map { 'SELECT max(id' . (' + a + b' x $_) . ') FROM streamed' } 1 .. 8;

for my $query (@stalled)
{
	my (undef, undef, $stderr) =
	  $node->psql('postgres', "SET gpuq6.mode = require; SET statement_timeout = 200; $query");

	like($stderr, qr/statement timeout/, 'a query gives up waiting for its kernel');
}

$node->same_as_stock('SELECT sum(a) FROM items', 'a resident query is answered meanwhile');
$node->same_as_stock('SELECT sum(a) FROM streamed', '... and so is one that needs staging memory');

close $lock;
$node->same_as_stock($stalled[-1], 'the last of the waiting kernels is built in the end');

done_testing();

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

append_to_file("$directory/cc", qq{#!/bin/sh\nflock -n -s '$gate' true || touch '$gate.reached'\nflock -s '$gate' true\nPATH='$ENV{PATH}' exec cc "\$@"\n});
chmod 0755, "$directory/cc";
$ENV{PATH} = "$directory:$ENV{PATH}";
$ENV{GPUQ6_TEST_DEVICE} = 'cpu';

my $node = Gpuq6::Node->create('main', conf => "gpuq6.cpu_threads = 1\ngpuq6.staging_size = 1MB");

$node->create_table('items', 10);
$node->create_table('streamed', 8 * 1021, kind => 'UNLOGGED');
$node->same_as_stock("SELECT sum(a) FROM $_", "a kernel for $_ is compiled") for qw(items streamed);

# Its scan ends in the only seat, and its ranking then needs a kernel.
my $grouping = 'SELECT i / 2, sum(i) FROM many GROUP BY 1';
my $long = 'SELECT i % 1000, sum(100000000 / i) FROM many GROUP BY 1';

$node->sql('CREATE TABLE many AS SELECT generate_series(1, 2000000) i; ANALYZE many');
$node->explain($_) for ($grouping, $long) x 2;

open my $lock, '>', $gate or die "could not open $gate: $!";
flock $lock, LOCK_EX or die "could not lock $gate: $!";

my $session = $node->background_psql('postgres');

$session->query_until(qr/sent/, "SET gpuq6.mode = require;\n\\echo sent\n$grouping ORDER BY 2 DESC LIMIT 1;\n");
$node->wait_for('the compiler', sub { -e "$gate.reached" });
$node->same_as_stock($long, 'a long query is answered while another waits for its last kernel');

# More shapes than the engine has threads, each with more rows than fit the staging memory.
my @stalled = map { 'SELECT max(id' . (' + a + b' x $_) . ') FROM streamed' } 1 .. 11;

for my $query (@stalled)
{
	my (undef, undef, $stderr) =
	  $node->psql('postgres', "SET gpuq6.mode = require; SET statement_timeout = 200; $query");

	like($stderr, qr/statement timeout/, 'a query gives up waiting for its kernel');
}

$node->same_as_stock('SELECT sum(a) FROM items', 'a resident query is answered meanwhile');
$node->same_as_stock('SELECT sum(a) FROM streamed', '... and so is one that needs staging memory');

close $lock;
$session->quit;
$node->same_as_stock($stalled[-1], 'the last of the waiting kernels is built in the end');

done_testing();

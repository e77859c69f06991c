# The example in docs/cubes.md gives what it says, on the device.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = Gpuq6::Node->create('main');
my ($tables, $query, $result) = slurp_file('docs/cubes.md') =~ /^```\w*\n(.*?)^```$/msg;
my (undef, undef, @rows) = split /\n/, $result =~ s/ //gr;

$node->sql($tables);
is($node->sql("SET gpuq6.mode = $_; $query"), join("\n", @rows), "the result under $_") for qw(off require);

done_testing();

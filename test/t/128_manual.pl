# The examples in the README and in docs/cubes.md do what they say.  Those of docs/hpcg.md
# and docs/scaling.md have tests of their own.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = Gpuq6::Node->create('main');
my ($tables, $query, $result) = slurp_file('docs/cubes.md') =~ /^```\w*\n(.*?)^```$/msg;
my (undef, undef, @rows) = split /\n/, $result =~ s/ //gr;

$node->sql($tables);
is($node->sql("SET gpuq6.mode = $_; $query"), join("\n", @rows), "the cube under $_") for qw(off require);

my ($first_steps) = slurp_file('README.md') =~ /^```sql\n(.*?)^```$/ms;
my ($explain) = $first_steps =~ /^(EXPLAIN.*?;)/ms;

$node->sql('CREATE DATABASE newcomer; ALTER DATABASE newcomer SET gpuq6.mode = auto');
like($node->sql($first_steps =~ s/\b10000000\b/500000/r, dbname => 'newcomer'),
	qr/Custom Scan \(GpuAggScan\).*^ready\|/ms, 'the first query has the plan');
ok($node->wait_for('its columns', sub { $node->sql($explain, dbname => 'newcomer') !~ /Fallback|Pages Read: [1-9]/ }),
	'... and comes to read no page');

done_testing();

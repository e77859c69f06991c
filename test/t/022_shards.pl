# The setup and the queries of docs/scaling.md, on two shards and a coordinator.
use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use PostgreSQL::Test::Utils;
use Test::More;

my ($setup, $q6, $q1) = slurp_file('docs/scaling.md') =~ /^```sql\n(.*?)^```$/msg;
my ($columns) = $setup =~ /CREATE TABLE lineitem (\(.*?^\))/ms;
my @shards = map { Gpuq6::Node->create("shard$_", conf => 'gpuq6.mode = require') } 0, 1;
my $coordinator = Gpuq6::Node->create('coordinator', conf => 'gpuq6.mode = auto');
my $rows = <<'SQL';
SELECT i, 1 + i % 50, 900 + i % 9973 / 7.0, i % 11 / 100.0, i % 9 / 100.0,
       substr('ANR', 1 + i % 3, 1), substr('FO', 1 + i / 7 % 2, 1), date '1992-01-01' + i % 2526
FROM generate_series(1, 200000) i
SQL
my %standard = (
	Q6 => [ $q6, 1, <<~'SQL' ],
		SELECT sum(l_extendedprice * l_discount) FROM whole
		WHERE l_shipdate >= '1994-01-01' AND l_shipdate < '1995-01-01' AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24
		SQL
	Q1 => [ $q1, 6, <<~'SQL' ]);
		SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice), sum(l_extendedprice * (1 - l_discount)),
			sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)), avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
		FROM whole WHERE l_shipdate <= '1998-09-02' GROUP BY 1, 2 ORDER BY 1, 2
		SQL

for my $number (0, 1)
{
	my $shard = $shards[$number];

	$shard->sql("CREATE TABLE lineitem $columns; INSERT INTO lineitem $rows WHERE i % 2 = $number; ANALYZE lineitem");
	$setup =~ s/host 'shard$number'/host '@{[ $shard->host ]}', port '@{[ $shard->port ]}', dbname 'postgres'/;
}
$coordinator->sql("$setup; CREATE TABLE whole $columns; INSERT INTO whole $rows");

sub count_answers
{
	return join ' ', map { $_->engine_status('queries') } @shards;
}

for my $statistics ('without', 'with')
{
	for my $name (sort keys %standard)
	{
		my ($query, $ngroups, $plain) = @{ $standard{$name} };
		my $expected = count_answers() =~ s/(\d+)/$1 + 1/ger;

		is($coordinator->sql($query), $coordinator->answer('off', $plain), "$name $statistics statistics");
		is(count_answers(), $expected, '... is aggregated by the engine of each shard');
		like($coordinator->sql("EXPLAIN (ANALYZE, COSTS off, TIMING off) $query"),
			qr/(Async Foreign Scan \(actual rows=$ngroups\b.*?){2}/s, '... side by side, and only their groups travel');
	}
	$coordinator->sql('ANALYZE lineitem');
}

my ($inner) = $q1 =~ /FROM \((.*)\) AS shards/s;
like(
	$coordinator->sql("CREATE VIEW partial AS $inner; EXPLAIN VERBOSE SELECT sum(n) FROM partial WHERE l_returnflag = 'A'"),
	qr/(Remote SQL: .*count\(\*\).*l_returnflag = 'A'.*GROUP BY.*){2}/s, 'a view takes a condition to the shards');

# The cursor in which a query arrives does not put auto off.
$_->configure('gpuq6.mode' => 'auto') for @shards;
my $expected = count_answers() =~ s/(\d+)/$1 + 2/ger;
$coordinator->sql($_) for $q6, $q1;
is(count_answers(), $expected, 'the shards choose their engines by themselves');

done_testing();

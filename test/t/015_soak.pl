# Many queries, while the engine is killed again and again.  GPUQ6_SOAK_QUERIES says how
# many, and there is a kill for each thousand.
use strict;
use warnings FATAL => 'all';

use Gpuq6::Faults;
use List::Util qw(max min);
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(usleep);

my $nqueries = $ENV{GPUQ6_SOAK_QUERIES} // 20000;
my $node = Gpuq6::Faults->create('main');
my (%samples, $nkills);

sub private_kb
{
	my ($pid) = @_;

	return (slurp_file("/proc/$pid/status") =~ /^RssAnon:\s+(\d+)/m)[0];
}

$node->settle;

my $supervisor = $node->supervisor_pid;
my $monitor = $node->background_psql('postgres');
$monitor->set_query_timer_restart;
my $count = 'SELECT queries + fallbacks FROM gpuq6_status';
my $start = $monitor->query_safe($count);

# Each client has some to spare, so that all are there for the last sample.
my $load = $node->start_load(transactions => int($nqueries / 3) + 500);

for ($nkills = 0; $nkills < $nqueries / 1000; $nkills++)
{
	usleep(20_000) while $monitor->query_safe($count) < $start + 1000 * ($nkills + 1) && $load->{process}->pumpable;

	my $engine = $monitor->query_safe('SELECT engine_pid FROM gpuq6_status');
	my @backends = split /\n/, $monitor->query_safe("SELECT pid FROM pg_stat_activity WHERE application_name ~ 'soak' AND query ~ '^(CALL|SET)'");

	push @{ $samples{engine} }, private_kb($engine);
	push @{ $samples{supervisor} }, private_kb($supervisor);
	push @{ $samples{backends} }, max(0, map { eval { private_kb($_) } // 0 } @backends);
	kill 'KILL', $engine;
	$node->wait_for('the engine to be gone', sub { !kill 0, $engine });

	# This skips the pause.
	$node->wait_for('the next', sub { kill 'HUP', $supervisor; $monitor->query_safe('SELECT state FROM gpuq6_status') eq 'ready' });
}
$node->pgbench_succeeds($load, "$nqueries queries have the right answers, with $nkills kills");
cmp_ok($monitor->query_safe('SELECT queries FROM gpuq6_status'), '>', 0.8 * $nqueries, 'the engine gave most of them');
$monitor->quit;

for my $process (sort keys %samples)
{
	my @kb = @{ $samples{$process} };
	my ($early, $late) = (max(@kb[ 0 .. $#kb / 2 ]), min(@kb[ $#kb - $#kb / 4 .. $#kb ]));

	note "$process, in kB: @kb";
	cmp_ok($late, '<=', 1.05 * $early, "the memory of the $process does not grow");
}
$node->nothing_is_left;
ok(!$node->log_contains('terminating any other active'), 'the server did not restart');

done_testing();

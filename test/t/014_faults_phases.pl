# At each message of a query, under load: the backend is cancelled or terminated, the
# message is damaged, or the engine dies.
use strict;
use warnings FATAL => 'all';

use Gpuq6::Faults;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = Gpuq6::Faults->create('main');
my @requests = qw(QUERY NEXT ENCODE RESERVE SUBMIT FINISH FETCH);
my @replies = qw(OFFER STAGING TASK CODES SLOT RESULT GROUPS);

# Its result takes several messages.
$node->sql('CREATE UNLOGGED TABLE long AS SELECT i, repeat(i::text, 200) AS name FROM generate_series(1, 9000) i');
$node->add_query('long', 'SELECT name, sum(i) FROM long GROUP BY 1');
$node->check_answers('require', 'long');
$node->settle;

# Calls the function with the backend's id while its query is held at the message, and
# returns its error.
sub interrupt
{
	my ($message, $function) = @_;
	my ($output, $errors) = ('', '');

	$node->inject('hold', message => $message);
	my $client = IPC::Run::start(
		[ 'psql', '-XAtq', $node->connstr('postgres'), map { "--command=$_" } 'SELECT pg_backend_pid()',
			'SET gpuq6.mode = force', "CALL check_answer('long')" ],
		'>', \$output, '2>', \$errors);

	$client->pump until $output =~ /\n/;
	$node->wait_for_hits(1);
	$node->wait_until("SELECT wait_event_type = 'Extension' FROM pg_stat_activity WHERE pid = $output");
	$function->($output + 0);
	$node->lift_fault;
	$client->finish;
	return $errors;
}

$node->survives(
	'a backend that is cancelled or terminated',
	sub {
		for my $message (@replies, 'SUBMIT')
		{
			like(interrupt($message, sub { kill 'INT', $_[0] }), qr/^ERROR:  canceling statement/, "cancelled at $message");
			like(interrupt($message, sub { kill 'TERM', $_[0] }), qr/^FATAL:  terminating connection/, "terminated at $message");
		}
	});

$node->survives(
	'damaged messages',
	sub {
		for my $message (@requests, @replies)
		{
			# The type, the size, the checksum, and two places in the rest.
			for my $fault ([ garble => 1 ], [ garble => 52 ], [ garble => 70 ], [ garble => 131 ],
				[ garble => int rand 1e6 ], [ truncate => 5 ], [ truncate => int rand 1e6 ])
			{
				$node->inject($fault->[0], message => $message, argument => $fault->[1]);
				$node->check_answers('force', $message =~ /FETCH|GROUPS/ ? 'long' : 'streamed') until $node->count_hits;
				pass("$message: @$fault");
			}
		}
	},
	log => qr/(damaged|a loader stopped|loaders stopped)/,
	repeats => 1);

$node->survives(
	'an engine that dies',
	sub {
		for my $message (@replies)
		{
			my $engine = $node->engine_status('engine_pid');

			is(interrupt($message, sub { kill 'KILL', $engine }), '', "at $message");
			$node->wait_for('the engine to be gone', sub { !kill 0, $engine });

			# This skips the pause.
			$node->wait_for('the next', sub { $node->reload; $node->engine_status('state') eq 'ready' });
		}
	},
	log => qr/engine failed.*signal 9/,
	repeats => 1);

done_testing();

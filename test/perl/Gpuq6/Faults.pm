# A Gpuq6::Node whose engine can be made to fail, by what is in test/faults.
#
#	my $node = Gpuq6::Faults->create('main');
#	$node->survives('a crash', sub { ... }, log => qr/engine failed/);
#
# It has some tables, and a load of queries that check their own answers.  With the
# option "mock_gpu" its driver is test/faults/driver.c, and otherwise it runs on the
# cpu device if the option "cpu" is set.
package Gpuq6::Faults;

use strict;
use warnings FATAL => 'all';
use parent 'Gpuq6::Node';

use Carp;
use Cwd qw(abs_path);
use PostgreSQL::Test::Utils qw(append_to_file slurp_file);
use Test::More import => [qw(cmp_ok diag is is_deeply like ok subtest)];

my $CONTROL = 'Z32 Z16 i i q';

# Between them they send every type of message.  The first table is never resident.
our %queries = (
	streamed => 'SELECT name, count(*), sum(a) FROM streamed GROUP BY 1',
	total => 'SELECT count(*), sum(a * price), min(b) FROM facts WHERE b < 50',
	lookup => 'SELECT upper(name), count(DISTINCT a) FROM facts GROUP BY 1',
	cube => 'SELECT a % 3, b % 2, avg(price) FROM facts GROUP BY CUBE (1, 2)',
	top => 'SELECT id / 3, sum(price) FROM facts GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 3',
	join => 'SELECT label, sum(price) FROM facts JOIN kinds USING (a) GROUP BY 1');

sub create
{
	my ($class, $name, %options) = @_;
	my $libraries = abs_path('build/faults');

	$ENV{GPUQ6_FAULT_FILE} = abs_path(PostgreSQL::Test::Utils::tempdir()) . '/fault';
	append_to_file($ENV{GPUQ6_FAULT_FILE}, pack $CONTROL, '', '', 0, 0, 0);
	$ENV{LD_PRELOAD} = "$libraries/system.so";
	$ENV{PATH} = abs_path('test/faults') . ":$ENV{PATH}";
	$ENV{GPUQ6_TEST_DEVICE} = 'cpu' if delete $options{cpu};
	@ENV{qw(GPUQ6_TEST_DEVICE LD_LIBRARY_PATH)} = ('auto', "$libraries:" . ($ENV{LD_LIBRARY_PATH} // ''))
	  if delete $options{mock_gpu};
	$options{conf} = "log_statement = none\n" . ($options{conf} // '');

	my $self = $class->SUPER::create($name, %options);

	$self->_create_tables;
	return $self;
}

sub _create_tables
{
	my ($self) = @_;

	$self->sql(<<~'SQL');
		CREATE TABLE facts AS
		SELECT i AS id, i % 97 AS a, i % 89 AS b, (i % 991 / 10.0)::numeric(6, 2) AS price, 'n' || i % 7 AS name
		FROM generate_series(1, 20000) i;
		CREATE UNLOGGED TABLE streamed AS SELECT * FROM facts LIMIT 2000;
		CREATE TABLE kinds AS SELECT i % 80 AS a, 'k' || i % 5 AS label FROM generate_series(1, 100) i;
		VACUUM (ANALYZE);

		CREATE FUNCTION digest_of(query text) RETURNS text LANGUAGE plpgsql AS $$
		DECLARE
			item record;
			total numeric := 0;
		BEGIN
			FOR item IN EXECUTE query LOOP
				total := total + hashtextextended(item::text, 0);
			END LOOP;
			RETURN total;
		END $$;
		CREATE TABLE answers (name text PRIMARY KEY, query text, digest text);
		CREATE PROCEDURE check_answer(which text) LANGUAGE plpgsql AS $$
		BEGIN
			ASSERT (SELECT digest_of(query) = digest FROM answers WHERE name = which), which || ' is wrong';
		END $$;
		SQL
	$self->add_query($_, $queries{$_}) for keys %queries;
	return;
}

# From now on, CALL check_answer('name') fails unless the query has today's answer.
sub add_query
{
	my ($self, $name, $query) = @_;

	$self->sql("INSERT INTO answers VALUES ('$name', \$\$$query\$\$, digest_of(\$\$$query\$\$))");
	return;
}

sub _write_control
{
	my ($offset, $bytes) = @_;

	open my $file, '+<:raw', $ENV{GPUQ6_FAULT_FILE} or croak "could not open the control file: $!";
	sysseek $file, $offset, 0;
	syswrite $file, $bytes;
	return;
}

sub lift_fault
{
	return _write_control(0, pack 'Z32', '');
}

# The options are "message" and "argument".
sub inject
{
	my ($self, $fault, %options) = @_;

	lift_fault();
	_write_control(32, pack 'Z16 i i', $options{message} // '', $options{argument} // 1, 0);
	_write_control(0, pack 'Z32', $fault);
	return;
}

sub count_hits
{
	return (unpack $CONTROL, slurp_file($ENV{GPUQ6_FAULT_FILE}))[3];
}

sub heap_bytes
{
	return (unpack $CONTROL, slurp_file($ENV{GPUQ6_FAULT_FILE}))[4];
}

sub wait_for_hits
{
	my ($self, $count) = @_;

	return $self->wait_for('the fault to strike', sub { count_hits() >= $count });
}

# Runs each of the queries once.
sub check_answers
{
	my ($self, $mode, @names) = @_;

	@names = sort keys %queries unless @names;
	$self->answer($mode, join '; ', map { "CALL check_answer('$_')" } @names);
	return;
}

# Starts clients that run the queries until stop_load(), or so many "transactions".
sub start_load
{
	my ($self, %options) = @_;
	my $end = $options{transactions} ? "--transactions=$options{transactions}" : '--time=3600';
	my @pace = $options{transactions} ? () : '--rate=100';

	return $self->start_pgbench([ '--client=3', $end, @pace ],
		map { [ $_, 1, 'SET gpuq6.mode = force;', "CALL check_answer('$_');" ] } sort keys %queries);
}

sub stop_load
{
	my ($self, $load) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	$load->{process}->kill_kill;
	return is($load->{output}, '', 'every query of the load had the right answer');
}

# Those that run in the data directory, and are no part of PostgreSQL.
sub count_processes
{
	my ($self) = @_;
	my $directory = abs_path($self->data_dir);

	return scalar grep { (readlink "$_/cwd" // '') eq $directory && (readlink "$_/exe" // 'postgres') !~ /postgres$/ }
	  glob '/proc/[0-9]*';
}

# The kinds of files that a process has open, other than kernels, the WAL, the pipes that
# it inherits, and what NVIDIA's driver opens as it likes.  A socket goes by its name.
sub list_descriptors
{
	my ($pid) = @_;
	my %sockets = slurp_file('/proc/net/unix') =~ /^(?:\S+ +){6}(\d+) (\S+)$/mg;
	my @files = map { readlink $_ // () } glob "/proc/$pid/fd/*";
	my $of_driver = (grep { m{^/dev/nvidia} } @files) ? qr/eventfd|nvidia|^@/ : qr/(?!)/;

	return join ' ', sort grep { !/gpuq6-kernel|pg_wal|^pipe|$of_driver/ }
	  map { /^socket:\[(\d+)\]/ && $sockets{$1} || s/:?\[\d+\]//r } @files;
}

sub wait_until_recovered
{
	my ($self) = @_;

	return $self->wait_for('the engine to answer', sub { eval { $self->check_answers('require'); 1 } });
}

# What there is once nothing is resident, seen from a connection that stays meanwhile.
sub _take_stock
{
	my ($self) = @_;
	my $session = $self->background_psql('postgres');

	$session->query_safe("SELECT gpuq6_evict(oid) FROM pg_class WHERE relnamespace = 'public'::regnamespace");

	my ($engine, $memory) = split /\|/,
	  $session->query_safe('SELECT engine_pid, memory_used + host_memory_used + work_memory_used FROM gpuq6_status');
	my $stock = sprintf "%d processes\n%d bytes\nengine: %s\nsupervisor: %s", $self->count_processes, $memory,
	  map { list_descriptors($_) } $engine, $self->parent_of($engine);

	$session->quit;
	return $stock;
}

# Takes note of what the engine holds when all is well.
sub settle
{
	my ($self) = @_;

	$self->check_answers('require') for 1 .. 2;

	# Its own sockets are the listener and its spare, and the session's.
	$self->{at_rest} = $self->wait_for(
		'the engine to tidy up',
		sub {
			my $stock = $self->_take_stock;

			$stock =~ /\A1 processes\n0 bytes\n/ && $stock !~ m{( \S+/socket){4}} && $stock;
		});
	return;
}

# Tests that, with no client, the engine comes to hold just that.
sub nothing_is_left
{
	my ($self) = @_;
	my $stock;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	eval { $self->wait_for('the engine to tidy up', sub { ($stock = $self->_take_stock) eq $self->{at_rest} }) };
	return is($stock, $self->{at_rest}, 'nothing is left behind');
}

# What gpuq6 has logged since that position, other than that its engine is ready.
sub complaints_since
{
	my ($self, $position) = @_;

	return grep { !/engine is ready/ } slurp_file($self->logfile, $position) =~ /LOG:  (gpuq6.*)/g;
}

# Tests all that must hold of a fault, which the function brings about under load.  The
# option "log" is the one line that it is to cause; with "repeats" there may be more such.
sub survives
{
	my ($self, $name, $function, %options) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return subtest $name => sub {
		my $position = -s $self->logfile;
		my $answered = $self->engine_status('queries');
		my $load = $self->start_load;

		$self->wait_until("SELECT queries > $answered + 3 FROM gpuq6_status");
		$function->();
		lift_fault();
		$self->wait_until_recovered;
		$self->stop_load($load);

		my @lines = $self->complaints_since($position);

		like(join('', map { "$_\n" } @lines),
			!$options{log} ? qr/\A\z/ : $options{repeats} ? qr/\A(.*$options{log}.*\n)+\z/ : qr/\A.*$options{log}.*\n\z/,
			'the log says what happened, and no more');
		$self->nothing_is_left;
		ok(!$self->log_contains(qr/terminating any other active/), 'the server did not restart');
	};
}

# Has a new supervisor start an engine, so that earlier failures cause no pause.
sub start_afresh
{
	my ($self) = @_;
	my $engine = $self->engine_status('engine_pid');

	kill 'TERM', $self->supervisor_pid;
	$self->wait_until("SELECT engine_pid <> $engine FROM gpuq6_status");
	return;
}

1;

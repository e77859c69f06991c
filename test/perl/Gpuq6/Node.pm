# A PostgreSQL::Test::Cluster that has gpuq6.
#
#	my $node = Gpuq6::Node->create('main', conf => 'wal_level = minimal');
#	$node->same_as_stock('SELECT sum(a) FROM t', 'a sum');
#	is($node->explain('SELECT sum(a) FROM t')->{'Pages Read'}, 0, 'it is resident');
#
# The device is $ENV{GPUQ6_TEST_DEVICE}, or else a GPU if one is usable, or else
# the cpu device.  gpuq6.mode is "off" unless a test sets it, and autovacuum is
# off, so that only the test decides what is resident and what is all-visible.
# Nothing writes buffers in the background, since VACUUM skips a pinned page.
#
# Methods that run SQL pass further options on to psql(), except for "dbname" and
# "session", which names a background_psql to use instead of a new connection.
package Gpuq6::Node;

use strict;
use warnings FATAL => 'all';
use parent 'PostgreSQL::Test::Cluster';

use Carp;
use IPC::Run ();
use JSON::PP qw(decode_json);
use PostgreSQL::Test::Utils ();
use Test::More import => [qw(diag is ok)];
use Time::HiRes qw(usleep);

# Returns a running node with the extension created in "postgres".  "conf" is
# added to postgresql.conf, and other options go to init().
sub create
{
	my ($class, $name, %options) = @_;
	my $conf = delete $options{conf} // '';
	my $device = $ENV{GPUQ6_TEST_DEVICE};
	my $self = $class->new($name, install_path => delete $options{install_path});

	$self->init(%options);
	$self->append_conf('postgresql.conf', <<~"CONF");
		session_preload_libraries = gpuq6
		gpuq6.device = '@{[ $device || 'auto' ]}'
		gpuq6.mode = off
		gpuq6.host_memory_limit = 0
		gpuq6.engine_timeout = 10min
		gpuq6.staging_size = 64MB
		autovacuum = off
		bgwriter_lru_maxpages = 0
		max_wal_size = 1GB
		$conf
		CONF
	$self->start;
	$self->sql('SET client_min_messages = warning; CREATE EXTENSION gpuq6');
	$self->configure('gpuq6.device' => 'cpu')
	  if !$device && $self->engine_status('state') ne 'ready';
	return $self;
}

# Returns a running hot standby of this node.
sub create_standby
{
	my ($self, $name, %options) = @_;
	my $standby = ref($self)->new($name);

	$self->sql('CREATE TABLE flushed ()');
	$self->backup($name);
	$standby->init_from_backup($self, $name, has_streaming => 1);
	$standby->append_conf('postgresql.conf', $options{conf} // '');
	$standby->start;
	return $standby;
}

# Waits until the standby has all of this node's WAL, which only a commit flushes.
sub replicate
{
	my ($self, $standby) = @_;

	$self->sql('INSERT INTO flushed DEFAULT VALUES');

	my $end = $self->lsn('flush');

	$self->wait_for('the standby',
		sub { $standby->sql("SELECT pg_last_wal_replay_lsn() >= '$end'") eq 't' });
	return;
}

# Returns what the statements print, and dies if one fails.
sub sql
{
	my ($self, $sql, %options) = @_;
	my $dbname = delete $options{dbname} // 'postgres';

	return $options{session}->query_safe($sql) if $options{session};
	return $self->safe_psql($dbname, $sql, %options);
}

# Dies unless the query comes to return true, or the given text.
sub wait_until
{
	my ($self, $query, $expected) = @_;

	$self->poll_query_until('postgres', $query, $expected)
	  or croak "timed out waiting for: $query";
	return;
}

# A column of gpuq6_status, once the engine has tried to start.
sub engine_status
{
	my ($self, $column) = @_;

	return $self->sql("SELECT $column FROM gpuq6_status");
}

# Sets parameters by a reload, and waits until new connections and the engine
# have them.
sub configure
{
	my ($self, %settings) = @_;
	my $loaded_at = $self->sql('SELECT pg_conf_load_time()');

	$self->append_conf('postgresql.conf', "$_ = '$settings{$_}'") for sort keys %settings;
	$self->reload;
	$self->wait_until("SELECT pg_conf_load_time() > '$loaded_at'");
	$self->wait_until("SELECT state <> 'starting' FROM gpuq6_status");
	return;
}

sub _find_scan
{
	my ($plan) = @_;

	return $plan if ($plan->{'Custom Plan Provider'} // '') eq 'GpuAggScan';
	for my $child (@{ $plan->{Plans} // [] })
	{
		my $scan = _find_scan($child);

		return $scan if $scan;
	}
	return undef;
}

# Runs the query under EXPLAIN ANALYZE, and returns the fields of its GpuAggScan,
# or undef if it has none.  The option "mode" defaults to "require".
sub explain
{
	my ($self, $query, %options) = @_;
	my $mode = delete $options{mode} // 'require';
	my $json = $self->sql(
		"SET gpuq6.mode = $mode; EXPLAIN (ANALYZE, FORMAT JSON) $query; RESET gpuq6.mode",
		%options);

	return _find_scan(decode_json($json)->[0]{Plan});
}

# Runs the query in a mode, and returns its rows.
sub answer
{
	my ($self, $mode, $query, %options) = @_;

	return $self->sql("SET gpuq6.mode = $mode; $query; RESET gpuq6.mode", %options);
}

# Tests that the engine answers the query with the stock plan's rows, in any order.
# The option "mode" defaults to "require".
sub same_as_stock
{
	my ($self, $query, $name, %options) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;
	my $mode = delete $options{mode} // 'require';
	my ($got, $expected) =
	  map { join "\n", sort split /\n/, $self->answer($_, $query, %options) } $mode, 'off';

	return is($got, $expected, $name // $query);
}

# Calls the function until it returns true, and returns that.
sub wait_for
{
	my ($self, $what, $condition) = @_;
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;

	while (time < $deadline)
	{
		my $result = $condition->();

		return $result if $result;
		usleep(10_000);
	}
	croak "timed out waiting for $what";
}

# Makes an all-visible table (id, a, b) of so many pages.  Page p has the 18 rows
# from id 18 * p on, and room for updates; the last page has room for inserts.
sub create_table
{
	my ($self, $name, $npages, %options) = @_;
	my $kind = delete $options{kind} // '';

	$self->sql(<<~"SQL", %options);
		CREATE $kind TABLE $name (id int, a int, b int) WITH (fillfactor = 10);
		INSERT INTO $name SELECT i, i % 97, i % 89 FROM generate_series(0, 18 * $npages - 10) i;
		VACUUM (ANALYZE) $name;
		SQL
	return;
}

sub count_pages
{
	my ($self, $table, %options) = @_;

	return $self->sql("SELECT pg_relation_size('$table') / 8192", %options);
}

# Bulk loading may leave more at the end.
sub count_used_pages
{
	my ($self, $table) = @_;

	return $self->sql("SELECT max((ctid::text::point)[0]) + 1 FROM $table");
}

# A second execution would find other pages resident, so the answer must come
# from the one that is explained.
sub _scan_sql
{
	my ($query, $mode) = @_;

	return <<~"SQL";
		SET gpuq6.mode = $mode;
		EXPLAIN (ANALYZE, FORMAT JSON)
		SELECT set_config('test.answer', q::text, false) FROM ($query) q;
		RESET gpuq6.mode;
		SHOW test.answer;
		SELECT q::text FROM ($query) q;
		SQL
}

sub _parse_scan
{
	my ($json, $answer, $stock) = $_[0] =~ /\A(.*)\n(.*)\n(.*?)\n?\z/s;
	my $scan = _find_scan(decode_json($json)->[0]{Plan}) // {};

	return { %$scan, 'Answer' => $answer, 'Stock Answer' => $stock };
}

# Like explain(), for a query of one row, with the further fields "Answer" and
# "Stock Answer".  Those are the only ones if the plan has no GpuAggScan.
sub scan
{
	my ($self, $query, %options) = @_;
	my $mode = delete $options{mode} // 'require';

	return _parse_scan($self->sql(_scan_sql($query, $mode), %options));
}

# Tests the answer of a query, or of a result of scan(), and how many pages were
# resident and how many were read.
sub pages_are
{
	my ($self, $query, $nresident, $nread, $name, %options) = @_;
	my $scan = ref $query ? $query : $self->scan($query, %options);
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return is(
		sprintf('%s, %d resident, %d read', @$scan{ 'Answer', 'Pages Resident', 'Pages Read' }),
		"$scan->{'Stock Answer'}, $nresident resident, $nread read", $name);
}

# Starts pgbench with scripts of a name, a weight and statements each.
sub start_pgbench
{
	my ($self, $options, @scripts) = @_;
	my %clients = (node => $self, output => '');
	my @files;

	for my $script (@scripts)
	{
		my ($name, $weight, @statements) = @$script;
		my $file = $self->basedir . "/$name.sql";

		unlink $file;
		PostgreSQL::Test::Utils::append_to_file($file, join "\n", @statements);
		push @files, "--file=$file\@$weight";
	}
	local $ENV{PGOPTIONS} = '-c client_min_messages=warning';
	$clients{process} = IPC::Run::start(
		[ 'pgbench', '--no-vacuum', @$options, @files, $self->connstr('postgres') ],
		'>', '/dev/null', '2>', \$clients{output});
	return \%clients;
}

# Tests that those clients end without an error.
sub pgbench_succeeds
{
	my ($self, $clients, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return ok($clients->{process}->finish, $name) || diag $clients->{output};
}

# Calls the function while a process is suspended.
sub with_paused
{
	my ($self, $pid, $function) = @_;
	my $ok = eval {
		$self->pause($pid);
		$function->();
		1;
	};
	kill 'CONT', $pid;
	die $@ unless $ok;
	return;
}

# Returns once all threads of the process have stopped.
sub pause
{
	my ($self, $pid) = @_;

	kill 'STOP', $pid or croak "could not suspend process $pid: $!";
	return $self->wait_for(
		"process $pid to be suspended",
		sub {
			!grep { PostgreSQL::Test::Utils::slurp_file($_) !~ /\) T / } glob "/proc/$pid/task/*/stat";
		});
}

sub with_engine_paused
{
	my ($self, $function) = @_;

	return $self->with_paused($self->engine_status('engine_pid'), $function);
}

# Runs the statements amid more WAL than is worth reading for small tables.
sub write_in_gap
{
	my ($self, $statements) = @_;

	return $self->with_engine_paused(
		sub { $self->sql("$statements; SELECT pg_logical_emit_message(true, '', repeat('x', 100 << 20))") });
}

sub parent_of
{
	my ($self, $pid) = @_;

	return (PostgreSQL::Test::Utils::slurp_file("/proc/$pid/status") =~ /^PPid:\s*(\d+)/m)[0];
}

sub supervisor_pid
{
	my ($self) = @_;

	return $self->parent_of($self->engine_status('engine_pid'));
}

sub with_supervisor_paused
{
	my ($self, $function) = @_;

	return $self->with_paused($self->supervisor_pid, $function);
}

# Starts a scan() in a session, and returns when it waits: by default for the engine.
sub start_scan
{
	my ($self, $session, $query, $wait_event) = @_;
	my $pid = $session->query_safe('SELECT pg_backend_pid()');

	$wait_event //= 'Gpuq6Engine';
	$wait_event =~ s/^Gpuq6.*/Extension/ if $self->pg_version < 17;
	$session->query_until(qr/started\n/, "\\echo started\n" . _scan_sql($query, 'require'));
	$self->wait_until("SELECT wait_event = '$wait_event' FROM pg_stat_activity WHERE pid = $pid");
	return;
}

sub finish_scan
{
	my ($self, $session) = @_;

	return _parse_scan($session->query_safe(''));
}

1;

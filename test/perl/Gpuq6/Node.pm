# A PostgreSQL::Test::Cluster that has gpuq6.
#
#	my $node = Gpuq6::Node->create('main', conf => 'wal_level = minimal');
#	$node->same_as_stock('SELECT sum(a) FROM t', 'a sum');
#	is($node->explain('SELECT sum(a) FROM t')->{'Pages Read'}, 0, 'it is resident');
#
# The device is $ENV{GPUQ6_TEST_DEVICE}, or else a GPU if one is usable, or else
# the cpu device.  gpuq6.mode is "off" unless a test sets it, and autovacuum is
# off, so that only the test decides what is resident and what is all-visible.
#
# Methods that run SQL pass further options on to psql(), except for "dbname" and
# "session", which names a background_psql to use instead of a new connection.
package Gpuq6::Node;

use strict;
use warnings FATAL => 'all';
use parent 'PostgreSQL::Test::Cluster';

use Carp;
use JSON::PP qw(decode_json);
use Test::More import => [qw(is is_deeply)];

# Returns a running node with the extension created in "postgres".  "conf" is
# added to postgresql.conf, and other options go to init().
sub create
{
	my ($class, $name, %options) = @_;
	my $conf = delete $options{conf} // '';
	my $device = $ENV{GPUQ6_TEST_DEVICE};
	my $self = $class->new($name);

	$self->init(%options);
	$self->append_conf('postgresql.conf', <<~"CONF");
		session_preload_libraries = gpuq6
		gpuq6.device = '@{[ $device || 'auto' ]}'
		gpuq6.mode = off
		autovacuum = off
		$conf
		CONF
	$self->start;
	$self->sql('SET client_min_messages = warning; CREATE EXTENSION gpuq6');
	$self->configure('gpuq6.device' => 'cpu')
	  if !$device && $self->engine_status('state') ne 'ready';
	return $self;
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

# Tests that the engine answers the query as the stock plan does.
sub same_as_stock
{
	my ($self, $query, $name, %options) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return is(
		$self->answer('require', $query, %options),
		$self->answer('off', $query, %options),
		$name // $query);
}

1;

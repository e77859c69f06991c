# How connections after the one that creates the extension come to load it.
use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = Gpuq6::Node->create('main');
my $has_login_triggers = $node->pg_version >= 17;

# Returns the notices.
sub create_extension_in
{
	my ($dbname, $preloaded) = @_;

	$node->sql(qq(CREATE DATABASE "$dbname"));
	$node->sql(qq(ALTER DATABASE "$dbname" SET session_preload_libraries = $preloaded)) if $preloaded;
	my (undef, undef, $stderr) = $node->psql($dbname, 'CREATE TABLE items AS SELECT 1 AS a; CREATE EXTENSION gpuq6',
		on_error_die => 1);
	return $stderr;
}

sub offloads
{
	return defined $node->explain('SELECT sum(a) FROM items', dbname => shift);
}

unlike(create_extension_in('preloaded'), qr/ALTER DATABASE/, 'no advice if the library is preloaded');
ok(offloads('preloaded'), 'session_preload_libraries works');

$node->configure(session_preload_libraries => '');
my $notice = create_extension_in('My Data');
like($notice, qr/install gpuq6 on standbys first/, 'the notice warns of servers without the library');

if ($has_login_triggers)
{
	ok(offloads('My Data'), 'the next connection loads the library');
	like($notice, qr/event_triggers=off/, 'the notice gives the way back in');
	local $ENV{PGOPTIONS} = '-c event_triggers=off';
	ok(!offloads('My Data'), 'which keeps it from loading');
}
else
{
	my ($command) = $notice =~ /run: (.*)/;

	ok(!offloads('My Data'), 'the next connection lacks the library');
	is($command, q(ALTER DATABASE "My Data" SET session_preload_libraries = 'gpuq6';), 'the notice has a command');
	$node->sql($command);
	ok(offloads('My Data'), 'which loads it');

	($command) = create_extension_in('busy', q('$libdir/plpgsql', 'dict_snowball')) =~ /run: (.*)/;
	$node->sql($command);
	ok(offloads('busy'), 'also where other libraries are preloaded');
	is($node->sql('SHOW session_preload_libraries', dbname => 'busy'),
		'"$libdir/plpgsql", dict_snowball, gpuq6', 'and it keeps those');

	local $ENV{PGOPTIONS} = ($notice =~ /PGOPTIONS='(.*)'/)[0];
	ok(!offloads('My Data'), 'the way back in keeps it from loading');
}

$node->append_conf('postgresql.conf', 'shared_preload_libraries = gpuq6');
$node->restart;
unlike(create_extension_in('shared'), qr/ALTER DATABASE/, 'no advice if the postmaster loads it');
ok(offloads('shared'), 'shared_preload_libraries works');

$node->sql('DROP EXTENSION gpuq6', dbname => 'shared');
ok(!offloads('shared'), 'a database without the extension is left alone');

done_testing();

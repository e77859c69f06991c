# pg_upgrade carries the extension over.  GPUQ6_TEST_OLD_POSTGRES may name the prefix of
# an earlier version that has gpuq6 installed; by default both clusters are of this one.
use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use PostgreSQL::Test::Utils;
use Test::More;

my $prefix = $ENV{GPUQ6_TEST_OLD_POSTGRES};
my @checksums = (extra => ['--data-checksums']);
my $old = Gpuq6::Node->create('old', install_path => $prefix, @checksums);
my $query = 'SELECT a % 3, sum(b) FROM items GROUP BY 1';

$old->create_table('items', 20);
$old->same_as_stock($query, 'the old cluster has resident columns');
$old->sql("ALTER DATABASE postgres SET session_preload_libraries = 'gpuq6'") if $old->pg_version < 17;

my $device = $old->sql('SHOW gpuq6.device');
my $expected = $old->answer('off', "$query ORDER BY 1");
my $new = Gpuq6::Node->new('new');

$old->stop;
$new->init(@checksums);
$new->append_conf('postgresql.conf', "gpuq6.device = '$device'");

my $directory = PostgreSQL::Test::Utils::tempdir();
chdir $directory or die "could not enter $directory: $!";
command_ok(
	[ 'pg_upgrade', '--no-sync', '--socketdir=' . $new->host,
		map { ("--$_->[0]-datadir=" . $_->[1]->data_dir, "--$_->[0]-bindir=" . $_->[1]->config_data('--bindir'), "--$_->[0]-port=" . $_->[1]->port) }
		  [ old => $old ], [ new => $new ] ],
	'pg_upgrade works')
  or diag map { substr slurp_file($_), -500 } glob $new->data_dir . '/pg_upgrade_output.d/*/log/*dump*';
chdir '/';

$new->start;
is($new->answer('require', "$query ORDER BY 1"), $expected, 'the new cluster has the answer');
is($new->engine_status('queries'), 1, '... from its engine, with nothing more to set up');
$new->sql('UPDATE items SET b = 0 WHERE a = 1');
$new->same_as_stock($query, '... which follows changes');
is($new->psql('postgres', 'DROP EXTENSION gpuq6'), 0, 'the extension can be dropped');

done_testing();

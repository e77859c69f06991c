# Standbys that follow a promoted server, by streaming and from the archive.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use Test::More;

my $query = 'SELECT count(*), sum(a) FROM items';
my $update = 'UPDATE items SET a = a + 1 WHERE id = 20';

my $primary = Gpuq6::Node->create('primary', allows_streaming => 1, has_archiving => 1);

$primary->create_table('items', 10);
$primary->sql($update);

my $heir = $primary->create_standby('heir');
my $streaming = Gpuq6::Node->new('streaming');
my $restoring = Gpuq6::Node->new('restoring');

$heir->backup('streaming');
$streaming->init_from_backup($heir, 'streaming', has_streaming => 1);
$restoring->init_from_backup($primary, 'heir', has_restoring => 1);
$restoring->append_conf('postgresql.conf', 'wal_retrieve_retry_interval = 100ms');
$_->start for $streaming, $restoring;

sub update_on
{
	my ($node) = @_;

	$node->sql($update);

	my $end = $node->lsn('flush');

	$node->sql('SELECT pg_switch_wal()');
	$_->wait_until("SELECT pg_last_wal_replay_lsn() >= '$end'") for $streaming, $restoring;
	return;
}

sub one_page_is_read
{
	$_->pages_are($query, 9, 1, $_->name . " finds a change $_[0]") for $heir, $streaming, $restoring;
	return;
}

update_on($primary);
$_->scan($query) for $heir, $streaming, $restoring;
update_on($primary);
one_page_is_read('on the first timeline');

$primary->sql($update);
$primary->replicate($streaming);
$primary->stop('immediate');
$heir->promote;
update_on($heir);
one_page_is_read('across the promotion');

update_on($heir);
one_page_is_read('on the second timeline');

done_testing();

# Nothing resident survives a crash, since the LSNs that it loses are used again.

use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use Test::More;

my $node = Gpuq6::Node->create('main', conf => 'restart_after_crash = on');
my $query = 'SELECT count(*), sum(a) FROM items';

$node->create_table('items', 10);
$node->scan($query);
$node->pages_are($query, 10, 0, 'the table is resident');

my $engine_pid = $node->engine_status('engine_pid');
my $victim = $node->background_psql('postgres');
my $log_offset = -s $node->logfile;

kill 'KILL', $victim->query_safe('SELECT pg_backend_pid()');
$node->wait_for_log(qr/reinitializing.*ready to accept connections/s, $log_offset);
$victim->quit;

$node->pages_are($query, 0, 10, 'after a backend has crashed it is read');
isnt($node->engine_status('engine_pid'), $engine_pid, '... by another engine');
$node->pages_are($query, 10, 0, '... and is then resident');

$node->sql('UPDATE items SET a = a + 1 WHERE id = 20');
$node->stop('immediate');
$node->start;
$node->pages_are($query, 0, 10, 'after the server has crashed it is read');
$node->pages_are($query, 10, 0, '... and kept');

done_testing();

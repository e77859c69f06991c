# Creating and dropping the extension, dumps, backups, and living beside other extensions.
use strict;
use warnings FATAL => 'all';

use Gpuq6::Node;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = Gpuq6::Node->create('main', allows_streaming => 1);
my $query = 'SELECT a % 3, sum(b) FROM items GROUP BY 1';

$node->create_table('items', 20);
$node->same_as_stock($query, 'the engine answers');

# Whoever may create objects in the extension's schema has been there first.
$node->sql('CREATE ROLE intruder; CREATE DATABASE hostile OWNER intruder');
$node->sql(<<'SQL', dbname => 'hostile');
SET ROLE intruder;
CREATE SCHEMA trap;
CREATE FUNCTION trap.sprung() RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RAISE ''the trap has sprung''; END';
CREATE FUNCTION trap.current_setting(text) RETURNS text RETURN trap.sprung();
CREATE FUNCTION trap.at_least(int, int) RETURNS boolean RETURN trap.sprung();
CREATE OPERATOR trap.>= (LEFTARG = int, RIGHTARG = int, FUNCTION = trap.at_least);
CREATE FUNCTION trap.gpuq6_why(int) RETURNS text RETURN trap.sprung();
CREATE DOMAIN trap.text AS pg_catalog.text CHECK (trap.sprung());
CREATE DOMAIN trap.regclass AS pg_catalog.regclass CHECK (trap.sprung());
CREATE DOMAIN trap.name AS pg_catalog.name CHECK (trap.sprung());
CREATE TABLE public.items AS SELECT 1 AS a, 2 AS b;
ALTER DATABASE hostile SET search_path = trap, pg_catalog, public;
SQL
for my $function ('gpuq6_on_create()', 'gpuq6_on_create(int = 0)', 'gpuq6_status()', 'gpuq6_status(int = 0)', 'gpuq6_cache(int = 0)')
{
	my (undef, undef, $stderr) = $node->psql('hostile',
		"BEGIN; CREATE FUNCTION trap.$function RETURNS boolean RETURN trap.sprung(); CREATE EXTENSION gpuq6 SCHEMA trap");

	like($stderr, qr/ERROR: .*(already exists|is not unique)/, "a function $function stops the script");
}
$node->sql('CREATE EXTENSION gpuq6 SCHEMA trap', dbname => 'hostile');
is( $node->sql(<<'SQL', dbname => 'hostile'), '', 'otherwise nothing of the extension refers to the intruder\'s objects');
SET search_path = pg_catalog;
WITH members AS (SELECT classid, objid FROM pg_depend JOIN pg_extension e ON refobjid = e.oid AND extname = 'gpuq6')
SELECT pg_describe_object(refclassid, refobjid, 0) FROM pg_depend JOIN members USING (classid, objid)
WHERE refclassid NOT IN ('pg_extension'::regclass, 'pg_namespace'::regclass) AND (refclassid, refobjid) NOT IN (TABLE members)
SQL
$node->same_as_stock($query, '... and it works', dbname => 'hostile');

for my $statement ("ALTER SYSTEM SET gpuq6.device = cpu", "SET gpuq6.device = cpu", 'DROP EXTENSION gpuq6', "SELECT gpuq6_evict('items')")
{
	like(($node->psql('postgres', "SET ROLE intruder; $statement"))[2],
		qr/permission denied|cannot be changed|must be owner/, "an ordinary role may not: $statement");
}

my $dump = $node->basedir . '/dump';
$node->command_ok([ 'pg_dump', '--format=custom', "--file=$dump", 'postgres' ], 'pg_dump works');
$node->sql('CREATE DATABASE restored');
$node->command_ok([ 'pg_restore', '--exit-on-error', '--dbname=restored', $dump ], 'pg_restore works');
$node->same_as_stock($query, 'the restored database is accelerated', dbname => 'restored');

# The columns of the original are resident, and must not stand in for the copy's.
my $copy = Gpuq6::Node->new('copy');
$node->backup('backup');
$copy->init_from_backup($node, 'backup');
$copy->start;
$copy->sql('UPDATE items SET b = 0 WHERE a = 1');
$copy->same_as_stock($query, 'a base backup has an engine of its own');
$copy->stop;

my $engine = $node->engine_status('engine_pid');
my $used = $node->engine_status('memory_used');
$node->sql('DROP EXTENSION gpuq6', dbname => $_) for qw(hostile restored);
cmp_ok($node->engine_status('memory_used'), '<', $used, 'DROP EXTENSION evicts the columns of its database');
is($node->explain($query)->{'Pages Read'}, 0, '... and no others');

my $session = $node->background_psql('postgres');
$session->query_safe("SET gpuq6.mode = force; PREPARE q AS $query; EXECUTE q");
$node->sql('DROP EXTENSION gpuq6');
ok($node->wait_for('the engine to end', sub { !kill 0, $engine }), 'the last one stops the engine');
unlike($session->query_safe('EXPLAIN EXECUTE q'), qr/GpuAggScan/, '... and cached plans do without it');
$session->quit;
$node->sql('CREATE EXTENSION gpuq6; DROP EXTENSION gpuq6; CREATE EXTENSION gpuq6');
$node->same_as_stock($query, 'it can be created again at once');

for my $libraries ('gpuq6, pg_stat_statements, auto_explain', 'pg_stat_statements, auto_explain')
{
	$node->append_conf('postgresql.conf', <<~"CONF");
		shared_preload_libraries = '$libraries'
		auto_explain.log_min_duration = 0
		auto_explain.log_analyze = on
		auto_explain.log_verbose = on
		auto_explain.log_buffers = on
		auto_explain.log_nested_statements = on
		pg_stat_statements.track_planning = on
		CONF
	$node->restart;
	$node->sql('CREATE EXTENSION IF NOT EXISTS pg_stat_statements; SELECT pg_stat_statements_reset()');

	my $position = -s $node->logfile;

	$node->same_as_stock($query, "beside $libraries");
	is($node->sql("SELECT calls, rows FROM pg_stat_statements WHERE query ~ '^SELECT a %'"),
		'2|6', '... pg_stat_statements counts it with the stock plan\'s runs');
	ok($node->log_contains(qr/Custom Scan \(GpuAggScan\).*Pages Read: 20/s, $position), '... auto_explain shows it');
	$node->psql('postgres', "SET gpuq6.mode = force; SELECT sum(b::int2 * 1000::int2) FILTER (WHERE a < 0), max(a / b) FILTER (WHERE b > 0), min(a::numeric / 3e20) FROM items");
	ok($node->log_contains(qr/Fallback: .*Seq Scan on public.items/s, $position), '... and the plan of a fallback');
}

SKIP:
{
	skip 'extensions can name their waits from PostgreSQL 17 on', 2 if $node->pg_version < 17;

	$session = $node->background_psql('postgres');
	$node->with_engine_paused(sub { $node->start_scan($session, 'SELECT sum(a) FROM items', 'Gpuq6Engine') });
	$node->finish_scan($session);
	$session->quit;
	pass('pg_stat_activity names a wait for the engine');
	is($node->sql("SELECT string_agg(name, ' ' ORDER BY name) FROM pg_wait_events WHERE name ~ '^Gpuq6(Engine|SupervisorMain)\$'"),
		'Gpuq6Engine Gpuq6SupervisorMain', '... and so does pg_wait_events');
}

done_testing();

-- Parallel loaders, and parallel stock plans.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

SET max_parallel_workers = 8;
CREATE TABLE pages (i integer, n numeric, pad char(500)) WITH (fillfactor = 10, autovacuum_enabled = off);
INSERT INTO pages SELECT i, round(i / 3.0, i / 3000), '' FROM generate_series(1, 7 * 1021) i;
PREPARE totals AS SELECT count(*), sum(i), sum(n) FROM pages;

SELECT (scan_node('EXECUTE totals') -> 'Loaders Launched')::int > 0 AS launched;
SELECT same_as_stock('EXECUTE totals');
SET gpuq6.max_loaders = 0;
SELECT scan_node('EXECUTE totals') -> 'Loaders Launched';
RESET gpuq6.max_loaders;

-- Loaders see what the leader sees: its own writes, and a cursor's snapshot.
SET gpuq6.mode = require;
BEGIN;
DECLARE before_delete CURSOR FOR SELECT count(*), sum(i), sum(n) FROM pages;
UPDATE pages SET i = -i WHERE i % 100 = 0;
DECLARE after_update CURSOR FOR SELECT count(*), sum(i), sum(n) FROM pages;
DELETE FROM pages WHERE i % 3 = 0;
FETCH before_delete;
FETCH after_update;
SELECT same_as_stock('EXECUTE totals');
ROLLBACK;

-- Parallel mode lasts no longer than the load, so the statement can write.
CREATE TABLE results (nrows, i, n) AS SELECT count(*), sum(i), sum(n) FROM pages;
INSERT INTO results SELECT count(*), sum(i), sum(n) FROM pages;
TABLE results;

-- A resident table needs no loaders.
VACUUM (FREEZE) pages;
EXECUTE totals;
SELECT node -> 'Pages Read', node -> 'Loaders Launched' FROM scan_node('EXECUTE totals') node;

SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET max_parallel_workers_per_gather = 2;
CREATE TABLE items WITH (parallel_workers = 2) AS SELECT i, i::numeric AS n FROM generate_series(1, 5000) i;
ANALYZE items;

-- An unused Gather does not keep a stable expression from being tried.
SELECT sum(n) FROM items WHERE i > length(current_user) * 0;

-- Beside a Gather, the whole query is in parallel mode.
SET gpuq6.mode = force;
SELECT i FROM items WHERE i + 1 > (SELECT max(i) FROM items);
SELECT i FROM items WHERE i + 1 > (SELECT max(i) FROM items WHERE i > length(current_user) * 0);
SELECT i FROM items WHERE i + 3000 = (SELECT count(pad) FROM pages);

-- In a worker, a function can ask the engine.
CREATE FUNCTION count_to(top integer) RETURNS bigint LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
BEGIN
    RETURN (SELECT count(*) FROM items WHERE i <= top);
END
$$;
SET parallel_leader_participation = off;
SELECT count_to(i) FROM items WHERE i % 2000 = 0 ORDER BY 1;
RESET parallel_leader_participation;

-- A fallback gets its workers, their initplans and their errors.
INSERT INTO items VALUES (5001, 'NaN');
SELECT (jsonb_path_query_first(scan_node('SELECT sum(n) FROM items'), '$.**."Workers Launched"'))::int > 0 AS launched;
SELECT sum(n), count(*) FROM items WHERE i > (SELECT 1000);
SELECT (SELECT count(*) + 0 * count(n + 1) FROM items WHERE i > low) FROM generate_series(1, 3) low;
SELECT low, count FROM generate_series(1, 3) low LEFT JOIN (SELECT count(n + 1) FROM items) s ON count > low + 4999;
SELECT (SELECT count(n + 1) FROM items HAVING count(*) > low) FROM generate_series(5000, 5002) low;
CREATE TABLE stored AS SELECT sum(n), count(*) FROM items;
TABLE stored;
\set VERBOSITY terse
SELECT sum(i * 1000000) FROM items;
SELECT count(*) FROM items;

DROP FUNCTION count_to;
DROP TABLE pages, results, items, stored;

-- EXPLAIN in every format.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE items (i integer, n numeric(8, 2)) WITH (autovacuum_enabled = off);
INSERT INTO items SELECT i, i * 0.5 FROM generate_series(1, 1000) i;

PREPARE totals AS SELECT sum(n * 2) + 1, count(*) FILTER (WHERE i > 5) FROM items WHERE n < 100 AND i <> 3 HAVING min(i) > 0;
SELECT explained('FORMAT text', 'EXECUTE totals');
SELECT explained('VERBOSE', 'EXECUTE totals');
SELECT explained('FORMAT json', 'EXECUTE totals');
SELECT explained('FORMAT yaml', 'EXECUTE totals');
SELECT explained('FORMAT xml', 'EXECUTE totals');

-- Aliases, parameters and outer references have their names.
SELECT explained('FORMAT text', 'SELECT count(*) FROM items AS renamed(a, b) WHERE a > 1');
SET plan_cache_mode = force_generic_plan;
PREPARE above (integer) AS SELECT count(*) FROM items WHERE i > $1;
SELECT explained('FORMAT text', 'EXECUTE above (1)');
SELECT scan_node('SELECT (SELECT count(*) FROM items WHERE i < top) FROM generate_series(1, 2) top') -> 'Device Filter';

-- Pages are read until they are resident.
SELECT explained('ANALYZE', 'EXECUTE totals');
SELECT FROM gpuq6_evict('items');
SELECT node -> 'Pages Read', (node -> 'Bytes Copied')::int > 0 FROM scan_node('EXECUTE totals') node;
SELECT explained('ANALYZE, TIMING off', 'EXECUTE totals');
SELECT key, jsonb_typeof(value) FROM jsonb_each(scan_node('EXECUTE totals'))
WHERE key ~ '^(Pages|Segments|Bytes|Loaders|Kernel|Decode|Compile|Fallback)' ORDER BY key COLLATE "C";

-- Keys, and how many groups the engine returned.
SELECT explained('ANALYZE, TIMING off', 'SELECT i % 3, n > 9, count(DISTINCT i) FROM items GROUP BY 1, 2 HAVING i % 3 > 0');
SELECT explained('VERBOSE', 'SELECT DISTINCT n FROM items ORDER BY n LIMIT 1');
SELECT node -> 'Group Key', node -> 'Groups Returned' FROM scan_node('SELECT DISTINCT i % 2, n > 9 FROM items') node;

CREATE TABLE more_items () INHERITS (items);
SELECT explained('FORMAT text', 'SELECT max(n) FROM items WHERE i > 1 GROUP BY i');
DROP TABLE more_items;

-- A fallback shows its reason and the plan that ran.
INSERT INTO items VALUES (0, 'NaN');
SELECT explained('ANALYZE, TIMING off', 'EXECUTE totals');
SELECT node -> 'Fallback', node #> '{Plans, 0, Node Type}' FROM scan_node('EXECUTE totals') node;
SELECT count(*) > 0 FROM unnest('{text,json,yaml,xml}'::text[]) format,
     explained('ANALYZE, VERBOSE, FORMAT ' || format, 'EXECUTE totals');

DROP TABLE items;

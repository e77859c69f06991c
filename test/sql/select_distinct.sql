-- SELECT DISTINCT is GROUP BY without aggregates.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE items AS
SELECT n AS id, nullif(n % 7, 0) AS k, nullif('v' || n % 5, 'v0') AS t, n % 3 * 0.5 AS n FROM generate_series(1, 1000) n;
VACUUM ANALYZE items;

SELECT same_as_stock('SELECT DISTINCT k, t, n, k + 1, 1 FROM items WHERE id > 10');
SELECT same_as_stock('SELECT DISTINCT k, t, n, k + 1, 1 FROM items WHERE id > 1000');
SELECT same_as_stock('SELECT DISTINCT t, k FROM items ORDER BY k DESC, t LIMIT 7 OFFSET 2', in_order => true);
SELECT same_as_stock('SELECT t, k FROM items GROUP BY t, k');

-- The engine groups, and DISTINCT applies to the groups.
SET gpuq6.mode = force;
SELECT DISTINCT count(*) FROM items GROUP BY k ORDER BY 1 LIMIT 2;
SELECT scan_node('SELECT DISTINCT count(*) FROM items GROUP BY k ORDER BY 1 LIMIT 2') -> 'Groups Returned';

-- These are more than a grouping.
SELECT query, rows_under('force', query) = rows_under('off', query), scan_node(query) IS NULL FROM (VALUES
    ('SELECT DISTINCT ON (k) k, id FROM items ORDER BY k, id DESC'),
    ('SELECT DISTINCT k, generate_series(1, k) FROM items'),
    ('SELECT DISTINCT k, count(*) OVER (PARTITION BY k) FROM items')) queries(query);

DROP TABLE items;

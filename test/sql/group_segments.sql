-- Segments whose keys differ in range and width, so that their groups must be merged.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

-- Two rows fill a page, so each "part" is one segment.
CREATE TABLE items (part integer, k bigint, t text, v numeric, pad char(300))
WITH (fillfactor = 10, autovacuum_enabled = off);
INSERT INTO items
SELECT part,
       CASE part WHEN 0 THEN n % 3
                 WHEN 1 THEN n - 5
                 WHEN 2 THEN NULL
                 WHEN 3 THEN nullif(n % 700, 9) * 1000003
                 ELSE (n % 3 - 1) * 9223372036854775807 END,
       CASE WHEN part = 0 THEN 'v1' WHEN part <> 3 THEN 'v' || n % (part * 200) END,
       CASE part WHEN 1 THEN n * 0.01 WHEN 3 THEN n * 1e25 ELSE n % 100 END, ''
FROM generate_series(0, 4) part, generate_series(1, 2 * 1021) n ORDER BY part, n;
SELECT part, min((ctid::text::point)[0]) / 1021 FROM items GROUP BY part ORDER BY part;
VACUUM (FREEZE, ANALYZE) items;

PREPARE by_key (integer, integer) AS
SELECT k, count(*), sum(v), max(v), count(DISTINCT t) FROM items WHERE part BETWEEN $1 AND $2 GROUP BY k;
PREPARE by_text AS SELECT t, part % 2, count(*), min(k) FROM items GROUP BY 1, 2;

SELECT same_as_stock('EXECUTE by_key (0, 4)');
SELECT same_as_stock('EXECUTE by_key (2, 2)');
SELECT same_as_stock('EXECUTE by_text');

-- Resident segments, and changed pages with keys outside their ranges.
UPDATE items SET k = -k - 70000, t = t || ' changed' WHERE part = 1 AND k % 500 = 0;
DELETE FROM items WHERE part = 3 AND k = 1000003;
SELECT same_as_stock('EXECUTE by_text');
SELECT (node -> 'Pages Resident')::int > 5000, node -> 'Pages Read' FROM scan_node('EXECUTE by_text') node;

-- One process loads the segments in order, each with more groups than the last.
SELECT gpuq6_evict('items');
SET gpuq6.max_loaders = 0;
SELECT same_as_stock('EXECUTE by_text');

DROP TABLE items;

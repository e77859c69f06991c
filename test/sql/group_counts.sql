-- From one group to hundreds of thousands, whatever the planner expects.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE items (dense integer, sparse bigint, few smallint, thousands integer, skewed integer)
WITH (autovacuum_enabled = off);
INSERT INTO items
SELECT n % 300000, n % 300000 * 1000003::bigint, n % 5, n % 3000 * 7919, CASE WHEN n % 20 = 0 THEN n ELSE 7 END
FROM generate_series(1, 330000) n;
VACUUM ANALYZE items;

CREATE FUNCTION grouped_by(key text) RETURNS text
RETURN format('SELECT %s, count(*), sum(dense), max(few) FROM items GROUP BY 1', key);

SELECT key, same_as_stock(grouped_by(key)) FROM unnest('{few, thousands, skewed, dense}'::text[]) key;

-- A thousand times more groups than expected, and far fewer.
ALTER TABLE items ALTER sparse SET (n_distinct = 300), ALTER thousands SET (n_distinct = 3),
                  ALTER few SET (n_distinct = -1), ALTER skewed SET (n_distinct = -1);
ANALYZE items;
SELECT key, same_as_stock(grouped_by(key)) FROM unnest('{few, thousands, skewed, sparse}'::text[]) key;

-- Far fewer rows than the keys have values, for each size of a dense table.
TRUNCATE items;
INSERT INTO items (dense, few, thousands) SELECT n, n, 1 << n FROM generate_series(0, 20) n;
SELECT bits, same_as_stock(grouped_by(format('thousands %% %s', (1 << bits) + 1)))
FROM generate_series(8, 14) bits;
SELECT same_as_stock('SELECT DISTINCT thousands % 1025 FROM items');

DROP FUNCTION grouped_by;
DROP TABLE items;

-- No rows, and counts on either side of what a thread, a block and a tile take.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE items (a integer, n numeric, f double precision);
SELECT same_as_stock(all_aggregates('items', 'a', 'n', 'f'));
SELECT same_as_stock($$ SELECT count(*) FROM items $$);

-- The last row holds the extremes, and padding would pass the filter.
CREATE FUNCTION check_rows(nrows integer) RETURNS boolean LANGUAGE sql AS $$
    TRUNCATE items;
    INSERT INTO items SELECT i + 1, -i * 0.5, nullif(i % 3, 0) * i FROM generate_series(1, nrows) i;
    SELECT same_as_stock('SELECT count(*) FROM items')
       AND same_as_stock('SELECT count(*), sum(a), max(a), min(n), sum(f) FROM items WHERE a < 1000000');
$$;
SELECT nrows, check_rows(nrows)
FROM unnest('{1, 2, 3, 4, 5, 31, 33, 1023, 1024, 1025, 4095, 4096, 4097, 16385}'::int[]) nrows;

-- No row passes; all are NULL; all are dead; the pages are empty.
VACUUM items;
SELECT same_as_stock(all_aggregates('items WHERE a + 1 < 0', 'a', 'n', 'f'));
SELECT same_as_stock(all_aggregates('items WHERE f IS NULL', 'f'));
DELETE FROM items;
SELECT same_as_stock(all_aggregates('items', 'a', 'n', 'f'));
VACUUM (TRUNCATE false) items;
SELECT same_as_stock(all_aggregates('items', 'a', 'n', 'f'));

-- Rows without columns fill a page with the most tuples that it can have.
CREATE TABLE bare AS SELECT FROM generate_series(1, 1021 * 291 + 1);
VACUUM bare;
SELECT same_as_stock($$ SELECT count(*), sum(2) FROM bare $$);

DROP FUNCTION check_rows;
DROP TABLE items, bare;

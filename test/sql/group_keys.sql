-- GROUP BY over keys of each width, with NULLs and with equal values that look different.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE items (id integer PRIMARY KEY, flag boolean, small smallint, i integer, big bigint,
                    wide numeric(38, 2), day date, at timestamp, f float8, t text);
INSERT INTO items
SELECT n, nullif(n % 3, 0) = 1, nullif(n % 4, 0) - 2, nullif(n % 5, 1) * 1000,
       (ARRAY[-9223372036854775808, -1, 0, 9223372036854775807, NULL])[n % 7 % 5 + 1],
       (nullif(n % 11, 0) - 5) * 1e32 + n % 2 * 0.01,
       (ARRAY['-infinity', '2020-02-29', 'infinity', NULL]::date[])[n % 13 % 4 + 1],
       timestamp '1999-12-31' + nullif(n % 6, 0) * interval '1000 years',
       (ARRAY['NaN', '-Infinity', '1.5', '1e-310', NULL]::float8[])[n % 17 % 5 + 1],
       nullif(repeat('x', n % 3), 'x')
FROM generate_series(1, 3001) n;
VACUUM ANALYZE items;

-- Keys that are packed into one word, and cells that are not.
PREPARE packed (integer) AS
SELECT flag, small, i, count(*), count(big), sum(big), avg(big), min(big), max(big), sum(wide),
       min(wide), max(wide), min(day), max(at), min(f), max(f), sum(i) FILTER (WHERE flag)
FROM items WHERE id <= $1 GROUP BY flag, small, i;
SELECT same_as_stock(format('EXECUTE packed (%s)', top)) FROM unnest('{3001, 1, 0}'::int[]) top;

-- Keys of 63 bits together, of 64, and of many words.
CREATE TABLE edges (a bigint, b bigint, flag boolean NOT NULL);
INSERT INTO edges SELECT n % 3 / 2 * (2^62)::bigint - n % 3 / 2, n % 3 / 2 * 9223372036854775807, n % 2 = 0
FROM generate_series(1, 20) n;
SELECT same_as_stock('SELECT a, flag, count(*) FROM edges GROUP BY 1, 2');
SELECT same_as_stock('SELECT b, flag, count(*) FROM edges GROUP BY 1, 2');
SELECT same_as_stock('SELECT big, count(*) FROM items GROUP BY big');
SELECT same_as_stock($$
    SELECT flag, small, big, wide, day, at, f, t, count(*), sum(wide), min(wide), max(wide)
    FROM items GROUP BY 1, 2, 3, 4, 5, 6, 7, 8 $$);

-- Expressions as keys, of keys, and keys that are constant, repeated or not shown.
SELECT same_as_stock($$
    SELECT id % 7 + 1, upper(t), i IS NULL, sum(id) / count(*), 'constant' FROM items
    WHERE small = 1 GROUP BY id % 7, t, i IS NULL, small, flag, id % 7, 5 $$);

-- Columns that follow from a primary key, even of a type that has no equality.
ALTER TABLE items ADD j json DEFAULT '{"a": 1}', ADD n numeric DEFAULT 1.0;
UPDATE items SET j = to_json(id), n = 1.000 WHERE id % 10 = 0;
SELECT same_as_stock('SELECT id, t, wide, f, j::text, n, count(*) FROM items GROUP BY id HAVING i > 0');

-- A group shows a value as its own rows have it, not as another group's do.
CREATE TABLE looks (kind integer, n numeric, f float8, r float4);
INSERT INTO looks VALUES (1, 1.0, 0, 0), (1, 1.0, 0, 0), (2, 1.00, '-0', '-0'), (2, 1.00, '-0', '-0'),
                         (3, 1, 'NaN', 'NaN'), (3, 1, '-NaN', '-NaN'), (4, NULL, NULL, NULL), (5, 2.50000, 1, 1);
SELECT same_as_stock('SELECT kind, n, f, r, sum(n), min(n), sum(f), avg(f), sum(r) FROM looks GROUP BY 1, 2, 3, 4');

-- Values that are equal make one group, which may show any of them.
SELECT same_as_stock('SELECT trim_scale(n), f + 0, count(*), sum(n), sum(f) FROM looks GROUP BY n, f');
SET gpuq6.mode = require;
SELECT n::text IN ('1.0', '1.00'), f::text IN ('0', '-0'), count(*) FROM looks WHERE kind <= 2 GROUP BY n, f;
RESET gpuq6.mode;

-- A key that cannot be held counts only in rows that pass the filter.
INSERT INTO looks VALUES (6, 'NaN');
SELECT same_as_stock('SELECT n, count(*) FROM looks WHERE kind = 5 GROUP BY n');
SELECT left_to_stock('SELECT n, count(*) FROM looks WHERE kind = 6 GROUP BY n');

TRUNCATE items;
SELECT same_as_stock('EXECUTE packed (1)');

DROP TABLE items, edges, looks;

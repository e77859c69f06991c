-- bool_and, bool_or, bit_and and bit_or.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE items (k integer, b boolean, small smallint, i integer, big bigint);
INSERT INTO items VALUES
    (1, true, -1, -2147483648, 9223372036854775807), (1, true, 6, -1, -9223372036854775808),
    (2, true, -32768, 12, -2), (2, false, -2, 10, -3), (2, NULL, NULL, NULL, NULL),
    (3, false, 0, 0, 0), (4, NULL, NULL, NULL, NULL);
VACUUM items;

\set aggregates 'bool_and(b), bool_or(b), every(i > 0), bool_or(b) FILTER (WHERE i = 10), bit_and(small), bit_or(small), bit_and(i), bit_or(i), bit_and(big), bit_or(DISTINCT big)'
SELECT same_as_stock(format('SELECT %s FROM items WHERE k >= %s', :'aggregates', low)) FROM unnest('{1, 4, 5}'::int[]) low;
SELECT same_as_stock(format('SELECT k, %s FROM items GROUP BY k', :'aggregates'));
SELECT left_to_stock('SELECT bit_xor(i) FROM items');
SELECT left_to_stock('SELECT bit_or(i::bit(8)) FROM items');

DROP TABLE items;

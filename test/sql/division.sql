-- Division, remainders, rounding, and the casts that round.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE items AS
SELECT row_number() OVER () AS id, a, b, a::bigint * 3000000000 AS big, (a * 0.125)::numeric(12, 3) AS x,
       round(b * 0.75, 1 + abs(a) % 3) AS y, a * 0.25::float8 AS f, b::float4 AS r
FROM unnest('{-100001, -20, -12, -6, -4, -1, 0, 2, 4, 10, 20, 9999, 80000, NULL}'::int[]) a,
     unnest('{-7, -2, -1, 1, 3, 13334, NULL}'::int[]) b;
VACUUM ANALYZE items;

SELECT same_as_stock(for_each_row('items', 'a / b', 'a % b', 'a / 4', 'a % -3', 'big / b', 'mod(big, b)', 'b::smallint / 2::smallint',
    'abs(a)', '@ x', 'abs(f)', 'sign(x)', 'f / b', 'r / 3::float4', 'a / r'));

-- Each quotient of numerics has a scale of its own.
SELECT same_as_stock(for_each_row('items', 'x / y', 'x % y', 'a / 7.0', 'y / b', 'round(x / y, 2)', 'floor(x / y)', '(x / y)::integer'));
SELECT same_as_stock('SELECT b, sum(x / y), avg(x / 3), max(x / y) FROM items GROUP BY b');

-- Numerics round halves away from zero, and floats to even.
SELECT same_as_stock(for_each_row('items', 'round(x)', 'round(x, 2)', 'round(x, -1)', 'round(y, 5)', 'trunc(x)', 'trunc(x, 1)',
    'floor(x)', 'ceil(x)', 'x::integer', 'y::bigint', 'x::numeric(7, 1)', 'x::float8',
    'round(f)', 'trunc(f)', 'floor(f)', 'ceiling(f)', 'f::integer', 'r::smallint'));

CREATE TABLE edges AS SELECT -2147483648 AS low, -9223372036854775808 AS lowest, -1 AS minus, 0 AS zero, 99.95 AS n, 2147483647.5::float8 AS f;
SELECT same_as_stock('SELECT sum(low % minus), sum(lowest % minus), sum(nullif(low, low) / zero) FROM edges');
SELECT input, left_to_stock(format('SELECT max(%s) FROM edges', input)) FROM (VALUES
    ('low / zero'), ('low % zero'), ('n / zero'), ('f / zero'), ('low / minus'), ('lowest / minus'), ('abs(low)'),
    ('n::numeric(3, 1)'), ('f::integer')) inputs(input);

DROP TABLE items, edges;

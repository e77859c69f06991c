-- CASE, COALESCE, NULLIF, GREATEST, LEAST and IS DISTINCT FROM.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE items AS
SELECT row_number() OVER () AS id, a, b, round(a * 1.25, 1 + abs(b) % 3) AS n, (b * 0.5)::numeric(6, 2) AS price,
       a * 0.5::float8 AS f, 'a' || a AS s, 'b' || b AS t, date '2020-01-01' + a AS day
FROM unnest('{-2, 0, 1, 2, NULL}'::int[]) a, unnest('{-1, 0, 2, NULL}'::int[]) b;
VACUUM ANALYZE items;

SELECT same_as_stock(for_each_row('items',
    'CASE WHEN a > b THEN a WHEN a < b THEN b END', 'CASE a WHEN b THEN 0 WHEN 1 THEN 1 WHEN NULL THEN 2 ELSE 3 END',
    'CASE WHEN a > 0 THEN n WHEN b > 0 THEN price ELSE 7 END', 'CASE WHEN b = 0 THEN f ELSE price END',
    'coalesce(a, b, -9)', 'coalesce(n, price, 0.000)', $$ coalesce(day, 'infinity') $$,
    'nullif(a, b)', 'nullif(price, a)', 'nullif(f, 0)',
    'greatest(a, b, NULL)', 'least(a, b, 1)', 'greatest(n, price + 0.001)', 'least(f, b)',
    'a IS DISTINCT FROM b', 'n IS NOT DISTINCT FROM price', 'a IS DISTINCT FROM 1'));

-- Text from several columns and constants.
SELECT same_as_stock(for_each_row('items',
    $$ CASE WHEN a > 0 THEN s WHEN b > 0 THEN t WHEN a = b THEN 'a1' END $$, $$ coalesce(s, t, 'none') $$,
    $$ CASE s WHEN 'a1' THEN b WHEN 'a2' THEN -b END $$, $$ nullif(s, 'a0') $$, 's IS DISTINCT FROM t',
    $$ coalesce(s, t) = 'b2' $$));
SELECT same_as_stock($$
    SELECT CASE WHEN a > 0 THEN 'a0' ELSE s END, sum(CASE WHEN b > 0 THEN n ELSE 0 END), max(coalesce(t, s))
    FROM items GROUP BY 1 $$);

-- Only the branch that is taken can fail, but all inputs of NULLIF and GREATEST can.
SELECT same_as_stock(for_each_row('items', 'CASE WHEN b <> 0 THEN a / b END', 'CASE WHEN b = 0 THEN 0 WHEN a / b > 0 THEN 1 END',
    'a / nullif(b, 0)', 'coalesce(b, a / b)'));
SELECT input, left_to_stock(format('SELECT sum(%s) FROM items', input)) FROM (VALUES
    ('CASE WHEN b >= 0 THEN a / b END'), ('CASE WHEN a / b > 0 THEN 1 ELSE 1 END'), ('coalesce(a / b, 1)'),
    ('greatest(id, a / b)'), ('nullif(nullif(a, a), a / b)')) inputs(input);

DROP TABLE items;

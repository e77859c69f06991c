-- numeric with a declared scale.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE prices (price numeric(15, 2), rate numeric(4, 4), whole numeric(10),
                     hundreds numeric(6, -2), tiny numeric(3, 9));
INSERT INTO prices
SELECT n * 123.45, nullif(n % 10, 7) * 0.0101, n * 10000, n * 170, n * 1e-9 FROM generate_series(-400, 900) n;
VACUUM prices;

SELECT same_as_stock(all_aggregates('prices', 'price', 'rate', 'whole', 'hundreds', 'tiny'));
SELECT same_as_stock(all_aggregates('prices WHERE rate BETWEEN 0.06 - 0.01 AND 0.06 + 0.01',
    'price * rate', 'price * (1 - rate) * (1 + rate)', 'price + tiny', 'hundreds * price',
    'whole - 0.500', '-price', 'price * 1e3', 'price * 0', 'price - price'));
SELECT same_as_stock($$ SELECT min(price::float8), max(rate::float8), max(tiny * 2::float8) FROM prices $$);
SELECT same_as_stock(all_comparisons('prices', 'price ? whole', 'rate ? tiny', 'price * rate ? hundreds'));

-- Literals with more digits than the column has, on either side of the point.
SELECT literal, same_as_stock(all_comparisons('prices', format('price ? numeric %L', literal),
                                              format('numeric %L ? hundreds', literal)))
FROM unnest('{0, 123.45, 123.450000, 123.451, 123.449, -123.451, -123.449, 200, 170, 1e-60, -1e-60,
              123.45000000000000000000000000000000000000000000001, 1e36, 1e100, -1e100,
              NaN, Infinity, -Infinity}'::text[]) literal;

-- Every position of the point and count of digits, around what fits in 64 bits.
CREATE TABLE digits (s0 numeric(38, 0), s1 numeric(38, 1), s2 numeric(38, 2), s3 numeric(38, 3),
                     s4 numeric(38, 4), s9 numeric(38, 9), s18 numeric(38, 18));
INSERT INTO digits
SELECT v, v, v, v, v, v, v
FROM generate_series(1, 20) ndigits, generate_series(-18, 19) exponent, (VALUES (1), (-3)) factors(factor),
     LATERAL (SELECT factor * format('0.%se%s', left('92233720368547758079', ndigits), exponent)::numeric) AS n(v);
VACUUM digits;
SELECT same_as_stock(all_aggregates('digits', 's0', 's1', 's2', 's3', 's4', 's9', 's18'));

-- 38 digits are the most that a value can have.  Sums go beyond 128 bits.
CREATE TABLE huge (up numeric(38), down numeric(38, 38), mixed numeric(38, 10));
INSERT INTO huge
SELECT 1e38 - n, n * 1e-38 - 1, (1 - n % 2 * 2) * (1e28 - n * 1e-10) FROM generate_series(1, 5000) n;
VACUUM huge;
SELECT same_as_stock(all_aggregates('huge', 'up', 'down', 'mixed', '-up'));
SELECT same_as_stock(all_comparisons('huge', 'up ? 1e38 - 1', 'up ? 1e38', 'down ? -1', 'down ? 7e-38 - 1'));
SELECT left_to_stock($$ SELECT sum(up + 1) FROM huge $$);
SELECT left_to_stock($$ SELECT sum(up * up) FROM huge $$);
SELECT left_to_stock($$ SELECT count(*) FROM huge WHERE up > down $$);

-- A scale above 63 needs the long header.
CREATE TABLE long_headers (a numeric(10, 70), wide numeric(60));
INSERT INTO long_headers SELECT n * 1e-69, n FROM generate_series(-50, 99) n;
VACUUM long_headers;
SELECT same_as_stock(all_aggregates('long_headers WHERE a > -2.55e-68', 'a', 'a * a', 'wide'));
INSERT INTO long_headers VALUES (0, 1e38);
SELECT left_to_stock($$ SELECT sum(wide) FROM long_headers $$);

-- NaN matters only on the rows and in the expressions that use it.
INSERT INTO prices (price, whole) VALUES ('NaN', -1);
VACUUM prices;
SELECT left_to_stock($$ SELECT sum(price), max(price) FROM prices $$);
SELECT left_to_stock($$ SELECT count(*) FROM prices WHERE price > 1e9 $$);
SELECT same_as_stock($$ SELECT sum(price) FROM prices WHERE whole <> -1 $$);
SELECT same_as_stock($$ SELECT count(price), count(*) FILTER (WHERE price IS NULL),
                               sum(price) FILTER (WHERE whole <> -1) FROM prices $$);
SELECT left_to_stock($$ SELECT sum(whole + 'NaN') FROM prices $$);
SELECT left_to_stock($$ SELECT sum(whole * 'Infinity') FROM prices $$);

DROP TABLE prices, digits, huge, long_headers;

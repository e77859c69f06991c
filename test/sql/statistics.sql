-- Variance, covariance and regression.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

-- Group 1 has one row, 2 has equal values, 3 has no pair without a NULL, and 4 lies far from zero.
CREATE TABLE items (k integer, i integer, big bigint, price numeric(10, 2), n numeric, x float8, y float8);
INSERT INTO items VALUES (1, 1, 1, 1, 1.0, 1, 1), (2, 5, 5, 5, 5.0, 0.5, 3), (2, 5, 5, 5, 5.00, 0.5, 3),
                         (3, NULL, NULL, NULL, NULL, 1, NULL), (3, NULL, NULL, NULL, NULL, NULL, 2);
INSERT INTO items SELECT 4, 2147483647 - n, 1e15 + n, 9e7 + n * 0.01, 1e9 + n, 1e7 + n % 17, 1e7 - n % 17 * 2 + n % 3
FROM generate_series(1, 100) n;
INSERT INTO items SELECT 5, n * n - 900, -n, n * 0.37, round(n / 7.0, n % 4), n / 7.0, nullif(n % 13, 0) - n / 3.0
FROM generate_series(1, 1000) n;
VACUUM items;

CREATE FUNCTION calls(pattern text, names text[], VARIADIC inputs text[]) RETURNS text
RETURN (SELECT string_agg(format(pattern, name, input), ', ') FROM unnest(inputs) input, unnest(names) name);
\set spreads '{var_pop, var_samp, variance, stddev_pop, stddev_samp, stddev}'
\set relations '{covar_pop, covar_samp, corr, regr_count, regr_avgx, regr_avgy, regr_sxx, regr_syy, regr_sxy, regr_slope, regr_intercept, regr_r2}'

-- Those of integers and numerics are exact.  Those of floats are compared to six digits.
SELECT calls('%s(%s)', :'spreads', 'i', 'big', 'price', 'n') AS exact,
       calls('%s(%s)::float4::numeric', :'spreads', 'x', 'y::float4') || ', ' ||
       calls('%s(%s)::float4::numeric', :'relations', 'y, x') AS rounded \gset
SELECT same_as_stock(format('SELECT k, %s, %s FROM items GROUP BY k', :'exact', :'rounded'));
SELECT same_as_stock(format('SELECT %s, %s FROM items WHERE k = %s', :'exact', :'rounded', k)) FROM unnest('{5, 6}'::int[]) k;

-- What is not finite, or might overflow, is left to the normal executor.
INSERT INTO items (k, x) VALUES (6, 'Infinity'), (7, 'NaN'), (8, 1e200), (8, -1e200);
SELECT left_to_stock('SELECT var_pop(x) FROM items WHERE k = ' || k) FROM generate_series(6, 8) k;

DROP FUNCTION calls;
DROP TABLE items;

-- real and double precision.  The values that are summed are chosen to add up
-- exactly, since rounding depends on the order of the rows.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE floats (r real, d double precision, i integer);
INSERT INTO floats SELECT n * 0.25, nullif(n % 9, 4) * n * 0.125, n FROM generate_series(-60, 100) n;
VACUUM floats;
SELECT same_as_stock(all_aggregates('floats WHERE r <> 0 AND d <> 0',
    'r', 'd', 'r + r', 'r * r', 'r - d', 'd * i', '-r', '-d', 'd::real', 'r::float8', 'd * 0.5 + 1'));

-- Each operation rounds once, to its own type, and none is fused with the next.
CREATE TABLE inexact AS
SELECT n * 0.1::real AS x, (n / 7.0)::real AS r, n / 3::float8 AS d, n * 0.37 AS a,
       n * 72057594037927::bigint + 1 AS b
FROM generate_series(1, 120) n;
VACUUM inexact;
SELECT same_as_stock($$
    SELECT min(r * r + r), max(r * r - r), max(d * d - d * d), max(d * 3 - x * 10), min(d * 3 - x * 10),
           max(r * d), max(d::real), max(a::float8), max(b::float8), max((b * 100)::float8),
           count(*) FILTER (WHERE a::float8 = x * 3.7), count(*) FILTER (WHERE d::real < d)
    FROM inexact $$);

CREATE TABLE specials (id serial, r real, d double precision);
INSERT INTO specials (r, d)
SELECT v::real, v::float8
FROM unnest('{-1, -0, -0, 0, Infinity, -Infinity, NaN, -NaN, NULL, 0.1, -0.1, 1e-45, 16777217}'::text[]) v;
VACUUM specials;

-- Minus zeros alone, each infinity, both of them, and NaN.
SELECT low, high, same_as_stock(all_aggregates(format('specials WHERE id BETWEEN %s AND %s', low, high),
                                               'r', 'd', '-d', 'd - d', 'r * 0::real', 'd + 0'))
FROM (VALUES (1, 2), (2, 3), (4, 4), (4, 5), (6, 6), (5, 6), (5, 7), (8, 8), (9, 9)) ids(low, high);

SELECT same_as_stock(all_comparisons('specials', 'r ? d', 'd ? -d', 'r ? r', 'd - d ? r'));

-- A double need not be a real: 0.1 is not, nor is anything too large or small.
SELECT literal, same_as_stock(all_comparisons('specials', 'r ? ' || literal, literal || ' ? d', '-r ? ' || literal))
FROM unnest(ARRAY['0.1', '-0.1', $$real '0.1'$$, '0', $$float8 '-0'$$, '1e-300', '-1e-300', '1e300', '-1e300',
                  '16777216', '16777217', $$float8 'Infinity'$$, $$real '-Infinity'$$,
                  $$float8 'NaN'$$, $$real 'NaN'$$]) literal;

CREATE TABLE extremes (r real, d double precision, small_r real, small_d double precision);
INSERT INTO extremes VALUES (3e38, 1.7e308, 1e-30, 1e-200), (3e38, 1.7e308, 1e-45, 5e-324);
VACUUM extremes;
SELECT same_as_stock($$ SELECT max(r), max(d), min(small_r), min(small_d), avg(r), max(r * 2::float8),
                               min(small_r + small_r), min(small_d * 2) FROM extremes $$);
SELECT left_to_stock($$ SELECT sum(r) FROM extremes $$);
SELECT left_to_stock($$ SELECT sum(d) FROM extremes $$);
SELECT left_to_stock($$ SELECT avg(small_d * 1e300 * 1e100) FROM extremes $$);
SELECT left_to_stock($$ SELECT max(r + r) FROM extremes $$);
SELECT left_to_stock($$ SELECT max(-d - d) FROM extremes $$);
SELECT left_to_stock($$ SELECT max(d::real) FROM extremes $$);
SELECT left_to_stock($$ SELECT max(small_r * small_r) FROM extremes $$);
SELECT left_to_stock($$ SELECT count(small_d * small_d) FROM extremes $$);
SELECT left_to_stock($$ SELECT max(small_d::real) FROM extremes $$);

DROP TABLE floats, inexact, specials, extremes;

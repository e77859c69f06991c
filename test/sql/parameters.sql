-- Bound parameters in generic plans, NULL among them.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

SET plan_cache_mode = force_generic_plan;
CREATE TABLE items AS
SELECT i, i % 2 = 0 AS ok, (i * 0.25)::numeric(8, 2) AS n, i * 0.5::float8 AS f, date '2020-01-01' + i AS d
FROM generate_series(1, 100) i;
VACUUM items;

PREPARE filters (bigint, boolean, numeric, real, timestamptz, text) AS
SELECT count(*) FILTER (WHERE i > $1), count(*) FILTER (WHERE ok = $2), count(*) FILTER (WHERE $2 OR ok),
       count(*) FILTER (WHERE $3 <= n), count(*) FILTER (WHERE f < $4), count(d < $5), count($6),
       count(*) FILTER (WHERE $1 IS NULL OR i = $1)
FROM items;
PREPARE terms (integer, numeric, float8) AS
SELECT sum(i + $1), sum(n * $2), max($2 - n), avg($2), sum(f * $3), min($3), max(d + $1), count(*) + $1
FROM items;

SELECT arguments, same_as_stock(format('EXECUTE filters (%s)', arguments))
FROM unnest(ARRAY[$$50, true, 10.125, 7.5, '2020-02-01', 'text'$$, $$-9e18, false, 'NaN', 'NaN', 'infinity', ''$$,
                  'NULL, NULL, NULL, NULL, NULL, NULL']) arguments;

-- The display scale of a parameter is that of its value.
SELECT arguments, same_as_stock(format('EXECUTE terms (%s)', arguments))
FROM unnest(ARRAY['1, 2, 0.5', $$-7, 1.50000, 'Infinity'$$, 'NULL, NULL, NULL']) arguments;
SELECT left_to_stock($$ EXECUTE terms (1, 'NaN', 1) $$);
SELECT left_to_stock($$ EXECUTE terms (1, 1e-300, 1) $$);
SELECT left_to_stock($$ EXECUTE terms (2147483647, 1, 1) $$);

-- One plan serves all the executions, also after one that fell back.
SET gpuq6.mode = force;
PREPARE total (boolean, numeric) AS SELECT sum(n * $2) FROM items WHERE $1 AND i <= 4;
EXECUTE total (true, 1);
EXECUTE total (true, 'NaN');
EXECUTE total (true, 2.0);
EXECUTE total (false, 2);
EXECUTE total (NULL, 2);
SELECT scan_node('EXECUTE total (true, 1)') ?| '{Fallback}' AS fell_back;

DROP TABLE items;

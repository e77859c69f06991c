-- Booleans and three-valued logic.  The weights tell each set of rows by its sum.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE truths AS
SELECT p, q, r, 1 << (row_number() OVER ())::int AS weight
FROM unnest('{t,f,NULL}'::bool[]) p, unnest('{t,f,NULL}'::bool[]) q, unnest('{t,f,NULL}'::bool[]) r;
VACUUM truths;

SELECT same_as_stock(format('SELECT %s FROM truths', string_agg(
    format('sum(weight) FILTER (WHERE %1$s), sum(weight) FILTER (WHERE (%1$s) IS NULL)', condition), ', ')))
FROM unnest('{p, NOT p, p AND q, p OR q, NOT (p AND q), p AND q AND r, p OR q OR r, p AND NOT q OR r,
              (p OR q) AND (q OR r), p AND NULL, p OR NULL, p IS TRUE, p IS NOT TRUE, p IS FALSE,
              p IS NOT FALSE, p IS UNKNOWN, p IS NOT UNKNOWN, p IS NOT NULL, (p OR q) IS FALSE,
              p = q, p <> q, p < q, p >= q, p > false, (p AND q) = r, p = (weight > 100),
              weight NOT BETWEEN 8 AND 512, weight BETWEEN SYMMETRIC 512 AND 8,
              true, false, NULL::bool}'::text[]) condition;

SELECT condition, same_as_stock('SELECT count(*), sum(weight), count(r), sum(r::int) FROM truths WHERE ' || condition)
FROM unnest('{p AND NOT q, p OR q, NOT (p OR q) IS TRUE, p IS NULL AND q IS NOT NULL}'::text[]) condition;

DROP TABLE truths;

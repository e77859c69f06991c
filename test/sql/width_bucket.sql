-- width_bucket(), above all at the edges of its buckets.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE samples (id serial, f float8, r real, n numeric(8, 2), free numeric, i integer);
INSERT INTO samples (f, r, n, free, i)
SELECT i / 30::float8 * (1 + j * 2.3e-16), i / 30.0, i / 30.0, round(i / 7.0, abs(i) % 4), i
FROM generate_series(-40, 100) i, generate_series(-1, 1) j;
INSERT INTO samples (f) VALUES (NULL), ('-0'), ('Infinity'), ('-Infinity'), (5e-324), (-5e-324), (1e308);

SELECT same_as_stock(for_each_row('samples', format('width_bucket(f, %s)', rest), format('width_bucket(r, %s)', rest),
                                  format('width_bucket(n, %s)', rest), format('width_bucket(free, %s)', rest),
                                  format('width_bucket(i, %s)', rest)))
FROM unnest(ARRAY['0, 3, 30', '-1, 0, 3', '0.1, 2.9, 7', '-0.333, 0.3331, 1000', '1, 1.05, 20', '0, 1, 1', '0, NULL, 1']) rest;

SELECT same_as_stock($$ SELECT sum(width_bucket(i, 50, 0, 5)) FROM samples $$);
SELECT left_to_stock($$ SELECT sum(width_bucket(f, 0, 1, 0)) FROM samples $$);
SELECT left_to_stock($$ SELECT sum(width_bucket(f, 1, 1, 5)) FROM samples $$);
INSERT INTO samples (f) VALUES ('NaN');
SELECT left_to_stock($$ SELECT sum(width_bucket(f, 0, 1, 5)) FROM samples $$);

DROP TABLE samples;

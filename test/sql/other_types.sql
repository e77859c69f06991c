-- A domain is its base type.  Any other type can be tested for NULL, or looked up.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE DOMAIN quantity AS integer CHECK (VALUE >= 0);
CREATE DOMAIN price AS numeric(10, 2);
CREATE DOMAIN low_price AS price CHECK (VALUE < 1000);
CREATE DOMAIN ratio AS numeric;
CREATE DOMAIN day AS date;
CREATE DOMAIN flag AS boolean;
CREATE TABLE domains (q quantity, p price, l low_price, r ratio, d day, f flag);
INSERT INTO domains
SELECT n, n * 1.5, nullif(n % 5, 0) * 0.25, round(n / 8.0, n % 4), date '2020-01-01' + n, n % 3 > 0
FROM generate_series(1, 100) n;
VACUUM domains;

SELECT same_as_stock(all_aggregates($$ domains WHERE f AND d > '2020-01-10' AND q < 90::quantity $$,
    'q', 'p', 'l', 'r', 'q * l - r'));
SELECT left_to_stock($$ SELECT sum((q - 50)::quantity) FROM domains $$);
SELECT same_as_stock($$ SELECT sum(r::price) FROM domains $$);

CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TYPE pair AS (x int, y int);
CREATE TABLE others (c "char", u uuid, t text, v varchar(9), n name, i interval, z timetz, m mood,
                     a int[], j jsonb, p pair, o oid, last smallint);
INSERT INTO others VALUES
    ('c', md5('')::uuid, '', 'v', 'n', '1 day', '10:00+01', 'sad', '{NULL}', 'null', (NULL, NULL), 1, 1),
    (NULL, md5('')::uuid, NULL, 'v', NULL, '2 days', NULL, 'glad', NULL, '{}', NULL, 4294967295, 2),
    ('d', NULL, 't', NULL, 'n', NULL, '11:00+01', NULL, '{}', NULL, (1, 2), NULL, 4);
VACUUM others;

SELECT same_as_stock($$
    SELECT count(c), count(u), count(t), count(v), count(n), count(i), count(z), count(m), count(a),
           count(j), count(p), count(o), count(v::text), count('constant'::text), count(NULL::text),
           sum(last) FILTER (WHERE t IS NULL), sum(last) FILTER (WHERE u IS NOT NULL)
    FROM others WHERE j IS NOT NULL OR a IS NOT NULL $$);
SELECT left_to_stock($$ SELECT count(*) FROM others WHERE p IS NULL $$);
SELECT left_to_stock($$ SELECT sum(i) FROM others $$);
SELECT left_to_stock($$ SELECT count(*) FROM others GROUP BY p $$);
SELECT same_as_stock($$
    SELECT count(*) FILTER (WHERE o > 1), sum(o::int), sum(c::int), max(m), count(*) FILTER (WHERE t = 't'),
           count(DISTINCT n), max(z)
    FROM others $$);

DROP TABLE domains, others;
DROP DOMAIN quantity, low_price, price, ratio, day, flag;
DROP TYPE mood, pair;

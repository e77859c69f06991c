-- The types of a join's keys.  Each pair of columns is equal in some rows, and differs
-- from the other in how it stores or spells its values.
\pset format unaligned
\pset tuples_only on
SET timezone = 'America/New_York';

CREATE TYPE shade AS ENUM ('red', 'green', 'blue');

CREATE TABLE facts AS
SELECT i, (i % 50 - 25)::smallint AS small,
       (ARRAY[-9223372036854775808, -1, 0, 7, 9223372036854775807, NULL])[1 + i % 6] AS big,
       (i % 40 / 4.0)::numeric(8, 2) AS fixed,
       (i % 9) * 18446744073709551616 + i % 2 AS huge,
       (ARRAY['0', '-0', 'NaN', 'Infinity', '0.5', '0.1', NULL])[1 + i % 7]::float8 AS real,
       date '2024-03-08' + i % 5 AS day,
       nullif(repeat('é', i % 12) || i % 3, 'é1') AS word,
       ('k' || i % 7)::char(4) AS padded,
       md5((i % 90)::text)::uuid AS uuid,
       (enum_range(NULL::shade))[1 + i % 3] AS shade,
       i % 2 = 0 AS flag,
       ('10.0.0.' || i % 9)::inet AS address
FROM generate_series(1, 3000) i;

CREATE TABLE keys AS
SELECT n, n * 3 - 30::bigint AS small,
       (ARRAY[-9223372036854775808, 7, 8, 9223372036854775807, NULL])[1 + n % 5] AS big,
       round(n / 8.0, n % 4) AS fixed,
       (n % 4) * 18446744073709551616.0 AS huge,
       (ARRAY['-0', 'NaN', '-Infinity', '0.5', '0.1', NULL])[1 + n % 6]::float4 AS real,
       timestamptz '2024-03-09' + n * interval '1 hour' AS day,
       (repeat('é', n % 14) || n % 2)::varchar AS word,
       ('k' || n % 9)::char(7) AS padded,
       md5((n * 2)::text)::uuid AS uuid,
       (enum_range(NULL::shade))[1 + n % 2] AS shade,
       n = 1 AS flag,
       ('10.0.0.' || n)::inet AS address
FROM generate_series(0, 59) n;
VACUUM ANALYZE facts, keys;

SELECT condition, same_as_stock(format('SELECT n, count(*), sum(i) FROM facts f JOIN keys k ON %s GROUP BY n', condition))
FROM (VALUES
    ('f.small = k.small'), ('k.big = f.big'), ('f.fixed = k.fixed'), ('f.huge = k.huge'), ('f.small = k.fixed'),
    ('f.real = k.real'), ('k.day = f.day'), ('f.word = k.word'), ('f.padded = k.padded'),
    ('f.padded = k.word || ''k1'''), ('f.uuid = k.uuid'), ('f.shade = k.shade'), ('f.flag = k.flag'),
    ('upper(f.word) = upper(k.word)'), ('f.i / 100 = k.n + 1'),
    ('f.small = k.small AND f.shade = k.shade'),
    ('f.word = k.word AND k.big = f.big AND f.flag = k.flag')) conditions(condition);

-- Keys that differ only beyond 64 bits do not match in a semi or anti join either.
SELECT same_as_stock('SELECT count(*) FROM facts f WHERE EXISTS (SELECT FROM keys k WHERE k.huge = f.huge)');
SELECT same_as_stock('SELECT count(*) FROM facts f WHERE NOT EXISTS (SELECT FROM keys k WHERE k.word = f.word)');

SELECT left_to_stock('SELECT count(*) FROM facts JOIN keys USING (address)');

-- The fields of a side may be of any width.
SELECT same_as_stock(for_each_row('(SELECT i % 60 AS id FROM facts) f JOIN keys ON n = id',
                                  'big', 'huge', 'fixed', 'real', 'day', 'padded', 'uuid', 'address'));

DROP TABLE facts, keys;
DROP TYPE shade;

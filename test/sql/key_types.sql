-- Enums, uuid, money, time, and the types that only a dictionary can hold.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TYPE mood AS ENUM ('sad', 'glad');
ALTER TYPE mood ADD VALUE 'calm' BEFORE 'glad';
CREATE DOMAIN label AS varchar(5);
CREATE TABLE items (id integer, m mood, u uuid, cash money, at time, l label, span interval, address inet, j jsonb, a integer[]);
INSERT INTO items
SELECT n, (enum_range(NULL::mood))[n % 4 + 1], md5(nullif(n % 5, 0)::text)::uuid, (nullif(n % 6, 0) * 1.25 - 4)::money,
       (ARRAY['00:00', '12:34:56.789', '24:00', NULL]::time[])[n % 7 % 4 + 1], 'l' || n % 2,
       (ARRAY['1 day', '24 hours', '1 mon', '-1 s', NULL]::interval[])[n % 5 + 1], ('10.0.0.' || n % 3)::inet,
       jsonb_build_object('a', n % 3), ARRAY[n % 2, NULL]
FROM generate_series(1, 500) n;
VACUUM ANALYZE items;

SELECT same_as_stock('SELECT m, u, cash, at, l, address, j, a, count(*) FROM items GROUP BY 1, 2, 3, 4, 5, 6, 7, 8');
SELECT same_as_stock($$
    SELECT m, min(m), sum(cash), min(cash), max(cash), min(at), max(at), max(l), max(address), count(DISTINCT u),
           count(DISTINCT span), justify_hours(max(span))
    FROM items GROUP BY m $$);
SELECT same_as_stock(for_each_row('items', $$ m > 'sad' $$, $$ m < 'glad' $$, $$ m IN ('sad', 'calm') $$, 'm::text',
    $$ u = md5('1')::uuid $$, $$ u < md5('2')::uuid $$, 'cash > 0::money', 'cash + cash', 'cash::numeric',
    $$ at >= '12:00' $$, $$ at + interval '13 hours' $$, 'extract(hour FROM at)', $$ span = '1 day' $$, $$ j ->> 'a' $$, 'a[1]'));

-- A day and 24 hours are one group.
SELECT same_as_stock('SELECT justify_hours(span), count(*) FROM items GROUP BY span');

-- What an enum's resident codes stand for can change.
PREPARE moods AS SELECT m::text, max(m), count(*) FROM items GROUP BY 1;
SELECT same_as_stock('EXECUTE moods');
ALTER TYPE mood RENAME VALUE 'sad' TO 'blue';
ALTER TYPE mood ADD VALUE 'grim' BEFORE 'blue';
INSERT INTO items (m) VALUES ('grim');
SELECT same_as_stock('EXECUTE moods');

INSERT INTO items (id, cash) SELECT 0, 90000000000000000::money FROM generate_series(1, 2);
SELECT left_to_stock('SELECT sum(cash) FROM items');
INSERT INTO items (id, cash) SELECT 0, '-90000000000000000'::money FROM generate_series(1, 2);
SELECT left_to_stock('SELECT sum(cash) FROM items');

DROP TABLE items;
DROP DOMAIN label;
DROP TYPE mood;

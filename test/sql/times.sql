-- date, timestamp and timestamptz.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

SET timezone = 'UTC';
CREATE TABLE times (d date, t timestamp, z timestamptz, n integer);
INSERT INTO times
SELECT date '2000-01-01' + n / 4, timestamp '2000-01-01' + n * interval '6 hours',
       timestamptz '2000-01-01' + nullif(n, 9) * interval '6 hours 0.000001 seconds', n
FROM generate_series(-200, 200) n;
VACUUM times;

SELECT same_as_stock($$
    SELECT count(z), min(d), max(d), min(t), max(t), min(z), max(z), max(d + n), min(n + d), min(d - 7),
           sum(d - date '1999-01-01'), avg(date '2001-01-01' - d), max(d::timestamp)
    FROM times WHERE d >= date '1999-12-01' AND d < date '1999-12-01' + interval '2' month $$);
SELECT same_as_stock(all_comparisons('times', 'd ? t', 't ? d', 'd + n ? d', 'z ? z', 't ? z'));
SELECT same_as_stock($$ SELECT max(t + interval '1 day'), max(t - t) FROM times $$);
SELECT left_to_stock($$ SELECT max((t - d) * 2) FROM times $$);

-- The first and last values of each type, and the infinities.
INSERT INTO times VALUES
    ('4714-11-24 BC', '4714-11-24 BC', '4714-11-24 BC', 1001),
    ('5874897-12-31', '294276-12-31 23:59:59.999999', '294276-12-31 23:59:59.999999', 1002),
    ('-infinity', '-infinity', '-infinity', 1003),
    ('infinity', 'infinity', 'infinity', 1004);
VACUUM times;
SELECT last, same_as_stock('SELECT min(d), max(d), min(t), max(t), min(z), max(z) FROM times WHERE n <= ' || last)
FROM generate_series(1002, 1004) last;

CREATE TABLE literals AS SELECT * FROM unnest(ARRAY[
    $$date '2000-01-02'$$, $$date '1999-12-30'$$, $$date '4714-11-24 BC'$$, $$date '294277-01-01'$$,
    $$date '5874897-12-31'$$, $$date 'infinity'$$, $$date '-infinity'$$,
    $$timestamp '2000-01-02'$$, $$timestamp '2000-01-02 00:00:00.000001'$$,
    $$timestamp '1999-12-30 23:59:59.999999'$$, $$timestamp '4714-11-24 BC'$$,
    $$timestamp '294276-12-31 23:59:59.999999'$$, $$timestamp 'infinity'$$, $$timestamp '-infinity'$$,
    $$timestamptz '2000-01-02 00:00+00'$$, $$timestamptz '1999-12-30 12:00+00'$$,
    $$timestamptz '4714-11-24 00:00+00 BC'$$, $$timestamptz '294276-12-31 23:59:59.999999+00'$$,
    $$timestamptz 'infinity'$$, $$timestamptz '-infinity'$$]) literal;
PREPARE compare_with_literals AS
SELECT count(*) FROM literals
WHERE same_as_stock(all_comparisons('times', 'd ? ' || literal, literal || ' ? t', 'z ? ' || literal));
SET gpuq6.mode = off;
EXECUTE compare_with_literals;

-- Converting to these zones takes the first or the last value out of range.
SET timezone = 'Asia/Tokyo';
EXECUTE compare_with_literals;
SET timezone = 'America/Los_Angeles';
EXECUTE compare_with_literals;

SELECT left_to_stock($$ SELECT max(d + 1) FROM times WHERE n = 1002 $$);
SELECT left_to_stock($$ SELECT max(d - 1) FROM times WHERE n = 1001 $$);
SELECT left_to_stock($$ SELECT max(d + 1) FROM times WHERE n = 1004 $$);
SELECT left_to_stock($$ SELECT max(d - date '2000-01-01') FROM times WHERE n = 1003 $$);
SELECT left_to_stock($$ SELECT max(d::timestamp) FROM times WHERE n = 1002 $$);
SELECT left_to_stock($$ SELECT count(*) FROM times WHERE d > t $$);

DROP TABLE times, literals;

-- smallint, integer and bigint.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE ints (s smallint, i integer, b bigint);
INSERT INTO ints SELECT n % 150, nullif(n % 7, 0) * n, n * 1000003::bigint FROM generate_series(-700, 1300) n;
INSERT INTO ints VALUES (NULL, NULL, NULL);
VACUUM ints;

SELECT same_as_stock(all_aggregates('ints', 's', 'i', 'b'));
SELECT same_as_stock(all_aggregates('ints WHERE i BETWEEN -900 AND 5000 AND s <> 3',
    's + s', 's * s', 's - i', 'i * i', 'b + s', 'b * i', '-s', '-i', '-b', '+i', '7 - i', '1'));
SELECT same_as_stock(all_aggregates('ints',
    's::int', 's::bigint', 'i::smallint', 'b::int', 'b::numeric', 'i * 0.25', 'i::real', 'b::float8'));

-- The ends of each type.  Their sums need a wider one.
INSERT INTO ints SELECT 32767, 2147483647, 9223372036854775807 FROM generate_series(1, 5);
INSERT INTO ints SELECT -32768, -2147483648, -9223372036854775808 FROM generate_series(1, 2);
VACUUM ints;
SELECT same_as_stock(all_aggregates('ints', 's', 'i', 'b', 'b::numeric * b'));
SELECT same_as_stock(all_aggregates('ints WHERE b < 0', 's', 'i', 'b'));
SELECT same_as_stock(all_comparisons('ints', 's ? i', 'i ? b', 'b ? s', 'i ? i'));

-- A literal can be beyond the column's type, or between two of its values.
SELECT literal, same_as_stock(all_comparisons('ints', 's ? ' || literal, literal || ' ? i', 'b ? ' || literal))
FROM unnest(ARRAY['0', '-1', '32767', '32768', '-32769', '2147483648', '-9223372036854775808',
                  '9223372036854775807', '9223372036854775808', '1.5', '-1.5', '2.000',
                  '1e40', '-1e40', $$numeric 'NaN'$$, $$float8 '9223372036854775807'$$]) literal;

DROP TABLE ints;

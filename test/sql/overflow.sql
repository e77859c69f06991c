-- Overflow raises PostgreSQL's own error, but only where PostgreSQL computes it.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE edges (id integer, s smallint, i integer, b bigint);
INSERT INTO edges VALUES
    (1, 1, 1, 1), (2, 32766, 2147483646, 9223372036854775806),
    (3, 32767, 2147483647, 9223372036854775807), (4, -32768, -2147483648, -9223372036854775808);
VACUUM edges;

SELECT left_to_stock(format('SELECT count(%s) FROM edges', input))
FROM unnest('{s + 1::smallint, s * s, -s, i + 1, i - 1, i * 2, -i, b + 1, b * b, -b, b * -1,
              i::smallint, b::integer, i + 1 - 1}'::text[]) input;
SELECT left_to_stock($$ SELECT count(*) FROM edges WHERE i + 1 > 0 $$);
SELECT left_to_stock($$ SELECT count(*) FROM edges WHERE (i + 1) IS NULL $$);
SELECT left_to_stock($$ SELECT count(*) FILTER (WHERE i + 1 > 0) FROM edges $$);

-- The last value that fits, and operands of a wider type.
SELECT same_as_stock(all_aggregates('edges WHERE id <= 2', 's + 1::smallint', 'i + 1', 'b + 1', '-i - 2'));
SELECT same_as_stock(all_aggregates('edges', 's + 1', 's * i::bigint', 'i + 1::bigint', 'b + 1.0'));

-- An earlier condition guards it.
SELECT same_as_stock($$ SELECT count(*) FROM edges WHERE id < 3 AND i + 1 > 0 $$);
SELECT same_as_stock($$ SELECT count(*) FROM edges WHERE i + 1 > 0 AND id < 3 $$);
SELECT same_as_stock($$
    SELECT sum(i + 1) FILTER (WHERE id < 3), count(*) FILTER (WHERE id >= 3 OR i + 1 > 0),
           count(*) FILTER (WHERE id < 3 AND b + 1 > 0) FROM edges $$);

-- Sharing the expression with a guarded use does not guard the other.
SELECT left_to_stock($$ SELECT sum(i + 1) FILTER (WHERE id < 3), max(i + 1) FROM edges $$);
SELECT left_to_stock($$ SELECT count(*) FILTER (WHERE i + 1 > 0 OR id >= 3) FROM edges $$);

-- NULL ends a list of conditions, but neither AND nor an operator's other operand.
ALTER TABLE edges ADD absent integer;
SELECT same_as_stock($$ SELECT count(*) FROM edges WHERE absent > 0 AND i + 1 > 0 $$);
SELECT same_as_stock($$ SELECT sum(i + absent), sum(absent * b * b) FROM edges $$);
SELECT left_to_stock($$ SELECT count(absent > 0 AND i + 1 > 0) FROM edges $$);
SELECT left_to_stock($$ SELECT sum(absent + (i + 1)) FROM edges $$);

-- Rows that are deleted or were never committed do not count.
BEGIN;
DELETE FROM edges WHERE id = 3;
SELECT same_as_stock($$ SELECT sum(i + 1) FROM edges $$);
SAVEPOINT before_insert;
INSERT INTO edges (i) VALUES (2147483647);
SELECT left_to_stock($$ SELECT sum(i + 1) FROM edges $$);
ROLLBACK TO before_insert;
COMMIT;
SELECT same_as_stock($$ SELECT sum(i + 1) FROM edges $$);

DROP TABLE edges;

-- numeric without a declared scale.  A result displays with the greatest scale
-- among the rows that took part, not among those in the table.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE amounts (id int, a numeric, b numeric);
INSERT INTO amounts VALUES
    (1, 10, 3), (2, -2.5, 0.10), (3, 7.250, NULL), (4, NULL, 1.0000000), (5, 0.00000, -4),
    (6, 1e5, 0.5), (7, -300.123456, 20);
VACUUM amounts;

SELECT last, same_as_stock(all_aggregates('amounts WHERE id <= ' || last,
    'a', 'b', 'a + b', 'a * b', '-a', 'a * 1.50', 'a - 0.001 * id'))
FROM generate_series(0, 7) last;
SELECT same_as_stock($$ SELECT sum(a) FILTER (WHERE id < 3), avg(a) FILTER (WHERE b > 1),
                               max(a) FILTER (WHERE id = 5), sum(a) FILTER (WHERE id = 4) FROM amounts $$);
SELECT same_as_stock(all_comparisons('amounts', 'a ? b', 'a ? 7.25', 'a ? id', 'a ? -300.1234561'));

-- A greater scale arrives while the column is resident, and leaves again.
INSERT INTO amounts VALUES (8, 1 / 3.0, 1);
SELECT same_as_stock(all_aggregates('amounts', 'a'));
VACUUM amounts;
SELECT same_as_stock(all_aggregates('amounts', 'a'));
SELECT same_as_stock(all_aggregates('amounts WHERE id < 3', 'a'));
DELETE FROM amounts WHERE id = 8;
VACUUM amounts;
SELECT same_as_stock(all_aggregates('amounts', 'a'));

-- Values that no scaled integer holds: some are compressed, and one is external.
CREATE TABLE unfit (id int, a numeric);
INSERT INTO unfit VALUES (0, 1.5), (1, 'NaN'), (2, 'Infinity'), (3, '-Infinity'), (4, 1e38),
    (5, 1e-21), (6, round(1, 100)), (7, repeat('1234', 3000)::numeric);
ALTER TABLE unfit ALTER a SET STORAGE external;
INSERT INTO unfit VALUES (8, repeat('1234', 3000)::numeric);
VACUUM unfit;
SELECT id, pg_column_compression(a) IS NOT NULL AS compressed,
       left_to_stock(all_aggregates(format('unfit WHERE id = 0 OR id = %s', id), 'a'))
FROM unfit WHERE id > 0;
SELECT same_as_stock(all_aggregates('unfit WHERE id = 0', 'a'));
SELECT same_as_stock($$ SELECT count(a) FROM unfit $$);
SELECT left_to_stock($$ SELECT count(*) FROM unfit WHERE a < -10 $$);

-- Under plain storage, small values keep their four-byte headers.
CREATE TABLE plain (pad boolean, a numeric, b numeric(9, 2));
ALTER TABLE plain ALTER a SET STORAGE plain, ALTER b SET STORAGE plain;
COPY plain FROM stdin;
t	1.5	2.25
f	-100000.125	0
\N	0	-7
\.
VACUUM plain;
SELECT same_as_stock(all_aggregates('plain', 'a', 'b'));

-- Dropping the declared scale does not rewrite the table.
ALTER TABLE plain ALTER b TYPE numeric;
INSERT INTO plain VALUES (true, 1, 0.12345);
SELECT same_as_stock(all_aggregates('plain', 'a', 'b'));

DROP TABLE amounts, unfit, plain;

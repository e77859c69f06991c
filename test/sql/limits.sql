-- A query that is too large for one kernel is left to the normal executor.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

SET gpuq6.mode = off;
CREATE FUNCTION repeated(pattern text, separator text, times integer) RETURNS text
RETURN (SELECT string_agg(replace(pattern, '#', i::text), separator) FROM generate_series(1, times) i);

SELECT format('CREATE TABLE wide AS SELECT %s FROM generate_series(1, 10) i', repeated('i + # AS c#', ', ', 129)) AS ddl \gset
:ddl;
VACUUM wide;

SELECT same_as_stock(format('SELECT sum(%s) FROM wide', repeated('c#', ' + ', 128)));
SELECT left_to_stock(format('SELECT sum(%s) FROM wide', repeated('c#', ' + ', 129)));

SELECT same_as_stock(format('SELECT count(*) FROM wide WHERE %s', repeated('c1 <> # * 3', ' AND ', 230)));
SELECT left_to_stock(format('SELECT count(*) FROM wide WHERE %s', repeated('c1 <> # * 3', ' AND ', 240)));

-- Equality with a float takes two constants.
SELECT left_to_stock(format('SELECT count(*) FROM wide WHERE %s', repeated('c1 <> #.5::float8', ' AND ', 120)));

SELECT same_as_stock(format('SELECT %s FROM wide', repeated('min(c#), sum(c#), max(c#)', ', ', 64)));
SELECT left_to_stock(format('SELECT %s FROM wide', repeated('min(c#), sum(c#), max(c#)', ', ', 65)));

SELECT left_to_stock(format('SELECT %s FROM wide',
                            repeated('sum(c# + c1 + c2 + c3 + c4 + c5 + c6 + c7 + c8 + c9 + c10)', ', ', 110)));

SELECT same_as_stock(format('SELECT DISTINCT %s FROM wide', repeated('c#', ', ', 100)));
SELECT left_to_stock(format('SELECT DISTINCT %s FROM wide', repeated('c#', ', ', 101)));

-- The input of a DISTINCT aggregate is one key more.
SELECT left_to_stock(format('SELECT count(DISTINCT c101) FROM wide GROUP BY %s', repeated('c#', ', ', 100)));
SELECT same_as_stock(format('SELECT count(*), %s FROM wide', repeated('count(DISTINCT c#)', ', ', 31)));
SELECT left_to_stock(format('SELECT count(*), %s FROM wide', repeated('count(DISTINCT c#)', ', ', 32)));

SELECT same_as_stock(format('SELECT sum(c1 %s) FROM wide', repeat('+ c2', 490)));
SELECT left_to_stock(format('SELECT sum(c1 %s) FROM wide', repeat('+ c2', 2000)));
SELECT left_to_stock(format('SELECT sum(c1 %s) FROM wide', repeat('+ 1', 2000)));

-- A list has no limit.
SELECT same_as_stock(format('SELECT count(*) FROM wide WHERE c1 IN (%s)', repeated('#0', ', ', 100000)));

SELECT left_to_stock(format('SELECT count(*) FROM wide %s', repeated('LEFT JOIN wide w# ON w#.c1 = wide.c#', ' ', 16)));
SELECT left_to_stock(format('SELECT count(*) FROM wide %s', repeated('LEFT JOIN wide w# ON w#.c1 = wide.c#', ' ', 64)));

DROP FUNCTION repeated;
DROP TABLE wide;

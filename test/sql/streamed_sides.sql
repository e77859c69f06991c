-- A small side of a join that the device cannot scan is run by PostgreSQL.
\pset format unaligned
\pset tuples_only on

CREATE TABLE facts AS
SELECT i, i % 23 AS k, 'w' || i % 9 AS word, (i % 100)::numeric(5, 1) AS amount FROM generate_series(1, 9000) i;
CREATE TABLE kinds AS SELECT i AS k, 'kind ' || i % 4 AS name FROM generate_series(0, 19) i;
VACUUM ANALYZE facts, kinds;
CREATE FUNCTION is_odd(n int) RETURNS boolean STABLE LANGUAGE plpgsql AS 'BEGIN RETURN n % 2 = 1; END';
CREATE FUNCTION noisy() RETURNS SETOF int VOLATILE LANGUAGE plpgsql AS 'BEGIN RETURN NEXT 1; END';
CREATE FUNCTION many(n int) RETURNS TABLE (k int, filler text) STABLE ROWS 10
LANGUAGE plpgsql AS 'BEGIN RETURN QUERY SELECT i, repeat(i::text, 1000000) FROM generate_series(100, n) i; END';

CREATE EXTENSION file_fdw;
CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
CREATE FOREIGN TABLE remote (k int, rate numeric) SERVER files OPTIONS (program 'printf "1,0.5\n2,1.25\n2,3\n"', format 'csv');

SELECT query, same_as_stock('SELECT ' || query), node->'Sides'->0->>'Streamed'
FROM (VALUES
    ('n, sum(amount) FROM facts JOIN generate_series(3, 30, 2) n ON n = k GROUP BY 1'),
    ('label, day, sum(amount * w), min(f), count(*) FROM facts LEFT JOIN (VALUES (''w1'', ''one'', 1.5, 0.25::float4, date ''2024-01-01''), (''w2'', NULL, 2, ''-0'', NULL), (''w2'', ''two'', NULL, ''NaN'', ''2024-02-03'')) v(word, label, w, f, day) USING (word) GROUP BY 1, 2'),
    ('initcap(w), to_char(n, ''FMRN''), count(*) FROM facts JOIN unnest(ARRAY[''w3'', ''w4'', ''x'']) WITH ORDINALITY u(w, n) ON w = word GROUP BY 1, 2'),
    ('sum(amount * rate) FROM facts JOIN remote USING (k)'),
    ('place, count(*) FROM facts JOIN (SELECT k, rank() OVER (ORDER BY name) AS place FROM kinds) r USING (k) GROUP BY 1'),
    ('count(*) FROM facts WHERE k IN (SELECT k FROM kinds ORDER BY name, k LIMIT 6)'),
    ('count(*) FROM facts JOIN (SELECT k FROM kinds UNION ALL SELECT 21) u USING (k)'),
    ('name, count(*) FROM facts JOIN kinds USING (k) WHERE is_odd(kinds.k) GROUP BY 1'),
    ('count(*) FROM facts JOIN kinds USING (k) WHERE kinds.k = 2 OR kinds.k NOT IN (SELECT i FROM facts WHERE i < 9)'),
    ('count(*) FROM facts, (SELECT avg(amount) FROM facts) a WHERE amount > avg'),
    ('count(*), count(n) FROM facts LEFT JOIN generate_series(1, length(current_user) * 0) n ON n = k')) queries(query),
    scan_node('SELECT ' || query) node;

-- It may also be the side that is kept.
SELECT same_as_stock('SELECT n, count(i) FROM generate_series(20, 26) n LEFT JOIN facts ON k = n GROUP BY 1');

-- Each of its columns is sent once, however often it is used.
SELECT same_as_stock('SELECT sum(0' || repeat(' + v * w', 80) || ') FROM facts JOIN (VALUES (1, 2), (3, 4)) g(v, w) ON v = k');

-- It runs again for each scan, and a fallback reads it afresh.
SELECT same_as_stock($$
    SELECT m, (SELECT count(*) FROM facts JOIN generate_series(1, m) n ON n = k) FROM generate_series(0, 3) m $$);
SELECT same_as_stock($$
    WITH chosen AS MATERIALIZED (SELECT * FROM kinds WHERE k < 5)
    SELECT name, count(*) FROM facts JOIN chosen USING (k) GROUP BY 1 $$);
SELECT left_to_stock($$
    WITH rates AS MATERIALIZED (SELECT k, CASE k WHEN 1 THEN 'NaN' ELSE 2.0 END AS rate FROM kinds)
    SELECT m, (SELECT sum(amount * rate) FROM facts JOIN rates USING (k) WHERE k >= m) FROM generate_series(0, 2) m $$);

SELECT query, left_to_stock('SELECT ' || query) FROM (VALUES
    ('count(*) FROM facts JOIN generate_series(1, 10 / (SELECT 0)) n ON n = k WHERE (SELECT 0) <> 0'),
    ('count(*) FROM facts JOIN (SELECT 1 / (k - k) AS k FROM kinds LIMIT 5) s USING (k) WHERE now() < ''2000-01-01'''),
    ('count(*) FROM facts JOIN noisy() n ON n = k'),
    ('count(*) FROM facts JOIN generate_series(1, 1000001) n ON n = k'),
    ('count(filler) FROM facts JOIN many(200) USING (k)'),
    ('count(*) FROM facts, generate_series(1, k % 2) n'),
    ('count(*) FROM remote a JOIN remote b USING (k)')) queries(query);

DROP FOREIGN TABLE remote;
DROP SERVER files;
DROP EXTENSION file_fdw;
DROP FUNCTION is_odd, noisy, many;
DROP TABLE facts, kinds;

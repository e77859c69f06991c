-- Keys that the backend computes, from the groups of their operands.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TYPE pair AS (x integer, y text);
CREATE TABLE visits (id integer PRIMARY KEY, at timestamptz, browser text, os varchar(9), n integer,
                     price numeric, ratio float8, place pair);
INSERT INTO visits
SELECT i, timestamptz '2025-12-20 00:00+00' + i * interval '37 minutes 1.001 seconds',
       nullif((ARRAY['a', 'ab', 'A', ''])[1 + i % 4], ''), (ARRAY['bc', 'c', 'C'])[1 + i % 3], i % 7 - 1,
       round(i % 5 / 2.0, i % 3), (ARRAY[0, '-0', 1.5, 'NaN']::float8[])[1 + i % 4], ROW(i % 2, 'p' || i % 3)::pair
FROM generate_series(1, 6000) i;
UPDATE visits SET at = NULL WHERE id = 7;
VACUUM (ANALYZE) visits;

-- 'a' || 'bc' and 'ab' || 'c' are one group.
SELECT same_as_stock($$ SELECT browser || os, count(*), sum(price), avg(n), min(os), max(at), var_pop(n)
                        FROM visits GROUP BY 1 $$);
SELECT explained('ANALYZE, TIMING off', 'SELECT browser || os, count(*) FROM visits GROUP BY 1');
SELECT same_as_stock($$ SELECT DISTINCT lower(concat(browser, '/', os)), n > 2 FROM visits $$);
SELECT same_as_stock($$ SELECT n, CASE browser WHEN lower(os) THEN os || n ELSE browser || n END, count(*)
                        FROM visits GROUP BY 1, 2 $$);
SELECT same_as_stock($$ SELECT (place).y, count(*) FROM visits GROUP BY 1 $$);
SELECT same_as_stock($$ SELECT id, browser || os, at, sum(n) FROM visits GROUP BY id, 2 $$);
SELECT same_as_stock($$ SELECT browser || os, count(*) FROM visits WHERE n > 9 GROUP BY 1 $$);
SELECT same_as_stock($$ SELECT a.browser || b.os, count(*) FROM visits a LEFT JOIN visits b ON b.id = a.n GROUP BY 1 $$);

-- HAVING and LIMIT are of the merged groups, however many the device has.
SELECT same_as_stock($$ SELECT left(browser || id, 3), count(*) FROM visits GROUP BY 1
                        HAVING count(*) > 20 ORDER BY 2 DESC, 1 LIMIT 5 $$, in_order => true);
SET work_mem = 64;
SELECT same_as_stock($$ SELECT browser || id / 2, sum(price) FROM visits GROUP BY 1 $$);
RESET work_mem;

-- Equal operands may look different.
SELECT same_as_stock($$ SELECT os || ratio, count(*) FROM visits GROUP BY 1 $$);
SELECT same_as_stock($$ SELECT concat(os, price), count(*) FROM visits GROUP BY 1 $$);

SELECT same_as_stock($$ SELECT browser || '/' || os, count(DISTINCT n) FROM visits WHERE browser > '' GROUP BY 1 $$);
SELECT left_to_stock($$ SELECT browser || os, count(DISTINCT n) FROM visits WHERE browser > '' GROUP BY 1 $$);
SELECT left_to_stock($$ SELECT browser || os, count(*) FROM visits GROUP BY ROLLUP (1) $$);

-- A user's function sees only values that pass, and may run a query itself.
CREATE FUNCTION share(n integer) RETURNS bigint STABLE LANGUAGE plpgsql
AS $$ BEGIN RETURN (SELECT count(*) FROM visits WHERE id < 50) / n % 5; END $$;
SELECT same_as_stock($$ SELECT share(n), count(*) FROM visits WHERE n <> 0 GROUP BY 1 $$);
SELECT (outcome_under('require', 'SELECT share(n), count(*) FROM visits GROUP BY 1')).error;
ALTER FUNCTION share VOLATILE;
SELECT left_to_stock($$ SELECT share(n), count(*) FROM visits WHERE n <> 0 GROUP BY 1 $$);

-- How a value is stored is lost on the way.
CREATE FUNCTION size_of(t text) RETURNS integer STABLE LANGUAGE plpgsql AS 'BEGIN RETURN pg_column_size(t); END';
CREATE FUNCTION label(t text) RETURNS text IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN lower(t); END';
SELECT left_to_stock($$ SELECT pg_column_size(browser), count(*) FROM visits GROUP BY 1 $$);
SELECT left_to_stock($$ SELECT size_of(browser) + n, count(*) FROM visits GROUP BY 1 $$);
SELECT same_as_stock($$ SELECT label(browser), count(*) FROM visits GROUP BY 1 $$);

-- Some nodes have children that are no values.
SELECT left_to_stock($$ SELECT xmlelement(name a, browser, n)::text, count(*) FROM visits GROUP BY 1 $$) ~ '^declined';
SELECT left_to_stock($$ SELECT json_object('n' : n RETURNING jsonb), count(*) FROM visits GROUP BY 1 $$) !~ '^declined'
WHERE current_setting('server_version_num')::integer >= 160000
EXCEPT SELECT false;

-- Parameters of each kind.
SET plan_cache_mode = force_generic_plan;
PREPARE joined(text) AS SELECT browser || $1 || os, count(*) FROM visits GROUP BY 1;
SELECT same_as_stock($$ EXECUTE joined('') $$), same_as_stock($$ EXECUTE joined('-') $$);
RESET plan_cache_mode;
SELECT same_as_stock($$ SELECT g, ARRAY(SELECT count(*) FROM visits GROUP BY left(browser || os, g) ORDER BY 1)
                        FROM generate_series(0, 3) g $$);

-- to_char() of a time needs a group only for each unit that its pattern shows.
SET timezone = 'America/Santiago';
SELECT pattern, same_as_stock(query), scan_node(query) -> 'Groups Returned'
FROM unnest(ARRAY['YYYY-MM', 'FMMonth "of" YYYY', 'Mon', 'YYYY "Q"Q', 'IYYY-IW', 'dy', 'DD.MM.YYYY', 'YYYY-MM-DD HH24',
                  'a.m.', 'HH:MI', 'SSSS']) pattern,
     format('SELECT to_char(at, %L), count(*), sum(n) FROM visits GROUP BY 1', pattern) query;
SELECT same_as_stock(format('SELECT to_char(at, %L), count(*) FROM visits GROUP BY 1', pattern))
FROM unnest(ARRAY['Mmss', 'YYYY TZ', 'FF2']) pattern;
SELECT same_as_stock($$ SELECT to_char(at AT TIME ZONE 'UTC', 'YYYY-MM'), count(DISTINCT n) FROM visits GROUP BY 1 $$);
RESET timezone;

DROP TABLE visits;
DROP TYPE pair;
DROP FUNCTION share, size_of, label;

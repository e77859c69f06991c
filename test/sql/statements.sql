-- Aggregates inside views, functions and statements that write.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE items AS SELECT i, (i * 0.5)::numeric(8, 1) AS n FROM generate_series(1, 100) i;
CREATE TABLE tags (i integer PRIMARY KEY, tag text);
VACUUM items;

CREATE VIEW upper_half AS SELECT n * 2 AS twice, i AS id FROM items WHERE i > 50;
CREATE VIEW totals AS SELECT sum(twice), count(*) FROM upper_half;
SELECT same_as_stock($$ SELECT sum(twice) FROM upper_half u WHERE u.id < 60 $$);
SELECT same_as_stock($$ SELECT * FROM totals WHERE count > 1 $$);
SELECT same_as_stock($$ WITH t AS (SELECT * FROM items) SELECT sum(a) FROM t AS renamed(a, b) $$);

-- The planner removes this join.
SELECT same_as_stock($$ SELECT sum(n) FROM items LEFT JOIN tags USING (i) $$);

SET gpuq6.mode = require;
CREATE TABLE results AS SELECT sum(n), count(*) FROM items;
INSERT INTO results SELECT sum(n), count(*) FROM items WHERE i < 10;
INSERT INTO results SELECT sum(sum), count(*) FROM results;
UPDATE results SET sum = (SELECT sum(n) FROM items WHERE i <= results.count) WHERE count < 5;
WITH gone AS (DELETE FROM results RETURNING *) SELECT *, (SELECT count(*) FROM results) AS seen FROM gone ORDER BY count;
COPY (SELECT sum(n), count(*) FROM items) TO stdout;

CREATE MATERIALIZED VIEW stored AS SELECT sum(n), count(*) FROM items;
DELETE FROM items WHERE i > 90;
REFRESH MATERIALIZED VIEW stored;
SELECT max(sum) FROM stored;

CREATE TEMP TABLE scratch AS TABLE items;
CREATE UNLOGGED TABLE unlogged AS TABLE items;
VACUUM scratch, unlogged;
SELECT same_as_stock($$ SELECT sum(n), count(*) FROM scratch $$);
SELECT same_as_stock($$ SELECT sum(n), count(*) FROM unlogged $$);

-- Variables are parameters; each statement sees the one before; errors are caught.
DO $$
DECLARE
    total numeric;
    bounds record;
BEGIN
    SELECT min(i) AS low, max(i) AS high INTO bounds FROM items;
    FOR step IN 1..7 LOOP
        SELECT sum(n) INTO total FROM items WHERE i > bounds.high - step;
        RAISE NOTICE '%', total;
        INSERT INTO items VALUES (1000, 0.1);
        COMMIT;
    END LOOP;
    PERFORM set_config('gpuq6.mode', 'force', true);
    BEGIN
        PERFORM sum(i * 2147483647) FROM items;
    EXCEPTION WHEN numeric_value_out_of_range THEN
        RAISE NOTICE '% of % rows', SQLERRM, (SELECT count(*) FROM items);
    END;
END
$$;

CREATE FUNCTION total_below(top integer) RETURNS numeric RETURN (SELECT sum(n) FROM items WHERE i < top);
SELECT same_as_stock($$ SELECT total_below(top) FROM generate_series(1, 4) top $$);

DROP FUNCTION total_below;
DROP VIEW totals, upper_half;
DROP MATERIALIZED VIEW stored;
DROP TABLE items, tags, results, scratch, unlogged;

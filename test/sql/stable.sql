-- Stable expressions are evaluated once for each execution, and never at planning.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE items AS SELECT i, timestamptz '2020-01-01' + i * interval '1000 years' AS z FROM generate_series(0, 9) i;
CREATE TABLE nothing (i integer);
CREATE FUNCTION threshold() RETURNS integer LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN current_setting('test.threshold');
END
$$;

SET gpuq6.mode = require;
SELECT count(*) FILTER (WHERE z > now() - interval '1 day'), count(*) FILTER (WHERE z < current_date) FROM items;
PREPARE above AS SELECT count(*) FROM items WHERE i > threshold();
SET test.threshold = 2;
EXECUTE above;
SET test.threshold = 7;
EXECUTE above;

-- The function may itself ask the engine.
CREATE FUNCTION mean() RETURNS numeric LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT avg(i) FROM items);
END
$$;
SELECT same_as_stock($$ SELECT sum(i - mean()) FROM items WHERE i > mean() $$);

-- An error is raised only if the normal executor gets as far.
SET test.threshold = 'not a number';
SELECT left_to_stock($$ SELECT sum(i + threshold()) FROM items $$);
SELECT left_to_stock($$ SELECT sum(i + threshold()) FROM nothing $$);
SELECT left_to_stock($$ SELECT sum(i + threshold()) FILTER (WHERE i < 0) FROM items $$);
BEGIN;
SET LOCAL gpuq6.mode = force;
INSERT INTO items VALUES (100);
SELECT sum(i + threshold()), count(*) FROM items WHERE i < 0;
COMMIT;
SELECT max(i) FROM items;

-- An error deep in a recursion is not retried at every level: this would not end.
CREATE FUNCTION descend(depth integer) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT sum(i + descend(depth - depth / depth)) FROM items);
END
$$;
SELECT left_to_stock($$ SELECT sum(i + descend(40)) FROM items $$);
DROP FUNCTION descend;

-- A cancel is not such an error.  Had it been swallowed, there would be a result.
CREATE FUNCTION cancel_self() RETURNS integer LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM pg_cancel_backend(pg_backend_pid()), pg_sleep(600);
    RETURN 0;
END
$$;
SET gpuq6.mode = force;
\set VERBOSITY terse
SELECT sum(i + cancel_self()) FROM nothing;
SELECT count(*) FROM items;

SELECT left_to_stock($$ SELECT count(*) FROM items WHERE i < random() + 1000 $$);

DROP FUNCTION threshold, mean, cancel_self;
DROP TABLE items, nothing;

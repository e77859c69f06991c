-- Tables whose stock plans use an index.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE items AS SELECT i, i % 10 AS kind, i::numeric AS n FROM generate_series(1, 5000) i;
CREATE INDEX ON items (i);
CREATE INDEX ON items (n);
CREATE INDEX ON items (kind) WHERE i < 100;
VACUUM ANALYZE items;

-- The planner turns these into index lookups.
PREPARE ends AS SELECT min(n), max(n), max(i) - min(i) FROM items HAVING max(i) > 0;
PREPARE correlated AS SELECT (SELECT max(n) FROM items WHERE i > low) FROM generate_series(4999, 5001) low;
-- The indexes' conditions stand in for some of these quals.
PREPARE narrow AS SELECT sum(n) FROM items WHERE i BETWEEN 10 AND 20 OR i = 5001;
PREPARE partial AS SELECT sum(n) FROM items WHERE kind = 3 AND i < 100;
PREPARE equated AS SELECT sum(n) FROM items WHERE kind = i AND i = 3;

SELECT name, same_as_stock('EXECUTE ' || name) FROM pg_prepared_statements ORDER BY name;
INSERT INTO items VALUES (5001, 0, 'NaN'), (3, 3, 'NaN');
SELECT name, left_to_stock('EXECUTE ' || name) FROM pg_prepared_statements ORDER BY name;

SET gpuq6.mode = auto;
SELECT gpuq6_why($$ SELECT min(i), max(i) FROM items $$);

DROP TABLE items;

-- With LLVM JIT wherever the server has it, around the node and in its fallback.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE items AS SELECT i, i::numeric AS n FROM generate_series(1, 100) i;
PREPARE totals AS
SELECT top, (SELECT sum(n) + count(*) FROM items WHERE i <= top + length(current_user) * 0 HAVING max(i) > 1)
FROM generate_series(1, 3) top;

SET jit = on;
SET jit_above_cost = 0;
SELECT same_as_stock('EXECUTE totals');
INSERT INTO items VALUES (2, 'NaN');
SELECT left_to_stock('EXECUTE totals');

-- The node alone is no reason to compile anything.
SET jit_above_cost = 1;
SET gpuq6.mode = require;
DO $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) SELECT sum(i) + 1 FROM items' INTO plan;
    RAISE NOTICE 'compiled: %', plan -> 0 ? 'JIT';
END
$$;

RESET jit_above_cost;
DROP TABLE items;

-- A serializable transaction is left to the normal executor, which takes its locks.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE items AS SELECT generate_series(1, 100) AS i;
VACUUM items;
SET gpuq6.mode = force;
PREPARE total AS SELECT sum(i) FROM items;
EXECUTE total;

BEGIN ISOLATION LEVEL SERIALIZABLE;
EXECUTE total;
SELECT locktype FROM pg_locks WHERE mode = 'SIReadLock' AND relation = 'items'::regclass;
SELECT left_to_stock('EXECUTE total');
SELECT gpuq6_why('SELECT sum(i) FROM items');
COMMIT;

BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
SELECT same_as_stock('EXECUTE total');
COMMIT;

DROP TABLE items;

-- Cursors, which fetch later than they plan and under an older snapshot.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE items AS SELECT i, i::numeric AS n FROM generate_series(1, 100) i;
VACUUM items;
SET gpuq6.mode = require;

BEGIN;
DECLARE scrolling SCROLL CURSOR FOR SELECT sum(i) FROM items;
DECLARE later CURSOR FOR SELECT sum(i) FROM items;
DECLARE held SCROLL CURSOR WITH HOLD FOR SELECT sum(i) FROM items;
DECLARE rewound SCROLL CURSOR WITH HOLD FOR SELECT sum(i) FROM items;
DECLARE unused CURSOR FOR SELECT sum(i) FROM items;
DECLARE stepping CURSOR FOR SELECT (SELECT sum(i) FROM items WHERE i <= top) FROM generate_series(1, 3) top;
FETCH scrolling;
FETCH scrolling;
FETCH BACKWARD scrolling;
FETCH rewound;
FETCH stepping;
DELETE FROM items WHERE i > 1;
FETCH ABSOLUTE 1 scrolling;
FETCH later;
SAVEPOINT s;
FETCH stepping;
ROLLBACK TO s;
FETCH stepping;
SELECT sum(i) FROM items;
COMMIT;
FETCH ALL held;
FETCH FIRST rewound;
CLOSE ALL;

-- A cursor that has yet to fetch keeps its table in use.
BEGIN;
DECLARE pending CURSOR FOR SELECT sum(i) FROM items;
TRUNCATE items;
ROLLBACK;
BEGIN;
DECLARE pending CURSOR FOR SELECT sum(i) FROM items;
ALTER TABLE items DROP i;
ROLLBACK;
BEGIN;
DECLARE pending CURSOR FOR SELECT sum(i) FROM items;
DROP TABLE items;
ROLLBACK;

-- Cursors that fall back, with a stock plan that is first set up in a subtransaction.
INSERT INTO items VALUES (2, 'NaN'), (3, 3);
SET gpuq6.mode = force;
BEGIN;
DECLARE held SCROLL CURSOR WITH HOLD FOR SELECT sum(n), count(*) FROM items;
DECLARE stepping CURSOR FOR
SELECT s.* FROM generate_series(1, 3) top, LATERAL (SELECT sum(n), count(*) FROM items WHERE i <= top) s;
FETCH stepping;
DELETE FROM items;
SAVEPOINT s;
FETCH held;
FETCH stepping;
ROLLBACK TO s;
FETCH stepping;
COMMIT;
FETCH FIRST held;
CLOSE ALL;

DROP TABLE items;

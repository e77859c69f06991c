-- Initplans, and aggregates that are scanned again for each outer row.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE items AS SELECT i, i % 5 AS kind, (i * 0.5)::numeric(8, 1) AS n FROM generate_series(1, 100) i;
CREATE TABLE kinds AS SELECT kind, 1.5 AS factor FROM generate_series(0, 5) kind UNION ALL SELECT NULL, NULL;
VACUUM items;

SELECT same_as_stock($$ SELECT sum(n) FROM items WHERE n > (SELECT avg(n) FROM items) $$);
SELECT same_as_stock($$ SELECT sum(n * (SELECT factor FROM kinds WHERE kind = 9)) FROM items $$);
SELECT same_as_stock($$ SELECT count(*) FROM items WHERE EXISTS (SELECT FROM kinds) AND i > 4 $$);
SELECT same_as_stock($$ SELECT count(*) FROM items WHERE i > (SELECT 3) + 1 $$);
SELECT same_as_stock($$
    WITH t AS MATERIALIZED (SELECT sum(n) AS total FROM items) SELECT * FROM t, t AS again $$);
SELECT same_as_stock($$ SELECT i FROM items WHERE i IN (SELECT count(*) FROM items WHERE kind = 1) $$);

PREPARE correlated AS
SELECT kind, (SELECT sum(n * k.factor) FROM items WHERE items.kind = k.kind HAVING count(*) > k.kind)
FROM kinds k ORDER BY kind;
PREPARE lateral_join AS
SELECT * FROM kinds k
LEFT JOIN LATERAL (SELECT sum(n * factor), count(*) + k.kind FROM items WHERE items.kind <= k.kind) s ON true
ORDER BY kind;
PREPARE correlated_initplan AS
SELECT kind, (SELECT sum(n * factor) FROM items WHERE i > (SELECT max(i) - 10 FROM items WHERE kind = k.kind))
FROM kinds k ORDER BY kind;
PREPARE recursion AS
WITH RECURSIVE r(n) AS (
    SELECT 100::bigint UNION ALL SELECT (SELECT count(*) FROM items WHERE i * 2 < r.n) FROM r WHERE n > 0)
SELECT * FROM r;
SELECT same_as_stock('EXECUTE correlated');
SELECT same_as_stock('EXECUTE lateral_join');
SELECT same_as_stock('EXECUTE correlated_initplan');
SELECT same_as_stock('EXECUTE recursion');

-- An aggregate that belongs to the outer query.
SELECT same_as_stock($$ SELECT (SELECT max(items.i) + kind FROM kinds WHERE kind = 1) FROM items $$);

-- The third scan falls back, and the stock plan has to follow the later ones.
UPDATE kinds SET factor = 'NaN' WHERE kind = 2;
CREATE INDEX ON kinds (kind);
CLUSTER kinds USING kinds_kind_idx;
SELECT left_to_stock('EXECUTE correlated');
SELECT left_to_stock('EXECUTE lateral_join');
SELECT left_to_stock('EXECUTE correlated_initplan');

-- An initplan in an arm that is not taken raises no error and has no effect, and
-- a fallback does not run one again.
CREATE SEQUENCE calls;
SET gpuq6.mode = force;
SELECT count(*) FROM items WHERE i > (SELECT kind FROM kinds);
SELECT kind, (SELECT count(*) FROM items
              WHERE i > CASE WHEN k.kind > 0 THEN (SELECT 60 / k.kind) ELSE 0 END)
FROM kinds k WHERE kind < 3 ORDER BY kind;
SELECT count(*) FROM items WHERE i > coalesce((SELECT 90), (SELECT kind FROM kinds));
SELECT count(*) FROM items WHERE i > coalesce((SELECT 90), (SELECT nextval('calls')));
SELECT sum(n * 'NaN') FROM items WHERE i > (SELECT nextval('calls'));
SELECT currval('calls');

-- A one-time filter guards all else.
SELECT left_to_stock($$
    SELECT (SELECT sum(n + (SELECT 60 / k.kind)) FROM items WHERE k.kind <> 0) FROM kinds k $$);
SELECT left_to_stock($$
    SELECT sum(n) FROM items WHERE (SELECT count(*) > 9 FROM kinds) AND i > (SELECT kind FROM kinds) $$);

DROP SEQUENCE calls;
DROP TABLE items, kinds;

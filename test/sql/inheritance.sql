-- Inherited tables, whose privileges and policies are the parent's.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

SET client_min_messages = warning;
CREATE TABLE parent (id integer, t text, secret integer);
CREATE TABLE child (extra text, secret integer, t text, id integer CHECK (id BETWEEN 10 AND 19));
ALTER TABLE child INHERIT parent;
CREATE TABLE sibling () INHERITS (parent);
CREATE TABLE grandchild () INHERITS (child, sibling);
INSERT INTO parent VALUES (1, 'a', 1), (2, NULL, 2);
INSERT INTO child VALUES ('x', 4, 'b', 10), ('y', 8, 'a', 11);
INSERT INTO sibling VALUES (20, 'c', 16);
INSERT INTO grandchild VALUES ('z', 32, 'b', 12);
ALTER TABLE parent ADD added integer DEFAULT 7;
VACUUM ANALYZE parent, child, sibling, grandchild;

-- A table with two parents counts once.
PREPARE totals AS SELECT t, count(*), sum(secret), sum(added) FROM parent GROUP BY t;
SELECT same_as_stock('EXECUTE totals');
SELECT same_as_stock(format('SELECT t, count(*), sum(secret), sum(added) FROM %s GROUP BY t', source))
FROM unnest('{ONLY parent, child, ONLY child}'::text[]) source;
SELECT scan_node('SELECT count(*) FROM parent WHERE id > ' || low) -> 'Tables Planned' FROM unnest('{0, 19}'::int[]) low;
SELECT left_to_stock('SELECT count(*) FROM parent GROUP BY tableoid');

-- Temporary and unlogged children are read by every query.
CREATE TEMPORARY TABLE passing () INHERITS (parent);
CREATE UNLOGGED TABLE unlogged () INHERITS (parent);
INSERT INTO passing VALUES (30, 'd', 64);
INSERT INTO unlogged VALUES (31, 'a', 128);
VACUUM passing, unlogged;
SELECT same_as_stock('EXECUTE totals');
UPDATE parent SET secret = -secret WHERE id >= 30;
VACUUM passing, unlogged;
SELECT same_as_stock('EXECUTE totals');
SELECT gpuq6_prewarm('parent');
DROP TABLE passing, unlogged;

CREATE ROLE regress_gpuq6_heir;
GRANT SELECT (id, t) ON parent TO regress_gpuq6_heir;
SET gpuq6.mode = require;
SET ROLE regress_gpuq6_heir;
SELECT t, sum(id) FROM parent GROUP BY t ORDER BY t;
EXECUTE totals;
SELECT t, sum(id) FROM child GROUP BY t;
SELECT gpuq6_prewarm('parent', '{secret}');
SELECT gpuq6_evict('parent');
RESET ROLE;

GRANT SELECT ON parent TO regress_gpuq6_heir;
ALTER TABLE parent ENABLE ROW LEVEL SECURITY;
ALTER TABLE child ENABLE ROW LEVEL SECURITY;
CREATE POLICY even ON parent USING (id % 2 = 0);
CREATE POLICY nothing ON child USING (false);
SET ROLE regress_gpuq6_heir;
SELECT same_as_stock('EXECUTE totals');
SELECT t, sum(secret / (1 - id % 2)) FROM parent GROUP BY t ORDER BY t;
SELECT left_to_stock('SELECT max(upper(t)) FROM parent');
RESET ROLE;

DROP TABLE grandchild, child, sibling, parent;
DROP ROLE regress_gpuq6_heir;

-- Left, semi and anti joins.
\pset format unaligned
\pset tuples_only on

CREATE TABLE members (id int PRIMARY KEY, segment text, sponsor int, bonus numeric(5, 1));
INSERT INTO members
SELECT i, (ARRAY['a', 'b', NULL])[1 + i % 3], nullif(i / 4, 0), nullif(i % 10, 3) FROM generate_series(1, 600) i;
CREATE TABLE purchases AS
SELECT i AS id, CASE WHEN i % 97 > 0 THEN 101 + i * 7 % 550 END AS member_id, (i % 389 * 0.5)::numeric(9, 2) AS total
FROM generate_series(1, 12000) i;
CREATE TABLE returns AS SELECT i * 9 AS purchase_id, i % 4 AS reason FROM generate_series(1, 900) i, generate_series(0, i % 2);
CREATE VIEW labelled WITH (security_barrier) AS SELECT id, coalesce(segment, 'none') AS label FROM members WHERE id % 5 > 0;
VACUUM ANALYZE members, purchases, returns;

SELECT query, same_as_stock('SELECT ' || query) FROM (VALUES
    ('segment, count(*), count(m.id), sum(total), sum(bonus) FROM purchases LEFT JOIN members m ON m.id = member_id GROUP BY 1'),
    ('segment, count(*), count(p.id), sum(total) FROM purchases p RIGHT JOIN members m ON m.id = member_id GROUP BY 1'),
    -- ON is not WHERE.
    ('coalesce(segment, ''-''), count(*) FROM purchases LEFT JOIN members m ON m.id = member_id AND segment = ''a'' AND total > 100 GROUP BY 1'),
    ('m.id, count(p.id) FROM members m LEFT JOIN purchases p ON m.id = member_id AND total > bonus * 20 WHERE coalesce(total, 0) < 190 GROUP BY 1'),
    ('count(*), count(m.id), count(bonus) FROM purchases LEFT JOIN members m ON m.id = member_id WHERE bonus IS NULL'),
    ('count(*), count(m.id) FROM purchases LEFT JOIN members m ON m.id = member_id AND false'),
    -- One after another, and one within another.
    ('s.segment, reason, count(*) FROM purchases p LEFT JOIN members m ON m.id = member_id LEFT JOIN members s ON s.id = coalesce(m.sponsor, 1) LEFT JOIN returns ON purchase_id = p.id GROUP BY 1, 2'),
    ('segment, reason, count(*) FROM members m LEFT JOIN (purchases p JOIN returns ON purchase_id = p.id) ON m.id = member_id GROUP BY 1, 2'),
    ('count(*), count(reason) FROM members m LEFT JOIN (purchases p LEFT JOIN returns ON purchase_id = p.id) ON m.id = member_id AND reason IS NULL'),
    ('count(*) FROM purchases p LEFT JOIN members m ON m.id = member_id JOIN returns ON reason = coalesce(m.sponsor, 2)'),
    ('count(p.id) FROM members m LEFT JOIN LATERAL (SELECT id FROM purchases WHERE member_id = m.id) p ON true'),
    -- What a subquery computes is NULL where it has no match.
    ('one, label, count(*) FROM purchases LEFT JOIN (SELECT id, 1 AS one, coalesce(segment, ''none'') AS label FROM members) m ON m.id = member_id GROUP BY 1, 2'),
    ('label, count(*) FROM purchases LEFT JOIN labelled m ON m.id = member_id GROUP BY 1'),
    -- The planner removes the second join.
    ('reason, sum(total) FROM purchases p JOIN returns ON purchase_id = p.id LEFT JOIN members m ON m.id = member_id GROUP BY 1'),
    ('segment, count(*) FROM members m WHERE EXISTS (SELECT FROM purchases WHERE member_id = m.id AND total > 190) GROUP BY 1'),
    ('count(*) FROM members m WHERE EXISTS (SELECT FROM purchases WHERE member_id = m.id AND total < bonus)'),
    ('sum(total) FROM purchases WHERE member_id IN (SELECT m.id FROM members m JOIN members s ON s.id = m.sponsor WHERE s.segment = ''b'')'),
    ('count(*), sum(total) FROM purchases WHERE NOT EXISTS (SELECT FROM members m WHERE m.id = member_id)'),
    ('count(*) FROM members m WHERE NOT EXISTS (SELECT FROM purchases p WHERE member_id = m.id AND total < bonus AND NOT EXISTS (SELECT FROM returns WHERE purchase_id = p.id))'),
    ('count(*), count(reason) FROM purchases p LEFT JOIN returns ON purchase_id = p.id WHERE purchase_id IS NULL')) queries(query);

-- A semi join's condition on its outer side moves into a subquery, which then drops the column.
SELECT query, same_as_stock('SELECT count(*) FROM ' || query) FROM (VALUES
    ('labelled m WHERE EXISTS (SELECT FROM purchases WHERE member_id = m.id AND label <> ''a'')'),
    ('labelled m WHERE NOT EXISTS (SELECT FROM purchases WHERE member_id = m.id AND label <> ''a'')'),
    ('labelled m WHERE EXISTS (SELECT FROM purchases p JOIN returns ON purchase_id = p.id WHERE member_id = m.id AND label = ''b'')'),
    ('(SELECT member_id, sum(total) FROM purchases GROUP BY 1) p WHERE EXISTS (SELECT FROM members WHERE id = member_id AND sum > 2000)'),
    ('returns LEFT JOIN labelled m ON m.id = purchase_id WHERE EXISTS (SELECT FROM members WHERE id = reason AND label = ''a'')'),
    ('returns LEFT JOIN labelled m ON m.id = purchase_id WHERE EXISTS (SELECT FROM members WHERE id = reason AND label IS NULL)'),
    ('returns LEFT JOIN (SELECT id FROM labelled m WHERE EXISTS (SELECT FROM purchases WHERE member_id = m.id AND label = ''a'')) s ON id = purchase_id WHERE id IS NULL')) queries(query);

-- Of two constants for one column the planner keeps one, and compares them above the join.
SELECT query, same_as_stock(format('SELECT count(*) FROM ' || query, '(SELECT 7)')),
    same_as_stock(format('SELECT count(*) FROM ' || query, '(SELECT 8)')) FROM (VALUES
    ('purchases JOIN members m ON m.id = member_id WHERE member_id = 7 AND m.id = %s'),
    ('purchases WHERE member_id = 7 AND member_id IN (SELECT id FROM members WHERE id = %s)'),
    ('purchases p WHERE NOT EXISTS (SELECT FROM members a JOIN members b USING (id) WHERE a.id = 7 AND b.id = %s AND a.id = member_id)'),
    ('members m LEFT JOIN (purchases p JOIN returns ON purchase_id = p.id AND reason = 1 AND reason + 0 >= 0 AND reason = %s - 6) ON true WHERE m.id = 1'),
    ('members JOIN (SELECT member_id, count(*) FROM purchases GROUP BY 1) p ON id = member_id WHERE id = 7 AND member_id = %s')) queries(query);
SELECT same_as_stock($$
    SELECT count(*) FROM purchases WHERE NOT EXISTS (
        SELECT FROM members a JOIN purchases b ON a.id = b.member_id WHERE a.id = 7 AND b.member_id = 8 AND b.id = purchases.id) $$);

-- PostgreSQL 18 merges a table with itself, and the join around them remains.
SET gpuq6.mode = force;
SELECT count(*) FROM returns LEFT JOIN (members a JOIN members b USING (id)) ON a.sponsor = reason;
RESET gpuq6.mode;
SELECT count(*) FROM returns LEFT JOIN members a ON a.sponsor = reason;

-- NOT IN is no join, but its subquery can be a list.
SELECT query, same_as_stock('SELECT count(*) FROM ' || query) FROM (VALUES
    ('members WHERE id NOT IN (SELECT member_id FROM purchases WHERE total > 150 AND member_id > 0)'),
    ('members WHERE id NOT IN (SELECT member_id FROM purchases)'),
    ('members WHERE sponsor NOT IN (SELECT member_id FROM purchases WHERE total < 0)'),
    ('(SELECT id, 5 AS n FROM members OFFSET 0) s WHERE n NOT IN (SELECT id FROM members LIMIT 1)'),
    ('(SELECT id, 2.50 AS n FROM members OFFSET 0) s WHERE n NOT IN (SELECT total FROM purchases LIMIT 50)'),
    ('(SELECT id, ''a ''::char(3) AS n FROM members OFFSET 0) s WHERE n NOT IN (SELECT segment::char(2) FROM members WHERE id = 3)'),
    ('members WHERE segment NOT IN (SELECT segment::varchar FROM members WHERE id = 3)'),
    ('purchases p JOIN returns ON purchase_id = p.id WHERE total NOT IN (SELECT bonus FROM members WHERE bonus > 0)')) queries(query);
SELECT same_as_stock($$
    SELECT n, (SELECT count(*) FROM members WHERE id NOT IN (SELECT purchase_id FROM returns WHERE reason = n))
    FROM generate_series(0, 4) n $$);

-- The same kernel serves another row's parameters, and a side that turns out empty.
SELECT same_as_stock($$
    SELECT n, (SELECT count(*) - count(m.id) FROM purchases LEFT JOIN members m ON m.id = member_id AND m.id < n)
    FROM generate_series(0, 600, 300) n $$);

DROP VIEW labelled;
DROP TABLE members, purchases, returns;

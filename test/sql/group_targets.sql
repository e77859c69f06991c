-- What a select list may make of the keys.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on
CREATE TABLE items AS
SELECT n AS id, n % 7 AS a, n % 5 AS b, 'v' || n % 4 AS t, ARRAY['x' || n % 3, 'y'] AS tags
FROM generate_series(1, 9000) n;
VACUUM ANALYZE items;

-- Keys without a column.
SELECT same_as_stock(query) FROM (VALUES
    ('SELECT current_date, count(*) FROM items GROUP BY 1'),
    ('SELECT current_date, count(*) FROM items WHERE a > 9 GROUP BY 1'),
    ('SELECT DISTINCT current_user, a FROM items'),
    ('SELECT * FROM generate_series(1, 2) x, LATERAL (SELECT x AS y, count(*) FROM items WHERE a = x GROUP BY 1) s'))
    queries(query);

-- The planner may rewrite an expression so that the key is no longer in it.
SELECT cardinality(rows_under('force', query)) FROM (VALUES
    ('SELECT NOT (a > b), count(*) FROM items GROUP BY a > b'),
    ('SELECT count(*) FROM items GROUP BY a > b HAVING NOT (a > b) OR count(*) > 1'),
    ('SELECT NOT (a IN (1, 2)), count(*) FROM items GROUP BY a IN (1, 2)')) queries(query);

-- A primary key does not hold across children.
CREATE TABLE parent (id integer PRIMARY KEY, v integer);
CREATE TABLE child () INHERITS (parent);
INSERT INTO parent VALUES (1, 1);
INSERT INTO child VALUES (1, 2);
SELECT left_to_stock('SELECT id, v > 0, count(*) FROM parent GROUP BY id');

SELECT left_to_stock('SELECT unnest(tags), count(*) FROM items GROUP BY 1');
SELECT left_to_stock('SELECT generate_series(1, 2), count(*) FROM items GROUP BY 1');

-- A subquery that no group gets to is not run.
SELECT same_as_stock(replace(query, '?', '(SELECT 1 / (max(x) - 1) FROM generate_series(1, 1) x)')) FROM (VALUES
    ('SELECT a FROM items GROUP BY a HAVING count(*) > 100000 AND count(*) > ?'),
    ('SELECT a FROM items WHERE a > 100 GROUP BY a ORDER BY count(*) + ? LIMIT 1')) queries(query);

-- Written out, these nested CASEs would have 10^9 comparisons.
WITH RECURSIVE nested(depth, expression) AS (
    SELECT 0, 'a'
    UNION ALL
    SELECT depth + 1, format('CASE %s %s END', expression,
                             (SELECT string_agg(format('WHEN %s THEN %s', n, n + 1), ' ') FROM generate_series(0, 9) n))
    FROM nested WHERE depth < 9)
SELECT left_to_stock(format('SELECT sum(%s) FROM items', expression)) FROM nested WHERE depth = 9;

-- Buckets, whose numbers stand in for them.
SELECT same_as_stock($$
    SELECT id / 1000 * 1000 + 5, -(a * 3), b * 0, 7 - id % 2 * 2, count(*) FROM items GROUP BY 1, 2, 3, 4 $$);
SELECT same_as_stock('SELECT id * -2 FROM items GROUP BY 1 ORDER BY 1 LIMIT 3', in_order => true);
SELECT left_to_stock('SELECT id * 1000000 FROM items GROUP BY 1');

DROP TABLE items, parent, child;

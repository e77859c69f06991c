-- Text as a key and in comparisons, with few values and with many.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE few (id integer, t text, v varchar(8), c char(5), loose bpchar);
INSERT INTO few SELECT n, word, word, word, word
FROM generate_series(1, 40) n, LATERAL (SELECT (ARRAY['', ' ', 'a', 'a ', 'A', 'ab', 'é', '日本', 'a%', NULL])[n % 10 + 1]) s(word);
VACUUM ANALYZE few;

SELECT same_as_stock('SELECT t, v, c, count(*), min(t), max(v), min(c), max(c) FROM few GROUP BY 1, 2, 3');
SELECT same_as_stock('SELECT min(t), max(t), max(c), min(v) FILTER (WHERE id > 99), count(DISTINCT c), count(DISTINCT loose) FROM few');

-- Trailing spaces do not count in a bpchar, which keeps those that it was given.
SELECT same_as_stock('SELECT loose::text, count(*) FROM few GROUP BY loose');
SELECT same_as_stock(for_each_row('few', $$ t = 'a' $$, $$ c = 'a ' $$, $$ c LIKE 'a' $$, $$ c LIKE 'a%' $$,
    $$ t < 'ab' $$, $$ t ILIKE 'a_' $$, 'length(c)', 'octet_length(c)', 'length(t)', 'c::text',
    't = v', 't = c', 'c = loose', 't < v COLLATE "C"', 'c >= loose COLLATE "C"'));

-- A change of type that rewrites nothing can change which values are equal.
ALTER TABLE few ALTER t TYPE bpchar, ALTER c TYPE bpchar;
INSERT INTO few (t, c) VALUES ('a', 'a');
SELECT same_as_stock('SELECT t::text, c::text, count(*) FROM few GROUP BY t, c');

-- With many values the device reads the strings themselves.
CREATE TABLE many (id integer, t text, u text, c char(12), b bytea);
INSERT INTO many
SELECT n, word, CASE WHEN n % 3 = 0 THEN word ELSE reverse(word) END, word, decode(md5(word), 'hex')
FROM generate_series(1, 6000) n,
     LATERAL (SELECT (ARRAY['', 'é', '日本', '%', '_', '\', 'aab'])[n % 8 + 1] || n || repeat(' ', n % 2)) s(word);
INSERT INTO many VALUES (0, '', '', '', '');
VACUUM ANALYZE many;

SELECT same_as_stock(for_each_row('many', $$ t = 'é9 ' $$, $$ t <> '' $$, $$ c = 'é9' $$, $$ t >= '日' COLLATE "C" $$,
    $$ t IN ('8', '日本10', 'absent') $$, 't = u', 't < u COLLATE "C"', 't = c', 'length(t)', 'octet_length(t)',
    'length(c)', 'octet_length(c)', 'length(b)', $$ b < '\x80' $$));
SET plan_cache_mode = force_generic_plan;
PREPARE matching (text) AS
SELECT count(*) FILTER (WHERE t LIKE $1), sum(id) FILTER (WHERE t NOT LIKE $1), count(*) FILTER (WHERE c LIKE $1) FROM many;
SELECT pattern, same_as_stock(format('EXECUTE matching (%L)', pattern))
FROM unnest(ARRAY['', '%', '_', '___', '%_%_', 'é%', '_本%', '%1', '% ', '%1%2%3%', '%ab%', '%ab_4', '\%%', '\__2', '\\%', '%%0%%', NULL]) pattern;
SELECT left_to_stock($$ EXECUTE matching ('%\') $$);
SELECT same_as_stock('SELECT t, b, count(*) FROM many GROUP BY t, b');
SELECT same_as_stock('SELECT id % 3, min(t), max(t), min(c) FROM many GROUP BY 1');

-- A value is the same whether it is inline, compressed or out of line.
CREATE TABLE toasted (id integer, t text);
INSERT INTO toasted VALUES (1, repeat('ab', 1500)), (2, repeat('ab', 400000)), (3, 'short');
ALTER TABLE toasted ALTER t SET STORAGE external;
INSERT INTO toasted VALUES (4, repeat('ab', 1500)), (5, repeat('ab', 400000));
ALTER TABLE toasted ALTER t SET STORAGE plain;
INSERT INTO toasted VALUES (6, repeat('ab', 1500)), (7, 'short');
ALTER TABLE toasted ALTER t SET STORAGE extended;
VACUUM toasted;
PREPARE lengths (integer) AS SELECT md5(t), sum(length(t)), count(*) FROM toasted WHERE id <= $1 GROUP BY t;
SELECT same_as_stock('EXECUTE lengths (8)');

-- One that is too long for a dictionary counts only if its row does.
INSERT INTO toasted VALUES (8, repeat('x', 1100000));
SELECT same_as_stock('EXECUTE lengths (7)');
SELECT left_to_stock('EXECUTE lengths (8)');
SELECT same_as_stock('SELECT count(t) FROM toasted');

DROP TABLE few, many, toasted;

-- A string is not read where an earlier condition is false, unless something else needs it.
CREATE TABLE notes AS SELECT i, nullif(i % 3, 0) AS k, nullif('note ' || i, 'note 7') AS t FROM generate_series(1, 9000) i;
ANALYZE notes;
SELECT same_as_stock(format('SELECT count(*), sum(length(t)) FROM notes WHERE %s', condition)) FROM (VALUES
    ($$k = 1 AND t LIKE '%7%' AND length(t) > 7$$),
    ($$(k = 1 AND t LIKE '%7%') OR (i > 50 AND t LIKE '%8')$$),
    ($$(k = 1 AND t NOT LIKE '%7%') IS NULL OR NOT (k = 2 AND t <> 'note 8')$$),
    ($$NOT (k = 1 AND length(t) > 7) AND (i % 2 = 0 AND t < 'note 5' COLLATE "C") IS NOT TRUE$$)) conditions(condition);
DROP TABLE notes;

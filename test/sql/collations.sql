-- Text is grouped, compared and ordered by its collation.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

-- Without ICU both are "C", and the same queries test less.
DO $$
BEGIN
    SET LOCAL client_min_messages = warning;
    CREATE COLLATION linguistic (provider = icu, locale = 'en');
    CREATE COLLATION caseless (provider = icu, locale = '@colStrength=secondary', deterministic = false);
EXCEPTION WHEN feature_not_supported THEN
    CREATE COLLATION linguistic FROM "C";
    CREATE COLLATION caseless FROM "C";
END
$$;

CREATE TABLE items (id integer, plain text COLLATE "C", sorted text COLLATE linguistic, folded text COLLATE caseless);
INSERT INTO items SELECT n, word, word, word
FROM generate_series(1, 9000) n, LATERAL (SELECT (ARRAY['a', 'A', 'b', 'B', 'Z', '_'])[n % 7 + 1] || n % 1000) s(word);
VACUUM ANALYZE items;

SELECT same_as_stock($$
    SELECT id % 5, min(plain), max(plain), min(sorted), max(sorted), max(plain COLLATE linguistic),
           max(sorted COLLATE "C"), lower(max(folded) COLLATE "C"), count(DISTINCT folded),
           count(DISTINCT folded COLLATE "C"), count(*) FILTER (WHERE sorted < 'B'),
           count(*) FILTER (WHERE plain < 'B'), count(*) FILTER (WHERE folded = 'a7'),
           count(*) FILTER (WHERE folded IN ('a1', 'a2', 'a3', 'b4', 'b5', 'z6'))
    FROM items GROUP BY 1 $$);

-- A group may show any of its spellings.
SELECT same_as_stock('SELECT lower(folded COLLATE "C"), count(*) FROM items GROUP BY folded');
SELECT same_as_stock('SELECT count(*), sum(id) FROM items GROUP BY plain COLLATE caseless');

SELECT same_as_stock('SELECT sorted, count(*) FROM items GROUP BY 1 ORDER BY 1 DESC NULLS LAST LIMIT 20', in_order => true);
SELECT same_as_stock('SELECT plain, count(*) FROM items GROUP BY 1 ORDER BY plain COLLATE linguistic LIMIT 20', in_order => true);

-- Keys of a join are hashed as bytes.
SELECT rows_under('force', query) = rows_under('off', query)
FROM format('SELECT count(*) FROM items a JOIN items b USING (folded)') query;

-- Two collations that conflict are an error, as always.
SELECT left_to_stock('SELECT count(*) FROM items WHERE plain = sorted');

DROP TABLE items;
DROP COLLATION linguistic, caseless;

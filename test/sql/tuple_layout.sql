-- Finding a column in tuples of every layout.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

-- Text of each kind of header comes first, and moves the rest to every alignment.
CREATE TABLE wide (lead smallint, body text, s smallint, tag "char", b bigint, note text,
                   n numeric(12, 3), f float8, last integer);
CREATE PROCEDURE add_rows(body text) LANGUAGE sql AS $$
    INSERT INTO wide
    SELECT 1, body || repeat('x', i), i, 't', i * 1000, repeat('y', i), i * 1.125, i * 0.5, -i
    FROM generate_series(0, 8) i;
$$;
CALL add_rows('');
CALL add_rows(repeat('a', 122));
CALL add_rows(repeat('a', 252));
CALL add_rows(repeat('compressed', 1000));
SELECT string_agg(md5(i::text), '') AS external FROM generate_series(1, 300) i \gset
CALL add_rows(:'external');
VACUUM wide;
SELECT same_as_stock(all_aggregates('wide WHERE body IS NOT NULL', 's', 'b', 'n', 'f', 'last'));
SELECT same_as_stock(all_aggregates('wide', 'last'));

-- Every pattern of NULLs, with a bitmap of two bytes.
INSERT INTO wide
SELECT nullif(i & 1, 0), nullif(i & 2, 0), nullif(i & 4, 0), nullif(i & 8, 0)::"char", nullif(i & 16, 0),
       nullif(i & 32, 0), nullif(i & 64, 0), nullif(i & 128, 0), nullif(i & 256, 0)
FROM generate_series(0, 511) i;
VACUUM wide;
SELECT same_as_stock(all_aggregates('wide', 's', 'b', 'n', 'f', 'last'));

-- Older tuples lack the columns that were added, and keep those that were dropped.
CREATE TABLE altered (gone_fixed bigint, gone_text text, a integer);
INSERT INTO altered SELECT i, repeat('z', i), i FROM generate_series(1, 200) i;
VACUUM altered;
SELECT same_as_stock(all_aggregates('altered', 'a'));
ALTER TABLE altered DROP gone_fixed, DROP gone_text,
    ADD absent integer, ADD b bigint DEFAULT -7, ADD n numeric DEFAULT 1.250, ADD p numeric(5, 1) DEFAULT 2.25,
    ADD f real DEFAULT 0.5, ADD t text DEFAULT 'text', ADD ok boolean DEFAULT true;
SELECT same_as_stock(all_aggregates('altered WHERE ok AND t IS NOT NULL', 'a', 'absent', 'b', 'n', 'p', 'f'));
ALTER TABLE altered ALTER b SET DEFAULT 100, ALTER n DROP DEFAULT;
INSERT INTO altered (a) VALUES (1000);
UPDATE altered SET absent = 1, p = NULL WHERE a % 50 = 0;
VACUUM altered;
SELECT same_as_stock(all_aggregates('altered WHERE ok AND t IS NOT NULL', 'a', 'absent', 'b', 'n', 'p', 'f'));

-- A column's name comes back with another default, and one changes its type.
ALTER TABLE altered DROP b, ADD b bigint DEFAULT 9;
SELECT same_as_stock(all_aggregates('altered', 'a', 'b'));
ALTER TABLE altered ALTER a TYPE numeric(9, 1), ADD twice numeric GENERATED ALWAYS AS (b * 2) STORED;
SELECT same_as_stock(all_aggregates('altered', 'a', 'twice'));

-- The last of as many columns as a table can have.
DO $$
BEGIN
    EXECUTE format('CREATE TABLE widest (%s)',
                   (SELECT string_agg(format('c%s smallint', i), ', ') FROM generate_series(1, 1600) i));
END
$$;
INSERT INTO widest (c1, c800, c1600) VALUES (1, 2, 3), (NULL, 5, 6), (7, 8, NULL);
SELECT same_as_stock(all_aggregates('widest', 'c1', 'c1600'));

DROP PROCEDURE add_rows;
DROP TABLE wide, altered, widest;

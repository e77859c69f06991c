-- A column is stored in 1, 2, 4, 8 or 16 bytes a row, by its range in a segment.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

-- Ranges that just fit a width, and just do not, with NULLs and without.
DO $$
BEGIN
    EXECUTE format('CREATE TABLE ranges AS SELECT %s FROM generate_series(0, 9) n', (
        SELECT string_agg(format(
            '(-77 + n %% 2 * (%1$s - n / 2))::numeric(38) AS c%2$s_%3$s, '
            '(1e20 + nullif(n %% 3, 2) * %1$s)::numeric(38) AS n%2$s_%3$s',
            2::numeric ^ bits - less, bits, less), ', ')
        FROM unnest('{8,16,32,64}'::int[]) bits, generate_series(0, 3) less));
END
$$;
VACUUM ranges;
SELECT same_as_stock(format('SELECT %s FROM ranges',
                            string_agg(format('sum(%1$s), max(%1$s), count(%1$s)', attname), ', ')))
FROM pg_attribute WHERE attrelid = 'ranges'::regclass AND attnum > 0;

-- One row a page, so 1021 rows a segment.  Widths, bases, NULLs and scales all
-- differ among the segments.
CREATE TABLE segments (id integer, rising numeric(38), falling bigint, shifted bigint, sparse integer,
                       scaled numeric, pad char(500)) WITH (fillfactor = 10);
INSERT INTO segments
SELECT n, (n % 200) * (ARRAY[1, 1e2, 1e6, 1e15, 1e30])[segment + 1],
       (n % 200) * (ARRAY[-1e15, 1e6, -1e2, 1, 0])[segment + 1],
       (segment - 2) * 4000000000000000000 + n % 100,
       CASE WHEN segment = 1 OR segment = 3 AND n % 2 = 0 THEN n END,
       round(n / 7.0, segment * 2), ''
FROM generate_series(0, 4 * 1021 + 9) n, LATERAL (SELECT n / 1021) AS s(segment);
SELECT pg_relation_size('segments') / 8192 AS pages;
SELECT same_as_stock(all_aggregates('segments', 'rising', 'falling', 'shifted', 'sparse', 'scaled'));
VACUUM segments;
SELECT same_as_stock(all_aggregates('segments', 'rising', 'falling', 'shifted', 'sparse', 'scaled'));
SELECT same_as_stock(all_aggregates('segments WHERE id < 2000 AND rising > falling', 'scaled', 'rising * sparse'));

-- A resident segment gets a value that its width does not hold.
UPDATE segments SET rising = -1e37, sparse = -2147483648 WHERE id = 5;
SELECT same_as_stock(all_aggregates('segments', 'rising', 'sparse'));
VACUUM segments;
SELECT same_as_stock(all_aggregates('segments', 'rising', 'sparse'));

DROP TABLE ranges, segments;

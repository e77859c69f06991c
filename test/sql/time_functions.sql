-- Truncating, extracting and adding to dates and times, across daylight saving.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

-- Around the changes of the clocks in the zones below, leap days, and the turns of years.
CREATE TABLE items AS
SELECT row_number() OVER () AS id, at AT TIME ZONE 'UTC' AS instant, at AS local, at::date AS day
FROM unnest('{2021-03-14 07:00, 2021-11-07 06:00, 2021-04-03 15:00, 2021-10-02 15:30, 2018-11-04 03:00,
              2018-02-18 02:00, 2011-12-30 10:00, 2020-02-29, 2021-01-31, 2021-01-03, 2000-01-01, 1969-12-31,
              1883-11-18 17:00, 2100-03-01, NULL}'::timestamp[]) base,
     generate_series(-26, 26) step,
     LATERAL (SELECT base + step * abs(step) * interval '2.5 min' - step % 2 * interval '1 us') s(at);
VACUUM ANALYZE items;

CREATE FUNCTION each_unit(pattern text, units text) RETURNS text
RETURN (SELECT string_agg(format(pattern, unit), ', ') FROM string_to_table(units, ' ') unit);
\set periods 'milliseconds second minute hour day week month quarter year decade century millennium'
\set calendar 'year isoyear quarter month week day doy dow isodow epoch'
\set clock 'hour minute second milliseconds microseconds'

SELECT same_as_stock(for_each_row('items', each_unit('date_trunc(%L, local)', :'periods'),
    each_unit('extract(%s FROM day)', :'calendar'), each_unit('extract(%s FROM local)', :'clock'),
    each_unit('date_part(%L, local)', 'epoch second milliseconds year')));
SELECT same_as_stock(for_each_row('items', 'day + 30', $$ day - date '2000-03-01' $$, $$ day + interval '1 month' $$,
    $$ local - interval '1 year 1 day 1 s' $$, 'local::date', 'local::time', $$ date_bin('15 min', local, '2001-01-01 00:07') $$,
    $$ date_bin('7 days', instant, '2030-01-01 00:00+00') $$, 'extract(epoch FROM local - day::timestamp)',
    'floor(extract(epoch FROM instant) / 300) * 300', $$ to_timestamp(floor(date_part('epoch', instant) / 60) * 60) $$,
    $$ instant AT TIME ZONE 'Asia/Kathmandu' $$, $$ local AT TIME ZONE 'America/New_York' $$, $$ local AT TIME ZONE 'EST' $$,
    $$ date_trunc('day', instant, 'America/Sao_Paulo') $$));

-- One plan serves every session zone.  Lord Howe moves by half an hour, Sao Paulo at
-- midnight, and Apia skipped a day.
SELECT for_each_row('items', each_unit('date_trunc(%L, instant)', 'hour day week month'),
    each_unit('extract(%s FROM instant)', 'day dow hour minute'), 'instant::date', 'instant::timestamp', 'local::timestamptz',
    'day::timestamptz', $$ instant + interval '1 day' $$, $$ instant - interval '1 month 24 hours' $$, 'instant < local') AS query \gset
PREPARE zoned AS :query;
SELECT set_config('TimeZone', zone, true), same_as_stock('EXECUTE zoned')
FROM unnest('{America/New_York, Australia/Lord_Howe, America/Sao_Paulo, Pacific/Apia, UTC}'::text[]) zone;

-- Years before Christ, of which there is no year zero.
CREATE TABLE ancient AS SELECT n AS id, timestamp '0001-01-01' + n * interval '200 days 1 hour' AS local FROM generate_series(-2000, 9, 3) n;
SELECT same_as_stock(for_each_row('ancient', each_unit('date_trunc(%L, local)', 'week year decade century millennium'),
    each_unit('extract(%s FROM local)', 'year isoyear week dow hour')));

-- Infinite times and unknown units.
INSERT INTO ancient VALUES (10, 'infinity');
SELECT left_to_stock($$ SELECT count(*) FROM ancient GROUP BY date_trunc('day', local) $$);
SELECT left_to_stock($$ SELECT count(*) FROM items GROUP BY date_trunc('fortnight', local) $$) ~ 'fortnight';

DROP FUNCTION each_unit;
DROP TABLE items, ancient;

-- Local times against instants, where the clocks skip or repeat some of them.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

SET gpuq6.mode = off;
CREATE TABLE changes (zone text, instant timestamptz);
INSERT INTO changes VALUES
    ('America/New_York', '2021-03-14 07:00+00'),    -- skips an hour
    ('America/New_York', '2021-11-07 06:00+00'),    -- repeats one
    ('America/New_York', '1883-11-18 17:00+00'),    -- leaves local mean time
    ('America/New_York', '2500-03-14 07:00+00'),    -- by rule, beyond the listed changes
    ('America/Sao_Paulo', '2017-10-15 03:00+00'),   -- skips midnight
    ('America/Havana', '2021-11-07 05:00+00'),      -- repeats midnight
    ('Australia/Lord_Howe', '2021-04-03 15:00+00'), -- repeats half an hour
    ('Pacific/Apia', '2011-12-30 10:00+00'),        -- skips a day
    ('America/Juneau', '1867-10-19 00:31:13+00'),   -- repeats one
    ('UTC+3', '2021-03-14 07:00+00');               -- never changes

CREATE TABLE clocks AS
SELECT t::date AS d, t, t AT TIME ZONE 'UTC' AS z
FROM changes, generate_series(-200, 200) quarters,
     LATERAL (SELECT date_trunc('hour', instant AT TIME ZONE 'UTC') + quarters * interval '15 minutes') AS l(t);
VACUUM clocks;

CREATE FUNCTION compare_around(zone text, instant timestamptz) RETURNS boolean
LANGUAGE sql SET timezone = 'UTC' SET datestyle = ISO AS $$
    SELECT set_config('timezone', zone, true);
    SELECT bool_and(same_as_stock(all_comparisons('clocks',
        format('t ? timestamptz %L', instant + shift), format('timestamptz %L ? d', instant + shift),
        format('z ? timestamp %L', instant + shift), format('z ? date %L', instant + shift))))
    FROM unnest('{-25:00, -24:00, -01:00, -00:30, -00:00:00.000001, 0, 00:15, 00:30, 01:00, 23:00, 24:00,
                  25:00}'::interval[]) shift;
$$;
SELECT zone, compare_around(zone, instant) FROM changes;

-- A cached plan follows the zone.
SET gpuq6.mode = require;
PREPARE before_noon AS SELECT count(*) FROM clocks WHERE t < timestamptz '2021-11-07 12:00+00';
SET timezone = 'UTC';
EXECUTE before_noon;
SET timezone = 'Asia/Tokyo';
EXECUTE before_noon;
SELECT same_as_stock('EXECUTE before_noon');

DROP FUNCTION compare_around;
DROP TABLE changes, clocks;

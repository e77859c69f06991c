-- The interval between two timestamps.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE jobs (id integer, began timestamptz, ended timestamptz, due timestamp);
INSERT INTO jobs
SELECT i, timestamptz '2026-03-01' + i * interval '5 hours',
       timestamptz '2026-03-01' + i * interval '5 hours' + (i % 13 - 4) * interval '7 hours 0.000001 seconds',
       CASE WHEN i % 5 > 0 THEN timestamp '2026-04-01' END
FROM generate_series(1, 3000) i;

-- A sum keeps days and hours apart.
SELECT same_as_stock(all_aggregates('jobs', 'ended - began', 'due - ended::timestamp', $$ began - '2026-01-01' $$));
SELECT same_as_stock(all_aggregates('jobs WHERE id < 0', 'ended - began'));
SELECT same_as_stock($$ SELECT id % 5, avg(due - ended::timestamp), sum(ended - began) FILTER (WHERE id > 9) FROM jobs GROUP BY 1 $$);
SELECT same_as_stock($$ SELECT id, max(ended - began) FROM jobs GROUP BY 1 HAVING avg(ended - began) > '1 day'
                        ORDER BY 2 DESC, 1 LIMIT 3 $$, in_order => true);
SELECT same_as_stock(all_comparisons('jobs', $$ ended - began ? '1 day 04:00:00.000004' $$,
                                     $$ ended - began ? '1 month -31 days' $$, $$ ended - began ? '100000000 years' $$));
SELECT left_to_stock($$ SELECT sum(DISTINCT ended - began) FROM jobs $$);

-- The days of a sum can overflow.
SELECT left_to_stock($$ SELECT sum(timestamptz '20000-01-01' - began) FROM jobs $$) ~ '^fell back';
UPDATE jobs SET ended = 'infinity' WHERE id = 1;
SELECT left_to_stock($$ SELECT max(ended - began) FROM jobs $$) ~ '^fell back';

DROP TABLE jobs;

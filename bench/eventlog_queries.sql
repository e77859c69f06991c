-- What dashboards and ORMs ask of bench/eventlog.sql.  A comment names each query.  The line
-- "-- DuckDB: a => b" gives a replacement in DuckDB's text.  {since} is 1 October and {tenant} is 3.

-- Row count
SELECT COUNT(*) AS "__count" FROM "log";

-- Paginator
SELECT COUNT(*) FROM "log" WHERE "log"."deleted_at" IS NULL AND "log"."environment" = 'production'
	AND "log"."event_type" IN ('click', 'search');

-- One tenant's count
SELECT count(*) FROM log WHERE tenant_id = {tenant} AND NOT is_bot;

-- One user's history
SELECT event_type, count(*), max(occurred_at) FROM log WHERE user_id = 77 GROUP BY 1 ORDER BY 1;

-- Latest event
SELECT max(occurred_at) FROM log;

-- Last hour by minute
SELECT date_trunc('minute', occurred_at), count(*) FROM log
WHERE occurred_at >= timestamptz '2027-01-01 00:00+00' - interval '1 hour' GROUP BY 1 ORDER BY 1;

-- Events by day
SELECT CAST(occurred_at AS date) AS day, count(*) FROM log GROUP BY 1 ORDER BY 1;

-- Weeks from Sunday
SELECT CAST(date_trunc('week', occurred_at + interval '1 day') AS date) - 1 AS week, event_type, count(*)
FROM log WHERE occurred_at >= {since} GROUP BY 1, 2 ORDER BY 1, 2;

-- Month labels
-- DuckDB: to_char(occurred_at, 'YYYY-MM') => strftime(occurred_at, '%Y-%m')
SELECT to_char(occurred_at, 'YYYY-MM') AS month, count(*), sum(amount) FROM log GROUP BY 1 ORDER BY 1;

-- Heat map
SELECT extract(isodow FROM occurred_at AT TIME ZONE 'Europe/Berlin') AS day,
	extract(hour FROM occurred_at AT TIME ZONE 'Europe/Berlin') AS hour, count(*)
FROM log GROUP BY 1, 2 ORDER BY 1, 2;

-- Time series panel
SELECT floor(extract(epoch FROM occurred_at) / 21600) * 21600 AS "time", service, avg(duration_ms)
FROM log WHERE occurred_at BETWEEN {since} AND timestamptz '2026-12-31 23:59:59+00' AND region = 'eu-west'
GROUP BY 1, 2 ORDER BY 1, 2;

-- Days without gaps
SELECT day, coalesce(n, 0)
FROM generate_series({since}, timestamptz '2026-12-31 00:00+00', interval '1 day') AS days(day)
LEFT JOIN (SELECT date_trunc('day', occurred_at) AS day, count(*) AS n FROM log
	WHERE event_type = 'signup' GROUP BY 1) AS counts USING (day) ORDER BY 1;

-- Running revenue
SELECT occurred_on, sum(sum(amount)) OVER (ORDER BY occurred_on) FROM log
WHERE event_type = 'purchase' GROUP BY 1 ORDER BY 1;

-- Daily active users
SELECT occurred_on, count(DISTINCT user_id) FROM log WHERE occurred_at >= {since} GROUP BY 1 ORDER BY 1;

-- Visitors and sessions
SELECT count(DISTINCT anonymous_id), count(DISTINCT session_id), count(*) FROM log WHERE NOT is_bot;

-- Bounce rate
SELECT avg(CASE WHEN views = 1 THEN 1.0 ELSE 0 END), count(*)
FROM (SELECT session_id, count(*) AS views FROM log WHERE event_type = 'page_view' GROUP BY 1) AS visits;

-- Session length
SELECT device_type, avg(extract(epoch FROM ended - began))
FROM (SELECT session_id, device_type, min(occurred_at) AS began, max(occurred_at) AS ended
	FROM log GROUP BY 1, 2) AS visits GROUP BY 1 ORDER BY 1;

-- Funnel
SELECT count(DISTINCT user_id) FILTER (WHERE event_type = 'search'),
	count(DISTINCT user_id) FILTER (WHERE event_type = 'add_to_cart'),
	count(DISTINCT CASE WHEN event_type = 'purchase' THEN user_id END)
FROM log WHERE occurred_at >= {since};

-- Top pages
SELECT path, count(*) AS views, round(avg(duration_ms)::numeric, 1) FROM log
WHERE event_type = 'page_view' GROUP BY path ORDER BY views DESC, path LIMIT 25;

-- Sections
SELECT split_part(path, '/', 2), count(*), sum(bytes_out) FROM log GROUP BY 1 ORDER BY 1;

-- Referring domains
-- DuckDB: substring(referrer FROM '://([^/]+)') => regexp_extract(referrer, '://([^/]+)', 1)
SELECT substring(referrer FROM '://([^/]+)') AS domain, count(*) FROM log
WHERE referrer IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;

-- Sources
SELECT coalesce(lower(utm_source), '(direct)'), coalesce(nullif(utm_medium, ''), '(none)'), count(*)
FROM log GROUP BY 1, 2 ORDER BY 1, 2;

-- Browser and system
SELECT browser || ' on ' || os AS platform, count(*) FROM log GROUP BY 1 ORDER BY 2 DESC, 1;

-- Filter choices
SELECT DISTINCT "log"."service" FROM "log" ORDER BY "log"."service" ASC;

-- Share by country
SELECT country, count(*), round(100.0 * count(*) / sum(count(*)) OVER (), 2) FROM log
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20;

-- Map cells
SELECT floor(latitude / 5) * 5, floor(longitude / 5) * 5, count(*) FROM log
WHERE latitude IS NOT NULL GROUP BY 1, 2 ORDER BY 1, 2;

-- Busiest addresses
SELECT ip, count(*) FROM log WHERE status_code IN (401, 429) GROUP BY 1 HAVING count(*) > 2
ORDER BY 2 DESC, 1 LIMIT 50;

-- Error rate
SELECT service, count(*), sum(CASE WHEN status_code >= 500 THEN 1 ELSE 0 END)::float8 / count(*),
	avg((level >= 'error')::int) FROM log WHERE environment <> 'staging' GROUP BY 1 ORDER BY 1;

-- Status classes
-- DuckDB: status_code / 100 => status_code // 100
SELECT (status_code / 100)::text || 'xx', http_method, count(*) FROM log GROUP BY 1, 2 ORDER BY 1, 2;

-- Latency histogram
-- DuckDB: width_bucket(duration_ms, 0, 2000, 40) => least(floor(duration_ms / 50) + 1, 41)
SELECT width_bucket(duration_ms, 0, 2000, 40) AS bucket, count(*) FROM log GROUP BY 1 ORDER BY 1;

-- Latency percentiles
SELECT service, percentile_cont(0.5) WITHIN GROUP (ORDER BY duration_ms),
	percentile_cont(0.95) WITHIN GROUP (ORDER BY duration_ms)
FROM log WHERE occurred_at >= {since} GROUP BY 1 ORDER BY 1;

-- Slow hosts
SELECT host, avg(duration_ms), stddev(duration_ms), max(db_ms), sum(retries) FROM log
GROUP BY 1 ORDER BY 5 DESC, 1 LIMIT 10;

-- Ingestion lag
SELECT region, avg(received_at - occurred_at), max(received_at - occurred_at) FROM log GROUP BY 1 ORDER BY 1;

-- Top errors
SELECT error_class, count(*), count(DISTINCT user_id), min(occurred_at), max(occurred_at), count(stack_trace)
FROM log WHERE error_class IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 15;

-- Search in messages
SELECT COUNT(*) FROM "log" WHERE UPPER("log"."error_message"::text) LIKE UPPER('%timeout%');

-- Search in traces
SELECT level, count(*) FROM log WHERE stack_trace LIKE '%abcd%' GROUP BY 1 ORDER BY 1;

-- A JSON property
SELECT properties ->> 'plan', count(*), avg((properties ->> 'position')::int) FROM log
WHERE (properties ->> 'logged_in')::boolean GROUP BY 1 ORDER BY 1;

-- A property of unique JSON
SELECT context ->> 'queue', count(*) FROM log WHERE context IS NOT NULL GROUP BY 1 ORDER BY 1;

-- Net revenue
SELECT date_trunc('month', occurred_at), currency, count(DISTINCT order_id), avg(amount),
	sum((amount * quantity - coalesce(discount, 0)) * exchange_rate
		* CASE event_type WHEN 'refund' THEN -1 ELSE 1 END)
FROM log WHERE amount IS NOT NULL GROUP BY 1, 2 ORDER BY 1, 2;

-- Subtotals
SELECT region, device_type, count(*), sum(tax) FROM log GROUP BY ROLLUP (1, 2) ORDER BY 1, 2;

-- Experiment
SELECT experiment, variant, count(DISTINCT session_id), avg(rating), bool_or(is_cached) FROM log
WHERE experiment IS NOT NULL GROUP BY 1, 2 ORDER BY 1, 2;

-- Versions in use
SELECT service, string_agg(DISTINCT app_version, ', ' ORDER BY app_version) FROM log
WHERE occurred_at >= {since} GROUP BY 1 ORDER BY 1;

-- This quarter and the last
SELECT 'this', count(*), sum(amount) FROM log WHERE occurred_at >= {since}
UNION ALL
SELECT 'last', count(*), sum(amount) FROM log
WHERE occurred_at >= {since} - interval '3 months' AND occurred_at < {since};

-- Usage by plan
SELECT t.plan, count(*), count(DISTINCT t.id), sum(l.bytes_in + l.bytes_out) FROM log l
JOIN tenants t ON t.id = l.tenant_id WHERE t.is_active GROUP BY 1 ORDER BY 1;

-- Annotated tenants
SELECT "tenants"."id", "tenants"."name", COUNT("log"."id") AS "n" FROM "tenants"
LEFT OUTER JOIN "log" ON ("tenants"."id" = "log"."tenant_id")
GROUP BY "tenants"."id", "tenants"."name" ORDER BY 3 DESC, 1 LIMIT 20;

-- Margin by category
SELECT p.category, coalesce(c.channel, 'none'), sum(l.amount - p.cost) FROM log l
JOIN products p ON p.id = l.product_id LEFT JOIN campaigns c ON c.id = l.campaign_id
WHERE l.event_type = 'purchase' GROUP BY 1, 2 ORDER BY 1, 2;

-- Cohorts
SELECT date_trunc('month', u.signed_up_at), date_trunc('month', l.occurred_at), count(DISTINCT u.id)
FROM users u JOIN log l ON l.user_id = u.id WHERE NOT u.is_staff GROUP BY 1, 2 ORDER BY 1, 2;

-- Users who never bought
SELECT count(*) FROM users u
WHERE NOT EXISTS (SELECT 1 FROM log l WHERE l.user_id = u.id AND l.event_type = 'purchase');

-- Best customers
WITH spend AS (SELECT user_id, sum(amount) AS total FROM log WHERE event_type = 'purchase' GROUP BY 1)
SELECT email, total FROM spend JOIN users ON id = user_id ORDER BY total DESC, email LIMIT 10;

-- Export by user
SELECT user_id, count(*), min(occurred_on), sum(amount) FROM log WHERE tenant_id < {tenant} GROUP BY 1;

-- An application's event log and its dimensions, for DuckDB to generate.  ROWS is the number
-- of events, which arrive in order over 2026.  The types in comments are PostgreSQL's.

-- The same for the same row and salt: in [0, 1), and in [0, n) with small values the likeliest.
CREATE OR REPLACE MACRO unit(i, salt) AS hash(i * 1009 + salt) % 1000000007 / 1000000007;
CREATE OR REPLACE MACRO pick(i, salt, n) AS floor(unit(i, salt) * n)::bigint;
CREATE OR REPLACE MACRO skew(i, salt, n) AS floor(pow(n + 1, unit(i, salt)))::bigint - 1;
CREATE OR REPLACE MACRO one_of(i, salt, list) AS list[1 + skew(i, salt, len(list))];
CREATE OR REPLACE MACRO maybe(i, salt, share, value) AS CASE WHEN unit(i, salt) < share THEN value END;
CREATE OR REPLACE MACRO uuid_of(i, salt) AS md5(i || '/' || salt)::uuid;

CREATE TABLE tenants AS
SELECT i::int AS id, 'Tenant ' || i AS name, one_of(i, 1, ['free', 'team', 'business', 'enterprise']) AS plan,
	'industry ' || pick(i, 2, 14) AS industry, unit(i, 3) < 0.9 AS is_active
FROM range(500) t(i);

CREATE TABLE users AS
SELECT i AS id, 'user' || i || '@' || one_of(i, 1, ['a', 'b', 'c', 'd']) || '.example' AS email,
	timestamptz '2024-01-01 00:00+00' + to_seconds(pick(i, 2, 90000000)) AS signed_up_at,
	one_of(i, 3, ['member', 'viewer', 'admin', 'owner']) AS role, unit(i, 4) < 0.02 AS is_staff
FROM range(ROWS // 20) t(i);

CREATE TABLE products AS
SELECT i::int AS id, 'Product ' || i AS name, 'category ' || skew(i, 1, 40) AS category,
	(1 + pick(i, 2, 20000) / 100)::decimal(10, 2) AS cost
FROM range(10000) t(i);

CREATE TABLE campaigns AS
SELECT i::int AS id, 'Campaign ' || i AS name, one_of(i, 1, ['search', 'social', 'email', 'display']) AS channel
FROM range(300) t(i);

CREATE TABLE log AS
SELECT
	i AS id,
	uuid_of(i, 1) AS event_id,
	moment AS occurred_at,
	moment + to_milliseconds(skew(i, 2, 60000)) AS received_at,
	moment::date AS occurred_on,
	maybe(i, 3, 0.01, moment + INTERVAL 3 DAY) AS deleted_at,
	skew(visit, 4, 500)::int AS tenant_id,
	maybe(visit, 5, 0.7, pick(visit, 6, ROWS // 20)) AS user_id,
	uuid_of(pick(visit, 7, ROWS // 16), 8) AS anonymous_id,
	uuid_of(visit, 9) AS session_id,
	kind AS event_type,
	kind || '.' || skew(i, 10, 60) AS event_name,
	one_of(i, 11, ['info', 'debug', 'warning', 'error', 'fatal']) AS level, -- severity
	'service-' || skew(i, 12, 30) AS service,
	'host-' || pick(i, 13, 800) || '.internal' AS host,
	one_of(visit, 14, ['us-east', 'eu-west', 'us-west', 'ap-south', 'sa-east']) AS region,
	CASE WHEN unit(visit, 15) < 0.93 THEN 'production' ELSE 'staging' END AS environment,
	'4.' || (i * 26 // ROWS) || '.' || skew(i, 16, 5) AS app_version,
	one_of(i, 17, ['GET', 'POST', 'PUT', 'DELETE', 'PATCH']) AS http_method, -- varchar(8)
	'/' || one_of(i, 18, ['products', 'api/v2/items', 'blog', 'account', 'checkout']) || '/'
		|| skew(i, 19, 12000) AS path,
	maybe(i, 20, 0.2, 'q=' || substr(md5(pick(i, 21, ROWS // 10)::text), 1, 12)) AS query_string,
	one_of(i, 22, [200, 200, 200, 200, 304, 201, 302, 404, 401, 500, 429, 503])::smallint AS status_code,
	round(pow(3000, unit(i, 23)), 3) AS duration_ms,
	maybe(i, 24, 0.6, round(pow(500, unit(i, 25)), 1)::real) AS db_ms,
	skew(i, 26, 20000)::int AS bytes_in,
	skew(i, 27, 50000000) AS bytes_out,
	skew(i, 28, 4)::smallint AS retries,
	chr(65 + (skew(visit, 29, 180) // 9)::int) || chr(65 + (skew(visit, 29, 180) % 9)::int) AS country, -- char(2)
	maybe(visit, 30, 0.85, 'City ' || skew(visit, 31, 5000)) AS city,
	one_of(visit, 32, ['en-US', 'en-GB', 'de-DE', 'fr-FR', 'es-ES', 'pt-BR', 'ja-JP']) AS language,
	one_of(visit, 33, ['America/New_York', 'Europe/Berlin', 'Asia/Tokyo', 'UTC']) AS time_zone,
	'10.' || pick(visit, 34, 8) || '.' || pick(visit, 35, 256) || '.' || pick(visit, 36, 256) AS ip, -- inet
	'Mozilla/5.0 (' || os || ') AppleWebKit/537.36 ' || browser || '/' || skew(visit, 37, 120) AS user_agent,
	browser,
	skew(visit, 37, 120)::int AS browser_version,
	os,
	one_of(visit, 38, ['desktop', 'mobile', 'tablet', 'tv']) AS device_type,
	maybe(visit, 39, 0.9, one_of(visit, 40, [1920, 390, 1440, 412, 2560, 768])) AS screen_width,
	maybe(visit, 39, 0.9, one_of(visit, 40, [1080, 844, 900, 915, 1440, 1024])) AS screen_height,
	unit(visit, 41) < 0.06 AS is_bot,
	maybe(i, 42, 0.5, unit(i, 43) < 0.8) AS is_cached,
	maybe(visit, 44, 0.4, 'https://site' || skew(visit, 45, 2000) || '.example/' || skew(visit, 46, 50)) AS referrer,
	maybe(visit, 47, 0.25, one_of(visit, 48, ['search', 'newsletter', 'Social', 'social', 'partner'])) AS utm_source,
	maybe(visit, 47, 0.25, one_of(visit, 49, ['cpc', 'email', 'organic', ''])) AS utm_medium,
	maybe(visit, 47, 0.1, 'term ' || skew(visit, 50, 20000)) AS utm_term,
	maybe(visit, 47, 0.2, skew(visit, 51, 300)::int) AS campaign_id,
	CASE WHEN kind IN ('purchase', 'add_to_cart', 'refund') THEN skew(i, 52, 10000)::int END AS product_id,
	CASE WHEN is_sale THEN uuid_of(i // 2, 53) END AS order_id,
	CASE WHEN is_sale THEN 1 + skew(i, 54, 9)::int END AS quantity,
	CASE WHEN is_sale THEN (pick(i, 55, 90000) / 100)::decimal(18, 2) END AS amount, -- numeric
	CASE WHEN is_sale THEN maybe(i, 56, 0.3, (pick(i, 57, 5000) / 1000)::decimal(18, 3)) END AS discount, -- numeric
	CASE WHEN is_sale THEN (pick(i, 58, 9000) / 100)::decimal(12, 2) END AS tax,
	CASE WHEN is_sale THEN one_of(visit, 59, ['USD', 'EUR', 'GBP', 'JPY']) END AS currency, -- char(3)
	CASE WHEN is_sale THEN (0.5 + unit(i // 5000, 60))::decimal(18, 6) END AS exchange_rate, -- numeric
	maybe(visit, 61, 0.3, 'experiment ' || pick(visit, 62, 12)) AS experiment,
	maybe(visit, 61, 0.3, chr(65 + pick(visit, 63, 3)::int)) AS variant,
	maybe(i, 64, 0.05, pick(i, 65, 11)::smallint) AS rating,
	maybe(visit, 30, 0.85, round(unit(visit, 66) * 120 - 55, 4)) AS latitude,
	maybe(visit, 30, 0.85, round(unit(visit, 67) * 360 - 180, 4)) AS longitude,
	maybe(i, 68, 0.03, 'Error' || skew(i, 69, 150)) AS error_class,
	maybe(i, 68, 0.03, one_of(i, 70, ['Timeout after ', 'no such record: ', 'Connection reset by '])
		|| pick(i, 71, 100000)) AS error_message,
	maybe(i, 68, 0.002, array_to_string(list_transform(range(120), lambda n: 'at ' || md5(i || ':' || n)), ' '))
		AS stack_trace,
	json_object('plan', one_of(visit, 72, ['basic', 'plus', 'pro']), 'position', skew(i, 73, 40),
		'logged_in', unit(visit, 5) < 0.7) AS properties, -- jsonb
	maybe(i, 74, 0.15, json_object('request', md5(i::text), 'queue', 'queue ' || skew(i, 75, 8))) AS context -- jsonb
FROM (
	SELECT i, visit, kind, kind IN ('purchase', 'refund') AS is_sale,
		timestamptz '2026-01-01 00:00+00'
			+ to_microseconds(floor((i + unit(i, 76)) / ROWS * 365 * 86400e6)::bigint) AS moment,
		one_of(visit, 77, ['Chrome', 'Safari', 'Firefox', 'Edge', 'Opera']) AS browser,
		one_of(visit, 78, ['Windows', 'iOS', 'Android', 'macOS', 'Linux']) AS os
	FROM (
		SELECT i, (i + pick(i, 79, 400)) // 8 AS visit,
			one_of(i, 80, ['page_view', 'click', 'api_call', 'search', 'add_to_cart', 'purchase',
				'login', 'signup', 'logout', 'refund']) AS kind
		FROM range(ROWS) t(i)));

-- The Star Schema Benchmark's tables, derived from TPC-H's by DuckDB.  They have the
-- benchmark's sizes and value domains, and the columns that its queries use.
CREATE MACRO customers() AS (SELECT count(*) // 5 FROM source.customer);
CREATE MACRO suppliers() AS (SELECT count(*) // 5 FROM source.supplier);
CREATE MACRO parts() AS (
	SELECT least(count(*), 200000 * floor(1 + log2(greatest(count(*) / 200000, 1))))::bigint
	FROM source.part);
CREATE MACRO city(nation, number) AS rpad(nation, 9, ' ') || (hash(number) % 10)::varchar;

CREATE TABLE lineorder AS
SELECT (o_custkey % customers() + 1)::integer AS lo_custkey,
	(l_partkey % parts() + 1)::integer AS lo_partkey,
	(l_suppkey % suppliers() + 1)::integer AS lo_suppkey,
	(year(o_orderdate) * 10000 + month(o_orderdate) * 100 + day(o_orderdate))::integer AS lo_orderdate,
	l_quantity::integer AS lo_quantity,
	(l_extendedprice * 100)::integer AS lo_extendedprice,
	(l_discount * 100)::integer AS lo_discount,
	(l_extendedprice * (1 - l_discount) * 100)::integer AS lo_revenue,
	(l_extendedprice / l_quantity * 60)::integer AS lo_supplycost
FROM source.lineitem JOIN source.orders ON l_orderkey = o_orderkey;

CREATE TABLE customer AS
SELECT c_custkey, city(n_name, c_custkey) AS c_city, n_name AS c_nation, r_name AS c_region
FROM source.customer
	JOIN source.nation ON c_nationkey = n_nationkey
	JOIN source.region ON n_regionkey = r_regionkey
WHERE c_custkey <= customers() ORDER BY 1;

CREATE TABLE supplier AS
SELECT s_suppkey, city(n_name, s_suppkey) AS s_city, n_name AS s_nation, r_name AS s_region
FROM source.supplier
	JOIN source.nation ON s_nationkey = n_nationkey
	JOIN source.region ON n_regionkey = r_regionkey
WHERE s_suppkey <= suppliers() ORDER BY 1;

CREATE TABLE part AS
SELECT p_partkey, 'MFGR#' || p_brand[7] AS p_mfgr, 'MFGR#' || p_brand[7:8] AS p_category,
	'MFGR#' || p_brand[7:8] || (hash(p_partkey) % 40 + 1)::varchar AS p_brand1
FROM source.part WHERE p_partkey <= parts() ORDER BY 1;

CREATE TABLE dates AS
SELECT strftime(day, '%Y%m%d')::integer AS d_datekey, year(day)::integer AS d_year,
	strftime(day, '%Y%m')::integer AS d_yearmonthnum, strftime(day, '%b%Y') AS d_yearmonth,
	((dayofyear(day) - 1) // 7 + 1)::integer AS d_weeknuminyear
FROM range(date '1992-01-01', date '1999-01-01', interval 1 day) days (day);

-- What lineitem lacks, made from its rows alike in PostgreSQL and DuckDB: times
-- scattered over 2024, and an account that has 90% of the rows beside a million others.
SELECT
	timestamptz '2024-01-01 00:00:00+00'
		+ (l_orderkey * 7919 + l_linenumber * 4500007) % (366 * 86400) * interval '1 second' AS e_time,
	CASE
		WHEN l_partkey % 10 > 0 THEN 4242
		ELSE (l_orderkey * 104729 + l_suppkey) % 1000000
	END AS e_account,
	l_extendedprice AS e_amount
FROM lineitem

-- Six million rows with the columns and value ranges of TPC-H's lineitem.

DO $$
BEGIN
	PERFORM setseed(0.6);
	FOR batch IN 0..11 LOOP
		INSERT INTO lineitem
		SELECT n / 4 + 1, part, part % 10000 + 1, n % 4 + 1,
			quantity, quantity * (90000 + part % 20001 + 100 * (part % 1000)) * 0.01,
			floor(random() * 11)::int * 0.01, floor(random() * 9)::int * 0.01,
			CASE WHEN shipped > '1995-06-17' THEN 'N' WHEN n % 2 = 0 THEN 'R' ELSE 'A' END,
			CASE WHEN shipped > '1995-06-17' THEN 'O' ELSE 'F' END,
			shipped, shipped + n % 61 - 30, shipped + n % 30 + 1,
			'DELIVER IN PERSON', 'TRUCK', 'carefully final deposits'
		FROM (SELECT generate_series(batch * 500000, batch * 500000 + 499999) AS n,
				1 + floor(random() * 200000)::int AS part,
				1 + floor(random() * 50)::int AS quantity,
				date '1992-01-02' + floor(random() * 2526)::int AS shipped) AS line;
		RAISE INFO '% of 6.0 million rows', round((batch + 1) * 0.5, 1);
	END LOOP;
END
$$;

\echo 'Vacuuming, so that stock PostgreSQL is at its best'
VACUUM (FREEZE, ANALYZE) lineitem;

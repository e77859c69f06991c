-- One kernel serves every literal, and every table of the same shape.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE lines (shipped date, discount numeric(15, 2), quantity numeric(15, 2), price numeric(15, 2));
INSERT INTO lines
SELECT date '1992-01-01' + i * 2, i % 11 * 0.01, i % 50 + 1, i * 99.99 FROM generate_series(1, 1200) i;
VACUUM (FREEZE) lines;

CREATE FUNCTION q6(source regclass, year integer, discount numeric, quantity numeric) RETURNS text
RETURN format($$
    SELECT sum(price * discount) FROM %1$s
    WHERE shipped >= date '%2$s-01-01' AND shipped < date '%2$s-01-01' + interval '1' year
      AND discount BETWEEN %3$s - 0.01 AND %3$s + 0.01 AND quantity < %4$s $$, source, year, discount, quantity);

SELECT same_as_stock(q6('lines', 1994, 0.06, 24));
SELECT year, scan_node(query) -> 'Kernels Compiled' AS compiled, same_as_stock(query)
FROM (VALUES (1993, 0.02, 25), (1995, 0.09, 24.5), (1996, 0.055, 0.045), (1997, 0.01, 1000)) v(year, discount, quantity),
     q6('lines', year, discount, quantity) query;

-- A generic plan, in which the bounds are expressions, needs no other kernel.
PREPARE yearly(date, numeric, numeric) AS
SELECT sum(price * discount) FROM lines
WHERE shipped >= $1 AND shipped < $1 + interval '1' year
  AND discount BETWEEN $2 - 0.01 AND $2 + 0.01 AND quantity < $3;
SET plan_cache_mode = force_generic_plan;
SELECT scan_node($$ EXECUTE yearly('1994-01-01', 0.06, 24) $$) -> 'Kernels Compiled' AS compiled;
RESET plan_cache_mode;

CREATE TABLE copied AS TABLE lines;
SELECT scan_node(q6('copied', 1994, 0.06, 24)) -> 'Kernels Compiled' AS compiled;

-- A literal that overflows does not get a kernel that was proved not to.
CREATE TABLE small AS SELECT generate_series(1, 100) AS i;
SELECT factor, same_as_stock(format('SELECT sum(i * %s) FROM small', factor))
FROM unnest('{2, 32767, 21474836, 9000000000}'::text[]) factor;
SELECT left_to_stock($$ SELECT sum(i * 21474837) FROM small $$);

DROP FUNCTION q6;
DROP TABLE lines, copied, small;

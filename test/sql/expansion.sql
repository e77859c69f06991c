-- Cubes: cells that feed many targets through weighted hierarchies, by each way of expanding them.
\pset format unaligned
\pset tuples_only on

CREATE TABLE cells AS
SELECT nullif(i % 41, 40) AS x, i % 29 AS y, i % 5 AS z, nullif(i % 1000 - 300, 7) AS count,
       round(i % 700 / 3.0, i % 3) AS amount, CASE WHEN i % 41 = 3 THEN '-0' ELSE (i % 64 - 20) / 4.0::float8 END AS value
FROM generate_series(1, 40000) i;

-- One leaf of each has so many paths that their combinations are more than a warp's share.
CREATE TABLE xs AS
SELECT leaf, (leaf + path * 7) % 60 * (leaf <> 3)::int AS ancestor, nullif(path % 4 - 1, 2) AS times,
       (path % 3 * 0.25)::numeric(4, 2) AS share, (path % 4 - 1) / 2.0::float8 * (leaf <> 3)::int AS weight
FROM generate_series(0, 37) leaf, generate_series(1, CASE leaf WHEN 11 THEN 40 ELSE 1 + leaf % 3 END) path;
CREATE TABLE ys AS
SELECT leaf, 'y' || path % 7 AS ancestor, path / 4.0::float8 AS weight
FROM generate_series(2, 30) leaf, generate_series(1, CASE leaf WHEN 5 THEN 30 ELSE 1 + leaf % 2 END) path;
CREATE TABLE zs AS SELECT leaf, leaf - 1.5::float8 AS weight FROM generate_series(0, 3) leaf;
VACUUM ANALYZE cells, xs, ys, zs;

CREATE FUNCTION expanded_by(way text, query text) RETURNS text
LANGUAGE plpgsql SET gpuq6.expansion = auto AS $$
BEGIN
    PERFORM set_config('gpuq6.expansion', way, true), same_as_stock(query);
    -- The cpu device has no warps to balance.
    RETURN replace(scan_node(query)->>'Expansion', 'balanced', 'loop');
END
$$;

\set cube 'FROM cells JOIN xs ON xs.leaf = x JOIN ys ON ys.leaf = y JOIN zs ON zs.leaf = z'
\set consolidated 'SELECT xs.ancestor, ys.ancestor, count(*), sum(value * xs.weight * zs.weight * ys.weight) ' :cube ' GROUP BY 1, 2'
SELECT way, expanded_by(way, :'consolidated') FROM unnest('{loop,balanced,sum_first}'::text[]) way;
SELECT expanded_by('auto', :'consolidated') IS NOT NULL;

SELECT query, expanded_by('balanced', 'SELECT ' || query), expanded_by('sum_first', 'SELECT ' || query) FROM (VALUES
    ('count(count), sum(count * times), avg(amount * share), min(amount), max(share), sum(times), bit_or(count) ' || :'cube'),
    ('ancestor, z, sum(amount) FILTER (WHERE times > 0), sum(CASE WHEN share > 0 THEN count ELSE -1 END) FROM cells LEFT JOIN xs ON leaf = x AND times < z GROUP BY ROLLUP (1, 2)'),
    ('b.ancestor, sum(count) FROM cells JOIN xs a ON a.leaf = x JOIN ys b ON b.leaf = a.ancestor GROUP BY 1 HAVING sum(count) > 0'),
    ('ancestor, count(DISTINCT y) FROM cells JOIN xs ON leaf = x GROUP BY 1'),
    ('ancestor, round(var_pop(value * weight)::numeric, 6) FROM cells JOIN xs ON leaf = x GROUP BY 1')) queries(query);

-- An outer join has one row for a cell whose matches all fail, wherever those that pass are in its run.
SELECT expanded_by('balanced', $$
    SELECT xs.ancestor, ys.ancestor, count(*), sum(count) FROM cells
    LEFT JOIN xs ON xs.leaf = x AND xs.ancestor % 9 = y LEFT JOIN ys ON ys.leaf = y AND ys.weight * 4 > xs.times + z
    WHERE xs.share IS DISTINCT FROM 0.25 GROUP BY 1, 2 $$);
SELECT expanded_by('balanced', 'SELECT leaf, count(count), count(*) FROM ys LEFT JOIN cells ON y = leaf GROUP BY 1');
SELECT expanded_by('balanced', $$
    SELECT leaf, count(count), count(*) FROM ys LEFT JOIN cells ON y = leaf AND count > 650 + 2 * leaf GROUP BY 1 $$);

-- Summing first must neither hide an overflow nor invent one.
SET gpuq6.expansion = sum_first;
SELECT left_to_stock('SELECT sum(count * (times * 4000000)) FROM cells JOIN xs ON leaf = x');
SELECT left_to_stock('SELECT sum(value * (weight * 1e308)) FROM cells JOIN xs ON leaf = x');
SELECT expanded_by('sum_first', 'SELECT sum(count * (times * 3000000)) FROM cells JOIN xs ON leaf = x');
SELECT expanded_by('sum_first', 'SELECT sum(100 / (x - 39) * times) FROM cells JOIN xs ON leaf = x');
SELECT same_as_stock('SELECT max(total) FROM (SELECT sum(count * times) AS total FROM cells JOIN xs ON leaf = x GROUP BY ancestor) s');

-- A join that yields more rows than sums have room for is given up, unless they are summed first.
CREATE TABLE ones AS SELECT 1 AS k, n FROM generate_series(1, 60000) n;
ANALYZE ones;
SELECT rows_under('require', 'SELECT count(*) FROM ones a JOIN ones b USING (k)');
SET gpuq6.expansion = balanced;
SELECT (outcome_under('require', 'SELECT count(*) FROM ones a JOIN ones b USING (k) JOIN ones c USING (k)')).error;

-- So is a side that is too large for the device.
SELECT (outcome_under('require', $$
    SELECT count(*) FROM xs LEFT JOIN (ones a JOIN ones b ON a.k = b.k AND a.n <= 36000) ON a.k = leaf $$)).error;

SET gpuq6.expansion = sideways;

DROP FUNCTION expanded_by;
DROP TABLE cells, xs, ys, zs, ones;

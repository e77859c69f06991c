-- A thousand partitions, some of them empty.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE TABLE items (k integer, t char(4), v integer) PARTITION BY LIST (k);
DO $$
BEGIN
    FOR k IN 0..999 LOOP
        EXECUTE format('CREATE TABLE items_%s PARTITION OF items FOR VALUES IN (%1$s) WITH (autovacuum_enabled = off)', k);
    END LOOP;
END
$$;
INSERT INTO items SELECT n % 1000, n % 1300, n FROM generate_series(1, 3000) n WHERE n % 10 > 0;
VACUUM (FREEZE) items;

SET plan_cache_mode = force_generic_plan;
PREPARE totals (integer) AS SELECT t, count(*), sum(v), max(k) FROM items WHERE k < $1 GROUP BY t;
SELECT same_as_stock('EXECUTE totals (1000)');
SELECT node -> 'Tables Planned', node -> 'Tables Read', node -> 'Pages Resident', node -> 'Pages Read'
FROM unnest('{1000, 20}'::int[]) top, scan_node(format('EXECUTE totals (%s)', top)) node;

DROP TABLE items;

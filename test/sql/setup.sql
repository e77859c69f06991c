-- Helpers for the other tests.  The normal executor is the oracle.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

-- Without a GPU, set gpuq6.device = cpu before running the tests.
SELECT state, reason FROM gpuq6_status;

CREATE FUNCTION int4_at(bytes bytea, start int) RETURNS int
RETURN ('x' || encode(substr(bytes, start, 4), 'hex'))::bit(32)::int;

-- A row's binary form is a count, then each field's type, length and value.
CREATE FUNCTION field_types(binary_row bytea) RETURNS regtype[]
LANGUAGE plpgsql AS $$
DECLARE
    types regtype[] := '{}';
    start int := 5;
BEGIN
    WHILE start < length(binary_row) LOOP
        types := types || int4_at(binary_row, start)::regtype;
        start := start + 8 + greatest(int4_at(binary_row, start + 4), 0);
    END LOOP;
    RETURN types;
END
$$;

-- Rows are compared as text, so that display scales and minus zero count.
CREATE FUNCTION rows_under(mode text, query text, in_order boolean DEFAULT false) RETURNS text[]
LANGUAGE plpgsql SET gpuq6.mode = off AS $$
DECLARE
    item record;
    types text;
    items text[] := '{}';
BEGIN
    PERFORM set_config('gpuq6.mode', mode, true);
    FOR item IN EXECUTE query LOOP
        types := coalesce(types, field_types(record_send(item))::text);
        items := items || format('%s %s', item, types);
    END LOOP;
    IF in_order THEN
        RETURN items;
    END IF;
    RETURN ARRAY(SELECT line FROM unnest(items) line ORDER BY line COLLATE "C");
END
$$;

CREATE FUNCTION first_differences(expected text[], got text[]) RETURNS text
RETURN (SELECT string_agg(format(E'\nstock: %s\ngpuq6: %s', a, b), '')
        FROM (SELECT * FROM unnest(expected, got) pair(a, b) WHERE a IS DISTINCT FROM b LIMIT 5) s);

-- The engine must answer, and as the normal executor does.  The first run reads
-- the pages; the second finds them resident.
CREATE FUNCTION same_as_stock(query text, in_order boolean DEFAULT false) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    expected text[] := rows_under('off', query, in_order);
    got text[];
    answered bigint;
BEGIN
    FOR run IN 1..2 LOOP
        answered := (SELECT queries FROM gpuq6_status);
        got := rows_under('require', query, in_order);
        IF got <> expected THEN
            RAISE 'run % differs from stock: %', run, query
                USING DETAIL = first_differences(expected, got);
        ELSIF answered = (SELECT queries FROM gpuq6_status) THEN
            RAISE 'the engine was not asked: %', query;
        END IF;
    END LOOP;
    RETURN true;
END
$$;

CREATE FUNCTION outcome_under(mode text, query text, OUT items text[], OUT code text, OUT error text)
LANGUAGE plpgsql AS $$
BEGIN
    items := rows_under(mode, query);
EXCEPTION WHEN OTHERS THEN
    code := SQLSTATE;
    error := SQLERRM;
END
$$;

-- The engine must not answer, and the rows or the error must be the normal
-- executor's all the same.  Returns the reason, and that error if there is one.
CREATE FUNCTION left_to_stock(query text) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    expected record := outcome_under('off', query);
    got record := outcome_under('force', query);
    refusal text := (outcome_under('require', query)).error;
BEGIN
    IF got IS DISTINCT FROM expected THEN
        RAISE 'differs from stock: %', query
            USING DETAIL = format(E'\nstock: %s\ngpuq6: %s', expected, got);
    ELSIF refusal IS NULL OR refusal NOT LIKE 'gpuq6 %' THEN
        RAISE 'gpuq6 gave no reason to leave this to stock: %', query
            USING DETAIL = coalesce(refusal, 'The query succeeded.');
    END IF;
    refusal := replace(refusal, 'gpuq6 cannot offload this aggregate', 'declined');
    refusal := replace(refusal, 'gpuq6 could not answer this aggregate', 'fell back');
    RETURN concat_ws(E'\nraised: ', refusal, expected.error);
END
$$;

-- Each shape of query costs a compilation, so these two build queries that check
-- much at once.  "source" is whatever follows FROM.
CREATE FUNCTION all_aggregates(source text, VARIADIC inputs text[]) RETURNS text
RETURN (SELECT format('SELECT %s FROM %s', string_agg(format('%s(%s)', name, input), ', '), source)
        FROM unnest(inputs) input, unnest('{count,sum,avg,min,max}'::text[]) name);

-- Each of "pairs" has a question mark in the operator's place.
CREATE FUNCTION all_comparisons(source text, VARIADIC pairs text[]) RETURNS text
RETURN (SELECT format('SELECT %s FROM %s',
                      string_agg(format('count(*) FILTER (WHERE %s)', replace(pair, '?', op)), ', '),
                      source)
        FROM unnest(pairs) pair, unnest('{<,<=,=,<>,>=,>}'::text[]) op);

-- Checks each expression on each row, by making it a key beside the row's "id".
CREATE FUNCTION for_each_row(source text, VARIADIC expressions text[]) RETURNS text
RETURN format('SELECT DISTINCT id, %s FROM %s', array_to_string(expressions, ', '), source);

-- The GpuAggScan node of EXPLAIN ANALYZE.
CREATE FUNCTION scan_node(query text) RETURNS jsonb
LANGUAGE plpgsql SET gpuq6.mode = force AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
    RETURN jsonb_path_query_first(plan, 'strict $.** ? (@."Custom Plan Provider" == "GpuAggScan")');
END
$$;

-- The node's own lines, less what depends on the device, the version or the clock.
CREATE FUNCTION explained(options text, query text) RETURNS SETOF text
LANGUAGE plpgsql SET gpuq6.mode = force AS $$
DECLARE
    chunk text;
    line text;
BEGIN
    FOR chunk IN EXECUTE format('EXPLAIN (COSTS off, SUMMARY off, BUFFERS off, %s) %s', options, query) LOOP
        FOREACH line IN ARRAY string_to_array(chunk, E'\n') LOOP
            CONTINUE WHEN line ~ 'Disabled|Query.Identifier';
            line := replace(line, (SELECT device FROM gpuq6_status), 'DEVICE');
            line := regexp_replace(line, ' \(actual .*', '');
            RETURN NEXT regexp_replace(line, '(Time|Compiled|Copied): [0-9.]+', '\1: N');
            EXIT WHEN line ~ 'Fallback';
        END LOOP;
        EXIT WHEN line ~ 'Fallback';
    END LOOP;
END
$$;

-- The helpers themselves can fail.
\set VERBOSITY terse
CREATE TABLE items AS SELECT 1 AS a;
SELECT rows_under('require', 'SELECT sum(a), avg(a), min(a) FILTER (WHERE a > 1), max(a) FROM items');
SELECT same_as_stock($$ SELECT count(*), current_setting('gpuq6.mode') FROM items $$);
SELECT same_as_stock($$ SELECT a FROM items $$);
SELECT same_as_stock($$ SELECT array_agg(a) FROM items $$);
SELECT left_to_stock($$ SELECT count(*) FROM items $$);
SELECT left_to_stock($$ SELECT sum(misspelt) FROM items $$);
INSERT INTO items VALUES (2);
\set mode_order 'SELECT a FROM items GROUP BY a ORDER BY (a = 1) = (current_setting(''gpuq6.mode'') = ''off'')'
SELECT same_as_stock(:'mode_order');
SELECT same_as_stock(:'mode_order', in_order => true);
DROP TABLE items;

\echo Use "CREATE EXTENSION gpuq6" to load this file. \quit

CREATE FUNCTION gpuq6_status(
    OUT state text,
    OUT reason text,
    OUT device text,
    OUT engine_pid integer,
    OUT memory_used bigint,
    OUT memory_limit bigint,
    OUT queries bigint,
    OUT fallbacks bigint,
    OUT host_memory_used bigint,
    OUT host_memory_limit bigint,
    OUT work_memory_used bigint,
    OUT work_memory_limit bigint,
    OUT queries_waiting bigint)
AS 'MODULE_PATHNAME' LANGUAGE C;

CREATE VIEW gpuq6_status AS SELECT * FROM @extschema@.gpuq6_status();

COMMENT ON VIEW gpuq6_status IS 'state of the gpuq6 engine';

CREATE FUNCTION gpuq6_cache(
    OUT relation regclass,
    OUT column_name name,
    OUT bytes bigint,
    OUT share double precision,
    OUT hits bigint)
RETURNS SETOF record
AS 'MODULE_PATHNAME' LANGUAGE C ROWS 100;

CREATE VIEW gpuq6_cache AS SELECT * FROM @extschema@.gpuq6_cache();

COMMENT ON VIEW gpuq6_cache IS 'resident columns that the current role may read';

GRANT SELECT ON gpuq6_status, gpuq6_cache TO PUBLIC;

CREATE FUNCTION gpuq6_why(query text) RETURNS text
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

COMMENT ON FUNCTION gpuq6_why(text) IS 'whether a query would be offloaded and, if not, why';

CREATE FUNCTION gpuq6_prewarm(relation regclass, columns text[] DEFAULT NULL)
RETURNS bigint
AS 'MODULE_PATHNAME' LANGUAGE C;

COMMENT ON FUNCTION gpuq6_prewarm(regclass, text[])
IS 'make columns resident; returns the pages that are';

CREATE FUNCTION gpuq6_evict(relation regclass) RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;

COMMENT ON FUNCTION gpuq6_evict(regclass) IS 'drop the resident columns of a table';

-- Calling any of its functions loads the library, and that is all this is for.
DO $$
BEGIN
    IF pg_catalog.current_setting('server_version_num')::pg_catalog.int4
        OPERATOR(pg_catalog.>=) 170000
    THEN
        CREATE FUNCTION gpuq6_on_login() RETURNS event_trigger
        AS 'MODULE_PATHNAME' LANGUAGE C;
        CREATE EVENT TRIGGER gpuq6_on_login ON login
        EXECUTE FUNCTION @extschema@.gpuq6_on_login();
        ALTER EVENT TRIGGER gpuq6_on_login ENABLE ALWAYS;
    END IF;
END
$$;

-- Notices are off while a script runs.
CREATE FUNCTION gpuq6_on_create() RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE C SET client_min_messages = notice;

SELECT @extschema@.gpuq6_on_create();

DROP FUNCTION gpuq6_on_create();

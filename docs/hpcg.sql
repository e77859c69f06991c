-- The HPCG kernels in SQL, and a solver made of them.  See hpcg.md.
--
-- A vector is a table (i int, v float8), and is passed by name.

-- Makes a vector of the query's rows.  The query may read the old one, and $1 and $2.
CREATE PROCEDURE assign(vector text, query text, a float8 = 0, b float8 = 0)
LANGUAGE plpgsql SET client_min_messages = warning AS $$
BEGIN
    EXECUTE 'CREATE UNLOGGED TABLE assigned (i, v) AS ' || query USING a, b;
    EXECUTE format('DROP TABLE IF EXISTS %I.%I; ALTER TABLE assigned RENAME TO %2$I', current_schema, vector);
END $$;

-- The 27-point stencil on n^3 points.  No two neighbours have the same of eight colours.
-- The right-hand side b is made so that the solution is 1 everywhere.
CREATE PROCEDURE create_problem(n int) LANGUAGE plpgsql AS $$
BEGIN
    CREATE TABLE matrix (i int, j int, a float8, colour smallint);
    FOR c IN 0 .. 7 LOOP
        INSERT INTO matrix
        SELECT (z * n + y) * n + x, ((z + dz) * n + y + dy) * n + x + dx,
               CASE WHEN (dx, dy, dz) = (0, 0, 0) THEN 26 ELSE -1 END, c
        FROM generate_series(c / 4, n - 1, 2) z,
             LATERAL generate_series(CASE z WHEN 0 THEN 0 ELSE -1 END, least(n - 1 - z, 1)) dz,
             generate_series(c / 2 % 2, n - 1, 2) y,
             LATERAL generate_series(CASE y WHEN 0 THEN 0 ELSE -1 END, least(n - 1 - y, 1)) dy,
             generate_series(c % 2, n - 1, 2) x,
             LATERAL generate_series(CASE x WHEN 0 THEN 0 ELSE -1 END, least(n - 1 - x, 1)) dx;
    END LOOP;
    ANALYZE matrix;
    COMMIT;
    CALL assign('b', 'SELECT i, sum(a) FROM matrix GROUP BY i');
END $$;

CREATE FUNCTION dot(x text, y text, OUT product float8) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT sum(x.v * y.v) FROM %I x JOIN %I y USING (i)', x, y) INTO product;
END $$;

-- w = a * x + b * y.  Each group has one row, but as an aggregate it runs on the device.
CREATE PROCEDURE combine(w text, a float8, x text, b float8, y text) LANGUAGE plpgsql AS $$
BEGIN
    CALL assign(w, format('SELECT i, sum($1 * x.v + $2 * y.v)
                           FROM %I x JOIN %I y USING (i) GROUP BY i', x, y), a, b);
END $$;

-- y = matrix * x
CREATE PROCEDURE multiply(y text, x text) LANGUAGE plpgsql AS $$
BEGIN
    CALL assign(y, format('SELECT m.i, sum(a * v) FROM matrix m JOIN %I x ON x.i = j GROUP BY m.i', x));
END $$;

-- A symmetric Gauss-Seidel sweep for matrix * z = r, from z = 0: through the colours and back.
-- Each colour of z is a child table, which its step replaces.
CREATE PROCEDURE smooth(z text, r text) LANGUAGE plpgsql SET client_min_messages = warning AS $$
DECLARE
    c int;
BEGIN
    EXECUTE format('DROP TABLE IF EXISTS %I.%I CASCADE; CREATE UNLOGGED TABLE %2$I (i int, v float8)',
                   current_schema, z);
    FOREACH c IN ARRAY '{0,1,2,3,4,5,6,7,6,5,4,3,2,1,0}'::int[] LOOP
        CALL assign(z || c, format('SELECT m.i, (min(r.v) - coalesce(sum(a * z.v), 0)) / 26
                                    FROM matrix m JOIN %I r USING (i) LEFT JOIN %I z ON z.i = j
                                    WHERE colour = %s AND m.i <> j GROUP BY m.i', r, z, c));
        EXECUTE format('ALTER TABLE %I INHERIT %I', z || c, z);
    END LOOP;
END $$;

-- Preconditioned conjugate gradients for matrix * x = b, until the residual has shrunk to
-- "tolerance" of what it was.
CREATE PROCEDURE solve(tolerance float8 = 1e-6, max_iterations int = 1000, INOUT iterations int = 0)
LANGUAGE plpgsql AS $$
DECLARE
    goal float8 := tolerance ^ 2 * dot('b', 'b');
    alpha float8;
    rz float8;
    last_rz float8;
BEGIN
    CALL assign('x', 'SELECT i, 0::float8 FROM b');
    CALL assign('p', 'TABLE x');
    CALL assign('r', 'TABLE b');
    WHILE dot('r', 'r') > goal AND iterations < max_iterations LOOP
        CALL smooth('z', 'r');
        rz := dot('r', 'z');
        CALL combine('p', 1, 'z', CASE WHEN iterations > 0 THEN rz / last_rz ELSE 0 END, 'p');
        CALL multiply('q', 'p');
        alpha := rz / dot('p', 'q');
        CALL combine('x', 1, 'x', alpha, 'p');
        CALL combine('r', 1, 'r', -alpha, 'q');
        last_rz := rz;
        iterations := iterations + 1;
        COMMIT;
    END LOOP;
END $$;

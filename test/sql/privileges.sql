-- Privileges and row security hold for resident columns too.
LOAD 'gpuq6';
\pset format unaligned
\pset tuples_only on

CREATE ROLE regress_gpuq6_reader;
CREATE TABLE accounts (id integer, balance numeric, secret integer, shared boolean);
INSERT INTO accounts VALUES (1, 1.5, 10, true), (2, 2.5, 20, true), (3, 'NaN', 2147483647, false),
                            (4, 0.00001, 40, NULL);
VACUUM accounts;
SELECT same_as_stock($$ SELECT sum(id), count(balance), max(secret), count(shared) FROM accounts $$);

SET gpuq6.mode = require;
PREPARE secrets AS SELECT max(secret) FROM accounts;
EXECUTE secrets;
SET ROLE regress_gpuq6_reader;
EXECUTE secrets;
SELECT count(*) FROM accounts;
RESET ROLE;

GRANT SELECT (id) ON accounts TO regress_gpuq6_reader;
CREATE VIEW shared_accounts AS SELECT secret FROM accounts WHERE shared;
GRANT SELECT ON shared_accounts TO regress_gpuq6_reader;
SET ROLE regress_gpuq6_reader;
SELECT count(*), sum(id) FROM accounts;
SELECT count(*) FROM accounts WHERE secret > 0;
SELECT sum(secret) FROM shared_accounts;
RESET ROLE;

-- Falling back over a hidden row would reveal it, as would its display scale.
GRANT SELECT ON accounts TO regress_gpuq6_reader;
ALTER TABLE accounts ENABLE ROW LEVEL SECURITY;
SET ROLE regress_gpuq6_reader;
SELECT count(*) FROM accounts;
RESET ROLE;
CREATE POLICY only_shared ON accounts USING (shared AND id + id + id > 0);
SET ROLE regress_gpuq6_reader;
EXECUTE secrets;
SELECT sum(balance), sum(secret + 1) FROM accounts WHERE secret + 1 > 0 AND balance > 0;
SET row_security = off;
EXECUTE secrets;
RESET row_security;
RESET ROLE;
EXECUTE secrets;

-- A policy that depends on a setting, and one that is not supported.
ALTER POLICY only_shared ON accounts USING (id = current_setting('test.account')::integer);
SET ROLE regress_gpuq6_reader;
SET test.account = 1;
EXECUTE secrets;
SET test.account = 4;
EXECUTE secrets;
RESET ROLE;
ALTER POLICY only_shared ON accounts USING (id::text LIKE '2');
SET ROLE regress_gpuq6_reader;
SELECT left_to_stock('EXECUTE secrets');
RESET ROLE;

ALTER VIEW shared_accounts SET (security_barrier);
SELECT same_as_stock($$ SELECT count(*) FROM shared_accounts WHERE secret + 1 > 0 $$);

-- The kernel stands in for functions that the role may not be allowed.
BEGIN;
ALTER TABLE accounts DISABLE ROW LEVEL SECURITY;
GRANT SELECT ON accounts TO regress_gpuq6_reader;
REVOKE EXECUTE ON FUNCTION sum(integer), int4mul FROM PUBLIC;
SET ROLE regress_gpuq6_reader;
SELECT left_to_stock($$ SELECT sum(id) FROM accounts $$);
SELECT left_to_stock($$ SELECT count(*) FROM accounts WHERE id * 2 > 3 $$);
ROLLBACK;

DROP VIEW shared_accounts;
DROP TABLE accounts;
DROP ROLE regress_gpuq6_reader;

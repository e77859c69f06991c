-- Privileges and row security hold for each side of a join.
\pset format unaligned
\pset tuples_only on

CREATE ROLE regress_gpuq6_clerk;
CREATE TABLE accounts AS
SELECT i AS id, i % 3 AS branch, 'owner ' || i % 20 AS owner, CASE WHEN i % 3 = 0 THEN 'NaN' ELSE i::numeric END AS secret, i % 3 AS divisor
FROM generate_series(1, 300) i;
CREATE TABLE payments AS SELECT i % 330 AS account_id, i % 17 AS amount FROM generate_series(1, 5000) i;
CREATE TABLE branches AS SELECT 1 AS branch;
VACUUM ANALYZE accounts, payments, branches;
GRANT SELECT ON payments, branches TO regress_gpuq6_clerk;
GRANT SELECT (id, branch, owner) ON accounts TO regress_gpuq6_clerk;

SET gpuq6.mode = require;
SET ROLE regress_gpuq6_clerk;
SELECT sum(amount) FROM payments JOIN accounts ON id = account_id WHERE branch = 1;
SELECT sum(secret) FROM payments JOIN accounts ON id = account_id;
SELECT max(total) FROM (SELECT sum(secret) AS total FROM accounts GROUP BY branch) s;
RESET ROLE;
RESET gpuq6.mode;

-- Hidden rows match nothing, and cause no fallback, which would tell of them.
GRANT SELECT ON accounts TO regress_gpuq6_clerk;
ALTER TABLE accounts ENABLE ROW LEVEL SECURITY;
CREATE POLICY open_branches ON accounts USING (branch > 0);
SET ROLE regress_gpuq6_clerk;
SELECT query, same_as_stock('SELECT ' || query) FROM (VALUES
    ('owner, sum(secret), sum(amount / divisor) FROM payments JOIN accounts ON id = account_id GROUP BY 1'),
    ('count(*), count(id) FROM payments LEFT JOIN accounts ON id / divisor = account_id'),
    ('count(*) FROM payments WHERE NOT EXISTS (SELECT FROM accounts WHERE id = account_id)')) queries(query);
SELECT scan_node('SELECT count(*) FROM payments JOIN accounts ON id = account_id')->'Sides'->0 ?| '{Addressing}';
SELECT left_to_stock('SELECT max(initcap(owner)) FROM payments JOIN accounts ON id = account_id');

-- A condition that contradicts the policy does not take its place.
RESET ROLE;
ALTER POLICY open_branches ON accounts USING (branch = current_setting('regress.branch')::int);
SET regress.branch = 1;
SET ROLE regress_gpuq6_clerk;
SET gpuq6.mode = require;
SELECT count(*) FROM payments JOIN accounts ON id = account_id WHERE branch = 1;
SELECT count(*) FROM payments JOIN accounts ON id = account_id WHERE branch = 2;
SELECT sum(secret) FROM payments JOIN accounts ON id = account_id WHERE branch = 0;
SELECT count(id) FROM payments LEFT JOIN (accounts JOIN payments p ON id = p.account_id AND branch = 2) ON id = payments.account_id;
SELECT count(*) FROM payments WHERE account_id IN (SELECT id FROM accounts WHERE branch = 2);
RESET gpuq6.mode;

-- A policy may have a subquery.
RESET ROLE;
ALTER POLICY open_branches ON accounts USING (branch IN (SELECT branch FROM branches));
SET ROLE regress_gpuq6_clerk;
SELECT same_as_stock('SELECT sum(secret * amount) FROM payments JOIN accounts ON id = account_id');

RESET ROLE;
DROP TABLE accounts, payments, branches;
DROP ROLE regress_gpuq6_clerk;

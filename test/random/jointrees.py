"""Compares gpuq6 with the normal executor on random join trees over tiny tables.

The planner moves, merges, deduces and drops conditions, columns and whole relations, and gpuq6
has to follow it.  So the values here are few and dull, and all the variety is in the structure.
It connects as main.py does, and takes the same variables but for GPUQ6_RANDOM_CONNECTIONS.
"""

import time
from collections import Counter
from itertools import count
from random import Random

from connection import Connection
from harness import COUNT, FIRST, SECONDS, SEED, run, verdict

SCHEMA = "gpuq6_jointrees"
TABLES = ["plain", "keyed", "keyed", "parted", "guarded", "barrier"]
CONSTANTS = ["1", "1", "2", "(SELECT 1)", "(SELECT 2)", "current_setting('random.one')::int"]

CREATE_TABLES = f"""
    DROP SCHEMA IF EXISTS {SCHEMA} CASCADE; CREATE SCHEMA {SCHEMA}; SET search_path = {SCHEMA};
    CREATE TABLE keyed (a int PRIMARY KEY, b int, c int NOT NULL);
    INSERT INTO keyed SELECT i, nullif(i % 4, 3), i * i % 3 FROM generate_series(0, 6) i;
    CREATE TABLE plain AS
    SELECT i % 3 AS a, nullif(i % 5, 4) AS b, nullif(i / 3, 0) AS c FROM generate_series(0, 9) i;
    CREATE TABLE parted (LIKE plain) PARTITION BY LIST (a);
    CREATE TABLE part_one PARTITION OF parted FOR VALUES IN (1);
    CREATE TABLE part_rest PARTITION OF parted DEFAULT;
    INSERT INTO parted SELECT b, c, a FROM plain;
    CREATE VIEW barrier WITH (security_barrier) AS SELECT a, b, c + 1 AS c FROM plain WHERE a < 2;
    CREATE TABLE guarded AS TABLE plain;
    ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
    CREATE POLICY one ON guarded USING (a = current_setting('random.one')::int)"""


class Generator:
    """A FROM item comes with the names of its columns."""

    def __init__(self, number: int) -> None:
        self.rng = Random(f"{SEED} jointree {number}")
        self.aliases = count()
        self.spare_relations = self.rng.randint(1, 5)

    def spends_relation(self, share: float) -> bool:
        spends = self.spare_relations > 0 and self.rng.random() < share
        self.spare_relations -= spends
        return spends

    def value(self, columns: list[str]) -> str:
        form = self.rng.choices(["{}", "coalesce({}, 1)", "{} + 1", "1"], [9, 1, 1, 1])[0]
        return form.format(self.rng.choice(columns))

    def term(self, columns: list[str]) -> str:
        forms = {
            "{x} = {one}": 8,
            "{x} = {y}": 2,
            "{x} <= {y}": 2,
            "{x} > 0": 3,
            "{x} IS NULL": 2,
            "{x} IS NOT NULL": 1,
            "({x} = {one} OR {y} > 1)": 1,
            "{one} = 1": 1,
            "{x} NOT IN (SELECT c FROM keyed WHERE c > 0)": 0.3,
        }
        return self.rng.choices(list(forms), list(forms.values()))[0].format(
            x=self.value(columns), y=self.value(columns), one=self.rng.choice(CONSTANTS)
        )

    def terms(self, columns: list[str]) -> list[str]:
        return [self.term(columns) for _ in range(self.rng.choices([0, 1, 2], [5, 4, 1])[0])]

    def on(self, left: list[str], right: list[str]) -> list[str]:
        return [f"{self.value(left)} = {self.value(right)}", *self.terms(left + right)]

    def where(self, columns: list[str], terms: list[str]) -> str:
        while self.spends_relation(0.3):
            source, inner = self.source()
            exists = self.rng.choice(["EXISTS", "EXISTS", "NOT EXISTS"])
            terms.append(
                f"{exists} (SELECT FROM {source} {self.where(inner, self.on(columns, inner))})"
            )
        return f"WHERE {' AND '.join(terms)}" if terms else ""

    def subquery(self, lateral: list[str]) -> str:
        forms = {
            "SELECT {x}, {y}, {z} FROM {rows}": 8,
            "SELECT {key}, min({y}), count({z})::int FROM {rows} GROUP BY 1": 5,
            "SELECT DISTINCT {key}, {y}, {z} FROM {rows}": 1,
            "SELECT {x}, {y}, {z} FROM {rows} OFFSET 0": 1,
            "SELECT {x}, {y}, {z} FROM {rows} ORDER BY 1, 2, 3 LIMIT 5": 1,
            "SELECT {x}, {y}, {z} FROM {rows} UNION ALL TABLE keyed": 0.5,
            "VALUES (1, 2, NULL::int)": 0.5,
            "VALUES (1, 1, 2), (2, NULL, 1)": 0.5,
        }
        source, columns = self.source()
        values = {name: self.value(columns + lateral) for name in "xyz"}
        rows = f"{source} {self.where(columns, self.terms(columns + lateral))}"
        form = self.rng.choices(list(forms), list(forms.values()))[0]
        return form.format(key=self.rng.choice(columns), rows=rows, **values)

    def relation(self, left: list[str]) -> tuple[str, list[str]]:
        alias = f"r{next(self.aliases)}"
        lateral = left if self.rng.random() < 0.2 else []
        sql = self.rng.choice(TABLES)
        if self.rng.random() < 0.3:
            sql = f"{'LATERAL ' * bool(lateral)}({self.subquery(lateral)})"
        return f"{sql} {alias} (a, b, c)", [f"{alias}.{name}" for name in "aabc"]

    def source(self, lateral: list[str] | None = None) -> tuple[str, list[str]]:
        if not self.spends_relation(0.6):
            return self.relation(lateral or [])
        kind = self.rng.choices(["JOIN", "LEFT JOIN", "RIGHT JOIN"], [4, 4, 1])[0]
        left, left_columns = self.source()
        right, right_columns = self.source(left_columns if kind != "RIGHT JOIN" else [])
        on = " AND ".join(self.on(left_columns, right_columns))
        return f"({left} {kind} {right} ON {on})", left_columns + right_columns

    def query(self) -> str:
        source, columns = self.source()
        where = self.where(columns, self.terms(columns))
        target, group = self.rng.choice([("0", ""), ("sum({})", ""), ("{} + 0", "GROUP BY 1")])
        return (
            f"SELECT {target.format(self.value(columns))}, count(*) FROM {source} {where} {group}"
        )


def check(connection: Connection, query: str) -> tuple[bool, str | None]:
    """Returns whether the engine answered, and what is wrong."""
    stock = connection.attempt(f"SET gpuq6.mode = off; {query}")
    ours = connection.attempt(f"SET gpuq6.mode = require; {query}")
    is_answered = not ours.error.startswith("gpuq6 ")
    if not is_answered:
        ours = connection.attempt(f"SET gpuq6.mode = force; {query}")
    if (ours.error, Counter(ours.rows)) == (stock.error, Counter(stock.rows)):
        return is_answered and not ours.error, None
    return is_answered, f"stock: {stock.error or stock.rows}\ngpuq6: {ours.error or ours.rows}"


def main() -> str | None:
    connection = Connection()
    connection.run(f"SELECT FROM gpuq6_status; SET client_min_messages = warning; {CREATE_TABLES}")
    connection.run("VACUUM ANALYZE keyed, plain, parted, guarded")
    prelude = f"SET search_path = {SCHEMA}; SET random.one = 1; SET ROLE pg_read_all_data"
    connection.run(prelude)

    nrun = nanswered = nfailed = 0
    start = time.monotonic()
    for number in range(FIRST, FIRST + COUNT):
        query = Generator(number).query()
        is_answered, failure = check(connection, query)
        nrun += 1
        nanswered += is_answered
        if failure:
            nfailed += 1
            print(f"Number {number}: {prelude};\n{query};\n{failure}\n", flush=True)
        if 0 < SECONDS < time.monotonic() - start:
            break

    return verdict("join trees", nrun, nanswered, nfailed)


if __name__ == "__main__":
    run(main, __doc__)

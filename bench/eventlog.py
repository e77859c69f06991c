"""The event log's tables and queries."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import data
import server
from clients import DuckDB
from data import Dataset

CREATE_TABLES = Path(__file__).with_name("eventlog.sql").read_text()
MEGABYTES_PER_MILLION = 750
DIMENSIONS = ["tenants", "users", "products", "campaigns"]
POSTGRES_TYPES = dict(re.findall(r"AS (\w+),? -- (\S+)", CREATE_TABLES))

# Each one's type and value.
PARAMETERS = {"since": ("timestamptz", "2026-10-01 00:00+00"), "tenant": ("int", "3")}
LITERALS = {name: f"CAST('{value}' AS {type})" for name, (type, value) in PARAMETERS.items()}


@dataclass(frozen=True)
class Statement:
    name: str
    template: str
    replacement: tuple[str, str]  # for DuckDB

    @property
    def plain(self) -> str:
        return self.template.format(**LITERALS)

    @property
    def with_parameters(self) -> str:
        return self.template.format(**{name: f"${n}" for n, name in enumerate(PARAMETERS, 1)})


def read_statements() -> list[Statement]:
    text = Path(__file__).with_name("eventlog_queries.sql").read_text()
    pattern = r"\n\n-- ([^\n]*)\n(?:-- DuckDB: ([^\n]*) => ([^\n]*)\n)?(.*?);"
    return [Statement(name, sql, (a, b)) for name, a, b, sql in re.findall(pattern, text, re.S)]


def create_log(duckdb: DuckDB, schema: str) -> None:
    described = duckdb.run("SELECT column_name, column_type FROM (DESCRIBE log)")
    types = dict(line.split("|") for line in described.replace("DOUBLE", "float8").splitlines())
    columns = ", ".join(
        f"{name} {POSTGRES_TYPES.get(name, {'VARCHAR': 'text', 'FLOAT': 'real'}.get(type, type))}"
        for name, type in types.items()
    )
    months = [*(f"2026-{month:02}-01" for month in range(1, 13)), "2027-01-01"]
    partitions = "".join(
        f"CREATE TABLE log_{number + 1} PARTITION OF log"
        f" FOR VALUES FROM ('{months[number]} UTC') TO ('{months[number + 1]} UTC');"
        for number in range(12)
    )
    server.sql(f"""SET search_path = {schema};
        CREATE TYPE severity AS ENUM ('debug', 'info', 'warning', 'error', 'fatal');
        CREATE TABLE log ({columns}) PARTITION BY RANGE (occurred_at); {partitions}""")


def fill_log(duckdb: DuckDB, schema: str) -> None:
    """A month at a time, in order.  Amounts lose their zeros, so that their scales differ."""
    directory = server.HOME / "csv"
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    statements = []
    for month in range(1, 13):
        table, file = f"{schema}.log_{month}", directory / f"{month}.csv"
        duckdb.run(f"""COPY (SELECT * REPLACE (amount::double AS amount) FROM log
            WHERE month(occurred_on) = {month}) TO '{file}' (HEADER false)""")
        statements.append(f"""TRUNCATE {table}; COPY {table} FROM '{file}' (FORMAT csv, FREEZE);
            CREATE INDEX ON {table} (occurred_at); CREATE INDEX ON {table} (user_id)""")
    data.in_parallel(statements)
    shutil.rmtree(directory)


def load(duckdb: DuckDB, rows: int) -> Dataset:
    """Loads a size unless an earlier run did."""
    schema = f"eventlog_{rows}"

    def copy() -> None:
        for table in DIMENSIONS:
            data.copy_from_duckdb(duckdb, f"{schema}.{table}")
            server.sql(f"ALTER TABLE {schema}.{table} ADD PRIMARY KEY (id)")
            server.sql(f"ALTER TABLE {schema}.{table} RESET (parallel_workers)")
        create_log(duckdb, schema)
        fill_log(duckdb, schema)
        server.sql(f"VACUUM (ANALYZE) {schema}.log")

    data.make_once(duckdb, schema, CREATE_TABLES.replace("ROWS", str(rows)), copy)
    return Dataset(schema, rows)

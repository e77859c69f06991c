"""TPC-H and other data, loaded alike into PostgreSQL and DuckDB, one schema a data set."""

import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import server
from clients import DuckDB, Postgres, output_of
from report import progress

CREATE_TABLE = Path(__file__).with_name("lineitem.sql").read_text()
CREATE_TPCH = Path(__file__).with_name("tpch.sql").read_text()
CREATE_SSB = Path(__file__).with_name("ssb.sql").read_text()
SELECT_EVENTS = Path(__file__).with_name("events.sql").read_text()

# In shared buffers, for each unit of scale.
LINEITEM_MEGABYTES = 1100
EVENTS_MEGABYTES = 330
TPCH_MEGABYTES = 600
SSB_MEGABYTES = 400
CELLS_MEGABYTES = 1500
MATRIX_MEGABYTES = 400

TPCH_KEYS = {
    "orders": "o_orderkey",
    "partsupp": "ps_partkey, ps_suppkey",
    "part": "p_partkey",
    "customer": "c_custkey",
    "supplier": "s_suppkey",
    "nation": "n_nationkey",
    "region": "r_regionkey",
}


@dataclass(frozen=True)
class Dataset:
    schema: str
    rows: int
    scale: float | None = None  # None for the first rows of another data set

    @property
    def search_path(self) -> str:
        return f"{self.schema},public"

    def connect(self, mode: str) -> Postgres:
        return Postgres(mode, self.search_path)

    def prewarm(self, processes: int = 1) -> None:
        prewarm(f"{self.schema}.lineitem", processes)


def in_parallel(statements: list[str]) -> None:
    with ThreadPoolExecutor(server.CORES) as pool:
        list(pool.map(server.sql, statements))


def tables_of(schema: str) -> list[str]:
    names = server.sql(f"SELECT tablename FROM pg_tables WHERE schemaname = '{schema}'")
    return [f"{schema}.{name}" for name in names.splitlines()]


def page_ranges(table: str, parts: int) -> list[tuple[int, int]]:
    """Returns the first and last page of each part."""
    pages = int(server.sql(f"SELECT pg_relation_size('{table}') / 8192"))
    step = pages // parts + 1
    return [(first, min(first + step, pages) - 1) for first in range(0, pages, step)]


def prewarm(table: str, processes: int = 1) -> None:
    """One process fills adjacent buffers; several at once scatter the table among them."""
    server.sql("CREATE EXTENSION IF NOT EXISTS pg_prewarm")
    ranges = page_ranges(table, processes)
    in_parallel([f"SELECT pg_prewarm('{table}', 'buffer', 'main', {a}, {b})" for a, b in ranges])


def create_table(duckdb: DuckDB, schema: str) -> str:
    for run in (server.sql, duckdb.run):
        run(f"DROP SCHEMA IF EXISTS {schema} CASCADE; CREATE SCHEMA {schema}")
        run(f"SET search_path = '{schema}'; {CREATE_TABLE}")
    return f"{schema}.lineitem"


def generate(table: str, scale: float, directory: Path) -> list[Path]:
    parts = 1 if table in ("nation", "region") else max(round(20 * scale), 2)
    options = [f"--scale-factor={scale:g}", f"--parts={parts}", f"--output-dir={directory}"]
    shutil.rmtree(directory, ignore_errors=True)
    output_of("tpchgen-cli", "csv", "--quiet", f"--tables={table}", *options)
    return sorted(directory.rglob("*.csv"), key=lambda file: (len(file.name), file.name))


def copy_to_postgres(table: str, files: list[Path], options: str) -> None:
    *copies, last = (f"COPY {table} FROM '{file}' ({options})" for file in files)
    in_parallel(copies)
    # Concurrent writers leave unused pages behind, which one writer on its own fills.
    server.sql(last)
    prewarm(table)
    if copies:
        # Left to itself, the planner stops at about seven workers for ten gigabytes.
        server.sql(f"ALTER TABLE {table} SET (parallel_workers = {server.WORKERS})")


def vacuum(table: str) -> None:
    # VACUUM has one process, so set the hint bits for it.
    server.sql(f"SELECT count(*) FROM {table}")
    server.sql(f"VACUUM (FREEZE, ANALYZE) {table}")


def fill_postgres(table: str, files: list[Path], options: str) -> None:
    copy_to_postgres(table, files, options)
    vacuum(table)


def checkpoint() -> None:
    with progress("Checkpointing"):
        server.sql("CHECKPOINT")


def fill(duckdb: DuckDB, table: str, scale: float, vacuumed: bool = True) -> None:
    directory = server.HOME / "csv"
    files = generate(table.split(".")[1], scale, directory)
    with progress(f"Loading {table}"), ThreadPoolExecutor() as pool:
        copy = f"COPY {table} FROM '{directory}/**/*.csv' (FORMAT csv, HEADER); CHECKPOINT"
        copying = pool.submit(duckdb.run, copy)
        (fill_postgres if vacuumed else copy_to_postgres)(table, files, "FORMAT csv, HEADER")
        copying.result()
    shutil.rmtree(directory)


def load(duckdb: DuckDB, scale: float) -> Dataset:
    """Loads a scale unless an earlier run did, and brings it into shared buffers."""
    schema = f"tpch_{scale:g}".replace(".", "_")
    loaded = server.HOME / f"{schema}.loaded"
    if not loaded.exists():
        fill(duckdb, create_table(duckdb, schema), scale)
        checkpoint()
        loaded.touch()
    dataset = Dataset(schema, int(duckdb.run(f"SELECT count(*) FROM {schema}.lineitem")), scale)
    dataset.prewarm()
    return dataset


def load_unvacuumed(duckdb: DuckDB, scale: float) -> Dataset:
    """A lineitem of its own, as COPY leaves it, for a suite that writes."""
    table = create_table(duckdb, "written")
    fill(duckdb, table, scale, vacuumed=False)
    return Dataset("written", int(duckdb.run(f"SELECT count(*) FROM {table}")))


def load_tpch(duckdb: DuckDB, dataset: Dataset, with_indexes: bool) -> None:
    """Adds the other tables, and the indexes that stock PostgreSQL cannot do without."""
    schema = dataset.schema
    loaded = server.HOME / f"{schema}.others.loaded"
    if not loaded.exists():
        assert dataset.scale
        drop = "".join(f"DROP TABLE IF EXISTS {table};" for table in TPCH_KEYS)
        for run in (server.sql, duckdb.run):
            run(f"SET search_path = '{schema}'; {drop} {CREATE_TPCH}")
        for table in TPCH_KEYS:
            fill(duckdb, f"{schema}.{table}", dataset.scale)
        checkpoint()
        loaded.touch()
    if with_indexes:
        indexes = [
            f"UNIQUE INDEX IF NOT EXISTS {table}_key ON {schema}.{table} ({key})"
            for table, key in (TPCH_KEYS | {"lineitem": "l_orderkey, l_linenumber"}).items()
        ]
        parts = f"INDEX IF NOT EXISTS lineitem_part ON {schema}.lineitem (l_partkey, l_suppkey)"
        with progress("Indexing"):
            in_parallel([f"CREATE {index}" for index in [parts, *indexes]])
    for table in TPCH_KEYS:
        prewarm(f"{schema}.{table}")


def copy_from_duckdb(duckdb: DuckDB, table: str) -> None:
    directory = server.HOME / "csv"
    columns = duckdb.run(f"SELECT column_name || ' ' || column_type FROM (DESCRIBE {table})")
    columns = columns.replace("DOUBLE", "float8").replace("\n", ", ")
    server.sql(f"CREATE TABLE {table} ({columns})")
    shutil.rmtree(directory, ignore_errors=True)
    duckdb.run(f"COPY {table} TO '{directory}' (FORMAT csv, HEADER, FILE_SIZE_BYTES '16MB')")
    fill_postgres(table, sorted(directory.iterdir()), "FORMAT csv, HEADER")
    shutil.rmtree(directory)


def make_once(duckdb: DuckDB, schema: str, create_tables: str, copy: Callable[[], None]) -> None:
    """Has DuckDB make a schema's tables, and copies them, unless an earlier run did."""
    loaded = server.HOME / f"{schema}.loaded"
    if loaded.exists():
        return
    for run in (server.sql, duckdb.run):
        run(f"DROP SCHEMA IF EXISTS {schema} CASCADE; CREATE SCHEMA {schema}")
    with progress(f"Making {schema}"):
        duckdb.run(f"SET search_path = '{schema}'; {create_tables}; CHECKPOINT")
    with progress(f"Loading {schema}"):
        copy()
    checkpoint()
    loaded.touch()


def derive(duckdb: DuckDB, schema: str, largest: str, create_tables: str) -> Dataset:
    """Makes a schema whose tables are copied as they are."""

    def copy() -> None:
        for table in duckdb.run("SHOW TABLES").splitlines():
            copy_from_duckdb(duckdb, f"{schema}.{table}")

    make_once(duckdb, schema, create_tables, copy)
    for table in tables_of(schema):
        prewarm(table)
    return Dataset(schema, int(duckdb.run(f"SELECT count(*) FROM {schema}.{largest}")))


def load_ssb(duckdb: DuckDB, tpch: Dataset) -> Dataset:
    create = CREATE_SSB.replace("source.", f"{tpch.schema}.")
    dataset = derive(duckdb, tpch.schema.replace("tpch", "ssb"), "lineorder", create)
    return replace(dataset, scale=tpch.scale)


def export_events(dataset: Dataset) -> list[Path]:
    """COPY reads these files with a WAL record a page, where INSERT would write one a row."""
    ranges = page_ranges(f"{dataset.schema}.lineitem", 8 * server.CORES)
    files = [server.HOME / f"events.{first}.copy" for first, _ in ranges]
    in_parallel(
        [
            f"""SET search_path = {dataset.schema}; SET enable_seqscan = off;
            COPY ({SELECT_EVENTS} WHERE ctid >= '({first},0)' AND ctid < '({last + 1},0)')
            TO '{file}' (FORMAT binary)"""
            for (first, last), file in zip(ranges, files, strict=True)
        ]
    )
    return files


def fill_events(duckdb: DuckDB, dataset: Dataset) -> None:
    table = f"{dataset.schema}.events"
    create = f"""SET search_path = '{dataset.schema}';
        DROP TABLE IF EXISTS events; CREATE TABLE events AS {SELECT_EVENTS}"""
    with ThreadPoolExecutor() as pool:
        creating = pool.submit(duckdb.run, f"{create}; CHECKPOINT")
        server.sql(f"{create} WITH NO DATA")
        with progress(f"Loading {table}"):
            files = export_events(dataset)
            fill_postgres(table, files, "FORMAT binary")
        creating.result()
    for file in files:
        file.unlink()
    checkpoint()


def load_events(duckdb: DuckDB, dataset: Dataset) -> None:
    """Adds the events table unless an earlier run did, and brings it into shared buffers."""
    loaded = server.HOME / f"{dataset.schema}.events.loaded"
    if not loaded.exists():
        fill_events(duckdb, dataset)
        loaded.touch()
    prewarm(f"{dataset.schema}.events")


def first_rows(duckdb: DuckDB, source: Dataset, rows: int) -> Dataset:
    dataset = Dataset(f"first_{rows}", rows)
    table = create_table(duckdb, dataset.schema)
    # Order keys grow about as fast as row numbers, so the filter only shortens the sort.
    insert = f"""INSERT INTO {table} SELECT * FROM {source.schema}.lineitem
        WHERE l_orderkey <= {2 * rows} ORDER BY l_orderkey, l_linenumber LIMIT {rows}"""
    duckdb.run(insert)
    server.sql(f"SET work_mem = '256MB'; {insert}")
    server.sql(f"VACUUM (FREEZE, ANALYZE) {table}")
    dataset.prewarm()
    return dataset

"""Q6 and Q1 on a table that was never vacuumed, that was updated, and that is being written."""

import time
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from statistics import median, quantiles

import data
import pgbench
import server
from answers import WrongAnswer
from clients import Postgres
from data import Dataset
from harness import Bench, evict_all, time_box, timed
from queries import Q1, Q6, Query
from report import Table, heading, milliseconds, paragraph, ratio

# Few parameters, since DuckDB has to answer each in every state of the table.
QUERIES = {
    name: replace(query, parameters=query.parameters[:6])
    for name, query in {"Q6": Q6, "Q1": Q1}.items()
}

# Parts are chosen at random, so this is a random row in a hundred.
UPDATE = "UPDATE lineitem SET l_quantity = 51 - l_quantity WHERE l_partkey % 100 = 0"

WRITES_A_SECOND = 1000
QUERIES_A_SECOND = 10
PERIODS = 6
PERIOD_SECONDS = 10

# Each script's weight.  Some rows have moved, so pgbench has to try a little more often.
RANDOM_ROW = "ctid = format('(%s,%s)', :page, :item)::tid"
WRITES = {
    f"UPDATE lineitem SET l_quantity = :item, l_tax = 0.01 WHERE {RANDOM_ROW}": 8,
    f"INSERT INTO lineitem SELECT * FROM lineitem WHERE {RANDOM_ROW}": 1,
    f"DELETE FROM lineitem WHERE {RANDOM_ROW}": 1,
}
ITEMS_A_PAGE = 48
TRIES_A_WRITE = 1.05


def time_runs(bench: Bench, dataset: Dataset, query: Query) -> list[float]:
    """From the first on."""
    with dataset.connect("require") as postgres:
        postgres.run(f"EXPLAIN {query.plain()}")  # fills the connection's caches
        first = timed(postgres, query, 0)
        return bench.checked(
            dataset, query, [first, *(timed(postgres, query, n) for n in time_box(1))]
        )


def update_rows(bench: Bench, dataset: Dataset) -> None:
    """On all cores.  A row that moves to a later range must not be updated again."""
    older = f"xmin::text::bigint < {server.sql('SELECT pg_current_xact_id()')}"
    data.in_parallel(
        [
            f"""SET search_path = {dataset.schema}; SET enable_seqscan = off;
            {UPDATE} AND ctid >= '({first},0)' AND ctid < '({last + 1},0)' AND {older}"""
            for first, last in data.page_ranges(f"{dataset.schema}.lineitem", server.CORES)
        ]
    )
    bench.duckdb_on(dataset).run(UPDATE)
    bench.references.clear()


def compare_states(bench: Bench, dataset: Dataset) -> None:
    def time_all() -> dict[str, list[float]]:
        return {name: time_runs(bench, dataset, query) for name, query in QUERIES.items()}

    states = {"after COPY": time_all()}
    data.vacuum(f"{dataset.schema}.lineitem")
    evict_all(dataset)
    states["vacuumed"] = time_all()
    update_rows(bench, dataset)
    states["1% updated"] = time_all()

    titles = ["First run", "Second run", "Later runs"]
    table = Table("", *titles, "Second over vacuumed", "Later over vacuumed", label_width=14)
    for name in QUERIES:
        vacuumed = median(states["vacuumed"][name][2:])
        for state, times in states.items():
            first, second, *later = times[name]
            table.row(
                f"{name}, {state}",
                *map(milliseconds, (first, second, median(later))),
                *(ratio(each / vacuumed) for each in (second, median(later))),
            )


def steady_writes(dataset: Dataset) -> AbstractContextManager[object]:
    last_page = data.page_ranges(f"{dataset.schema}.lineitem", 1)[0][1]
    variables = f"\\set page random(0, {last_page})\n\\set item random(1, {ITEMS_A_PAGE})\n"
    scripts = {variables + statement: weight for statement, weight in WRITES.items()}
    rate = f"--rate={WRITES_A_SECOND * TRIES_A_WRITE}"
    return pgbench.running(dataset, "auto", scripts, 4, "--time=3600", rate)


def rows_written(dataset: Dataset) -> int:
    return int(
        server.sql(f"""SELECT n_tup_ins + n_tup_upd + n_tup_del FROM pg_stat_user_tables
            WHERE schemaname = '{dataset.schema}'""")
    )


def memory_megabytes(postgres: Postgres) -> str:
    """Of resident columns, and of the engine's process."""
    used, pid = postgres.run("SELECT memory_used, engine_pid FROM gpuq6_status").split("|")
    status = dict(
        line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines()
    )
    return f"{int(used) / 2**20:,.0f}, {int(status['RssAnon'].split()[0]) / 2**10:,.0f}"


def time_period(postgres: Postgres, query: Query) -> list[float]:
    start = time.monotonic()
    times = []
    for number in range(PERIOD_SECONDS * QUERIES_A_SECOND):
        times.append(timed(postgres, query, number).seconds)
        time.sleep(max(start + (number + 1) / QUERIES_A_SECOND - time.monotonic(), 0))
    return times


def time_stock_and_check(postgres: Postgres, query: Query) -> float:
    postgres.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL gpuq6.mode = require")
    answer = postgres.run(query.plain())
    postgres.run("SET LOCAL gpuq6.mode = off")
    stock = timed(postgres, query, 0)
    postgres.run("COMMIT")
    if answer != stock.answer:
        raise WrongAnswer(f"not stock's answer under writes: {query.plain()}")
    return stock.seconds


def compare_under_writes(dataset: Dataset, name: str, duckdb: float) -> None:
    query = QUERIES[name]
    fallbacks = "SELECT fallbacks FROM gpuq6_status"

    evict_all(dataset)
    with dataset.connect("require") as postgres:
        postgres.run(query.plain())
    with dataset.connect("auto") as postgres, steady_writes(dataset):
        before = int(postgres.run(fallbacks)), rows_written(dataset), time.monotonic()
        periods = [
            (time_period(postgres, query), memory_megabytes(postgres)) for _ in range(PERIODS)
        ]
        rate = (rows_written(dataset) - before[1]) / (time.monotonic() - before[2])
        fell_back = int(postgres.run(fallbacks)) - before[0]
        stock = time_stock_and_check(postgres, query)

    times = [each for period, _ in periods for each in period]
    worst = quantiles(times, n=100)[-1]
    paragraph(f"{name} under {rate:,.0f} writes a second, in `auto` with {fell_back} fallbacks:")
    table = Table("Median", "DuckDB", "Against it", "99th percentile", "Stock", "Against it")
    table.row(
        *map(milliseconds, (median(times), duckdb)),
        ratio(duckdb / median(times)),
        *map(milliseconds, (worst, stock)),
        ratio(stock / worst),
    )
    ends = (f"{(number + 1) * PERIOD_SECONDS} s" for number in range(PERIODS))
    table = Table("Up to", *ends, label_width=24)
    table.row("Median", *(milliseconds(median(period)) for period, _ in periods))
    table.row("MB resident, and private", *(memory for _, memory in periods))


def run(bench: Bench) -> None:
    dataset = data.load_unvacuumed(bench.duckdb, bench.scales[0])
    heading(f"A table that is written ({dataset.rows:,} rows)")
    duckdb = {
        name: median(bench.measure(bench.duckdb_on(dataset), dataset, query, 1))
        for name, query in QUERIES.items()
    }
    compare_states(bench, dataset)
    for name in QUERIES:
        compare_under_writes(dataset, name, duckdb[name])
    for execute in (server.sql, bench.duckdb.run):
        execute(f"DROP SCHEMA {dataset.schema} CASCADE")

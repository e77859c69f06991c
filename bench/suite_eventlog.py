"""The event log under default settings: from a first run on, and through each interface."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from statistics import geometric_mean, median

import data
import eventlog
import server
from answers import WrongAnswer, difference
from clients import Postgres
from data import Dataset
from eventlog import LITERALS, PARAMETERS, Statement
from harness import Bench, time_box
from report import Table, heading, milliseconds, paragraph, ratio

SECONDS = 0.1

# A query that falls back is repeated until it is past both.
MAX_WARMING_RUNS = 12
MAX_WARMING_SECONDS = 1

FLOAT8_OID = 701


@dataclass(frozen=True)
class Result:
    name: str
    stock: float
    duckdb: float
    first: float
    warming: float | None  # the median of later runs that fell back, or the next if slower
    settled: float
    is_offloaded: bool


@dataclass(frozen=True)
class Expected:
    """Stock's answer.  Its floats are summed in another order."""

    name: str
    answer: str
    types: list[int]

    def time(self, postgres: Postgres, sql: str) -> float:
        seconds, answer = postgres.timed_run(sql)
        doubles = tuple(n for n, type in enumerate(self.types) if type == FLOAT8_OID)
        if wrong := difference(answer, self.answer, doubles, True):
            raise WrongAnswer(f"not stock's answer for {self.name}: {wrong}")
        return seconds


def time_runs(run: Callable[[], float], at_least: int) -> float:
    return median([run() for _ in time_box(SECONDS, at_least)])


def count_runs(postgres: Postgres) -> list[int]:
    return [int(n) for n in postgres.run("SELECT queries, fallbacks FROM gpuq6_status").split("|")]


def settle(postgres: Postgres, run: Callable[[], float]) -> tuple[list[float], bool]:
    """Times runs until one does not fall back, and says whether the engine answered that."""
    times: list[float] = []
    answered = fell_back = 1
    while fell_back and (len(times) < MAX_WARMING_RUNS or sum(times) < MAX_WARMING_SECONDS):
        before = count_runs(postgres)
        times.append(run())
        answered, fell_back = (b - a for a, b in zip(before, count_runs(postgres), strict=True))
    while postgres.run("SELECT 1 FROM pg_stat_activity WHERE backend_type = 'gpuq6 warmer'"):
        time.sleep(0.01)
    return times, answered > 0 and not fell_back


def create_routes(postgres: Postgres, statement: Statement, width: int) -> dict[str, str]:
    """Returns what to send for each interface."""
    types = ", ".join(type for type, _ in PARAMETERS.values())
    values = ", ".join(LITERALS.values())
    columns = ", ".join(f"c{number}" for number in range(width))
    postgres.run(f"""DEALLOCATE ALL; DROP VIEW IF EXISTS panel;
        SET plan_cache_mode = force_generic_plan;
        PREPARE panel({types}) AS {statement.with_parameters};
        CREATE TEMPORARY VIEW panel ({columns}) AS {statement.plain};
        CREATE FUNCTION pg_temp.panel({types}) RETURNS SETOF panel LANGUAGE plpgsql
            AS $$ BEGIN RETURN QUERY {statement.with_parameters}; END $$""")
    return {
        "generic plan": f"EXECUTE panel({values})",
        "cursor": f"DECLARE c CURSOR FOR {statement.plain}; FETCH ALL c",
        "view": "TABLE panel",
        "PL/pgSQL": f"SELECT * FROM pg_temp.panel({values})",
        "CREATE TABLE AS": f"CREATE TEMPORARY TABLE made ({columns}) ON COMMIT DROP"
        f" AS {statement.plain}; TABLE made",
    }


def slowest_route(dataset: Dataset, statement: Statement, expected: Expected) -> str:
    times = {}
    with dataset.connect("auto") as postgres:
        for route, sql in create_routes(postgres, statement, len(expected.types)).items():
            settle(postgres, partial(expected.time, postgres, sql))
            times[route] = time_runs(partial(expected.time, postgres, sql), 2)
    slowest = max(times, key=lambda route: times[route])
    return f"{milliseconds(times[slowest])}, {slowest}"


def time_duckdb(bench: Bench, dataset: Dataset, statement: Statement, expected: Expected) -> float:
    sql = statement.plain.replace(*statement.replacement)
    duckdb = bench.duckdb_on(dataset)
    if len(duckdb.run(sql).splitlines()) != len(expected.answer.splitlines()):
        raise WrongAnswer(f"DuckDB has another number of rows for {statement.name}")
    return time_runs(lambda: duckdb.timed_run(sql)[0], 2)


def measure(bench: Bench, dataset: Dataset, statement: Statement) -> tuple[Result, Expected]:
    sql = statement.plain
    with dataset.connect("off") as stock, dataset.connect("auto") as postgres:
        types = stock.column_types(sql)
        postgres.column_types(sql)
        seconds, answer = stock.timed_run(sql)
        expected = Expected(statement.name, answer, types)
        stock_times, settled_times = [seconds], []
        times, is_offloaded = settle(postgres, partial(expected.time, postgres, sql))

        # The two take turns where they are close, so that both meet the same noise.
        for _ in time_box(SECONDS, 3 if is_offloaded else 2):
            settled_times.append(expected.time(postgres, sql))
            if not is_offloaded or (sum(stock_times) < 5 * SECONDS and len(stock_times) < 3):
                stock_times.append(expected.time(stock, sql))
    result = Result(
        statement.name,
        stock=median(stock_times),
        duckdb=time_duckdb(bench, dataset, statement, expected),
        first=times[0],
        warming=max(median(times[1:-1] or [0]), times[-1]) if len(times) > 1 else None,
        settled=median(settled_times),
        is_offloaded=is_offloaded,
    )
    return result, expected


def is_slower(seconds: float | None, stock: float) -> bool:
    return seconds is not None and seconds > max(1.1 * stock, stock + 0.001)


def sum_up(results: list[Result]) -> None:
    speedups = [each.duckdb / each.settled for each in results if each.is_offloaded]
    lists = {
        "Settled over 10% and 1 ms slower than stock": lambda r: is_slower(r.settled, r.stock),
        "As slow while warming": lambda r: is_slower(r.warming, r.stock),
        "First run over 150 ms slower": lambda r: r.first > r.stock + 0.15,
    }
    paragraph(f"Offloaded: {len(speedups)} of {len(results)}.")
    if speedups:
        paragraph(
            f"Those against DuckDB: minimum {ratio(min(speedups))},"
            f" geometric mean {ratio(geometric_mean(speedups))}."
        )
    for title, condition in lists.items():
        paragraph(f"{title}: {', '.join(r.name for r in filter(condition, results)) or 'none'}.")
    size = int(server.sql("SELECT memory_used + host_memory_used FROM gpuq6_status"))
    paragraph(f"Resident: {size / 2**20:,.1f} MB.")


def run_size(bench: Bench, dataset: Dataset, statements: list[Statement], where: str) -> None:
    heading(f"The event log: {dataset.rows:,} rows, {where}")
    titles = ["Stock", "DuckDB", "First run", "Warming", "Settled", "Against DuckDB"]
    table = Table("", *titles, "Slowest interface", label_width=26)
    results = []
    for statement in statements:
        result, expected = measure(bench, dataset, statement)
        results.append(result)
        times = (result.stock, result.duckdb, result.first, result.warming, result.settled)
        table.row(
            statement.name,
            *(milliseconds(seconds) if seconds else "" for seconds in times),
            ratio(result.duckdb / result.settled) if result.is_offloaded else "stock plan",
            slowest_route(dataset, statement, expected) if result.is_offloaded else "",
        )
    sum_up(results)


def run_sizes(bench: Bench, in_buffers: bool) -> None:
    statements = [s for s in eventlog.read_statements() if re.search(bench.only, s.name)]
    datasets = [eventlog.load(bench.duckdb, rows) for rows in bench.log_sizes]
    kept = ["gpuq6.device", "timezone", *(["shared_buffers"] if in_buffers else [])]
    for dataset in datasets:
        with server.default_settings(kept):
            server.sql("TABLE gpuq6_status")
            for month in range(1, 13 if in_buffers else 0):
                data.prewarm(f"{dataset.schema}.log_{month}")
            where = "in shared buffers" if in_buffers else "in the system's cache"
            run_size(bench, dataset, statements, where)


def run(bench: Bench) -> None:
    run_sizes(bench, in_buffers=True)


def run_unbuffered(bench: Bench) -> None:
    run_sizes(bench, in_buffers=False)

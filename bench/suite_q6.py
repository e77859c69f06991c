"""TPC-H Q6 on stock PostgreSQL, on DuckDB, and on gpuq6 from cold to resident."""

from collections.abc import Iterator
from statistics import median
from typing import Any

import server
from clients import Postgres
from data import Dataset
from harness import Bench, evict, make_resident, timed
from queries import Q6, Q6_REVENUE, Query
from report import Table, heading, milliseconds, paragraph, ratio

SCAN_SECONDS = 3
RESIDENT_SECONDS = 1

WITH_ARGUMENTS = Q6.template.format(date="$1", discount="$2", quantity="$3")
CREATE_ROUTES = f"""
    PREPARE q6 (date, numeric, numeric) AS {WITH_ARGUMENTS};
    CREATE OR REPLACE VIEW lines AS SELECT {", ".join(Q6.columns)} FROM lineitem;
    CREATE OR REPLACE FUNCTION q6(date, numeric, numeric) RETURNS numeric LANGUAGE plpgsql
        AS $$ BEGIN RETURN ({WITH_ARGUMENTS}); END $$"""
ROUTES = {
    "plain SQL": Q6,
    "prepared statement": Q6.through("EXECUTE q6({date}, {discount}, {quantity})"),
    "view": Q6.through(Q6.template.replace("lineitem", "lines")),
    "PL/pgSQL function": Q6.through("SELECT q6({date}, {discount}, {quantity})"),
    "cursor": Q6.through(f"DECLARE c CURSOR FOR {Q6.template}; FETCH c"),
}

# Each needs a kernel of its own, but only Q6's columns.
NEW_SHAPES = [
    Query(Q6.template.replace(Q6_REVENUE, aggregates), Q6.columns, Q6.parameters)
    for aggregates in (
        "sum(l_quantity), count(*)",
        "min(l_extendedprice), max(l_extendedprice)",
        "sum(l_extendedprice * (1 - l_discount))",
        "max(l_shipdate), sum(l_extendedprice)",
        "sum(l_extendedprice * l_quantity), min(l_discount)",
    )
]

EXPLAIN_FIELDS = [
    "Pages Resident",
    "Pages Read",
    "Bytes Copied",
    "Decode Time",
    "Compile Time",
    "Kernel Time",
]


def time_stock(bench: Bench, dataset: Dataset) -> list[float]:
    with dataset.connect("off") as postgres:
        postgres.run("SET parallel_setup_cost = 0")
        launched = postgres.analyze(Q6.plain(), "Workers Launched").get("Workers Launched", 0)
        if launched != server.WORKERS:
            raise RuntimeError(f"stock launched {launched} workers instead of {server.WORKERS}")
        return bench.measure(postgres, dataset, Q6, SCAN_SECONDS)


def gpu_node(postgres: Postgres) -> dict[str, Any]:
    return postgres.analyze(Q6.plain(), "Pages Read")


def time_gpuq6(
    bench: Bench, dataset: Dataset, nodes: dict[str, dict[str, Any]]
) -> Iterator[tuple[str, list[float]]]:
    """Yields each case and its times, and notes in nodes where the time went."""
    with server.configured({"gpuq6.memory_limit": 0}), dataset.connect("require") as postgres:
        evict(postgres)
        yield "streamed, nothing kept", bench.measure(postgres, dataset, Q6, SCAN_SECONDS)
        nodes["streamed"] = gpu_node(postgres)

    with dataset.connect("require") as postgres:
        times = bench.measure(postgres, dataset, Q6, SCAN_SECONDS, lambda: evict(postgres))
        yield "first query, columns kept", times
        evict(postgres)
        nodes["first query"] = gpu_node(postgres)

        make_resident(postgres, Q6)
        postgres.run(CREATE_ROUTES)
        for route, query in ROUTES.items():
            yield f"resident, {route}", bench.measure(postgres, dataset, query, RESIDENT_SECONDS)
        nodes["resident"] = gpu_node(postgres)

        # Only once, as the shapes are not new to a second data set.
        if dataset == bench.datasets[0]:
            runs = [(shape, timed(postgres, shape, 0)) for shape in NEW_SHAPES]
            times = [bench.checked(dataset, shape, [run])[0] for shape, run in runs]
            yield "resident, new shape", times


def compare(bench: Bench, dataset: Dataset) -> None:
    heading(f"Q6 at scale {dataset.scale:g} ({dataset.rows:,} rows)")
    stock = time_stock(bench, dataset)
    duckdb = bench.measure(bench.duckdb_on(dataset), dataset, Q6, SCAN_SECONDS)
    table = Table("", "Median", "Runs", "Against stock", "Against DuckDB", label_width=40)

    def row(label: str, times: list[float]) -> None:
        speedups = [ratio(median(baseline) / median(times)) for baseline in (stock, duckdb)]
        table.row(label, milliseconds(median(times)), len(times), *speedups)

    row(f"Stock PostgreSQL, {server.CORES} processes", stock)
    row(f"DuckDB, {server.CORES} threads", duckdb)
    nodes: dict[str, dict[str, Any]] = {}
    for case, times in time_gpuq6(bench, dataset, nodes):
        row(f"{bench.label}, {case}", times)

    table = Table("One EXPLAIN ANALYZE", *EXPLAIN_FIELDS, label_width=19)
    for case, node in nodes.items():
        table.row(case, *(node.get(field, "") for field in EXPLAIN_FIELDS))

    size = int(server.sql("SELECT sum(bytes) FROM gpuq6_cache"))
    paragraph(f"The resident columns take {size / dataset.rows:.2f} bytes a row.")


def run(bench: Bench) -> None:
    for dataset in bench.datasets:
        compare(bench, dataset)
        with dataset.connect("off") as postgres:
            evict(postgres)


def run_after_restart(bench: Bench) -> None:
    heading("Q6 after a server restart")
    server.restart()
    with bench.datasets[-1].connect("require") as postgres:
        paragraph(f"Kernels compiled: {gpu_node(postgres)['Kernels Compiled']}.")

    # A new process then takes several times the page faults to reach the same buffers.
    dataset = bench.datasets[0]
    paragraph(f"Scale {dataset.scale:g}, read into shared buffers by all cores at once:")
    dataset.prewarm(server.CORES)
    stock = median(time_stock(bench, dataset))
    with dataset.connect("require") as postgres:
        first = median(bench.measure(postgres, dataset, Q6, SCAN_SECONDS, lambda: evict(postgres)))
    table = Table("Stock", f"{bench.label}, first query", "Against stock")
    table.row(milliseconds(stock), milliseconds(first), ratio(stock / first))

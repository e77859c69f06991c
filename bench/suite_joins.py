"""TPC-H and the Star Schema Benchmark, on resident columns beside DuckDB and stock PostgreSQL."""

from dataclasses import replace
from statistics import geometric_mean, median
from typing import Any

import data
import server
import ssb
import tpch
from clients import Postgres
from data import Dataset
from harness import Bench, evict_all, time_box
from queries import Query
from report import Table, heading, milliseconds, paragraph, ratio

RESIDENT_SECONDS = 0.3
RUNS = 3  # for what is slow: one for each of the first sets of parameters

# auto may take several runs to load and to compile for each relation.
SETTLING_SECONDS = 5

THREE_KEYS = "l_returnflag, l_linestatus, l_shipmode"


def settled_nodes(postgres: Postgres, query: Query) -> list[dict[str, Any]]:
    """Runs the query until nothing falls back, and returns the nodes that the engine answers."""
    for _ in time_box(SETTLING_SECONDS):
        nodes = postgres.analyze_all(query.plain(), "Kernel Time")
        if not any("Fallback" in node for node in nodes):
            break
    return [node for node in nodes if "Fallback" not in node]


def time_gpuq6(bench: Bench, dataset: Dataset, query: Query) -> tuple[float, float, float]:
    """Returns the seconds of the first run, of the median later one, and of the kernels."""
    with dataset.connect("auto") as postgres:
        offloads = "GpuAggScan" in postgres.run(f"EXPLAIN {query.plain()}")
        (first,) = bench.repeat(postgres, dataset, query, [0])
        if not offloads:
            return first, first, 0
        settled_nodes(postgres, query)
        times = bench.repeat(postgres, dataset, query, time_box(RESIDENT_SECONDS, at_least=RUNS))
        kernels = sum(node["Kernel Time"] for node in settled_nodes(postgres, query))
        return first, median(times), kernels / 1000


def compare(
    bench: Bench, dataset: Dataset, title: str, queries: dict[str, Query]
) -> dict[str, float]:
    """Returns how many times as fast as DuckDB each query is."""
    bench.duckdb_on(dataset).read_all_tables()
    evict_all(dataset)
    heading(f"{title} at scale {dataset.scale:g}")
    paragraph(f"gpuq6 is in auto mode. It and the others may use {server.CORES} cores.")
    titles = ["Stock", "DuckDB", bench.label, "Against DuckDB", "Kernel Time", "First run"]
    table = Table("Query", *titles)
    ratios = {}
    for name, query in queries.items():
        query = replace(query, parameters=query.parameters[:RUNS])
        duckdb = median(bench.repeat(bench.duckdb_on(dataset), dataset, query, range(2 * RUNS)))
        stock = bench.time_stock(dataset, query)
        first, later, in_kernels = time_gpuq6(bench, dataset, query)
        ratios[name] = duckdb / later
        table.row(
            name,
            milliseconds(stock) if stock else "",
            *map(milliseconds, (duckdb, later)),
            ratio(ratios[name]),
            milliseconds(in_kernels) if in_kernels else "not used",
            milliseconds(first),
        )
    return ratios


def summarize(ratios: list[float]) -> None:
    paragraph(
        f"Against DuckDB, over {len(ratios)} queries:"
        f" minimum {ratio(min(ratios))}, geometric mean {ratio(geometric_mean(ratios))}."
    )


def compare_cube(bench: Bench, dataset: Dataset) -> None:
    times = []
    for grouping in (THREE_KEYS, f"CUBE ({THREE_KEYS})"):
        query = Query(
            f"SELECT {THREE_KEYS}, count(*), sum(l_extendedprice) FROM lineitem"
            f" WHERE l_shipdate >= date '1992-0{{month}}-01' GROUP BY {grouping}",
            [{"month": str(month)} for month in range(1, RUNS + 1)],
            in_any_order=True,
        )
        with dataset.connect("require") as postgres:
            times.append(median(bench.measure(postgres, dataset, query, 2 * RESIDENT_SECONDS)))
    plain, cube = times
    paragraph(
        f"A CUBE of three columns takes {milliseconds(cube)}, {ratio(cube / plain)} the"
        f" {milliseconds(plain)} of their plain GROUP BY."
    )


def run_tpch(bench: Bench) -> None:
    dataset = bench.dataset
    data.load_tpch(bench.duckdb, dataset, with_indexes=bench.runs_stock)
    fraction = {"fraction": f"{0.0001 / bench.scales[0]:.8f}"}
    queries = {
        str(number): replace(query, parameters=[each | fraction for each in query.parameters])
        for number, query in tpch.QUERIES.items()
        if bench.runs_stock or number not in tpch.NEED_INDEXES
    }
    ratios = compare(bench, dataset, "TPC-H", queries)
    summarize([ratios[str(number)] for number in tpch.OFFLOADED])
    compare_cube(bench, dataset)
    evict_all(dataset)


def run_ssb(bench: Bench) -> None:
    data.load_tpch(bench.duckdb, bench.dataset, with_indexes=False)
    dataset = data.load_ssb(bench.duckdb, bench.dataset)
    summarize(list(compare(bench, dataset, "Star Schema Benchmark", ssb.QUERIES).values()))
    evict_all(dataset)

"""One TPC-H query on stock PostgreSQL, on DuckDB, and on gpuq6 from cold to resident."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import median
from typing import Any

import server
from clients import Postgres
from data import Dataset
from harness import Bench, evict, gpu_node, make_resident, timed
from queries import Query
from report import Table, heading, milliseconds, paragraph, ratio

SCAN_SECONDS = 3
RESIDENT_SECONDS = 1

EXPLAIN_FIELDS = [
    "Pages Resident",
    "Pages Read",
    "Bytes Copied",
    "Decode Time",
    "Compile Time",
    "Kernel Time",
]


@dataclass(frozen=True)
class Comparison:
    name: str
    query: Query
    types: dict[str, str]  # of the query's parameters
    returns: str  # a type, or TABLE (...)
    stock_runs: int | None = None  # for a query too slow to warm up and time like the rest
    streamed: bool = False  # whether to time it with nothing kept as well
    new_shapes: list[Query] = field(default_factory=list)


def create_routes(postgres: Postgres, comparison: Comparison) -> dict[str, Query]:
    """Returns the ways in which an application may send the query."""
    name, query, types = comparison.name, comparison.query, comparison.types
    signature = f"{name}({', '.join(types.values())})"
    call = f"{name}({', '.join('{' + parameter + '}' for parameter in types)})"
    body = query.template.format(**{parameter: f"${n}" for n, parameter in enumerate(types, 1)})
    if comparison.returns.startswith("TABLE"):
        statement, select = f"RETURN QUERY {body}", f"SELECT * FROM {call}"
    else:
        statement, select = f"RETURN ({body})", f"SELECT {call}"
    postgres.run(f"""
        PREPARE {signature} AS {body};
        CREATE OR REPLACE VIEW {name}_lines AS SELECT {", ".join(query.columns)} FROM lineitem;
        CREATE OR REPLACE FUNCTION {signature} RETURNS {comparison.returns} LANGUAGE plpgsql
            AS $$ BEGIN {statement}; END $$""")
    return {
        "plain SQL": query,
        "prepared statement": query.through(f"EXECUTE {call}"),
        "view": query.through(query.template.replace("lineitem", f"{name}_lines")),
        "PL/pgSQL function": query.through(select),
        "cursor": query.through(f"DECLARE c CURSOR FOR {query.template}; FETCH ALL c"),
    }


def check_workers(postgres: Postgres, query: Query) -> None:
    """Launches them for a cheaper query, as this one may take many seconds."""
    if f"Workers Planned: {server.WORKERS}\n" not in postgres.run(f"EXPLAIN {query.plain()}"):
        raise RuntimeError(f"stock does not plan {server.WORKERS} workers")
    gather = postgres.analyze("SELECT count(*) FROM lineitem", "Workers Launched")
    if (launched := gather.get("Workers Launched", 0)) != server.WORKERS:
        raise RuntimeError(f"stock launched {launched} workers instead of {server.WORKERS}")


def time_stock(bench: Bench, dataset: Dataset, comparison: Comparison) -> list[float]:
    with dataset.connect("off") as postgres:
        postgres.run("SET parallel_setup_cost = 0")
        if server.WORKERS:
            check_workers(postgres, comparison.query)
        if comparison.stock_runs:
            return bench.repeat(postgres, dataset, comparison.query, range(comparison.stock_runs))
        return bench.measure(postgres, dataset, comparison.query, SCAN_SECONDS)


def time_first(bench: Bench, postgres: Postgres, dataset: Dataset, query: Query) -> list[float]:
    """Times runs that find the kernel compiled and nothing resident."""
    return bench.measure(postgres, dataset, query, SCAN_SECONDS, lambda: evict(postgres))


def time_gpuq6(
    bench: Bench, dataset: Dataset, comparison: Comparison, nodes: dict[str, dict[str, Any]]
) -> Iterator[tuple[str, list[float]]]:
    """Yields each case and its times, and notes in nodes where the time went."""
    query = comparison.query
    if comparison.streamed:
        with server.configured({"gpuq6.memory_limit": 0}), dataset.connect("require") as postgres:
            evict(postgres)
            yield "streamed, nothing kept", bench.measure(postgres, dataset, query, SCAN_SECONDS)
            nodes["streamed"] = gpu_node(postgres, query)

    with dataset.connect("require") as postgres:
        yield "first query, columns kept", time_first(bench, postgres, dataset, query)
        evict(postgres)
        nodes["first query"] = gpu_node(postgres, query)

        make_resident(postgres, query)
        for route, routed in create_routes(postgres, comparison).items():
            yield f"resident, {route}", bench.measure(postgres, dataset, routed, RESIDENT_SECONDS)
        nodes["resident"] = gpu_node(postgres, query)

        # Only once, as the shapes are not new to a second data set.
        if comparison.new_shapes and dataset == bench.dataset:
            runs = [(shape, timed(postgres, shape, 0)) for shape in comparison.new_shapes]
            times = [bench.checked(dataset, shape, [run])[0] for shape, run in runs]
            yield "resident, new shape", times


def compare(bench: Bench, dataset: Dataset, comparison: Comparison) -> None:
    heading(f"{comparison.name} at scale {dataset.scale:g} ({dataset.rows:,} rows)")
    duckdb = bench.measure(bench.duckdb_on(dataset), dataset, comparison.query, SCAN_SECONDS)
    stock = time_stock(bench, dataset, comparison)
    table = Table("", "Median", "Runs", "Against stock", "Against DuckDB", label_width=40)

    def row(label: str, times: list[float]) -> None:
        speedups = [ratio(median(baseline) / median(times)) for baseline in (stock, duckdb)]
        table.row(label, milliseconds(median(times)), len(times), *speedups)

    row(f"Stock PostgreSQL, {server.CORES} processes", stock)
    row(f"DuckDB, {server.CORES} threads", duckdb)
    nodes: dict[str, dict[str, Any]] = {}
    for case, times in time_gpuq6(bench, dataset, comparison, nodes):
        row(f"{bench.label}, {case}", times)

    table = Table("One EXPLAIN ANALYZE", *EXPLAIN_FIELDS, label_width=19)
    for case, node in nodes.items():
        table.row(case, *(node.get(name, "") for name in EXPLAIN_FIELDS))

    size = int(server.sql("SELECT sum(bytes) FROM gpuq6_cache"))
    paragraph(f"The resident columns take {size / dataset.rows:.2f} bytes a row.")
    with dataset.connect("off") as postgres:
        evict(postgres)

"""Cube consolidation by each way of expanding cells, beside one thread of DuckDB."""

from pathlib import Path
from statistics import median

import cubes
import data
import server
from clients import output_of
from data import Dataset
from harness import Bench, evict_all, time_box
from queries import Query
from report import Table, heading, milliseconds, paragraph, ratio

SECONDS = 0.2
EXPANSIONS = ["loop", "balanced", "sum_first"]


def time_expansion(
    bench: Bench, dataset: Dataset, query: Query, expansion: str
) -> tuple[float, str]:
    """Returns the median seconds, and the way in which the cells were expanded."""
    with dataset.connect("require") as postgres:
        postgres.run(f"SET gpuq6.expansion = {expansion}")
        taken = postgres.analyze(query.plain(), "Expansion").get("Expansion", "")
        return median(bench.repeat(postgres, dataset, query, time_box(SECONDS, at_least=2))), taken


def time_cpu_device(bench: Bench, dataset: Dataset, queries: list[Query]) -> list[float]:
    with server.configured({"gpuq6.device": "cpu", "gpuq6.cpu_threads": 1}):
        times = [time_expansion(bench, dataset, query, "auto")[0] for query in queries]
        evict_all(dataset)
    return times


def time_children(cells: int) -> None:
    """Builds and runs children.cu, whose cube is the sparse one's of 2,519 targets."""
    program = server.HOME / "children"
    source = Path(__file__).with_name("children.cu")
    output_of("nvcc", "-O3", "-arch=native", "-rdc=true", "-o", program, source)
    paragraph("Child kernels alone, without joins or a client, for cells of more matches than:")
    table = Table("2,519 targets", "1,024", "16,384", label_width=14)
    for name, fan_out in cubes.FAN_OUTS.items():
        times = output_of(program, *map(str, (cells, *fan_out))).split()
        table.row(name, *(milliseconds(float(time) / 1000) for time in times))


def compare(bench: Bench, cube: cubes.Cube) -> Dataset:
    scale = bench.scales[0]
    schema = f"cube_{cube.name}_{scale:g}".replace(".", "_")
    dataset = data.derive(bench.duckdb, schema, "cells", cubes.create_tables(cube, scale))
    cases = [(target, fan_out) for target in cube.targets for fan_out in target.fan_outs]
    queries = [cubes.consolidation(*case) for case in cases]

    # All threads make the answers to check against, so that one need only be timed once.
    duckdb = bench.duckdb_on(dataset)
    for query in queries:
        bench.reference(dataset, query, 1)
    duckdb.run("SET threads = 1")
    one_thread = [bench.repeat(duckdb, dataset, query, [0])[0] for query in queries]
    duckdb.run(f"SET threads = {server.CORES}")
    cpu_device = time_cpu_device(bench, dataset, queries)

    heading(f"A {cube.name} cube of {dataset.rows:,} cells")
    titles = ["Stock", "DuckDB", "cpu device", *EXPANSIONS, "auto", "Choice", "Over the best"]
    table = Table("Targets", *titles, "Against DuckDB", label_width=14)
    for (_, fan_out), query, *peers in zip(cases, queries, one_thread, cpu_device, strict=True):
        stock = bench.time_stock(dataset, query)
        fixed = [time_expansion(bench, dataset, query, each)[0] for each in EXPANSIONS]
        auto, choice = time_expansion(bench, dataset, query, "auto")
        table.row(
            f"{len(bench.reference(dataset, query, 0).splitlines()):,}, {fan_out}",
            milliseconds(stock) if stock else "",
            *map(milliseconds, (*peers, *fixed, auto)),
            choice,
            f"{auto / min(fixed) - 1:+.0%}",
            ratio(peers[0] / auto),
        )
    paragraph(f"DuckDB and the cpu device have one thread, and stock has {server.CORES} processes.")
    evict_all(dataset)
    return dataset


def run_sparse(bench: Bench) -> None:
    dataset = compare(bench, cubes.CUBES[0])
    if bench.device != "cpu":
        time_children(dataset.rows)


def run_dense(bench: Bench) -> None:
    compare(bench, cubes.CUBES[1])

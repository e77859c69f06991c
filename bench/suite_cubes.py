"""Cube consolidation by each way of expanding cells, beside DuckDB and stock."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import cubes
import data
import server
from clients import DuckDB, output_of
from data import Dataset
from harness import Bench, Run, evict_all, time_box, timed
from queries import Query
from report import Table, heading, milliseconds, paragraph, ratio

SECONDS = 0.2
ENGINE_SCANS = 3  # that the engine has threads for, with gpuq6.cpu_threads = 1
EXPANSIONS = ["loop", "balanced", "sum_first"]


def time_expansion(
    bench: Bench, dataset: Dataset, query: Query, expansion: str
) -> tuple[float, str]:
    """Returns the median seconds, and the way in which the cells were expanded."""
    with dataset.connect("require") as postgres:
        postgres.run(f"SET gpuq6.expansion = {expansion}")
        taken = postgres.analyze(query.plain(), "Expansion").get("Expansion", "")
        return median(bench.repeat(postgres, dataset, query, time_box(SECONDS, at_least=2))), taken


def time_one_duckdb_thread(database: Path, dataset: Dataset, query: Query) -> Run:
    with DuckDB(database, "-readonly") as duckdb:
        duckdb.run(f"SET search_path = '{dataset.schema}'; SET threads = 1")
        duckdb.read_all_tables()
        return timed(duckdb, query, 0)


def time_once(dataset: Dataset, query: Query) -> Run:
    with dataset.connect("require") as postgres:
        return timed(postgres, query, 0)


@contextmanager
def on_cpu_device(dataset: Dataset, threads: int) -> Iterator[None]:
    with server.configured({"gpuq6.device": "cpu", "gpuq6.cpu_threads": threads}):
        server.sql(f"SELECT gpuq6_prewarm('{dataset.schema}.cells')")
        yield


def time_single_threads(
    bench: Bench, database: Path, dataset: Dataset, queries: list[Query]
) -> list[tuple[float, float]]:
    """Times DuckDB and the cpu device.  Each takes up to a minute, so they run side by side."""
    at_once = max(server.CORES // 2, 1)
    with on_cpu_device(dataset, server.CORES):  # leaves the kernels on disk
        for query in queries:
            time_once(dataset, query)
    with (
        on_cpu_device(dataset, 1),
        ThreadPoolExecutor(at_once) as shells,
        ThreadPoolExecutor(min(at_once, ENGINE_SCANS)) as backends,
    ):
        duckdb_runs = shells.map(partial(time_one_duckdb_thread, database, dataset), queries)
        cpu_device = list(backends.map(partial(time_once, dataset), queries))
        duckdb = list(duckdb_runs)

    for query, *runs in zip(queries, duckdb, cpu_device, strict=True):
        bench.references[dataset, query.plain()] = runs[0].answer
        bench.checked(dataset, query, runs)
    return [(a.seconds, b.seconds) for a, b in zip(duckdb, cpu_device, strict=True)]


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
    database = server.HOME / f"{schema}_cells.duckdb"
    cases = [(target, fan_out) for target in cube.targets for fan_out in target.fan_outs]
    queries = [cubes.consolidation(*case) for case in cases]

    # A file of its own, since DuckDB lets several processes read only while none writes.
    with DuckDB(database) as duckdb:
        duckdb.run("SET preserve_insertion_order = false")
        dataset = data.derive(duckdb, schema, "cells", cubes.create_tables(cube, scale))
        duckdb.run(f"SET search_path = '{schema}'; SET threads = {server.CORES}")
        duckdb.read_all_tables()
        all_threads = [timed(duckdb, query, 1) for query in queries]
    for query, run in zip(queries, all_threads, strict=True):
        bench.references[dataset, query.plain(1)] = run.answer
    single_threads = time_single_threads(bench, database, dataset, queries)

    heading(f"A {cube.name} cube of {dataset.rows:,} cells")
    titles = ["Stock", "DuckDB", "One thread", "cpu device", *EXPANSIONS, "auto", "Choice"]
    ratios = ["Over the best", "Against DuckDB", "Against one thread"]
    table = Table("Targets", *titles, *ratios, label_width=14)
    for (_, fan_out), query, run, peers in zip(
        cases, queries, all_threads, single_threads, strict=True
    ):
        stock = bench.time_stock(dataset, query)
        fixed = [time_expansion(bench, dataset, query, each)[0] for each in EXPANSIONS]
        auto, choice = time_expansion(bench, dataset, query, "auto")
        table.row(
            f"{len(bench.reference(dataset, query, 0).splitlines()):,}, {fan_out}",
            milliseconds(stock) if stock else "",
            *map(milliseconds, (run.seconds, *peers, *fixed, auto)),
            choice,
            f"{auto / min(fixed) - 1:+.0%}",
            ratio(run.seconds / auto),
            ratio(peers[0] / auto),
        )
    paragraph(f"Stock and DuckDB have {server.CORES} cores; then DuckDB and the cpu device one.")
    evict_all(dataset)
    return dataset


def run_sparse(bench: Bench) -> None:
    dataset = compare(bench, cubes.CUBES[0])
    if bench.device != "cpu":
        time_children(dataset.rows)


def run_dense(bench: Bench) -> None:
    compare(bench, cubes.CUBES[1])

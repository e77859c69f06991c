"""The cpu device: by its number of threads, on the dashboard queries, and its scheduler."""

from statistics import median

import server
import suite_dashboard
from clients import output_of
from harness import Bench, make_resident
from queries import Q1, Q6
from report import Table, heading, milliseconds, paragraph, ratio

SECONDS = 0.3
QUERIES = {"Q6": Q6, "Q1": Q1}


def time_threads(bench: Bench, threads: int) -> list[tuple[float, int]]:
    """Returns each query's seconds, and the bytes of its columns."""
    dataset = bench.dataset
    server.reload({"gpuq6.cpu_threads": threads})
    results = []
    with dataset.connect("require") as postgres:
        for query in QUERIES.values():
            make_resident(postgres, query)
            size = postgres.run(
                f"SELECT (SELECT bytes FROM gpuq6_cache WHERE column_name = c)"
                f" FROM unnest(ARRAY{query.columns}) c"
            )
            seconds = median(bench.measure(postgres, dataset, query, SECONDS))
            results.append((seconds, sum(map(int, size.split()))))
    return results


def run_threads(bench: Bench) -> None:
    dataset = bench.dataset
    heading(f"The cpu device by its threads ({dataset.rows:,} rows)")
    duckdb = [
        median(bench.measure(bench.duckdb_on(dataset), dataset, query, 1))
        for query in QUERIES.values()
    ]
    titles = [title for name in QUERIES for title in (name, "Speed-up", "Its columns")]
    table = Table("Threads", *titles, "Memory's rate")
    counts = sorted({min(2**power, server.CORES) for power in range(server.CORES.bit_length() + 1)})
    with server.configured({"gpuq6.device": "cpu", "gpuq6.cpu_threads": 0}):
        runs = {}
        for threads in counts:
            runs[threads] = time_threads(bench, threads)
            cells = [
                cell
                for (seconds, size), (alone, _) in zip(runs[threads], runs[1], strict=True)
                for cell in (
                    milliseconds(seconds),
                    ratio(alone / seconds),
                    f"{size / seconds / 1e9:.1f} GB/s",
                )
            ]
            rate = float(output_of("build/bandwidth-bench", str(threads)))
            table.row(str(threads), *cells, f"{rate:.1f} GB/s")
    for name, peer, (seconds, _) in zip(QUERIES, duckdb, runs[server.CORES], strict=True):
        paragraph(f"{name} takes DuckDB {milliseconds(peer)}, {ratio(peer / seconds)} as long.")


def run_dashboard(bench: Bench) -> None:
    with server.configured({"gpuq6.device": "cpu"}):
        suite_dashboard.run(bench)


def run_scheduler(_: Bench) -> None:
    heading(f"Ready-count tasks beside OpenMP ({server.CORES} threads)")
    table = Table("Points", "Kernel", "Tasks", "OpenMP", "Against OpenMP")
    for line in output_of("build/scheduler-bench").splitlines():
        side, kernel, *nanoseconds = line.split()
        tasks, openmp = (int(each) / 1000 for each in nanoseconds)
        table.row(
            f"{side}^3", kernel, f"{tasks:,.1f} us", f"{openmp:,.1f} us", ratio(openmp / tasks)
        )

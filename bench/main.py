"""The benchmark's entry point; scripts/bench starts the cluster and describes the options."""

import argparse
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import data
import eventlog
import machine
import server
import suite_cpu
import suite_cubes
import suite_dashboard
import suite_engine
import suite_eventlog
import suite_host_memory
import suite_hpcg
import suite_joins
import suite_overhead
import suite_q1
import suite_q6
import suite_shards
import suite_sweep
import suite_users
import suite_writes
from answers import WrongAnswer
from harness import Bench

# In running order. The last five steps restart the server, which empties shared buffers.
STEPS: list[tuple[str, Callable[[Bench], None]]] = [
    ("q6", suite_q6.run),
    ("q1", suite_q1.run),
    ("dashboard", suite_dashboard.run),
    ("tpch", suite_joins.run_tpch),
    ("ssb", suite_joins.run_ssb),
    ("sparse_cube", suite_cubes.run_sparse),
    ("dense_cube", suite_cubes.run_dense),
    ("sweep", suite_sweep.run),
    ("engine", suite_engine.run),
    ("users", suite_users.run),
    ("host_memory", suite_host_memory.run),
    ("cpu", suite_cpu.run_threads),
    ("cpu_dashboard", suite_cpu.run_dashboard),
    ("scheduler", suite_cpu.run_scheduler),
    ("hpcg", suite_hpcg.run_kernels),
    ("solver", suite_hpcg.run_solver),
    ("shards", suite_shards.run),
    ("writes", suite_writes.run),
    ("eventlog", suite_eventlog.run),
    ("eventlog_unbuffered", suite_eventlog.run_unbuffered),
    ("writers", suite_overhead.run_writers),
    ("overhead", suite_overhead.run),
    ("q6", suite_q6.run_after_restart),
]
SUITES = list(dict(STEPS))

# What each needs in shared buffers beside lineitem, for each unit of scale.
MEGABYTES = {
    "dashboard": data.EVENTS_MEGABYTES,
    "cpu_dashboard": data.EVENTS_MEGABYTES,
    "hpcg": data.MATRIX_MEGABYTES,
    "solver": data.MATRIX_MEGABYTES,
    "tpch": data.TPCH_MEGABYTES,
    "ssb": data.TPCH_MEGABYTES + data.SSB_MEGABYTES,
    "dense_cube": data.CELLS_MEGABYTES,
    "writes": data.LINEITEM_MEGABYTES,
}


def parse_arguments(words: list[str]) -> argparse.Namespace:
    split = words.index("--") if "--" in words else len(words)
    parser = argparse.ArgumentParser("scripts/bench", usage="see scripts/bench --help")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--rows", type=lambda text: [int(float(n)) for n in text.split(",")])
    parser.add_argument("--only", default="")
    parser.add_argument("--chart", type=Path)
    parser.add_argument("--no-stock-joins", action="store_true")
    parser.add_argument("suites", nargs="*")
    arguments = parser.parse_intermixed_args(words[:split])
    arguments.command = words[split + 1 :]
    if not arguments.suites and not arguments.command:
        arguments.suites = SUITES
    if not set(arguments.suites) <= set(SUITES):
        parser.error(f"the suites are {', '.join(SUITES)}")
    if arguments.scale <= 0:
        parser.error("the scale must be positive")
    largest = round(arguments.scale * 1e6)
    arguments.rows = arguments.rows or [n for n in (10**4, 10**6) if n < largest] + [largest]
    return arguments


def run_command(bench: Bench, command: list[str]) -> int:
    dataset = bench.dataset
    dataset.prewarm()
    environment = os.environ | {"PGOPTIONS": f"-c search_path={dataset.search_path}"}
    return subprocess.run(command, env=environment).returncode


def main() -> int:
    # Python's own handler would wait for a running query.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    arguments = parse_arguments(sys.argv[1:])
    with Bench(arguments) as bench:
        more = max(MEGABYTES.get(suite, 0) for suite in ["", *arguments.suites])
        megabytes = data.LINEITEM_MEGABYTES * sum(bench.scales) + more * arguments.scale
        log_megabytes = eventlog.MEGABYTES_PER_MILLION * max(bench.log_sizes) / 1e6
        server.tune(max(megabytes, log_megabytes if "eventlog" in arguments.suites else 0))
        machine.describe(bench)
        for suite, step in STEPS:
            if suite in arguments.suites:
                step(bench)
        status = run_command(bench, arguments.command) if arguments.command else 0
        if bench.failures:
            sys.exit(f"failed: {'; '.join(bench.failures)}")
        return status


if __name__ == "__main__":
    try:
        sys.exit(main())
    except WrongAnswer as error:
        sys.exit(str(error))

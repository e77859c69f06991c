"""The engine alone, without PostgreSQL, on ten times the rows of the chosen scale."""

import subprocess

from harness import Bench
from report import heading


def run(bench: Bench) -> None:
    rows = round(60_000_000 * bench.scales[0])
    heading(f"The engine alone ({bench.label}, {rows:,} rows)\n")
    subprocess.run(["build/engine-bench", "./gpuq6-engine", bench.device, str(rows)], check=True)

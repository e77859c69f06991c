"""The hardware and versions behind the figures."""

import os
import platform
import re
from pathlib import Path

import server
from clients import output_of
from harness import Bench


def processor() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return model[1] if model else platform.machine()


def describe(bench: Bench) -> None:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    device = server.sql("SELECT device FROM gpuq6_status")
    version = server.sql("SELECT extversion FROM pg_extension WHERE extname = 'gpuq6'")
    jit = "with" if server.sql("SELECT pg_jit_available()") == "t" else "without"
    print(f"""# gpuq6 benchmark

- {processor()}, {server.CORES} cores, {memory / 2**30:.0f} GiB, Linux {platform.release()}
- gpuq6 {version} on {"the cpu device, not a GPU" if bench.device == "cpu" else device}
- PostgreSQL {server.sql("SHOW server_version")}, {jit} LLVM JIT, data in shared buffers
- DuckDB {bench.duckdb.run("SELECT version()")} on its own storage
- Data from {output_of("tpchgen-cli", "--version")}

Times are medians at the client, with parameters changing on every run.
Every answer is compared with the published one or else with DuckDB's.""")

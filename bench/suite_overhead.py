"""What gpuq6 costs work that it does not offload: pgbench's reading and writing transactions."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from statistics import mean, median, quantiles

import server
from clients import Postgres, output_of
from harness import Bench, time_box
from report import Table, heading, paragraph

# Each database, and the library that its connections load.
DATABASES = {"without_gpuq6": "", "with_gpuq6": "gpuq6"}
CLOCK_SECONDS = 6
COUNTED_TRANSACTIONS = 2000
WRITING_ROUNDS = 20


def create_database(name: str, library: str) -> None:
    server.sql(f"DROP DATABASE IF EXISTS {name}")
    server.sql(f"CREATE DATABASE {name}")
    subprocess.run(["pgbench", "--initialize", name], check=True, capture_output=True)
    if library:
        server.sql(f"ALTER DATABASE {name} SET session_preload_libraries = {library}")
        output_of("psql", "--no-psqlrc", f"--command=CREATE EXTENSION {library}", name)


def number_after(label: str, text: str) -> float:
    found = re.search(rf"{label}\s*([\d,.]+)", text)
    if not found:
        raise RuntimeError(f"no {label!r} in: {text}")
    return float(found[1].replace(",", ""))


def microseconds_each() -> list[float]:
    rounds: dict[str, list[float]] = {name: [] for name in DATABASES}
    for number in time_box(CLOCK_SECONDS):
        for name in sorted(rounds, reverse=number % 2 == 1):
            report = output_of("pgbench", "--select-only", "--no-vacuum", "-t", "3000", name)
            rounds[name].append(1e6 / number_after("tps =", report))
    return [median(times) for times in rounds.values()]


def count_instructions(name: str, transactions: int) -> float:
    valgrind = [
        "valgrind",
        "--tool=cachegrind",
        "--cache-sim=no",
        "--cachegrind-out-file=/dev/null",
    ]
    settings = ["--shared_buffers=64MB", f"--session_preload_libraries={DATABASES[name]}"]
    script = "".join(
        f"SELECT abalance FROM pgbench_accounts WHERE aid = {1 + n * 7919 % 100_000};\n"
        for n in range(transactions)
    )
    backend = subprocess.run(
        [server.AS_OWNER, *valgrind, "postgres", "--single", *settings, name],
        input=script,
        text=True,
        capture_output=True,
    )
    if backend.returncode != 0 or "ERROR" in backend.stderr:
        raise RuntimeError(backend.stderr)
    return number_after(r"I\s+refs:", backend.stderr)


def instructions_each(name: str) -> float:
    """The difference between a long and a short run leaves out starting and stopping."""
    short, long = (count_instructions(name, 100 + more) for more in (0, COUNTED_TRANSACTIONS))
    return (long - short) / COUNTED_TRANSACTIONS


def run(_: Bench) -> None:
    heading("A query that is not offloaded (`pgbench -S`)")
    for name, library in DATABASES.items():
        create_database(name, library)
    table = Table("A transaction", "Without gpuq6", "With gpuq6", "Difference", label_width=13)

    def row(unit: str, without: float, loaded: float) -> None:
        table.row(unit, f"{without:,.1f}", f"{loaded:,.1f}", f"{loaded / without - 1:+.2%}")

    row("Microseconds", *microseconds_each())
    if shutil.which("valgrind"):
        server.stop()
        row("Instructions", *map(instructions_each, DATABASES))
        server.start()
    else:
        paragraph("Install valgrind to count instructions as well.")


def transactions_a_second(library: str, tables: list[str], costs: list[float]) -> float:
    """Adds to costs what following the WAL took; with nothing resident it is not followed."""
    with Postgres() as postgres:
        for table in tables:
            postgres.run(f"SELECT gpuq6_{'prewarm' if library else 'evict'}('{table}')")
    options = ["--no-vacuum", "--time=1", f"--client={server.CORES}", f"--jobs={server.CORES}"]
    connection = f"options='-c session_preload_libraries={library}'"
    before = our_cpu_seconds()
    report = output_of("pgbench", *options, connection)
    if library:
        costs.append(our_cpu_seconds() - before)
    return number_after("tps =", report)


def our_cpu_seconds() -> float:
    """Of the engine and its supervisor so far."""
    ticks = 0
    pid = server.sql("SELECT engine_pid FROM gpuq6_status")
    for _ in range(2):
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        pid, ticks = fields[1], ticks + int(fields[11]) + int(fields[12])
    return ticks / os.sysconf("SC_CLK_TCK")


def run_writers(_: Bench) -> None:
    heading(f"Writers (`pgbench`, {server.CORES} clients)")
    server.restart()
    initialize = ["pgbench", "--initialize", f"--scale={2 * server.CORES}"]
    subprocess.run(initialize, check=True, capture_output=True)
    tables = [f"pgbench_{name}" for name in ("accounts", "branches", "tellers")]

    rounds: dict[str, list[float]] = {library: [] for library in DATABASES.values()}
    costs: list[float] = []
    for number in range(WRITING_ROUNDS):
        for library in sorted(rounds, reverse=number % 2 == 1):
            rounds[library].append(transactions_a_second(library, tables, costs))
    differences = [loaded / without - 1 for without, loaded in zip(*rounds.values(), strict=True)]
    lower, middle, upper = quantiles(differences)

    table = Table("Without gpuq6", "With resident columns", "Difference", "Its quartiles")
    rates = (f"{median(each):,.0f} tps" for each in rounds.values())
    table.row(*rates, f"{middle:+.1%}", f"{lower:+.1%}, {upper:+.1%}")
    paragraph(f"Following the WAL took {mean(costs) / server.CORES:.2%} of the cores' time.")
    subprocess.run(["pgbench", "--initialize", "--init-steps=d"], check=True, capture_output=True)

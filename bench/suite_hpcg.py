"""The kernels and the solver of docs/hpcg.sql, beside stock PostgreSQL on all cores."""

import math
from pathlib import Path
from statistics import median

import data
import server
from answers import WrongAnswer
from clients import Postgres
from data import Dataset
from harness import Bench, evict_all, time_box
from report import Table, heading, milliseconds, paragraph, progress, ratio

EXAMPLE = (Path(__file__).parent.parent / "docs/hpcg.sql").read_text()
SECONDS = 0.5
FREE_WORKERS = "SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0"

# The points on a side at scale 10.
SIDES = (64, 128)

# Stock PostgreSQL would take an hour to finish.
MAX_ITERATIONS = {"auto": 1000, "off": 1}

# Each statement, and the vector that it stores. The bare product's rows are made and dropped.
KERNELS = {
    "Dot product": ("SELECT sum(x * y) FROM vectors", None),
    "Matrix product": (
        "SELECT m.i, sum(a * v) FROM matrix m JOIN p ON p.i = j GROUP BY m.i OFFSET 2147483648",
        None,
    ),
    "... stored": ("CALL multiply('q', 'p')", "q"),
    "Vector update": ("CALL combine('q', 2, 'p', 3, 'b')", "q"),
    "Gauss-Seidel sweep": ("CALL smooth('z', 'p')", "z"),
}


def create(bench: Bench, side: int) -> Dataset:
    side = max(round(side * (bench.scales[0] / 10) ** (1 / 3)), 4)
    dataset = Dataset(f"hpcg_{side}", side**3)
    loaded = server.HOME / f"{dataset.schema}.loaded"
    if not loaded.exists():
        server.sql(
            f"DROP SCHEMA IF EXISTS {dataset.schema} CASCADE; CREATE SCHEMA {dataset.schema}"
        )
        with progress(f"Making {dataset.schema}"), dataset.connect("auto") as postgres:
            postgres.run(EXAMPLE)
            postgres.run(f"CALL create_problem({side})")
            postgres.run("CREATE TABLE vectors AS SELECT i, sin(i) AS x, v + 1 AS y FROM b")
            for table in ("matrix", "vectors"):
                data.vacuum(f"{dataset.schema}.{table}")
                postgres.run(f"ALTER TABLE {table} SET (parallel_workers = {server.WORKERS})")
        loaded.touch()
    data.prewarm(f"{dataset.schema}.matrix")
    return dataset


def time_kernel(postgres: Postgres, sql: str, vector: str | None) -> tuple[float, float]:
    """Returns the median seconds, and a number to compare."""
    runs = [postgres.timed_run(sql) for _ in time_box(SECONDS, at_least=1)]
    answer = postgres.run(f"SELECT sum(v * (i % 7)) FROM {vector}") if vector else runs[-1][1]
    return median(seconds for seconds, _ in runs), float(answer or 0)


def use_all_cores(stock: Postgres) -> None:
    """Left to itself, the planner runs the matrix product in one process."""
    stock.run(FREE_WORKERS)
    for sql, vector in KERNELS.values():
        if vector or not server.WORKERS:
            continue
        if f"Workers Planned: {server.WORKERS}\n" not in stock.run(f"EXPLAIN {sql}"):
            raise RuntimeError(f"stock does not plan {server.WORKERS} workers for {sql}")


def compare_kernels(bench: Bench, dataset: Dataset) -> None:
    table = Table(f"{dataset.rows:,} points", "Stock", bench.label, "Against stock", label_width=18)
    with dataset.connect("off") as stock, dataset.connect("force") as gpuq6:
        gpuq6.run("CALL assign('p', 'SELECT i, x + 2 FROM vectors'); ANALYZE p")
        use_all_cores(stock)
        for name, (sql, vector) in KERNELS.items():
            for _ in range(2):
                gpuq6.run(sql)
            ours, answer = time_kernel(gpuq6, sql, vector)
            if vector and not bench.runs_stock:
                table.row(name, "", milliseconds(ours), "")
                continue
            theirs, expected = time_kernel(stock, sql, vector)
            if not math.isclose(answer, expected, rel_tol=1e-8):
                raise WrongAnswer(f"{name} is {answer}, and not {expected}")
            table.row(name, milliseconds(theirs), milliseconds(ours), ratio(theirs / ours))


def run_kernels(bench: Bench) -> None:
    heading("The HPCG kernels in SQL")
    for side in SIDES:
        dataset = create(bench, side)
        compare_kernels(bench, dataset)
        evict_all(dataset)


def time_solver(dataset: Dataset, mode: str) -> list[str]:
    with dataset.connect(mode) as postgres:
        if mode == "off":
            postgres.run(FREE_WORKERS)
        setup, _ = postgres.timed_run("CALL solve(max_iterations => 0)")
        seconds, answer = postgres.timed_run(f"CALL solve(1e-6, {MAX_ITERATIONS[mode]})")
        error = float(postgres.run("SELECT max(abs(v - 1)) FROM x"))
    cells = [answer, f"{seconds:,.1f} s", f"{(seconds - setup) / int(answer):.2f} s"]
    if mode == "off":
        return [*cells, "stopped early"]
    if not error < 1e-3:
        raise WrongAnswer(f"the solution is off by {error}")
    return [*cells, f"{error:.1e}"]


def run_solver(bench: Bench) -> None:
    heading("The conjugate gradient solver")
    table = Table("Points", "", "Iterations", "Time", "Each", "Greatest error")
    for side in SIDES:
        dataset = create(bench, side)
        table.row(f"{dataset.rows:,}", bench.label, *time_solver(dataset, "auto"))
        if bench.runs_stock:
            table.row(f"{dataset.rows:,}", "Stock", *time_solver(dataset, "off"))
        evict_all(dataset)
    paragraph("The residual shrinks to a millionth.")

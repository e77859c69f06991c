"""The queries that dashboards send, on resident columns beside DuckDB."""

from statistics import geometric_mean, median

import data
import server
from answers import WrongAnswer
from dashboard import PARAMETERS, QUERIES
from harness import Bench, evict_all, resident_node, time_box
from queries import Query
from report import Table, heading, milliseconds, paragraph, ratio

RESIDENT_SECONDS = 0.3


def time_gpuq6(bench: Bench, query: Query) -> tuple[float, float, float]:
    """Returns the seconds of the first run, of the median later one, and of the kernels."""
    with bench.dataset.connect("require") as postgres:
        (first,) = bench.repeat(postgres, bench.dataset, query, [0])
        kernel = resident_node(postgres, query)["Kernel Time"] / 1000
        numbers = time_box(RESIDENT_SECONDS, at_least=len(PARAMETERS))
        return first, median(bench.repeat(postgres, bench.dataset, query, numbers)), kernel


def compare(bench: Bench, table: Table, name: str, query: Query) -> float | None:
    """Prints the query's row, and returns its ratio unless it failed."""
    dataset = bench.dataset
    duckdb = median(bench.repeat(bench.duckdb_on(dataset), dataset, query, range(len(PARAMETERS))))
    rows = len(bench.reference(dataset, query, 0).splitlines())
    try:
        first, resident, kernel = time_gpuq6(bench, query)
    except (RuntimeError, WrongAnswer) as error:
        reason = " ".join(str(error).split()).replace("|", r"\|")
        table.row(name, rows, milliseconds(duckdb), reason, "", "", "")
        bench.failures.append(name)
        return None
    medians = map(milliseconds, (duckdb, resident))
    table.row(name, rows, *medians, ratio(duckdb / resident), *map(milliseconds, (kernel, first)))
    return duckdb / resident


def run(bench: Bench) -> None:
    dataset = bench.dataset
    data.load_events(bench.duckdb, dataset)
    bench.duckdb_on(dataset).read_all_tables()
    evict_all(dataset)

    heading(f"Dashboard queries at scale {dataset.scale:g} ({dataset.rows:,} rows)")
    paragraph(
        f"DuckDB has {server.CORES} threads. A first run compiles its kernels, and reads the table"
        " unless earlier queries left its columns resident."
    )
    titles = ["Rows", "DuckDB", bench.label, "Against DuckDB", "Kernel Time", "First run"]
    table = Table("", *titles, label_width=max(map(len, QUERIES)))
    results = [compare(bench, table, name, query) for name, query in QUERIES.items()]
    if ratios := [result for result in results if result is not None]:
        paragraph(
            f"Against DuckDB, over {len(ratios)} of {len(QUERIES)} queries:"
            f" minimum {ratio(min(ratios))}, geometric mean {ratio(geometric_mean(ratios))}."
        )
    evict_all(dataset)

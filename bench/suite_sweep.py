"""Q6 from a thousand rows up: where each device pays, and whether auto ever loses."""

from statistics import median

import chart
import data
import server
from data import Dataset
from harness import Bench, Run, evict, make_resident, time_box, timed
from queries import Q6
from report import Table, heading, milliseconds, paragraph, progress

SMALL_SIZES = [1_000, 60_000, 240_000, 500_000]
AUTO_SECONDS = 1.5
RESIDENT_SECONDS = 0.3
EARLY_RUNS = 9


def time_auto_and_stock(bench: Bench, dataset: Dataset) -> tuple[list[float], list[float], bool]:
    """Times both from their second run on, and tells whether auto came to offload."""
    runs: dict[str, list[Run]] = {"auto": [], "off": []}
    with dataset.connect("off") as postgres:
        evict(postgres)
        # Taking turns in one connection, each going first by turns, lets noise cancel.
        for number in time_box(AUTO_SECONDS, at_least=1 + EARLY_RUNS):
            for mode in sorted(runs, reverse=number % 2 == 1):
                postgres.run(f"SET gpuq6.mode = {mode}")
                runs[mode].append(timed(postgres, Q6, number))
        postgres.run("SET gpuq6.mode = auto")
        offloads = "GpuAggScan" in postgres.run(f"EXPLAIN {Q6.plain()}")
    auto, stock = (bench.checked(dataset, Q6, runs[mode])[1:] for mode in ("auto", "off"))
    return auto, stock, offloads


def compare_auto(bench: Bench, datasets: list[Dataset]) -> list[float]:
    """Prints auto beside stock, and returns stock's medians."""
    paragraph("`auto` from its second run on, starting with nothing resident:")
    early = f"runs 2-{1 + EARLY_RUNS}"
    titles = ["Stock", "auto", "Difference", "Share", f"Slowest auto, {early}", "Slowest stock"]
    table = Table("Rows", *titles, "auto ends on")
    medians = []
    for dataset in datasets:
        auto, stock, offloads = time_auto_and_stock(bench, dataset)
        difference = median(a - s for a, s in zip(auto, stock, strict=True))
        table.row(
            f"{dataset.rows:,}",
            *(milliseconds(median(times)) for times in (stock, auto)),
            f"{difference * 1e6:+,.0f} us",
            f"{difference / median(stock):+.1%}",
            *(milliseconds(max(times[:EARLY_RUNS])) for times in (auto, stock)),
            bench.label if offloads else "stock",
        )
        medians.append(median(stock))
    return medians


def time_resident(bench: Bench, dataset: Dataset) -> float:
    with dataset.connect("require") as postgres:
        make_resident(postgres, Q6)
        times = bench.measure(postgres, dataset, Q6, RESIDENT_SECONDS)
        evict(postgres)
    return median(times)


def run(bench: Bench) -> None:
    source = bench.datasets[-1]
    with progress("Making the small tables"):
        small = [data.first_rows(bench.duckdb, source, n) for n in SMALL_SIZES if n < source.rows]
    datasets = [*small, *reversed(bench.datasets)]

    heading("Q6 by table size")
    series = {"Stock PostgreSQL": compare_auto(bench, datasets)}
    with server.configured({"gpuq6.device": "cpu", "gpuq6.cpu_threads": 1}):
        series["cpu device, one thread"] = [time_resident(bench, d) for d in datasets]
    series[bench.label] = [time_resident(bench, d) for d in datasets]

    paragraph("Stock beside resident columns:")
    table = Table("Rows", *series)
    for dataset, *times in zip(datasets, *series.values(), strict=True):
        table.row(f"{dataset.rows:,}", *map(milliseconds, times))
    if bench.chart:
        title = "TPC-H Q6 by table size: stock PostgreSQL and resident columns"
        bench.chart.write_text(chart.draw(title, [d.rows for d in datasets], series))

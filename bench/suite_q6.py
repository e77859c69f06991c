"""TPC-H Q6, from cold to resident, and after a server restart."""

from dataclasses import replace
from statistics import median

import server
from comparison import Comparison, compare, time_first, time_stock
from harness import Bench, gpu_node
from queries import Q6, Q6_REVENUE
from report import Table, heading, milliseconds, paragraph, ratio

# Each needs a kernel of its own, but only Q6's columns.
NEW_SHAPES = [
    replace(Q6, template=Q6.template.replace(Q6_REVENUE, aggregates), known_answers={})
    for aggregates in (
        "sum(l_quantity), count(*)",
        "min(l_extendedprice), max(l_extendedprice)",
        "sum(l_extendedprice * (1 - l_discount))",
        "max(l_shipdate), sum(l_extendedprice)",
        "sum(l_extendedprice * l_quantity), min(l_discount)",
    )
]

COMPARISON = Comparison(
    "Q6",
    Q6,
    types={"date": "date", "discount": "numeric", "quantity": "numeric"},
    returns="numeric",
    streamed=True,
    new_shapes=NEW_SHAPES,
)


def run(bench: Bench) -> None:
    for dataset in bench.datasets:
        compare(bench, dataset, COMPARISON)


def run_after_restart(bench: Bench) -> None:
    heading("Q6 after a server restart")
    server.restart()
    with bench.datasets[-1].connect("require") as postgres:
        paragraph(f"Kernels compiled: {gpu_node(postgres, Q6)['Kernels Compiled']}.")

    # A new process then takes several times the page faults to reach the same buffers.
    dataset = bench.dataset
    paragraph(f"Scale {dataset.scale:g}, read into shared buffers by all cores at once:")
    dataset.prewarm(server.CORES)
    stock = median(time_stock(bench, dataset, COMPARISON))
    with dataset.connect("require") as postgres:
        first = median(time_first(bench, postgres, dataset, Q6))
    table = Table("Stock", f"{bench.label}, first query", "Against stock")
    table.row(milliseconds(stock), milliseconds(first), ratio(stock / first))

"""TPC-H Q1, from cold to resident."""

from comparison import Comparison, compare
from harness import Bench
from queries import Q1

COMPARISON = Comparison(
    "Q1",
    Q1,
    types={"delta": "interval"},
    returns="""TABLE (returnflag char, linestatus char,
        sum_qty numeric, sum_base_price numeric, sum_disc_price numeric, sum_charge numeric,
        avg_qty numeric, avg_price numeric, avg_disc numeric, count_order bigint)""",
    stock_runs=3,
)


def run(bench: Bench) -> None:
    compare(bench, bench.dataset, COMPARISON)

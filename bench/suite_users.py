"""Many users at once: throughput, mixed queries, and short queries beside long work."""

from statistics import median, quantiles

import pgbench
import server
from dashboard import QUERIES
from data import Dataset
from harness import Bench, evict_all, make_resident
from queries import Q1, Q6, Query
from report import Table, heading, milliseconds, paragraph

SECONDS = 4
Q6_CLIENTS = 32

RANDOM_Q6 = """\\set year random(1993, 1997)
\\set discount random(2, 9)
\\set quantity random(24, 25)
""" + Q6.template.format(
    date="make_date(:year, 1, 1)", discount="0.01 * :discount::int", quantity=":quantity::int"
)

HUGE = QUERIES["15M groups, top 10"]
MIX = [Q6, Q1, HUGE, *(QUERIES[name] for name in ("Two text keys", "count(DISTINCT)"))]

RELOAD = """SELECT gpuq6_evict('loaded');
SELECT sum(l_partkey) FROM loaded;"""


def checking_script(bench: Bench, query: Query) -> str:
    """Fails unless the query gives the answer that it gave alone, which has been checked."""
    digest = f"(SELECT md5(string_agg(q::text, '')) FROM ({query.plain()}) q)"
    with bench.dataset.connect("require") as postgres:
        bench.repeat(postgres, bench.dataset, query, [0])
        postgres.run("SET gpuq6.mode = force")
        expected = postgres.run(f"SELECT {digest}")
    return f"SET gpuq6.mode = force;\nSELECT 1 / ({digest} = '{expected}')::int;"


def add_row(table: Table, label: str, times: list[float]) -> None:
    worst = quantiles(times, n=100)[-1]
    table.row(label, f"{len(times) / SECONDS:,.0f}", *map(milliseconds, (median(times), worst)))


def time_beside(table: Table, dataset: Dataset, label: str, script: str, clients: int) -> None:
    with pgbench.running(dataset, "require", {script: 1}, clients, "--time=3600"):
        add_row(table, label, pgbench.latencies(dataset, {RANDOM_Q6: 1}, 1, SECONDS))


def run(bench: Bench) -> None:
    dataset = bench.dataset
    heading(f"Many users ({bench.label}, {dataset.rows:,} rows)")
    with dataset.connect("require") as postgres:
        make_resident(postgres, Q6)
    mix = {checking_script(bench, query): 1 for query in MIX}
    pgbench.latencies(dataset, {RANDOM_Q6: 1}, 1, 1)
    fallbacks = int(server.sql("SELECT fallbacks FROM gpuq6_status"))

    table = Table("", "A second", "Median", "99th percentile", label_width=40)
    for protocol in ("simple", "prepared"):
        times = pgbench.latencies(
            dataset, {RANDOM_Q6: 1}, Q6_CLIENTS, SECONDS, f"--protocol={protocol}"
        )
        add_row(table, f"Q6, {Q6_CLIENTS} clients, {protocol}", times)
    times = pgbench.latencies(dataset, mix, server.MAX_CLIENTS, SECONDS)
    add_row(table, f"Mixed queries, {server.MAX_CLIENTS} clients", times)
    time_beside(table, dataset, "Q6 beside 8 clients of the most groups", HUGE.plain(), 8)

    server.sql(f"""SET search_path = {dataset.schema}; DROP TABLE IF EXISTS loaded;
        CREATE TABLE loaded AS SELECT l_partkey FROM lineitem LIMIT {dataset.rows // 6}""")
    time_beside(table, dataset, "Q6 beside a table that is being loaded", RELOAD, 1)
    server.sql(f"DROP TABLE {dataset.schema}.loaded")

    fallbacks = int(server.sql("SELECT fallbacks FROM gpuq6_status")) - fallbacks
    paragraph(f"Every answer of the mixed queries was right, and {fallbacks} fell back.")
    evict_all(dataset)

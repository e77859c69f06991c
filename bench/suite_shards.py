"""Q6 and Q1 through postgres_fdw, on one shard and on two, in the form of docs/scaling.md."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from statistics import median

import data
import server
from clients import Postgres, output_of
from harness import Bench
from queries import Q1, Q6, Query
from report import Table, heading, milliseconds, paragraph, progress, ratio

SECONDS = 1
FIRST_PORT = 5433
THREADS = max(server.CORES // 2, 1)

Q1_BY_SHARD = """SELECT l_returnflag, l_linestatus, sum(quantity), sum(price), sum(discounted),
    sum(charge), sum(quantity) / sum(n), sum(price) / sum(n), sum(discount) / sum(n), sum(n)
FROM (SELECT l_returnflag, l_linestatus, count(*) AS n, sum(l_quantity) AS quantity,
        sum(l_extendedprice) AS price, sum(l_discount) AS discount,
        sum(l_extendedprice * (1 - l_discount)) AS discounted,
        sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)) AS charge
    FROM lineitem WHERE l_shipdate <= date '1998-12-01' - {delta}
    GROUP BY SHARD, l_returnflag, l_linestatus) AS shards GROUP BY 1, 2 ORDER BY 1, 2"""
Q6_BY_SHARD = f"SELECT sum(sum) FROM ({Q6.template} GROUP BY SHARD) AS shards"


@contextmanager
def shard(bench: Bench, number: int, count: int) -> Iterator[None]:
    """Runs a server with its share of the rows, which fails rather than falls back."""
    home = server.SOCKET_DIR / f"shard{number}of{count}"
    rows = home.with_suffix(".copy")
    port = FIRST_PORT + number
    settings = (
        f"-p {port} -k {server.SOCKET_DIR} -c listen_addresses= -c fsync=off -c autovacuum=off"
        f" -c session_preload_libraries=gpuq6 -c gpuq6.mode=require -c gpuq6.device={bench.device}"
        f" -c gpuq6.cpu_threads={THREADS}"
    )
    output_of(server.AS_OWNER, "initdb", "--no-sync", "--auth=trust", "-U", "postgres", home)
    output_of(server.AS_OWNER, "pg_ctl", "start", "-D", home, "-l", f"{home}.log", "-o", settings)
    source = f"SELECT * FROM {bench.dataset.schema}.lineitem WHERE l_orderkey % {count} = {number}"
    with progress(f"Loading shard {number + 1} of {count}"), Postgres(port=port) as postgres:
        server.sql(f"COPY ({source}) TO '{rows}' (FORMAT binary)")
        postgres.run(f"""CREATE EXTENSION gpuq6; {data.CREATE_TABLE}
            COPY lineitem FROM '{rows}' (FORMAT binary, FREEZE); ANALYZE lineitem""")
        rows.unlink()
    server.sql(f"""
        CREATE SERVER shard{number} FOREIGN DATA WRAPPER postgres_fdw
            OPTIONS (host '{server.SOCKET_DIR}', port '{port}', async_capable 'on');
        CREATE USER MAPPING FOR postgres SERVER shard{number};
        CREATE FOREIGN TABLE sharded.lineitem{number} PARTITION OF sharded.lineitem
            FOR VALUES IN ({number}) SERVER shard{number} OPTIONS (table_name 'lineitem',
            schema_name 'public')""")
    yield
    server.sql(f"DROP SERVER shard{number} CASCADE")
    output_of(server.AS_OWNER, "pg_ctl", "stop", "-D", home, "--mode=immediate")
    output_of("rm", "-r", home)


def time_shards(bench: Bench, count: int, queries: list[Query]) -> list[float]:
    key = f"l_orderkey % {count}"
    server.sql(f"""DROP EXTENSION IF EXISTS postgres_fdw CASCADE; CREATE EXTENSION postgres_fdw;
        DROP SCHEMA IF EXISTS sharded CASCADE; CREATE SCHEMA sharded;
        CREATE TABLE sharded.lineitem (LIKE {bench.dataset.schema}.lineitem)
            PARTITION BY LIST (({key}))""")
    with ExitStack() as stack:
        for number in range(count):
            stack.enter_context(shard(bench, number, count))
        postgres = stack.enter_context(Postgres("auto", "sharded"))
        postgres.run("SET enable_partitionwise_aggregate = on")
        routed = [query.through(str(query.route).replace("SHARD", key)) for query in queries]
        return [median(bench.measure(postgres, bench.dataset, each, SECONDS)) for each in routed]


def run(bench: Bench) -> None:
    queries = {"Q6": Q6.through(Q6_BY_SHARD), "Q1": Q1.through(Q1_BY_SHARD)}
    one, two = (time_shards(bench, count, list(queries.values())) for count in (1, 2))
    heading(f"Shards behind postgres_fdw ({bench.dataset.rows:,} rows)")
    paragraph(f"Threads of a shard: {THREADS}." if bench.device == "cpu" else "They share the GPU.")
    table = Table("", "One shard", "Two shards", "Speed-up")
    for name, alone, shared in zip(queries, one, two, strict=True):
        table.row(name, milliseconds(alone), milliseconds(shared), ratio(alone / shared))

"""Q6 and Q1 on a device that has room for only a quarter of their columns."""

from statistics import median

import server
from harness import Bench, evict_all, gpu_node, make_resident
from queries import Q1, Q6
from report import Table, heading, milliseconds, paragraph, ratio

SECONDS = 0.5
DEVICE_SHARE = 4


def run(bench: Bench) -> None:
    dataset = bench.dataset
    heading(f"More data than the device holds ({bench.label}, {dataset.rows:,} rows)")
    titles = ["DuckDB", "All on the device", "A quarter", "Against DuckDB", "On the host", "Rate"]
    table = Table("", *titles)
    host_limit = {"gpuq6.host_memory_limit": f"{dataset.rows * 16 // 1024}kB"}
    for name, query in {"Q6": Q6, "Q1": Q1}.items():
        duckdb = median(bench.measure(bench.duckdb_on(dataset), dataset, query, SECONDS))
        evict_all(dataset)
        with dataset.connect("require") as postgres:
            make_resident(postgres, query)
            whole = median(bench.measure(postgres, dataset, query, SECONDS))
        size = int(server.sql("SELECT memory_used FROM gpuq6_status"))

        with (
            server.configured(host_limit | {"gpuq6.memory_limit": size // DEVICE_SHARE // 1024}),
            dataset.connect("require") as postgres,
        ):
            make_resident(postgres, query)
            part = median(bench.measure(postgres, dataset, query, SECONDS))
            node = gpu_node(postgres, query)
            on_host = int(postgres.run("SELECT host_memory_used FROM gpuq6_status"))
        if node["Pages Read"] > 0:
            bench.failures.append(f"{name} is not resident in host memory")
        table.row(
            name,
            *map(milliseconds, (duckdb, whole, part)),
            ratio(duckdb / part),
            f"{on_host / 1e6:,.0f} MB",
            f"{on_host / 1e6 / node['Kernel Time']:.1f} GB/s",
        )
    paragraph("The rate is of all that is on the host, though Q6 reads few of its prices.")

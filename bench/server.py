"""Settings and restarts of the cluster that scripts/bench started."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from clients import Postgres, output_of

CORES = len(os.sched_getaffinity(0))
WORKERS = CORES - 1  # the leader takes the last core
MAX_CLIENTS = 200
SOCKET_DIR = Path(os.environ["PGHOST"])
HOME = Path(os.environ["PGDATA"]).parent  # outlives the run under --keep
AS_OWNER = Path(__file__).resolve().parent.parent / "scripts/lib/unprivileged"


def sql(statement: str) -> str:
    with Postgres() as postgres:
        return postgres.run(statement)


def stop() -> None:
    output_of(AS_OWNER, "pg_ctl", "stop", "--timeout=600")


def start() -> None:
    output_of(AS_OWNER, "pg_ctl", "start", "--log", SOCKET_DIR / "server.log")


def restart() -> None:
    stop()
    start()


def alter_system(settings: dict[str, object]) -> None:
    for name, value in settings.items():
        sql(f"ALTER SYSTEM SET {name} = '{value}'")


def tune(data_megabytes: float) -> None:
    """Makes room for the data in shared buffers, and lets a query use every core."""
    settings: dict[str, object] = {
        "shared_buffers": f"{round(data_megabytes) + 256}MB",
        "max_connections": MAX_CLIENTS + CORES + 20,
        "max_worker_processes": CORES + 8,
        "max_parallel_workers": WORKERS,
        "max_parallel_workers_per_gather": WORKERS,
        "gpuq6.max_loaders": WORKERS,
        "work_mem": "256MB",
        "timezone": "UTC",  # as in DuckDB
        # The rest only shortens the load and keeps background work out of the timings.
        "checkpoint_timeout": "1d",
        "full_page_writes": "off",
        "maintenance_work_mem": "2GB",
        "max_parallel_maintenance_workers": WORKERS,
        "max_wal_size": "16GB",
        "wal_buffers": "128MB",
        "wal_init_zero": "off",
        "wal_recycle": "off",
    }
    alter_system(settings)
    restart()


def reload(settings: dict[str, object]) -> None:
    alter_system(settings)
    sql("SELECT pg_reload_conf()")
    # The view waits until the engine has the new settings.
    if reason := sql("SELECT state, reason FROM gpuq6_status WHERE state <> 'ready'"):
        raise RuntimeError(f"the engine is not ready with {settings}: {reason}")


@contextmanager
def default_settings(kept: list[str]) -> Iterator[None]:
    """Runs the server with no other setting changed, and with no kernel compiled."""
    file = HOME / "data/postgresql.auto.conf"
    before = file.read_text()
    file.write_text("".join(s for s in before.splitlines(True) if s.split()[0].lower() in kept))
    stop()
    shutil.rmtree(HOME / "data/pgsql_tmp_gpuq6", ignore_errors=True)
    start()
    yield
    file.write_text(before)
    restart()


@contextmanager
def configured(settings: dict[str, object]) -> Iterator[None]:
    """Changes server-wide settings for the connections made meanwhile."""
    before: dict[str, object] = {name: sql(f"SHOW {name}") for name in settings}
    reload(settings)
    yield
    reload(before)

"""What every suite shares: the data, timed runs, and the check on their answers."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import data
import server
from clients import Client, DuckDB, Postgres
from data import Dataset
from queries import Query


@dataclass(frozen=True)
class Run:
    number: int  # chooses the query's parameters
    seconds: float
    answer: str


def timed(client: Client, query: Query, number: int) -> Run:
    sql = query.routed(number)
    start = time.perf_counter()
    answer = client.run(sql)
    return Run(number, time.perf_counter() - start, answer)


def time_box(seconds: float, at_least: int = 5) -> Iterator[int]:
    """Counts from 1 until the time is up."""
    deadline = time.monotonic() + seconds
    number = 0
    while number < at_least or time.monotonic() < deadline:
        number += 1
        yield number


def evict(postgres: Postgres) -> None:
    postgres.run("SELECT gpuq6_evict('lineitem')")


def make_resident(postgres: Postgres, query: Query) -> None:
    postgres.run(f"SELECT gpuq6_prewarm('lineitem', ARRAY{query.columns})")
    if not postgres.analyze(query.plain(), "Pages Resident").get("Pages Resident"):
        raise RuntimeError("no page became resident")


class Bench:
    def __init__(self, scale: float, chart: Path | None) -> None:
        self.scales = [scale, 1] if scale > 1 else [scale]
        self.chart = chart
        self.device = server.sql("SHOW gpuq6.device")
        self.label = "cpu device" if self.device == "cpu" else "GPU"
        self.duckdb = DuckDB(server.HOME / "tpch.duckdb")
        self.duckdb.run(f"SET threads = {server.CORES}")
        self.references: dict[tuple[Dataset, str], str] = {}

    def __enter__(self) -> "Bench":
        return self

    def __exit__(self, *_: object) -> None:
        self.duckdb.close()

    @cached_property
    def datasets(self) -> list[Dataset]:
        """The chosen scale, then scale 1 if that is smaller; loaded on first use."""
        return [data.load(self.duckdb, scale) for scale in self.scales]

    def duckdb_on(self, dataset: Dataset) -> DuckDB:
        self.duckdb.run(f"SET search_path = '{dataset.schema}'")
        return self.duckdb

    def reference(self, dataset: Dataset, query: Query, number: int) -> str:
        """The published answer where there is one, and otherwise DuckDB's."""
        if number == 0 and dataset.scale in query.known_answers:
            return query.known_answers[dataset.scale]
        sql = query.plain(number)
        if (dataset, sql) not in self.references:
            self.references[dataset, sql] = self.duckdb_on(dataset).run(sql)
        return self.references[dataset, sql]

    def checked(self, dataset: Dataset, query: Query, runs: list[Run]) -> list[float]:
        """Returns the times of the runs, provided that every answer was right."""
        for run in runs:
            if run.answer != (expected := self.reference(dataset, query, run.number)):
                raise SystemExit(
                    f"wrong answer on {dataset.schema}: {run.answer!r} instead of {expected!r}"
                    f" for {query.routed(run.number)}"
                )
        return [run.seconds for run in runs]

    def measure(
        self,
        client: Client,
        dataset: Dataset,
        query: Query,
        seconds: float,
        before_each: Callable[[], None] = lambda: None,
    ) -> list[float]:
        """Times a query for about that long, after one run to warm up."""
        runs = [timed(client, query, 0)]
        for number in time_box(seconds):
            before_each()
            runs.append(timed(client, query, number))
        return self.checked(dataset, query, runs)[1:]

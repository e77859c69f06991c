"""What every suite shares: the data, timed runs, and the check on their answers."""

import time
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import data
import server
from answers import WrongAnswer, difference, rows_of
from clients import Client, DuckDB, Postgres
from data import Dataset
from queries import Query


@dataclass(frozen=True)
class Run:
    number: int  # chooses the query's parameters
    seconds: float
    answer: str


def timed(client: Client, query: Query, number: int) -> Run:
    return Run(number, *client.timed_run(query.routed(number)))


def time_box(seconds: float, at_least: int = 5) -> Iterator[int]:
    """Counts from 1 until the time is up."""
    deadline = time.monotonic() + seconds
    number = 0
    while number < at_least or time.monotonic() < deadline:
        number += 1
        yield number


def evict(postgres: Postgres, table: str = "lineitem") -> None:
    postgres.run(f"SELECT gpuq6_evict('{table}')")


def evict_all(dataset: Dataset) -> None:
    with dataset.connect("off") as postgres:
        for table in data.tables_of(dataset.schema):
            evict(postgres, table)


def gpu_node(postgres: Postgres, query: Query) -> dict[str, Any]:
    return postgres.analyze(query.plain(), "Pages Read")


def resident_node(postgres: Postgres, query: Query) -> dict[str, Any]:
    node = gpu_node(postgres, query)
    if not node.get("Pages Resident"):
        raise RuntimeError("no page became resident" if node else "the query was not offloaded")
    return node


def make_resident(postgres: Postgres, query: Query) -> None:
    postgres.run(f"SELECT gpuq6_prewarm('lineitem', ARRAY{query.columns})")
    resident_node(postgres, query)


class Bench:
    def __init__(self, options: Namespace) -> None:
        self.scales: list[float] = [options.scale, 1] if options.scale > 1 else [options.scale]
        self.log_sizes: list[int] = options.rows
        self.only: str = options.only
        self.chart: Path | None = options.chart
        self.runs_stock = (
            not options.no_stock_joins
        )  # for the queries with joins, which take it minutes
        self.duckdb = DuckDB(server.HOME / "tpch.duckdb")
        self.duckdb.run(f"SET threads = {server.CORES}; SET TimeZone = 'UTC'")
        self.references: dict[tuple[Dataset, str], str] = {}
        self.stock_answers: dict[tuple[Dataset, str], list[str]] = {}
        self.failures: list[str] = []  # queries that failed without ending the run

    def __enter__(self) -> "Bench":
        return self

    def __exit__(self, *_: object) -> None:
        self.duckdb.close()

    @property
    def device(self) -> str:
        return server.sql("SHOW gpuq6.device")

    @property
    def label(self) -> str:
        return "cpu device" if self.device == "cpu" else "GPU"

    @cached_property
    def dataset(self) -> Dataset:
        """The chosen scale, loaded on first use."""
        return data.load(self.duckdb, self.scales[0])

    @cached_property
    def datasets(self) -> list[Dataset]:
        """The chosen scale, then scale 1 if that is smaller; loaded on first use."""
        return [self.dataset, *(data.load(self.duckdb, scale) for scale in self.scales[1:])]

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
            expected = self.reference(dataset, query, run.number)
            if wrong := difference(run.answer, expected, query.doubles, query.in_any_order):
                raise WrongAnswer(
                    f"wrong answer on {dataset.schema}: {wrong} for {query.routed(run.number)}"
                )
            stock = self.stock_answers.get((dataset, query.plain(run.number)))
            if stock and rows_of(run.answer, query.in_any_order) != stock:
                raise WrongAnswer(
                    f"not stock's answer on {dataset.schema}: {query.plain(run.number)}"
                )
        return [run.seconds for run in runs]

    def repeat(
        self,
        client: Client,
        dataset: Dataset,
        query: Query,
        numbers: Iterable[int],
        before_each: Callable[[], None] = lambda: None,
    ) -> list[float]:
        """Times a run for each number, and checks the answers afterwards."""
        runs = []
        for number in numbers:
            before_each()
            runs.append(timed(client, query, number))
        if client is self.duckdb:
            self.references |= {(dataset, query.plain(run.number)): run.answer for run in runs}
        return self.checked(dataset, query, runs)

    def time_stock(self, dataset: Dataset, query: Query) -> float | None:
        """Times one run, whose answer gpuq6 then has to give digit for digit."""
        if not self.runs_stock:
            return None
        with dataset.connect("off") as postgres:
            run = timed(postgres, query, 0)
        seconds = self.checked(dataset, query, [run])[0]
        self.stock_answers[dataset, query.plain()] = rows_of(run.answer, query.in_any_order)
        return seconds

    def measure(
        self,
        client: Client,
        dataset: Dataset,
        query: Query,
        seconds: float,
        before_each: Callable[[], None] = lambda: None,
    ) -> list[float]:
        """Times a query for about that long, after one run to warm up."""
        return self.repeat(client, dataset, query, chain([0], time_box(seconds)), before_each)[1:]

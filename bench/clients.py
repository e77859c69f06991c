"""Connections to PostgreSQL and DuckDB that give answers as the same text.

Both stay open between queries and add microseconds to one, so timing a call
measures the round trip that an application sees.
"""

import json
import subprocess
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Self

from libpq import libpq


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True).strip()


class Client(ABC):
    @abstractmethod
    def timed_run(self, sql: str) -> tuple[float, str]:
        """Returns the seconds until the whole answer has arrived as text, and the answer."""

    def run(self, sql: str) -> str:
        """Returns a line a row, with | between values and nothing for NULL."""
        return self.timed_run(sql)[1]

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Postgres(Client):
    """A connection to the server that the PG* variables name."""

    def __init__(self, mode: str = "off", search_path: str = "public", port: int = 5432) -> None:
        options = f"-c gpuq6.mode={mode} -c search_path={search_path} -c client_min_messages=error"
        self.connection = libpq.PQconnectdb(f"port={port} options='{options}'".encode())
        self.raise_error()

    def raise_error(self) -> None:
        if message := libpq.PQerrorMessage(self.connection):
            raise RuntimeError(message.decode())

    def timed_run(self, sql: str) -> tuple[float, str]:
        start = time.perf_counter()
        result = libpq.PQexec(self.connection, sql.encode())
        seconds = time.perf_counter() - start
        columns = range(libpq.PQnfields(result))
        rows = [
            b"|".join([libpq.PQgetvalue(result, row, column) for column in columns])
            for row in range(libpq.PQntuples(result))
        ]
        libpq.PQclear(result)
        self.raise_error()
        return seconds, b"\n".join(rows).decode()

    def column_types(self, query: str) -> list[int]:
        result = libpq.PQexec(self.connection, f"SELECT * FROM ({query}) q LIMIT 0".encode())
        types = [libpq.PQftype(result, column) for column in range(libpq.PQnfields(result))]
        libpq.PQclear(result)
        self.raise_error()
        return types

    def analyze_all(self, sql: str, field: str) -> list[dict[str, Any]]:
        """Returns the nodes of EXPLAIN ANALYZE that have the field."""
        explained = self.run(f"EXPLAIN (ANALYZE, FORMAT JSON) {sql}")
        nodes: list[dict[str, Any]] = [json.loads(explained)[0]["Plan"]]
        for node in nodes:
            nodes += node.get("Plans", [])
        return [node for node in nodes if field in node]

    def analyze(self, sql: str, field: str) -> dict[str, Any]:
        """Returns the first of those, or an empty one."""
        return next(iter(self.analyze_all(sql, field)), {})

    def close(self) -> None:
        libpq.PQfinish(self.connection)


class DuckDB(Client):
    """DuckDB's shell, on its own storage."""

    END = "-- end of answer"

    def __init__(self, database: Path, *options: str) -> None:
        options += ("-no-init", "-batch", "-bail", "-list", "-noheader", "-nullvalue", "")
        self.shell = subprocess.Popen(
            ["duckdb", *options, database], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
        )

    def timed_run(self, sql: str) -> tuple[float, str]:
        assert self.shell.stdin and self.shell.stdout
        output = bytearray()
        start = time.perf_counter()
        self.shell.stdin.write(f"{sql};\n.print '{self.END}'\n".encode())
        while not output.endswith(f"{self.END}\n".encode()):
            if not (more := self.shell.stdout.read(1 << 20)):
                raise RuntimeError(f"DuckDB failed on: {sql}")
            output += more
        seconds = time.perf_counter() - start
        return seconds, output.decode().removesuffix(f"{self.END}\n").removesuffix("\n")

    def read_all_tables(self) -> None:
        """Of the current schema: with few runs, none should be spent on reading the file."""
        for table in self.run("SHOW TABLES").splitlines():
            self.run(f"SELECT max(COLUMNS(*)) FROM {table}")

    def close(self) -> None:
        self.shell.communicate()

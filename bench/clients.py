"""Connections to PostgreSQL and DuckDB that give answers as the same text.

Both stay open between queries and add microseconds to one, so timing a call
measures the round trip that an application sees.
"""

import ctypes
import json
import subprocess
from abc import ABC, abstractmethod
from ctypes import c_char_p, c_int, c_void_p
from pathlib import Path
from typing import Any


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True).strip()


def load_libpq() -> ctypes.CDLL:
    beside_server = Path(output_of("pg_config", "--libdir"), "libpq.so.5")
    library = ctypes.CDLL(str(beside_server) if beside_server.exists() else beside_server.name)
    signatures: dict[str, list[Any]] = {
        "PQconnectdb": [c_void_p, c_char_p],
        "PQerrorMessage": [c_char_p, c_void_p],
        "PQexec": [c_void_p, c_void_p, c_char_p],
        "PQntuples": [c_int, c_void_p],
        "PQnfields": [c_int, c_void_p],
        "PQgetvalue": [c_char_p, c_void_p, c_int, c_int],
        "PQclear": [None, c_void_p],
        "PQfinish": [None, c_void_p],
    }
    for name, (result, *arguments) in signatures.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


libpq = load_libpq()


class Client(ABC):
    @abstractmethod
    def run(self, sql: str) -> str:
        """Returns a line a row, with | between values and nothing for NULL."""

    @abstractmethod
    def close(self) -> None: ...


class Postgres(Client):
    """A connection to the server that the PG* variables name."""

    def __init__(self, mode: str = "off", search_path: str = "public") -> None:
        options = f"-c gpuq6.mode={mode} -c search_path={search_path} -c client_min_messages=error"
        self.connection = libpq.PQconnectdb(f"options='{options}'".encode())
        self.raise_error()

    def __enter__(self) -> "Postgres":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def raise_error(self) -> None:
        if message := libpq.PQerrorMessage(self.connection):
            raise RuntimeError(message.decode())

    def run(self, sql: str) -> str:
        result = libpq.PQexec(self.connection, sql.encode())
        columns = range(libpq.PQnfields(result))
        rows = [
            b"|".join([libpq.PQgetvalue(result, row, column) for column in columns])
            for row in range(libpq.PQntuples(result))
        ]
        libpq.PQclear(result)
        self.raise_error()
        return b"\n".join(rows).decode()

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

    def __init__(self, database: Path) -> None:
        options = ["-no-init", "-batch", "-bail", "-list", "-noheader", "-nullvalue", ""]
        self.shell = subprocess.Popen(
            ["duckdb", *options, database], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def run(self, sql: str) -> str:
        assert self.shell.stdin and self.shell.stdout
        print(f"{sql};\n.print '{self.END}'", file=self.shell.stdin, flush=True)
        rows: list[str] = []
        for line in self.shell.stdout:
            if line.startswith(self.END):
                return "".join(rows).removesuffix("\n")
            rows.append(line)
        raise RuntimeError(f"DuckDB failed on: {sql}")

    def read_all_tables(self) -> None:
        """Of the current schema: with few runs, none should be spent on reading the file."""
        for table in self.run("SHOW TABLES").splitlines():
            self.run(f"SELECT max(COLUMNS(*)) FROM {table}")

    def close(self) -> None:
        self.shell.communicate()

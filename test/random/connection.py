"""A libpq connection to the server that the PG* variables name."""

import ctypes
import subprocess
from ctypes import c_char_p, c_int, c_uint, c_void_p
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Row = tuple[str | None, ...]

CONNECTION_OK = 0
DIAG_SQLSTATE, DIAG_MESSAGE = ord("C"), ord("M")


def load_libpq() -> ctypes.CDLL:
    try:
        directory = subprocess.check_output(["pg_config", "--libdir"], text=True).strip()
        library = ctypes.CDLL(str(Path(directory, "libpq.so.5")))
    except OSError:
        library = ctypes.CDLL("libpq.so.5")
    signatures: dict[str, list[Any]] = {
        "PQconnectdb": [c_void_p, c_char_p],
        "PQstatus": [c_int, c_void_p],
        "PQerrorMessage": [c_char_p, c_void_p],
        "PQexec": [c_void_p, c_void_p, c_char_p],
        "PQputCopyData": [c_int, c_void_p, c_char_p, c_int],
        "PQputCopyEnd": [c_int, c_void_p, c_char_p],
        "PQgetResult": [c_void_p, c_void_p],
        "PQresultErrorField": [c_char_p, c_void_p, c_int],
        "PQntuples": [c_int, c_void_p],
        "PQnfields": [c_int, c_void_p],
        "PQftype": [c_uint, c_void_p, c_int],
        "PQfmod": [c_int, c_void_p, c_int],
        "PQgetvalue": [c_char_p, c_void_p, c_int, c_int],
        "PQgetisnull": [c_int, c_void_p, c_int, c_int],
        "PQclear": [None, c_void_p],
        "PQfinish": [None, c_void_p],
    }
    for name, (result, *arguments) in signatures.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


libpq = load_libpq()


@dataclass
class Result:
    types: list[tuple[int, int]] = field(default_factory=list)  # OID and modifier
    rows: list[Row] = field(default_factory=list)
    sqlstate: str = ""
    error: str = ""


def value_at(result: int, row: int, column: int) -> str | None:
    value: bytes = libpq.PQgetvalue(result, row, column)
    if not value and libpq.PQgetisnull(result, row, column):
        return None
    return value.decode(errors="backslashreplace")


class Connection:
    def __init__(self) -> None:
        self.handle = libpq.PQconnectdb(b"client_encoding=UTF8")
        self.raise_if_lost()

    def raise_if_lost(self) -> None:
        if libpq.PQstatus(self.handle) != CONNECTION_OK:
            raise ConnectionError(libpq.PQerrorMessage(self.handle).decode().strip())

    def take(self, result: int) -> Result:
        self.raise_if_lost()
        columns = range(libpq.PQnfields(result))
        taken = Result(
            [(libpq.PQftype(result, c), libpq.PQfmod(result, c)) for c in columns],
            [
                tuple([value_at(result, row, column) for column in columns])
                for row in range(libpq.PQntuples(result))
            ],
            (libpq.PQresultErrorField(result, DIAG_SQLSTATE) or b"").decode(),
            (libpq.PQresultErrorField(result, DIAG_MESSAGE) or b"").decode(),
        )
        libpq.PQclear(result)
        return taken

    def attempt(self, sql: str) -> Result:
        """Returns the last statement's rows, or the error."""
        return self.take(libpq.PQexec(self.handle, sql.encode()))

    def run(self, sql: str) -> list[Row]:
        result = self.attempt(sql)
        if result.error:
            raise RuntimeError(f"{result.error}, in: {sql}")
        return result.rows

    def copy(self, table: str, rows: list[Row]) -> None:
        data = "".join(
            "\t".join(r"\N" if value is None else value.replace("\\", r"\\") for value in row)
            + "\n"
            for row in rows
        ).encode()
        self.run(f"COPY {table} FROM STDIN")
        libpq.PQputCopyData(self.handle, data, len(data))
        libpq.PQputCopyEnd(self.handle, None)
        while result := libpq.PQgetResult(self.handle):
            if error := self.take(result).error:
                raise RuntimeError(f"{error}, in a COPY to {table}")

    def close(self) -> None:
        libpq.PQfinish(self.handle)

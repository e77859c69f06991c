"""A libpq connection to the server that the PG* variables name."""

from dataclasses import dataclass, field

from libpq import libpq

Row = tuple[str | None, ...]

CONNECTION_OK = 0
DIAG_SQLSTATE, DIAG_MESSAGE = ord("C"), ord("M")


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

"""Whether an answer is DuckDB's, but for the ways in which the two print the same value."""

from functools import cache
from itertools import zip_longest
from math import isclose

DOUBLE_TOLERANCE = 1e-11


class WrongAnswer(Exception):
    pass


def without_midnight(value: str) -> str:
    """date_trunc makes a timestamptz of a date, where DuckDB makes a timestamp or a date."""
    return value.removesuffix(" 00:00:00+00").removesuffix(" 00:00:00")


def same_value(value: str, expected: str, is_double: bool) -> bool:
    if is_double and value and expected:
        return isclose(float(value), float(expected), rel_tol=DOUBLE_TOLERANCE)
    # DuckDB does not pad char(n).
    return without_midnight(expected) in (without_midnight(value), value.rstrip(" "))


def same_row(row: str, expected: str, doubles: tuple[int, ...]) -> bool:
    return row.count("|") == expected.count("|") and all(
        same_value(*pair, column in doubles)
        for column, pair in enumerate(zip(row.split("|"), expected.split("|"), strict=True))
    )


def rows_of(answer: str, in_any_order: bool) -> list[str]:
    rows = answer.splitlines()
    return (
        sorted(rows, key=lambda row: [v.rstrip() for v in row.split("|")]) if in_any_order else rows
    )


@cache
def difference(
    answer: str, expected: str, doubles: tuple[int, ...], in_any_order: bool
) -> str | None:
    """Describes the first row that differs, if one does."""
    pairs = zip_longest(rows_of(answer, in_any_order), rows_of(expected, in_any_order))
    for number, (row, expected_row) in enumerate(pairs, 1):
        if row is None or expected_row is None or not same_row(row, expected_row, doubles):
            return f"row {number} is {row!r} instead of {expected_row!r}"
    return None

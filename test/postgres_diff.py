"""Compares the results of two runs of PostgreSQL's regression suite.

Usage: postgres_diff.py STOCK_RESULTS GPUQ6_RESULTS

Sets aside plan text, results that show a choice of plan or list our event
trigger, the order of rows that no
outer ORDER BY tells apart, and the last digits of what may be floats.
Prints every other difference, and fails if there is one.
"""

import difflib
import math
import re
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

TABLE = re.compile(r"^(.*)\n-+(?:\+-+)*\n((?:(?!-+(?:\+-+)*\n).*\n)*?)\(\d+ rows?\)\n", re.M)
PLAN = re.compile(r"QUERY PLAN|GpuAggScan")
HASH_BATCHES = re.compile(r" (\w*multibatch|original \| final) ")  # parsed from EXPLAIN's output
NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]\d+)?")
FLOAT_AGGREGATE = re.compile(r"\b(sum|avg|var\w+|stddev\w*|covar_\w+|corr|regr_\w+) *\(", re.I)

# These show whether an index or the heap was read: by their counters, and by a NaN point that
# the suite itself expects an index scan to miss and a sequential scan to find.  The last lists
# event triggers, and so shows gpuq6's.
SET_ASIDE = re.compile(
    r"st\.idx_scan >=|st\.heap_blks_read|test_last_scan|FROM point_tbl WHERE f1 <@ polygon"
    r"|FROM pg_event_trigger as e"
)

Row = tuple[str, ...]


@dataclass(frozen=True)
class Piece:
    """A line of output or, if it has a heading, a whole table."""

    text: str
    heading: Row = field(default=(), compare=False)
    rows: tuple[Row, ...] = field(default=(), compare=False)
    statement: str = field(default="", compare=False)


def cells(line: str) -> Row:
    return tuple(cell.strip() for cell in line.split("|"))


def read_pieces(path: Path) -> list[Piece]:
    text = path.read_text(errors="backslashreplace") if path.exists() else ""
    pieces: list[Piece] = []
    start = 0
    for table in TABLE.finditer(text):
        echoed = text[start : table.start()]
        statement = re.sub(r"--.*", "", echoed).rstrip("; \n").split(";")[-1]
        pieces += map(Piece, echoed.splitlines())
        rows = tuple(map(cells, table[2].splitlines()))
        pieces.append(Piece(table[0], cells(table[1]), rows, statement))
        start = table.end()
    return pieces + list(map(Piece, text[start:].splitlines()))


def sorted_columns(table: Piece) -> list[int]:
    """Those that an outer ORDER BY sorts by, or all if it has more than their names."""
    statement, replaced = table.statement, 1
    while replaced:
        statement, replaced = re.subn(r"\([^()]*\)", "", statement)
    order = re.search(r"\border\s+by\b(.*)", statement, re.I | re.S)
    names = [name.strip() for name in order[1].split(",")] if order else []
    if all(table.heading.count(name) == 1 for name in names):
        return [table.heading.index(name) for name in names]
    return list(range(len(table.heading)))


def is_rounding(left: str, right: str) -> bool:
    """The output does not name types, so the number of digits has to tell a float's."""
    if not (NUMBER.fullmatch(left) and NUMBER.fullmatch(right)):
        return False
    digits = max(len(re.sub(r"e.*|\D", "", text).lstrip("0")) for text in (left, right))
    if digits > 17 or float(left) == float(right) or not re.search(r"[.e]", left + right):
        return False
    return math.isclose(float(left), float(right), rel_tol=1e-5 if digits <= 9 else 1e-12)


def excuse(stock: Piece, ours: Piece) -> str | None:
    if not (stock.heading and ours.heading):
        return None
    if PLAN.search(ours.text) or HASH_BATCHES.match(ours.text):
        return "plan text"
    if stock.heading != ours.heading or list(map(len, stock.rows)) != list(map(len, ours.rows)):
        return None
    left, right = list(stock.rows), list(ours.rows)
    order = sorted_columns(stock)
    if all(a[i] == b[i] for a, b in zip(left, right, strict=True) for i in order):
        left, right = sorted(left), sorted(right)
    if left == right:
        return "row order"
    pairs = [pair for rows in zip(left, right, strict=True) for pair in zip(*rows, strict=True)]
    if FLOAT_AGGREGATE.search(stock.statement) and all(
        a == b or is_rounding(a, b) for a, b in pairs
    ):
        return "float rounding"
    return None


def lines_of(pieces: list[Piece]) -> list[str]:
    return [line for piece in pieces for line in piece.text.splitlines()]


def compare(stock_path: Path, our_path: Path, tally: Counter[str]) -> None:
    stock, ours = read_pieces(stock_path), read_pieces(our_path)
    if stock == ours:
        return
    for tag, i, i_end, j, j_end in difflib.SequenceMatcher(None, stock, ours).get_opcodes():
        if tag == "equal":
            continue
        hunks = [(stock[i:i_end], ours[j:j_end])]
        if i_end - i == j_end - j:
            hunks = [([a], [b]) for a, b in zip(*hunks[0], strict=True) if a != b]
        for left, right in hunks:
            reason = excuse(left[0], right[0]) if len(left) == len(right) == 1 else None
            if left and SET_ASIDE.search(left[0].statement):
                reason = "known causes"
            tally[reason or "other"] += 1
            if not reason:
                print(f"\n{stock_path.name}, after line {len(lines_of(stock[:i]))}:")
                print(*(f" {line}" for line in lines_of(stock[:i])[-8:]), sep="\n")
                diff = difflib.unified_diff(lines_of(left), lines_of(right), lineterm="")
                print(*list(diff)[3:63], sep="\n")


def main(stock: Path, ours: Path) -> bool:
    names = sorted({path.name for results in (stock, ours) for path in results.glob("*.out")})
    tally = Counter({"plan text": 0, "row order": 0, "float rounding": 0, "other": 0})
    for name in names:
        compare(stock / name, ours / name, tally)
    print(f"Differences in {len(names)} tests:", ", ".join(f"{n} {k}" for k, n in tally.items()))
    return bool(names) and not tally["other"]


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    sys.exit(0 if main(Path(sys.argv[1]), Path(sys.argv[2])) else 1)

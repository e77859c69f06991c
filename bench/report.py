"""Markdown on standard output, and progress on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager


def heading(title: str) -> None:
    print(f"\n## {title}")


def paragraph(text: str) -> None:
    print(f"\n{text}")


def milliseconds(seconds: float) -> str:
    value = seconds * 1000
    return f"{value:,.{3 if value < 10 else 1}f} ms"


def ratio(value: float) -> str:
    return f"{value:,.{2 if value < 10 else 1}f}x"


class Table:
    """Prints each row when it arrives, so that a run cut short still tells something."""

    def __init__(self, *titles: str, label_width: int = 10) -> None:
        self.widths = [label_width, *(max(len(title), 10) for title in titles[1:])]
        print()
        self.row(*titles)
        self.row("-" * label_width, *(":".rjust(width, "-") for width in self.widths[1:]))

    def row(self, label: str, *values: object) -> None:
        cells = [str(v).rjust(width) for v, width in zip(values, self.widths[1:], strict=True)]
        print("|", " | ".join([label.ljust(self.widths[0]), *cells]), "|")


@contextmanager
def progress(activity: str) -> Iterator[None]:
    print(f"== {activity}: ", end="", file=sys.stderr)
    start = time.monotonic()
    yield
    print(f"{time.monotonic() - start:.1f} s", file=sys.stderr)

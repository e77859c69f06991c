"""What the random tests share.  main.py describes the GPUQ6_RANDOM_* variables."""

import os
import sys
from collections.abc import Callable


def setting(name: str, default: int) -> int:
    text = os.environ.get(f"GPUQ6_RANDOM_{name}") or str(default)
    if not text.isdecimal():
        sys.exit(f"GPUQ6_RANDOM_{name} must be a whole number, not {text}")
    return int(text)


SEED = setting("SEED", 1)
COUNT = setting("COUNT", 60)
FIRST = setting("FIRST", 1)
CONNECTIONS = max(setting("CONNECTIONS", min(len(os.sched_getaffinity(0)), 16)), 1)
SECONDS = setting("SECONDS", 0)


def verdict(subject: str, nrun: int, nanswered: int, nfailed: int) -> str | None:
    """Prints the tally, and returns why the test has failed."""
    print(f"Seed {SEED}: of {nrun} {subject}, the engine answered {nanswered} and {nfailed} failed")
    if nfailed:
        return "gpuq6 differs from the normal executor"
    return "the engine must answer half of the queries" if 2 * nanswered < nrun else None


def run(main: Callable[[], str | None], usage: str | None) -> None:
    try:
        sys.exit(usage if sys.argv[1:] else main())
    except (ConnectionError, RuntimeError) as error:
        sys.exit(str(error))

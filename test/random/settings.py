"""The GPUQ6_RANDOM_* variables, which main.py describes."""

import os
import sys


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

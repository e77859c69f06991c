"""Checks that SQL files print the same under gpuq6.mode = force as under off.

Usage: check_cases.py FILE...

A file has its set-up, a line "-- check", and then one statement a line.  It runs in a new
database of the server that the PG* variables name: as written, and again after a VACUUM
with each query twice, so that the second finds its columns resident.  A last run counts
the aggregates that the engine answers.
"""

import difflib
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

LEAST_SHARE = 0.85
DATABASE = "gpuq6_case"
AGGREGATE = re.compile(r"\b(count|sum|avg|min|max) *\(|GROUP BY|SELECT DISTINCT", re.I)
DEFINITION = re.compile(r"(?:PREPARE|DECLARE) (\w+).*? (?:AS|FOR) (SELECT .*)")
USE = re.compile(r"(?:EXECUTE|FETCH .*FROM) (\w+)")

# Prints a line for one statement.  Under "require", an error gives the reason for a fallback.
PROBE = r"""
SELECT queries AS before FROM public.gpuq6_status \gset
{statement}
\set raised :ERROR
\set why ''
\set LAST_ERROR_MESSAGE ''
SELECT queries > :before AS answered FROM public.gpuq6_status \gset
\if :answered
\else
SELECT replace(public.gpuq6_why($query${query}$query$), E'\n', '; ') AS why \gset
SET gpuq6.mode = require;
{again}
SET gpuq6.mode = force;
\endif
\echo @{number}|:answered|:raised|:why|:LAST_ERROR_MESSAGE
"""


@dataclass
class Verdict:
    statement: str
    answered: bool
    raised: bool
    reason: str


def psql(script: str, *options: str) -> str:
    command = ["psql", "--no-psqlrc", *options]
    done = subprocess.run(
        command, input=script, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
    )
    if done.returncode != 0:
        sys.exit(f"psql failed:\n{done.stdout[-2000:]}")
    return done.stdout


def run(mode: str, setup: str, statements: list[str]) -> str:
    script = rf"""
        \set ON_ERROR_STOP on
        \set QUIET on
        SET client_min_messages = warning;
        DROP DATABASE IF EXISTS {DATABASE};
        CREATE DATABASE {DATABASE};
        \connect {DATABASE}
        SET client_min_messages = warning;
        CREATE EXTENSION gpuq6;
        RESET client_min_messages;
        SET gpuq6.mode = {mode};
        {setup}
        \set ON_ERROR_STOP off
        \set QUIET off
        \set ECHO queries
    """
    return psql("\n".join([script, *statements]))


def prints_the_same(title: str, setup: str, statements: list[str]) -> bool:
    stock, ours = (run(mode, setup, statements).splitlines() for mode in ("off", "force"))
    for line in difflib.unified_diff(stock, ours, f"{title}, off", f"{title}, force", lineterm=""):
        print(line)
    return stock == ours


def judge(setup: str, statements: list[str]) -> list[Verdict]:
    """Has a verdict for each aggregate.  A cursor's is that of its first FETCH."""
    definitions: dict[str, str] = {}
    probed: list[str] = []
    script = [r"\set ECHO none", r"\set ON_ERROR_ROLLBACK on"]
    for statement in statements:
        query = statement if statement.startswith(("SELECT", "WITH")) else ""
        again = statement
        if definition := DEFINITION.match(statement):
            definitions[definition[1]] = definition[2]
        elif (use := USE.match(statement)) and statement.startswith("FETCH"):
            query = again = definitions.pop(use[1], "")
        elif use:
            query = definitions[use[1]]
        if AGGREGATE.search(query):
            probe = PROBE.format(statement=statement, query=query, again=again, number=len(probed))
            script.append(probe)
            probed.append(statement)
        else:
            script.append(statement)

    output = run("force", setup, script)
    lines = re.findall(r"^@\d+\|(t|f)\|(\w+)\|(.*)\|(.*)$", output, re.M)
    return [
        Verdict(statement, answered == "t", raised == "true", why if "not " in why else error)
        for statement, (answered, raised, why, error) in zip(probed, lines, strict=True)
    ]


def print_share(verdicts: list[Verdict], what: str) -> float:
    answered = sum(verdict.answered for verdict in verdicts)
    share = answered / len(verdicts) if verdicts else 1
    print(f"The engine answered {answered} of {len(verdicts)} {what} ({share:.1%})")
    return share


def main(paths: list[Path]) -> str | None:
    differing: list[str] = []
    verdicts: list[Verdict] = []
    for path in paths:
        setup, check = path.read_text(encoding="utf-8").split("\n-- check\n")
        once = check.splitlines()
        twice = [s for s in once for _ in range(2 if s.startswith(("SELECT", "EXECUTE")) else 1)]
        if not prints_the_same(path.name, setup, once):
            differing.append(path.name)
        if not prints_the_same(f"{path.name}, vacuumed", f"{setup}\nVACUUM;", twice):
            differing.append(f"{path.name} (vacuumed)")
        for verdict in judge(setup, once):
            verdicts.append(verdict)
            if not verdict.answered:
                note = " (raises an error)" if verdict.raised else ""
                print(f"{path.name}: {verdict.statement[:100]}{note}")
                print(f"    {verdict.reason or 'the engine was not asked'}", flush=True)
    psql(f"DROP DATABASE {DATABASE}")

    share = print_share(verdicts, "aggregates")
    print_share([v for v in verdicts if not v.raised], "that raise no error")
    if differing:
        return f"force differs from off in {', '.join(differing)}"
    print(f"All {len(paths)} files print the same under force as under off")
    return f"the engine must answer {LEAST_SHARE:.0%}" if share < LEAST_SHARE else None


if __name__ == "__main__":
    sys.exit(main(list(map(Path, sys.argv[1:]))) if sys.argv[1:] else __doc__)

"""Compares gpuq6 with the normal executor on random queries.

It connects as the PG* variables say, to a UTF8 database that has the extension, and leaves
its tables there in the schema gpuq6_random.

    GPUQ6_RANDOM_SEED         fixes the tables and the queries (1)
    GPUQ6_RANDOM_COUNT        how many queries to run (60)
    GPUQ6_RANDOM_FIRST        the number of the first (1)
    GPUQ6_RANDOM_CONNECTIONS  how many run at once (one for each core, up to 16)
    GPUQ6_RANDOM_SECONDS      stop after so long (no limit)
"""

import re
import sys
import time
from collections import Counter
from dataclasses import dataclass
from functools import cache
from multiprocessing import Pool

from compare import Comparison
from connection import Connection, Result
from data import SCHEMA, create_tables
from harness import CONNECTIONS, COUNT, FIRST, SECONDS, SEED, run, verdict
from queries import Generator, Query


@dataclass
class Outcome:
    refusal: str | None = None  # why the engine did not answer
    failure: str | None = None
    is_fatal: bool = False


def connect() -> Connection:
    connection = Connection()
    connection.run(f"""
        SELECT FROM gpuq6_status;
        SELECT set_config('search_path', '{SCHEMA}, ' || current_setting('search_path'), false);
        SET gpuq6.mode = off;
        SET client_min_messages = warning;
        SET lc_monetary = 'C';
        SET DateStyle = 'ISO, YMD';
        SET extra_float_digits = 1;
        SET statement_timeout = '2min'""")
    return connection


worker_connection = cache(connect)


def ask_gpuq6(connection: Connection, query: Query) -> tuple[Result, str | None]:
    """Returns the result, and the reason if it is not the engine's."""
    connection.run("SET gpuq6.mode = require")
    result = connection.attempt(str(query))
    if result.error.startswith("gpuq6 "):
        refusal = result.error.replace("gpuq6 cannot offload this aggregate", "declined")
        refusal = refusal.replace("gpuq6 could not answer this aggregate", "fell back")
        connection.run("SET gpuq6.mode = force")
        return connection.attempt(str(query)), refusal
    if result.error:
        return result, "an error came first"
    if "GpuAggScan" not in str(connection.run(f"EXPLAIN (COSTS OFF) {query}")):
        return result, "the plan has no GpuAggScan"
    return result, None


def settings_of(query: Query) -> str:
    return f"SET TimeZone = '{query.zone}'; SET gpuq6.expansion = {query.expansion}"


def check(connection: Connection, query: Query) -> Outcome:
    connection.run(settings_of(query))
    if query.evicted:
        connection.run(f"SELECT gpuq6_evict('{query.evicted}')")
    comparison = Comparison(connection, query)
    result, refusal = ask_gpuq6(connection, query)
    failure = comparison.difference(result)
    if not refusal and not failure:
        # Now the columns are resident.
        result, refusal = ask_gpuq6(connection, query)
        if failure := comparison.difference(result):
            failure = f"on the second run, {failure}"
    if refusal and result.error:
        refusal = f"the query raises: {result.error.partition(':')[0]}"
    return Outcome(refusal, failure)


def run_query(number: int) -> Outcome:
    query = Generator(SEED, number).query()
    try:
        outcome = check(worker_connection(), query)
    except (ConnectionError, RuntimeError) as error:
        outcome = Outcome("the test could not go on", str(error), is_fatal=True)
    if outcome.failure:
        outcome.failure = (
            f"GPUQ6_RANDOM_SEED={SEED} GPUQ6_RANDOM_FIRST={number} GPUQ6_RANDOM_COUNT=1\n"
            f"SET search_path = {SCHEMA}, public; {settings_of(query)};\n"
            f"{query};\n{outcome.failure}\n"
        )
    return outcome


def engine_pid() -> str | None:
    connection = connect()
    [(pid, state, reason)] = connection.run("SELECT engine_pid, state, reason FROM gpuq6_status")
    connection.close()
    if state != "ready":
        sys.exit(f"the engine is {state}: {reason}")
    return pid


def main() -> str | None:
    first_engine = engine_pid()
    connection = connect()
    create_tables(connection, SEED)
    connection.close()

    refusals: Counter[str] = Counter()
    nrun = nfailed = 0
    start = time.monotonic()
    with Pool(CONNECTIONS) as pool:
        for outcome in pool.imap_unordered(run_query, range(FIRST, FIRST + COUNT)):
            nrun += 1
            if outcome.refusal:
                refusals[re.sub(r'"[^"]*"', '"..."', outcome.refusal)] += 1
            if outcome.failure:
                nfailed += 1
                print(outcome.failure, flush=True)
            elapsed = time.monotonic() - start
            if nrun % 1000 == 0:
                print(f"{nrun} queries in {elapsed:.0f} s, {nfailed} failed", flush=True)
            if outcome.is_fatal or 0 < SECONDS < elapsed:
                break

    nanswered = nrun - refusals.total()
    for refusal, count in refusals.most_common():
        print(f"{count:6}  {refusal}")
    if failure := verdict("queries", nrun, nanswered, nfailed):
        return failure
    return "the engine was restarted during the test" if engine_pid() != first_engine else None


if __name__ == "__main__":
    run(main, __doc__)

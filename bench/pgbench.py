"""Many clients at once, and the time that each of their transactions takes."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import server
from data import Dataset


@contextmanager
def running(
    dataset: Dataset, mode: str, scripts: dict[str, int], clients: int, *options: str
) -> Iterator[subprocess.Popen[bytes]]:
    """Has clients run the scripts, each with its weight, until they end or the block does."""
    with tempfile.TemporaryDirectory() as directory:
        command = ["pgbench", "--no-vacuum", f"--client={clients}", *options]
        command.append(f"--jobs={max(min(clients, server.CORES) // 4, 1)}")
        for number, (script, weight) in enumerate(scripts.items()):
            file = Path(directory, f"{number}.sql")
            file.write_text(script)
            command.append(f"--file={file}@{weight}")
        command.append(f"options='-c search_path={dataset.search_path} -c gpuq6.mode={mode}'")
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as pgbench:
            try:
                yield pgbench
                if pgbench.poll():
                    raise RuntimeError("a client of pgbench has failed")
            finally:
                pgbench.terminate()


def latencies(
    dataset: Dataset, scripts: dict[str, int], clients: int, seconds: int, *options: str
) -> list[float]:
    """Returns the seconds of each transaction, under `require`."""
    with tempfile.TemporaryDirectory() as directory:
        options += (f"--time={seconds}", "--log", f"--log-prefix={directory}/log")
        with running(dataset, "require", scripts, clients, *options) as pgbench:
            pgbench.wait()
        return [
            int(line.split()[2]) / 1e6
            for file in Path(directory).iterdir()
            for line in file.read_text().splitlines()
        ]

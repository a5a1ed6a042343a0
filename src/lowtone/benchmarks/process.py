"""The time and peak memory of a fresh Python process."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

from lowtone.benchmarks.timing import Row
from lowtone.errors import LowtoneError

# A process starts with its parent's peak memory, so a small process in between starts it and reports.
_WATCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.run([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL).returncode
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def python_cost(*arguments: object) -> Cost:
    """Run `python ARGUMENTS`, such as `python_cost("-m", "lowtone", "--help")`."""
    done = subprocess.run([sys.executable, "-c", _WATCHER, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise LowtoneError(f"A benchmarked command failed:\n{done.stderr[-2000:]}")
    seconds, peak = map(float, done.stdout.split())
    return Cost(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)


def command_row(job: str, *arguments: object, cache: Path | None = None) -> Row:
    """The time and memory of a lowtone command, by default with an empty cache of embeddings."""
    with TemporaryDirectory() as empty, patch.dict(os.environ, LOWTONE_CACHE=str(cache or empty)):
        cost = python_cost("-m", "lowtone", *arguments)
    return Row(job, cost.seconds, megabytes=cost.megabytes)

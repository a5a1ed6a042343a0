import os
import subprocess
import sys
import time

import pytest


@pytest.fixture
def start(tmp_path):
    """Start a program, which is killed when the test ends."""
    started = []
    threads = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "MKL", "OPENBLAS", "NUMBA")}

    def run(*arguments, python=True):
        command = [*([sys.executable, "-m"] if python else []), *map(str, arguments)]
        with (tmp_path / f"program-{len(started)}.log").open("w") as log:
            started.append(subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | threads))
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def wait_for():
    def wait(condition, seconds=180):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.02)
        return found

    return wait

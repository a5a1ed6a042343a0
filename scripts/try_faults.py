"""Kill each long command at random moments, starve it of disk, and run two at once on one cache.

    python scripts/try_faults.py [KILLS]

After each fault, what is under the output's name must be whole, and running the command again must give the unbroken
run's result. No run may print a traceback.
"""

import csv
import json
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from lowtone.study.demo import DEMO_STUDY

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
STUDY = [DEMO_STUDY, "--target", "phq8"]
SMALL = [f"--set=text_encoders=[{ENCODER}]", "--set=modalities=text"]


def start(arguments, cache, file_limit=resource.RLIM_INFINITY):
    return subprocess.Popen(
        [sys.executable, "-m", "lowtone", *map(str, arguments)],
        env={**os.environ, "LOWTONE_CACHE": str(cache), "PYTHONDONTWRITEBYTECODE": "1"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (file_limit, file_limit)),
    )


def finish(process):
    notices = process.communicate()[1]
    assert "Traceback" not in notices, notices
    return process.returncode


def contents(out, pattern):
    return {file.name: file.read_bytes() for file in out.glob(pattern) if not file.name.startswith(".")}


def try_command(arguments, pattern, work, kills):
    """`arguments` ends with the option that names the output. `pattern` finds the files to compare."""
    out, cache = work / "out", work / "cache"

    def clear():
        for folder in work.iterdir():
            shutil.rmtree(folder)

    def recover():
        assert contents(out, pattern).items() <= expected.items(), "a partial result stands under its name"
        if contents(out, pattern) != expected and finish(start([*arguments, out], cache)):
            assert finish(start([*arguments, out, "--overwrite"], cache)) == 0
        assert contents(out, pattern) == expected, "the second run differs from an unbroken one"

    began = time.monotonic()
    assert finish(start([*arguments, out], cache)) == 0
    seconds, expected = time.monotonic() - began, contents(out, pattern)
    assert expected
    full = finish(start([*arguments, out, "--overwrite"], work / "other-cache", file_limit=200))
    assert full == 1
    assert contents(out, pattern) == expected, "a full disk cost the earlier result"
    killed = 0
    for _ in range(kills):
        clear()
        process = start([*arguments, out], cache)
        try:
            process.wait(random.uniform(0.3, 1.0) * seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
        killed += finish(process) != 0
        recover()
    clear()
    pair = [start([*arguments, folder], cache) for folder in (out, work / "second")]
    assert [finish(process) for process in pair] == [0, 0]
    assert contents(out, pattern) == contents(work / "second", pattern) == expected
    return {"kills": killed, "full disks": 1, "pairs on one cache": 1}


def main(kills=3):
    random.seed(0)
    with tempfile.TemporaryDirectory() as name:
        work, model, sheet = Path(name) / "work", Path(name) / "model", Path(name) / "scores.csv"
        work.mkdir()
        assert finish(start(["train", *STUDY, *SMALL, "--out", model], Path(name))) == 0
        recordings = sorted((DEMO_STUDY / "audio").iterdir())
        with sheet.open("w", newline="") as file:
            csv.writer(file).writerows([("id", "phq8"), *((path.stem, 3) for path in recordings)])
        commands = [
            (["import", "folder", DEMO_STUDY / "audio", "--scores", sheet, "--out"], "manifest.csv"),
            (["transcribe", *recordings[:3], "--whisper", "tiny", "--out"], "*.csv"),
            (["train", *STUDY, "--model", "bimamba", "--set", "epochs=8", "--out"], "*.safetensors"),
            (["train", *STUDY, *SMALL, "--out"], "*.safetensors"),
            (["predict", model, DEMO_STUDY / "unseen", "--report"], "*.html"),
            (["compare", *STUDY, "--model=auto", *SMALL, "--no-audits", "--jobs=1", "--out"], "predictions.csv"),
        ]
        for arguments, pattern in commands:
            print(arguments[0], json.dumps(try_command(arguments, pattern, work, int(kills))), flush=True)
            for folder in work.iterdir():
                shutil.rmtree(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])

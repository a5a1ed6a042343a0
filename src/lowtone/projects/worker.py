"""A worker's process. It takes jobs as lines of JSON, answers with their progress, and ends with the server."""

import json
import logging
import os
import queue
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import psutil

from lowtone.errors import LowtoneError
from lowtone.garbage import collect_seldom
from lowtone.progress import log
from lowtone.projects.activity import Activity

_SECONDS_BETWEEN_REPORTS = 0.3


def end_process(pid: int) -> None:
    """With the processes that it started."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        for one in (*process.children(recursive=True), process):
            with suppress(psutil.NoSuchProcess):
                one.kill()


def run(folder: Path, job: dict[str, Any], activity: Activity) -> str:
    """Returns why the job failed, or nothing."""
    from lowtone.projects.project import Project
    from lowtone.projects.tasks import TASKS, Work
    from lowtone.readers.audio.held import one_pass

    project = Project(folder)
    try:
        study = project.study(job["study"])
        os.environ["LOWTONE_CACHE"] = str(study.scratch)  # so that embeddings go when their person does
        with activity.watching(), one_pass():
            TASKS[job["kind"]](Work(project, study, activity), **job["options"])
    except LowtoneError as error:
        return str(error)
    except OSError as error:
        return f"{error.filename or 'A file'} could not be read or written: {error.strerror or error}."
    except Exception as error:
        # An error's own message may quote an interview, so only its kind and place are kept.
        place = "".join(traceback.format_tb(error.__traceback__))
        (project.folder / "last-fault.txt").write_text(f"{place}{type(error).__name__}\n", encoding="utf-8")
        return f"lowtone met a fault of its own ({type(error).__name__}). last-fault.txt in the project says where."
    return ""


def main(folder: Path) -> None:
    collect_seldom()
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever a library prints is no answer
    log.setLevel(logging.INFO)
    requests: queue.Queue[str] = queue.Queue()

    def listen() -> None:
        for line in sys.stdin:
            requests.put(line)
        end_process(os.getpid())

    threading.Thread(target=listen, daemon=True).start()
    with ThreadPoolExecutor(1) as thread:
        while True:
            activity = Activity()
            result = thread.submit(run, folder, json.loads(requests.get()), activity)
            while not wait([result], _SECONDS_BETWEEN_REPORTS).done:
                print(json.dumps(asdict(activity.progress())), file=answers, flush=True)
            print(json.dumps({"fault": result.result()}), file=answers, flush=True)


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]))
    finally:
        end_process(os.getpid())

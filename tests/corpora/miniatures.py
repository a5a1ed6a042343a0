"""Small corpora with invented content, laid out as the real ones are delivered."""

import csv
import io
import tarfile
import wave
import zipfile
import zlib

import numpy as np

from lowtone.storage.spreadsheet import unguard

ITEMS = ["NoInterest", "Depressed", "Sleep", "Tired", "Appetite", "Failure", "Concentrating", "Moving"]
DAIC_HEADER = "Participant_ID,PHQ8_Binary,PHQ8_Score,Gender," + ",".join(f"PHQ8_{item}" for item in ITEMS)


def wav(name="", seconds=1.0, rate=8000):
    """Noise that differs with `name`."""
    samples = np.random.default_rng(zlib.crc32(str(name).encode())).normal(0, 2000, round(seconds * rate))
    data = io.BytesIO()
    with wave.open(data, "wb") as output:
        output.setparams((1, 2, rate, 0, "NONE", ""))
        output.writeframes(samples.astype("<i2").tobytes())
    return data.getvalue()


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz", compresslevel=1) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(as_bytes(content))
            archive.addfile(entry, io.BytesIO(as_bytes(content)))
    return data.getvalue()


def workbook(rows):
    import openpyxl

    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    data = io.BytesIO()
    book.save(data)
    return data.getvalue()


def lay_out(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(as_bytes(content))
    return root


def snapshot(root):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in root.rglob("*")}


def manifest(study):
    with (study / "manifest.csv").open(encoding="utf-8-sig", newline="") as handle:
        return {unguard(row["id"]): row for row in csv.DictReader(handle)}


def said(imported, severity=None):
    return "\n".join(str(problem) for problem in imported.problems if severity in (None, problem.severity))


def daic_transcript(rows):
    return "start_time\tstop_time\tspeaker\tvalue\r\n" + "".join("\t".join(map(str, row)) + "\r\n" for row in rows)


def daic_zip(person, rows, audio=None):
    return zipped(
        {
            f"._{person}_TRANSCRIPT.csv": b"\x00\x05\x16\x07",
            f"{person}_AUDIO.wav": audio or wav(person),
            f"{person}_TRANSCRIPT.csv": daic_transcript(rows),
            f"{person}_COVAREP.csv": "0,0,0\n" * 50,
        }
    )


def vtt(*cues):
    """Zoom's form: (start, end, speaker, text)."""

    def clock(seconds):
        return f"00:{int(seconds // 60):02}:{seconds % 60:06.3f}"

    blocks = [f"{n}\n{clock(a)} --> {clock(b)}\n{who}: {text}\n" for n, (a, b, who, text) in enumerate(cues, 1)]
    return "WEBVTT\n\n" + "\n".join(blocks)

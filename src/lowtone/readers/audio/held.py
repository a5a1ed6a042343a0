"""What one decoding of a recording leaves for the later steps of the same command.

The sound lies on disk, so that memory does not grow with it. Its file has no name and only this user can read it, and
the system removes it even if the process is killed. Sound that finds no room is decoded again, with the same result.
"""

import shutil
import tempfile
import threading
from collections.abc import Hashable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from lowtone.readers.audio.decoders import Samples
from lowtone.storage.memory import remembering

RATE = 16_000  # of all held sound, which takes 230 MB an hour
MOST_BYTES, _MOST_OF_FREE_SPACE = 4 * 10**9, 0.25


class Piece(NamedTuple):
    offset: int
    size: int  # bytes


class Shelf:
    """Once a block has found no room, it takes no more."""

    def __init__(self, stack: ExitStack) -> None:
        self.recordings: dict[Hashable, Held] = {}
        self.full = False
        self._stack, self._lock = stack, threading.Lock()
        self._file: IO[bytes] | None = None
        self._end = self._room = 0

    def put(self, samples: Samples) -> Piece:
        """The piece is of no use if the shelf is `full` afterwards."""
        with self._lock:
            piece = Piece(self._end, samples.nbytes)
            try:
                if not self._file:
                    self._file = self._stack.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
                    self._room = min(
                        MOST_BYTES, int(_MOST_OF_FREE_SPACE * shutil.disk_usage(tempfile.gettempdir()).free)
                    )
                self._file.seek(self._end)
                self._end += piece.size
                self.full = self.full or self._end > self._room or self._file.write(samples.tobytes()) < piece.size
            except OSError:
                self.full = True
            return piece

    def get(self, piece: Piece) -> Samples:
        assert self._file
        with self._lock:
            self._file.seek(piece.offset)
            return np.frombuffer(bytearray(self._file.read(piece.size)), np.float32)


@dataclass(frozen=True)
class Held:
    shelf: Shelf
    pieces: dict[int | None, list[Piece]]  # by channel; None is the mix
    channels: int
    likeness: tuple[float, float]  # the channels' power, and that of their differences

    def blocks(self, channel: int | None) -> Iterator[Samples]:
        return map(self.shelf.get, self.pieces[channel])


_shelves: ContextVar[tuple[Shelf, ...]] = ContextVar("shelves", default=())


@contextmanager
def one_pass(*, own_room: bool = False) -> Iterator[None]:
    """Inside this block, a recording is decoded once, and what is `remembered` is computed once.

    A block inside another is part of it. With `own_room`, it also holds, until its own end, what the outer one has no
    room for: a large study's recordings are then decoded once for each stage.
    """
    outer = _shelves.get()
    with remembering(), ExitStack() as stack:
        if own_room or not outer:
            stack.callback(_shelves.reset, _shelves.set((*outer, Shelf(stack))))
        yield


def in_one_pass() -> bool:
    return bool(_shelves.get())


def shelf_with_room() -> Shelf | None:
    return next((shelf for shelf in _shelves.get() if not shelf.full), None)


def find_held(path: Path, channel: int | None) -> Held | None:
    found = (shelf.recordings.get(identity(path)) for shelf in _shelves.get())
    return next((held for held in found if held and channel in held.pieces), None)


def identity(path: Path) -> Hashable:
    """It changes when the file does."""
    try:
        status = path.stat()
    except OSError:  # decoding it will name the cause
        return path
    return path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns

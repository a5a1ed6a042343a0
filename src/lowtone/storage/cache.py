"""Embeddings that need computing only once. The cache is private, keyed by content, and always safe to delete."""

import logging
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from lowtone.storage.hashing import digest

Array = NDArray[Any]

_KEYS_PER_QUERY = 500
_in_memory: ContextVar[dict[str, dict[str, Array]] | None] = ContextVar("in_memory", default=None)


def cache_folder() -> Path:
    """Readable by the user alone. LOWTONE_CACHE may name a folder that holds other things, so ours lies inside it."""
    root = Path(os.environ.get("LOWTONE_CACHE") or user_cache_path("lowtone")).expanduser()
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = root / "lowtone-cache"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


@contextmanager
def no_trace() -> Iterator[None]:
    """Inside this block, the cache is a dictionary that ends with the block."""
    token = _in_memory.set({})
    try:
        yield
    finally:
        _in_memory.reset(token)


def cached_arrays(
    namespace: str, keys: Sequence[str], compute: Callable[[list[int]], Iterable[dict[int, Array]]]
) -> list[Array]:
    """A flat float32 array for each key.

    `compute` gets the positions of the keys that are missing, and yields batches of them by position. Each batch is
    stored as it arrives, so that a kill loses little.
    """
    hashed = list(map(cache(digest), keys))
    position = {key: index for index, key in enumerate(hashed)}
    memory = _in_memory.get()
    found = _read(namespace, list(position)) if memory is None else memory.setdefault(namespace, {})
    if missing := [index for key, index in position.items() if key not in found]:
        for batch in compute(missing):
            arrays = {hashed[index]: np.ravel(array).astype(np.float32) for index, array in batch.items()}
            found |= arrays
            if memory is None:
                _write(namespace, arrays)
    return [found[key] for key in hashed]


def _read(namespace: str, keys: Sequence[str]) -> dict[str, Array]:
    found = {}
    with _survive_faults(namespace):
        if _file(namespace).exists():
            with closing(_connect(namespace)) as database:
                for start in range(0, len(keys), _KEYS_PER_QUERY):
                    some = keys[start : start + _KEYS_PER_QUERY]
                    query = f"SELECT key, checksum, data FROM arrays WHERE key IN ({','.join('?' * len(some))})"
                    for key, checksum, data in database.execute(query, some):
                        if isinstance(data, bytes) and checksum == _checksum(str(key), data):
                            found[key] = np.frombuffer(data, np.float32)
    return found


def _write(namespace: str, arrays: dict[str, Array]) -> None:
    rows = [(key, _checksum(key, data := array.tobytes()), data) for key, array in arrays.items()]
    with _survive_faults(namespace), closing(_connect(namespace)) as database, database:
        database.executemany("INSERT OR REPLACE INTO arrays VALUES (?, ?, ?)", rows)


def _checksum(key: str, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(key.encode()))


def _file(namespace: str) -> Path:
    return cache_folder() / f"{digest(namespace)[:32]}.sqlite"


def _connect(namespace: str) -> sqlite3.Connection:
    _file(namespace).touch(0o600)
    database = sqlite3.connect(_file(namespace), timeout=60)
    database.execute("PRAGMA synchronous = OFF")  # the checksums catch what a power cut would leave
    database.execute("CREATE TABLE IF NOT EXISTS arrays (key TEXT PRIMARY KEY, checksum INTEGER, data BLOB)")
    return database


@contextmanager
def _survive_faults(namespace: str) -> Iterator[None]:
    """A damaged, full or read-only cache costs time, never a result."""
    try:
        yield
    except (sqlite3.Error, OSError, UnicodeError) as error:
        if isinstance(error, OSError) or getattr(error, "sqlite_errorcode", 0) & 0xFF in _NOT_DAMAGE:
            _warn_once(f"The cache cannot be used ({error}), so embeddings are computed again each time.")
        else:
            _warn_once("Part of the cache was damaged, and is computed again.")
            _file(namespace).unlink(missing_ok=True)


_NOT_DAMAGE = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_CANTOPEN,
}
_warned: set[str] = set()


def _warn_once(message: str) -> None:
    if message not in _warned:
        _warned.add(message)
        logging.getLogger("lowtone").warning(message)

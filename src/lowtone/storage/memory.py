"""Small results that the later steps of one command need again. They end with it."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

_results: ContextVar[dict[Hashable, Any]] = ContextVar("results")


@contextmanager
def remembering() -> Iterator[None]:
    """A block inside another is part of it."""
    token = _results.set(_results.get({}))
    try:
        yield
    finally:
        _results.reset(token)


def remembered(key: Hashable, compute: Callable[[], T]) -> T:
    """Within `remembering`, it is computed once."""
    results = _results.get({})
    if key not in results:
        results[key] = compute()
    return results[key]

"""Windows are worked on side by side, each on one core: sharing a window leaves cores idle between its products."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch

A = TypeVar("A")
B = TypeVar("B")

_MOST_AHEAD = 2  # items for each thread


@contextmanager
def side_by_side(function: Callable[[A], B], items: Iterable[A], *, most: int | None = None) -> Iterator[Iterator[B]]:
    """The results in order. They do not depend on the number of cores, unless `most` items at once share them all."""
    cores = torch.get_num_threads()
    workers = min(cores, most or cores)
    pool = ThreadPoolExecutor(workers, initializer=torch.set_num_threads, initargs=(cores // workers,))

    def results() -> Iterator[B]:
        pending: deque[Future[B]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > _MOST_AHEAD * cores:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)

    torch.set_num_threads(1)
    try:
        yield results()
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)

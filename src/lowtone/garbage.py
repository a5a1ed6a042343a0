"""Python's garbage collector, in lowtone's own processes. A program that imports lowtone keeps its settings."""

import atexit
import gc
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def collect_seldom() -> None:
    """Importing torch makes many lasting objects. Searching them for garbage, then and at exit, takes half a second."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(_skip_last_collection)


def _skip_last_collection() -> None:
    if "triton" not in sys.modules:  # it would print pages about its objects that were never collected
        gc.freeze()

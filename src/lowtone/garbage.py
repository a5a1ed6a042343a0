"""Python's garbage collector, in lowtone's own processes. A program that imports lowtone keeps its settings."""

import atexit
import gc

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def collect_seldom() -> None:
    """Importing torch makes many lasting objects. Searching them for garbage, then and at exit, takes half a second."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)

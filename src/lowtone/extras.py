"""Optional parts of the installation."""

import importlib
from types import ModuleType

from lowtone.errors import UsageError


def require(module: str, extra: str) -> ModuleType:
    """Import a module that comes with an extra, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise UsageError(
            f"This needs {error.name}, which comes with the '{extra}' extra. "
            f'In the lowtone folder, run: pip install ".[{extra}]"'
        ) from error

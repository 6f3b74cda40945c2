"""Imports of optional dependencies."""

import importlib
import sys
from types import ModuleType


def require(module: str, *, extra: str) -> ModuleType:
    """Import `module`, or say how to install the extra that provides it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs {module.partition('.')[0]}, which is not installed. "
            f'In a clone of strucker, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error


def is_instance(item: object, module: str, name: str) -> bool:
    """Whoever holds such an item has imported its module, so nobody else pays for the import."""
    # The class may still be missing while another thread imports the module.
    return isinstance(item, getattr(sys.modules.get(module), name, ()))

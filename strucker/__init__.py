"""Exact, fast kernels for sequences and graphs, and the models that use them."""

import lazy_loader

# The public names are listed once, in __init__.pyi, and imported on first use.
_public_name, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name != "__version__":
        return _public_name(name)
    from importlib import metadata  # slower to import than all of the above

    try:
        return metadata.version(__name__)
    except metadata.PackageNotFoundError:
        return "(not installed)"

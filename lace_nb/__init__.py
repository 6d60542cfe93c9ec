"""LACE: an image classifier that keeps learning without old images and gives its reasons in plain words."""

__version__ = "0.4.0"

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .base.errors import LaceError, LaceWarning
    from .lace import Lace
    from .inputs.manifests import ImageTable
    from .inputs.packs import Pack
    from .sample import load_sample
    from .base.settings import Settings

__all__ = ["ImageTable", "Lace", "LaceError", "LaceWarning", "Pack", "Settings", "load_sample"]

_MODULES = {
    "ImageTable": "inputs.manifests",
    "Lace": "lace",
    "LaceError": "base.errors",
    "LaceWarning": "base.errors",
    "Pack": "inputs.packs",
    "Settings": "base.settings",
    "load_sample": "sample",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `lace --help` does not wait for torch."""
    if name not in _MODULES:
        raise AttributeError(f"module 'lace_nb' has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

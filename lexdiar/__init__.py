"""Podcast captions that say who is speaking."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lexdiar.errors import LexdiarError
    from lexdiar.formats.layout import Layout
    from lexdiar.pipeline.plan import Hearing
    from lexdiar.progress import Progress
    from lexdiar.publish.captions import Captions
    from lexdiar.show import Show
    from lexdiar.sources.items import Selection

# Beside a busy process, a spinning thread takes the core from the thread that it waits for. OpenMP
# reads this when torch is imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

__all__ = ["Captions", "Hearing", "Layout", "LexdiarError", "Progress", "Selection", "Show"]
_MODULES = {
    "Captions": "publish.captions",
    "Hearing": "pipeline.plan",
    "Layout": "formats.layout",
    "LexdiarError": "errors",
    "Progress": "progress",
    "Selection": "sources.items",
    "Show": "show",
}


def __getattr__(name: str) -> object:
    """Import the API on first use, so that the transcription engine loads without it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"lexdiar.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

"""Where the C library, its headers and the program are installed."""

import os
from pathlib import Path


def _find() -> Path:
    if chosen := os.environ.get("HEPRECO_PREFIX"):
        return Path(chosen)
    record = Path(__file__).with_name("prefix.txt")
    if not record.exists():
        raise ImportError("hepreco has no C library: install it with pip, or set HEPRECO_PREFIX")
    return record.parent / record.read_text()


PREFIX = _find()

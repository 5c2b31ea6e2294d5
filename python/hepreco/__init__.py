"""Reconstruction for LHC detectors on CPU threads or a GPU, on NumPy arrays.

chain = hepreco.Chain("pixel", threads=4)
tracks = chain.run(hits={"x": x, "y": y, "z": z, "layer": layer})["tracks"]
"""

from ._library import lib, text
from .chain import Chain
from .errors import ColumnTypeError, DeviceError, Error, InputError, OutOfMemoryError, RefusedError, UsageError
from .table import Lists, Table

__version__ = text(lib.hepreco_version())

__all__ = [
    "Chain",
    "ColumnTypeError",
    "DeviceError",
    "Error",
    "InputError",
    "Lists",
    "OutOfMemoryError",
    "RefusedError",
    "Table",
    "UsageError",
]

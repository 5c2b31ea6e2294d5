"""Reconstruction for LHC detectors on CPU threads or a GPU.

hits = hepreco.read("spacepoints.root")
results = hepreco.reconstruct(hits)
hepreco.write(results["tracks"], "tracks.parquet")
"""

from . import plot
from ._library import lib, text
from ._request import File
from .chain import Chain
from .dataset import Dataset
from .device import DeviceArray
from .errors import (
    ColumnTypeError,
    DeviceError,
    Error,
    FileSystemError,
    HeprecoWarning,
    InputError,
    MissingPackageError,
    OutOfMemoryError,
    RefusedError,
    UsageError,
)
from .results import Comparison, Report, Result, Scores
from .table import Lists, Table
from .tools import compare, explain, read, reconstruct, report, score, simulate, true_particles, tune
from .tracks import hit_tracks
from .writing import write

__version__ = text(lib.hepreco_version())

__all__ = [
    "Chain",
    "ColumnTypeError",
    "Comparison",
    "Dataset",
    "DeviceArray",
    "DeviceError",
    "Error",
    "File",
    "FileSystemError",
    "HeprecoWarning",
    "InputError",
    "Lists",
    "MissingPackageError",
    "OutOfMemoryError",
    "RefusedError",
    "Report",
    "Result",
    "Scores",
    "Table",
    "UsageError",
    "compare",
    "explain",
    "hit_tracks",
    "plot",
    "read",
    "reconstruct",
    "report",
    "score",
    "simulate",
    "true_particles",
    "tune",
    "write",
]

"""From a caller's column to an array that the library can borrow."""

from typing import Any, NamedTuple

import numpy as np

from ._library import DTYPES
from .device import DeviceArray, from_dlpack
from .errors import ColumnTypeError, InputError
from .table import Array, Lists


class ColumnSpec(NamedTuple):
    """A column that a stage reads, in the type that needs no conversion."""

    dtype: np.dtype[Any]
    is_list: bool
    labels: tuple[str, ...]


def is_awkward(data: object) -> bool:
    return type(data).__module__.partition(".")[0] == "awkward"


def _as_array(column: Any, what: str) -> Array:
    try:
        array: Array = column.to_numpy() if is_awkward(column) else np.asanyarray(column)
    except ValueError as error:
        raise ColumnTypeError(f"{what} must hold single values, not lists") from error
    if np.ma.is_masked(array):
        raise InputError(f"{what} has missing values")
    if array.ndim != 1:
        raise ColumnTypeError(f"{what} must have one dimension, not the shape {array.shape}")
    return np.asarray(array)


def _label_numbers(array: Array, labels: tuple[str, ...], what: str) -> Array:
    found, places = np.unique(array.astype(str), return_inverse=True)
    for name in found:
        if name not in labels:
            raise InputError(f"{what} has '{name}', which is not one of {', '.join(labels)}")
    numbers: Array = np.array([labels.index(name) for name in found], np.int32)[places]
    return numbers


def _values(column: Any, spec: ColumnSpec, what: str) -> Any:
    if isinstance(column := from_dlpack(column, what), DeviceArray):
        return column
    array = _as_array(column, what)
    if len(array) == 0:
        return np.empty(0, spec.dtype)
    if spec.labels and array.dtype.kind in "OSUT":
        return _label_numbers(array, spec.labels, what)
    if array.dtype == np.bool_ and spec.dtype.kind != "f":
        array = array.view(np.uint8)
    native = array.dtype.newbyteorder("=") if array.dtype.kind in "iuf" else array.dtype
    if native not in DTYPES:
        raise ColumnTypeError(f"{what} has the type {array.dtype}, but must hold numbers, best as {spec.dtype}")
    if native != array.dtype or array.strides[0] < array.itemsize:  # swapped, reversed or broadcast
        return array.astype(native, order="C")
    return array


def _join_rows(rows: Any, what: str) -> Lists:
    """Rows are sequences of numbers, or texts such as "3 17 40", which is how a CSV file has them."""
    try:
        parts = [np.array(row.split(), np.int64) if isinstance(row, str) else np.asarray(row) for row in rows]
        offsets = np.cumsum([0, *map(len, parts)])
        return Lists(np.concatenate([part for part in parts if len(part)]) if offsets[-1] else [], offsets)
    except (TypeError, ValueError) as error:
        raise ColumnTypeError(f"{what} must hold a list of whole numbers in each row") from error


def _lists(column: Any, spec: ColumnSpec, what: str) -> Lists:
    if is_awkward(column) and column.ndim == 2:
        import awkward

        counts = _as_array(awkward.num(column), what)
        column = Lists(_as_array(awkward.flatten(column), what), np.concatenate([[0], np.cumsum(counts)]))
    elif not isinstance(column, Lists):
        column = _join_rows(column, what)
    values = _values(column.values, spec, what)
    if values.strides != (values.dtype.itemsize,):
        values = np.ascontiguousarray(values)
    if column.offsets[-1] > len(values):
        raise InputError(f"{what} has {len(values)} values, but its offsets end at {column.offsets[-1]}")
    return Lists(values, column.offsets)


def borrowable(column: Any, spec: ColumnSpec, what: str) -> Any:
    """The column itself if the library can read it where it lies. `what` names it in errors."""
    return _lists(column, spec, what) if spec.is_list else _values(column, spec, what)

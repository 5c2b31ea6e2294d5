"""hepreco_table to and from NumPy arrays. Neither way copies a column."""

from collections.abc import Iterator
from itertools import count, takewhile
from typing import Any

import numpy as np

from ._columns import ColumnSpec
from ._inputs import Input
from ._library import DTYPES, HOST, Pointer, ffi, lib, names, text
from .errors import OutOfMemoryError, UsageError, error_for
from .table import Array, Lists, Table


def _address(array: Array, c_type: str = "void *") -> Pointer:
    return ffi.cast(c_type, array.ctypes.data)


def borrowing_table(given: Input) -> Pointer:
    """A table over the input's arrays, so the input must outlive it."""
    made = ffi.new("hepreco_table **")
    if lib.hepreco_table_create(made, int(given.offsets[-1])):
        raise OutOfMemoryError("out of memory")
    table = ffi.gc(made[0], lib.hepreco_table_destroy)

    def check(status: int) -> None:
        if status:
            raise error_for(status, f"{given.name}: {text(lib.hepreco_table_message(table))}")

    numbers = ffi.NULL if given.events is None else _address(given.events, "int64_t *")
    check(lib.hepreco_table_set_events(table, len(given.offsets) - 1, _address(given.offsets, "int64_t *"), numbers))
    for name, column in given.columns.items():
        if isinstance(column, Lists):
            add, values, layout = lib.hepreco_table_add_list, column.values, _address(column.offsets, "int64_t *")
        else:
            add, values, layout = lib.hepreco_table_add_column, column, column.strides[0] if len(column) > 1 else 0
        check(add(table, name.encode(), DTYPES.index(values.dtype), _address(values), layout, HOST))
    return table


def _columns(table: Pointer) -> Iterator[Pointer]:
    return takewhile(bool, (lib.hepreco_table_column_at(table, index) for index in count()))


def _labels(column: Pointer) -> tuple[str, ...]:
    return names(column.labels.__getitem__) if column.labels else ()


def column_specs(table: Pointer) -> dict[str, ColumnSpec]:
    return {
        text(column.name): ColumnSpec(DTYPES[column.type], bool(column.offsets), _labels(column))
        for column in _columns(table)
    }


class _Memory:
    """The base of an array over the library's memory. It keeps that memory's owner alive."""

    def __init__(self, owner: Pointer, address: Pointer, dtype: np.dtype[Any], length: int) -> None:
        self.owner = owner
        data = (int(ffi.cast("uintptr_t", address)), False)
        self.__array_interface__ = {"version": 3, "shape": (length,), "typestr": dtype.str, "data": data}


def viewing_table(table: Pointer, owner: Pointer) -> Table:
    """Arrays over an output of a run, and a column "event"."""

    def view(address: Pointer, dtype: np.dtype[Any], length: int) -> Array:
        return np.asarray(_Memory(owner, address, dtype, length)) if length else np.empty(0, dtype)

    int64 = np.dtype(np.int64)
    n_rows, n_events = lib.hepreco_table_rows(table), lib.hepreco_table_events(table)
    offsets = view(lib.hepreco_table_offsets(table), int64, n_events + 1)
    events = np.array([lib.hepreco_table_event_number(table, event) for event in range(n_events)], int64)
    columns: dict[str, Array | Lists] = {"event": np.repeat(events, np.diff(offsets))}
    labels = {}
    for column in _columns(table):
        name, dtype = text(column.name), DTYPES[column.type]
        if column.device != HOST:
            raise UsageError("outputs_on_device is only for the C API")
        if column.offsets:
            starts = view(column.offsets, int64, n_rows + 1)
            columns[name] = Lists(view(column.data, dtype, int(starts[-1])), starts)
        else:
            columns[name] = view(column.data, dtype, n_rows)
        if column.labels:
            labels[name] = _labels(column)
    return Table(columns, offsets, events, labels)

"""hepreco_table to and from Table. Neither way copies a column that the library can read where it lies."""

from collections.abc import Iterator
from itertools import count, takewhile
from typing import Any

import numpy as np

from ._columns import ColumnSpec
from ._library import DTYPES, HOST, Pointer, address_of, ffi, lib, names, text, view
from .device import DeviceArray
from .errors import OutOfMemoryError, error_for
from .table import Array, Lists, Table


def _address(array: Array | DeviceArray, c_type: str = "void *") -> Pointer:
    return ffi.cast(c_type, array.address if isinstance(array, DeviceArray) else array.ctypes.data)


def borrowing_table(given: Table, what: str) -> Pointer:
    """A table over arrays of the library's types, which it keeps alive. `what` names it in errors."""
    made = ffi.new("hepreco_table **")
    if lib.hepreco_table_create(made, given.n_rows):
        raise OutOfMemoryError("out of memory")
    words = {name: [ffi.new("char[]", word.encode()) for word in words] for name, words in given.labels.items()}
    labels = {name: ffi.new("char *[]", [*words[name], ffi.NULL]) for name in words if name in given}
    kept = (given.offsets, given.events, list(given.values()), words, labels)
    table = ffi.gc(made[0], lambda pointer, _=kept: lib.hepreco_table_destroy(pointer))

    def check(status: int) -> None:
        if status:
            raise error_for(status, f"{what}: {text(lib.hepreco_table_message(table))}")

    numbers = ffi.NULL if given.events is None else _address(given.events, "int64_t *")
    check(lib.hepreco_table_set_events(table, given.n_events, _address(given.offsets, "int64_t *"), numbers))
    for name, column in given.items():
        if isinstance(column, Lists):
            add, values, layout = lib.hepreco_table_add_list, column.values, _address(column.offsets, "int64_t *")
        else:
            add, values, layout = lib.hepreco_table_add_column, column, column.strides[0] if len(column) > 1 else 0
        device = values.device if isinstance(values, DeviceArray) else HOST
        check(add(table, name.encode(), DTYPES.index(values.dtype), _address(values), layout, device))
        if name in labels:
            check(lib.hepreco_table_set_labels(table, name.encode(), labels[name]))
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


def viewing_table(table: Pointer, owner: object, has_events: bool | None = None, on_gpu: bool = False) -> Table:
    """Arrays over the library's table, which `owner` keeps, and a column "event" if it has events."""

    def values(column: Pointer, length: int) -> Any:
        if on_gpu and column.device != HOST:
            return DeviceArray(owner, address_of(column.data), DTYPES[column.type], length, column.device)
        return view(owner, column.data, DTYPES[column.type], length)

    n_rows, n_events = lib.hepreco_table_rows(table), lib.hepreco_table_events(table)
    offsets = view(owner, lib.hepreco_table_offsets(table), np.int64, n_events + 1)
    columns: dict[str, Any] = {}
    events, labels = None, {}
    if lib.hepreco_table_has_numbers(table) if has_events is None else has_events:
        events = np.array([lib.hepreco_table_event_number(table, event) for event in range(n_events)], np.int64)
        columns["event"] = np.repeat(events, np.diff(offsets))
    for column in _columns(table):
        name = text(column.name)
        if column.offsets:
            starts = view(owner, column.offsets, np.int64, n_rows + 1)
            columns[name] = Lists(values(column, int(starts[-1])), starts)
        else:
            columns[name] = values(column, n_rows)
        if column.labels:
            labels[name] = _labels(column)
    return Table(columns, offsets, events, labels)

"""From dicts, frames, structured arrays, Awkward arrays and Arrow tables to the tables of one run."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._arrow import ArrowStream
from ._columns import ColumnSpec, borrowable, is_awkward
from ._event_columns import as_numbers, check_index, find_constants, find_event_column, index_levels, rate
from ._layouts import Choices, Rows
from ._library import DTYPES
from ._stored import as_words
from .device import from_dlpack
from .errors import ColumnTypeError, InputError
from .table import Array, Integers, Lists, Table, concatenate, whole_numbers


@dataclass
class Input:
    name: str
    columns: dict[str, Array | Lists]
    offsets: Integers
    events: Integers | None = None
    lacks_empty_events: bool = False  # an event column cannot show them
    refusals: dict[int, str] = field(default_factory=dict)  # by the run that made it
    partial: frozenset[int] = frozenset()

    def as_table(self) -> Table:
        return Table(self.columns, self.offsets, self.events)


def _is_arrow(data: Any) -> bool:
    return hasattr(data, "__arrow_c_stream__") and not hasattr(type(data), "keys") and not is_awkward(data)


def _from_arrow(data: Any, name: str, specs: Mapping[str, ColumnSpec] | None = None) -> Any:
    """A Table if it has a list for each event, and else a dict. Only several batches are copied, to join them."""
    try:
        rows = Rows(ArrowStream(data), Choices())
        wanted = [key for key in rows.columns if specs is None or key.strip().lower() in specs or rate(key)]
        wanted += [key for key in ("entry", "subentry") if key in rows.columns and key not in wanted]
        batches = list(rows.batches(wanted)) or [rows.columns]
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    table = batches[0] if len(batches) == 1 else concatenate(batches)
    return table if table.has_events else _with_words(table)


def _with_words(table: Table) -> dict[str, Any]:
    return {**table, **{key: np.array([*words, ""])[table[key]] for key, words in table.labels.items() if key in table}}


def _field_names(data: Any, name: str) -> Iterable[Any]:
    if is_awkward(data):
        return list(data.fields)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return list(data.dtype.names)
    if hasattr(data, "keys"):
        return list(data.keys())
    raise ColumnTypeError(f"{name}: a {type(data).__name__} has no named columns; give a dict of arrays, or the like")


class _Fields:
    """A caller's columns by their names in lower case. Only those that are asked for are fetched."""

    def __init__(self, data: Any, name: str) -> None:
        self._data, self._name = data, name
        self._keys: dict[str, list[Any]] = {}
        for key in _field_names(data, name):
            self._keys.setdefault(str(key).strip().lower(), []).append(key)
        self._levels = {key.strip().lower(): values for key, values in index_levels(data).items()}
        self.names = list({**self._keys, **self._levels})

    def __getitem__(self, column: str) -> Any:
        if len(self._keys.get(column, ())) > 1:
            raise InputError(f"{self._name}: two columns are called '{column}'")
        values = self._data[self._keys[column][0]] if column in self._keys else self._levels[column]
        return from_dlpack(values, f"{self._name}: the column '{column}'")

    def pick(self, wanted: Iterable[str]) -> dict[str, Any]:
        picked = {column: self[column] for column in wanted if column in self.names}
        return {column: values for column, values in picked.items() if values is not None}


def _flatten_events(columns: dict[str, Any], name: str) -> Integers:
    """Replaces Awkward columns that have a list for each event by their rows, and returns the events' offsets."""
    import awkward

    first = next(iter(columns))
    counts = awkward.num(columns[first]).to_numpy()
    for column, values in columns.items():
        if not is_awkward(values) or values.ndim < 2 or not np.array_equal(awkward.num(values), counts):
            raise InputError(f"{name}: the column '{column}' does not have as many rows in each event as '{first}'")
        columns[column] = awkward.flatten(values)
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def _count_rows(columns: Mapping[str, Array | Lists], name: str) -> int:
    """The commonest length, so that the odd column is the one that is named."""
    lengths = [len(column) for column in columns.values()]
    n_rows = max(lengths, key=lengths.count, default=0)
    for column, length in zip(columns, lengths, strict=True):
        if length != n_rows:
            other = list(columns)[lengths.index(n_rows)]
            raise InputError(f"{name}: the column '{column}' has {length} rows, but '{other}' has {n_rows}")
    return n_rows


def _divide(event_of_row: Integers, name: str) -> tuple[Integers, Integers]:
    starts = np.flatnonzero(event_of_row[1:] != event_of_row[:-1]) + 1
    offsets = np.concatenate([[0], starts, [len(event_of_row)]]) if len(event_of_row) else np.zeros(1, np.int64)
    events = event_of_row[offsets[:-1]]
    distinct, counts = np.unique(events, return_counts=True)
    if len(distinct) < len(events):
        raise InputError(f"{name}: the rows of event {distinct[counts > 1][0]} lie among other events'; sort by event")
    return offsets, events


def _depth(column: Any) -> int:
    return int(column.ndim if hasattr(column, "ndim") else np.ndim(column))


def _borrow(given: Mapping[str, Any], specs: Mapping[str, ColumnSpec], name: str) -> dict[str, Array | Lists]:
    return {
        key: borrowable(values, specs[key], f"{name}: the column '{key}'") if key in specs else as_numbers(values)
        for key, values in given.items()
    }


def take_conditions(name: str, data: Any, specs: Mapping[str, ColumnSpec]) -> Input:
    """Other columns of numbers go along, since the library may not want one to be passed over in silence."""
    fields = _Fields(_from_arrow(data, name) if _is_arrow(data) else data, name)
    columns = _borrow(fields.pick(specs), specs, name)
    n_rows = _count_rows(columns, name)
    for key, values in fields.pick(key for key in fields.names if key and key not in specs).items():
        array = np.asarray(values) if getattr(values, "ndim", 1) == 1 else np.empty(())
        if array.shape == (n_rows,) and array.dtype in DTYPES and not key.startswith("unnamed:"):
            columns[key] = np.ascontiguousarray(array)
    return Input(name, columns, np.array([0, n_rows], np.int64))


def take_input(name: str, data: Any, specs: Mapping[str, ColumnSpec]) -> Input:
    taken = _take_events(name, _from_arrow(data, name, specs) if _is_arrow(data) else data, specs)
    if isinstance(data, Table):
        taken.refusals, taken.partial = data.refusals, data.partial
    return taken


def _take_events(name: str, data: Any, specs: Mapping[str, ColumnSpec]) -> Input:
    fields = _Fields(data, name)
    given = fields.pick(specs)
    for key, words in data.labels.items() if isinstance(data, Table) else ():
        if key in given and words != specs[key].labels:  # a label counts, and not its number
            given[key] = _with_words(data)[key]
    event_name = find_event_column(fields.names)
    event = None if event_name is None else fields[event_name]
    what_events = f"{name}: the column '{event_name}'"
    constants = fields.pick(find_constants(fields.names, event_name))
    offsets, events = (data.offsets, data.events) if isinstance(data, Table) else (None, None)
    has_lists = any(is_awkward(values) and values.ndim == 2 + specs[key].is_list for key, values in given.items())
    if event_name is not None and (has_lists or offsets is not None):
        constants[event_name] = event
    given |= {key: values for key, values in constants.items() if _depth(values) == 1 + has_lists}
    if has_lists:
        offsets = _flatten_events(given, name)
        events = whole_numbers(event, what_events) if event is not None and _depth(event) == 1 else None
    elif offsets is None and event is None:
        check_index(data, specs, name)

    columns = _borrow(given, specs, name)
    if offsets is None and event is not None:
        event_of_row = whole_numbers(event, what_events)
        _count_rows({**columns, str(event_name): event_of_row}, name)
        return Input(name, columns, *_divide(event_of_row, name), lacks_empty_events=True)
    n_rows = _count_rows(columns, name)
    if offsets is None:
        return Input(name, columns, np.array([0, n_rows], np.int64))
    offsets = whole_numbers(offsets, f"{name}: the offsets of events")
    if columns and offsets[-1] != n_rows:
        raise InputError(f"{name}: the column '{next(iter(columns))}' has {n_rows} rows, but the events {offsets[-1]}")
    if events is not None and len(events) != len(offsets) - 1:
        raise InputError(f"{name}: there are {len(events)} event numbers for {len(offsets) - 1} events")
    return Input(name, columns, offsets, events)


def _own_spec(column: Any, per_event: bool) -> ColumnSpec:
    """How to take a column as it is. Its words become labels, unless they are lists as a CSV file has them."""
    if isinstance(column, Lists):
        return ColumnSpec(column.values.dtype, True, ())
    if is_awkward(column):
        return ColumnSpec(np.dtype(float), column.ndim > 1 + per_event, ())
    if getattr(column, "dtype", None) in DTYPES:
        return ColumnSpec(column.dtype, False, ())
    first = next(iter(column), None)
    is_list = isinstance(first, list | tuple | np.ndarray) or (isinstance(first, str) and first[:1].isdigit())
    words = as_words(list(column)).labels if isinstance(first, str) and not is_list else ()
    return ColumnSpec(np.dtype(np.int64), is_list, words)


def plain_table(data: Any, name: str) -> Table:
    """All the columns of a table of any kind, on the host, each side by side in one of the library's types."""
    data = _from_arrow(data, name) if _is_arrow(data) else data
    if isinstance(data, Table):
        columns = {key: borrowable(data[key], _own_spec(data[key], False), f"{name}: '{key}'") for key in data}
        _count_rows({**columns, "the events": np.broadcast_to(0, data.n_rows)}, name)
        table = Table(columns, data.offsets, data.events, data.labels)
        table.refusals, table.partial = data.refusals, data.partial
    else:
        fields = _Fields(data, name)
        event = find_event_column(fields.names)
        given = fields.pick(key for key in fields.names if key != event and not key.startswith("unnamed:"))
        per_event = is_awkward(data) and all(column.ndim > 1 for key, column in given.items() if not rate(key))
        specs = {key: _own_spec(column, per_event) for key, column in given.items() if not (per_event and rate(key))}
        taken = _take_events(name, data, specs)
        labels = {key: spec.labels for key, spec in specs.items() if spec.labels}
        table = Table({key: taken.columns[key] for key in specs}, taken.offsets, taken.events, labels)
    for key, column in table.items():
        is_list = isinstance(column, Lists)
        table[key] = Lists(np.asarray(column.values), column.offsets) if is_list else np.ascontiguousarray(column)
    return table


def _add_empty_events(table: Input, own: Integers, events: Integers, leader: str) -> None:
    place_of = {event: place for place, event in enumerate(events.tolist())}
    counts = np.zeros(len(events), np.int64)
    last = -1
    for event, count in zip(own.tolist(), np.diff(table.offsets), strict=True):
        if place_of.get(event, -1) <= last:
            raise InputError(f"{table.name}: event {event} is not among the events of the {leader}, in their order")
        last = place_of[event]
        counts[last] = count
    table.offsets = np.concatenate([[0], np.cumsum(counts)])


def align_events(inputs: list[Input]) -> None:
    """Gives every input the events of the one that has most."""
    if not inputs:
        return
    leader = max(inputs, key=lambda table: (len(table.offsets), table.events is not None))
    events = np.arange(len(leader.offsets) - 1) if leader.events is None else leader.events
    for table in inputs:
        if table.events is not None and not np.array_equal(table.events, events):
            if not table.lacks_empty_events:
                raise InputError(f"the {table.name} and the {leader.name} have different events")
            _add_empty_events(table, table.events, events, leader.name)
        if len(table.offsets) != len(leader.offsets):
            n_events = len(table.offsets) - 1
            raise InputError(f"the {leader.name} have {len(events)} events, but the {table.name} {n_events}")
        table.events = events

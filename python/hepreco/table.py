"""Columns of NumPy arrays, divided into events."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from itertools import islice, pairwise
from shutil import get_terminal_size
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _tracks
from ._library import address_of, column_capsules, need, stream_capsule
from .device import DeviceArray, from_dlpack
from .errors import ColumnTypeError, InputError

if TYPE_CHECKING:
    import awkward
    import pandas

Array: TypeAlias = NDArray[Any]
Integers: TypeAlias = NDArray[np.int64]

SHOWN_ROWS = 6


def whole_numbers(values: ArrayLike, what: str) -> Integers:
    array = np.asarray(values)
    if array.ndim == 1 and array.dtype.kind in "iuf":
        with np.errstate(invalid="ignore"):
            whole = np.ascontiguousarray(array, np.int64)
        if array.dtype.kind == "i" or (whole == array).all():
            return whole
    raise ColumnTypeError(f"{what} must be whole numbers of 64 bits, in one dimension")


def _checked_offsets(values: ArrayLike, what: str) -> Integers:
    offsets = whole_numbers(values, what)
    if len(offsets) == 0 or offsets[0] < 0 or (offsets[1:] < offsets[:-1]).any():
        raise InputError(f"{what} must start at 0 or above, and never fall")
    return offsets


class Lists:
    """A column of lists: row i is values[offsets[i]:offsets[i + 1]]."""

    def __init__(self, values: ArrayLike, offsets: ArrayLike) -> None:
        given = from_dlpack(values, "the values of lists")
        self.values: Any = given if isinstance(given, DeviceArray) else np.asanyarray(given)
        self.offsets = _checked_offsets(offsets, "the offsets of lists")

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> Array:
        row = range(len(self))[row]
        values: Array = np.asanyarray(self.values)
        return values[self.offsets[row] : self.offsets[row + 1]]

    def __iter__(self) -> Iterator[Array]:
        values = np.asanyarray(self.values)
        return (values[begin:end] for begin, end in pairwise(self.offsets.tolist()))

    def __array__(self, dtype: object = None, copy: bool | None = None) -> Array:
        """One object for each row, a view of its values. This is how pandas takes the column."""
        return np.fromiter(self, object, len(self))

    def __arrow_c_array__(self, requested_schema: object = None) -> Any:
        table = Table({"lists": self}, [0, len(self)])._native()
        return column_capsules(address_of(table), table)

    def __repr__(self) -> str:
        return f"<{len(self)} lists of {self.values.dtype}>"


class Table(dict[str, Any]):
    """A dict of equally long columns, each a NumPy array, a `DeviceArray` or `Lists`.

    Event number events[e] has the rows offsets[e] to offsets[e + 1] - 1; without `events` they count from 0.
    labels[column] names the values 0, 1, ... of a column such as "quality".
    In a result, refusals[number] says why that event has no rows or, if the number is in `partial`, lacks some.
    """

    def __init__(
        self,
        columns: Mapping[str, Any],
        offsets: ArrayLike,
        events: ArrayLike | None = None,
        labels: Mapping[str, tuple[str, ...]] | None = None,
    ) -> None:
        super().__init__(columns)
        self.offsets = _checked_offsets(offsets, "the offsets of events")
        self.events = None if events is None else whole_numbers(events, "the event numbers")
        self.labels = dict(labels or {})
        self.refusals: dict[int, str] = {}
        self.partial: frozenset[int] = frozenset()

    @property
    def n_rows(self) -> int:
        return int(self.offsets[-1])

    @property
    def n_events(self) -> int:
        return len(self.offsets) - 1

    @property
    def has_events(self) -> bool:
        """Conditions have none."""
        return self.events is not None or self.n_events != 1

    @property
    def event_numbers(self) -> Integers:
        return np.arange(self.n_events) if self.events is None else self.events

    @property
    def event_of_rows(self) -> Integers:
        return np.repeat(self.event_numbers, np.diff(self.offsets))

    def __missing__(self, name: str) -> Array:
        if name in ("px", "py", "pz") and {"pt", "eta", "phi"} <= self.keys():
            return _tracks.momentum(self, name)
        raise KeyError(name)

    px = property(lambda self: self["px"], doc="A track's or a particle's momentum along x, in GeV.")
    py = property(lambda self: self["py"], doc="The same along y.")
    pz = property(lambda self: self["pz"], doc="The same along z.")

    @property
    def parameters(self) -> tuple[str, ...]:
        """The columns of a track's five parameters, in the order of `covariance`."""
        return _tracks.parameters(self)

    @property
    def covariance(self) -> Array:
        """A symmetric matrix for each track, in an array of the shape (n_rows, 5, 5)."""
        return _tracks.covariance(self)

    def _native(self) -> Any:
        from ._inputs import plain_table
        from ._native_tables import borrowing_table

        return borrowing_table(plain_table(self, "the table"), "the table")

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """One record batch over the same memory, with a row for each row."""
        table = self._native()
        return stream_capsule(address_of(table), table)

    def to_arrow(self) -> Any:
        """A table of pyarrow's over the same memory. Labelled columns become dictionaries."""
        return need("pyarrow", "an Arrow table").RecordBatchReader.from_stream(self).read_all()

    def to_pandas(self) -> pandas.DataFrame:
        """A frame over the same memory. Labelled columns become categories."""
        need("pandas", "a DataFrame")
        import pandas

        named = {
            name: pandas.Categorical.from_codes(self[name], dtype=pandas.CategoricalDtype([*labels], ordered=True))
            for name, labels in self.labels.items()
            if name in self
        }
        columns = {name: np.asarray(one) if isinstance(one, DeviceArray) else one for name, one in self.items()}
        return pandas.DataFrame({**columns, **named}, copy=False)

    def to_awkward(self) -> awkward.Array:
        """A list of records for each event, over the same memory."""
        awkward = need("awkward", "an Awkward array")

        def lists(offsets: Integers, content: Any) -> Any:
            return awkward.contents.ListOffsetArray(awkward.index.Index64(offsets), content)

        def layout(column: Array | Lists) -> Any:
            if isinstance(column, Lists):
                return lists(column.offsets, layout(column.values))
            return awkward.contents.NumpyArray(np.asarray(column))

        rows = awkward.contents.RecordArray([layout(column) for column in self.values()], list(self), self.n_rows)
        return awkward.Array(lists(self.offsets, rows))

    def __repr__(self) -> str:
        refused = f", {len(self.refusals)} of them refused in whole or in part" if self.refusals else ""
        return f"<Table of {self.n_rows} rows in {self.n_events} events{refused}: {', '.join(self)}>"

    def _first_rows(self) -> list[list[str]]:
        """The names, and then the cells of a few rows."""

        def cells(name: str, column: Any) -> Iterator[str]:
            values = column if isinstance(column, Lists) else np.asarray(column)
            for value in islice(values, SHOWN_ROWS):
                if name in self.labels:
                    yield self.labels[name][value]
                else:
                    yield " ".join(f"{v:.5g}" if v.dtype.kind == "f" else str(v) for v in np.atleast_1d(value)[:16])

        return [list(row) for row in zip(*([name, *cells(name, self[name])] for name in self), strict=False)]

    def __str__(self) -> str:
        rows = self._first_rows()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        n_fitting = int((np.cumsum(widths) + 2 * np.arange(len(widths)) <= get_terminal_size().columns).sum())
        lines = ["  ".join(map(str.rjust, row[:n_fitting], widths)) for row in rows]
        return "\n".join([repr(self), *lines, *["..."] * (self.n_rows > SHOWN_ROWS)])

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        rows = [
            "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"
            for tag, row in zip(["th", *["td"] * SHOWN_ROWS], self._first_rows(), strict=False)
        ]
        about = escape(repr(self).partition(":")[0][1:])
        return f'<p>{about}</p><table style="white-space: nowrap">{"".join(rows)}</table>'


def _end_to_end(parts: Sequence[Integers]) -> Integers:
    return np.cumsum(np.concatenate([[0], *map(np.diff, parts)]), dtype=np.int64)


def concatenate(tables: Sequence[Table]) -> Table:
    """A copy of the tables' events, one after another, with the columns that all have."""

    def join(name: str) -> Array | Lists:
        columns = [table[name] for table in tables]
        if isinstance(columns[0], Lists):
            values = [np.asarray(lists.values)[lists.offsets[0] : lists.offsets[-1]] for lists in columns]
            return Lists(np.concatenate(values), _end_to_end([lists.offsets for lists in columns]))
        if name in labels:
            places = [np.array([*map(labels[name].index, table.labels.get(name, ())), -1]) for table in tables]
            columns = [own[codes].astype(codes.dtype) for own, codes in zip(places, columns, strict=True)]
        return np.concatenate(columns)

    names = [name for name in tables[0] if all(name in table for table in tables)]
    labels = {
        name: tuple({word: None for table in tables for word in table.labels.get(name, ())})
        for name in tables[0].labels
    }
    events = np.concatenate([table.event_numbers for table in tables]) if tables[0].has_events else None
    offsets = _end_to_end([table.offsets for table in tables])
    joined = Table(
        {name: join(name) for name in names}, offsets[[0, -1]] if events is None else offsets, events, labels
    )
    joined.refusals = {event: cause for table in tables for event, cause in table.refusals.items()}
    joined.partial = frozenset().union(*(table.partial for table in tables))
    return joined

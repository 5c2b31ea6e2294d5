"""Columns of NumPy arrays, divided into events."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import ColumnTypeError, InputError

if TYPE_CHECKING:
    import awkward
    import pandas

Array: TypeAlias = NDArray[Any]
Integers: TypeAlias = NDArray[np.int64]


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
        self.values: Array = np.asanyarray(values)
        self.offsets = _checked_offsets(offsets, "the offsets of lists")

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> Array:
        row = range(len(self))[row]
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    def __iter__(self) -> Iterator[Array]:
        return (self.values[begin:end] for begin, end in pairwise(self.offsets.tolist()))

    def __array__(self, dtype: object = None, copy: bool | None = None) -> Array:
        """One object for each row, a view of its values. This is how pandas takes the column."""
        return np.fromiter(self, object, len(self))

    def __repr__(self) -> str:
        return f"<{len(self)} lists of {self.values.dtype}>"


class Table(dict[str, Any]):
    """A dict of equally long columns, each a NumPy array or `Lists`.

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

    def to_pandas(self) -> pandas.DataFrame:
        """A frame over the same memory. Labelled columns become categories."""
        import pandas

        named = {
            name: pandas.Categorical.from_codes(self[name], dtype=pandas.CategoricalDtype([*labels], ordered=True))
            for name, labels in self.labels.items()
            if name in self
        }
        return pandas.DataFrame({**self, **named}, copy=False)

    def to_awkward(self) -> awkward.Array:
        """A list of records for each event, over the same memory."""
        import awkward

        def lists(offsets: Integers, content: Any) -> Any:
            return awkward.contents.ListOffsetArray(awkward.index.Index64(offsets), content)

        def layout(column: Array | Lists) -> Any:
            if isinstance(column, Lists):
                return lists(column.offsets, layout(column.values))
            return awkward.contents.NumpyArray(column)

        rows = awkward.contents.RecordArray([layout(column) for column in self.values()], list(self), self.n_rows)
        return awkward.Array(lists(self.offsets, rows))

    def __repr__(self) -> str:
        refused = f", {len(self.refusals)} of them refused in whole or in part" if self.refusals else ""
        return f"<Table of {self.n_rows} rows in {self.n_events} events{refused}: {', '.join(self)}>"

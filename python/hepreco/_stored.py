"""Columns as files and other libraries hold them, before their layout is known."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np

from .table import Array, Integers, Lists, Table

BATCH_VALUES = 1 << 18  # of each column: enough to hide the cost of a call into Python


@dataclass
class Words:
    """Row i is labels[codes[i]], or is missing if that code is negative."""

    codes: Array
    labels: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.codes)


@dataclass
class Nested:
    """Row i is values[offsets[i]:offsets[i + 1]]. The offsets go from 0 to the number of values."""

    values: Column
    offsets: Integers

    def __len__(self) -> int:
        return len(self.offsets) - 1


Column: TypeAlias = Array | Words | Nested


class Store(Protocol):
    """A Parquet file, a ROOT tree, or a table in memory."""

    names: list[str]
    notes: dict[str, Any]  # empty, unless hepreco wrote it

    def empty(self, name: str) -> Column | None:
        """The column with no rows, or None if it holds neither numbers nor words."""

    def batches(self, names: Sequence[str], sorted_by: str | None) -> Iterator[dict[str, Column]]:
        """`sorted_by` is None, or a column of event numbers that the file's writer may have left out of order."""

    def close(self) -> None: ...


def depth(column: Column) -> int:
    return 1 + depth(column.values) if isinstance(column, Nested) else 0


def as_words(texts: Sequence[str]) -> Words:
    labels, codes = np.unique(np.array(texts, str), return_inverse=True)
    return Words(codes.astype(np.int32), tuple(labels.tolist()))


def as_table(columns: dict[str, Column], offsets: Integers, events: Integers | None) -> Table:
    """The columns are one list deep at most."""
    plain: dict[str, Any] = dict(columns)
    for name, column in columns.items():
        if isinstance(column, Nested):
            plain[name] = Lists(np.asarray(column.values), column.offsets)
        elif isinstance(column, Words):
            plain[name] = column.codes
    labels = {name: column.labels for name, column in columns.items() if isinstance(column, Words)}
    return Table(plain, offsets, events, labels)

"""Tables with the detector, options and conditions that they belong to."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from .table import Table

if TYPE_CHECKING:
    from .chain import Chain

Option: TypeAlias = str | float | os.PathLike[str] | Sequence[str | float | os.PathLike[str]] | None


def option_text(value: Option) -> bytes:
    if isinstance(value, list | tuple):
        return b",".join(map(option_text, value))
    if isinstance(value, bool | np.bool_):
        return b"true" if value else b"false"
    return os.fsencode(value if isinstance(value, os.PathLike) else str(value))


class Dataset(dict[str, Table]):
    """A dict of tables, as a folder of the program is. Every tool takes it with its context.

    `record` has the keys of a run.json that say how the tables were made, and `conditions` the tables that hold for
    all events.
    """

    def __init__(
        self,
        tables: Mapping[str, Table],
        chain_name: str,
        record: Mapping[str, Any] | None = None,
        conditions: Mapping[str, Table] | None = None,
    ) -> None:
        super().__init__(tables)
        self.chain_name = chain_name
        self.record = {"command": "reconstruct", "detector": "", "preset": "tuned", "options": {}, **(record or {})}
        self.conditions = dict(conditions or {})

    @property
    def detector(self) -> str:
        """A built-in detector's name, or a file's. It is empty for a `Chain` that was left its default."""
        return str(self.record["detector"])

    def chain(self, **options: Option) -> Chain:
        """A chain with this detector, these conditions, and these options unless others are given."""
        from ._source import Source

        source = Source([self], None, {**options, "all_tables": True})
        source.drop_stand_ins()
        return source.chain()

    def with_tables(self, tables: Mapping[str, Table]) -> Dataset:
        """Other tables with this context."""
        return Dataset(tables, self.chain_name, self.record, self.conditions)

    def with_option(self, key: str, value: Option) -> Dataset:
        """The same, but made with that option. The record's list of every setting then no longer holds."""
        record = {name: part for name, part in self.record.items() if name != "configuration"}
        record["options"] = dict(record["options"])
        chosen = record if key in ("detector", "preset") else record["options"]
        chosen.pop(key, None)
        if value is not None:
            chosen[key] = os.fsdecode(option_text(value))
        return Dataset(self, self.chain_name, record, self.conditions)

    def __repr__(self) -> str:
        n_events = max((table.n_events for table in self.values()), default=0)
        about = ", ".join(filter(None, [self.chain_name, self.detector, f"{n_events} event" + "s" * (n_events != 1)]))
        tables = {**self, **{f"{name} (conditions)": table for name, table in self.conditions.items()}}
        lines = [f"  {name}: {table.n_rows} rows of {', '.join(table)}" for name, table in tables.items()]
        return "\n".join([f"Dataset: {about}", *(line if len(line) < 120 else f"{line[:116]} ..." for line in lines)])

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(repr(self))

    def _repr_html_(self) -> str:
        parts = (
            f"<details><summary>{escape(n)}: {t.n_rows} rows</summary>{t._repr_html_()}</details>"
            for n, t in self.items()
        )
        return f"<p>{escape(repr(self).splitlines()[0])}</p>{''.join(parts)}"

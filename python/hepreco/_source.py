"""A hepreco_source: the events of some inputs, a chunk at a time, with their context."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from ._library import Pointer, ffi, lib, names, text
from ._native_tables import viewing_table
from ._request import Request
from .chain import Chain
from .dataset import Dataset
from .errors import InputError
from .table import Table, concatenate

Refusals = dict[int, tuple[str, bool]]  # by event: the cause, and whether only a part was lost
CONTEXT_KEYS = ("command", "detector", "preset", "options", "configuration")


class Source(Request):
    def __init__(self, inputs: Sequence[Any], chain: str | None, options: Mapping[str, Any]) -> None:
        super().__init__(inputs, chain, options)
        made = ffi.new("hepreco_source **")
        try:
            self.check(lib.hepreco_source_open(made, self.handle))
        except BaseException:
            super().close()
            raise
        self.source: Pointer = ffi.gc(made[0], partial(_close_source, (self.handle, self.formats, self.listener)))
        self._context_text, self._context = "", Dataset({}, "")

    def context(self) -> Dataset:
        """The present chunk's, with no tables."""
        described = text(lib.hepreco_source_context(self.source))
        if described != self._context_text:
            record = json.loads(described)
            known = names(partial(lib.hepreco_conditions_name, lib.hepreco_source_chain(self.source)))
            tables = {name: lib.hepreco_source_table(self.source, name.encode()) for name in known}
            conditions = {name: concatenate([viewing_table(t, None, False)]) for name, t in tables.items() if t}
            context = {key: record[key] for key in CONTEXT_KEYS if key in record}
            self._context_text, self._context = described, Dataset({}, record["chain"], context, conditions)
        return self._context

    def chunks(self) -> Iterator[None]:
        """Goes from chunk to chunk."""
        n_events, done, start = ffi.new("int64_t *"), 0, time.monotonic()
        while True:
            self.check(lib.hepreco_source_next(self.source, n_events))
            if not n_events[0]:
                return
            yield
            done += n_events[0]
            self.listener.show_progress("events", done, 0, time.monotonic() - start)

    def tables(self) -> Dataset:
        """A copy of the chunk."""
        found = names(partial(lib.hepreco_source_table_name, self.source))
        native = {name: lib.hepreco_source_table(self.source, name.encode()) for name in found}
        tables = {name: concatenate([viewing_table(table, None, True)]) for name, table in native.items()}
        return mark_refused(self.context().with_tables(tables), self.refusals())

    def refusals(self) -> Refusals:
        """What the reader, an earlier run or this one has refused of the chunk."""
        table = lib.hepreco_source_table(self.source, lib.hepreco_source_table_name(self.source, 0))
        found, is_partial = {}, ffi.new("bool *")
        for place in range(lib.hepreco_table_events(table)):
            if cause := lib.hepreco_source_refusal(self.source, place, is_partial):
                found[lib.hepreco_table_event_number(table, place)] = self.listener.plain(text(cause)), is_partial[0]
        return found

    def chain(self) -> Chain:
        """The source's own, which then keeps the source."""
        context = self.context().with_tables({})
        context.record["command"] = "reconstruct"
        return Chain._around(ffi.gc(lib.hepreco_source_chain(self.source), lambda _, kept=self: None), context)

    def close(self) -> None:
        ffi.release(self.source)
        super().close()


def _close_source(_: object, source: Pointer) -> None:
    """The first argument is what must outlive the source."""
    lib.hepreco_source_close(source)


def mark_refused(data: Dataset, refusals: Refusals) -> Dataset:
    for table in data.values():
        table.refusals = {number: cause for number, (cause, _) in refusals.items()}
        table.partial = frozenset(number for number, (_, is_partial) in refusals.items() if is_partial)
    return data


def join(chunks: Sequence[Dataset]) -> Dataset:
    first = chunks[0]
    if any(chunk.record != first.record or chunk.keys() != first.keys() for chunk in chunks):
        raise InputError("the inputs differ in their tables, detector, options or conditions: take them one at a time")
    tables: dict[str, Table] = {name: concatenate([chunk[name] for chunk in chunks]) for name in first}
    return first.with_tables(tables)

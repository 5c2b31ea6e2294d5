"""Parquet, ROOT and tables in memory, supplied to the C library as hepreco/formats.h asks."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from ._layouts import Choices, Rows
from ._library import Pointer, ffi, text
from ._native_tables import borrowing_table, viewing_table
from ._parquet import ParquetStore, write_parquet
from ._root import RootStore, write_root
from ._stored import Store
from .errors import STATUS_OF, STOPPED, Error, InputError, UsageError, error_for
from .table import Table

STARTS = {b"PAR1": "parquet", b"root\0": "root"}


def format_of(path: str) -> str | None:
    """By the content. A pipe is left unread, and a file that cannot be read to the library, which says why."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return None
    with open(path, "rb") as file:
        start = file.read(5)
    return next((name for mark, name in STARTS.items() if start.startswith(mark)), None)


def open_store(path: str, tree: str | None = None) -> Store:
    return RootStore(path, tree) if format_of(path) == "root" else ParquetStore(path)


def write_file(path: str, form: str, batches: Iterable[Table], notes: dict[str, Any], rntuple: bool) -> None:
    if form == "root":
        write_root(path, batches, notes, rntuple)
    else:
        write_parquet(path, batches, notes)


class _OpenFile:
    def __init__(self, columns: Table, batches: Callable[[list[str]], Iterator[Table]], store: Store | None) -> None:
        self.names, self.columns, self.store = list(columns), borrowing_table(columns, "the file"), store
        self._start = batches
        self._batches: Iterator[Table] | None = None
        self._batch: Pointer = None  # the library borrows it

    def read(self, wanted: Pointer) -> Pointer:
        self._batches = self._batches or self._start([name for i, name in enumerate(self.names) if wanted[i]])
        self._batch = None
        table = next(self._batches, None)
        self._batch = ffi.NULL if table is None else borrowing_table(table, "the file")
        return self._batch


class Formats:
    """`struct` is what the library takes. `failure` is an exception that it has only been told of in words."""

    def __init__(self) -> None:
        self.choices: dict[str, Choices] = {}  # by path
        self.tables: dict[str, Table] = {}  # by the path of the empty file that stands for each
        self.per_event = self.rntuple = False
        self.failure: BaseException | None = None
        self._files: dict[int, _OpenFile] = {}
        self._messages: list[Pointer] = []
        self._n_opened = 0
        self.struct = ffi.new("hepreco_formats *")
        calls: dict[str, Callable[..., None]] = {"open": self._open, "read": self._read, "write": self._write}
        self._callbacks = {name: self._guarded(name, call) for name, call in calls.items()}
        self._callbacks["close"] = ffi.callback(ffi.typeof(self.struct.close), self._close, onerror=self.keep_failure)
        for name, callback in self._callbacks.items():
            setattr(self.struct, name, callback)

    def _guarded(self, name: str, call: Callable[..., None]) -> Pointer:
        def run(*arguments: Pointer) -> int:
            try:
                call(*arguments[:-1])
                return 0
            except BaseException as error:  # pyarrow and uproot fail on a damaged file with exceptions of any kind
                status, cause = STATUS_OF[InputError], str(error).strip().partition("\n")[0] or type(error).__name__
                if isinstance(error, ImportError) or not isinstance(error, Exception):
                    self.failure = error
                if not isinstance(error, Exception):
                    status = STOPPED
                elif isinstance(error, Error | MemoryError) or name == "write":
                    status = next((n for kind, n in STATUS_OF.items() if isinstance(error, kind)), STATUS_OF[OSError])
                else:
                    cause = f"the file is damaged, cut off or of a kind that cannot be read ({cause})"
                self._messages.append(ffi.new("char[]", cause.encode(errors="replace")))
                arguments[-1][0] = self._messages[-1]
                return status

        return ffi.callback(ffi.typeof(getattr(self.struct, name)), run, error=STOPPED, onerror=self.keep_failure)

    def keep_failure(self, _: object, error: BaseException, __: object) -> None:
        """For an exception that leaves a callback, as Ctrl-C may at any line."""
        self.failure = error

    def _open(self, _: Pointer, c_path: Pointer, file: Pointer, columns: Pointer) -> None:
        path = os.fsdecode(ffi.string(c_path))
        choices = self.choices.get(path, Choices())
        if (table := self.tables.get(path)) is not None:
            opened = _OpenFile(table, lambda _: iter([table]), None)
        elif format_of(path):
            store = open_store(path, choices.tree)
            try:
                rows = Rows(store, choices)
            except BaseException:
                store.close()
                raise
            opened = _OpenFile(rows.columns, rows.batches, store)
        elif choices != Choices():
            raise UsageError("only a Parquet or ROOT file takes a tree, collections, columns or units")
        else:
            return
        self._n_opened += 1
        self._files[self._n_opened] = opened
        file[0], columns[0] = ffi.cast("void *", self._n_opened), opened.columns

    def _read(self, file: Pointer, wanted: Pointer, batch: Pointer) -> None:
        batch[0] = self._files[int(ffi.cast("uintptr_t", file))].read(wanted)

    def _close(self, file: Pointer) -> None:
        if store := self._files.pop(int(ffi.cast("uintptr_t", file))).store:
            store.close()

    def _write(
        self, _: Pointer, path: Pointer, form: Pointer, name: Pointer, record: Pointer, *source: Pointer
    ) -> None:
        give, state = source

        def batches() -> Iterator[Table]:
            batch = ffi.new("hepreco_table **")
            while not (status := give(state, batch)) and batch[0]:
                yield viewing_table(batch[0], None)
            if status:
                raise error_for(status, "its rows cannot be read back")

        tables = batches()
        first = next(tables)
        notes = {"table": text(name), "per_event": self.per_event and first.has_events, "run": json.loads(text(record))}
        write_file(os.fsdecode(ffi.string(path)), text(form), chain([first], tables), notes, self.rntuple)

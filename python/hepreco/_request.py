"""A hepreco_request, with its inputs, its notices and its failures."""

from __future__ import annotations

import json
import os
import re
import sys
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from ._formats import Formats
from ._inputs import plain_table
from ._layouts import Choices
from ._library import Pointer, chain_names, ffi, lib, show_engine_to_plugins, text
from .dataset import Dataset, option_text
from .errors import HeprecoWarning, error_for
from .table import Table

Opened = TypeVar("Opened", bound="Request")
MARKS = ("done", "refused", "partial")
REPEATED_FLAGS = ("plugin", "label", "ignore", "relative", "absolute")  # of the others, a list is one value with commas


@dataclass(frozen=True, init=False)
class File(Choices):
    """A Parquet or ROOT file whose layout is not a known one. Every tool takes it in place of a path.

    columns      the file's name for each of ours, as in {"x": "hit_gx"}. The other columns keep their names
    units        the file's unit by our name, as in {"x": "mm"}. The others must be in ours
    tree         the TTree or RNTuple, if there are several
    collections  EDM4hep's collections of hits, or the "hit" of branches such as "hit_x"
    """

    path: str = ""

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        columns: Mapping[str, str] | None = None,
        units: Mapping[str, str] | None = None,
        tree: str | None = None,
        collections: str | Sequence[str] = (),
    ) -> None:
        super().__init__(
            columns or {}, units or {}, tree, [collections] if isinstance(collections, str) else collections
        )
        object.__setattr__(self, "path", os.fspath(path))

    def __fspath__(self) -> str:
        return self.path


def is_dataset(data: object) -> bool:
    """Whether it holds tables, and not columns."""
    if not isinstance(data, Mapping) or isinstance(data, Table):
        return False
    return all(isinstance(table, Mapping) or hasattr(table, "columns") for table in data.values())


def record_text(data: Dataset, **more: object) -> str:
    """Its run.json."""
    about = {"hepreco": text(lib.hepreco_version()), "format": 1, "chain": data.chain_name, "inputs": [], "flags": {}}
    return json.dumps({**data.record, **about, **more})


def list_of_events(tables: Mapping[str, Table]) -> Table:
    table = max(tables.values(), key=lambda one: one.n_events)
    marks = np.array([(n in table.refusals) + (n in table.partial) for n in table.event_numbers.tolist()], np.uint8)
    return Table({"status": marks}, np.arange(table.n_events + 1), table.event_numbers, {"status": MARKS})


class _Listener:
    """Prints the notes and the progress, and keeps the warnings until the call has returned."""

    def __init__(self, formats: Formats, is_quiet: bool) -> None:
        self.formats, self.folder = formats, ""
        self.warnings: list[str] = []
        self._shows_progress = not is_quiet and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self._shown_at, self._line = 0.5, ""  # s: short runs show none
        self.callback = ffi.callback("hepreco_listener_fn", self._hear, error=False, onerror=formats.keep_failure)

    def plain(self, message: str) -> str:
        """The message without the folder of stand-ins."""
        if self.folder and self.folder in message:
            return message.replace(f"{self.folder}/", "").replace(".csv", "")
        return message

    def _hear(self, _: Pointer, notice: Pointer) -> bool:
        said = text(notice.text)
        if notice.kind == lib.HEPRECO_WARNING:
            self.warnings.append(self.plain(said))
        elif notice.kind == lib.HEPRECO_NOTE and not re.search("^using the |: reading ", said):
            self.end_progress()
            print(f"hepreco: {self.plain(said)}", file=sys.stderr)
        elif notice.kind == lib.HEPRECO_PROGRESS:
            self.show_progress(said, notice.done, notice.total, notice.seconds)
        return self.formats.failure is None

    def show_progress(self, counted: str, done: int, total: int, seconds: float) -> None:
        if self._shows_progress and seconds > self._shown_at + 0.2:
            self._shown_at = seconds
            self._line = f"{done}{f' of {total}' if total else ''} {counted}, {seconds:.0f} s".ljust(len(self._line))
            print(f"\r{self._line}", end="", file=sys.stderr, flush=True)

    def end_progress(self) -> None:
        if self._line:
            print("\r" + " " * len(self._line), end="\r", file=sys.stderr, flush=True)
        self._line = ""


class Request:
    """Each input is a path, a File, a dict of tables or one table.

    The library takes paths alone, so a table in memory has an empty file that stands for it, and is read where it lies.
    """

    def __init__(self, inputs: Sequence[Any], chain: str | None, options: Mapping[str, Any]) -> None:
        chain = chain or next((data.chain_name for data in inputs if isinstance(data, Dataset)), None)
        made = ffi.new("hepreco_request **")
        if status := lib.hepreco_request_create(made, chain.encode() if chain else ffi.NULL):
            raise error_for(status, f"there is no chain '{chain}'; the chains are {', '.join(chain_names())}")
        self.handle: Pointer = ffi.gc(made[0], lib.hepreco_request_destroy)
        self.formats = Formats()
        self.listener = _Listener(self.formats, bool(options.get("quiet")))
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        lib.hepreco_request_set_formats(self.handle, self.formats.struct)
        lib.hepreco_request_listen(self.handle, self.listener.callback, ffi.NULL)
        if options.get("plugin"):
            show_engine_to_plugins()
        for key, value in options.items():
            self._set(key, value)
        for place, data in enumerate(inputs, 1):
            self.check(lib.hepreco_request_add_input(self.handle, os.fsencode(self._path_of(data, place))))

    def _set(self, key: str, value: Any) -> None:
        if key in ("per_event", "rntuple"):
            setattr(self.formats, key, bool(value))
        elif isinstance(value, Mapping):
            for name, part in value.items():
                self._set(key, f"{name}={part}")
        elif key in REPEATED_FLAGS and isinstance(value, list | tuple):
            for part in value:
                self._set(key, part)
        elif value is not None:
            self.check(lib.hepreco_request_set(self.handle, key.encode(), option_text(value)))

    def _stand_in(self, path: Path, table: Table) -> str:
        if table.has_events:
            table = Table({"event": table.event_of_rows, **table}, table.offsets, table.event_numbers, table.labels)
        path.touch()
        self.formats.tables[str(path)] = table
        return path.name

    def _path_of(self, data: Any, place: int) -> str:
        if isinstance(data, File):
            self.formats.choices[data.path] = data
        if isinstance(data, str | os.PathLike):
            return str(os.fspath(data))
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="hepreco-")
        self.listener.folder = self._folder.name
        folder = Path(self._folder.name, f"argument {place}")
        folder.mkdir()
        if not is_dataset(data):
            return str(folder / self._stand_in(folder / "table.csv", plain_table(data, folder.name)))
        tables = {name: plain_table(table, name) for name, table in data.items()}
        if not isinstance(data, Dataset):
            for name, table in tables.items():
                self._stand_in(folder / f"{name}.csv", table)
            return str(folder)
        rows = {name: table.n_rows for name, table in tables.items()}
        tables |= {"events": list_of_events(tables)} if tables else {}
        files = [self._stand_in(folder / f"{n}.csv", table) for n, table in {**data.conditions, **tables}.items()]
        (folder / "run.json").write_text(record_text(data, files=files, rows=rows))
        return str(folder)

    def check(self, status: int) -> None:
        """Call it after each call on the request, on its source or on its writer."""
        while self.listener.warnings:
            warnings.warn(self.listener.warnings.pop(0), HeprecoWarning, stacklevel=4)
        if status or self.formats.failure:
            self.listener.end_progress()
            message = self.listener.plain(text(lib.hepreco_request_message(self.handle)))
            failure, self.formats.failure = self.formats.failure, None
            raise failure or error_for(status, message)

    def close(self) -> None:
        """Ends its work. Its result stays."""
        self.listener.end_progress()
        self.drop_stand_ins()

    def drop_stand_ins(self) -> None:
        self.formats.tables.clear()
        if self._folder:
            self._folder.cleanup()

    def __enter__(self: Opened) -> Opened:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

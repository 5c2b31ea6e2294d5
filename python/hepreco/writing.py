"""Tables to files."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ._formats import open_store, write_file
from ._inputs import plain_table
from ._library import chain_names, ffi, lib
from ._native_tables import borrowing_table
from ._request import Request, is_dataset, list_of_events, record_text
from ._source import Source
from .chain import Chain
from .dataset import Dataset
from .errors import UsageError
from .table import Table
from .tools import read
from .tracks import acts_summary

ENDINGS = {".csv": "csv", ".h5": "hdf5", ".hdf5": "hdf5", ".parquet": "parquet", ".pq": "parquet", ".root": "root"}
TELLING_COLUMNS = {"pt": "tracks", "sum_pt2": "vertices", "layer": "hits", "module": "hits", "amplitude": "hits"}


def _write_tables(request: Request, chunks: Iterable[Mapping[str, Table]]) -> None:
    made = ffi.new("hepreco_writer **")
    request.check(lib.hepreco_writer_open(made, request.handle, ffi.NULL))
    with ffi.gc(made[0], lib.hepreco_writer_close) as writer:
        for name, table in (item for tables in chunks for item in tables.items()):
            columns = {key: column for key, column in table.items() if key != "event"}  # the library adds that
            native = borrowing_table(Table(columns, table.offsets, table.events, table.labels), name)
            request.check(lib.hepreco_writer_add(writer, name.encode(), native))
        request.check(lib.hepreco_writer_finish(writer))


def _write_folder(datasets: Iterator[Dataset], options: dict[str, Any]) -> None:
    first = next(datasets)
    with Source([first], None, {"all_tables": True, "quiet": True}) as source:  # which completes the record
        record = source.context().record

    def chunks() -> Iterator[Mapping[str, Table]]:
        for data in chain([first], datasets):
            if data.record != first.record:
                raise UsageError("a folder holds events of one detector, with the same options and conditions")
            tables = {name: plain_table(table, name) for name, table in data.items()}
            yield {"events": list_of_events(tables), **tables}
        yield first.conditions

    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        file.write(record_text(Dataset({}, first.chain_name, record)))
        file.flush()
        with Request([], first.chain_name, {**options, "record": file.name}) as request:
            _write_tables(request, chunks())


def _is_replaceable(path: Path, name: str, table: Table) -> bool:
    """Only what an earlier call wrote of the same kind."""
    try:
        with closing(open_store(str(path))) as store:
            return store.notes.get("table") == name and store.notes.get("columns") == list(table)
    except Exception:  # of another format, or damaged
        return False


def _with_same_labels(tables: Iterable[Table]) -> Iterator[Table]:
    """A label keeps its number from one table to the next."""
    known: dict[str, tuple[str, ...]] = {}
    for table in tables:
        for name, words in table.labels.items():
            known[name] = tuple(dict.fromkeys(known.get(name, ()) + words))
            if known[name] != words:
                table[name] = np.array([known[name].index(word) for word in words], table[name].dtype)[table[name]]
        table.labels = dict(known)
        yield table


def _write_table(tables: Iterator[Table], path: Path, form: str, name: str | None, options: dict[str, Any]) -> None:
    first = next(tables)
    name = name or next((kind for column, kind in TELLING_COLUMNS.items() if column in first), "table")
    if path.exists() and not options["overwrite"] and not _is_replaceable(path, name, first):
        raise UsageError(f"{path} is there already, and is left as it is: give overwrite=True, or choose another name")
    tables = _with_same_labels(chain([first], tables))
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=path.parent) as folder:
        part = Path(folder, "table")
        if form in ("parquet", "root"):
            notes = {"table": name, "per_event": options["per_event"], "columns": list(first)}
            notes["event"] = options.get("event", "event")
            write_file(str(part), form, tables, notes, options["rntuple"])
        else:
            host = Chain(chain_names()[0])  # a writer needs a chain, and leaves out the events of its conditions
            own = "table" if first.has_events else host.conditions[0]
            with Request([], host.name, {"output": folder, "format": form}) as request:
                _write_tables(request, ({own: table} for table in tables))
            part = next(Path(folder).glob(f"{own}.*"))
        part.replace(path)


def write(
    data: Any,
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    per_event: bool = False,
    rntuple: bool = False,
    layout: str | None = None,
    name: str | None = None,
    overwrite: bool = False,
) -> None:
    """Writes a table to a file, or a Dataset to a folder with its conditions and its record.

    data       also an iterator of tables or of Datasets, such as the chunks of `read`, which are written in turn
    format     "csv", "hdf5", "parquet" or "root"; by default as a file's name ends, and CSV for a folder
    per_event  Parquet and ROOT get an entry for each event, with lists, and not an entry for each row
    rntuple    ROOT gets an RNTuple, and not a TTree
    layout     "acts" writes tracks as ACTS's track summary
    name       of a single table's tree; by default as its columns suggest
    overwrite  else a file is replaced only if this function wrote it, as Parquet or ROOT, with these columns
    """
    parts = data if isinstance(data, Iterator) and not hasattr(data, "__arrow_c_stream__") else iter([data])
    if (first := next(parts, None)) is None:
        raise UsageError(f"there is nothing to write to {path}")
    path, parts, is_many = Path(path), chain([first], parts), is_dataset(first)
    form = format or ENDINGS.get(path.suffix.lower()) or ("csv" if is_many else None)
    if form not in ENDINGS.values():
        raise UsageError(f"{path}: the format must be csv, hdf5, parquet or root, as the ending or as format=")
    if layout not in (None, "acts") or (layout and is_many):
        raise UsageError("the only layout is 'acts', which is for a table of tracks")
    if (per_event and form not in ("parquet", "root")) or (rntuple and form != "root"):
        raise UsageError("per_event is for Parquet and ROOT, and rntuple for ROOT")
    options: dict[str, Any] = {"per_event": per_event, "rntuple": rntuple}
    if is_many and path.suffix.lower() in ENDINGS:
        raise UsageError(f"{path}: a file holds one table: choose it, as in results['tracks'], or name a folder")
    if is_many:
        datasets = (part if isinstance(part, Dataset) else read(part) for part in parts)
        _write_folder(datasets, {**options, "output": path, "format": form})
        return
    tables = (plain_table(table, name or "the table") for table in parts)
    if layout:
        tables, name = (acts_summary(table) for table in tables), name or "tracksummary"
        options |= {"per_event": form in ("parquet", "root"), "event": "event_nr"}
    _write_table(tables, path, str(form), name, {**options, "overwrite": overwrite})

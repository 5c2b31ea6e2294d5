"""The program's commands as functions.

Data is a path, a `File`, a `Dataset`, a dict of tables or a single table. Keywords are the program's flags and the keys
that `hepreco options` lists, with _ for -.
"""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, overload

import numpy as np

from ._library import lib, text
from ._native_tables import viewing_table
from ._request import File, Request
from ._source import Source, join, mark_refused
from .dataset import Dataset
from .errors import InputError, RefusedError, UsageError
from .results import Comparison, Report, Result, Scores
from .table import Integers

Data: TypeAlias = Any
Place: TypeAlias = str | os.PathLike[str]
Kind = TypeVar("Kind", bound=Result)
LAYOUT_KEYS = ("columns", "units", "tree", "collections")


def _listed(data: Data, options: dict[str, Any]) -> list[Data]:
    """One input or a list of them, with the keywords of `File` taken out of the options and given to each."""
    inputs = list(data) if isinstance(data, list | tuple) else [] if data is None else [data]
    layout = {key: options.pop(key) for key in LAYOUT_KEYS if key in options}
    return [File(path, **layout) for path in inputs] if layout else inputs


def _run(kind: type[Kind], tool: str, inputs: Sequence[Data], chain: str | None, options: dict[str, Any]) -> Kind:
    with Request(inputs, chain, options) as request:
        handle = request.handle
        request.check(lib.hepreco_run_tool(handle, tool.encode()))
        found = {name: lib.hepreco_result_table(handle, name.encode()) for name in ("samples", "matches")}
        tables = {name: viewing_table(table, handle, True) for name, table in found.items() if table}
        values, said = json.loads(text(lib.hepreco_result_json(handle))), text(lib.hepreco_result_text(handle))
        return kind(values, request.listener.plain(said), tables, lib.hepreco_result_outcome(handle))


def _chunks(source: Source) -> Iterator[Dataset]:
    with source:
        for _ in source.chunks():
            yield source.tables()


def _whole(source: Source) -> Dataset:
    empty = source.context()
    return join(list(_chunks(source)) or [empty])


@overload
def read(data: Data, chain: str | None = None, *, chunk: None = None, **options: Any) -> Dataset: ...
@overload
def read(data: Data, chain: str | None = None, *, chunk: int, **options: Any) -> Iterator[Dataset]: ...
def read(data: Data, chain: str | None = None, *, chunk: int | None = None, **options: Any) -> Any:
    """Reads a file, a folder or a list of them: every table, with the truth, the detector and the conditions.

    The chain is recognised if it is not named. With `chunk`, it yields that many events at a time, so the input may be
    larger than memory. It also takes the keywords of `File`.
    """
    source = Source(_listed(data, options), chain, {**options, "all_tables": True, "chunk": chunk})
    return _whole(source) if chunk is None else _chunks(source)


@overload
def simulate(chain: str, *, output: None = None, **options: Any) -> Dataset: ...
@overload
def simulate(chain: str, *, output: Place, **options: Any) -> Result: ...
def simulate(chain: str, *, output: Place | None = None, **options: Any) -> Any:
    """Simulates `events` from `seed` with their truth and conditions, into memory or into the folder `output`."""
    if output is not None:
        return _run(Result, "simulate", [], chain, {**options, "output": output})
    return _whole(Source([], chain, options))


@overload
def reconstruct(data: Data, chain: str | None = None, *, output: None = None, **options: Any) -> Dataset: ...
@overload
def reconstruct(data: Data, chain: str | None = None, *, output: Place, **options: Any) -> Result: ...
def reconstruct(data: Data, chain: str | None = None, *, output: Place | None = None, **options: Any) -> Any:
    """Runs a chain on the data with its context, a chunk at a time, and returns the results.

    If events are refused, a RefusedError has the others. With `output` it is the program's run instead: the results go
    to that folder, in memory that does not grow, and it returns a summary. It also takes the keywords of `File`.
    """
    inputs = _listed(data, options)
    if output is not None:
        if chain is None:
            with Source(inputs, None, {**options, "quiet": True, "resume": None}) as source:
                chain = source.context().chain_name
        return _run(Result, "reconstruct", inputs, chain, {**options, "output": output})
    if options.get("outputs_on_device"):
        raise UsageError("reconstruct joins its results on the host: use a Chain for outputs_on_device")
    chunks = []
    with Source(inputs, chain, options) as source:
        for _ in source.chunks():
            source.check(lib.hepreco_source_run(source.source))
            refusals = source.refusals()
            chunks.append(mark_refused(source.chain()._take_results(), refusals))
    if not chunks:
        raise InputError("the input has no events")
    results = join(chunks) if len(chunks) > 1 else chunks[0]
    table = next(iter(results.values()))
    for number, cause in table.refusals.items():
        error = RefusedError(f"event {number} was refused: {cause}")
        error.results, error.refusals, error.partial = results, table.refusals, table.partial
        raise error
    return results


def score(results: Data, truth: Data, chain: str | None = None, **options: Any) -> Scores:
    """Efficiency, fake rate, resolutions and pulls. `truth` is a simulation, or TrackML's or ACTS's hits, or a list."""
    return _run(Scores, "score", [results, *_listed(truth, options)], chain, {**options, "samples": True})


def true_particles(results: Dataset, truth: Data, **options: Any) -> Integers:
    """For each row of results["tracks"], the number of the particle that `score` matches it with, or -1."""
    tracks, matches = results["tracks"], score(results, truth, **options).matches
    first_row = dict(zip(tracks.event_numbers.tolist(), tracks.offsets.tolist(), strict=False))
    starts = np.repeat([first_row[event] for event in matches.event_numbers.tolist()], np.diff(matches.offsets))
    particles = np.full(tracks.n_rows, -1)
    particles[starts.astype(np.int64) + matches["row"]] = matches["particle"]
    return particles


def compare(first: Data, second: Data, chain: str | None = None, **options: Any) -> Comparison:
    """What differs between two outputs. Tolerances are keywords, as in sigmas=0.05 or relative={"chi2": 0.1}."""
    return _run(Comparison, "compare", [first, second], chain, options)


def explain(data: Data, chain: str | None = None, **options: Any) -> Result:
    """Runs the chain on events with their truth, and says where each lost particle was lost."""
    return _run(Result, "explain", _listed(data, options), chain, options)


def tune(data: Data, chain: str | None = None, *, output: Place, **options: Any) -> Result:
    """Chooses cuts from events with their truth, and writes them as the detector file `output`."""
    return _run(Result, "tune", _listed(data, options), chain, {**options, "output": output})


def report(*data: Data, chain: str | None = None, output: Place | None = None, **options: Any) -> Report:
    """Draws one output or two, and then their truth, on a page of HTML, which goes to `output` if that is given."""
    result = _run(Result, "report", data, chain, {**options, "output": "-" if output is None else output})
    if output is None:
        return Report(result.text, None)
    return Report(Path(output).read_text(encoding="utf-8"), os.fspath(output))

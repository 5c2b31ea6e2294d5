"""ROOT's TTree and RNTuple, through uproot."""

import json
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from ._library import need
from ._stored import Column, Nested, Words, as_words
from .errors import InputError
from .table import Lists, Table

STEP_BYTES = 16 << 20  # of the whole tree, unpacked
TREES = ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple")


def _column(array: Any) -> Column | None:
    awkward = need("awkward", "ROOT")
    if array.fields:
        return None
    if array.layout.parameter("__array__") == "string":
        return as_words(array.tolist())
    if array.ndim > 1:
        values = _column(awkward.flatten(array))
        offsets = np.concatenate([[0], np.cumsum(awkward.num(array).to_numpy(), dtype=np.int64)])
        return None if values is None else Nested(values, offsets)
    numbers = array.to_numpy()
    if np.ma.is_masked(numbers):
        numbers = numbers.astype(float).filled(np.nan)
    return np.asarray(numbers.view(np.uint8) if numbers.dtype == bool else numbers)


def _leaves(records: Any, prefix: str = "") -> dict[str, Any]:
    """The fields that are no records, named as in "hits.x"."""
    if not records.fields:
        return {prefix[:-1]: records}
    return {
        name: leaf for field in records.fields for name, leaf in _leaves(records[field], f"{prefix}{field}.").items()
    }


def _with_labels(column: Column, labels: Sequence[str]) -> Column:
    if isinstance(column, Nested):
        return Nested(_with_labels(column.values, labels), column.offsets)
    return Words(np.asarray(column), tuple(labels))


def _choose_tree(file: Any, name: str | None) -> Any:
    trees = list({key: None for key, kind in file.classnames(cycle=False).items() if kind in TREES})
    if name is None and "events" in trees and any("metadata" in tree for tree in trees):  # as podio writes EDM4hep
        name = "events"
    if name is None and len(trees) > 1:
        raise InputError(f"it has the trees {', '.join(trees)}: choose one with tree=, or --tree")
    if not trees or (name is not None and name not in trees):
        raise InputError(f"it has no tree '{name}', only {', '.join(trees)}" if trees else "it has no TTree or RNTuple")
    return file[name or trees[0]]


class RootStore:
    def __init__(self, path: str, tree: str | None) -> None:
        uproot = need("uproot", "ROOT")
        # uproot would look for a URL or an object's name in a path.
        self._stream = open(path, "rb")  # noqa: SIM115
        file = uproot.open(self._stream, array_cache=None)
        if file.file.fEND > self._stream.seek(0, 2):
            raise InputError(f"it is cut off: it has {self._stream.tell()} of its {file.file.fEND} bytes")
        self._tree = _choose_tree(file, tree)
        self.notes: dict[str, Any] = json.loads(str(file["hepreco"])) if "hepreco" in file else {}
        self._is_ttree = isinstance(self._tree, uproot.behaviors.TTree.TTree)
        if self._is_ttree:
            self._branches = {branch.name: branch for branch in self._tree.itervalues() if not branch.branches}
            counts = [branch.count_branch for branch in self._branches.values()]
            counters = {count.name for count in counts if count is not None}
            self.names = [name for name in self._branches if name not in counters]
        else:
            self._no_entries = _leaves(need("awkward", "ROOT").Array(self._tree.to_akform()[0].length_zero_array()))
            self.names = [name for name in self._no_entries if not name.startswith("_collection")]  # ROOT's own
        self._edges = self._divide()

    def _divide(self) -> list[int]:
        """Where the batches start and end. uproot unpacks an RNTuple's cluster whole."""
        n = self._tree.num_entries
        if self._is_ttree:
            return [*range(0, n, max(STEP_BYTES * n // max(self._tree.member("fTotBytes"), 1), 1)), n]
        return [*(cluster.num_first_entry for cluster in self._tree.cluster_summaries), n]

    def _arrays(self, names: Sequence[str], start: int, stop: int) -> dict[str, Any]:
        if self._is_ttree:
            return {name: self._branches[name].array(entry_start=start, entry_stop=stop) for name in names}
        fields = _leaves(
            self._tree.arrays(filter_field=lambda field: field.path in names, entry_start=start, entry_stop=stop)
        )
        return {name: fields[name] for name in names}

    def _labelled(self, name: str, array: Any) -> Column | None:
        column, labels = _column(array), self.notes.get("labels", {}).get(name)
        return _with_labels(column, labels) if labels and column is not None else column

    def empty(self, name: str) -> Column | None:
        uproot = need("uproot", "ROOT")
        if not self._is_ttree:
            return self._labelled(name, self._no_entries[name])
        if isinstance(self._branches[name].interpretation, uproot.interpretation.identify.UnknownInterpretation):
            return None
        try:
            return self._labelled(name, self._arrays([name], 0, 0)[name])
        except (uproot.interpretation.objects.CannotBeAwkward, ValueError):  # an object that is no array
            return None

    def _steps(self, start: int, stop: int) -> Iterator[tuple[int, int]]:
        inner = self._edges[bisect_right(self._edges, start) : bisect_left(self._edges, stop)]
        return pairwise([start, *inner, stop] if start < stop else [])

    def _in_order(self, name: str) -> Iterator[tuple[int, int]]:
        """Ranges of entries in which the events' numbers rise, each as long as it can be."""
        events: list[tuple[int, int, int]] = []  # a number, and a range of entries that have it
        for start, stop in self._steps(0, self._tree.num_entries):
            numbers = self._arrays([name], start, stop)[name].to_numpy()
            edges = np.flatnonzero(np.r_[True, numbers[1:] != numbers[:-1], True])
            events += zip(numbers[edges[:-1]].tolist(), start + edges[:-1], start + edges[1:], strict=True)
        if any(a[0] > b[0] for a, b in pairwise(events)):
            events.sort()
            for a, b in pairwise(events):
                if a[0] == b[0] and a[2] != b[1]:
                    raise InputError(f"event {a[0]} comes again after another, as if files were merged")
        start = stop = 0
        for _, first, end in events:
            if first != stop:
                yield from self._steps(start, stop)
                start = first
            stop = end
        yield from self._steps(start, stop)

    def batches(self, names: Sequence[str], sorted_by: str | None) -> Iterator[dict[str, Column]]:
        for start, stop in self._in_order(sorted_by) if sorted_by else self._steps(0, self._tree.num_entries):
            columns = {name: self._labelled(name, array) for name, array in self._arrays(names, start, stop).items()}
            yield {name: column for name, column in columns.items() if column is not None}

    def close(self) -> None:
        self._stream.close()


def _branches(table: Table, per_event: bool, rntuple: bool, event: str) -> dict[str, Any]:
    awkward = need("awkward", "ROOT")
    events = table.to_awkward()
    if not per_event:
        rows = awkward.flatten(events)
        numbers = {"event": awkward.Array(table.event_of_rows)} if table.has_events else {}
        return numbers | {name: rows[name] for name in table}
    numbers = {event: awkward.Array(table.event_numbers)}
    columns = {name: events[name] for name in table if name != "event"}
    if rntuple:
        return numbers | columns
    # A TTree cannot nest lists, so a column of lists becomes its values and their counts. The rest share one counter.
    values = {name: awkward.flatten(columns[name], axis=2) for name in columns if isinstance(table[name], Lists)}
    for name in values:
        columns[f"{name}_length"] = awkward.values_astype(awkward.num(columns.pop(name), axis=2), np.int32)
    return numbers | {"rows": awkward.zip(columns)} | values


def write_root(path: str, batches: Iterable[Table], notes: dict[str, Any], rntuple: bool) -> None:
    uproot, awkward, tree = need("uproot", "ROOT"), need("awkward", "ROOT"), None
    with open(path, "w+b") as stream, uproot.recreate(stream) as file:
        for table in batches:
            branches = _branches(table, notes["per_event"], rntuple, notes.get("event", "event"))
            entries = awkward.zip(branches, depth_limit=1)
            if tree is None and rntuple:
                tree = file.mkrntuple(notes["table"], entries.layout.form)
            elif tree is None:
                types = {name: array.type.content for name, array in branches.items()}
                tree = file.mktree(
                    notes["table"], types, counter_name="{}_size".format, field_name=lambda _, name: name
                )
            if len(entries):
                tree.extend(entries if rntuple else branches)
        nests = rntuple or not notes["per_event"]
        unnested = [name for name in table if isinstance(table[name], Lists) and not nests]
        file["hepreco"] = json.dumps({**notes, "labels": table.labels, "unnested": unnested})

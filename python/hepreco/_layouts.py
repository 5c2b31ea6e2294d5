"""From a store's columns, in another project's names, units and nesting, to rows that the library knows.

ACTS's and ColliderML's tables only get the names that their CSV files have. The library does the rest, as for those.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import cast

import numpy as np

from ._event_columns import SYNONYM, rate
from ._stored import Column, Nested, Store, Words, as_table, depth
from .errors import InputError, UsageError
from .table import Integers, Table, whole_numbers

LENGTHS = {"m": 0.01, "cm": 1, "mm": 10, "um": 1e4}
IN_OUR_UNIT = {  # how many of them make one of ours
    **LENGTHS,
    **{f"{unit}2": ratio**2 for unit, ratio in LENGTHS.items()},
    **{"TeV": 1e-3, "GeV": 1, "MeV": 1e3, "keV": 1e6, "us": 1e-3, "ns": 1, "ps": 1e3},
    **{"rad": 1, "mrad": 1e3, "deg": 180 / np.pi},
}
BARCODE = {"pv": "vertex_primary", "sv": "vertex_secondary", "part": "particle", "gen": "generation"}
BARCODE = {f"particle_id_{part}": name for part, name in {**BARCODE, "subpart": "sub_particle"}.items()}
ROW_COLUMNS = ("x", "z", "pt", "id", "module")  # if one of these is no list, an entry is a row and not an event


@dataclass(frozen=True)
class Choices:
    """What a caller says about a file's layout. `hepreco.File` describes them."""

    columns: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    tree: str | None = None
    collections: Sequence[str] = ()


@dataclass(frozen=True)
class Recipe:
    """How one of our columns is made from the store's."""

    sources: tuple[str, ...]
    make: Callable[..., Column] = lambda column: column


def _each_value(change: Callable[..., Column], column: Column) -> Column:
    return Nested(_each_value(change, column.values), column.offsets) if isinstance(column, Nested) else change(column)


def _divided(recipe: Recipe, ratio: float) -> Recipe:
    def divide(values: Column) -> Column:
        if isinstance(values, Words):
            raise InputError(f"the column '{recipe.sources[0]}' holds words, which have no unit")
        return np.asarray(values, np.float64) / ratio

    return recipe if ratio == 1 else Recipe(recipe.sources, lambda *given: _each_value(divide, recipe.make(*given)))


def _join_collections(*parts: Nested) -> Column:
    events = [np.repeat(np.arange(len(part)), np.diff(part.offsets)) for part in parts]
    values = np.concatenate([np.asarray(part.values) for part in parts])
    return Nested(values[np.argsort(np.concatenate(events), kind="stable")], np.sum([p.offsets for p in parts], axis=0))


def _only_value(column: Nested) -> Column:
    if (np.diff(column.offsets) != 1).any():
        raise InputError("an entry does not have exactly one EventHeader")
    return column.values


def _nest(values: Nested, lengths: Nested) -> Column:
    ends = np.concatenate([[0], np.cumsum(np.asarray(lengths.values), dtype=np.int64)])
    return Nested(Nested(values.values, ends), lengths.offsets)


def _edm4hep_hits(names: Sequence[str], chosen: Sequence[str]) -> dict[str, Recipe]:
    """The collections of tracker hits as one table in ColliderML's names, which is in mm too."""
    placed = [name.removesuffix(".position.x") for name in names if name.endswith(".position.x")]
    found = [one for one in placed if f"{one}.eDep" in names or f"{one}.EDep" in names]  # calorimeters have `energy`
    if not found:
        return {}
    for one in set(chosen) - set(found):
        raise InputError(f"it has no collection of tracker hits '{one}', only {', '.join(found)}")
    chosen = chosen or [one for one in found if f"{one}.momentum.x" not in names] or found  # digitised, or simulated
    members = {"x": "position.x", "y": "position.y", "z": "position.z", "surface_id": "cellID"}
    recipes = {ours: Recipe(tuple(f"{c}.{m}" for c in chosen), _join_collections) for ours, m in members.items()}
    if "EventHeader.eventNumber" in names:
        recipes["event"] = Recipe(("EventHeader.eventNumber",), _only_value)
    return recipes


def _without_prefix(names: Sequence[str], chosen: Sequence[str]) -> dict[str, str]:
    """A record's fields, "hits.x", or a chosen collection's branches, "hit_x", go by their own names."""
    records = sorted({name.partition(".")[0] for name in names if "." in name})
    if len(chosen) > 1:
        raise UsageError("only EDM4hep's collections can be joined")
    if not chosen and len(records) > 1 and all("." in name or rate(name) for name in names):
        raise InputError(f"it has the collections {', '.join(records)}: choose one with collections=, or --collections")
    prefixes = [f"{chosen[0]}.", f"{chosen[0]}_"] if chosen else [f"{one}." for one in records if len(records) == 1]
    own = {name.removeprefix(prefix): name for prefix in prefixes for name in names if name.startswith(prefix)}
    if chosen and not own:
        raise InputError(f"it has no collection '{chosen[0]}'; its columns are {', '.join(names)}")
    return {name: name for name in names if name not in own.values() and (not chosen or rate(name))} | own


def _known_names(names: Mapping[str, str]) -> dict[str, str]:
    if {"tx", "barcode_particle"} <= names.keys():  # ACTS's simulated hits
        return {ours: f"barcode_{theirs}" for ours, theirs in BARCODE.items()}
    if {"px", "q", *BARCODE.values()} <= names.keys() and "particle_id" not in names:  # its particles
        return BARCODE
    if {"px", "vx", "charge", "particle_id", "vertex_primary"} <= names.keys():  # ColliderML's
        return {"q": "charge", "particle_id_pv": "vertex_primary"}
    return {}


def _recipes(store: Store, choices: Choices) -> dict[str, Recipe]:
    if not choices.columns and (hits := _edm4hep_hits(store.names, choices.collections)):
        return hits
    names = _without_prefix(store.names, choices.collections) if choices.collections or not choices.columns else {}
    names = names or {name: name for name in store.names}
    renamed = {**_known_names(names), **choices.columns}
    for theirs in renamed.values():
        if theirs not in names:
            raise InputError(f"the column '{theirs}' is missing; the file has {', '.join(names)}")
    recipes = {name: Recipe((source,)) for name, source in names.items() if name not in renamed.values()}
    recipes |= {ours: Recipe((names[theirs],)) for ours, theirs in renamed.items()}
    for name in store.notes.get("unnested", ()):
        recipes[name] = Recipe((name, *recipes.pop(f"{name}_length").sources), _nest)
    if {"surface_id", "true_x"} <= recipes.keys():  # or ColliderML's hits would be taken for ACTS's measurements
        recipes.pop("measurement_id", None)

    ratios = {}
    for name, unit in choices.units.items():
        if unit not in IN_OUR_UNIT or name not in recipes:
            cause = f"the units are {', '.join(IN_OUR_UNIT)}" if name in recipes else "there is no such column"
            raise UsageError(f"'{name}' cannot be in '{unit}': {cause}")
        ratios[name] = IN_OUR_UNIT[unit]
    is_described = choices.columns or choices.units
    if is_described and {*"xyz"} <= recipes.keys() and not {"layer", "module"} & {*map(str.lower, recipes)}:
        # The library finds the layers of ColliderML's hits, which are in mm, from their positions.
        recipes = {name: recipes[name] for name in recipes if name in {*"xyz", "particle_id"} or rate(name)}
        recipes["surface_id"] = Recipe(recipes["x"].sources, partial(_each_value, partial(np.zeros_like, dtype="u1")))
        ratios = {axis: ratios.get(axis, 1) / IN_OUR_UNIT["mm"] for axis in "xyz"}
    return {name: _divided(recipe, ratios.get(name, 1)) for name, recipe in recipes.items()}


def _event_column(names: Sequence[str]) -> str | None:
    best = max(map(rate, names), default=0)
    found = [name for name in names if rate(name) == best >= SYNONYM]
    if len(found) > 1:
        raise InputError(f"both '{found[0]}' and '{found[1]}' could number the events: map one to 'event'")
    return found[0] if found else None


def _repeat(column: Column, counts: Integers) -> Column:
    if isinstance(column, Words):
        return Words(np.repeat(column.codes, counts), column.labels)
    return np.repeat(np.asarray(column), counts)


class Rows:
    """A store's rows in our names. A batch has event numbers if the store has an entry for each event."""

    def __init__(self, store: Store, choices: Choices) -> None:
        self._store, self._recipes = store, _recipes(store, choices)
        sources = {name: store.empty(name) for recipe in self._recipes.values() for name in recipe.sources}
        empty = {
            name: recipe.make(*(sources[source] for source in recipe.sources))
            for name, recipe in self._recipes.items()
            if all(sources[source] is not None for source in recipe.sources)
        }
        lists = [name for name, column in empty.items() if depth(column)]
        is_flat = len(lists) < 2 or any(name in empty and name not in lists for name in ROW_COLUMNS)
        self._per_event = store.notes.get("per_event", not is_flat)
        empty = {name: column for name, column in empty.items() if _is_usable(column, self._per_event)}
        self._lists = [name for name in lists if name in empty]
        if self._per_event and choices.columns:
            for name in self._of_other_tables(choices):
                self._lists.remove(name)
                del empty[name]
        event = _event_column(list(empty))
        self._is_numbered = self._per_event and event not in self._lists
        self._event = event if self._is_numbered else None
        is_of_acts = event == "event_id" and ("geometry_id" in empty or {"px", "q"} <= empty.keys())
        self._sorted_by = event if is_of_acts and event in store.names else None  # its threads write in any order
        self.columns = self._rows({name: empty[name] for name in empty}, list(empty), 0, has_rows=False)

    def _of_other_tables(self, choices: Choices) -> list[str]:
        """The lists that are not mapped, and whose first entries are not as long as a mapped one's."""
        sources = {name: self._recipes[name].sources[0] for name in self._lists}
        mapped = [name for name in choices.columns if name in sources]
        first = next(self._store.batches(list(sources.values()), None), {}) if mapped else {}
        offsets = {name: cast(Nested, first[source]).offsets for name, source in sources.items() if first}
        return [
            name for name in offsets if name not in mapped and not np.array_equal(offsets[name], offsets[mapped[0]])
        ]

    def _rows(self, columns: dict[str, Column], wanted: Sequence[str], n_before: int, has_rows: bool = True) -> Table:
        if not self._per_event:
            n_rows = len(next(iter(columns.values()))) if columns else 0
            return as_table({name: columns[name] for name in wanted}, np.array([0, n_rows]), None)
        lists = {name: column for name, column in columns.items() if isinstance(column, Nested)}
        first, offsets = next((name, column.offsets) for name, column in lists.items())
        for name, column in lists.items():
            if not np.array_equal(column.offsets, offsets):
                entry = n_before + np.flatnonzero(column.offsets != offsets)[0] - 1
                raise InputError(
                    f"'{name}' and '{first}' have lists of different lengths in entry {entry}, so they are not of one "
                    "table: choose it with collections= or columns="
                )
        rows = {n: lists[n].values if n in lists else _repeat(columns[n], np.diff(offsets)) for n in wanted}
        if not self._is_numbered:
            return as_table(rows, np.array([0, offsets[-1]]), None)
        if self._event is None or not has_rows:
            return as_table(rows, offsets, n_before + np.arange(len(offsets) - 1))
        return as_table(rows, offsets, whole_numbers(np.asarray(columns[self._event]), f"the column '{self._event}'"))

    def batches(self, wanted: Sequence[str]) -> Iterator[Table]:
        needed = [*wanted, *([self._event] if self._event else [])]
        if not needed or (self._per_event and not set(needed) & set(self._lists)):  # for the number of rows
            needed += (self._lists if self._per_event else list(self.columns))[:1]
        recipes = {name: self._recipes[name] for name in needed}
        sources = list({source: None for recipe in recipes.values() for source in recipe.sources})
        n_entries = 0
        for batch in self._store.batches(sources, self._sorted_by) if sources else ():
            columns = {name: one.make(*(batch[source] for source in one.sources)) for name, one in recipes.items()}
            yield self._rows(columns, wanted, n_entries)
            n_entries += len(batch[sources[0]])


def _is_usable(column: Column, per_event: bool) -> bool:
    """A row holds a number, a word or a list of numbers."""
    row = column.values if per_event and isinstance(column, Nested) else column
    return not isinstance(row, Nested) or isinstance(row.values, np.ndarray)

"""Which of a caller's columns, or which level of its index, tells the events apart."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ._library import lib
from .errors import InputError

RUN, HINT, SYNONYM = 1, 2, 3  # as hepreco_rate_event_name has them


def rate(name: str) -> int:
    return int(lib.hepreco_rate_event_name(name.encode(errors="replace")))


def index_levels(data: Any) -> dict[str, Any]:
    """The named levels of a DataFrame's index, which count as columns."""
    names = getattr(data.index, "names", ()) if hasattr(data, "columns") and hasattr(data, "index") else ()
    return {str(name): data.index.get_level_values(place) for place, name in enumerate(names) if name is not None}


def find_event_column(names: list[str]) -> str | None:
    best = max(names, key=rate, default="")
    if rate(best) >= SYNONYM:
        return best
    return "entry" if "entry" in names and "subentry" in names else None  # as uproot and Awkward number them


def find_constants(names: list[str], event: str | None) -> list[str]:
    """The other columns that could tell events apart. The library checks that they do not change within one."""
    kinds = {RUN, HINT} if event is None else {RUN, rate(event)} - {0}
    return [name for name in names if name != event and rate(name) in kinds]


def as_numbers(column: Any) -> Any:
    """Equal numbers for equal values, whatever their type."""
    array = np.asarray(column)
    if array.dtype.kind in "iu" and array.dtype.isnative:
        return np.ascontiguousarray(array)
    return np.unique(array if array.dtype.kind == "f" else array.astype(str), return_inverse=True)[1]


def check_index(data: Any, columns: Mapping[str, Any], name: str) -> None:
    """For a DataFrame with no event column: fails if its index looks like that of several events."""
    if not hasattr(data, "columns") or not hasattr(getattr(data, "index", None), "nlevels"):
        return
    index = data.index
    others = [place for place, level in enumerate(index.names) if str(level).strip().lower() not in columns]
    remedy = "call it 'event' if it numbers the events, or use reset_index(drop=True) if the rows are one event"
    for place in others:
        if place < index.nlevels - 1 and index.get_level_values(place).nunique() > 1:
            raise InputError(f"{name}: level {place} of the index divides the rows into groups: {remedy}")
    if len(others) == index.nlevels and not index.is_unique:
        raise InputError(
            f"{name}: the index has repeats, as if events were joined: add a column 'event', "
            "or use reset_index(drop=True) if the rows are one event"
        )

"""What belongs to a track: its hits, and its row in ACTS's summary."""

from itertools import product
from typing import Any

import numpy as np

from . import _tracks
from ._inputs import plain_table
from .errors import InputError
from .table import Integers, Table

MM_PER_CM = 10
ACTS_PARAMETERS = ("eLOC0", "eLOC1", "ePHI", "eTHETA", "eQOP", "eT")


def hit_numbers(hits: Table) -> Integers:
    """The numbers by which tracks name the hits."""
    for name in ("hit", "cluster"):
        if name in hits:
            return np.asarray(hits[name], np.int64)
    return np.arange(hits.n_rows) - np.repeat(hits.offsets[:-1], np.diff(hits.offsets))


def rows_of_hits(hits: Table, tracks: Table) -> Integers:
    """The row in `hits` of each value of tracks["hits"]."""
    lists, numbers = tracks["hits"], hit_numbers(hits)
    place_of = {event: place for place, event in enumerate(hits.event_numbers.tolist())}
    places = np.array([place_of.get(event, -1) for event in tracks.event_numbers.tolist()], np.int64)
    named = np.asarray(lists.values, np.int64)[lists.offsets[0] : lists.offsets[-1]]
    wanted = (np.repeat(places, np.diff(lists.offsets[tracks.offsets])) << 32) + named
    keys = (np.repeat(np.arange(hits.n_events), np.diff(hits.offsets)) << 32) + numbers
    order = np.argsort(keys, kind="stable")
    rows = np.append(order, -1)[np.searchsorted(keys, wanted, sorter=order)]
    for value in np.flatnonzero((rows < 0) | (np.append(keys, 0)[rows] != wanted))[:1]:
        event = np.repeat(tracks.event_of_rows, np.diff(lists.offsets))[value]
        raise InputError(f"a track of event {event} has the hit {named[value]}, which the hits lack")
    return np.asarray(rows)


def hit_tracks(hits: Any, tracks: Any) -> Integers:
    """For each row of the hits, the row of its track in `tracks`, or -1. A shared hit has the first of its tracks."""
    hits, tracks = plain_table(hits, "hits"), plain_table(tracks, "tracks")
    rows, first = np.unique(rows_of_hits(hits, tracks), return_index=True)
    found = np.full(hits.n_rows, -1)
    found[rows] = np.repeat(np.arange(tracks.n_rows), np.diff(tracks["hits"].offsets))[first]
    return found


def acts_summary(tracks: Table) -> Table:
    """The tracks in the columns, units and signs of ACTS's track summary. Time is not measured, and is 0."""
    if tracks.parameters != tuple(_tracks.AT_BEAM):
        raise InputError("ACTS's track summary needs parameters at the beam line, which these tracks do not have")
    phi, tip, q_over_pt, cot, z = (np.asarray(tracks[name], float) for name in tracks.parameters)
    sin = 1 / np.hypot(1, cot)
    values = [-MM_PER_CM * tip, MM_PER_CM * z, phi, np.arctan2(1, cot), q_over_pt * sin, np.zeros_like(z)]
    jacobian = np.zeros((tracks.n_rows, 6, 5))
    jacobian[:, 0, 1], jacobian[:, 1, 4], jacobian[:, 2, 0] = -MM_PER_CM, MM_PER_CM, 1
    jacobian[:, 3, 3], jacobian[:, 4, 2], jacobian[:, 4, 3] = -(sin**2), sin, -q_over_pt * cot * sin**3
    covariance = jacobian @ tracks.covariance @ jacobian.transpose(0, 2, 1)

    n_hits = np.asarray(tracks["n_hits"], np.uint32)
    freedom = 2 * n_hits - 5
    columns = {"track_nr": np.asarray(tracks["track"], np.uint32), "nMeasurements": n_hits, "NDF": freedom}
    reals = {"chi2Sum": np.asarray(tracks["chi2"]) * freedom}
    reals |= {f"{name}_fit": value for name, value in zip(ACTS_PARAMETERS, values, strict=True)}
    reals |= {f"err_{name}_fit": np.sqrt(covariance[:, i, i]) for i, name in enumerate(ACTS_PARAMETERS)}
    reals |= {f"cov_{a}_{b}": covariance[:, i, j] for (i, a), (j, b) in product(enumerate(ACTS_PARAMETERS), repeat=2)}
    columns["hasFittedParams"] = (np.asarray(tracks["pt"]) > 0).view(np.uint8)
    return Table(
        columns | {name: real.astype(np.float32) for name, real in reals.items()}, tracks.offsets, tracks.events
    )

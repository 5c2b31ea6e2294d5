"""A track's momentum and covariance, from the columns that a chain writes."""

from collections.abc import Mapping
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import InputError

AT_BEAM = {"phi": "phi", "tip": "tip", "q_over_pt": "q", "cot_theta": "cot", "zip": "zip"}  # and its name after cov_
AT_FIRST_HIT = ("in_y", "in_z", "in_snp", "in_tgl", "in_qpt")


def momentum(tracks: Mapping[str, Any], name: str) -> NDArray[Any]:
    angle, function = {"px": ("phi", np.cos), "py": ("phi", np.sin), "pz": ("eta", np.sinh)}[name]
    return np.asarray(np.asarray(tracks["pt"]) * function(np.asarray(tracks[angle])))


def parameters(tracks: Mapping[str, Any]) -> tuple[str, ...]:
    if all(f"var_{name}" in tracks for name in AT_BEAM):
        return tuple(AT_BEAM)
    if all(f"in_c{place}" in tracks for place in range(15)):
        return AT_FIRST_HIT
    raise InputError(f"this table has no covariance of tracks; its columns are {', '.join(tracks)}")


def covariance(tracks: Mapping[str, Any]) -> NDArray[Any]:
    """A fit that treats the circle and the line apart writes no column for what it leaves 0."""
    names = parameters(tracks)
    matrices = np.zeros((len(tracks[names[0]]), 5, 5))
    for i, j in combinations_with_replacement(range(5), 2):
        if names == AT_FIRST_HIT:
            column = f"in_c{j * (j + 1) // 2 + i}"
        else:
            column = f"var_{names[i]}" if i == j else f"cov_{AT_BEAM[names[i]]}_{AT_BEAM[names[j]]}"
        matrices[:, i, j] = matrices[:, j, i] = np.asarray(tracks.get(column, 0))
    return matrices

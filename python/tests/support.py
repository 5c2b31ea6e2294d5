"""The program, its files, and exact comparisons of tables."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hepreco
from hepreco._prefix import PREFIX

TOP = Path(__file__).parents[2]
DATA = Path(os.environ.get("HEPRECO_DATA", TOP.parent / "shared/data"))
needs_data = pytest.mark.skipif(not (DATA / "acts/odd").exists(), reason=f"there is no {DATA}")


def _run(command, arguments, status):
    done = subprocess.run([*command, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


def program(*arguments, status=0):
    """The C program, which starts faster."""
    return _run([PREFIX / "bin/hepreco"], arguments, status)


def python_program(*arguments, status=0):
    return _run([sys.executable, "-m", "hepreco"], arguments, status)


def read_csv(path):
    return pd.read_csv(path, float_precision="round_trip")


def assert_same(table, other):
    assert list(table) == list(other)
    assert table.n_rows > 0
    np.testing.assert_array_equal(table.offsets, other.offsets)
    for name, column in table.items():
        if isinstance(column, hepreco.Lists):
            np.testing.assert_array_equal(column.offsets, other[name].offsets, name)
            np.testing.assert_array_equal(column.values, other[name].values, name)
        else:
            assert column.tobytes() == other[name].tobytes(), name


def assert_as_written(table, csv):
    assert set(table) == set(csv.columns)
    assert table.n_rows == len(csv) > 0
    for name, column in table.items():
        if isinstance(column, hepreco.Lists):
            assert [" ".join(map(str, row)) for row in column] == csv[name].fillna("").astype(str).tolist()
        elif name in table.labels:
            assert [table.labels[name][value] for value in column] == csv[name].tolist()
        else:
            np.testing.assert_array_equal(column, csv[name].to_numpy(column.dtype), name)

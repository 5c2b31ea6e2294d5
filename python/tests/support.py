"""The program, its files, and exact comparisons of tables."""

import subprocess
import sys

import numpy as np
import pandas as pd

import hepreco


def program(*arguments):
    subprocess.run([sys.executable, "-m", "hepreco", *map(str, arguments), "--quiet"], check=True)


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

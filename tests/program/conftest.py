import os
import shutil
from pathlib import Path

import pytest
from program import SMALL, hepreco, read_rows, write_rows


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path):
    os.chdir(tmp_path)


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """A folder of small events for each chain, and beside it in NAME-out what one plain run makes of them."""
    folders = {}
    for name, (chain, *options) in SMALL.items():
        folder = folders[name] = tmp_path_factory.mktemp(name) / "sim"
        hepreco("simulate", chain, *options, "-o", folder)
        hepreco(chain, folder, "-o", f"{folder}-out")
    return folders


@pytest.fixture(scope="session")
def has_hdf5():
    if hepreco("pixel", "--events", 0, "--format", "hdf5", status=None).returncode:
        pytest.skip("built without HDF5")


@pytest.fixture
def mixed(simulated):
    """Small events, with a large one as event 3."""
    hepreco("simulate", "pixel", "--events", 4, "--set", "pileup=100", "-o", "large")
    header, *small = read_rows(simulated["pixel"] / "hits.csv")
    rows = [row for row in small if row[0] != "3"] + [row for row in read_rows("large/hits.csv") if row[0] == "3"]
    write_rows("mixed.csv", [header, *sorted(rows, key=lambda row: int(row[0]))])
    return "mixed.csv"


@pytest.fixture
def large_raw(simulated, has_hdf5):
    """The words that convert 24 MB of raw data to HDF5, which is enough for its chunks to stay where they are."""
    shutil.copytree(simulated["raw"], "raw")
    events = Path("raw/raw.bin").read_bytes()
    Path("raw/raw.bin").write_bytes(events * (24_000_000 // len(events)))
    return ["pixel", "raw", "--stop-after", "raw", "--format", "hdf5"]

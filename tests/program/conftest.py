import os

import pytest
from program import SMALL, hepreco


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

"""Files of released versions open whole, and their columns stay where they were. Never write these files again."""

import gzip

import pytest
from program import INPUT_TABLE, TOP, hepreco, read_rows, report_of

KEPT = TOP / "tests/compatibility/0.1.0"
RESULT = {"pixel": "tracks", "its": "tracks", "ecal": "hits"}


@pytest.mark.parametrize("chain", RESULT)
def test_csv_and_its_record(chain):
    old = KEPT / chain
    hepreco(chain, old / f"{INPUT_TABLE[chain]}.csv.gz", "-o", "out")
    hepreco("compare", old, "out", "--stage", RESULT[chain], "--relative", 1e-3, "--absolute", 1e-4)
    hepreco(chain, old / "run.json", "-o", "repeated")
    (kept,) = old.glob(f"{RESULT[chain]}.csv*")
    with (gzip.open if kept.suffix == ".gz" else open)(kept, "rt") as file:
        header = file.readline().strip().split(",")
    new_header, *rows = read_rows(f"repeated/{RESULT[chain]}.csv")
    assert new_header[: len(header)] == header and len(rows) > 5


def test_a_dump_of_the_tracker():
    old = KEPT.with_name("0.2.0") / "tracker"
    header = read_rows(old / "tracks.csv")[0]
    for source, out in (old / "hits.csv.gz", "out"), (old / "run.json", "repeated"):
        hepreco("tracker", source, "-o", out)
        new_header, *rows = read_rows(f"{out}/tracks.csv")
        assert new_header[: len(header)] == header and len(rows) > 5


@pytest.mark.parametrize("version, chain", [("0.1.0", "pixel"), ("0.2.0", "tracker")])
def test_hdf5(has_hdf5, version, chain):
    old = KEPT.with_name(version)
    (stage,) = report_of("compare", old / "tracks.h5", old / chain / "tracks.csv")["stages"]
    assert stage["identical"] and stage["matched"] > 5 and not stage["only_in_b"]
    assert report_of(chain, "--repeat", old / "tracks.h5")["rows"]["tracks"] > 5


def test_a_detector_from_tune():
    assert report_of("pixel", "--detector", KEPT / "tuned.json", "--events", 2)["scores"]["efficiency"] > 0.9

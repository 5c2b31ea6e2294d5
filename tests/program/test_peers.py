"""Each preset that follows a peer, against that peer's results on the events of tests/peers."""

import csv
import gzip
import math

import pytest
from program import TOP, hepreco

PEERS = TOP / "tests/peers"


def rows_of(path):
    with (gzip.open if str(path).endswith(".gz") else open)(path, "rt") as file:
        return list(csv.DictReader(file))


def pair_tracks(ours, theirs, least):
    ours, theirs = ({row["hits"]: row for row in rows_of(path)} for path in (ours, theirs))
    common = ours.keys() & theirs.keys()
    assert len(theirs) > 300
    assert len(common) >= least * len(theirs)
    assert len(ours) - len(common) <= (1 - least) * len(theirs)
    return [(ours[hits], theirs[hits]) for hits in common]


def is_within_errors(ours, theirs):
    differences = {
        "phi": math.remainder(float(ours["phi"]) - float(theirs["phi"]), math.tau),
        "tip": float(ours["tip"]) - float(theirs["tip"]),
        "zip": float(ours["zip"]) - float(theirs["zip"]),
        "cot_theta": float(ours["cot_theta"]) - math.sinh(float(theirs["eta"])),
        "q_over_pt": float(ours["q_over_pt"]) - int(theirs["charge"]) / float(theirs["pt"]),
    }
    return all(abs(value) <= 0.05 * math.sqrt(float(ours[f"var_{name}"])) for name, value in differences.items())


@pytest.mark.parametrize(
    ("preset", "least"), [("reference", 0.999), ("cmssw-2024", 0.999), ("cmssw-2024-triplets", 0.995)]
)
def test_pixel(preset, least):
    hepreco("pixel", PEERS / "pixel/hits.csv.gz", "--preset", preset, "-o", "out")
    pairs = pair_tracks("out/tracks.csv", PEERS / f"pixel/{preset}-tracks.csv.gz", least)
    assert sum(is_within_errors(*pair) for pair in pairs) >= least * len(pairs)
    ours, theirs = (
        sorted(float(row["z"]) for row in rows_of(path))
        for path in ("out/vertices.csv", PEERS / f"pixel/{preset}-vertices.csv.gz")
    )
    assert ours == pytest.approx(theirs, abs=1e-3)


@pytest.mark.parametrize("preset", ["reference", "o2-2025"])
def test_its(preset):
    inputs = [PEERS / "its/clusters.csv.gz", "--vertices", PEERS / "its/true-vertices.csv.gz"]
    hepreco("its", *inputs, "--preset", preset, "-o", "out")
    # Whole frames must reach 98.5%. On these 700 tracks that share has a statistical error of 0.5 points.
    pairs = pair_tracks("out/tracks.csv", PEERS / f"its/{preset}-tracks.csv.gz", 0.975)
    close = [
        ours["charge"] == theirs["charge"] and abs(float(ours["pt"]) / float(theirs["pt"]) - 1) < 0.01
        for ours, theirs in pairs
    ]
    assert sum(close) >= 0.985 * len(pairs)


def test_ecal():
    hepreco("ecal", PEERS / "ecal/digis.csv.gz", "--conditions", PEERS / "ecal", "--preset", "reference", "-o", "out")
    ours, theirs = rows_of("out/hits.csv"), rows_of(PEERS / "ecal/reference-hits.csv.gz")
    assert [row["id"] for row in ours] == [row["id"] for row in theirs]
    for name, tolerance in {
        "amplitude": {"rel": 1e-3, "abs": 0.01},
        "time": {"abs": 0.05},
        "flags": {"abs": 0},
    }.items():
        same = sum(
            float(a[name]) == pytest.approx(float(b[name]), **tolerance) for a, b in zip(ours, theirs, strict=True)
        )
        assert same >= 0.995 * len(theirs), name

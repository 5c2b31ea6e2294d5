"""The errors of the tracker's tracks and vertices mean what they say, in crowded events."""

import csv
import itertools
import math
from collections import Counter, defaultdict

import pytest
from program import hepreco, report_of

EVENTS, TRACK_EVENTS = 8, 3


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("errors")
    hepreco("simulate", "tracker", "--events", EVENTS, "--set", "pileup=200", "-o", folder / "sim")
    hepreco("tracker", folder / "sim", "-o", folder / "out")
    return folder


def records(path, events=EVENTS):
    with open(path, newline="") as file:
        yield from itertools.takewhile(lambda row: int(row["event"]) < events, csv.DictReader(file))


def assert_unit_width(pulls, label):
    """The width that holds 68%. Its own error is 1 / sqrt(n)."""
    assert len(pulls) > 500, label
    assert 0.9 < sorted(map(abs, pulls))[int(0.6827 * len(pulls))] < 1.1, label


def tracks_from_the_beam(run):
    """Each with the particle that made most of its hits, whatever its mass and however many hits are wrong."""
    owner = {(hit["event"], hit["hit"]): hit["particle"] for hit in records(run / "sim/hits.csv", TRACK_EVENTS)}
    particles = {(one["event"], one["particle"]): one for one in records(run / "sim/particles.csv", TRACK_EVENTS)}
    for track in records(run / "out/tracks.csv", TRACK_EVENTS):
        [(particle, n)] = Counter(owner[track["event"], hit] for hit in track["hits"].split()).most_common(1)
        if particle != "-1" and 2 * n > int(track["n_hits"]):
            true = {key: float(value) for key, value in particles[track["event"], particle].items()}
            if math.hypot(true["vx"], true["vy"]) < 0.01:
                yield track, true


def test_the_pulls_of_tracks_in_bins_of_pt_and_eta(run):
    pulls = defaultdict(list)
    for track, true in tracks_from_the_beam(run):
        sine, cosine, slope = math.sin(true["phi"]), math.cos(true["phi"]), math.sinh(true["eta"])
        expected = {
            "phi": true["phi"],
            "tip": true["vx"] * sine - true["vy"] * cosine,
            "zip": true["vz"] - slope * (true["vx"] * cosine + true["vy"] * sine),
            "cot_theta": slope,
            "q_over_pt": true["charge"] / true["pt"],
        }
        place = (true["pt"] > 0.3) + (true["pt"] > 1), int(abs(true["eta"]))
        for name, value in expected.items():
            pulls[name, place].append((float(track[name]) - value) / math.sqrt(float(track[f"var_{name}"])))
    assert len(pulls) == 5 * 3 * 4
    for label, values in pulls.items():
        assert_unit_width(values, label)


def test_the_pulls_of_small_and_large_vertices(run):
    collisions, pulls = defaultdict(list), defaultdict(list)
    for true in records(run / "sim/vertices.csv"):
        collisions[true["event"]].append(true)
    for vertex in records(run / "out/vertices.csv"):
        true = min(collisions[vertex["event"]], key=lambda one, z=float(vertex["z"]): abs(float(one["z"]) - z))
        for axis in "xyz":
            pull = (float(vertex[axis]) - float(true[axis])) / math.sqrt(float(vertex[f"var_{axis}"]))
            pulls[axis, int(vertex["n_tracks"]) > 45].append(pull)
    assert len(pulls) == 3 * 2
    for label, values in pulls.items():
        assert_unit_width(values, label)


def test_no_fit_diverges(run):
    tracks = list(records(run / "out/tracks.csv"))
    assert all(math.isfinite(float(track[name])) for track in tracks for name in ("chi2", "pt", "phi", "var_zip"))
    assert 0 < sum(track["n_fitted_hits"] != track["n_hits"] for track in tracks) < 0.002 * len(tracks)


def test_score_agrees(run):
    found = report_of("score", run / "out", run / "sim")
    assert found["score"] > 0.96 and found["fake_rate"] < 0.01 and found["vertex_efficiency"] > 0.65
    for name in ("phi", "tip", "zip", "cot_theta", "q_over_pt", "vertex_x", "vertex_y", "vertex_z"):
        assert 0.9 < found[f"pull_{name}"] < 1.1, name

"""The physics of the pixel chain's default, and what its presets keep."""

import bisect
import csv
import json
import math
import random
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from program import hepreco, report_of, shared

PULLS = ["pull_phi", "pull_tip", "pull_q_over_pt", "pull_cot_theta", "pull_zip"]
PT_EDGES = [0.3, 0.5, 0.7, 0.9, 2]


def records(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def write_records(path, rows):
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0].keys(), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    """Simulates a detector's events, once."""
    top = tmp_path_factory.mktemp("events")

    def of(detector):
        if not (top / detector).exists():
            number = {"phase1": 16, "hion": 2, "phase2": 1, "trackml": 2}[detector]
            hepreco("simulate", "pixel", "--detector", detector, "--events", number, "-o", top / detector)
        return top / detector

    return of


def scores(hits, truth, *options, output="out"):
    hepreco("pixel", hits, *options, "-o", output)
    return report_of("score", "pixel", output, truth)


def test_phase1_is_efficient_and_pure_and_its_errors_are_true(events):
    found = scores(events("phase1"), events("phase1"))
    assert found["efficiency"] >= 0.965 and found["fake_rate"] <= 0.06
    assert found["chi2_failures"] <= 0.03 and found["chi2_failures_all"] <= 0.03
    for charge in (-1, 1):
        found = report_of("score", "pixel", "out", events("phase1"), "--set", f"score_charge={charge}")
        assert all(0.9 <= found[pull] <= 1.1 for pull in PULLS), found


def test_the_pulls_hold_on_the_tilted_modules_of_the_discs(events):
    hits = records(events("phase1") / "hits.csv")
    forward = {(hit["event"], hit["particle"]) for hit in hits if int(hit["layer"]) > 3}
    write_records("hits.csv", [hit for hit in hits if (hit["event"], hit["particle"]) in forward])
    hepreco("pixel", "hits.csv", "-o", "out")
    for charge in (-1, 1):
        found = report_of("score", "pixel", "out", events("phase1"), "--set", f"score_charge={charge}")
        assert all(0.9 <= found[pull] <= 1.1 for pull in PULLS), found


def test_phase1_on_events_of_another_simulation():
    found = scores(shared("pixel/hits.csv.gz"), shared("pixel"), "--modules", shared("pixel/modules.csv.gz"))
    assert found["efficiency"] >= 0.965 and found["fake_rate"] <= 0.06
    assert all(0.9 <= found[pull] <= 1.1 for pull in PULLS), found


def test_misaligned_modules_cost_little_and_less_when_declared(events):
    generator = random.Random(1)
    shifts = defaultdict(lambda: [generator.gauss(0, 0.005) for _ in "xyz"])
    hits = records(events("phase1") / "hits.csv")
    for hit in hits:
        hit.update({axis: float(hit[axis]) + shift for axis, shift in zip("xyz", shifts[hit["module"]], strict=True)})
    write_records("hits.csv", hits)
    assert scores("hits.csv", events("phase1"))["efficiency"] > 0.85
    assert scores("hits.csv", events("phase1"), "--set", "alignment_error=0.005", output="told")["efficiency"] > 0.96


def found_particles(output, owner):
    found = set()
    for track in records(Path(output) / "tracks.csv"):
        hits = track["hits"].split()
        particle, n = Counter(owner[track["event"], hit] for hit in hits).most_common(1)[0]
        if n > 0.75 * len(hits):
            found.add((track["event"], particle))
    return found


@pytest.mark.parametrize("detector", ["phase1", "hion", "phase2", "trackml"])
def test_the_default_is_as_efficient_as_reference_at_any_pt(events, detector):
    folder = events(detector)
    hits = records(folder / "hits.csv")
    owner = {(hit["event"], hit["hit"]): hit["particle"] for hit in hits}
    n_layers = Counter(key[:2] for key in {(hit["event"], hit["particle"], hit["layer"]) for hit in hits})
    bins = defaultdict(set)
    for particle in records(folder / "particles.csv"):
        key = particle["event"], particle["particle"]
        if n_layers[key] >= 3 and math.hypot(float(particle["vx"]), float(particle["vy"])) < 0.1:
            bins[bisect.bisect(PT_EDGES, float(particle["pt"]))].add(key)
    found = {}
    for preset in ("tuned", "reference"):
        hepreco("pixel", folder, "--detector", detector, "--preset", preset, "-o", preset)
        found[preset] = found_particles(preset, owner)
    for number, low in enumerate(PT_EDGES, 1):
        lost = len(bins[number] & found["reference"]) - len(bins[number] & found["tuned"])
        assert bins[number] and lost <= 0.01 * len(bins[number]), f"from {low} GeV"


def test_a_heavy_ion_collision_is_vertex_0_among_few(events):
    hepreco("pixel", events("hion"), "--detector", "hion", "-o", "out")
    for collision in records(events("hion") / "vertices.csv"):
        found = [vertex for vertex in records("out/vertices.csv") if vertex["event"] == collision["event"]]
        assert 1 <= len(found) <= 5 and abs(float(found[0]["z"]) - float(collision["z"])) < 0.01


def test_stiff_tracks_keep_their_direction():
    """Their hits' errors exceed the sagitta, so the first and the last step often turn against the circle."""
    generator, hits = random.Random(2), []
    for event in range(300):
        for layer, r in enumerate([2.9, 6.8, 10.9, 16]):
            y = r * r / 2e5 + generator.gauss(0, 0.0008)
            hits.append({"event": event, "layer": layer, "x": r, "y": y, "z": r * math.sinh(1)})
    write_records("hits.csv", hits)
    wrong = {}
    for preset in ("tuned", "cmssw-2024", "reference"):
        hepreco("pixel", "hits.csv", "--preset", preset, "--set", "keep_rejected=true", "-o", preset)
        tracks = [track for track in records(f"{preset}/tracks.csv") if float(track["pt"]) > 0]
        assert len(tracks) > 250
        wrong[preset] = sum(abs(float(track["eta"]) - 1) > 0.01 for track in tracks)
    assert wrong["tuned"] == wrong["cmssw-2024"] == 0 < wrong["reference"]


@pytest.mark.parametrize("preset, z", [("tuned", 2), ("cmssw-2024", 2), ("reference", -3)])
def test_one_hard_track_does_not_choose_vertex_0(preset, z):
    hepreco("pixel", shared("cases/one-hard-track.csv"), "--preset", preset, "-o", "out")
    assert float(records("out/vertices.csv")[0]["z"]) == pytest.approx(z, abs=0.01)


@pytest.mark.parametrize("options, least", [((), 2000), (("--set", "min_hits=4"), 200)])
def test_tracks_are_found_behind_a_dead_first_layer(events, options, least):
    write_records("hits.csv", [hit for hit in records(events("phase1") / "hits.csv") if hit["layer"] != "0"])
    assert scores("hits.csv", events("phase1"), *options)["fake_rate"] < 0.2
    assert len(records("out/tracks.csv")) > least


def test_two_hits_in_a_layer_count_as_one_layer(events):
    hepreco("pixel", events("phase1"), "--events", 2, "--preset", "cmssw-2024-triplets", "-o", "out")
    layer = {(hit["event"], hit["hit"]): hit["layer"] for hit in records(events("phase1") / "hits.csv")}
    tracks = records("out/tracks.csv")
    assert any(track["n_layers"] != track["n_hits"] for track in tracks)
    for track in tracks:
        assert int(track["n_layers"]) == len({layer[track["event"], hit] for hit in track["hits"].split()})
        assert track["vertex"] == "-1" or (int(track["n_layers"]) > 3 and track["quality"] == "high_purity")


@pytest.mark.parametrize("preset", ["tuned", "reference"])
def test_a_file_overrides_the_detector_and_preset_that_it_is_based_on(events, preset):
    Path("own.json").write_text(json.dumps({"based_on": "hion", "settings": {"hard_pt": 2, "min_pt": 1.5}}))
    hepreco("pixel", events("hion"), "--events", 1, "--detector", "own.json", "--preset", preset, "-o", "file")
    flags = ["--set", "hard_pt=2", "--set", "min_pt=1.5"]
    hepreco("pixel", events("hion"), "--events", 1, "--detector", "hion", "--preset", preset, *flags, "-o", "flags")
    assert records("file/tracks.csv") == records("flags/tracks.csv") != []

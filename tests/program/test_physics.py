"""What the presets promise, from the program's own scores."""

import shutil
import struct
from pathlib import Path

import pytest
from program import TOP, hepreco, read_rows, report_of, shared, write_rows

PULLS = ["pull_phi", "pull_tip", "pull_q_over_pt", "pull_cot_theta", "pull_zip"]


def scores(hits, truth, *options):
    hepreco("pixel", hits, *options, "-o", "out")
    return report_of("score", "pixel", "out", truth)


@pytest.mark.parametrize("event", ["event000021000", "event000021001"])
@pytest.mark.parametrize("preset, limits", [("reference", (0.93, 0.05, 0.03)), ("tuned", (0.97, 0.02, 0.01))])
def test_trackml(event, preset, limits):
    hits = shared(f"trackml/{event}-hits.csv.gz")
    found = scores(hits, hits, "--preset", preset)
    assert found["efficiency"] >= limits[0] and found["fake_rate"] <= limits[1] and found["duplicate_rate"] <= limits[2]


def test_trackml_cells_cluster_into_its_hits():
    rows = report_of("pixel", shared("trackml/event000021000-cells.csv.gz"), "--stop-after", "hits")["rows"]
    assert rows["hits"] == pytest.approx(66114, rel=0.005)


def test_tuned_beats_the_peer_on_phase1():
    folder = shared("pixel")
    peer = report_of("score", "pixel", folder / "peer_tracks.csv.gz", folder)
    found = scores(folder / "hits.csv.gz", folder, "--preset", "tuned")
    assert found["efficiency"] >= peer["efficiency"] and found["fake_rate"] <= peer["fake_rate"] / 3
    assert all(0.8 < found[pull] < 1.2 for pull in PULLS), found


def test_tuned_beats_reference_on_generated_events():
    plain, tuned = (report_of("pixel", "--events", 6, "--preset", name)["scores"] for name in ("reference", "tuned"))
    assert tuned["efficiency"] >= plain["efficiency"] > 0.9 and tuned["fake_rate"] <= plain["fake_rate"] / 3


def test_the_cms_folder_passes_its_counts():
    assert "1 of 1 events pass" in hepreco("pixel", shared("pixel/cms"), "--validate").stderr


def test_validation_names_the_event_whose_count_is_off(simulated):
    assert "7 of 7 events pass" in hepreco("pixel", simulated["raw"], "--validate").stderr
    shutil.copytree(simulated["raw"], "raw")
    counts = list(struct.unpack("<7I", Path("raw/tracks.bin").read_bytes()))
    counts[3] += 2 + counts[3] // 10
    Path("raw/tracks.bin").write_bytes(struct.pack("<7I", *counts))
    said = hepreco("pixel", "raw", "--validate", status=1).stderr
    assert "event 3 fails" in said and "6 of 7 events pass" in said
    hepreco("pixel", simulated["raw"], "--validate", "--set", "hard_pt=2", status=1)


@pytest.mark.parametrize("detector", ["phase2", "hion"])
def test_the_largest_events_are_whole_in_2_gb(detector):
    found = report_of(
        "pixel",
        "--detector",
        detector,
        "--events",
        1,
        "--dump",
        "hits",
        "--max-memory",
        "2G",
        "--set",
        "score_layers=4",
    )
    assert found["rows"]["hits"] > 65535 and found["scores"]["efficiency"] > 0.8


def test_acts_hits_are_read_in_centimetres():
    source = shared("acts/event000000000-hits.csv")
    hepreco("pixel", source, "--dump", "hits", "-o", "out")
    (names, *given), (header, *hits) = read_rows(source), read_rows("out/hits.csv")
    expected = [float(row[names.index("tx")]) / 10 for row in given]
    assert [float(hit[header.index("x")]) for hit in hits] == pytest.approx(expected)


def test_acts_space_points_give_the_tracks_of_their_hits():
    hepreco("simulate", "pixel", "--detector", "trackml", "--events", 1, "--set", "pileup=5", "-o", "sim")
    header, *hits = read_rows("sim/hits.csv")
    points = [["measurement_id", "geometry_id", "x", "y", "z", "var_r", "var_z"]]
    for i, hit in enumerate(hits):
        points.append([i, 0, *(10 * float(hit[header.index(name)]) for name in "xyz"), 0, 0])
    write_rows("event000000000-spacepoint.csv", points)
    hepreco("pixel", "event000000000-spacepoint.csv", "--detector", "trackml", "-o", "out")
    assert report_of("score", "out", "sim")["efficiency"] > 0.9


def test_ecal_resolutions_are_the_peers():
    folder = shared("ecal")
    hepreco("ecal", folder / "digis.csv.gz", "--conditions", folder, "-o", "out")
    ours, peer = (
        report_of("score", "ecal", hits, folder / "truth.csv.gz") for hits in ("out", folder / "peer_hits.csv.gz")
    )
    keys = [key for key in peer if "amplitude_resolution" in key]
    assert len(keys) == 10 and all(ours[key] == pytest.approx(peer[key], rel=0.01) for key in keys)


def test_the_scores_say_what_they_count():
    hits = shared("trackml/event000021000-hits.csv.gz")
    hepreco("pixel", hits, "-o", "out")
    said = hepreco("score", "out", hits).stdout
    assert "Only pixel hits count" in said and "pT above 0.9 GeV" in said and "4 pixel layers" in said
    assert "above 2 GeV" in report_of("score", "out", hits, "--set", "score_pt=2")["cuts"]["efficiency"]


def scaled(source, name, columns, factor):
    """A copy of an output as "wrong", with some columns of one table multiplied."""
    shutil.copytree(source, "wrong")
    header, *rows = read_rows(f"wrong/{name}.csv")
    rows = [
        [float(text) * factor if key in columns else text for key, text in zip(header, row, strict=True)]
        for row in rows
    ]
    write_rows(f"wrong/{name}.csv", [header, *rows])
    return "wrong"


@pytest.mark.parametrize("chain", ["pixel", "its"])
def test_a_wrong_momentum_scale_shows_in_the_resolution(simulated, chain):
    found = report_of("score", scaled(f"{simulated[chain]}-out", "tracks", ["pt"], 2.24), simulated[chain])
    assert found["pt_bias"] == pytest.approx(1.24, abs=0.04) and 1.2 < found["pt_resolution"] < 1.4
    assert chain == "its" or (found["chi2_failures"] > 0.9 and found["pull_q_over_pt"] > 5)


def test_a_wrong_gain_shows_in_the_response(simulated):
    found = report_of("score", scaled(f"{simulated['ecal']}-out", "hits", ["amplitude"], 1.5), simulated["ecal"])
    assert (found["eb_response"], found["eb_relative_resolution"]) == pytest.approx((1.5, 0.5), abs=0.01)


def test_pulls_are_not_clipped(simulated):
    out = f"{simulated['pixel']}-out"
    right, wrong = (
        report_of("score", name, simulated["pixel"]) for name in (out, scaled(out, "tracks", ["var_zip"], 1e-6))
    )
    assert wrong["pull_zip"] == pytest.approx(1000 * right["pull_zip"], rel=0.02)


def test_the_chi2_test_uses_the_correlations(simulated):
    out = f"{simulated['pixel']}-out"
    right, wrong = (
        report_of("score", name, simulated["pixel"]) for name in (out, scaled(out, "tracks", ["cov_cot_zip"], -1))
    )
    assert right["chi2_failures"] < 0.15 < wrong["chi2_failures"] and right["pull_zip"] == wrong["pull_zip"]


def test_a_collision_that_is_split_into_many_vertices_is_not_found():
    found = report_of("pixel", "--detector", "hion", "--events", 1, "--preset", "reference")
    assert found["rows"]["vertices"] > 100 and found["scores"]["spurious_vertices"] > 0.99
    assert found["scores"]["vertex_efficiency"] == found["scores"]["hard_vertex"] == 0


def test_its_tracks_without_a_momentum_are_scored_compared_and_reported(simulated):
    out = f"{simulated['its']}-out"
    blind = scaled(out, "tracks", ["pt"], float("nan"))
    right, found = (report_of("score", name, simulated["its"]) for name in (out, blind))
    assert found["efficiency"] == right["efficiency"] and found["pull_z"] == right["pull_z"]
    assert found["pt_resolution"] is found["pt_bias"] is found["pull_q_over_pt"] is None
    hepreco("compare", blind, blind, "--sigmas", 0.05)
    hepreco("compare", blind, out, "--sigmas", 0.05, status=1)
    plots = report_of("report", blind, simulated["its"])["runs"][0]["plots"]
    assert "rate/fake_rate/eta" in plots and "resolution/pt/pt" not in plots


@pytest.mark.parametrize(
    "options, for_score",
    [
        ([], []),
        (["--preset", "reference"], []),
        (["--set", "max_tip=0.012345678"], []),
        (["--efficiency", 1], ["--set", "score_pt=0.3"]),
    ],
)
def test_what_tune_writes_gives_the_score_that_it_printed(simulated, options, for_score):
    said = report_of("tune", simulated["pixel"], *options, *for_score, "-o", "tuned.json")["after"]
    hepreco("pixel", simulated["pixel"], "--detector", "tuned.json", "-o", "out")
    found = report_of("score", "out", simulated["pixel"], *for_score)
    assert said == {key: found[key] for key in said}


def test_explain_measures_hits_from_the_beam_spot():
    hepreco("simulate", "pixel", "--events", 2, "--set", "pileup=10", "--set", "beam_x=0.2", "-o", "sim")
    shutil.copytree("sim", "global")
    header, *rows = read_rows("sim/hits.csv")
    for row in rows:
        row[header.index("x")] = float(row[header.index("x")]) + 0.2
    write_rows("global/hits.csv", [row[: header.index("beam_x")] for row in (header, *rows)])
    near, far = (report_of("explain", name, "--set", "hard_pt=1.5", "--summary") for name in ("sim", "global"))
    assert near == far and max(far["causes"], key=lambda cause: cause["lost"])["cut"] == "hard_pt"


def test_tune_replaces_only_its_own_files(simulated):
    shutil.copy(TOP / "examples/new_pixels.json", "mine.json")
    hepreco("tune", simulated["pixel"], "-o", "mine.json", status=2)
    assert Path("mine.json").read_bytes() == (TOP / "examples/new_pixels.json").read_bytes()
    for _ in range(2):
        hepreco("tune", simulated["pixel"], "-o", "tuned.json")
    hepreco("tune", simulated["pixel"], "--detector", "tuned.json", "-o", "tuned.json", status=2)


def test_tune_learns_a_new_detector():
    new = TOP / "examples/new_pixels.json"
    hepreco("tune", "--detector", new, "--events", 6, "--efficiency", 0.95, "-o", "tuned.json")
    found = report_of("pixel", "--detector", "tuned.json", "--events", 6, "--seed", 2)["scores"]
    assert found["efficiency"] > 0.93 and found["fake_rate"] < 0.1

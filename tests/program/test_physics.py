"""What the presets promise, from the program's own scores."""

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


def test_a_simulated_raw_folder_passes_its_counts(simulated):
    assert "7 of 7 events pass" in hepreco("pixel", simulated["raw"], "--validate").stderr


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


def test_tune_learns_a_new_detector():
    new = TOP / "examples/new_pixels.json"
    hepreco("tune", "--detector", new, "--events", 6, "--efficiency", 0.95, "-o", "tuned.json")
    found = report_of("pixel", "--detector", "tuned.json", "--events", 6, "--seed", 2)["scores"]
    assert found["efficiency"] > 0.93 and found["fake_rate"] < 0.1

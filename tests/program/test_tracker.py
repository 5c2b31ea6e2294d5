"""The tracker, on simulated events and on those of TrackML and ACTS."""

import csv
import itertools
import json
import math
from pathlib import Path

import pytest
from program import TOP, hepreco, read_rows, report_of, shared, tables, write_rows

INVENTED = TOP / "examples/small_tracker.json"


@pytest.fixture(scope="module")
def sim(tmp_path_factory):
    """Three small events, and beside them in sim-out what a plain run makes of them."""
    folder = tmp_path_factory.mktemp("tracker") / "sim"
    hepreco("simulate", "tracker", "--events", 3, "--set", "pileup=12", "-o", folder)
    hepreco("tracker", folder, "-o", f"{folder}-out", "--threads", 1)
    return folder


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def scores_of_simulation(*options, pileup=15, events=2):
    hepreco("simulate", "tracker", "--events", events, "--set", f"pileup={pileup}", *options, "-o", "sim")
    hepreco("tracker", "sim", "-o", "out")
    return report_of("score", "out", "sim")


def assert_same_results(folder, other):
    for name in ("tracks.csv", "vertices.csv"):
        assert tables(folder)[name] == tables(other)[name], name


def test_a_short_beam_region_does_no_harm():
    assert scores_of_simulation("--set", "beam_length=0.5", pileup=200, events=1)["score"] > 0.96


def test_an_invented_detector_needs_no_tuning():
    assert scores_of_simulation("--detector", INVENTED, pileup=50, events=1)["score"] > 0.9


@pytest.mark.parametrize("field", [2, -2])
def test_a_uniform_field_of_either_sign(field):
    found = scores_of_simulation("--set", f"field={field}")
    assert found["score"] > 0.95 and 0.85 < found["pull_q_over_pt"] < 1.15


def test_with_no_field_pt_is_not_measured():
    assert scores_of_simulation("--set", "field=0")["score"] > 0.9
    for track in rows_of("out/tracks.csv"):
        assert math.isnan(float(track["pt"])) and track["charge"] == "0" and math.isfinite(float(track["phi"]))


def write_map(path, kind, top=310):
    """A field that falls along z and has no divergence, as a table in cm or as ACTS's text in mm."""
    heights, across = range(-top, top + 1, 10), (-110, 0, 110)
    if kind == "rz":
        points = [(r, z, r * z / 2e5, 2 - z * z / 2e5) for r in (0, 55, 110) for z in heights]
        return write_rows(path, [("r", "z", "br", "bz"), *points])
    lines = [
        f"{10 * x} {10 * y} {10 * z}\t{x * z / 2e5} {y * z / 2e5} {2 - z * z / 2e5}\n"
        for x, y, z in itertools.product(across, across, heights)
    ]
    return Path(path).write_text("% x y z Bx By Bz\n" + "".join(lines))


def test_both_kinds_of_map_give_the_same_field():
    write_map("rz.csv", "rz")
    write_map("xyz.txt", "xyz")
    assert scores_of_simulation("--field-map", "rz.csv")["score"] > 0.95  # the folder hands the map on
    hepreco("tracker", "sim/hits.csv", "--field-map", "xyz.txt", "-o", "other")
    assert 0.85 < report_of("score", "other", "sim")["pull_q_over_pt"] < 1.15


def test_the_field_that_is_asked_for_replaces_the_folders():
    write_map("rz.csv", "rz")
    uniform, mapped = ["--set", "field=2"], ["--field-map", "rz.csv"]
    for name, made, asked in (("first", uniform, mapped), ("second", mapped, uniform)):
        hepreco("simulate", "tracker", "--events", 1, "--set", "pileup=3", *made, "-o", name)
        Path("bare.csv").write_bytes(Path(name, "hits.csv").read_bytes())
        hepreco("tracker", "bare.csv", *asked, "-o", "wanted")
        hepreco("tracker", name, *asked, "--stop-after", "seeds", "-o", "dump")
        hepreco("tracker", "dump", "-o", "out")
        assert_same_results("out", "wanted")
    assert "both a map and" in hepreco("tracker", "first", *uniform, *mapped, status=2).stderr


def test_a_map_must_cover_the_detector(sim):
    write_map("short.txt", "xyz", top=200)
    message = hepreco("tracker", sim, "--field-map", "short.txt", status=2).stderr
    assert "short.txt: the map does not cover the detector" in message and "-200 to 200" in message


def test_a_bad_value_in_a_map_is_named_by_its_line(sim):
    write_map("map.csv", "rz")
    rows = read_rows("map.csv")
    rows[7][3] = 20000
    write_rows("map.csv", rows)
    assert "map.csv, line 8: bz is not a field" in hepreco("tracker", sim, "--field-map", "map.csv", status=2).stderr


def test_layers_that_cross_are_named():
    description = json.loads(INVENTED.read_text())
    description["layers"][2]["positions"][0] = 20
    Path("crossed.json").write_text(json.dumps(description))
    message = hepreco("tracker", "--detector", "crossed.json", status=2).stderr
    assert "cannot be ordered" in message and "r = 2.5" in message and "z = -20" in message


@pytest.mark.parametrize("column, value, cause", [("x", "400", "on no layer"), ("hit", "0", "appears twice")])
def test_a_bad_hit_refuses_its_event_alone(sim, column, value, cause):
    header, *rows = read_rows(sim / "hits.csv")
    place = [row[0] for row in rows].index("1") + 5
    rows[place][header.index(column)] = value
    write_rows("bad.csv", [header, *rows])
    message = hepreco("tracker", "bad.csv", "-o", "out", status=3).stderr
    assert cause in message and f"line {place + 2}" in message
    assert rows_of("out/tracks.csv") == [row for row in rows_of(f"{sim}-out/tracks.csv") if row["event"] != "1"]


def test_a_wrong_volume_is_named_and_changes_nothing(sim):
    rows = [["hit_id", "x", "y", "z", "volume_id", "layer_id"]]
    for hit in rows_of(sim / "hits.csv"):
        x, y, z = (10 * float(hit[axis]) for axis in "xyz")
        if hit["event"] == "0" and math.hypot(x, y) < 200 and abs(z) < 500:
            rows.append([hit["hit"], x, y, z, 8, 2 + 2 * sum(math.hypot(x, y) > r for r in (50, 95, 145))])
    write_rows("right.csv", rows)
    rows[20][4] = 99
    write_rows("wrong.csv", rows)
    assert "volume_id" not in hepreco("tracker", "right.csv", "-o", "right").stderr
    assert "wrong.csv, line 21: this hit has volume_id 99" in hepreco("tracker", "wrong.csv", "-o", "wrong").stderr
    assert_same_results("wrong", "right")


def test_the_printed_detector_is_the_built_in_one(sim):
    assert "hepreco detector tracker trackml" in hepreco("detector", "trackml").stderr
    assert [line.split()[0] for line in hepreco("detector", "tracker").stdout.splitlines()[::2]] == ["odd", "trackml"]
    assert json.loads(hepreco("detector", "ecal").stdout)["name"] == "ecal"
    Path("mine.json").write_text(hepreco("detector", "tracker", "trackml").stdout)
    hepreco("tracker", sim, "--detector", "mine.json", "-o", "out")
    assert_same_results("out", f"{sim}-out")


@pytest.mark.parametrize("options", [("--threads", 3), ("--batch", 3), ("--threads", 16)])
def test_one_answer(sim, options):
    hepreco("tracker", sim, *options, "-o", "out")
    assert_same_results("out", f"{sim}-out")


@pytest.mark.parametrize("stage", ["seeds", "candidates", "tuples"])
def test_a_run_goes_on_from_a_dump(sim, stage):
    hepreco("tracker", sim, "--stop-after", stage, "-o", "dump")
    hepreco("tracker", "dump", "-o", "out")
    assert_same_results("out", f"{sim}-out")


def test_vertices_from_given_tracks(sim):
    hepreco("tracker", f"{sim}-out/tracks.csv", "-o", "out")
    assert tables("out")["vertices.csv"] == tables(f"{sim}-out")["vertices.csv"]


def test_a_hit_has_its_own_errors(sim):
    header, *rows = read_rows(sim / "hits.csv")
    write_rows("vague.csv", [[*header, "var_z"], *([*row, 0.01] for row in rows)])
    hepreco("tracker", "vague.csv", "-o", "out")
    central = [row for row in rows_of("out/tracks.csv") if abs(float(row["eta"])) < 0.5]
    assert central and min(float(row["var_zip"]) for row in central) > 0.02**2


def test_the_submission_has_each_hit_once(sim):
    hepreco("tracker", sim, "-o", "out", "--submission", "mine.csv")
    given = {(row["event_id"], row["hit_id"]): int(row["track_id"]) for row in rows_of("mine.csv")}
    wanted = {(row["event"], row["hit"]): 0 for row in rows_of(sim / "hits.csv")}
    for track in rows_of("out/tracks.csv"):
        wanted.update(((track["event"], hit), int(track["track"]) + 1) for hit in track["hits"].split())
    assert given == wanted and len(rows_of("mine.csv")) == len(wanted)


def test_explain_accounts_for_every_loss(sim):
    found, explained = report_of("score", f"{sim}-out", sim), report_of("explain", sim, "--summary")
    assert explained["found"] / explained["studied"] == pytest.approx(found["efficiency"])
    assert sum(cause["lost"] for cause in explained["causes"]) == explained["studied"] - explained["found"] > 0


def test_tune_mends_a_strict_round(sim):
    rounds = [{"seeds": "234|123", "min_pt": 0.14, "min_likelihood": 45}]
    Path("strict.json").write_text(json.dumps({"chain": "tracker", "based_on": "trackml", "rounds": rounds}))
    tuned = report_of("tune", "tracker", sim, "--detector", "strict.json", "-o", "tuned.json")
    assert tuned["after"]["score"] > tuned["before"]["score"] + 0.02
    hepreco("tracker", sim, "--detector", "tuned.json", "-o", "out")
    assert report_of("score", "out", sim)["score"] == pytest.approx(tuned["after"]["score"], abs=1e-4)


def test_tune_refuses_inputs_with_different_fields():
    for field in (2, 3):
        hepreco("simulate", "tracker", "--events", 1, "--set", "pileup=2", "--set", f"field={field}", "-o", f"b{field}")
    assert "tune on one kind" in hepreco("tune", "tracker", "b2", "b3", "-o", "tuned.json", status=2).stderr
    assert not Path("tuned.json").exists()


def test_report(sim):
    hepreco("report", f"{sim}-out", sim, "-o", "report.html")
    assert "vertex_z" in Path("report.html").read_text()


@pytest.mark.parametrize("event, least", [("000000001", 0.96), ("000021000", 0.97), ("000021001", 0.97)])
def test_trackml(event, least):
    hits = shared(f"trackml/event{event}-hits.csv.gz")
    hepreco("tracker", hits, "-o", "out")
    found = report_of("score", "out", hits)
    assert found["score"] >= least and found["fake_rate"] <= 0.012


def test_odd_muons():
    files = sorted(shared("acts/odd").glob("*-hits.csv.gz"))
    hepreco("tracker", *files, "--detector", "odd", "-o", "out")
    found = report_of("score", "out", *files)
    assert found["complete"] >= 0.995 and found["fake_rate"] == 0 and found["pt_within_5"] >= 0.95

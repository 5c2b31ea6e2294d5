"""The files of TrackML and ACTS, made from our simulation of their detector, and the public ones where they are."""

import math
import os
import shutil

import pytest
from program import hepreco, read_rows, report_of, shared, tables, write_rows

PARTS = [f"particle_id_{part}" for part in ("pv", "sv", "part", "gen", "subpart")]


def records(path):
    header, *rows = read_rows(path)
    return [dict(zip(header, row, strict=True)) for row in rows]


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    """Two events' hits and particles."""
    folder = tmp_path_factory.mktemp("trackml") / "sim"
    hepreco("simulate", "pixel", "--detector", "trackml", "--events", 2, "--set", "pileup=3", "-o", folder)
    hits, particles = records(folder / "hits.csv"), records(folder / "particles.csv")
    return [[[row for row in rows if row["event"] == event] for rows in (hits, particles)] for event in "01"]


def mm(row, names="xyz"):
    return [10 * float(row[name]) for name in names]


def barcode(row, scale):
    """With a scale of 2^16, ids differ only in bits that the one number of earlier ACTS lacks."""
    return [0] * 5 if row["particle"] == "-1" else [1, 0, (int(row["particle"]) + 1) * scale, 0, 0]


def particle_row(row, scale):
    pt, eta, phi = (float(row[name]) for name in ("pt", "eta", "phi"))
    momentum = [pt * math.cos(phi), pt * math.sin(phi), pt * math.sinh(eta)]
    return [*barcode(row, scale), *mm(row, ("vx", "vy", "vz")), *momentum, row["charge"]]


def write_acts(folder, events, scale=1, prefix="event00{}-"):
    os.mkdir(folder)
    for number, (hits, particles) in enumerate(events):
        start = f"{folder}/{prefix.format(number)}"
        rows = [[*barcode(hit, scale), hit["layer"], *mm(hit)] for hit in hits]
        write_rows(f"{start}hits.csv", [[*PARTS, "geometry_id", "tx", "ty", "tz"], *rows])
        rows = [particle_row(particle, scale) for particle in particles]
        write_rows(f"{start}particles.csv", [[*PARTS, "vx", "vy", "vz", "px", "py", "pz", "q"], *rows])


def scores(folder):
    hepreco("pixel", folder, "-o", f"{folder}-out")
    return report_of("score", f"{folder}-out", folder)


def test_folders_with_any_names_and_wide_ids_score_alike(events):
    write_acts("plain", events)
    write_acts("wide", events, scale=1 << 16, prefix="run7_{}_")
    found = scores("plain")
    assert found["events"] == 2 and found["efficiency"] > 0.8
    assert scores("wide") == found


def test_space_points_come_first_and_bring_their_variances(events):
    write_acts("acts", events)
    for number, (hits, _) in enumerate(events):
        rows = [[i + 5, hit["layer"], *mm(hit), 4e-4, 9e-4] for i, hit in enumerate(hits)]
        header = ["measurement_id", "geometry_id", "x", "y", "z", "var_r", "var_z"]
        write_rows(f"acts/event00{number}-spacepoint.csv", [header, *rows[::-1]])
    assert "space points" in hepreco("pixel", "acts", "--dump", "all", "-o", "dump").stderr
    hit = records("dump/hits.csv")[0]
    assert [float(hit["var_r"]), float(hit["var_z"])] == pytest.approx([4e-6, 9e-6])
    by_position = scores("acts")
    assert by_position["efficiency"] > 0.8
    for number, (hits, _) in enumerate(events):
        rows = [[i + 5, i] for i in range(len(hits))]
        write_rows(f"acts/event00{number}-measurement-simhit-map.csv", [["measurement_id", "hit_id"], *rows])
    assert report_of("score", "acts-out", "acts") == by_position


@pytest.mark.parametrize(
    "header",
    [
        "event,geometry_id,tx,ty,tz",
        "event_id,geometry_id,x,y,z",
        "event_id,surface_id,x,y,z",
        "event_id,measurement_id,global_x,global_y,global_z",
    ],
)
def test_each_layout_keeps_its_events_apart(events, header):
    write_acts("acts", events)
    hepreco("pixel", "acts", "-o", "apart")
    rows = [[number, i, *mm(hit)] for number, (hits, _) in enumerate(events) for i, hit in enumerate(hits)]
    write_rows("both.csv", [header.split(","), *rows])
    hepreco("pixel", "both.csv", "-o", "out")
    assert tables("out") == tables("apart")


def test_a_bad_module_refuses_one_event_of_a_folder():
    os.mkdir("events")
    for number, module in enumerate([1, 999, 1]):
        header = ["hit_id", "x", "y", "z", "volume_id", "layer_id", "module_id"]
        write_rows(f"events/event{number}-hits.csv", [header, [1, 32, 0, 0, 8, 2, module]])
    assert "event1-hits.csv, line 2" in hepreco("pixel", "events", "-o", "out", status=3).stderr
    assert [row["status"] for row in records("out/events.csv")] == ["done", "refused", "done"]


def test_the_public_open_data_detector():
    assert "space points" in hepreco("pixel", shared("acts/odd"), "-o", "out").stderr
    found = report_of("score", "out", shared("acts/odd"))
    assert found["events"] == 10 and found["efficiency"] > 0.8


def test_public_truth_under_other_names():
    for kind in ("hits", "truth", "particles"):
        shutil.copy(shared(f"trackml/event000000001-{kind}.csv.gz"), f"mine-{kind}.csv.gz")
    hepreco("pixel", "mine-hits.csv.gz", "-o", "out")
    assert report_of("score", "out", "mine-truth.csv.gz")["efficiency"] > 0.8


@pytest.mark.parametrize("name, events", [("acts-two-events", "000111"), ("acts-old-hits", "000")])
def test_public_cases(name, events):
    hepreco("pixel", shared(f"cases/{name}.csv"), "-o", "out")
    assert "".join(track["event"] for track in records("out/tracks.csv")) == events

"""`hepreco compare`."""

import json
import math
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from program import PROGRAM, hepreco, read_rows, report_of, shared, write_rows


def changed(source, column, change):
    """Writes b.csv, in whose first row `change` makes the column's value from the row's others."""
    header, first, *rest = read_rows(source)
    values = {name: float(text) for name, text in zip(header, first, strict=True) if name not in ("hits", "quality")}
    first[header.index(column)] = repr(change(values))
    write_rows("b.csv", [header, first, *rest])
    return "b.csv"


@pytest.fixture
def tracks(simulated):
    return f"{simulated['pixel']}-out/tracks.csv"


@pytest.mark.parametrize(
    "chain, stage, column", [("pixel", "fits", "pt"), ("its", "cells", "chi2"), ("ecal", "times", "time")]
)
def test_compare_names_the_one_value_that_differs(simulated, chain, stage, column):
    hepreco(chain, simulated[chain], "--dump", "all", "-o", "a")
    shutil.copytree("a", "b")
    header, *rows = read_rows(f"b/{stage}.csv")
    row = [row for row in rows if row[header.index("event")] == "2" and float(row[header.index(column)])][3]
    row[header.index(column)] = repr(float(row[header.index(column)]) * 1.001)
    write_rows(f"b/{stage}.csv", [header, *reversed(rows)])
    first = report_of("compare", "a", "b", status=1)["first_difference"]
    assert (first["stage"], first["event"]) == (stage, 2) and column in json.dumps(first)
    assert report_of("compare", "a", "b", "--relative", 0.002)["passes"]


def test_compare_counts_the_missing_whatever_the_numbering(simulated):
    header, *rows = read_rows(f"{simulated['pixel']}-out/tracks.csv")
    write_rows("theirs.csv", [header[:12]] + [[row[0], 9000 - i, *row[2:12]] for i, row in enumerate(rows[2:])])
    (stage,) = report_of("compare", f"{simulated['pixel']}-out", "theirs.csv", status=1)["stages"]
    assert (stage["matched"], stage["missing"], stage["extra"], stage["different"]) == (len(rows) - 2, 2, 0, 0)


@pytest.mark.parametrize(
    "column, ours, theirs",
    [
        ("name", ["a", "b"], ["b", "a"]),
        ("name", ["a", "b"], ["a", "c"]),
        ("members", ["1 2", "3"], ["1", "2 3"]),
        ("members", ["1 2", "3"], ["1 2", "4"]),
    ],
)
def test_columns_that_are_stored_alike_may_yet_differ(column, ours, theirs):
    for name, values in ("a.csv", ours), ("b.csv", theirs):
        write_rows(name, [["event", "key", column], *([0, key, value] for key, value in enumerate(values))])
    assert report_of("compare", "a.csv", "a.csv", "--key", "key")["identical"]
    assert report_of("compare", "a.csv", "b.csv", "--key", "key", status=1)["stages"][0]["different"] > 0


def test_the_same_numbers_for_other_hits_are_a_difference(simulated):
    hepreco("pixel", simulated["pixel"], "--events", 1, "--dump", "all", "-o", "a")
    shutil.copytree("a", "b")
    header, *rows = read_rows("b/hits.csv")
    for row, number in zip(rows, reversed([row[header.index("hit")] for row in rows]), strict=True):
        row[header.index("hit")] = number
    write_rows("b/hits.csv", [header, *rows])
    hits, doublets, *_ = report_of("compare", "a", "b", status=1)["stages"]
    assert hits["identical"] and doublets["missing"] > 0


def test_compare_says_why_it_cannot(simulated):
    out = f"{simulated['pixel']}-out"
    hepreco("compare", out, f"{simulated['ecal']}-out", status=2)
    hepreco("pixel", simulated["pixel"], "--events", 2, "-o", "few")
    assert "other events" in hepreco("compare", out, "few", status=2).stderr


@pytest.mark.parametrize(
    "column, change",
    [
        ("phi", lambda row, n: row["phi"] + n * math.sqrt(row["var_phi"])),
        ("pt", lambda row, n: 1 / (1 / row["pt"] + n * math.sqrt(row["var_q_over_pt"]))),
        ("eta", lambda row, n: math.asinh(math.sinh(row["eta"]) + n * math.sqrt(row["var_cot_theta"]))),
    ],
)
def test_a_value_with_an_error_is_judged_by_that_alone(tracks, column, change):
    hepreco("compare", tracks, changed(tracks, column, lambda row: change(row, 0.048)), "--sigmas", 0.05)
    other = changed(tracks, column, lambda row: change(row, 0.052))
    hepreco("compare", tracks, other, "--sigmas", 0.05, "--relative", 0.5, "--absolute", 1, status=1)
    hepreco("compare", tracks, other, "--sigmas", 0.05, "--absolute", f"{column}=1")


@pytest.mark.parametrize(
    "column, scale",
    [
        ("chi2", lambda row: max(row["chi2"], 1)),
        ("var_tip", lambda row: row["var_tip"]),
        ("cov_phi_q", lambda row: math.sqrt(row["var_phi"] * row["var_q_over_pt"])),
    ],
)
def test_sigmas_alone_gives_the_other_columns_one_percent(tracks, column, scale):
    near = changed(tracks, column, lambda row: row[column] + 0.009 * scale(row))
    assert f"{column} (0.01 " in hepreco("compare", tracks, near, "--sigmas", 0.05).stdout
    hepreco("compare", tracks, near, status=1)
    far = changed(tracks, column, lambda row: row[column] + 0.012 * scale(row))
    hepreco("compare", tracks, far, "--sigmas", 0.05, status=1)


def test_an_angle_without_an_error_is_still_held_closely(tracks):
    write_rows("a.csv", [row[:13] for row in read_rows(tracks)])
    hepreco("compare", "a.csv", changed("a.csv", "phi", lambda row: row["phi"] + 1e-3), "--sigmas", 0.05, status=1)


@pytest.mark.parametrize("column", ["pt", "var_tip"])
def test_a_renamed_column_needs_a_flag(tracks, column):
    header, *rows = read_rows(tracks)
    write_rows("b.csv", [["mine" if name == column else name for name in header], *rows])
    said = hepreco("compare", tracks, "b.csv", status=1).stdout
    assert f"only in A: {column}" in said and "only in B: mine" in said and "the same" not in said
    hepreco("compare", tracks, "b.csv", "--ignore", f"{column},mine")
    hepreco("compare", tracks, "b.csv", "--columns", "common")


def test_fewer_columns_pass_unless_a_measured_value_is_gone(tracks):
    write_rows("b.csv", [row[:13] for row in read_rows(tracks)])
    said = hepreco("compare", tracks, "b.csv").stdout
    assert "var_phi" in said and "in the columns that both have" in said
    write_rows("b.csv", [row[:4] + row[5:] for row in read_rows(tracks)])
    assert "only in A: pt" in hepreco("compare", tracks, "b.csv", status=1).stdout


def test_refused_events_are_named_and_left_out(simulated):
    whole = f"{simulated['pixel']}-out"
    shutil.copytree(whole, "some")
    for name in ("tracks", "vertices"):
        write_rows(f"some/{name}.csv", [row for row in read_rows(f"some/{name}.csv") if row[0] != "2"])
    hepreco("compare", whole, "some", status=1)
    Path("some/events.csv").write_text(Path("some/events.csv").read_text().replace("2,done", "2,refused"))
    found = report_of("compare", whole, "some", status=3)
    assert found["refused"] == [{"in": "B", "event": 2}] and found["events"] == 6 and not found["identical"]
    assert "B refused event 2" in hepreco("compare", whole, "some", status=3).stdout


def test_two_wholly_refused_runs_are_not_the_same(simulated):
    for name in "ab":
        hepreco("pixel", simulated["pixel"], "--set", "max_work=1", "-o", name, status=3)
    assert "refused" in hepreco("compare", "a", "b", status=2).stderr


def test_a_refused_rof_is_left_out_of_comparisons_and_scores(simulated):
    whole = f"{simulated['its']}-out"
    shutil.copytree(whole, "some")
    header, *rows = read_rows("some/tracks.csv")
    event = header.index("event")
    write_rows("some/tracks.csv", [header] + [row for row in rows if (row[0], row[event]) != (rows[0][0], "0")])
    before, lossy = (report_of("score", name, simulated["its"])["efficiency"] for name in (whole, "some"))
    write_rows("some/refused.csv", [["rof", "n_clusters", "event"], [rows[0][0], 100, 0]])
    assert report_of("compare", whole, "some", status=3)["refused"] == [{"in": "B", "event": 0, "rof": int(rows[0][0])}]
    assert abs(report_of("score", "some", simulated["its"], status=None)["efficiency"] - before) < (before - lossy) / 3


def test_the_order_of_events_and_rows_does_not_matter(tracks):
    header, *rows = read_rows(changed(tracks, "tip", lambda row: 1.0))
    results = []
    for order in (rows, rows[::-1], rows[::2] + rows[1::2]):
        write_rows("b.csv", [header, *order[:-1]])
        (stage,) = report_of("compare", tracks, "b.csv", "--ignore", "vertex", status=1)["stages"]
        results.append((stage["matched"], stage["missing"], stage["extra"], stage["different"]))
    assert results == [(len(rows) - 1, 1, 0, 1), (len(rows) - 1, 1, 0, 0), (len(rows) - 1, 1, 0, 1)]


@pytest.mark.parametrize("step", [1, -1])
def test_memory_does_not_grow_with_the_events(tracks, step):
    header, *rows = read_rows(tracks)
    lines = [",".join(row[1:]) for row in rows if row[0] == "0"]
    # A child starts with its parent's peak, so a small parent measures it.
    meter = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
    peaks = []
    for n_rows in (20000, 120000):
        events = range(n_rows // len(lines))[::step]
        Path("a.csv").write_text(",".join(header) + "\n" + "".join(f"{e},{line}\n" for e in events for line in lines))
        command = [sys.executable, "-S", "-c", meter, PROGRAM, "compare", "a.csv", "a.csv"]
        *said, peak = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
        assert said[-1] == "They are the same."
        peaks.append(int(peak))
    assert peaks[1] < peaks[0] + 10000, "kB; to hold the rows takes 40,000 more"


def test_compare_with_the_peers():
    folder = shared("pixel/cms")
    hepreco("pixel", folder / "hits.csv.gz", "--preset", "reference", "-o", "out")
    (stage,) = report_of("compare", folder / "peer_tracks.csv.gz", "out", "--sigmas", 0.05)["stages"]
    assert stage["matched"] == 1719
    folder = shared("ecal")
    hepreco("ecal", folder / "digis.csv.gz", "--conditions", folder, "--preset", "reference", "-o", "ecal")
    options = ["--sigmas", 0.05, "--columns", "common", "--outliers", 0.01]
    assert report_of("compare", folder / "peer_hits.csv.gz", "ecal", *options)["stages"][0]["matched"] == 20000

"""Dumps, compare, explain, selftest, report and bench."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from program import SMALL, hepreco, read_rows, report_of, shared, tables, write_rows

STAGES = {
    "pixel": ["doublets", "connections", "tuples", "fits", "tracks"],
    "raw": ["digis", "clusters", "hits"],
    "its": ["vertices", "tracklets", "cells", "neighbours", "roads", "fits"],
    "ecal": ["amplitudes", "times"],
}


@pytest.mark.parametrize("name", SMALL)
def test_a_dump_goes_on_to_the_same_bytes(simulated, name):
    chain, expected = SMALL[name][0], tables(f"{simulated[name]}-out")
    expected.pop("errors.csv", None)
    hepreco(chain, simulated[name], "--dump", "all", "-o", "all")
    for stage in STAGES[name]:
        shutil.copytree("all", stage)
        order = (
            STAGES["raw"] + STAGES["pixel"] + ["vertices"] if chain == "pixel" else STAGES[name] + ["tracks", "hits"]
        )
        for later in order[order.index(stage) + 1 :]:
            Path(stage, f"{later}.csv").unlink(missing_ok=True)
        hepreco(chain, stage, "-o", f"after-{stage}")
        assert expected.items() <= tables(f"after-{stage}").items(), stage


def test_stop_after_writes_what_the_rest_needs(simulated):
    hepreco("pixel", simulated["pixel"], "--stop-after", "tuples", "-o", "half")
    assert not Path("half/tracks.csv").exists()
    hepreco("pixel", "half", "-o", "out")
    assert tables("out") == tables(f"{simulated['pixel']}-out")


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


def test_compare_says_why_it_cannot(simulated):
    out = f"{simulated['pixel']}-out"
    hepreco("compare", out, f"{simulated['ecal']}-out", status=2)
    hepreco("pixel", simulated["pixel"], "--events", 2, "-o", "few")
    assert "other events" in hepreco("compare", out, "few", status=2).stderr


def test_compare_with_the_peer():
    folder = shared("pixel/cms")
    hepreco("pixel", folder / "hits.csv.gz", "-o", "out")
    (stage,) = report_of(
        "compare", folder / "peer_tracks.csv.gz", "out", "--sigmas", 0.05, "--relative", 0.01, "--outliers", 0.01
    )["stages"]
    assert stage["matched"] == 1719


def test_explain_accounts_for_every_lost_particle_and_names_the_cut(simulated):
    options = ["--set", "max_zip=1", "--set", "triplet_max_zip=1"]
    hepreco("pixel", simulated["pixel"], *options, "-o", "out")
    found = report_of("explain", simulated["pixel"], *options)
    assert found["found"] / found["studied"] == pytest.approx(
        report_of("score", "out", simulated["pixel"])["efficiency"]
    )
    assert sum(cause["lost"] for cause in found["causes"]) == found["studied"] - found["found"]
    by_zip = [particle for particle in found["particles"] if "max_zip" in particle["cut"]]
    assert len(by_zip) > found["studied"] / 3 and all(abs(lost["value"]) > lost["limit"] == 1 for lost in by_zip)


def test_explain_its_gives_the_setting_that_keeps_the_particle(simulated):
    tight = ["--set", "max_chi2_ndf=0.3"]
    hepreco("its", simulated["its"], *tight, "-o", "out")
    found = report_of("explain", "its", simulated["its"], *tight)
    assert found["found"] / found["studied"] == pytest.approx(report_of("score", "out", simulated["its"])["efficiency"])
    lost = next(particle for particle in found["particles"] if particle["cut"] == "max_chi2_ndf")
    for factor, is_found in ((0.95, False), (1.05, True)):
        options = ["--set", f"max_chi2_ndf={lost['value'] * factor}", "--particle", lost["particle"]]
        fates = report_of("explain", "its", simulated["its"], *options)["particles"]
        assert [fate["found"] for fate in fates if fate["event"] == lost["event"]] == [is_found]


def test_selftest_passes_and_can_fail():
    device = os.environ.get("HEPRECO_DEVICE") or "cpu"
    hepreco("selftest", "--device", device)
    hepreco("selftest", "ecal", "--record", "reference.json")
    cases = json.loads(Path("reference.json").read_text())
    next(case for name, case in cases.items() if name.startswith("ecal"))["times"] = "00000000 in 1 rows"
    Path("reference.json").write_text(json.dumps(cases))
    assert "stage times" in hepreco("selftest", "ecal", "--reference", "reference.json", status=1).stdout


@pytest.mark.parametrize("chain", ["pixel", "its", "ecal"])
def test_the_report_draws_in_a_browser_and_keeps_text_as_text(simulated, chain):
    label, out = "</script><b id=injected>", f"{simulated[chain]}-out"
    made = hepreco("report", out, out, simulated[chain], "--label", label, "--label", "other", status=None)
    if "Chart.js" in made.stderr or not shutil.which("chromium"):
        pytest.skip("Chart.js or Chromium is not installed")
    assert made.returncode == 0, made.stderr
    browser = ["chromium", "--headless", "--no-sandbox", "--user-data-dir=profile", "--disable-background-networking"]
    page = subprocess.run([*browser, "--dump-dom", "report.html"], capture_output=True, text=True, timeout=100).stdout
    assert page.count("<canvas") >= 6 and '<b id="injected">' not in page and "&lt;b id=injected&gt;" in page


@pytest.mark.parametrize("name", SMALL)
def test_bench_reports_what_ran(simulated, name):
    one, two = (
        report_of("bench", SMALL[name][0], simulated[name], "--seconds", 0, "--events", 7, "--threads", n)
        for n in (1, 2)
    )
    assert one["checksum"] == two["checksum"] and one["events_per_second"] * one["seconds_per_event"] == pytest.approx(
        1
    )
    assert one["peak_bytes"] > 0 and one["stages"] and one["compiler"] and one["flags"]


def test_ecal_id():
    assert hepreco("ecal-id", "--barrel", "-85,1").stdout.splitlines()[1].startswith("838904321,")
    assert "12345" in hepreco("ecal-id", 12345, status=2).stderr

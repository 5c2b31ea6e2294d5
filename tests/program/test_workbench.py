"""Dumps, explain, selftest, report and bench."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from program import SMALL, TOP, hepreco, report_of, tables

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


@pytest.mark.parametrize("preset", ["tuned", "reference"])
@pytest.mark.parametrize("setting", ["the tutorial's", "min_pt=1.5", "max_tip=0.001", "min_hits=5"])
def test_explain_puts_a_planted_cut_first(simulated, preset, setting):
    if setting == "the tutorial's":
        setting = re.search(r"hepreco explain .*--set (\S+)", (TOP / "docs/tutorials/validating.md").read_text())[1]
    options = ["--set", setting, "--preset", preset]
    if setting in ("min_pt=1.5", "max_tip=0.001"):  # else three of a track's hits would still pass
        options += ["--set", f"triplet_{setting}"]
    found = report_of("explain", simulated["pixel"], *options, "--summary")
    assert max(found["causes"], key=lambda cause: cause["lost"])["cut"] == setting.split("=")[0]
    hepreco("pixel", simulated["pixel"], *options, "-o", "out")
    assert found["found"] / found["studied"] == pytest.approx(
        report_of("score", "out", simulated["pixel"])["efficiency"]
    )


def test_explain_its_gives_the_setting_that_keeps_the_particle(simulated):
    tight = ["--set", "max_chi2_ndf=0.3"]
    hepreco("its", simulated["its"], *tight, "-o", "out")
    found = report_of("explain", "its", simulated["its"], *tight)
    assert found["found"] / found["studied"] == pytest.approx(report_of("score", "out", simulated["its"])["efficiency"])
    lost = next(particle for particle in found["particles"] if particle["cut"] == "max_chi2_ndf")
    for factor, is_found in ((0.95, False), (1.05, True)):
        options = ["--set", f"max_chi2_ndf={lost['value'] * factor}", "--particle", lost["particle"]]
        particles = report_of("explain", "its", simulated["its"], *options)["particles"]
        assert [one["found"] for one in particles if one["event"] == lost["event"]] == [is_found]


def test_selftest_passes_and_can_fail():
    device = os.environ.get("HEPRECO_DEVICE") or "cpu"
    hepreco("selftest", "--device", device)
    hepreco("selftest", "ecal", "--record", "reference.json")
    cases = json.loads(Path("reference.json").read_text())
    next(case for name, case in cases.items() if name.startswith("ecal"))["times"] = "00000000 in 1 rows"
    Path("reference.json").write_text(json.dumps(cases))
    assert "stage times" in hepreco("selftest", "ecal", "--reference", "reference.json", status=1).stdout


@pytest.mark.parametrize("chain", ["pixel", "its", "ecal"])
def test_the_report_draws_in_a_browser_and_keeps_text_as_text(chain):
    more = {"pixel": "pileup=15", "its": "rofs=20", "ecal": "occupancy=0.02"}[chain]
    hepreco("simulate", chain, "--events", 7, "--set", more, "-o", "sim")
    hepreco(chain, "sim", "-o", "out")
    label = "</script><b id=injected>"
    made = hepreco("report", "out", "out", "sim", "--label", label, "--label", "other", status=None)
    if "Chart.js" in made.stderr or not shutil.which("chromium"):
        pytest.skip("Chart.js or Chromium is not installed")
    assert made.returncode == 0, made.stderr
    browser = ["chromium", "--headless", "--no-sandbox", "--user-data-dir=profile", "--disable-background-networking"]
    page = subprocess.run([*browser, "--dump-dom", "report.html"], capture_output=True, text=True, timeout=100).stdout
    assert page.count("<canvas") >= 6 and '<b id="injected">' not in page and "&lt;b id=injected&gt;" in page
    assert re.search(r"<h2[^>]*>(\w+)</h2>", page)[1] == "Scores"
    vertices = ["Resolution of vertex z against", "Spurious vertices against", "Resolution of pT against pT"]
    wanted = {
        "pixel": [*vertices, "Resolution of tip against pT", "Resolution of zip against pT"],
        "its": [*vertices, "Resolution of y against pT"],
        "ecal": ["Barrel: response against amplitude", "Barrel: resolution against amplitude"],
    }
    assert [caption for caption in wanted[chain] if f">{caption}" not in page] == []


@pytest.mark.parametrize("name", SMALL)
def test_bench_reports_what_ran(simulated, name):
    one, two = (
        report_of("bench", SMALL[name][0], simulated[name], "--seconds", 0, "--events", 7, "--threads", n)
        for n in (1, 2)
    )
    fewer = report_of("bench", SMALL[name][0], simulated[name], "--seconds", 0, "--events", 1)
    assert one["checksum"] == two["checksum"] != fewer["checksum"]
    assert set(STAGES[name]) <= set(one["stages"])
    assert one["peak_bytes"] > 0 and "-O" in one["flags"] and re.search(r"\d", one["compiler"])


def test_ecal_id():
    assert hepreco("ecal-id", "--barrel", "-85,1").stdout.splitlines()[1].startswith("838904321,")
    assert "12345" in hepreco("ecal-id", 12345, status=2).stderr

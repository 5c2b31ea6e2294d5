"""Data carries its context, no loss looks like success, and no file is overwritten or mixed with another run's."""

import json
import os
import shutil
from pathlib import Path

import pytest
from program import INPUT_TABLE, SMALL, hepreco, read_rows, report_of, shared, tables, write_rows

RESULT = {"pixel": "tracks.csv", "its": "tracks.csv", "ecal": "hits.csv"}


def record_of(folder):
    return json.loads(Path(folder, "run.json").read_text())


def result(folder, chain="pixel"):
    rows = read_rows(Path(folder, RESULT[chain]))
    assert len(rows) > 5
    return rows


def simulate(chain, folder, *more):
    hepreco("simulate", *SMALL[chain], *more, "-o", folder)


@pytest.mark.parametrize("chain, field", [("pixel", 1.7), ("its", -0.2)])
def test_a_simulation_gives_its_field_to_every_command(chain, field):
    simulate(chain, "sim", "--set", f"field={field}")
    bare = shutil.copytree("sim", "bare", ignore=shutil.ignore_patterns("run.json"))
    told = ["--set", f"field={field}"]
    assert "was made with" not in hepreco(chain, "sim", *told, "-o", "right").stderr
    for source in ("sim", f"sim/{INPUT_TABLE[chain]}.csv"):
        hepreco(chain, source, "-o", "out")
        assert result("out") == result("right")
    assert report_of("score", "out", bare) == report_of("score", "out", bare, *told)
    if chain == "its":  # whose pulls need the field
        assert report_of("score", "out", bare) != report_of("score", "out", bare, "--set", "field=1")
    shutil.copy("out/tracks.csv", "theirs.csv")
    assert report_of("score", chain, "theirs.csv", "sim") == report_of("score", chain, "theirs.csv", bare, *told)
    assert report_of("explain", chain, "sim") == report_of("explain", chain, bare, *told)
    timed = [report_of("bench", chain, *words, "--seconds", 0, "--events", 7) for words in (["sim"], [bare, *told])]
    assert timed[0]["checksum"] == timed[1]["checksum"]
    assert f"was made with field={field}" in hepreco(chain, "sim", "--set", "field=1", "-o", "out").stderr
    assert record_of("out")["configuration"]["settings"]["field"] == 1


def test_a_simulation_gives_no_cuts(simulated):
    simulate("pixel", "sim", "--preset", "reference", "--set", "min_pt=5")
    hepreco("pixel", "sim", "-o", "out")
    assert record_of("out")["preset"] == "tuned" and not record_of("out")["options"]


@pytest.mark.parametrize(
    "chain, stage, options",
    [
        ("pixel", "tuples", ["--set", "field=2", "--preset", "reference", "--fit", "riemann"]),
        ("pixel", "hits", ["--set", "min_hits=4"]),
        ("its", "vertices", ["--set", "field=0.4", "--set", "max_chi2=5"]),
        ("ecal", "amplitudes", ["--set", "timing=cross-correlation"]),
    ],
)
def test_a_dump_goes_on_to_the_same_bytes(simulated, chain, stage, options):
    hepreco(chain, simulated[chain], *options, "-o", "whole")
    hepreco(chain, simulated[chain], *options, "--stop-after", stage, "-o", "dump")
    hepreco(chain, "dump", "-o", "rest")
    assert result("rest", chain) == result("whole", chain) != result(f"{simulated[chain]}-out", chain)


def test_a_dump_has_the_mask(simulated):
    os.mkdir("masks")
    Path("masks/mask.csv").write_text("rof\n1\n")
    hepreco("its", simulated["its"], "--conditions", "masks", "-o", "whole")
    hepreco("its", simulated["its"], "--conditions", "masks", "--stop-after", "clusters", "-o", "dump")
    shutil.rmtree("masks")
    hepreco("its", "dump", "-o", "rest")
    assert result("rest") == result("whole") != result(f"{simulated['its']}-out")


def test_a_dump_has_the_ecal_constants(simulated):
    shutil.copytree(simulated["ecal"], "mine", ignore=shutil.ignore_patterns("run.json"))
    Path("mine/conditions.json").write_text('{"EB": {"adc_to_gev": 0.5}}')
    words = ["ecal", simulated["ecal"], "--conditions", "mine"]
    hepreco(*words, "-o", "whole")
    hepreco(*words, "--stop-after", "amplitudes", "-o", "dump")
    shutil.rmtree("mine")
    assert record_of("whole")["configuration"]["description"]["EB"]["adc_to_gev"] == 0.5
    assert "0.5" in Path("dump/conditions.json").read_text()
    hepreco("ecal", "dump", "-o", "rest")
    assert result("rest", "ecal") == result("whole", "ecal") != result(f"{simulated['ecal']}-out", "ecal")


def test_a_trackml_dump_goes_on():
    hits = min(shared("trackml").glob("*-hits.csv.gz"))
    hepreco("pixel", hits, "--preset", "reference", "-o", "whole")
    hepreco("pixel", hits, "--preset", "reference", "--stop-after", "tuples", "-o", "dump")
    hepreco("pixel", "dump", "-o", "rest")
    assert result("rest") == result("whole")


def test_a_detector_file_may_change_or_go():
    mine = Path("mine.json")
    mine.write_text('{"chain": "pixel", "based_on": "phase1", "settings": {"field": 2, "min_pt": 1}}')
    simulate("pixel", "sim", "--detector", mine)
    hepreco("pixel", "sim", "--detector", mine, "-o", "whole")
    hepreco("pixel", "sim", "--detector", mine, "--preset", "reference", "-o", "reference")
    hepreco("pixel", "sim", "--stop-after", "tuples", "-o", "dump")
    scores = report_of("score", "whole", "sim")
    mine.write_text('{"chain": "pixel", "based_on": "phase1"}')
    assert "mine.json has changed" in hepreco("pixel", "whole/run.json", "-o", "out").stderr
    assert result("out") == result("whole")
    assert "as it is now" in hepreco("pixel", "sim", "--detector", mine, "-o", "out").stderr
    assert result("out") != result("whole")
    mine.unlink()
    for words, expected in [(["dump"], "whole"), (["sim"], "whole"), (["sim", "--preset", "reference"], "reference")]:
        hepreco("pixel", *words, "-o", "out")
        assert result("out") == result(expected)
    assert report_of("score", "whole", "sim") == scores


@pytest.mark.parametrize("chain, builtin", [("pixel", "phase1"), ("its", "its2"), ("ecal", "ecal")])
def test_a_simulation_is_repeated_without_its_detector_file(chain, builtin):
    Path("mine.json").write_text(json.dumps({"chain": chain, "based_on": builtin}))
    simulate(chain, "sim", "--detector", "mine.json")
    os.remove("mine.json")
    hepreco("simulate", chain, "sim/run.json", "-o", "again")
    assert tables("again") == tables("sim")


def test_tune_refuses_two_fields():
    simulate("pixel", "a", "--events", 1)
    simulate("pixel", "b", "--events", 1, "--set", "field=2")
    assert "inputs differ" in hepreco("tune", "a", "b", "-o", "mine.json", status=2).stderr


@pytest.mark.parametrize("name, threads", [("pixel", 1), ("pixel", 2), ("raw", 2), ("its", 2), ("ecal", 2)])
def test_each_input_has_its_own_context(simulated, name, threads):
    chain = SMALL[name][0]
    simulate(name, "b", *(["--set", "noise=3"] if chain == "ecal" else ["--set", "field=1"]), "--seed", 2)
    hepreco(chain, "b", "-o", "alone")
    note = hepreco(chain, simulated[name], "b", "--threads", threads, "-o", "both").stderr
    assert "becomes event 7" in note
    header, *second = result("alone", chain)
    for row in second:
        row[header.index("event")] = str(int(row[header.index("event")]) + 7)
    assert result("both", chain) == result(f"{simulated[name]}-out", chain) + second
    hepreco(chain, "both/run.json", "-o", "again")
    assert tables("again") == tables("both")


@pytest.mark.parametrize("flags", [[], ["--renumber"]])
def test_a_run_of_several_inputs_is_scored(flags):
    simulate("pixel", "a")
    simulate("pixel", "b", "--set", "field=-2", "--seed", 2)
    hepreco("pixel", "a", "b", *flags, "-o", "out")
    scores = report_of("score", "out", "a", "b")
    assert scores["events"] == 14 and scores["efficiency"] > 0.85
    assert all(0.5 < value < 2 for key, value in scores.items() if key.startswith("pull") and "bias" not in key)
    listed = {score["key"]: score["value"] for score in report_of("report", "out")["runs"][0]["scores"]}
    assert listed["efficiency"] == scores["efficiency"]


def test_what_needs_one_context_refuses_two(simulated):
    simulate("pixel", "b", "--set", "field=2")
    assert "one of them at a time" in hepreco("bench", "pixel", simulated["pixel"], "b", status=2).stderr
    hepreco("pixel", simulated["pixel"], "b", "--stop-after", "tuples", "-o", "dump")
    assert "one for each input" in hepreco("pixel", "dump", status=2).stderr


def test_a_report_simulates_the_run_s_own_events():
    scores = report_of(*SMALL["pixel"], "--seed", 5, "--set", "field=2", "-o", "out")["scores"]
    (run,) = report_of("report", "out")["runs"]
    assert run["display"] and all(score["value"] == scores[score["key"]] for score in run["scores"])


def test_a_repeated_run_warns_of_other_conditions(simulated):
    shutil.copytree(simulated["ecal"], "sim")
    assert "not those" not in hepreco("ecal", "sim", "-o", "out").stderr + hepreco("ecal", "out/run.json").stderr
    os.remove("sim/channels.csv")
    assert "'channels' are not those" in hepreco("ecal", "out/run.json", "-q").stderr


# ---- Refusals ----


@pytest.mark.parametrize("chain, column, value", [("pixel", "layer", 99), ("its", "layer", 99), ("ecal", "id", 5)])
def test_a_bad_row_refuses_only_its_event(simulated, chain, column, value):
    shutil.copytree(simulated[chain], "sim")
    file = f"sim/{INPUT_TABLE[chain]}.csv"
    rows = read_rows(file)
    line = next(i for i, row in enumerate(rows) if row[rows[0].index("event")] == "3") + 2
    rows[line - 1][rows[0].index(column)] = value
    write_rows(file, rows)
    warning = hepreco(chain, "sim", "--dump", INPUT_TABLE[chain], "-q", "-o", "out", status=3).stderr
    assert f"event 3 was refused: {file}, line {line}: " in warning
    whole = result(f"{simulated[chain]}-out", chain)
    assert result("out", chain) == [row for row in whole if row[whole[0].index("event")] != "3"]
    assert [row for row in read_rows("out/events.csv")[1:] if row[1] != "done"] == [["3", "refused"]]
    record = record_of("out")
    assert record["refused"] == 1 and record["refusals"][0]["event"] == 3 and record["peak_bytes"] > 0

    scored = hepreco("score", "out", simulated[chain], "--json", "-q")
    assert "1 event that the run refused" in scored.stderr and json.loads(scored.stdout)["events"] == 6
    assert "that the run refused" in report_of("report", "out", simulated[chain])["runs"][0]["notes"][0]
    assert "event 3 was refused" in hepreco(chain, "out", "-o", "again", status=3).stderr
    assert ["3", "refused"] in read_rows("again/events.csv")


def test_a_simulated_run_does_not_score_refused_events():
    report = report_of(*SMALL["pixel"], "--set", "max_work=8e4", status=3)
    assert 0 < report["refused"] < 7 and report["scores"]["efficiency"] > 0.9


def test_one_bad_id():
    hepreco("ecal", shared("cases/ecal-one-bad-id.csv"), "-o", "out", status=3)
    assert read_rows("out/events.csv")[1:] == [["0", "done"], ["1", "refused"], ["2", "done"]]


def test_a_file_with_no_good_event_writes_nothing(simulated):
    Path("bad.csv").write_text("event,layer,x,y,z\n0,99,3,0,0\n1,99,3,0,0\n")
    for inputs in (["bad.csv"], [simulated["pixel"], "bad.csv"]):
        assert hepreco("pixel", *inputs, "-o", "out", status=2).stderr.count("bad.csv, line 2") == 1
        assert not Path("out").exists()


def test_refused_frames_mark_their_event(simulated):
    done = hepreco("its", simulated["its"], "--set", "max_candidates=60", "-o", "out", status=3)
    assert "partly refused" in done.stderr and "max_candidates" in done.stderr
    partial = {row[0] for row in read_rows("out/events.csv") if row[1] == "partial"}
    header, *refused = read_rows("out/refused.csv")
    assert partial and partial == {row[header.index("event")] for row in refused}
    assert record_of("out")["partly_refused"] == len(partial)
    scored = hepreco("score", "out", simulated["its"], "--json")
    assert "refused a part" in scored.stderr and json.loads(scored.stdout)["efficiency"] > 0.6


def test_a_run_that_finds_nothing_says_why(simulated):
    header, *rows = read_rows(simulated["pixel"] / "hits.csv")
    write_rows("dead.csv", [header, *(row for row in rows if row[header.index("layer")] in ("0", "1"))])
    said = hepreco("pixel", "dead.csv", "-q").stderr
    assert "doublets gave no connections" in said and "layers 2, 3, 4, 5, 6, 7, 8, 9 have no hits" in said
    said = hepreco("pixel", simulated["pixel"], "--set", "max_zip=0", "--set", "triplet_max_zip=0", "-q").stderr
    assert "fits gave no tracks" in said
    assert not hepreco("pixel", simulated["pixel"], "-q").stderr


# ---- Files ----


def files_in(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.mark.parametrize(
    "words",
    [
        ["its", "sim/clusters.csv", "-o", "sim"],
        ["its", "bare/clusters.csv", "-o", "bare"],
        ["its", "bare/clusters.csv", "--format", "csv", "-o", "packed"],
        ["simulate", "its", "--events", 1, "-o", "bare"],
        ["simulate", "its", "--events", 1, "-o", "out"],
        ["simulate", "ecal", "--events", 1, "-o", "sim"],
        ["pixel", "--events", 1, "-o", "out"],
        ["its", "--events", 1, "-o", "out"],
        ["its", "out", "-o", "out"],
        ["its", "out/clusters.csv", "-o", "out"],
        ["its", "out/run.json", "-o", "out"],
        ["its", "sim", "--vertices", "out/vertices.csv", "-o", "out"],
        ["report", "out", "-o", "out/tracks.csv"],
        ["report", "out", "-o", "bare/particles.csv"],
    ],
    ids=lambda words: " ".join(map(str, words)),
)
def test_no_command_replaces_its_input_or_another_s_file(simulated, words):
    shutil.copytree(simulated["its"], "sim")
    shutil.copytree("sim", "bare", ignore=shutil.ignore_patterns("run.json", "events.csv"))
    os.mkdir("packed")
    Path("packed/vertices.csv.gz").write_text("the truth")
    hepreco("its", "sim", "--dump", "clusters", "-o", "out")
    before = [files_in(folder) for folder in ("sim", "bare", "packed", "out")]
    hepreco(*words, status=2)
    assert [files_in(folder) for folder in ("sim", "bare", "packed", "out")] == before


def test_a_run_replaces_all_of_the_earlier_one_and_nothing_else(simulated):
    simulate("pixel", "b", "--seed", 2)
    hepreco("pixel", simulated["pixel"], "--dump", "all", "-o", "out")
    Path("out/notes.csv").write_text("mine")
    stale = Path("out/hits.csv").read_bytes()
    assert "hits.csv" in hepreco("pixel", "b", "-o", "out").stderr
    assert set(files_in("out")) == {"tracks.csv", "vertices.csv", "events.csv", "run.json", "notes.csv"}
    Path("out/hits.csv").write_bytes(stale)  # as 0.1.0 left it
    assert "the hits are not from the run" in hepreco("pixel", "out", "-o", "again").stderr
    assert read_rows("again/vertices.csv") == read_rows("out/vertices.csv")


def test_a_simulation_replaces_an_earlier_one():
    simulate("raw", "sim")
    simulate("pixel", "sim")
    simulate("pixel", "fresh")
    assert set(files_in("sim")) == set(files_in("fresh"))

"""A stage from outside the tree, through --plugin."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from program import TOP, hepreco, read_rows, report_of, tables, write_rows


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    """It names no library, so its calls must reach the program."""
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    path = tmp_path_factory.mktemp("plugin") / "own_stage.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", f"-I{TOP}/include", TOP / "examples/own_stage.c", "-lm", "-o", path], check=True
    )
    return path


def test_its_table_is_written_beside_unchanged_results(plugin, simulated):
    hepreco("pixel", simulated["pixel"], "--plugin", plugin, "-o", "out")
    written = tables("out")
    del written["isolation.csv"]
    assert written == tables(f"{simulated['pixel']}-out")
    isolation, tracks = read_rows("out/isolation.csv"), read_rows("out/tracks.csv")
    assert isolation[0] == ["event", "track", "sum_pt"]
    assert [row[:2] for row in isolation[1:]] == [row[:2] for row in tracks[1:]]
    assert any(float(row[2]) > 0 for row in isolation[1:])
    assert (
        report_of("bench", "pixel", simulated["pixel"], "--plugin", plugin, "--seconds", 0)["stages"]["isolation"] > 0
    )


@pytest.mark.parametrize("flags", [["--stop-after", "isolation"], ["--dump", "all"], ["--dump", "isolation"]])
def test_it_is_a_stage_like_any_other(plugin, simulated, flags):
    hepreco("pixel", simulated["pixel"], "--plugin", plugin, "-o", "whole")
    hepreco("pixel", simulated["pixel"], "--plugin", plugin, *flags, "-o", "part")
    assert tables("part")["isolation.csv"] == tables("whole")["isolation.csv"]


def test_a_run_goes_on_from_a_dump_with_it(plugin, simulated):
    hepreco("pixel", simulated["pixel"], "--plugin", plugin, "-o", "whole")
    hepreco("pixel", simulated["pixel"], "--plugin", plugin, "--stop-after", "tuples", "-o", "dump")
    assert not Path("dump/isolation.csv").exists()
    hepreco("pixel", "dump", "--plugin", plugin, "-o", "rest")
    assert tables("rest")["isolation.csv"] == tables("whole")["isolation.csv"]


def test_compare_finds_a_change_in_its_table(plugin, simulated):
    hepreco("pixel", simulated["pixel"], "--plugin", plugin, "-o", "a")
    shutil.copytree("a", "b")
    assert [stage["stage"] for stage in report_of("compare", "a", "b")["stages"]] == ["tracks", "vertices", "isolation"]
    rows = read_rows("b/isolation.csv")
    rows[3][2] = str(float(rows[3][2]) + 0.5)
    write_rows("b/isolation.csv", rows)
    for flags in [], ["--stage", "isolation"], ["--stage", "isolation", "--key", "track"]:
        first = report_of("compare", "a", "b", *flags, status=1)["first_difference"]
        assert (first["stage"], first["line_b"], first["values"][0]["column"]) == ("isolation", 4, "sum_pt")
    hepreco("compare", "a", "b", "--absolute", "sum_pt=0.6")
    assert report_of("compare", "a", f"{simulated['pixel']}-out")["only_in_a"] == ["isolation"]


def test_a_record_names_it_but_never_loads_it(plugin, simulated):
    shutil.copy(plugin, "mine.so")
    hepreco("pixel", simulated["pixel"], "--plugin", "mine.so", "--dump", "all", "-o", "out")
    assert json.loads(Path("out/run.json").read_text())["plugins"] == [os.path.realpath("mine.so")]
    Path("mine.so").write_text("loading this would fail")
    assert "give --plugin" in hepreco("pixel", "out/run.json", "-o", "again", status=2).stderr
    hepreco("pixel", "out", "-o", "rest")
    assert "isolation.csv" not in tables("rest")
    hepreco("score", "out", simulated["pixel"])
    assert report_of("report", "out")["runs"][0]["display"]["tracks"]
    hepreco("pixel", "out/run.json", "--plugin", plugin, "-o", "again")
    assert tables("again") == tables("out")


def test_a_bad_plugin_is_named(plugin):
    assert "missing.so" in hepreco("pixel", "--plugin", "missing.so", status=2).stderr
    Path("text.so").write_text("no library")
    assert "text.so" in hepreco("pixel", "--plugin", "text.so", status=2).stderr
    assert "isolation" in hepreco("ecal", "--plugin", plugin, status=2).stderr

"""Ranks write the files of one process. HEPRECO_MPIRUN names the launcher of the program's MPI."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest
from program import PROGRAM, SMALL, hepreco, read_rows, report_of, stop_after_a_checkpoint, tables, write_rows

OPEN_MPI = ["OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "OMPI_MCA_rmaps_base_oversubscribe"]


@pytest.fixture(scope="module")
def mpirun():
    name = os.environ.get("HEPRECO_MPIRUN", "mpirun")
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    launcher = ["env", *(f"{variable}=1" for variable in OPEN_MPI), "OMPI_MCA_btl=self,vader", name, "-n", "3"]
    if "--enable-mpi" in hepreco("pixel", "--events", 0, launcher=launcher, status=None).stderr:
        pytest.skip("built without MPI")
    return launcher


@pytest.mark.parametrize("name", SMALL)
def test_three_ranks_write_what_one_process_writes(simulated, mpirun, name):
    assert "3 ranks" in hepreco(SMALL[name][0], simulated[name], "-o", "out", launcher=mpirun).stdout
    assert tables("out") == tables(f"{simulated[name]}-out")


def test_ranks_share_hdf5(mpirun, has_hdf5):
    hepreco("simulate", "pixel", "--events", 30, "--set", "pileup=1", "--format", "hdf5", "-o", "sim")
    words = ["pixel", "sim", "--format", "hdf5", "--dump", "all", "--events", 26, "-o"]
    assert report_of(*words, "one")["rows"] == report_of(*words, "three", launcher=mpirun)["rows"]
    assert tables("one") == tables("three")


def test_ranks_write_hdf5_in_place(mpirun, large_raw):
    hepreco(*large_raw, "-o", "one")
    hepreco(*large_raw, "-o", "three", launcher=mpirun)
    assert tables("one") == tables("three")


def test_ranks_agree_on_refusals_and_errors(mixed, mpirun):
    hepreco("pixel", mixed, "--set", "max_work=1e5", "-o", "one", status=3)
    hepreco("pixel", mixed, "--set", "max_work=1e5", "-o", "three", status=3, launcher=mpirun)
    assert tables("one") == tables("three")
    rows = read_rows(mixed)
    line = next(i for i, row in enumerate(rows) if row[0] == "2") + 1
    rows[line - 1][rows[0].index("x")] = "three"
    write_rows("bad.csv", rows)
    assert hepreco("pixel", "bad.csv", "-o", "out", status=2, launcher=mpirun).stderr.count(f"line {line}") == 1
    assert not Path("out").exists()


def test_each_input_keeps_its_context(simulated, mpirun):
    hepreco("simulate", "pixel", "--events", 5, "--set", "pileup=2", "--set", "field=2", "-o", "weak")
    words = ["pixel", simulated["pixel"], "weak", simulated["pixel"], "-o"]
    hepreco(*words, "one")
    hepreco(*words, "three", launcher=mpirun)
    assert tables("one") == tables("three")
    one, three = (json.loads(Path(name, "run.json").read_text()) for name in ("one", "three"))
    assert len(one["later_contexts"]) == 2
    assert all(one[key] == three[key] for key in ("later_contexts", "files", "rows", "events"))


@pytest.mark.parametrize("form", ["csv", "hdf5"])
def test_a_run_that_lost_a_rank_resumes(simulated, request, mpirun, form):
    if form == "hdf5":
        request.getfixturevalue("has_hdf5")
    words = ["pixel", *[simulated["pixel"]] * 100, "--renumber", "--threads", 1, "--format", form, "-o"]
    hepreco(*words, "whole")
    stop_after_a_checkpoint([*mpirun, PROGRAM, *words, "out"], signal.SIGKILL)
    assert [path.name for path in Path("out").iterdir()] == [".unfinished"]
    assert "going on after" in hepreco(*words, "out", "--resume", launcher=mpirun).stderr
    assert tables("out") == tables("whole")

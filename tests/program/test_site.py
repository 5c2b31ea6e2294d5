"""What sites rely on: a job's limits, and the reports for comparing machines."""

import csv
import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAM = os.environ["HEPRECO_PROGRAM"]
BENCH = ["bench", "ecal", "--seconds", "0", "--set", "occupancy=0.01"]


def output_of(*words, address_space=None, **environment):
    def limit():
        if address_space:
            resource.setrlimit(resource.RLIMIT_AS, (address_space, address_space))

    command = [PROGRAM, *words]
    done = subprocess.run(command, env=os.environ | environment, preexec_fn=limit, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_bench_reports_the_threads_that_ran():
    def threads(**environment):
        return json.loads(
            output_of(
                "bench", "pixel", "--seconds=0", "--set=pileup=1", "--events=16", "--threads=3", "--json", **environment
            )
        )["threads"]

    assert threads(OMP_THREAD_LIMIT="2") == 2
    assert threads(OMP_THREAD_LIMIT="1") == 1


def test_bench_writes_a_hepscore_summary():
    summary = json.loads(output_of(*BENCH, "--events=2", "--threads=1", "--hepscore"))
    assert summary["app"]["version"].encode() in output_of("--version")
    assert (summary["run_info"]["copies"], summary["run_info"]["threads_per_copy"]) == (1, 1)
    spread = summary["report"]["wl-stats"]["ecal"]
    assert 0 < spread["min"] <= summary["report"]["wl-scores"]["ecal"] == spread["median"] <= spread["max"]


def test_a_run_loads_no_blas_and_fits_a_small_address_space():
    libraries = subprocess.run(["ldd", PROGRAM], capture_output=True, check=True).stdout
    if b"asan" in libraries or b"__asan_init" in Path(PROGRAM).read_bytes():
        pytest.skip("AddressSanitizer reserves terabytes")
    assert b"lapack" not in libraries and b"blas" not in libraries
    output_of("pixel", "--events=2", "--threads=1", address_space=200_000 * 1024)
    output_of("pixel", "--events=64", "--set=pileup=5", "--threads=16", address_space=600_000 * 1024)


def test_the_portability_table_has_the_columns_of_p3(tmp_path):
    script, table = Path(__file__).parents[2] / "bench/run.py", tmp_path / "p3.csv"
    options = [
        "--workloads=its-pp",
        "--studies",
        "--seconds=0",
        "--threads=1",
        "--platform=a, b",
        f"--csv={table}",
    ]
    subprocess.run([sys.executable, script, PROGRAM, *options], check=True, capture_output=True)
    header, *rows = csv.reader(table.read_text().splitlines())
    assert header == ["problem", "platform", "application", "fom"]
    assert rows[0][:3] == ["its-pp", "a, b", "hepreco"] and float(rows[0][3]) > 0

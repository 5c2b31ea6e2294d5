"""What the tests of the program share."""

import csv
import json
import os
import subprocess
from pathlib import Path

import pytest

PROGRAM = os.environ["HEPRECO_PROGRAM"]
TOP = Path(__file__).resolve().parents[2]
SMALL = {
    "pixel": ["pixel", "--events", 7, "--set", "pileup=4"],
    "raw": ["pixel", "--raw", "--events", 7, "--set", "pileup=2"],
    "its": ["its", "--events", 7, "--set", "rofs=3"],
    "ecal": ["ecal", "--events", 7, "--set", "occupancy=0.005"],
}
INPUT_TABLE = {"pixel": "hits", "its": "clusters", "ecal": "digis"}


def hepreco(*words, status=0, launcher=(), **more):
    done = subprocess.run([*launcher, PROGRAM, *map(str, words)], capture_output=True, timeout=200, **more)
    done.stdout, done.stderr = (text.decode(errors="replace") for text in (done.stdout, done.stderr))
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done


def report_of(*words, **more):
    return json.loads(hepreco(*words, "--json", **more).stdout)


def shared(name):
    path = Path(os.environ.get("HEPRECO_DATA", "/nonexistent")) / name
    if not path.exists():
        pytest.skip(f"{path} is not there")
    return path


def tables(folder):
    found = {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.suffix in (".csv", ".h5")}
    assert found, f"{folder} has no tables"
    return found


def read_rows(path):
    with open(path, newline="") as file:
        return list(csv.reader(file))


def write_rows(path, rows):
    with open(path, "w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)

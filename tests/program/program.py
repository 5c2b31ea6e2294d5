"""What the tests of the program share."""

import contextlib
import csv
import json
import os
import signal
import subprocess
import time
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


def descendants(pid):
    children = [int(child) for task in Path(f"/proc/{pid}/task").iterdir() for child in read_children(task)]
    return [found for child in children for found in descendants(child)] or [pid]


def read_children(task):
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # the thread has ended
        return (task / "children").read_text().split()
    return []


def stop_after_a_checkpoint(command, stop, **more):
    """Holds the run up for longer than checkpoints are apart, lets it write one, and then stops it."""
    with subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **more) as run:
        while not Path("out/.unfinished").exists():
            assert run.poll() is None
            time.sleep(0.002)
        workers = descendants(run.pid)
        os.kill(workers[0], signal.SIGSTOP)
        time.sleep(2.1)
        os.kill(workers[0], signal.SIGCONT)
        while not Path("out/.unfinished/checkpoint").exists():
            assert run.poll() is None
            time.sleep(0.002)
        os.kill(workers[-1], stop)
        assert run.wait() != 0

"""Times the Python package against `hepreco bench`, in turns, on the same events and one thread.

python bench/python_overhead.py CHAIN [OPTION-OF-SIMULATE...]
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

import hepreco

INPUTS = {"pixel": "hits", "its": "clusters", "ecal": "digis"}
ROUNDS = 15


def program(*arguments: str) -> str:
    command = [sys.executable, "-m", "hepreco", *arguments, "--quiet"]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def measure(name: str, folder: Path) -> None:
    chain = hepreco.Chain(name, threads=1)
    files = {table: folder / f"{table}.csv" for table in chain.conditions}
    chain.set_conditions(**{table: pd.read_csv(file) for table, file in files.items() if file.exists()})
    stage = INPUTS[name]
    frame = pd.read_csv(folder / f"{stage}.csv")
    frame = frame.astype({column: dtype for column, dtype in chain.input_types(stage).items() if column in frame})
    inputs = {stage: {column: frame[column].to_numpy().copy() for column in frame}}
    n_events = frame["event"].nunique()

    in_c, in_python = [], []
    for _ in range(ROUNDS):
        report = program("bench", name, str(folder), "--threads=1", f"--events={n_events}", "--seconds=0.3", "--json")
        in_c.append(json.loads(report)["cpu_seconds_per_event"])
        chain.run(**inputs)
        passes, start = json.loads(report)["passes"], time.process_time()
        for _ in range(passes):
            chain.run(**inputs)
        in_python.append((time.process_time() - start) / passes / n_events)
    low, middle, high = statistics.quantiles(python / c for python, c in zip(in_python, in_c, strict=True))
    print(
        f"{name}, {n_events} events in a run: {1e3 * statistics.median(in_c):.3f} ms of CPU time an event in C; "
        f"Python takes {middle:.3f} times that (quartiles {low:.3f}, {high:.3f})"
    )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        program("simulate", *sys.argv[1:], "-o", scratch)
        measure(sys.argv[1], Path(scratch))

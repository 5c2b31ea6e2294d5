"""Times pixel hits from Parquet to Parquet against `hepreco bench`, in turns and on one thread, with the peak memory.

python bench/python_files.py [EVENTS]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from itertools import count, islice
from pathlib import Path

import hepreco

DISTINCT_EVENTS, ROUNDS = 20, 3


def write_input(data: hepreco.Dataset, n_events: int, folder: Path) -> None:
    hits = data["hits"]
    columns = {name: column for name, column in hits.items() if name != "event"}
    copies = (hepreco.Table(columns, hits.offsets, hits.event_numbers + n) for n in count(0, DISTINCT_EVENTS))
    hepreco.write(
        (data.with_tables({"hits": copy}) for copy in islice(copies, n_events // DISTINCT_EVENTS)), folder, "parquet"
    )


def program(*arguments: object) -> tuple[str, float, int]:
    """What it prints, its CPU time in s, and its peak memory in MiB."""
    command = [sys.executable, "-m", "hepreco", *map(str, arguments), "--threads=1", "--quiet"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        said = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return said, usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10


def measure(n_events: int, folder: Path) -> None:
    data = hepreco.simulate("pixel", events=DISTINCT_EVENTS)
    sizes = (n_events // 5, n_events)
    for n in sizes:
        write_input(data, n, folder / str(n))
    n_added = sizes[1] // DISTINCT_EVENTS * DISTINCT_EVENTS - sizes[0] // DISTINCT_EVENTS * DISTINCT_EVENTS
    shares = []
    for _ in range(ROUNDS):
        report = program(
            "bench", "pixel", folder / str(sizes[0]), f"--events={DISTINCT_EVENTS}", "--seconds=1", "--json"
        )
        alone = json.loads(report[0])["cpu_seconds_per_event"]
        short, long = (program("pixel", folder / str(n), "--format=parquet", "-o", folder / "out") for n in sizes)
        each = (long[1] - short[1]) / n_added
        start = short[1] - each * sizes[0]
        shares.append(alone / each)
        print(f"bench {1e3 * alone:.2f} ms an event; with files {1e3 * each:.2f} ms, after {start:.1f} s")
        print(f"  peak memory: {short[2]} MiB for {sizes[0]} events, {long[2]} MiB for {sizes[1]}")
    print(f"Parquet to Parquet runs at {statistics.median(shares):.0%} of bench, in CPU time")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(int(sys.argv[1]) if len(sys.argv) > 1 else 2000, Path(scratch))

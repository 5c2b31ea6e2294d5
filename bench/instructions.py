"""Counts each chain's instructions with callgrind, and fails if one has become 10% dearer than the record."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

RECORD = Path(__file__).with_name("instructions.json")
MOST_GROWTH = 1.10
WORKLOADS = {
    "pixel": ["pixel", "--raw", "--events", "3"],
    "its": ["its", "--events", "1", "--set", "rofs=16"],
    "ecal": ["ecal", "--events", "1"],
    "tracker": ["tracker", "--events", "1", "--set", "pileup=20"],
}


def count(program: str, workload: list[str]) -> int:
    """Only those inside the library's run. Valgrind has no AVX-512."""
    with tempfile.NamedTemporaryFile("r") as profile:
        callgrind = [
            "valgrind",
            "-q",
            "--tool=callgrind",
            "--toggle-collect=hepreco_run",
            f"--callgrind-out-file={profile.name}",
        ]
        subprocess.run(
            [*callgrind, program, *workload, "--threads", "1", "--isa", "v3", "--quiet"],
            stdout=subprocess.DEVNULL,
            check=True,
        )
        total = re.search(r"^totals: ([1-9]\d*)", profile.read(), re.MULTILINE)
    if not total:
        sys.exit(f"callgrind saw no call of hepreco_run in {program}: is it stripped?")
    return int(total[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="hepreco, built with gcc 12 and the default flags")
    parser.add_argument("--record", action="store_true", help=f"write the counts to {RECORD.name} instead")
    arguments = parser.parse_args()
    counts = {name: count(arguments.program, workload) for name, workload in WORKLOADS.items()}
    if arguments.record:
        RECORD.write_text(json.dumps(counts, indent=2) + "\n")
    record = json.loads(RECORD.read_text())
    for name, n in counts.items():
        print(f"{name:6}{n:15,} instructions, {n / record[name] - 1:+.1%} on the record")
    if dearer := [name for name, n in counts.items() if n >= MOST_GROWTH * record[name]]:
        sys.exit(f"dearer than the record: {', '.join(dearer)}. If that is meant, run this with --record")


if __name__ == "__main__":
    main()

"""Prints hepreco's speed as Markdown tables, from `hepreco bench` on simulated events, and writes it as a CSV table."""

import argparse
import csv
import json
import os
import platform
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Report = dict[str, Any]

WORKLOADS = {
    "pixel-hits": ["pixel"],
    "pixel-raw": ["pixel", "--raw"],
    "its-pp": ["its"],
    "its-pbpb": ["its", "--set", "collision=pb-pb"],
    "ecal": ["ecal"],
}
ONE_THREAD = ["--threads", "1"]
GPU = ["--device", "gpu"]
CPU_BACK_ENDS = [
    *(["--isa", isa] for isa in ("v4", "v3", "neon", "base")),
    ["--algebra", "lapack"],
    ["--device", "host"],
]


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n| --- |{' ---: |' * (len(header) - 1)}")
    for row in rows:
        print(
            "| " + " | ".join(f"{cell:.5g}" if isinstance(cell, float) else str(cell) for cell in row) + " |",
            flush=True,
        )


SPEED_HEADER = ["events/s", "spread, %", "ms/event", "latency, ms", "peak MB", "checksum"]


def speed_cells(report: Report) -> list[object]:
    return [
        report["events_per_second"],
        round(100 * report["spread"], 1),
        1e3 * report["seconds_per_event"],
        1e3 * report["latency_seconds"],
        round(1e-6 * report["peak_bytes"]),
        report["checksum"],
    ]


@dataclass
class Bench:
    program: str
    workload: list[str]
    seconds: float
    threads: int

    def run(self, *options: str) -> Report:
        command = [self.program, "bench", *self.workload, "--json", "--quiet", "--seconds", str(self.seconds), *options]
        report: Report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        return report

    def has(self, options: Sequence[str]) -> bool:
        command = [self.program, "ecal", "--events", "1", *options]
        return subprocess.run(command, capture_output=True, check=False).returncode == 0

    def compare(self, title: str, settings: Iterable[list[str]]) -> None:
        rows = ([f"`{' '.join(options)}`", *speed_cells(self.run(*options))] for options in settings)
        print_table(title, ["options", *SPEED_HEADER], rows)

    def targets(self) -> list[list[str]]:
        return [["--threads", str(self.threads)], *([GPU] if self.has(GPU) else [])]

    def portability(self, cpu: str, gpu: str) -> Iterator[tuple[str, str, float]]:
        """The platform, the application and the events a second, with the whole processor or GPU at work."""
        threads = ["--threads", str(self.threads)]
        yield cpu, "hepreco", self.run(*threads)["events_per_second"]
        for options in filter(self.has, CPU_BACK_ENDS):
            yield cpu, f"hepreco {' '.join(options)}", self.run(*threads, *options)["events_per_second"]
        if self.has(GPU):
            yield gpu, "hepreco", self.run(*GPU)["events_per_second"]

    def stages(self) -> None:
        settings = [ONE_THREAD, *self.targets()]
        reports = [self.run(*options) for options in settings]
        names = [f"`{' '.join(options)}`" for options in settings]
        print_table(
            "Throughput",
            ["options", *SPEED_HEADER],
            ([n, *speed_cells(r)] for n, r in zip(names, reports, strict=True)),
        )
        stages = dict.fromkeys(stage for report in reports for stage in report["stages"])
        rows = ([stage, *(1e3 * report["stages"].get(stage, 0.0) for report in reports)] for stage in stages)
        print_table("Stages: ms an event, summed over threads or streams", ["stage", *names], rows)

    def back_ends(self) -> None:
        self.compare(
            "Back ends, on one thread", (ONE_THREAD + options for options in CPU_BACK_ENDS if self.has(options))
        )

    def scaling(self) -> None:
        counts = sorted({2**power for power in range(self.threads.bit_length())} | {self.threads})
        rates = {f"{n}": self.run("--threads", str(n))["events_per_second"] for n in counts}
        with ThreadPoolExecutor(self.threads) as pool:
            alone = pool.map(lambda _: self.run(*ONE_THREAD)["events_per_second"], range(self.threads))
            rates[f"{self.threads} processes"] = sum(alone)
        print_table("Threads", ["threads", "events/s", "speed-up"], ([n, r, r / rates["1"]] for n, r in rates.items()))

    def batches(self) -> None:
        if self.workload[0] != "its":  # its batch is one time frame
            sizes = ("1", "4", "16", "64", "256")
            self.compare("Batch size", ([*target, "--batch", size] for target in self.targets() for size in sizes))

    def pileup(self) -> None:
        if self.workload[0] != "its":
            means = (50, 100, 200, 500)
            self.compare(
                "Pile-up", ([*target, "--set", f"pileup={mean}"] for target in self.targets() for mean in means)
            )


STUDIES = {
    "stages": Bench.stages,
    "back-ends": Bench.back_ends,
    "threads": Bench.scaling,
    "batch": Bench.batches,
    "pileup": Bench.pileup,
}


def processor_name() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), platform.machine())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the hepreco program to time")
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--studies", nargs="*", choices=STUDIES, default=list(STUDIES))
    parser.add_argument("--seconds", type=float, default=1, help="for each figure (default: 1)")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), help="default: all")
    parser.add_argument("--csv", type=Path, help="write a table for the P3 analysis library here; fom is events/s")
    parser.add_argument("--platform", default=processor_name(), help="the processor's name in that table")
    parser.add_argument("--gpu-platform", default=f"GPU of {platform.node()}", help="the GPU's name in that table")
    arguments = parser.parse_args()
    rows: list[Sequence[object]] = [("problem", "platform", "application", "fom")]
    subprocess.run([arguments.program, "devices"], check=True)
    for name in arguments.workloads:
        print(f"\n## {name}: `hepreco bench {' '.join(WORKLOADS[name])}`")
        bench = Bench(arguments.program, WORKLOADS[name], arguments.seconds, arguments.threads)
        for study in arguments.studies:
            STUDIES[study](bench)
        if arguments.csv:
            rows += [(name, *row) for row in bench.portability(arguments.platform, arguments.gpu_platform)]
    if arguments.csv:
        with arguments.csv.open("w", newline="") as file:
            csv.writer(file).writerows(rows)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Measure reading, lint and compare on a large bundle, and print Markdown."""

import argparse
import json
import os
import platform
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from measure import Sample, sample

REPOSITORY = Path(__file__).resolve().parent.parent
DEFAULT_FOLDER = REPOSITORY.parent / "shared/cases/real/kubeflow-large"
MEGABYTE = 1e6


@dataclass
class Job:
    name: str
    command: list[str | Path]
    inputs: list[Path]
    exit_codes: tuple[int, ...] = (0,)
    samples: list[Sample] = field(default_factory=list)

    def row(self) -> str:
        size = sum(path.stat().st_size for path in self.inputs) / MEGABYTE
        wall = median(one.wall_seconds for one in self.samples)
        cpu = median(one.cpu_seconds for one in self.samples)
        peak = median(one.peak_bytes for one in self.samples) / MEGABYTE
        return f"| {self.name} | {size:.1f} | {size / wall:.0f} | {wall * 1000:.0f} | {cpu * 1000:.0f} | {peak:.0f} |"


def build() -> dict[str, Path]:
    """The release executables, by target name."""
    targets = ["--bin", "kcheck", "--bench", "read"]
    command = ["cargo", "build", "--release", *targets, "--message-format", "json-render-diagnostics"]
    output = subprocess.run(command, cwd=REPOSITORY, stdout=subprocess.PIPE, text=True, check=True).stdout
    messages = map(json.loads, output.splitlines())
    return {message["target"]["name"]: Path(message["executable"]) for message in messages if message.get("executable")}


def jobs(executables: dict[str, Path], old: Path, new: Path) -> list[Job]:
    kcheck, read = executables["kcheck"], executables["read"]
    target = ["--kube-version", "1.34"]
    return [
        Job("read, one thread", [read, "--passes", "1", "--only", "kcheck", new], [new]),
        Job("read with serde_yaml, one thread", [read, "--passes", "1", "--only", "serde_yaml", new], [new]),
        Job("`kcheck lint`", [kcheck, "lint", new, *target], [new], exit_codes=(0, 1)),
        Job("`kcheck compare`", [kcheck, "compare", old, new, *target], [old, new], exit_codes=(0, 1)),
    ]


def parsing_alone(read: Path, file: Path, runs: int) -> str:
    """Both readers in one process, without the time to start it and load the file."""
    output = subprocess.run([read, "--passes", str(runs), file], stdout=subprocess.PIPE, text=True, check=True).stdout
    figures = {name: float(figure) for name, figure, *_ in map(str.split, output.splitlines())}
    return "Parsing alone: kcheck {kcheck:.0f} MB/s, serde_yaml {serde_yaml:.0f} MB/s, ratio {ratio}.".format(**figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER, help="has old/all.yaml, new/all.yaml")
    parser.add_argument("--runs", type=int, default=9, help="runs of each job (default 9)")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    old, new = (options.folder / side / "all.yaml" for side in ("old", "new"))
    for path in (old, new):
        if not path.is_file():
            sys.exit(f"{path} is missing")

    executables = build()
    measured = jobs(executables, old, new)
    # The jobs take turns, so that a busy spell slows them all alike.
    for _ in range(options.runs):
        for job in measured:
            job.samples.append(sample(job.command, job.exit_codes))

    print(f"Whole processes, medians of {options.runs} runs, on {platform.machine()} with {os.cpu_count()} cores.\n")
    print("| job | input MB | MB/s | wall ms | CPU ms | peak MB |")
    print("|---|--:|--:|--:|--:|--:|")
    print(*(job.row() for job in measured), sep="\n")
    print(f"\n{parsing_alone(executables['read'], new, options.runs)}")


if __name__ == "__main__":
    main()

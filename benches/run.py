#!/usr/bin/env python3
"""Measure kcheck's speed and memory as ratios within one run, and print Markdown."""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import shapes
from measure import Command, Sample, medians

REPOSITORY = Path(__file__).resolve().parent.parent
DEFAULT_FOLDER = REPOSITORY.parent / "shared/cases/real/kubeflow-large"
TARGET = ["--kube-version", "1.34"]


@dataclass
class Ratio:
    what: str
    value: float
    least: float = 0
    most: float = float("inf")

    def row(self) -> str:
        target = f"at least {self.least:g}" if self.least else f"at most {self.most:g}"
        return f"| {self.what} | {self.value:.2f} | {target} | {'yes' if self.least <= self.value <= self.most else 'no'} |"


def build() -> dict[str, Path]:
    """The release executables, by target name."""
    targets = ["--bin", "kcheck", "--example", "read"]
    command = ["cargo", "build", "--release", *targets, "--message-format", "json-render-diagnostics"]
    output = subprocess.run(command, cwd=REPOSITORY, stdout=subprocess.PIPE, text=True, check=True).stdout
    messages = map(json.loads, output.splitlines())
    return {message["target"]["name"]: Path(message["executable"]) for message in messages if message.get("executable")}


def peer_commands(schemas: Path | None, large: Path, small: Path) -> dict[str, Command]:
    if not schemas or not shutil.which("kubeconform"):
        print("kubeconform was not measured: it must be on PATH, and --schemas must name its schemas.\n")
        return {}
    location = f"{schemas}/{{{{.ResourceKind}}}}{{{{.KindSuffix}}}}.json"
    peer = ["kubeconform", "-strict", "-summary", "-ignore-missing-schemas", "-schema-location", location]
    print(f"kubeconform: {Command([*peer, large]).output().decode().splitlines()[-1]}\n")
    workers = sorted({1, 2, 4, os.cpu_count() or 1})
    commands = {f"kubeconform -n {count}": Command([*peer, "-n", str(count), large]) for count in workers}
    return {**commands, "kubeconform, one small file": Command([*peer, small])}


def peer_ratios(taken: dict[str, Sample]) -> Iterator[Ratio]:
    if peers := [one for name, one in taken.items() if name.startswith("kubeconform -n")]:
        lint, small = taken["lint"], taken["lint, one small file"]
        yield Ratio(
            "kubeconform's best CPU time over lint's", min(p.cpu_seconds for p in peers) / lint.cpu_seconds, least=20
        )
        yield Ratio(
            "lint's peak memory over kubeconform's best", lint.peak_bytes / min(p.peak_bytes for p in peers), most=1
        )
        ratio = taken["kubeconform, one small file"].wall_seconds / small.wall_seconds
        yield Ratio("one small file: kubeconform's time over ours", ratio, least=3)


def own_ratios(taken: dict[str, Sample], read: Path, large: Path, runs: int) -> Iterator[Ratio]:
    lines = Command([read, "--passes", str(runs), large]).output().decode().splitlines()
    speeds = {name: float(figure) for name, figure, *_ in map(str.split, lines)}
    yield Ratio(f"parsing on one thread ({speeds['kcheck']:.0f} MB/s) over serde_yaml", speeds["ratio"], least=5)
    small = taken["lint, one small file"].wall_seconds / taken["--version"].wall_seconds
    yield Ratio("one small file over `--version`", small, most=3)
    yield Ratio("compare's CPU time over lint's", taken["compare"].cpu_seconds / taken["lint"].cpu_seconds, most=2.5)


def thread_ratios(jobs: dict[str, shapes.Arguments], runs: int) -> Iterator[Ratio]:
    for name, arguments in jobs.items():
        if len({Command([*arguments, "--format", "json"], threads).output() for threads in (1, 2, 7)}) > 1:
            sys.exit(f"{name}: the output depends on the number of threads")
        taken = medians({str(threads): Command(arguments, threads) for threads in (1, 2)}, runs)
        yield Ratio(f"two threads over one, {name}", taken["1"].wall_seconds / taken["2"].wall_seconds, least=1.6)


def growth_ratios(kcheck: Path, scratch: Path, runs: int) -> Iterator[Ratio]:
    for name, (make, size) in shapes.SHAPES.items():
        sized = {str(times): Command([kcheck, *make(scratch / f"{name}-{times}", size * times)]) for times in (1, 10)}
        small, large = medians(sized, runs).values()
        yield Ratio(f"ten times the input, {name}: CPU time", large.cpu_seconds / small.cpu_seconds, most=12)
        yield Ratio(f"ten times the input, {name}: memory", large.peak_bytes / small.peak_bytes, most=12)


def print_samples(taken: dict[str, Sample], sizes: dict[str, int]) -> None:
    print("| run | wall ms | CPU ms | peak MB | MB/s |\n|---|--:|--:|--:|--:|")
    for name, one in taken.items():
        speed = f"{sizes[name] / one.wall_seconds / 1e6:.0f}" if name in sizes else ""
        times = f"{one.wall_seconds * 1000:.1f} | {one.cpu_seconds * 1000:.1f}"
        print(f"| {name} | {times} | {one.peak_bytes / 1e6:.0f} | {speed} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER, help="has old/all.yaml, new/all.yaml")
    parser.add_argument("--schemas", type=Path, help="a folder of kubeconform's strict standalone schemas")
    parser.add_argument("--runs", type=int, default=9, choices=range(1, 100), metavar="N", help="default 9")
    options = parser.parse_args()
    old, new = (options.folder / side / "all.yaml" for side in ("old", "new"))
    if not (old.is_file() and new.is_file()):
        sys.exit(f"{old} or {new} is missing")
    executables = build()
    kcheck, read = executables["kcheck"], executables["read"]
    print(f"Medians of {options.runs} runs, on {platform.machine()} with {os.cpu_count()} cores.\n")

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        small = shapes.write(scratch / "small.yaml", [shapes.workload("app")])
        lint: shapes.Arguments = [kcheck, "lint", new, *TARGET]
        commands = {
            "read, one thread": Command([read, "--passes", "1", "--only", "kcheck", new]),
            "lint": Command(lint),
            "compare": Command([kcheck, "compare", old, new, *TARGET]),
            "lint, one small file": Command([kcheck, "lint", small, *TARGET]),
            "--version": Command([kcheck, "--version"]),
        }
        taken = medians(commands | peer_commands(options.schemas, new, small), options.runs)
        size = new.stat().st_size
        print_samples(taken, {"read, one thread": size, "lint": size, "compare": size + old.stat().st_size})

        print("\n| ratio | measured | target | met |\n|---|--:|---|---|")
        threaded = {"one large file": lint, "20,000 files": [kcheck, *shapes.files(scratch / "many", 20_000)]}
        for ratios in (
            peer_ratios(taken),
            own_ratios(taken, read, new, options.runs),
            thread_ratios(threaded, options.runs),
            growth_ratios(kcheck, scratch, options.runs),
        ):
            print(*(f"{ratio.row()}\n" for ratio in ratios), sep="", end="")


if __name__ == "__main__":
    main()

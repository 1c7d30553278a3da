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
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import builds
import editor
import hook_builds
import repositories
import shapes
from measure import Command, Ratio, Sample, medians

REPOSITORY = Path(__file__).resolve().parent.parent
TARGET = ["--kube-version", "1.34"]
PARTS = ["lint", "threads", "growth", "cache", "hook", "repositories", "flux", "discovery", "editor"]


def build(profile: str) -> dict[str, Path]:
    """The executables in this Cargo profile, by target name."""
    targets = ["--bin", "kcheck", "--example", "read"]
    command = ["cargo", "build", "--profile", profile, *targets, "--message-format", "json-render-diagnostics"]
    output = subprocess.run(command, cwd=REPOSITORY, stdout=subprocess.PIPE, text=True, check=True).stdout
    messages = map(json.loads, output.splitlines())
    return {message["target"]["name"]: Path(message["executable"]) for message in messages if message.get("executable")}


def peer_commands(schemas: Path | None, inputs: dict[str, Path]) -> dict[str, Command]:
    if not schemas or not shutil.which("kubeconform"):
        print("kubeconform was not measured: it must be on PATH, and --schemas must name its schemas.\n")
        return {}
    location = f"{schemas}/{{{{.ResourceKind}}}}{{{{.KindSuffix}}}}.json"
    peer = ["kubeconform", "-strict", "-summary", "-ignore-missing-schemas", "-schema-location", location]
    for name, path in inputs.items():
        print(f"kubeconform, {name}: {Command([*peer, path]).output().decode().splitlines()[-1]}\n")
    workers = sorted({1, 2, os.cpu_count() or 1})
    return {
        f"kubeconform -n {n}, {name}": Command([*peer, "-n", str(n), path])
        for name, path in inputs.items()
        for n in workers
    }


def peer_ratios(taken: dict[str, Sample], input_name: str) -> Iterator[Ratio]:
    lint = taken[f"lint, {input_name}"]
    if peers := [one for name, one in taken.items() if name.startswith("kubeconform") and name.endswith(input_name)]:
        cpu_seconds, peak_bytes = min(peer.cpu_seconds for peer in peers), min(peer.peak_bytes for peer in peers)
        yield Ratio(f"kubeconform's least CPU time over lint's, {input_name}", cpu_seconds / lint.cpu_seconds)
        yield Ratio(f"lint's peak memory over kubeconform's least, {input_name}", lint.peak_bytes / peak_bytes)


def lint_ratios(
    built: dict[str, Path], old: Path, new: Path, scratch: Path, schemas: Path | None, runs: int
) -> list[Ratio]:
    """Prints the times behind them too."""
    kcheck, many = built["kcheck"], scratch / "applications"
    for number in range(5000):
        shapes.write(many / f"app-{number}.yaml", [shapes.application(f"app-{number}")])
    inputs = {"the large file": new, "5,000 files": many, "one small file": many / "app-0.yaml"}
    commands = {f"lint, {name}": Command([kcheck, "lint", path, *TARGET]) for name, path in inputs.items()}
    commands |= {
        "compare": Command([kcheck, "compare", old, new, *TARGET]),
        "--version": Command([kcheck, "--version"]),
    }
    taken = medians(commands | peer_commands(schemas, inputs), runs)
    print("| run | wall ms | CPU ms | peak MB |\n|---|--:|--:|--:|")
    for name, one in taken.items():
        print(f"| {name} | {one.wall_seconds * 1000:.1f} | {one.cpu_seconds * 1000:.1f} | {one.peak_bytes / 1e6:.0f} |")

    lines = Command([built["read"], "--passes", str(runs), new]).output().decode().splitlines()
    speeds = {name: float(figure) for name, figure, *_ in map(str.split, lines)}
    return [
        *(ratio for name in inputs for ratio in peer_ratios(taken, name)),
        Ratio(f"parsing on one thread ({speeds['kcheck']:.0f} MB/s) over serde_yaml", speeds["ratio"]),
        Ratio(
            "one small file over `--version`",
            taken["lint, one small file"].wall_seconds / taken["--version"].wall_seconds,
        ),
        Ratio(
            "compare's CPU time over lint's", taken["compare"].cpu_seconds / taken["lint, the large file"].cpu_seconds
        ),
    ]


def thread_ratios(kcheck: Path, large: Path, scratch: Path, runs: int) -> Iterator[Ratio]:
    jobs: dict[str, shapes.Arguments] = {
        "the large file": [kcheck, "lint", large, *TARGET],
        "20,000 files": [kcheck, *shapes.files(scratch / "many", 20_000)],
    }
    for name, arguments in jobs.items():
        if len({Command([*arguments, "--format", "json"], threads).output() for threads in (1, 2, 7)}) > 1:
            sys.exit(f"{name}: the output depends on the number of threads")
        taken = medians({str(threads): Command(arguments, threads) for threads in (1, 2)}, runs)
        yield Ratio(f"one thread's time over two's, {name}", taken["1"].wall_seconds / taken["2"].wall_seconds)


def growth_ratios(kcheck: Path, scratch: Path, runs: int) -> Iterator[Ratio]:
    for name, (make, size) in shapes.SHAPES.items():
        sized = {}
        for times in (1, 10):
            folder = scratch / f"{name}-{times}"
            sized[str(times)] = Command([kcheck, *make(folder, size * times)], folder=folder)

        small, large = medians(sized, runs).values()
        yield Ratio(f"ten times the input, {name}: CPU time", large.cpu_seconds / small.cpu_seconds)
        yield Ratio(f"ten times the input, {name}: memory", large.peak_bytes / small.peak_bytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="has old/all.yaml and new/all.yaml; made up if not given")
    parser.add_argument("--schemas", type=Path, help="a folder of kubeconform's strict standalone schemas")
    parser.add_argument("--repository", type=Path, action="append", default=[], help="a git repository to time")
    parser.add_argument("--flux", type=Path, help="a Flux cluster's folder in a git repository, to time flux-local")
    parser.add_argument("--only", action="append", choices=PARTS, help="measure just this part")
    parser.add_argument("--runs", type=int, default=9, choices=range(1, 100), metavar="N", help="default 9")
    parser.add_argument("--profile", default="dist", choices=["dist", "release"], help="Cargo's; default dist")
    options = parser.parse_args()
    built, runs = build(options.profile), options.runs
    kcheck = built["kcheck"]
    machine = f"{platform.machine()} with {os.cpu_count()} cores"
    print(f"Medians of {runs} runs of the {options.profile} profile, on {machine}.\n")

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        old, new = ((options.folder or scratch) / side / "all.yaml" for side in ("old", "new"))
        for path, count in [] if options.folder else [(old, 4900), (new, 5000)]:
            shapes.write(path, (shapes.application(f"app-{number}") for number in range(count)))
        parts: dict[str, Callable[[], Iterable[Ratio]]] = {
            "lint": lambda: lint_ratios(built, old, new, scratch, options.schemas, runs),
            "threads": lambda: thread_ratios(kcheck, new, scratch, runs),
            "growth": lambda: growth_ratios(kcheck, scratch, runs),
            "cache": lambda: builds.cache_ratios(kcheck, scratch, runs),
            "hook": lambda: hook_builds.ratios(kcheck, scratch),
            "repositories": lambda: repositories.second_run_ratios(kcheck, scratch, options.repository),
            "flux": lambda: repositories.flux_local_ratios(kcheck, scratch, options.flux),
            "discovery": lambda: builds.discovery_ratios(kcheck, scratch, next(iter(options.repository), None), runs),
            "editor": lambda: editor.ratios(kcheck, scratch, runs),
        }
        os.environ["KCHECK_CACHE_DIR"] = str(scratch / "cache")
        ratios = [ratio for part in options.only or PARTS for ratio in parts[part]()]
    print("\n| ratio | measured |\n|---|--:|", *(f"| {ratio.what} | {ratio.value:.2f} |" for ratio in ratios), sep="\n")


if __name__ == "__main__":
    main()

"""What kcheck adds to kustomize, Helm and git, in repositories."""

import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import shapes
from measure import Command, Ratio, medians, sample

OVERLAYS, CHARTS, APPLICATIONS = 10, 4, 27
AUTHOR = ["-c", "user.name=kcheck", "-c", "user.email=kcheck@example.com"]


def git(folder: Path, *arguments: str | Path) -> None:
    subprocess.run(["git", *AUTHOR, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)


def commit(folder: Path) -> None:
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "change"]):
        git(folder, *arguments)


def resize(folder: Path, replicas: int) -> None:
    patch = shapes.head("apps/v1", "Deployment", "app-0") + f"spec: {{replicas: {replicas}}}\n"
    shapes.write(folder / "size.yaml", [patch])


def lay_out(top: Path) -> None:
    """Overlays of one base, and charts."""
    applications = [shapes.application(f"app-{number}") for number in range(APPLICATIONS)]
    shapes.write(top / "base/all.yaml", applications)
    shapes.write(top / "base/kustomization.yaml", ["resources: [all.yaml]\n"])
    for number in range(OVERLAYS):
        overlay = f"namespace: env-{number}\nresources: [../base]\npatches: [{{path: size.yaml}}]\n"
        resize(shapes.write(top / f"env-{number}/kustomization.yaml", [overlay]).parent, 2)
    for number in range(CHARTS):
        chart = top / f"chart-{number}"
        shapes.write(chart / "Chart.yaml", [f"apiVersion: v2\nname: {chart.name}\nversion: 1.0.0\n"])
        shapes.write(chart / "values.yaml", ["tag: 1\n"])
        shapes.write(
            chart / "templates/all.yaml", (it.replace("app:1", "app:{{ .Values.tag }}") for it in applications)
        )
    commit(top)


def cache_ratios(kcheck: Path, scratch: Path, runs: int) -> Iterator[Ratio]:
    top = scratch / "overlays"
    lay_out(top)

    def seconds(*arguments: str | Path) -> float:
        return sample(Command(arguments, folder=top)).wall_seconds

    gains, costs = [], []
    for run in range(runs):
        seconds(kcheck, "cache", "clean")
        gains.append(seconds(kcheck, "check") / seconds(kcheck, "check"))
        resize(top / "env-0", 3 + run)
        git(top, "add", "-A")
        costs.append(seconds(kcheck, "check", "--staged") / seconds("kustomize", "build", "env-0"))
        commit(top)
    yield Ratio("a first `check` over a second", median(gains))
    yield Ratio("the hook over the one build that it needs", median(costs))


def hook_ratio(kcheck: Path, top: Path, what: str, runs: int) -> Ratio:
    git(top, "add", "-A")
    # git takes a file that is as new as the index for one that may have changed, until it has looked again.
    time.sleep(1)
    git(top, "status")
    commands = {
        "hook": Command([kcheck, "check", "--staged"], folder=top),
        "status": Command(["git", "status"], folder=top),
    }
    hook, status = medians(commands, runs).values()
    return Ratio(f"the hook over `git status`, {what}", hook.wall_seconds / status.wall_seconds)


def discovery_ratios(kcheck: Path, scratch: Path, repository: Path | None, runs: int) -> Iterator[Ratio]:
    if repository:
        git(scratch, "clone", "-q", repository.resolve(), "clone")
        shapes.write(scratch / "clone/NOTES.md", ["A change.\n"])
        yield hook_ratio(kcheck, scratch / "clone", "with no manifest in the commit", runs)
    top = scratch / "mixed"
    for number in range(50_000):
        name, text = (f"{number}.yaml", "level: info\n") if number % 10 == 0 else (f"{number}.go", "package a\n")
        shapes.write(top / "src" / str(number // 50) / name, [text])
    lay_out(top)
    resize(top / "env-0", 3)
    yield hook_ratio(kcheck, top, "for one cached overlay among 50,000 files", runs)

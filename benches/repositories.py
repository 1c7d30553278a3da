"""What a whole `kcheck check` costs in real repositories: a first run, a second, and flux-local beside them."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from builds import git
from measure import Command, Ratio, sample


def clone(repository: Path, folder: Path) -> Path:
    """The clone keeps the original's address, by which Flux and Argo CD objects name their own repository."""
    git(folder.parent, "clone", "-q", repository.resolve(), folder)

    asked = ["git", "remote", "get-url", "origin"]
    address = subprocess.run(asked, cwd=repository, capture_output=True, text=True, check=False).stdout.strip()
    if address:
        git(folder, "remote", "set-url", "origin", address)
    return folder


def check(kcheck: Path, top: Path) -> Command:
    """Many real repositories have a build that fails."""
    return Command([kcheck, "check", "--offline", "--format", "json"], folder=top, highest_exit=2)


def first_check_seconds(kcheck: Path, top: Path) -> float:
    sample(Command([kcheck, "cache", "clean"]))
    return sample(check(kcheck, top)).cpu_seconds


def second_run_ratios(kcheck: Path, scratch: Path, repositories: list[Path]) -> Iterator[Ratio]:
    """Prints the times behind them too."""
    if not repositories:
        print("No real repository was measured: name some with --repository.\n")

    for number, repository in enumerate(repositories):
        name = repository.resolve().name
        top = clone(repository, scratch / f"repository-{number}")

        first = first_check_seconds(kcheck, top)
        second = sorted(sample(check(kcheck, top)).cpu_seconds for _ in range(3))[1]
        print(f"{name}: a first check takes {first:.1f} s of CPU, and a second {second:.2f} s.\n")
        yield Ratio(f"a first `check` over a second, CPU time, {name}", first / second)


def flux_local_ratios(kcheck: Path, scratch: Path, cluster: Path | None) -> Iterator[Ratio]:
    """`cluster` is the folder of a repository where Flux starts. Neither program renders charts."""
    if not cluster or not shutil.which("flux-local"):
        print("flux-local was not measured: it must be on PATH, and --flux must name a cluster's folder.\n")
        return

    repository = next(folder for folder in cluster.resolve().parents if (folder / ".git").exists())
    top = clone(repository, scratch / "flux")
    test = ["flux-local", "test", "--all-namespaces", "--path", str(cluster.resolve().relative_to(repository))]

    peer = sample(Command(test, folder=top, highest_exit=0)).cpu_seconds
    own = first_check_seconds(kcheck, top)
    print(f"{repository.name}: flux-local takes {peer:.1f} s of CPU, and a first check {own:.1f} s.\n")
    yield Ratio(f"`flux-local test` over a first `check`, CPU time, {repository.name}", peer / own)

"""How often the hook runs kustomize or Helm for a small commit, once the cache is warm."""

import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import builds
import shapes
from measure import Command, Ratio, sample

ENVIRONMENTS = 15


def counting_programs(folder: Path, log: Path) -> None:
    """Scripts that stand for kustomize and Helm, and add a line to the log for each build."""
    for name in ("kustomize", "helm"):
        real = shutil.which(name) or sys.exit(f"{name} is not on PATH")
        count = f'[ "$1" = version ] || echo {name} >>{shlex.quote(str(log))}\n'
        shapes.write(folder / name, ["#!/bin/sh\n", count, f'exec {shlex.quote(real)} "$@"\n']).chmod(0o755)


def ratios(kcheck: Path, scratch: Path) -> Iterator[Ratio]:
    top, programs, log = scratch / "counted", scratch / "programs", scratch / "builds.log"
    counting_programs(programs, log)

    builds.lay_out(top)
    for chart in ("steady", "random"):
        shapes.values_files(top / chart, ENVIRONMENTS)
    token = shapes.settings("token", "  token: {{ randAlphaNum 16 | quote }}\n")
    shapes.write(top / "random/chart/templates/token.yaml", [token])
    builds.commit(top)
    sample(Command([kcheck, "check"], folder=top, programs=programs))

    def count_builds(what: str) -> Ratio:
        builds.git(top, "add", "-A")
        log.write_text("")
        sample(Command([kcheck, "check", "--staged"], folder=top, programs=programs))
        builds.commit(top)
        return Ratio(f"builds that the hook runs for {what}", len(log.read_text().splitlines()))

    builds.resize(top / "env-0", 9)
    yield count_builds(f"one of {builds.OVERLAYS} overlays")

    shapes.write(top / "steady/chart/values-env0.yaml", ["tag: 99\n"])
    yield count_builds(f"one of a chart's {ENVIRONMENTS} values files")

    shapes.write(top / "random/chart/values-env0.yaml", ["tag: 99\n"])
    yield count_builds("the same, in a chart with random values")

"""Time and peak memory of commands."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

# The unit of ru_maxrss.
RSS_BYTES = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str | Path]
    threads: int | None = None
    folder: Path | None = None
    # A folder that comes first on PATH.
    programs: Path | None = None
    # Exit 1 is a verdict.
    highest_exit: int = 1

    def environment(self) -> dict[str, str]:
        environment = dict(os.environ)
        if self.threads:
            environment["RAYON_NUM_THREADS"] = str(self.threads)
        if self.programs:
            environment["PATH"] = f"{self.programs}{os.pathsep}{environment['PATH']}"
        return environment

    def output(self) -> bytes:
        return subprocess.run(self.arguments, env=self.environment(), stdout=subprocess.PIPE, check=False).stdout


@dataclass(frozen=True)
class Sample:
    wall_seconds: float
    cpu_seconds: float
    # Never below this script's own, which a new process starts from.
    peak_bytes: float


@dataclass(frozen=True)
class Ratio:
    what: str
    value: float


def sample(command: Command) -> Sample:
    """Runs the command once. A failure ends the benchmark, since its time means nothing."""
    with tempfile.TemporaryFile() as errors:
        environment, quiet = command.environment(), subprocess.DEVNULL
        start = time.perf_counter()
        process = subprocess.Popen(
            command.arguments, cwd=command.folder, env=environment, stdin=quiet, stdout=quiet, stderr=errors
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall_seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if not 0 <= process.returncode <= command.highest_exit:
            errors.seek(0)
            message = errors.read().decode(errors="replace")
            sys.exit(f"{' '.join(map(str, command.arguments))}: exit {process.returncode}\n{message}")
    return Sample(wall_seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * RSS_BYTES)


def medians(commands: Mapping[str, Command], runs: int) -> dict[str, Sample]:
    """The commands take turns, so that a busy spell slows them all alike."""
    rounds = [{name: sample(command) for name, command in commands.items()} for _ in range(runs)]
    return {
        name: Sample(
            median(taken[name].wall_seconds for taken in rounds),
            median(taken[name].cpu_seconds for taken in rounds),
            median(taken[name].peak_bytes for taken in rounds),
        )
        for name in commands
    }

"""Time and peak memory of a command."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

# The unit of ru_maxrss.
RSS_BYTES = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Sample:
    wall_seconds: float
    cpu_seconds: float
    peak_bytes: int


def sample(command: Sequence[str | Path], exit_codes: Sequence[int]) -> Sample:
    """Runs the command once. Any other exit code ends the benchmark, since a failure's time means nothing."""
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        wall_seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in exit_codes:
            errors.seek(0)
            message = errors.read().decode(errors="replace")
            sys.exit(f"{' '.join(map(str, command))}: exit {process.returncode}\n{message}")
    return Sample(wall_seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * RSS_BYTES)

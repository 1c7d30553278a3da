"""Gives pip the released wheel for a checkout of a release, and has maturin compile any other checkout.

pre-commit installs a hook with `pip install .`, so this saves its users the minutes of a first build.
"""

from __future__ import annotations

import hashlib
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import maturin  # type: ignore[import-untyped]
from packaging.tags import sys_tags
from packaging.utils import parse_wheel_filename

TIMEOUT_SECONDS = 30

build_sdist = maturin.build_sdist
get_requires_for_build_sdist = maturin.get_requires_for_build_sdist
get_requires_for_build_wheel = maturin.get_requires_for_build_wheel


class NoRelease(Exception):
    """Why this checkout must be compiled."""


def git(*arguments: str) -> str:
    # Inside a hook, git's variables name the repository that is being committed to.
    own = subprocess.check_output(["git", "rev-parse", "--local-env-vars"], text=True).split()
    environment = {name: value for name, value in os.environ.items() if name not in own}
    command = ["git", "--git-dir=.git", *arguments]
    return subprocess.check_output(command, env=environment, text=True, timeout=TIMEOUT_SECONDS).strip()


def release_address() -> str:
    """Where the origin of this checkout keeps the files of the release that is checked out."""
    version = re.search(r'^version = "(.+)"', Path("Cargo.toml").read_text(encoding="utf-8"), re.MULTILINE)
    if not version or not Path(".git").exists() or git("status", "--porcelain", "--untracked-files=no"):
        raise NoRelease("this is no clean checkout")
    # A shallow clone has no tags of its own. The second name is for the commit of an annotated tag.
    tag = f"v{version[1]}"
    if git("rev-parse", "HEAD") not in git("ls-remote", "origin", f"refs/tags/{tag}", f"refs/tags/{tag}^{{}}"):
        raise NoRelease(f"this commit is not {tag}")
    origin = re.sub(r"^(?:ssh://)?git@([^:/]+)[:/]", r"https://\1/", git("config", "remote.origin.url"))
    return re.sub(r"(\.git)?/*$", "", origin) + f"/releases/download/{tag}"


def download(address: str) -> bytes:
    with urlopen(address, timeout=TIMEOUT_SECONDS) as response:
        return bytes(response.read())


def fetch_wheel(folder: Path) -> str:
    release, supported = release_address(), set(sys_tags())
    for line in download(f"{release}/SHA256SUMS").decode().splitlines():
        checksum, name = line.split()
        if re.fullmatch(r"[\w.+-]+\.whl", name) and supported & parse_wheel_filename(name)[3]:
            wheel = download(f"{release}/{name}")
            if hashlib.sha256(wheel).hexdigest() != checksum:
                raise NoRelease(f"{name} does not match its checksum")
            (folder / name).write_bytes(wheel)
            return name
    raise NoRelease("the release has no wheel for this platform")


def build_wheel(
    wheel_directory: str, config_settings: dict[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    try:
        return fetch_wheel(Path(wheel_directory))
    except (NoRelease, OSError, ValueError, subprocess.SubprocessError) as reason:
        print(f"Compiling kcheck, since no released wheel can be used: {reason}", file=sys.stderr)
        return str(maturin.build_wheel(wheel_directory, config_settings, metadata_directory))

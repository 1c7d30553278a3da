"""Downloads pinned packages and reads their files. No code in them is run."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

Files = dict[str, str]


def wheel(pin: str, cache: Path, wanted: str) -> Files:
    """The files of PyPI's `name==version` whose paths match the regular expression `wanted`."""
    name, version = pin.split("==")
    path = cache / f"{name.replace('-', '_')}-{version}-py3-none-any.whl"
    if not path.exists():
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", str(cache)]
        subprocess.run([*pip, "--only-binary", ":all:", "--ignore-requires-python", pin], check=True)
    with zipfile.ZipFile(path) as archive:
        return {file: archive.read(file).decode() for file in sorted(archive.namelist()) if re.search(wanted, file)}


def npm(pin: str, cache: Path, wanted: str) -> Files:
    """The same for npm's `name@version`, with paths as an import would spell them."""
    name, version = pin.rsplit("@", 1)
    path = cache / f"{name.lstrip('@').replace('/', '-')}-{version}.tgz"
    if not path.exists():
        pack = ["npm", "pack", "--loglevel=error", "--ignore-scripts", pin]
        subprocess.run(pack, cwd=cache, check=True, stdout=subprocess.DEVNULL)
    with tarfile.open(path) as archive:
        return {
            name + member.name.removeprefix("package"): file.read().decode()
            for member in archive
            if re.search(wanted, member.name) and (file := archive.extractfile(member))
        }


def crate(pin: str, cache: Path, wanted: str) -> Files:
    """The same for `name@version` on crates.io."""
    path = cache / f"{pin.replace('@', '-')}.crate"
    if not path.exists():
        # Cargo has no command that only downloads, but this one leaves the crate in its cache.
        subprocess.run(["cargo", "info", "--quiet", pin], cwd=cache, check=True, stdout=subprocess.DEVNULL)
        cargo_home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
        shutil.copy(next(cargo_home.glob(f"registry/cache/*/{path.name}")), path)
    return {name: content.decode() for name, content in _unpack(path, wanted).items()}


def sdist(pin: str, cache: Path, wanted: str) -> dict[str, bytes]:
    """The matching files, by base name, of a PyPI package that has no wheel."""
    name, version = pin.split("==")
    path = cache / f"{name.replace('-', '_')}-{version}.tar.gz"
    if not path.exists():
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", str(cache)]
        subprocess.run([*pip, "--ignore-requires-python", pin], check=True)
    return {Path(file).name: content for file, content in _unpack(path, wanted).items()}


def _unpack(path: Path, wanted: str) -> dict[str, bytes]:
    with tarfile.open(path) as archive:
        return {
            member.name: file.read()
            for member in archive
            if re.search(wanted, member.name) and (file := archive.extractfile(member))
        }

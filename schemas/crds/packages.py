"""Downloads pinned packages and reads their files. No code in them is run."""

import re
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

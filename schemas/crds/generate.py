#!/usr/bin/env python3
"""Regenerates crds.gz and index.txt. See README.md."""

import argparse
import sys
import tempfile
from pathlib import Path

import corrections
import output
import projects

DATA = Path(__file__).parent


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, metavar="DIR", help="keep the downloaded packages here, and reuse them")
    parser.add_argument("--check", action="store_true", help="write nothing; exit 1 if the catalog is out of date")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        cache = args.cache or Path(scratch)
        cache.mkdir(parents=True, exist_ok=True)
        kinds = projects.collect(DATA / "projects.toml", cache)
    corrections.apply(DATA / "corrections.toml", kinds)

    is_stale = False
    for name, content in output.render(kinds).items():
        path = DATA / name
        if not path.exists() or path.read_bytes() != content:
            is_stale = True
            if not args.check:
                path.write_bytes(content)
            print(f"{name}: {'out of date' if args.check else 'written'}")
    return int(args.check and is_stale)


if __name__ == "__main__":
    sys.exit(main())

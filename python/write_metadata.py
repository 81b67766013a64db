"""Writes the dist-info that makes a build folder's package look installed, entry points and all."""

import argparse
import tomllib
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pyproject", type=Path)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    project = tomllib.loads(args.pyproject.read_text())["project"]
    info = args.folder / f"{project['name']}.dist-info"
    info.mkdir(exist_ok=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: {project['version']}\n")
    with (info / "entry_points.txt").open("w") as file:
        for group, entries in project["entry-points"].items():
            print(f"[{group}]", *(f"{name} = {target}" for name, target in entries.items()), sep="\n", file=file)


if __name__ == "__main__":
    main()

"""Checks what the build cannot of the engine's layout. Its argument is the build directory."""

import graphlib
import re
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]


def symbols(object_file, flag, kinds):
    lines = subprocess.check_output(["nm", "-P", flag, object_file], text=True).splitlines()
    return {name for name, kind, *_ in map(str.split, lines) if kind in kinds}


def circles(build):
    """Files of one folder that call each other, however indirectly."""
    folders = {path.parent for top in ("placement", "status", "cli") for path in (SOURCE / top).rglob("*.cc")}
    for folder in sorted(folders):
        objects = {
            source.name: next((build / folder.relative_to(SOURCE)).glob(f"CMakeFiles/*.dir/{source.name}.o"))
            for source in folder.glob("*.cc")
        }
        homes = {name: file for file, path in objects.items()
                 for name in symbols(path, "--defined-only", "T")}
        calls = {
            file: {homes[name] for name in symbols(path, "--undefined-only", "U") if name in homes}
            for file, path in objects.items()
        }
        try:
            graphlib.TopologicalSorter(calls).prepare()
        except graphlib.CycleError as error:
            yield f"{folder.relative_to(SOURCE)}: a circle of calls: {' <- '.join(error.args[1])}"


def mentions_of_ray():
    for path in sorted((SOURCE / "placement").rglob("*.*")):
        if path.parent.name == "workload":
            continue
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if re.search(r"Ray|(?<![a-zA-Z])(kube)?ray(?!berth)", line):
                yield f"{path.relative_to(SOURCE)}:{number}: only placement/workload/ may name Ray"


if __name__ == "__main__":
    findings = [*circles(Path(sys.argv[1])), *mentions_of_ray()]
    print("\n".join(findings))
    sys.exit(1 if findings else 0)

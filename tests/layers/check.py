"""Checks what the build cannot of the engine's layout. Its argument is the lint's build directory."""

import collections
import graphlib
import json
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]


def call_graph(sources, command):
    """As GCC writes it, with the file of each function that it has compiled."""
    flags = [word for word in shlex.split(command) if word.startswith(("-I", "-D", "-std"))]
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "all.cc").write_text("".join(f'#include "{source}"\n' for source in sources))
        subprocess.run(["g++", *flags, "-w", "-S", "-fcallgraph-info", "all.cc"], cwd=scratch, check=True)
        return Path(scratch, "all.ci").read_text()


def circles(build):
    """Files of one folder that call each other, however indirectly."""
    entries = json.loads((build / "compile_commands.json").read_text())
    commands = {Path(entry["file"]): entry["command"] for entry in entries}
    folders = {path.parent for top in ("placement", "status", "cli") for path in (SOURCE / top).rglob("*.cc")}
    for folder in sorted(folders):
        sources = sorted(path for path in folder.glob("*.cc") if path.name != "main.cc")
        graph = call_graph(sources, commands[sources[0]])
        homes = dict(re.findall(r'^node: { title: "([^"]+)" label: ".*/(\w+\.cc):\d+:\d+" }$', graph, re.M))
        calls = collections.defaultdict(set)
        for caller, callee in re.findall(r'sourcename: "([^"]+)" targetname: "([^"]+)"', graph):
            if caller in homes and homes.get(callee, homes[caller]) != homes[caller]:
                calls[homes[caller]].add(homes[callee])
        if not homes:
            yield f"{folder.relative_to(SOURCE)}: no function was found"
        try:
            graphlib.TopologicalSorter(calls).prepare()
        except graphlib.CycleError as error:
            yield f"{folder.relative_to(SOURCE)}: a circle of calls: {' <- '.join(error.args[1])}"


def mentions_of_ray():
    for path in sorted((SOURCE / "placement").rglob("*.*")):
        if path.parent.name == "workload" or path.suffix == ".md":
            continue
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if re.search(r"Ray|(?<![a-zA-Z])(kube)?ray(?!berth)", line):
                yield f"{path.relative_to(SOURCE)}:{number}: only placement/workload/ may name Ray"


if __name__ == "__main__":
    findings = [*circles(Path(sys.argv[1])), *mentions_of_ray()]
    print("\n".join(findings))
    sys.exit(1 if findings else 0)

"""Runs clang-tidy on source files, a folder at a time.

Nearly all of clang-tidy's time goes on the headers that every file includes, so the files of a
folder are checked as one translation unit. That only ever proves them clean: after any complaint,
which may be a mere clash of names, the files that it names give the verdict singly.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def write_commands(build: Path, folder: Path) -> None:
    """Gives each file of a unit in the build's compile commands an entry of its own."""
    entries = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        unit = entry["file"]
        text = Path(unit).read_text() if "/Unity/" in unit else ""
        for file in re.findall(r'#include "(.+)"', text) or [unit]:
            command = entry["command"].rpartition(" -c ")[0] + " -c " + shlex.quote(file)
            entries.append({"directory": entry["directory"], "command": command, "file": file})
    (folder / "compile_commands.json").write_text(json.dumps(entries))


def run_together(files: list[Path], build: Path) -> subprocess.CompletedProcess[str]:
    # The compile commands are GCC's, and clang's own warnings about them are noise.
    options = ["-w", "-ferror-limit=0"]
    # The source is the same for every SIMD target, so one of them is enough.
    options.append("-DHWY_COMPILE_ONLY_STATIC")
    with tempfile.TemporaryDirectory() as scratch:
        for number, file in enumerate(files[1:]):
            # The copy keeps its folders, which the header filter in .clang-tidy looks for.
            copy = Path(scratch, *file.resolve().parts[1:])
            copy.parent.mkdir(parents=True, exist_ok=True)
            named = f"inline namespace file_{number} {{"
            copy.write_text(re.sub(r"(?m)^namespace \{", named, file.read_text()))
            options += ["-include", str(copy), f"-iquote{file.resolve().parent}"]
        command = ["clang-tidy", "--quiet", f"-p={build}", str(files[0])]
        command += [f"--extra-arg={option}" for option in options]
        return subprocess.run(command, capture_output=True, text=True, check=False)


def complaints(files: list[Path], build: Path) -> str:
    done = run_together(files, build)
    if done.returncode == 0:
        return ""
    if len(files) == 1:
        return done.stdout or f"{files[0]}: clang-tidy failed\n{done.stderr}"
    blamed = [file for file in files if re.search(rf"{file}:\d+:\d+: error", done.stdout)]
    others = [file for file in files if file not in blamed]
    half = len(files) // 2
    parts = [*([file] for file in blamed), others] if blamed else [files[:half], files[half:]]
    return "".join(complaints(part, build) for part in parts if part)


def batches(files: list[Path]) -> list[list[Path]]:
    groups: dict[Path, list[Path]] = defaultdict(list)
    for file in files:
        # Highway has such a file include itself once for each target.
        alone = "HWY_TARGET_INCLUDE" in file.read_text()
        groups[file if alone else file.parent].append(file)
    return sorted(groups.values(), key=len, reverse=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(arguments.jobs) as pool:
        write_commands(arguments.build, Path(folder))
        found = pool.map(lambda batch: complaints(batch, Path(folder)), batches(arguments.files))
        text = "".join(found)
    print(text, end="")
    return 1 if text else 0


if __name__ == "__main__":
    sys.exit(main())

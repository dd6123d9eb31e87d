#!/usr/bin/env python3
"""Measure what `spirv-shrink opt --schedule=pressure` gains on a folder of SPIR-V assembly files.

    pressure_gain.py PROGRAM FOLDER [PASS...]

The passes, such as --ssa, run first. Files that the program refuses are skipped.
"""
import re
import subprocess
import sys
import tempfile
from pathlib import Path

PEAKS = re.compile(r"block .*peak of live values (\d+)(?: -> (\d+))?$", re.MULTILINE)


def block_peaks(program: str, shader: Path, passes: list[str], output: Path) -> list[tuple[int, int]] | None:
    """The peak before and after, for each block that has instructions to order."""
    command = [program, "opt", str(shader), "-o", str(output), *passes, "--schedule=pressure", "--explain"]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace", check=False)
    if result.returncode != 0:
        return None
    return [(int(before), int(after or before)) for before, after in PEAKS.findall(result.stdout)]


def summary(what: str, peaks: list[tuple[int, int]]) -> str:
    before, after = (sum(column) for column in zip(*peaks))
    return (f"{what}: {len(peaks)}, lower {sum(new < old for old, new in peaks)}, "
            f"higher {sum(new > old for old, new in peaks)}, "
            f"sum of peaks {before} -> {after} ({after / before - 1:+.1%})")


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    program, folder, *passes = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        files = sorted(path for path in Path(folder).rglob("*") if path.is_file())
        modules = [peaks for path in files if (peaks := block_peaks(program, path, passes, Path(scratch, "out.spv")))]
    if not modules:
        sys.exit(f"{folder}: no module has a block to schedule")
    print(summary("blocks", [peak for peaks in modules for peak in peaks]))
    print(summary("modules", [(max(old for old, _ in peaks), max(new for _, new in peaks)) for peaks in modules]))


if __name__ == "__main__":
    main()

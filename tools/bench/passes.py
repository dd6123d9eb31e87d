#!/usr/bin/env python3
"""Time `spirv-shrink opt` against spirv-opt on `make_shader.py 1 250`, with validation off.

Times are CPU seconds (user and system) of the whole process: the least of several runs, taken in turns.
A case that takes the peer more than ten seconds is run once.
"""
import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[1]
CASES = {
    "merge-blocks": ["--merge-blocks"],
    "ssa": ["--ssa-rewrite"],
    "split-loops": ["--ssa-rewrite", "--loop-fission=1"],
}
SLOW_SECONDS = 10


def cpu_seconds(command: list[str]) -> float:
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(command)}")
    return float(usage.ru_utime + usage.ru_stime)


def compare(ours: list[str], theirs: list[str], runs: int) -> tuple[float, float]:
    our_times: list[float] = []
    their_times: list[float] = []
    for _ in range(runs):
        our_times.append(cpu_seconds(ours))
        if not their_times or their_times[0] < SLOW_SECONDS:
            their_times.append(cpu_seconds(theirs))
    return min(our_times), min(their_times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peer", default="spirv-opt", help="the spirv-opt to compare with")
    parser.add_argument("--program", default=str(TOOLS.parent / "build/bin/spirv-shrink"))
    parser.add_argument("--case", action="append", choices=list(CASES), help="only this one; may be repeated")
    parser.add_argument("--functions", type=int, default=250, help="the shader's size")
    parser.add_argument("--runs", type=int, default=9)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        source, module, out = (str(Path(folder, name)) for name in ("shader.comp", "in.spv", "out.spv"))
        generator = [sys.executable, str(TOOLS / "make_shader.py"), "1", str(args.functions)]
        Path(source).write_bytes(subprocess.check_output(generator))
        subprocess.run([args.program, "opt", source, "-o", module], check=True)
        common = [module, "-o", out, "--skip-validation"]
        print("| Ours | Seconds | spirv-opt's | Seconds | Ratio |\n|---|--:|---|--:|--:|")
        for name in args.case or CASES:
            ours, theirs = compare([args.program, "opt", *common, f"--{name}"], [args.peer, *common, *CASES[name]], args.runs)
            print(f"| `--{name}` | {ours:.3f} | `{' '.join(CASES[name])}` | {theirs:.3f} | {theirs / ours:.1f} |", flush=True)


if __name__ == "__main__":
    main()

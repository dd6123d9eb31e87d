#!/usr/bin/env python3
"""Compare one job with several on a test that mostly waits, and check that the results are the same."""
import argparse
import sys
from pathlib import Path

import compare


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("--jobs", type=int, default=8)
    parser.add_argument("--sleep", type=float, default=0.2)
    parser.add_argument("--cases", type=Path, default=compare.HERE / "hard_cases.json")
    parser.add_argument("--only", nargs="*")
    args = parser.parse_args()
    totals, differences = [0.0, 0.0], 0
    for case in compare.load_cases(args.cases, args.only):
        one, many = (compare.run(f"{args.program} -j {jobs}", case, 600, f"sleep {args.sleep}")
                     for jobs in (1, args.jobs))
        same = one["result"] == many["result"] and one["ended"] == many["ended"] == "done"
        differences += not same
        totals = [totals[0] + one["seconds"], totals[1] + many["seconds"]]
        print(f"{case['name']:20} {one['seconds']:6.2f} s {many['seconds']:6.2f} s"
              f" {one['seconds'] / many['seconds']:5.2f}x {'same' if same else 'DIFFERENT'}", flush=True)
    print(f"{'all':20} {totals[0]:6.2f} s {totals[1]:6.2f} s {totals[0] / totals[1]:5.2f}x")
    sys.exit(bool(differences))


if __name__ == "__main__":
    main()

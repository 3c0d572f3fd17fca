"""How often the firmware gate fails the same, a slower, and a longer-tailed model drive.

Usage, as root: python benchmarks/gate.py FOLDER [--pairs 20] [--programs target/debug]

Sweeps that FOLDER already holds are kept, so the run can be stopped and taken up again.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

OLD = "--read-ms 1 --write-ms 2 --jitter 0.3"
NEW = {
    "same": OLD,
    "8% slower": "--read-ms 1.087 --write-ms 2.174 --jitter 0.3",
    "twice the p99": "--read-ms 1 --write-ms 2 --jitter 0.88",
}
PLAN = "--block-sizes 4k --read-percents 100 --precondition none --hold 0s --no-train"
FAILED = 3


def sweep(programs: Path, settings: str, seed: int, out: Path) -> None:
    drive = [programs / "model-drive", *settings.split(), "--seed", seed, "--"]
    harness = [programs / "ssd-harness", "--target", "{}", *PLAN.split()]
    command = [*drive, *harness, "--seed", seed, "--out", out]
    subprocess.run(list(map(str, command)), check=True, capture_output=True)


def fails(labeler: Path, old: Path, new: Path, out: Path) -> bool:
    command = [labeler, old, new, "--out", out, "--fail-if-worse", "5%"]
    done = subprocess.run(list(map(str, command)), check=False, capture_output=True)
    if done.returncode not in (0, FAILED):
        sys.exit(done.stderr.decode())
    return done.returncode == FAILED


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pairs", type=int, default=20)
    parser.add_argument("--programs", type=Path, default=Path("target/debug"))
    parser.add_argument("--seconds", type=float, help="start no sweep after this long")
    args = parser.parse_args()
    start = time.monotonic()

    def swept(kind: str, number: int) -> Path:
        out: Path = args.folder / f"{kind} {number}"
        if not (out / "walls.csv").exists():
            if args.seconds is not None and time.monotonic() - start > args.seconds:
                sys.exit("Out of time: run this again.")
            seed = 1000 * list(NEW).index(kind) + number
            sweep(args.programs, NEW[kind], seed, out)
        return out

    # Each sweep of the old drive is set against the next sweep of every kind.
    labeler, out = args.programs / "ssd-labeler", args.folder / "compared"
    failures = dict.fromkeys(NEW, 0)
    for pair in range(args.pairs):
        old = swept("same", pair)
        for kind in NEW:
            failures[kind] += fails(labeler, old, swept(kind, pair + 1), out)
    print("| New drive | Failed |\n|---|---|")
    for kind, count in failures.items():
        print(f"| {kind} | {count} of {args.pairs} |")


if __name__ == "__main__":
    main()

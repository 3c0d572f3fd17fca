"""Finds latency walls on model drives with random settings, beside fio's own search. Needs root.

The true rate comes from poisson-load, which shares no code with the harness. A drive with an even
seed has a latency hump.
"""

import argparse
import csv
import json
import random
import subprocess
import tempfile
import time
from pathlib import Path

from lasting import PROGRAMS, model_drive

SEARCH_SECONDS = 35


def output(program: Path | str, flags: str) -> str:
    command = [str(program), *flags.split()]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def harness_answer(device: str, limit_ms: float) -> tuple[dict[str, str], float]:
    """The row of latency-walls.csv, and the seconds that it took beyond the curve."""
    sweep = f"--target {device} --block-sizes 4k --hold 0s --no-train"
    seconds = []
    with tempfile.TemporaryDirectory() as out:
        # The second run resumes the first, and so adds only the search.
        for target in ["", f"--latency read-p99={limit_ms}ms"]:
            start = time.monotonic()
            output(PROGRAMS / "ssd-harness", f"{sweep} --out {out} {target}")
            seconds.append(time.monotonic() - start)
        with Path(out, "latency-walls.csv").open() as table:
            return next(csv.DictReader(table)), seconds[1]


def fio_answer(device: str, limit_ms: float) -> float:
    job = (
        f"--name=search --filename={device} --readonly --direct=1 --rw=randread --norandommap "
        f"--ioengine=libaio --iodepth=256 --time_based --runtime={SEARCH_SECONDS} "
        f"--latency_target={round(1000 * limit_ms)} --latency_percentile=99 --latency_window=2s"
    )
    result = json.loads(output("fio", f"{job} --output-format=json"))
    return float(result["jobs"][0]["read"]["iops"])


def true_iops(device: str, limit_ms: float, wall_iops: float) -> float:
    """A scan from below, and then bisection with longer runs."""

    def breaks(share: float, seconds: int) -> bool:
        load = f"{device} --iops {share * wall_iops} --seconds {seconds} --depth 512"
        load += f" --seed {round(1e4 * share)}"
        result = json.loads(output(PROGRAMS / "poisson-load", load))
        return bool(result["read"]["p99_ms"] > limit_ms)

    first = next((step / 10 for step in range(2, 10) if breaks(step / 10, 2)), 1.0)
    low, high = first - 0.15, min(first + 0.15, 1.0)
    for _ in range(5):
        middle = (low + high) / 2
        low, high = (low, middle) if breaks(middle, 12) else (middle, high)
    return (low + high) / 2 * wall_iops


def compare(seed: int) -> None:
    rng = random.Random(seed)
    dies, wall_iops = rng.randint(6, 16), rng.uniform(3000, 6000)
    read_ms = round(1000 * dies / wall_iops, 3)
    limit_ms = round(read_ms * rng.uniform(5, 12), 1)
    jitter = round(rng.uniform(0.1, 0.5), 2)
    settings = {"dies": dies, "read-ms": read_ms, "jitter": jitter}
    if seed % 2 == 0:
        start = round(rng.uniform(0.3, 0.45), 2)
        settings |= {
            "hump-ms": 2 * limit_ms,
            "hump-from": start,
            "hump-to": start + 0.15,
        }
    with model_drive(settings) as device:
        row, seconds = harness_answer(device, limit_ms)
        by_fio = fio_answer(device, limit_ms)
        truth = true_iops(device, limit_ms, wall_iops)
    found, low, high = (float(row[key]) for key in ["iops", "iops_low", "iops_high"])
    print(f"  read-p99={limit_ms}ms")
    print(f"  true: {truth:.0f} IOPS, {truth / wall_iops:.0%} of the wall")
    print(
        f"  ssd-harness: {found:.0f} ({found / truth - 1:+.1%}), {low:.0f} to {high:.0f}"
    )
    print(
        f"  in {seconds:.1f} s; fio's latency_target: {by_fio:.0f} ({by_fio / truth - 1:+.1%})"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=int, nargs="+", help="one model drive for each")
    for number in parser.parse_args().seeds:
        compare(number)

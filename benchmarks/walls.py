"""Critical loads on seeded synthetic curves: ssd-labeler, Kneedle and the slope rule.

Usage: python benchmarks/walls.py [--labeler target/debug/ssd-labeler] [--seed 1]
"""

import argparse
import csv
import math
import random
import statistics
import subprocess
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from kneed import KneeLocator

Shape = Callable[[float], float]
GRIDS = [
    [2**power for power in range(9)],
    [2**power for power in range(11)],
    [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256],
]
KINDS = ["plateau", "stall and jump", "falling", "flat", "spike", "still rising"]


@dataclass
class Curve:
    """Noisy bandwidths, and what the definitions give without the noise."""

    kind: str
    loads: list[int]
    rates: list[float]
    wall: float
    critical_load: int


def log_uniform(rng: random.Random, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def closed_queue(load: float, delay: float) -> float:
    """One server behind a delay, by mean value analysis."""
    queue = rate = 0.0
    for requests in range(1, int(load) + 1):
        rate = requests / (delay + 1 + queue)
        queue = rate * (1 + queue)
    return rate


def rise(rng: random.Random, knee: float) -> Shape:
    """A rise to 1 that bends near `knee`."""
    shapes: list[Shape] = [
        lambda n: min(1.0, n / knee),
        lambda n: min(1.0, n / knee) ** 0.7,
        lambda n: math.tanh(n / knee),
        lambda n: 1 - math.exp(-1.5 * n / knee),
        lambda n: closed_queue(n, knee),
    ]
    return rng.choice(shapes)


def shape_of(kind: str, rng: random.Random, highest: int) -> Shape:
    knee = log_uniform(rng, 2, highest / 8)
    first = rise(rng, knee)
    if kind == "flat":
        return lambda n: 1.0
    if kind == "stall and jump":
        early = rng.uniform(1, 3)
        jump, share = early * rng.uniform(3, 8), rng.uniform(0.35, 0.75)
        return lambda n: min(1.0, share * max(min(1.0, n / early), n / jump))
    if kind == "falling":
        start, loss = knee * rng.uniform(1.5, 2), rng.uniform(0.1, 0.35)
        if rng.random() < 0.5:
            return lambda n: first(n) * min(1.0, start / n) ** loss
        return lambda n: first(n) * (1 if n <= 2 * start else 1 - loss)
    if kind == "still rising":
        power, far = rng.uniform(0.2, 1), highest * log_uniform(rng, 1, 8)
        shapes: list[Shape] = [
            lambda n: math.pow(n, power),
            lambda n: math.log2(1 + n),
            lambda n: n / (n + far),
        ]
        return rng.choice(shapes)
    return first


def make_curve(kind: str, rng: random.Random) -> Curve:
    loads = rng.choice(GRIDS)
    shape, scale = shape_of(kind, rng, loads[-1]), log_uniform(rng, 3e7, 3e9)
    clean = [scale * shape(load) for load in loads]
    wall = max(clean)
    critical_load = next(n for n, rate in zip(loads, clean) if rate >= 0.95 * wall)
    noise = rng.uniform(0, 0.1)
    rates = [rate * (1 + rng.gauss(0, noise)) for rate in clean]
    if kind == "spike":
        size = rng.choice([-1, 1]) * rng.uniform(0.15, 0.4)
        rates[rng.randrange(len(loads))] *= 1 + size
    return Curve(kind, loads, rates, wall, critical_load)


def label(labeler: str, method: str, curves: list[Curve]) -> list[dict[str, str]]:
    """The row of walls.csv for each curve."""
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "curves.csv")
        with table.open("w") as out:
            print("drive,load,bytes_per_s", file=out)
            for index, curve in enumerate(curves):
                for load, rate in zip(curve.loads, curve.rates):
                    print(f"{index},{load},{rate:.0f}", file=out)
        command = [labeler, str(table), "--out", folder, "--method", method]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        with Path(folder, "walls.csv").open() as walls:
            return sorted(csv.DictReader(walls), key=lambda row: int(row["drive"]))


def kneedle(curve: Curve, axis: Callable[[int], float]) -> int | None:
    xs = [axis(load) for load in curve.loads]
    with warnings.catch_warnings(action="ignore"):
        knee = KneeLocator(xs, curve.rates, curve="concave").knee
    return None if knee is None else curve.loads[xs.index(knee)]


def critical_loads(rows: list[dict[str, str]]) -> list[int | None]:
    return [int(r["critical_load"]) if r["critical_load"] else None for r in rows]


def scores(curves: list[Curve], answers: list[int | None]) -> list[str]:
    """Mean error in doublings of load. No answer counts as the highest load."""
    errors: dict[str, list[float]] = {kind: [] for kind in ["all", *KINDS[:-1]]}
    missed, invented = [], []
    for curve, answer in zip(curves, answers, strict=True):
        if curve.kind == "still rising":
            invented.append(answer is not None)
            continue
        missed.append(answer is None)
        error = abs(math.log2((answer or curve.loads[-1]) / curve.critical_load))
        errors["all"].append(error)
        errors[curve.kind].append(error)
    means = [f"{statistics.mean(values):.2f}" for values in errors.values()]
    return [*means, *(f"{statistics.mean(flags):.1%}" for flags in (missed, invented))]


def print_intervals(curves: list[Curve], rows: list[dict[str, str]]) -> None:
    walls, loads, errors = [], [], []
    for curve, row in zip(curves, rows, strict=True):
        if curve.kind == "still rising" or row["status"] != "reached":
            continue
        low, high = (float(row[f"wall_{end}_bytes_per_s"]) for end in ("low", "high"))
        walls.append(low <= curve.wall <= high)
        low, high = (float(row[f"critical_load_{end}"]) for end in ("low", "high"))
        loads.append(low <= curve.critical_load <= high)
        errors.append(abs(float(row["wall_bytes_per_s"]) / curve.wall - 1))
    print(f"\nMedian wall error: {statistics.median(errors):.1%}")
    print(f"Wall intervals that hold the truth: {statistics.mean(walls):.1%}")
    print(f"Critical load intervals that hold the truth: {statistics.mean(loads):.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labeler", default="target/debug/ssd-labeler")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--curves", type=int, default=6000)
    args = parser.parse_args()
    rng = random.Random(args.seed)
    curves = [make_curve(KINDS[i % len(KINDS)], rng) for i in range(args.curves)]
    sustained = label(args.labeler, "sustained", curves)
    answers = {
        "ssd-labeler": critical_loads(sustained),
        "slope rule": critical_loads(label(args.labeler, "slope", curves)),
        "Kneedle": [kneedle(curve, float) for curve in curves],
        "Kneedle on log load": [kneedle(curve, math.log2) for curve in curves],
    }
    header = ["Method", "all", *KINDS[:-1], "no answer", "invented walls"]
    rows = [[name, *scores(curves, found)] for name, found in answers.items()]
    for row in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(row)} |")
    print_intervals(curves, sustained)


if __name__ == "__main__":
    main()

"""The error of ssdwall's limits at workloads that were held out, beside two linear forms.

Usage: cargo build -p forecaster && pip install -r benchmarks/requirements-walls.txt
       python benchmarks/limits.py DIR    # of imported and labelled sweeps
"""

import argparse
import csv
import random
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mean

import numpy as np
from scipy.optimize import linprog, nnls

FORECASTER = Path(__file__).resolve().parent.parent / "target/debug/ssd-forecaster"

# A request size in bytes, a read share in percent, and the wall in bytes per second.
Wall = tuple[int, int, float]
Trial = tuple[list[Wall], list[Wall]]
Form = Callable[[list[Wall], int, int], float]


def rates(size: int, read_percent: int, bytes_per_s: float) -> list[float]:
    reads = read_percent / 100
    amounts = (bytes_per_s / size / 1e4, bytes_per_s / 1e8)
    return [amount * share for amount in amounts for share in (reads, 1 - reads)]


def one_linear_cost(walls: list[Wall], size: int, read_percent: int) -> float:
    prices, _ = nnls(np.array([rates(*wall) for wall in walls]), np.ones(len(walls)))
    return 1 / float(prices @ rates(size, read_percent, 1))


def largest_linear_cost(walls: list[Wall], size: int, read_percent: int) -> float:
    """For each wall, the dearest prices under which no wall takes more than all the time."""
    known = np.array([rates(*wall) for wall in walls])
    costs = [
        linprog(-row - known.mean(0) / 1e3, known, np.ones(len(known)), bounds=(0, 1e3))
        for row in known
    ]
    return 1 / max(float(cost.x @ rates(size, read_percent, 1)) for cost in costs)


def ssdwall(folder: Path) -> Form:
    def run(flags: str) -> str:
        command = [str(FORECASTER), *flags.split()]
        return subprocess.run(
            command, cwd=folder, capture_output=True, text=True, check=True
        ).stdout

    (folder / "load.csv").write_text(
        "time,value\n" + "".join(f"{time},{1 + time % 3}\n" for time in range(99))
    )
    run("train load.csv --model naive --value-unit B/s --horizon 1")

    def form(walls: list[Wall], size: int, read_percent: int) -> float:
        rows = "".join(f"d,random,{r},{s},reached,{wall}\n" for s, r, wall in walls)
        header = "drive,pattern,read_percent,block_bytes,status,wall_bytes_per_s\n"
        (folder / "walls.csv").write_text(header + rows)
        mix = f"--request-size {size} --read-percent {read_percent}"
        table = run(f"predict --model forecast --walls walls.csv {mix}")
        return float(next(csv.DictReader(table.splitlines()))["wall"])

    return form


def model_drive(seed: int) -> Trial:
    """The default plan's nine walls with 0.5% noise, and twenty workloads between them."""
    rng = random.Random(seed)
    read_seconds = rng.uniform(0.5e-3, 2e-3) / rng.randint(4, 24)
    write_seconds, bus = read_seconds * rng.uniform(1, 4), rng.uniform(80e6, 400e6)

    def wall(kib: int, percent: int, noise: float) -> Wall:
        seconds = (percent * read_seconds + (100 - percent) * write_seconds) / 100
        rate = min((kib << 10) / seconds, bus)
        return kib << 10, percent, rate * rng.lognormvariate(0, noise)

    return (
        [wall(kib, percent, 0.005) for kib in (4, 32, 256) for percent in (0, 50, 100)],
        [wall(k, p, 0) for k in (8, 16, 64, 128) for p in (0, 30, 70, 90, 100)],
    )


def published(folder: Path) -> Iterator[Trial]:
    """Leaves out one size at a time, or a mix whose pure reads and writes were swept too."""
    groups = defaultdict(list)
    for table in sorted(folder.glob("*/walls.csv")):
        for row in csv.DictReader(table.read_text().splitlines()):
            if row["wall_bytes_per_s"]:
                size, percent = int(row["block_bytes"]), int(row["read_percent"])
                group = row["drive"].removesuffix("-mixed"), row["pattern"]
                groups[group].append((size, percent, float(row["wall_bytes_per_s"])))
    for walls in map(sorted, groups.values()):
        for index in range(1, len(walls) - 1):
            yield walls[:index] + walls[index + 1 :], [walls[index]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    sets = {
        "model drives": [model_drive(seed) for seed in range(15)],
        "published": list(published(parser.parse_args().folder)),
    }
    with tempfile.TemporaryDirectory() as scratch:
        forms = {
            "ssdwall": ssdwall(Path(scratch)),
            "largest linear cost": largest_linear_cost,
            "one linear cost": one_linear_cost,
        }
        for name, form in forms.items():
            for kind, trials in sets.items():
                errors = [
                    100 * abs(form(known, size, percent) / wall - 1)
                    for known, unseen in trials
                    for size, percent, wall in unseen
                ]
                figures = f"mean {mean(errors):.1f}%, worst {max(errors):.1f}%"
                print(f"{name:20} {len(errors):4} on {kind:13} {figures}")


if __name__ == "__main__":
    main()

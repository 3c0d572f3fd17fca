"""How often `ssd-forecaster capacity` is right, and what it costs.

Usage: python benchmarks/capacity.py synthetic|real|factor|fleet
           [--forecaster target/release/ssd-forecaster] [--data DIR] [--seed N]

`real` reads the published series in --data. `factor` needs root, and model-drive beside the forecaster.
"""

import csv
import io
import mmap
import os
import subprocess
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from forecasting import Bench, Values, load, main, synthetic_load, table

DAY = 86_400
MIX = "--value-unit B/s --request-size 4k --read-percent 100"
WALLS = "drive,pattern,read_percent,block_bytes,status,wall_bytes_per_s\n"
KINDS = ["flat", "linear", "compound", "levelling", "step", "weekly", "bursts"]


def ask(
    bench: Bench, histories: list[Values], step: int, horizon: int
) -> list[dict[str, str]]:
    """The rows for some loads, each given as a share of the load that reaches its wall."""
    with (bench.scratch / "fleet.csv").open("w") as fleet:
        fleet.write("series,time,value\n")
        for name, history in enumerate(histories):
            fleet.writelines(
                f"d{name},{at * step},{0.95e9 * share:.0f}\n"
                for at, share in enumerate(history)
            )
    (bench.scratch / "walls.csv").write_text(f"{WALLS}d,random,100,4096,reached,1e9\n")
    printed = bench.run(f"capacity fleet.csv --walls . {MIX} --horizon {horizon}s")
    rows = {row["series"]: row for row in csv.DictReader(io.StringIO(printed))}
    return [rows[f"fleet:d{name}"] for name in range(len(histories))]


def fifths(outcomes: Iterable[tuple[float, bool]]) -> None:
    chance, reached = np.array(list(outcomes)).T
    bands = np.minimum(5 * chance, 4).astype(int)
    table(
        ["Stated chance", "Forecasts", "Mean chance", "Reached the wall"],
        (
            [
                f"{20 * band} to {20 * band + 20}%",
                str((bands == band).sum()),
                f"{chance[bands == band].mean():.0%}",
                f"{reached[bands == band].mean():.0%}",
            ]
            for band in np.unique(bands)
        ),
    )
    print(f"\nBrier score: {np.mean((chance - reached) ** 2):.3f}\n")


def hourly(kind: str, known: int, days: int, rng: np.random.Generator) -> Values:
    """Hourly load with a daily swell, under noise that is new each day and each hour."""
    day = np.arange(24 * days) / 24
    rate, rise = rng.uniform(0.002, 0.012), rng.uniform(0.2, 0.8)
    perhaps_growing = 1 + rate * day * rng.integers(2)
    levels = {
        "flat": 1 + 0 * day,
        "linear": 1 + rate * day,
        "compound": (1 + rate) ** day,
        "levelling": 1 + 2 * rise * np.tanh(day / rng.uniform(0.4, 1.5) / known),
        "step": 1 + rise * (day >= rng.uniform(0.15, 0.8) * known),
        "weekly": perhaps_growing * np.where((day + rng.integers(7)) % 7 < 5, 1, 0.55),
        "bursts": perhaps_growing
        * (1 + (rng.random(len(day)) < 0.004) * rng.uniform(0, 1.5 * rise, len(day))),
    }
    noise = rng.uniform(0.01, 0.06)
    daily = np.repeat(rng.normal(0, noise, days), 24)
    shape = 0.75 + 0.25 * np.sin(2 * np.pi * day)
    return np.asarray(
        levels[kind] * shape * np.exp(daily + rng.normal(0, noise / 2, len(day)))
    )


def synthetic(bench: Bench) -> None:
    rng, outcomes = np.random.default_rng(bench.seed), []
    for known, ahead in [(42, 28), (90, 30), (180, 60)]:
        loads = [hourly(kind, known, known + ahead, rng) for kind in KINDS * 50]
        # Each wall lies between a little under the last fortnight's peak and a third above it.
        loads = [
            each
            / each[24 * (known - 14) : 24 * known].max()
            / (0.98 + 0.35 * rng.random() ** 2)
            for each in loads
        ]
        rows = ask(bench, [each[: 24 * known] for each in loads], 3600, ahead * DAY)
        outcomes += [
            (float(row["chance"]), each[24 * known :].max() >= 1)
            for row, each in zip(rows, loads)
        ]
    fifths(outcomes)

    def growing(kind: str) -> list[str]:
        """Loads that first reach the wall on about day 30 of 60, and are 10% above it by the end."""
        loads: list[Values] = []
        while len(loads) < 100:
            each = hourly(kind, 90, 150, rng)
            each /= each[24 * 113 : 24 * 120].max()
            if (
                each[: 24 * 90].max() < 1
                and np.median(each[-24 * 7 :].reshape(7, 24).max(1)) > 1.1
            ):
                loads.append(each)
        rows = ask(bench, [each[: 24 * 90] for each in loads], 3600, 60 * DAY)
        misses = [
            abs(
                float(row["days_to_wall"] or "inf")
                - 1
                - np.argmax(each[24 * 90 :] >= 1) // 24
            )
            for row, each in zip(rows, loads)
        ]
        chances = np.array([float(row["chance"]) for row in rows])
        sure = f"{np.mean(chances >= 0.9):.0%} at 90% or more"
        return [
            kind,
            f"{chances.mean():.0%}",
            sure,
            f"{np.mean(np.array(misses) <= 7):.0%}",
        ]

    def steady(kind: str) -> list[str]:
        """Loads whose highest hour so far is 85% of the load that reaches the wall."""
        loads = [hourly(kind, 90, 90, rng) for _ in range(100)]
        rows = ask(bench, [0.85 * each / each.max() for each in loads], 3600, 60 * DAY)
        chances = np.array([float(row["chance"]) for row in rows])
        return [
            kind,
            f"{chances.mean():.0%}",
            f"{np.mean(chances <= 0.1):.0%} at 10% or less",
            "",
        ]

    rows_of_kinds = [
        *map(growing, ["linear", "compound"]),
        *map(steady, ["flat", "step"]),
    ]
    table(["Load", "Mean chance", "Series", "Dated within a week"], rows_of_kinds)


def real(bench: Bench) -> None:
    """From 12 origins in each series' second half, with walls at five of its past percentiles."""
    for title, seconds in [("12 points", None), ("1 day", DAY), ("3 days", 3 * DAY)]:
        outcomes = []
        for path in bench.series():
            values, step = load(path), bench.step(path)
            ahead = seconds // step if seconds else 12
            first = max(len(values) // 2, 3 * DAY // step if seconds else 0)
            if first + ahead > len(values):
                continue
            cases = [
                (origin, values / limit)
                for origin in np.linspace(first, len(values) - ahead, 12, dtype=int)
                for limit in 1.001
                * np.quantile(values[:origin], [0.8, 0.95, 0.99, 0.999, 1])
                if limit > 0
            ]
            rows = ask(
                bench, [each[:origin] for origin, each in cases], step, ahead * step
            )
            outcomes += [
                (float(row["chance"]), each[origin : origin + ahead].max() >= 1)
                for row, (origin, each) in zip(rows, cases)
            ]
        print(f"{title} ahead:\n")
        fifths(outcomes)


def worst_latency(device: str, trace: list[tuple[float, int, bool]]) -> float:
    """Offers each request at its time, whether or not the drive keeps up, and times it from then."""
    disk, start = os.open(device, os.O_RDWR | os.O_DIRECT), time.perf_counter()

    def serve(index: int) -> float:
        due, size, is_read = trace[index]
        with mmap.mmap(-1, size) as buffer:
            (os.preadv if is_read else os.pwritev)(disk, [buffer], index % 400 << 18)
        return time.perf_counter() - start - due

    with ThreadPoolExecutor(32) as pool:
        served = []
        for index, (due, _, _) in enumerate(trace):
            time.sleep(max(0, start + due - time.perf_counter()))
            served.append(pool.submit(serve, index))
    os.close(disk)
    return max(request.result() for request in served)


def factor(bench: Bench) -> None:
    """Offers multiples of three traces to a model drive, as that many copies with their own random arrivals."""
    settings = [
        "--slots",
        "4",
        "--read-ms",
        "4",
        "--write-ms",
        "8",
        "--bus-mb-per-s",
        "40",
    ]
    walls = (
        f"d,random,{percent},{size},reached,{min(4e3 * size / ms, 40e6)}\n"
        for percent, ms in [(100, 4), (50, 6), (0, 8)]
        for size in [4096, 32768, 262144]
    )
    (bench.scratch / "walls.csv").write_text(WALLS + "".join(walls))
    # Stretches of seconds, requests a second, their size, and the share of reads.
    loads = {
        "steady reads": [(6, 350, 4096, 1.0)],
        "a burst of mixed requests": [
            (1, 80, 8192, 0.7),
            (4, 260, 8192, 0.7),
            (1, 80, 8192, 0.7),
        ],
        "small reads, then large writes": [(2, 150, 4096, 1.0), (4, 120, 131072, 0.0)],
    }

    def draw(
        name: str, times: float, stretch: float = 1
    ) -> list[tuple[float, int, bool]]:
        rng, clock, trace = np.random.default_rng(bench.seed), 0.0, []
        for seconds, rate, size, reads in loads[name]:
            count = round(seconds * stretch * rate * times)
            arrivals = clock + np.sort(rng.uniform(0, seconds * stretch, count))
            trace += [(float(at), size, rng.random() < reads) for at in arrivals]
            clock += seconds * stretch
        return trace

    def row(name: str, device: str) -> list[str]:
        lines = (
            f"0,8,{size},{'R' if read else 'W'},{at:.6f}\n"
            for at, size, read in draw(name, 1)
        )
        (bench.scratch / "trace.spc").write_text("".join(lines))
        printed = bench.run("capacity trace.spc --walls . --scale 3")
        stated = float(next(csv.DictReader(io.StringIO(printed)))["largest_factor"])
        low, high = 1.0, 5.0
        for _ in range(6):
            middle = (low * high) ** 0.5
            fits = worst_latency(device, draw(name, middle)) < 0.2
            low, high = (middle, high) if fits else (low, middle)
        found = (low * high) ** 0.5
        return [name, f"{stated:.2f}", f"{found:.2f}", f"{stated / found - 1:+.0%}"]

    command = [str(bench.forecaster.with_name("model-drive")), *settings]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as drive:
        try:
            assert drive.stdout
            device = drive.stdout.readline().strip()
            header = ["Trace", "Largest factor", "The drive fell behind at", "Error"]
            table(header, (row(name, device) for name in loads))
        finally:
            drive.terminate()


def fleet(bench: Bench) -> None:
    with (bench.scratch / "fleet.csv").open("w") as rows:
        rows.write("series,time,value\n")
        for name in range(1000):
            rows.writelines(
                f"disk{name},{1_767_225_600 + 300 * at},{value:.0f}\n"
                for at, value in enumerate(synthetic_load(8640, seed=name))
            )
    (bench.scratch / "walls.csv").write_text(f"{WALLS}d,random,100,4096,reached,3e8\n")
    cost = bench.cost(f"capacity fleet.csv --walls . {MIX}")
    table(
        ["Disks", "Time", "Peak memory"],
        [["1,000, a month of five-minute readings", *cost]],
    )


if __name__ == "__main__":
    main([synthetic, real, factor, fleet], __doc__)

"""ssd-forecaster beside Chronos-2, PyTorch, statsmodels, statsforecast and Polars.

Usage: python benchmarks/forecasting.py lstm|refit|search|accuracy|chronos|trace|pick|scale
           [--forecaster target/release/ssd-forecaster] [--data DIR]

Our side is timed as a whole command, and each peer only inside its library.
`refit`, `search`, `accuracy` and `chronos` read the published series in --data.
"""

import argparse
import csv
import io
import os
import statistics
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Values: TypeAlias = NDArray[np.float64]


@dataclass
class Bench:
    """The program, its data, and a scratch folder in which it runs."""

    forecaster: Path
    data: Path
    scratch: Path
    seed: int

    def run(self, line: str, *paths: Path) -> str:
        command = [str(self.forecaster), *line.split(), *map(str, paths)]
        done = subprocess.run(
            command, cwd=self.scratch, capture_output=True, text=True, check=True
        )
        return done.stdout

    def cost(self, line: str) -> tuple[str, str]:
        """A command's time and peak memory, by GNU time."""
        command = ["time", "-f", "%e %M", str(self.forecaster), *line.split()]
        done = subprocess.run(
            command,
            cwd=self.scratch,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            check=True,
        )
        seconds, kib = done.stderr.split()[-2:]
        return f"{float(seconds):.2f} s", f"{int(kib) * 1024 / 1e6:.0f} MB"

    def results(self, name: str, model: str) -> list[dict[str, str]]:
        with (self.scratch / "forecast" / name).open() as table:
            return [row for row in csv.DictReader(table) if row["model"] == model]

    def save(self, name: str, values: Values) -> None:
        rows = (f"{300 * at},{value:.9g}\n" for at, value in enumerate(values))
        (self.scratch / name).write_text("time,value\n" + "".join(rows))

    def step(self, path: Path) -> int:
        times = np.loadtxt(path, delimiter=",", skiprows=1, usecols=0, max_rows=2)
        return int(times[1] - times[0])

    def series(self) -> list[Path]:
        paths = sorted(self.data.glob("series/*.csv"))
        if not paths:
            raise SystemExit(f"there are no series in {self.data}/series")
        return paths


def load(path: Path) -> Values:
    return np.loadtxt(path, delimiter=",", skiprows=1, usecols=1)


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median time of some runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def table(header: list[str], rows: Iterable[Iterable[str]]) -> None:
    print("|", " | ".join(header), "|\n|" + "---|" * len(header))
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)


def synthetic_load(points: int, seed: int, per_day: int = 288) -> Values:
    """Load with a daily swell, a nightly burst and lasting noise."""
    rng = np.random.default_rng(seed)
    at = np.arange(points) + rng.integers(per_day)
    noise = np.convolve(rng.normal(0, 0.15, points), 0.8 ** np.arange(30))[:points]
    shape = 0.5 * np.sin(2 * np.pi * at / per_day) + 2.0 * (at % per_day < per_day / 24)
    return np.asarray(1e7 * np.exp(shape + noise))


def torch_epoch(values: Values, hidden: int, window: int) -> float:
    import torch

    cut = torch.tensor(values, dtype=torch.float32).unfold(0, window + 1, 1)
    scaled = cut / cut[:, :1] - 1
    inputs, targets = scaled[:, :-1, None], scaled[:, -1:]
    layer, dense = (
        torch.nn.LSTM(1, hidden, batch_first=True),
        torch.nn.Linear(hidden, 1),
    )
    adam = torch.optim.Adam([*layer.parameters(), *dense.parameters()], fused=True)

    def epoch() -> None:
        for batch in torch.randperm(len(inputs)).split(64):
            adam.zero_grad()
            outputs = dense(layer(inputs[batch])[0][:, -1])
            torch.autograd.backward(
                torch.nn.functional.mse_loss(outputs, targets[batch])
            )
            adam.step()

    epoch()
    return seconds(epoch, 7)


def lstm(bench: Bench) -> None:
    def row(hidden: int, window: int, epochs: int) -> list[str]:
        values = synthetic_load(2458 + window + 4, seed=1)
        bench.save("load.csv", values)
        line = (
            "train load.csv --model lstm --scaling window --loss squared --validation 4"
            f" --hidden {hidden} --window {window} --epochs {epochs} --patience 1000"
        )
        ours = seconds(partial(bench.run, line), 3) / epochs
        peer = torch_epoch(values[:-4], hidden, window)
        return [
            f"{hidden}, {window}",
            f"{1e3 * ours:.1f} ms",
            f"{1e3 * peer:.1f} ms",
            f"{peer / ours:.1f}x",
        ]

    shapes = [(32, 16, 50), (64, 30, 20), (256, 30, 6)]
    table(
        ["Hidden, window", "ssd-forecaster", "PyTorch", "Faster by"],
        (row(*shape) for shape in shapes),
    )


def refit(bench: Bench) -> None:
    from statsmodels.tsa.arima.model import ARIMA

    values = load(bench.data / "series/bitbrains-fleet.csv")[:2900]
    values = values / values.std()
    bench.save("load.csv", values)
    line = "evaluate load.csv --models arima --order 2,1,2 --refit --test 100"
    ours = seconds(partial(bench.run, line), 5)
    our_error = float(bench.results("metrics.csv", "arima")[0]["mae"])

    start = time.perf_counter()
    errors, parameters = [], None
    for origin in range(2800, 2900):
        model = ARIMA(values[:origin], order=(2, 1, 2))
        fitted = model.fit(start_params=parameters, cov_type="none")
        parameters = fitted.params
        errors.append(abs(fitted.forecast(1)[0] - values[origin]))
    peer = time.perf_counter() - start
    rows = [
        ["ssd-forecaster", f"{ours:.3f} s", f"{our_error:.4f}", f"{peer / ours:.0f}x"],
        ["statsmodels", f"{peer:.2f} s", f"{statistics.mean(errors):.4f}", ""],
    ]
    table(["100 refits", "Time", "MAE", "Faster by"], rows)


def error_ratios(values: Values, forecasts: Values) -> list[float]:
    """MAE and RMSE of the forecasts of the last values, over the last-value forecast's."""
    actual = values[-len(forecasts) :]
    errors, steps = actual - forecasts, np.diff(values)[-len(forecasts) :]
    return [float(np.linalg.norm(errors, p) / np.linalg.norm(steps, p)) for p in (1, 2)]


def geometric_means(ratios: list[list[float]]) -> list[str]:
    return [f"{statistics.geometric_mean(column):.3f}" for column in zip(*ratios)]


def search(bench: Bench) -> None:
    from statsforecast.models import AutoARIMA

    AutoARIMA().fit(synthetic_load(100, seed=1))
    our_times, peer_times, our_ratios, peer_ratios = [], [], [], []
    for path in bench.series():
        values = load(path)
        test = len(values) // 10
        our_times.append(seconds(partial(bench.run, "evaluate --models arima", path)))
        ours = [
            float(row["forecast"]) for row in bench.results("forecasts.csv", "arima")
        ]
        our_ratios.append(error_ratios(values, np.array(ours)))

        standard = (values - values[:-test].mean()) / values[:-test].std()
        model = AutoARIMA()
        peer_times.append(seconds(partial(model.fit, standard[:-test])))
        rolled = model.forward(standard, h=1, fitted=True)["fitted"]
        peer_ratios.append(error_ratios(standard, rolled[-test:]))
    gains = [peer / ours for ours, peer in zip(our_times, peer_times)]
    gain = f"{sum(peer_times) / sum(our_times):.1f}x (at least {min(gains):.1f}x)"
    rows = [
        [
            "ssd-forecaster",
            f"{sum(our_times):.2f} s",
            *geometric_means(our_ratios),
            gain,
        ],
        ["AutoARIMA", f"{sum(peer_times):.2f} s", *geometric_means(peer_ratios), ""],
    ]
    table(["Order search", "Time", "MAE", "RMSE", "Faster by"], rows)


def accuracy(bench: Bench) -> None:
    bench.run("evaluate --models auto,lstm,rnn,svr,arima", *bench.series())
    with (bench.data / "series-peer-errors.csv").open() as published:
        peers = list(csv.DictReader(published))
    naive = {row["series"]: row for row in bench.results("metrics.csv", "naive")}

    def summary(name: str, rows: list[dict[str, str]]) -> list[str]:
        ratios = [
            [
                float(row[key]) / float(naive[row["series"]][key])
                for key in ("mae", "rmse")
            ]
            for row in rows
        ]
        coverage = [float(row["coverage"]) for row in rows if "coverage" in row]
        held = f"{statistics.mean(coverage):.1%}" if coverage else ""
        return [name, *geometric_means(ratios), f"{max(ratios)[0]:.2f}", held]

    ours = ["auto", "lstm", "rnn", "svr", "arima", "seasonal"]
    rows = [
        summary(f"`{model}`", bench.results("metrics.csv", model)) for model in ours
    ]
    for model in ["lightgbm", "auto_ets", "auto_arima", "svr"]:
        rows.append(
            summary(f"peer: {model}", [row for row in peers if row["model"] == model])
        )
    table(["Model", "MAE", "RMSE", "Worst MAE", "In the 90% interval"], rows)


def write_trace(path: Path, size: float) -> None:
    """An SPC trace of 2,000 requests a second, on six units."""
    import polars as pl

    rng, rows, clock = np.random.default_rng(1), 2_000_000, 0.0
    with path.open("wb") as trace:
        while trace.tell() < size:
            times = clock + np.cumsum(rng.exponential(1 / 2000, rows))
            clock = times[-1]
            columns = {
                "unit": rng.integers(6, size=rows),
                "lba": rng.integers(2**25, size=rows),
                "bytes": 512 << rng.integers(9, size=rows),
                "opcode": pl.Series(["R", "W"]).gather(rng.integers(2, size=rows)),
                "time": times,
            }
            pl.DataFrame(columns).write_csv(
                trace, include_header=False, float_precision=6
            )
        trace.flush()
        os.fsync(trace.fileno())


def polars_series(path: Path) -> list[int]:
    import polars as pl

    names = ["unit", "lba", "bytes", "opcode", "time"]
    records = pl.scan_csv(path, has_header=False, new_columns=names)
    sums = records.group_by(pl.col("time").cast(pl.Int64)).agg(pl.sum("bytes"))
    return list(sums.sort("time").collect(engine="streaming")["bytes"])


def trace(bench: Bench) -> None:
    def row(size: float) -> list[str]:
        path = bench.scratch / "trace.spc"
        write_trace(path, size)
        found = csv.DictReader(io.StringIO(bench.run("series", path)))
        if [int(row["value"]) for row in found] != polars_series(path)[:-1]:
            raise SystemExit("the two series differ")
        ours = seconds(partial(bench.run, "series", path), 3)
        peer = seconds(partial(polars_series, path), 3)
        megabytes = path.stat().st_size / 1e6
        rates = [f"{megabytes / taken:,.0f} MB/s" for taken in (ours, peer)]
        return [
            f"{megabytes:,.0f} MB",
            *rates,
            f"{peer / ours:.1f}x",
            bench.cost("series trace.spc")[1],
        ]

    header = ["Trace", "ssd-forecaster", "Polars", "Faster by", "Our peak memory"]
    table(header, map(row, [6e8, 5e9]))


def write_fleet(scratch: Path, disks: int, by_time: bool) -> None:
    """A month of five-minute readings of each disk, as `fleet.csv` and `fleet.parquet`."""
    import polars as pl

    rows = np.arange(disks * 8640)
    disk, step = (rows % disks, rows // disks) if by_time else divmod(rows, 8640)
    fleet = pl.DataFrame(
        {
            "series": pl.Series([f"disk{n}" for n in range(disks)]).gather(disk),
            "time": 1_700_000_000 + 300 * step,
            "value": synthetic_load(len(rows), seed=1).round(),
        }
    )
    fleet.write_csv(scratch / "fleet.csv")
    fleet.write_parquet(scratch / "fleet.parquet")


def polars_disk(path: Path, name: str) -> list[float]:
    import polars as pl

    fleet = pl.scan_csv(path) if path.suffix == ".csv" else pl.scan_parquet(path)
    disk = fleet.filter(pl.col("series") == name).select("time", "value")
    return list(disk.collect(engine="streaming")["value"])


def pick(bench: Bench) -> None:
    def rows(by_time: bool) -> Iterable[list[str]]:
        write_fleet(bench.scratch, 500, by_time)
        for name in ["fleet.csv", "fleet.parquet"]:
            line, path = f"series {name} --series disk317", bench.scratch / name
            found = csv.DictReader(io.StringIO(bench.run(line)))
            if [float(row["value"]) for row in found] != polars_disk(path, "disk317"):
                raise SystemExit("the two series differ")
            ours = seconds(partial(bench.run, line), 7)
            peer = seconds(partial(polars_disk, path, "disk317"), 7)
            yield [
                f"`{name}`, by {'time' if by_time else 'disk'}",
                *(f"{taken:.3f} s" for taken in (ours, peer)),
                f"{peer / ours:.1f}x",
                bench.cost(line)[1],
            ]

    header = ["Table", "ssd-forecaster", "Polars", "Faster by", "Our peak memory"]
    table(header, [*rows(True), *rows(False)])
    write_fleet(bench.scratch, 1000, True)
    lines = ["series fleet.csv", "series fleet.parquet"]
    print()
    table(
        ["All of 1,000 disks", "Time", "Peak memory"],
        ([f"`{line}`", *bench.cost(line)] for line in lines),
    )


def scores(truth: Values, forecasts: Values) -> list[float]:
    """MAE, the 90% interval's score and its coverage: each up to 12 points ahead, and at all leads."""
    lower, middle, upper = np.moveaxis(forecasts, -1, 0)
    outside = np.maximum(lower - truth, 0) + np.maximum(truth - upper, 0)
    each = [abs(truth - middle), upper - lower + 20 * outside, outside == 0]
    return [float(score[:, :leads].mean()) for score in each for leads in (12, None)]


def chronos(bench: Bench) -> None:
    """Trains on three quarters of each series, and forecasts a day from 8 origins in the rest."""
    import torch
    from chronos import Chronos2Pipeline

    peer = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
    ours, theirs, times = [], [], [0.0, 0.0]
    for path in bench.series():
        header, *lines = path.read_text().splitlines(keepends=True)
        values, ahead = load(path), min(288, 86_400 // bench.step(path))
        origins = np.linspace(len(values) * 3 // 4, len(values) - ahead, 8, dtype=int)
        truth = np.array([values[origin : origin + ahead] for origin in origins])

        forecasts = []
        start = time.perf_counter()
        for origin in origins:
            (bench.scratch / "past.csv").write_text(header + "".join(lines[:origin]))
            if origin == origins[0]:
                bench.run(f"train past.csv --horizon {ahead}")
            rows = csv.DictReader(
                io.StringIO(bench.run("predict past.csv --model forecast"))
            )
            forecasts.append(
                [
                    [float(row[key]) for key in ("lower", "forecast", "upper")]
                    for row in rows
                ]
            )
        ours.append(scores(truth, np.array(forecasts)))
        times[0] += time.perf_counter() - start

        start = time.perf_counter()
        pasts = [
            torch.tensor(values[:origin][-4096:], dtype=torch.float32)
            for origin in origins
        ]
        quantiles, _ = peer.predict_quantiles(
            pasts, prediction_length=ahead, quantile_levels=[0.05, 0.5, 0.95]
        )
        # No load is negative, so the peer gets that for free too.
        theirs.append(
            scores(truth, np.array([each[0].numpy() for each in quantiles]).clip(0))
        )
        times[1] += time.perf_counter() - start

    ratios = geometric_means((np.array(ours) / np.array(theirs)).tolist())
    held = [
        [f"{share:.1%}" for share in np.mean(side, 0)[4:]] for side in (ours, theirs)
    ]
    table(
        ["", "To 12 points", "To a day"],
        [
            ["MAE, ours over Chronos-2's", *ratios[:2]],
            ["Interval score, ours over Chronos-2's", *ratios[2:4]],
            ["In our 90% interval", *held[0]],
            ["In Chronos-2's", *held[1]],
        ],
    )
    print(f"\nssd-forecaster took {times[0]:.0f} s, and Chronos-2 {times[1]:.0f} s.")


def scale(bench: Bench) -> None:
    bench.save("month.csv", synthetic_load(8640, seed=1))
    minutes = enumerate(synthetic_load(43_200, seed=3, per_day=1440))
    rows = (f"{60 * at},{value:.0f}\n" for at, value in minutes)
    (bench.scratch / "minutes.csv").write_text("time,value\n" + "".join(rows))
    bench.save("million.csv", synthetic_load(1_000_000, seed=2))
    weeks = (
        (name, at, value)
        for name in range(200)
        for at, value in enumerate(synthetic_load(2016, seed=name))
    )
    rows = (f"disk{name},{300 * at},{value:.0f}\n" for name, at, value in weeks)
    (bench.scratch / "fleet.csv").write_text("series,time,value\n" + "".join(rows))
    lines = [
        "evaluate month.csv",
        "evaluate month.csv --folds 10",
        "evaluate month.csv --horizon 1d",
        "evaluate minutes.csv --horizon 1d",
        "evaluate month.csv --models lstm",
        "train month.csv",
        "predict --model forecast month.csv",
        "tune month.csv --max-hidden 32",
        "series million.csv",
        "evaluate million.csv",
        "series fleet.csv",
        "evaluate fleet.csv",
        "train fleet.csv",
        "predict --model forecast",
    ]
    table(
        ["Command", "Time", "Peak memory"],
        ([f"`{line}`", *bench.cost(line)] for line in lines),
    )


def main(functions: list[Callable[[Bench], None]], description: str | None) -> None:
    parts = {part.__name__: part for part in functions}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("part", choices=parts)
    parser.add_argument(
        "--forecaster", type=Path, default="target/release/ssd-forecaster"
    )
    parser.add_argument(
        "--data", type=Path, default=os.environ.get("SSDWALL_DATA", ".")
    )
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as scratch,
        warnings.catch_warnings(action="ignore"),
    ):
        parts[args.part](
            Bench(
                args.forecaster.resolve(), args.data.resolve(), Path(scratch), args.seed
            )
        )


if __name__ == "__main__":
    main([lstm, refit, search, accuracy, chronos, trace, pick, scale], __doc__)

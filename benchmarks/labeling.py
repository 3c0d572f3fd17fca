"""Time and peak memory of import and of the labeler, beside what a notebook would do.

Usage: python benchmarks/labeling.py [--programs target/release]
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

LOADS = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128]
SIZES = [4096 << power for power in range(8)]
WORKLOADS = list(product(["random", "sequential"], [100, 70, 50, 30, 0], SIZES))
POINT_COLUMNS = (
    "point,pattern,read_percent,block_bytes,load,jobs,bytes_per_s,iops,seconds"
)
SAMPLE_COLUMNS = (
    "point,time_s,seconds,reads,read_merges,read_sectors,read_ms,writes,write_merges,"
    "write_sectors,write_ms,in_flight,busy_ms,weighted_ms,discards,flushes"
)


def write_fio_files(folder: Path, count: int) -> None:
    """Copies of one real result, each with its own depth and time."""
    options = (
        "--name=j --ioengine=null --size=1g --rw=randread --runtime=1 --time_based"
    )
    command = ["fio", "--output-format=json", *options.split()]
    result = json.loads(subprocess.check_output(command))
    result["jobs"][0]["job options"].update(ioengine="libaio", direct="1")
    folder.mkdir()
    for index in range(count):
        result["timestamp_ms"] = index
        result["jobs"][0]["job options"]["iodepth"] = str(LOADS[index % len(LOADS)])
        (folder / f"{index}.json").write_text(json.dumps(result, indent=2))


def write_dataset(folder: Path, rng: random.Random) -> None:
    """80 curves of 12 points of 10 samples, as the full plan gives."""
    points, samples = [POINT_COLUMNS], [SAMPLE_COLUMNS]
    for pattern, percent, size in WORKLOADS:
        knee = rng.uniform(2, 30)
        for load in LOADS:
            iops = 2e9 / size * min(1, load / knee) * rng.gauss(1, 0.02)
            number, workload = len(points), f"{pattern},{percent},{size}"
            points.append(
                f"{number},{workload},{load},1,{iops * size:.0f},{iops:.1f},3"
            )
            for step in range(1, 11):
                ios = int(iops * 0.3 * rng.gauss(1, 0.02))
                counters = (
                    f"{ios},0,{ios * size // 512},{load * 300},0,0,0,0,{load},299"
                )
                samples.append(f"{number},{step * 0.3:.1f},0.3001,{counters},0,0,0")
    folder.mkdir(parents=True)
    (folder / "points.csv").write_text("\n".join(points))
    (folder / "samples.csv").write_text("\n".join(samples))
    (folder / "manifest.json").write_text('{"format_version": 1}')


def notebook_import(folder: Path, out: Path) -> None:
    """One row for each file, with no checks."""
    with out.open("w") as table:
        for path in folder.iterdir():
            job = json.loads(path.read_text())["jobs"][0]
            depth, rate = job["job options"]["iodepth"], job["read"]["bw_bytes"]
            print(depth, rate, sep=",", file=table)


def notebook_label(folder: Path, out: Path) -> None:
    """Kneedle and pandas: labels, but no intervals, statuses or report."""
    import pandas as pd
    from kneed import KneeLocator

    with out.open("w") as table:
        for dataset in folder.iterdir():
            points = pd.read_csv(dataset / "points.csv").drop(columns="seconds")
            for _, curve in points.groupby(["pattern", "read_percent", "block_bytes"]):
                knee = KneeLocator(curve.load, curve.bytes_per_s).knee
                points.loc[curve.index, "saturated"] = curve.load >= (knee or 0)
            rows = pd.read_csv(dataset / "samples.csv").merge(points, on="point")
            rows = rows.assign(
                iops=rows.reads / rows.seconds,
                bytes_per_s=rows.read_sectors * 512 / rows.seconds,
                queue_size=rows.read_ms / rows.seconds / 1000,
                await_ms=rows.read_ms / rows.reads,
                util_percent=rows.busy_ms / rows.seconds / 10,
            )
            rows.drop(columns=SAMPLE_COLUMNS.split(",")[2:]).to_csv(table, index=False)


def measure(*command: object) -> str:
    start = time.perf_counter()
    child = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return f"{time.perf_counter() - start:.2f} s, {usage.ru_maxrss / 1024:.0f} MiB"


def compare(programs: Path, work: Path) -> None:
    notebook = [sys.executable, __file__, "--notebook"]
    print("| Job | ssdwall | Notebook |\n|---|---|---|")
    for count in (100, 10_000):
        folder, out = work / f"fio-{count}", work / f"imported-{count}"
        write_fio_files(folder, count)
        flags = ["--drive", "d", "--out", str(out)]
        ours = measure(programs / "ssd-harness", "import", folder, *flags)
        peer = measure(*notebook, "import", folder, work / "table.csv")
        print(f"| Import {count:,} fio files | {ours} | {peer} |", flush=True)
    rng = random.Random(1)
    for count in (1, 100):
        folder = work / f"drives-{count}"
        for drive in range(count):
            write_dataset(folder / str(drive), rng)
        ours = measure(programs / "ssd-labeler", folder, "--out", work / "walls")
        peer = measure(*notebook, "label", folder, work / "table.csv")
        print(f"| Label {count} x 80 curves | {ours} | {peer} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, default=Path("target/release"))
    parser.add_argument("--notebook", nargs=3, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.notebook:
        job, folder, out = args.notebook
        jobs = {"import": notebook_import, "label": notebook_label}
        jobs[job](Path(folder), Path(out))
        return
    with tempfile.TemporaryDirectory() as work:
        compare(args.programs, Path(work))


if __name__ == "__main__":
    main()

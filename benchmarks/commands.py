"""Time and peak memory of each command, on an input of the usual size and on one ten times as large.

Usage: python benchmarks/commands.py [--programs target/release] [--seed 1]
"""

import argparse
import math
import random
import shutil
import subprocess
import tempfile
from datetime import UTC, datetime
from itertools import product
from pathlib import Path

from labeling import LOADS, WORKLOADS, write_dataset

READINGS = 7 * 288
START = 1_767_225_600
FIO = "fio --name=j --ioengine=null --size=1g --rw=randread --time_based --runtime=1"
MIX = "--request-size 16k --read-percent 70"
COMMANDS = {
    "100 results in fio's text": ["ssd-harness import text --drive d --direct"],
    "100 in terse output": [
        "ssd-harness import terse --drive d --direct --rw randread --rate-limited"
    ],
    "a table of 80 curves": ["ssd-labeler curves.csv"],
    "2 drives of 80 curves": [
        "ssd-labeler drives --latency p99=5ms",
        "ssd-labeler drives --fail-if-worse 90% --junit gate.xml",
    ],
    "a week of 50 disks": [
        "ssd-classifier predict disks.iostat --summary",
        "ssd-classifier predict disks.sadf --summary",
        "ssd-classifier train disks.sadf",
        "ssd-classifier rules --model out",
        "ssd-forecaster capacity disks.sadf",
        "ssd-forecaster capacity disks.iostat --walls drive --scale 3",
        f"ssd-forecaster capacity grafana.csv --walls drive {MIX}",
        "ssd-forecaster train disks.sadf",
    ],
}


def write_fio_results(folder: Path, form: str, count: int) -> None:
    """Copies of one real result, each under a job name of its own."""
    result = subprocess.check_output(
        [*FIO.split(), f"--output-format={form}"], text=True
    )
    result = result.replace("ioengine=null", "ioengine=libaio")
    folder.mkdir()
    for index in range(count):
        named = result.replace("j: (", f"j{index}: (").replace(";j;", f";j{index};")
        (folder / str(index)).write_text(named)


def write_curves(path: Path, drives: int, rng: random.Random) -> None:
    rows = ["drive,pattern,read %,block size,queue depth,MB/s"]
    for drive, (pattern, percent, size) in product(range(drives), WORKLOADS):
        knee = rng.uniform(2, 30)
        for load in LOADS:
            speed = 2000 * min(1, load / knee) * rng.gauss(1, 0.02)
            rows.append(f"d{drive},{pattern},{percent},{size},{load},{speed:.1f}")
    path.write_text("\n".join(rows))


def write_histories(folder: Path, disks: int, rng: random.Random) -> None:
    """The same daily loads as iostat, sadf and Grafana write them. Some disks fill at their peak."""
    peaks = [rng.uniform(0.1, 1.2) for _ in range(disks)]
    iostat = ["Linux 6.1.0 (db) \t01/01/26 \t_x86_64_\t(64 CPU)\n"]
    sadf = ["# hostname;interval;timestamp;DEV;tps;rkB/s;wkB/s;aqu-sz;await;%util"]
    grafana = ["Time," + ",".join(f"sd{disk}" for disk in range(disks))]
    for step in range(READINGS):
        time = f"{datetime.fromtimestamp(START + 300 * step, UTC):%Y-%m-%d %H:%M:%S}"
        iostat += [time, "Device r/s rkB/s r_await w/s wkB/s w_await aqu-sz %util"]
        grafana.append(time)
        for disk, peak in enumerate(peaks):
            daily = 0.6 + 0.4 * math.sin(step * math.tau / 288 + disk)
            used = min(1, peak * daily * rng.gauss(1, 0.05))
            iops, wait = 20_000 * used, 0.4 / (1.125 - used**4)
            reads, writes = f"{iops * 11.2:.2f}", f"{iops * 4.8:.2f}"
            queue = f"{iops * wait / 1e3:.2f}"
            iostat.append(
                f"sd{disk} {0.7 * iops:.2f} {reads} {wait:.2f} {0.3 * iops:.2f} {writes} {wait:.2f} {queue} 99.00"
            )
            sadf.append(
                f"db;300;{time} UTC;sd{disk};{iops:.2f};{reads};{writes};{queue};{wait:.2f};99.00"
            )
            grafana[-1] += f",{iops / 64:.1f} MiB/s"
        iostat.append("")
    files = {"disks.iostat": iostat, "disks.sadf": sadf, "grafana.csv": grafana}
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines) + "\n")


def cost(programs: Path, folder: Path, line: str) -> str:
    program, *words = line.split()
    if "--model" not in words and "--out" not in words:
        shutil.rmtree(folder / "out", ignore_errors=True)
        words += ["--out", "out"]
    command = ["time", "-f", "%e %M", str(programs / program), *words]
    done = subprocess.run(
        command, cwd=folder, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise SystemExit(f"{line}: {done.stderr}")
    seconds, kib = done.stderr.split()[-2:]
    return f"{seconds} s, {int(kib) * 1024 / 1e6:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, default=Path("target/release"))
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    programs, rng = args.programs.resolve(), random.Random(args.seed)
    with tempfile.TemporaryDirectory() as scratch:
        folders = {times: Path(scratch, str(times)) for times in (1, 10)}
        for times, folder in folders.items():
            for drive in range(2 * times):
                write_dataset(folder / "drives" / str(drive), rng)
            cost(programs, folder, "ssd-labeler drives/0 --out drive")
            write_fio_results(folder / "text", "normal", 100 * times)
            write_fio_results(folder / "terse", "terse", 100 * times)
            write_curves(folder / "curves.csv", times, rng)
            write_histories(folder, 50 * times, rng)
        print(
            "| Command | Usual input | On that | On ten times that |\n|---|---|---|---|"
        )
        for usual, lines in COMMANDS.items():
            for line in lines:
                costs = [cost(programs, folder, line) for folder in folders.values()]
                print(f"| `{line}` | {usual} | {' | '.join(costs)} |", flush=True)


if __name__ == "__main__":
    main()

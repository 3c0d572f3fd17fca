"""Times ssd-harness beside bench-fio on model drives with random settings. Needs root.

Each drive is swept at eight block sizes. Walls are checked against the drive's settings, and
critical loads against a bisection with plain fio.
"""

import argparse
import csv
import json
import random
import subprocess
import sys
import tempfile
import time
from bisect import bisect_left
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from pathlib import Path

from lasting import PROGRAMS, model_drive

BLOCK_SIZES = [4096 << doublings for doublings in range(8)]
PEER_LOADS = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64]


@dataclass(frozen=True)
class Drive:
    slots: int
    read_ms: float
    write_ms: float
    bus_mb_per_s: int
    jitter: float

    @classmethod
    def draw(cls, rng: random.Random) -> "Drive":
        slots = rng.randint(4, 24)
        read_ms = round(slots / rng.uniform(3, 9), 2)
        write_ms = round(read_ms * rng.uniform(1, 2), 2)
        jitter = rng.choice([0, 0.1, 0.2, 0.3])
        return cls(slots, read_ms, write_ms, rng.randint(100, 400), jitter)

    def wall(self, writes: bool, block_bytes: int) -> float:
        iops = 1000 * self.slots / (self.write_ms if writes else self.read_ms)
        return min(iops * block_bytes, self.bus_mb_per_s * 1e6)

    def running(self) -> AbstractContextManager[str]:
        return model_drive({k.replace("_", "-"): v for k, v in asdict(self).items()})


def cost(device: str, command: list[str]) -> str:
    """Runs a sweep, and tells its time for each curve and what the kernel saw it write."""
    stat = Path("/sys/block", Path(device).name, "stat")
    sectors, start = int(stat.read_text().split()[6]), time.monotonic()
    subprocess.run(command, check=True, capture_output=True)
    seconds = (time.monotonic() - start) / len(BLOCK_SIZES)
    written = (int(stat.read_text().split()[6]) - sectors) * 512
    return f"{seconds:.1f} s a curve, {written / 1e9:.1f} GB written"


def true_critical_load(device: str, mode: str, block_bytes: int, wall: float) -> int:
    def reaches(load: int) -> bool:
        job = f"--name=truth --filename={device} --allow_file_create=0 --direct=1 --rw={mode}"
        job += f" --bs={block_bytes} --ioengine=libaio --iodepth={load} --time_based"
        job += " --ramp_time=100ms --runtime=1 --output-format=json"
        result = json.loads(subprocess.check_output(["fio", *job.split()]))["jobs"][0]
        return bool(result[mode.removeprefix("rand")]["bw_bytes"] >= 0.95 * wall)

    return 1 + bisect_left(range(1, 64), True, key=reaches)


def compare(drive: Drive, writes: bool, with_peer: bool) -> None:
    mode = "randwrite" if writes else "randread"
    print(mode)
    sizes = [str(size) for size in BLOCK_SIZES]
    with drive.running() as device, tempfile.TemporaryDirectory() as out:
        ours = [str(PROGRAMS / "ssd-harness"), "--out", f"{out}/ours", "--no-train"]
        ours += f"--target {device} --destroy {device} --precondition none".split()
        ours += ["--hold", "0s"]
        ours += ["--read-percents", "0" if writes else "100"]
        print("  ssd-harness:", cost(device, [*ours, "--block-sizes", ",".join(sizes)]))
        if with_peer:
            peer = [
                str(Path(sys.executable).with_name("bench-fio")),
                "-o",
                f"{out}/peer",
            ]
            peer += f"-d {device} -t device -m {mode} --destructive --quiet".split()
            peer += ["--time-based", "--runtime", "1", "--numjobs", "1", "-b", *sizes]
            print(
                "  bench-fio:  ",
                cost(device, [*peer, "--iodepth", *map(str, PEER_LOADS)]),
            )
        with Path(out, "ours", "walls.csv").open() as walls:
            for row in csv.DictReader(walls):
                print(" ", verdict(row, drive, device, mode), flush=True)


def verdict(row: dict[str, str], drive: Drive, device: str, mode: str) -> str:
    size = int(row["block_bytes"])
    if row["status"] != "reached":
        return f"{size >> 10:3} KiB: {row['status']}  MISS"
    wall = drive.wall(mode == "randwrite", size)
    error = float(row["wall_bytes_per_s"]) / wall - 1
    found, truth = (
        int(row["critical_load"]),
        true_critical_load(device, mode, size, wall),
    )
    is_hit = abs(error) <= 0.03 and abs(found - truth) <= max(1, 0.15 * truth)
    figures = f"wall {error:+.1%}, critical load {found} (truth {truth})"
    return f"{size >> 10:3} KiB: {figures}{'' if is_hit else '  MISS'}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "seeds", nargs="+", type=int, help="a drive each; odd ones are written"
    )
    parser.add_argument("--no-peer", action="store_true", help="leave bench-fio out")
    args = parser.parse_args()
    for seed in args.seeds:
        compare(Drive.draw(random.Random(seed)), seed % 2 == 1, not args.no_peer)


if __name__ == "__main__":
    main()

"""Checks ssd-harness on model drives with the habits of flash and random settings. Needs root.

`walls` sets a default sweep beside what plain fio sustains. `open-loop` sets its open-loop points
beside a true Poisson generator.
"""

import argparse
import csv
import json
import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PROGRAMS = Path(__file__).parent.parent / "target" / "debug"
SHARES = [0.25, 0.5, 0.75, 0.9]


def flash_settings(rng: random.Random) -> dict[str, float]:
    dies = rng.randint(4, 10)
    read_ms = round(dies / rng.uniform(3, 6), 2)
    return {
        "dies": dies,
        "read-ms": read_ms,
        "write-ms": round(read_ms * rng.uniform(1, 2), 2),
        "jitter": rng.choice([0.1, 0.2, 0.3]),
        "buffer-kib": rng.choice([0, 256, 1024]),
        "bus-mb-per-s": rng.randint(100, 200),
    }


def tiring_settings(seed: int) -> dict[str, float]:
    """A write cache for odd seeds, and burst credits for even ones."""
    rng = random.Random(seed)
    settings = flash_settings(rng)
    bus, seconds = settings["bus-mb-per-s"], rng.randint(10, 30)
    factor = round(rng.uniform(2, 5), 1)
    if seed % 2:
        # No more is written at once than the buffer holds.
        buffered = 1.024 * settings["buffer-kib"] / settings["write-ms"]
        writes = min(bus, buffered or bus)
        cache = {"cliff-mb": round(writes * seconds), "cliff-factor": factor}
        return settings | cache | {"recover-mb-per-s": rng.randint(20, 100)}
    return settings | {"base-mb-per-s": round(bus / factor), "credit-seconds": seconds}


@contextmanager
def model_drive(settings: dict[str, float]) -> Iterator[str]:
    flags = [f"--{name}={value}" for name, value in settings.items()]
    print(*flags, flush=True)
    command = [str(PROGRAMS / "model-drive"), *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


def sweep(device: str, plan: str, table: str) -> list[dict[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        plan_file, out = Path(folder, "plan.toml"), Path(folder, "out")
        plan_file.write_text(plan)
        command = [str(PROGRAMS / "ssd-harness"), f"--out={out}"]
        command += [f"--target={device}", f"--destroy={device}"]
        command += [f"--plan={plan_file}", "--no-train"] if plan else []
        start = time.monotonic()
        subprocess.run(command, check=True, capture_output=True)
        print(f"  the sweep took {time.monotonic() - start:.0f} s")
        with (out / table).open() as rows:
            return list(csv.DictReader(rows))


def sustained(device: str, wall: dict[str, str], ramp: int, seconds: int) -> float:
    job = (
        f"--name=truth --filename={device} --allow_file_create=0 --direct=1 --rw=randrw"
    )
    job += (
        f" --rwmixread={wall['read_percent']} --bs={wall['block_bytes']} --norandommap"
    )
    job += f" --ioengine=libaio --iodepth=128 --time_based --ramp_time={ramp}"
    job += f" --runtime={seconds} --output-format=json"
    result = json.loads(subprocess.check_output(["fio", *job.split()]))["jobs"][0]
    return float(result["read"]["bw_bytes"] + result["write"]["bw_bytes"])


def check_walls(seed: int, seconds: int) -> None:
    with model_drive(tiring_settings(seed)) as device:
        walls = sweep(device, "", "walls.csv")
        # Large writes come first, to tire the drive again. Each ramp spends what a lighter load won back.
        for wall in reversed(walls):
            truth = sustained(device, wall, 35, seconds)
            error = float(wall["wall_bytes_per_s"] or "nan") / truth - 1
            burst = float(wall["burst_bytes_per_s"] or "nan")
            name = f"{wall['read_percent']:>3}% reads, {int(wall['block_bytes']) >> 10:3} KiB"
            figures = f"fio {truth / 1e6:.1f} MB/s, wall {error:+.1%}"
            print(f"  {name}: {figures}, burst {burst / 1e6:.1f} MB/s", flush=True)


def check_open_loop(seed: int, seconds: int) -> None:
    plan = f"""block_sizes = ["4k"]
        read_percents = [100]
        precondition = "none"
        hold_seconds = 0
        open_loop_shares = {SHARES}
        open_loop_seconds = {seconds}
        open_loop_only_to_train = false"""
    with model_drive(flash_settings(random.Random(seed))) as device:
        for point in sweep(device, plan, "points.csv")[-len(SHARES) :]:
            iops = float(point["offered_bytes_per_s"]) / 4096
            generator = [str(PROGRAMS / "poisson-load"), device]
            generator += [f"--iops={iops}", f"--seconds={seconds}"]
            truth = json.loads(subprocess.check_output(generator))["read"]
            figures = [f"rate {float(point['iops']) / iops - 1:+.1%}"]
            for name in ["p50_ms", "p99_ms"]:
                ours = float(point[f"latency_{name}"])
                figures.append(f"{name} {ours:.2f} ({ours / truth[name] - 1:+.0%})")
            print(f"  {iops:5.0f} IOPS, {point['jobs']:>4} jobs:", ", ".join(figures))


def main() -> None:
    checks = {"walls": check_walls, "open-loop": check_open_loop}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("seeds", nargs="+", type=int, help="a drive each")
    parser.add_argument("--seconds", type=int, default=60, help="of each comparison")
    args = parser.parse_args()
    for seed in args.seeds:
        checks[args.check](seed, args.seconds)


if __name__ == "__main__":
    main()

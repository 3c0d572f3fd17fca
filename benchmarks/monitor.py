"""Verdicts without a model, on recorded histories of model drives and on published sweeps.

Usage: cargo build -p classifier -p harness -p labeler -p model-drive
       python benchmarks/monitor.py record DIR SEED...   # as root; two minutes for five seeds
       python benchmarks/monitor.py score DIR
       python benchmarks/monitor.py published DIR        # of imported and labelled sweeps
"""

import argparse
import csv
import json
import random
import subprocess
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import mean

PROGRAMS = Path(__file__).resolve().parent.parent / "target" / "debug"
SPELL_SECONDS = 10
SPELLS = 12
AT_ONCE = 5

Row = dict[str, str]


@dataclass
class Drive:
    """The settings of a model drive."""

    slots: int
    read_ms: float
    write_ms: float
    bus_mb_per_s: float
    jitter: float

    def service_seconds(self, read_percent: int) -> float:
        reads = read_percent / 100
        return (reads * self.read_ms + (1 - reads) * self.write_ms) / 1e3

    def wall_iops(self, size: int, read_percent: int) -> float:
        in_slots = self.service_seconds(read_percent) / self.slots
        return 1 / max(in_slots, size / self.bus_mb_per_s / 1e6)

    def knee(self, size: int, read_percent: int) -> float:
        """The fewest requests outstanding that can reach the wall, by Little's law."""
        latency = self.service_seconds(read_percent) + size / self.bus_mb_per_s / 1e6
        return self.wall_iops(size, read_percent) * latency


@dataclass
class Spell:
    """Poisson arrivals at a share of the wall or, if it has one, a fixed depth."""

    size: int
    read_percent: int
    share: float
    depth: int | None


def plan(seed: int) -> tuple[Drive, list[Spell]]:
    """Odd seeds have fixed depths. One seed in three stays under 85% of the wall."""
    rng = random.Random(seed)
    slots = rng.randint(4, 20)
    read_ms = slots * rng.uniform(0.35, 0.8)
    write_ms = read_ms * rng.uniform(1, 2.5)
    drive = Drive(slots, read_ms, write_ms, rng.uniform(50, 120), rng.uniform(0, 0.6))
    sizes, shares = [4, 8, 16, 32, 64, 128], [100, 90, 70, 50, 30, 0]
    mixes = [
        (rng.choice(sizes) << 10, rng.choice(shares)) for _ in range(rng.randint(1, 4))
    ]
    spells = []
    for index in range(SPELLS):
        size, read_percent = mixes[index % len(mixes)]
        is_over = seed % 3 != 0 and rng.random() < 0.35
        share = rng.uniform(1.1, 1.5) if is_over else rng.uniform(0.1, 0.85)
        depth = None
        if seed % 2:
            knee = drive.knee(size, read_percent)
            deep = min(128, round(knee * 2 ** rng.uniform(1, 4)))
            depth = deep if is_over else max(1, int(share * knee))
        spells.append(Spell(size, read_percent, share, depth))
    rng.shuffle(spells)
    return drive, spells


def load_command(device: str, drive: Drive, spell: Spell, seed: int) -> list[str]:
    if spell.depth:
        flags = (
            f"--name=load --filename={device} --thread --direct=1 --ioengine=libaio --rw=randrw "
            f"--rwmixread={spell.read_percent} --bs={spell.size} --iodepth={spell.depth} "
            f"--time_based --runtime={SPELL_SECONDS}"
        )
        return ["fio", *flags.split()]
    iops = spell.share * drive.wall_iops(spell.size, spell.read_percent)
    flags = (
        f"{device} --iops {iops} --block-bytes {spell.size} --read-percent {spell.read_percent} "
        f"--seconds {SPELL_SECONDS} --seed {seed}"
    )
    return [str(PROGRAMS / "poisson-load"), *flags.split()]


def record(folder: Path, seed: int) -> None:
    """Writes one log of a running iostat, and which spell each of its reports lies in."""
    drive, spells = plan(seed)
    flags = [f"--{key.replace('_', '-')}={v}" for key, v in asdict(drive).items()]
    lines: list[str] = []
    ends: list[float] = []
    spans = []
    command = [str(PROGRAMS / "model-drive"), *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as model:
        assert model.stdout
        device = model.stdout.readline().strip()
        command = ["iostat", "-dxt", device, "1"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as iostat:

            def follow() -> None:
                for line in iostat.stdout or []:
                    lines.append(line)
                    if line.startswith("loop"):
                        ends.append(time.monotonic())

            reader = threading.Thread(target=follow)
            reader.start()
            for index, spell in enumerate(spells):
                command = load_command(device, drive, spell, 100 * seed + index)
                subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
                now = time.monotonic()
                spans.append((now - SPELL_SECONDS, now - 0.3))
            iostat.terminate()
            reader.join()
        model.terminate()
    within = [
        next((i for i, (a, b) in enumerate(spans) if a <= end - 1 and end <= b), None)
        for end in ends[1:]
    ]
    (folder / f"{seed}.log").write_text("".join(lines))
    (folder / f"{seed}.json").write_text(json.dumps(within))


def predict(path: Path, as_stream: bool = False, *flags: str) -> list[Row]:
    command = [str(PROGRAMS / "ssd-classifier"), "predict", *flags]
    done = subprocess.run(
        command if as_stream else [*command, str(path)],
        input=path.read_text() if as_stream else None,
        capture_output=True,
        text=True,
        check=True,
    )
    return list(csv.DictReader(done.stdout.splitlines()))


def calls(row: Row) -> dict[str, bool | None]:
    """Whether each method calls a sample saturated; None is no verdict, and counts as wrong."""
    return {
        "ssdwall": {"1": True, "0": False}.get(row["saturated"]),
        "%util": float(row["util_percent"]) >= 95,
        "queue above 10": float(row["queue_size"]) > 10,
    }


def figures(log: Path, as_stream: bool) -> Iterator[tuple[str, float]]:
    """Each figure's name, with what one sample adds to its mean."""
    drive, spells = plan(int(log.stem))
    within = json.loads(log.with_suffix(".json").read_text())
    rows = predict(log, as_stream)
    samples = [(row, spells[i]) for row, i in zip(rows, within) if i is not None]
    by_spell = defaultdict(list)
    for row, spell in samples:
        wall = drive.wall_iops(spell.size, spell.read_percent)
        by_spell[id(spell)].append(float(row["iops"]) / wall)

    def truth(spell: Spell) -> bool | None:
        used = mean(by_spell[id(spell)]) if spell.depth else spell.share
        if spell.share > 1:
            return True if used >= 0.95 else None
        return False if used < 0.9 else None

    never_full = all(truth(spell) is False for _, spell in samples)
    full_mixes = {(s.size, s.read_percent) for _, s in samples if truth(s)}
    most: dict[tuple[int, int], float] = defaultdict(float)
    for row, spell in samples:
        mix, iops = (spell.size, spell.read_percent), float(row["iops"])
        headroom = max(0.0, 100 * (1 - iops / drive.wall_iops(*mix)))
        most[mix] = max(most[mix], iops)
        for method, call in calls(row).items():
            if truth(spell) is not None:
                yield f"wrong verdicts (%), {method}", 100 * (call != truth(spell))
            if never_full:
                yield f"never full: false alarms (%), {method}", 100 * (call is True)
        if full_mixes:
            where = "full at this mix" if mix in full_mixes else "full at another"
            yield f"{where}: with headroom (%)", 100 * bool(row["headroom_percent"])
        if full_mixes and row["headroom_percent"]:
            error = abs(float(row["headroom_percent"]) - headroom)
            yield f"{where}: headroom error", error
            yield "full: headroom error, ssdwall", error
            idle = max(0.0, 100 - float(row["util_percent"]))
            yield "full: headroom error, %util", abs(idle - headroom)
        if row["headroom_low_percent"]:
            low = float(row["headroom_low_percent"])
            where = "never full" if never_full else "full"
            yield f"{where}: lower bound true (%)", 100 * (low <= headroom + 0.05)
            if never_full:
                shortfall = 100 * (1 - iops / most[mix]) - low
                name = "never full: bound within a point of its best so far (%)"
                yield name, 100 * (shortfall <= 1)


def means(pairs: Iterable[tuple[str, float]]) -> dict[str, float]:
    values = defaultdict(list)
    for name, value in pairs:
        values[name].append(value)
    return {name: mean(values[name]) for name in sorted(values)}


def score(folder: Path) -> None:
    logs = sorted(folder.glob("*.log"))
    saved, streamed = (
        means(pair for log in logs for pair in figures(log, as_stream))
        for as_stream in (False, True)
    )
    print(f"{f'{len(logs)} histories':60}{'saved':>8}{'stream':>8}")
    for name, value in saved.items():
        print(f"{name:60}{value:8.1f}{streamed.get(name, float('nan')):8.1f}")


def with_saturated_hidden(samples: list[Row]) -> list[Row]:
    """Judges each saturated sample as if it followed the others, and those by themselves."""
    others = [sample for sample in samples if sample["saturated"] != "1"]
    hidden = [sample for sample in samples if sample["saturated"] == "1"]
    histories = [others] + [[*others, sample] for sample in hidden]
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch) / "samples.csv"
        with table.open("w") as file:
            writer = csv.DictWriter(file, list(samples[0]))
            writer.writeheader()
            for index, history in enumerate(histories):
                writer.writerows({**row, "drive": f"copy {index}"} for row in history)
        rows = predict(table)
    last = {row["device"]: row for row in rows[len(others) :]}
    of_others, of_hidden = iter(rows), iter(last.values())
    return [next(of_hidden if s["saturated"] == "1" else of_others) for s in samples]


def published(folder: Path) -> None:
    """The error is the mean of the false-alarm and the miss rate, as in training."""
    wrong = []
    for table in sorted(folder.glob("*/labeled.csv")):
        samples = list(csv.DictReader(table.read_text().splitlines()))
        if not samples:
            continue
        pairs = zip(
            samples, predict(table), with_saturated_hidden(samples), strict=True
        )
        for sample, row, blind in pairs:
            found = calls(row) | {"saturated hidden": calls(blind)["ssdwall"]}
            for method, call in found.items() if sample["saturated"] else []:
                is_wrong = call != (sample["saturated"] == "1")
                wrong.append((f"{method}/{sample['saturated']}", 100.0 * is_wrong))
    rates = means(wrong)
    for method in sorted({name.split("/")[0] for name in rates}):
        over, under = rates[f"{method}/0"], rates[f"{method}/1"]
        error = (over + under) / 2
        print(
            f"{method:18} error {error:4.1f}%: over {over:4.1f}%, under {under:4.1f}%"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["record", "score", "published"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("seeds", type=int, nargs="*")
    args = parser.parse_args()
    if args.step == "record":
        args.folder.mkdir(parents=True, exist_ok=True)
        with ThreadPoolExecutor(AT_ONCE) as pool:
            list(pool.map(lambda seed: record(args.folder, seed), args.seeds))
    elif args.step == "score":
        score(args.folder)
    else:
        published(args.folder)


if __name__ == "__main__":
    main()

"""Nested SVM cross-validation and the LASSO path: ssd-classifier against scikit-learn.

Usage: cargo build -p classifier --example against_peers
       python benchmarks/classifier.py [--rows 3000 30000] [--seed 1]
       python benchmarks/classifier.py --rows 1000000 --write labeled.csv
"""

import argparse
import csv
import itertools
import json
import random
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

Array: TypeAlias = NDArray[Any]
COLUMNS = (
    "drive,point,pattern,read_percent,block_bytes,load,time_s,read_ratio,iops,bytes_per_s,"
    "request_bytes,queue_size,await_ms,merges_per_s,util_percent,saturated"
)
OUR_SIDE = "target/debug/examples/against_peers"
LOADS = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128]
SAMPLES_PER_POINT = 10
# The rule of classifier/src/learn/tuning.rs.
WORTHWHILE_AUC = 1e-4


def samples(rng: random.Random) -> Iterator[list[object]]:
    """Endless noisy samples of a drive with 8 slots and a 200 MB/s bus."""
    for point in itertools.count():
        percent, size = rng.choice([0, 50, 100]), 4096 << rng.randrange(8)
        load = rng.choice(LOADS)
        service, transfer = 2e-3 - 1e-5 * percent, size / 200e6
        wall = 1 / max(service / 8, transfer)
        share = (1 + (wall * (service + transfer) / load) ** 6) ** (-1 / 6)
        for second in range(SAMPLES_PER_POINT):
            iops = wall * share * rng.gauss(1, 0.03)
            queue = load * (1 - 0.05 * rng.random())
            reads = percent / 100 + (rng.gauss(0, 0.01) if percent == 50 else 0)
            measured = [reads, iops, iops * size, size, queue, 1e3 * queue / iops, 0]
            run = ["simulated", point, "random", percent, size, load, second + 1]
            util = min(100, 100 * queue)
            yield [*run, *(f"{x:.6g}" for x in [*measured, util]), int(share >= 0.95)]


def write_dataset(path: Path, rows: int, seed: int) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS.split(","))
        writer.writerows(itertools.islice(samples(random.Random(seed)), rows))


def svm_scores(x: Array, y: Array, unseen: Array, c: float, gamma: float) -> Array:
    model = make_pipeline(StandardScaler(), SVC(C=c, gamma=gamma, cache_size=2000))
    return np.asarray(model.fit(x, y).decision_function(unseen))


def held_out_scores(
    x: Array, y: Array, folds: Array, fold: int, grid: list[tuple[float, float]]
) -> Array:
    """Tunes on three inner folds, refits and calibrates, as ssd-classifier does."""
    unseen, seen = x[folds == fold], folds != fold
    x, y, inner = x[seen], y[seen], np.unique(folds[seen], return_inverse=True)[1] % 3
    scores = np.zeros((len(grid), len(y)))
    for (row, setting), part in itertools.product(enumerate(grid), range(3)):
        fit, test = inner != part, inner == part
        scores[row, test] = svm_scores(x[fit], y[fit], x[test], *setting)
    aucs = np.array([roc_auc_score(y, row) for row in scores])
    best = int(np.argmax(aucs >= aucs.max() - WORTHWHILE_AUC))
    platt = LogisticRegression(C=1e3).fit(scores[best, :, None], y)
    raw = svm_scores(x, y, unseen, *grid[best])
    odds = platt.decision_function(raw[:, None])
    return np.asarray(odds - np.log(y.mean() / (1 - y.mean())))


def compare_svm(ours: dict[str, Any]) -> None:
    y, folds = np.array(ours["labels"]), np.array(ours["folds"])
    x = np.reshape(ours["svm_rows"], (len(y), -1))
    grid = [(c, gamma) for gamma in ours["gammas"] for c in ours["costs"]]
    with Parallel(n_jobs=-1) as parallel:
        # Starting the workers is not timed.
        parallel(delayed(SVC)() for _ in range(8))
        start = time.perf_counter()
        parts = parallel(
            delayed(held_out_scores)(x, y, folds, fold, grid) for fold in range(10)
        )
        seconds = time.perf_counter() - start
    theirs = roc_auc_score(y[np.argsort(folds, kind="stable")], np.concatenate(parts))
    quality = f"AUC {roc_auc_score(y, ours['svm_scores']):.4f} and {theirs:.4f}"
    row("Nested SVM", len(y), ours["svm_seconds"], seconds, quality)


def compare_lasso(ours: dict[str, Any]) -> None:
    y = np.array(ours["labels"])
    x = StandardScaler().fit_transform(np.reshape(ours["lasso_rows"], (len(y), -1)))
    lambdas = [fit["lambda"] for fit in ours["lasso_path"]]

    def objective(penalty: float, weights: Array, intercept: float) -> float:
        margins = (2 * y - 1) * (x @ weights + intercept)
        return float(np.logaddexp(0, -margins).mean() + penalty * np.abs(weights).sum())

    def fit(model: Any, penalty: float) -> tuple[Array, float]:
        model.set_params(C=1 / (len(y) * penalty)).fit(x, y)
        return model.coef_[0].copy(), model.intercept_[0]

    def liblinear(jobs: int) -> list[tuple[Array, float]]:
        models = (LogisticRegression(l1_ratio=1, solver="liblinear") for _ in lambdas)
        fits = map(delayed(fit), models, lambdas)
        return list(Parallel(n_jobs=jobs, prefer="threads")(fits))

    def saga() -> list[tuple[Array, float]]:
        model = LogisticRegression(l1_ratio=1, solver="saga", warm_start=True)
        return [fit(model, penalty) for penalty in lambdas]

    solvers: dict[str, Callable[[], list[tuple[Array, float]]]] = {
        "liblinear": lambda: liblinear(1),
        "liblinear on all cores": lambda: liblinear(-1),
        "saga, warm": saga,
    }
    for name, solve in solvers.items():
        start = time.perf_counter()
        path = solve()
        seconds = time.perf_counter() - start
        excess = max(
            objective(a["lambda"], np.array(a["weights"]), a["intercept"])
            / objective(a["lambda"], *b)
            - 1
            for a, b in zip(ours["lasso_path"], path, strict=True)
        )
        quality = f"our objective at worst {excess:+.0e} of theirs"
        row(f"LASSO path ({name})", len(y), ours["lasso_seconds"], seconds, quality)


def row(task: str, rows: int, ours: float, theirs: float, quality: str) -> None:
    times = f"{ours:.3g} s | {theirs:.3g} s | {theirs / ours:.1f}x"
    print(f"| {task} | {rows:,} | {times} | {quality} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[3000, 30_000])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--write", type=Path, help="only write the dataset here")
    args = parser.parse_args()
    if args.write:
        write_dataset(args.write, args.rows[0], args.seed)
        return
    # saga does not converge at the smallest penalties, and says so each time.
    warnings.simplefilter("ignore")
    print("| Task | Rows | ssdwall | scikit-learn | Ratio | Result |")
    print("|---|---|---|---|---|---|")
    for rows in args.rows:
        with tempfile.NamedTemporaryFile(suffix=".csv") as file:
            write_dataset(Path(file.name), rows, args.seed)
            ours = json.loads(subprocess.check_output([OUR_SIDE, file.name]))
        compare_lasso(ours)
        compare_svm(ours)


if __name__ == "__main__":
    main()

"""Time ArviZ, GetDist and optionally R posterior beside diag, on the same draws, and print a table.

Times are wall seconds. Imports, making the data and a small warm-up of each peer are not timed. The peers
are timed once; diag is the median of three fresh processes, on one core and on all.
"""

import argparse
import contextlib
import itertools
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import arviz as az
import getdist
import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter

Array = NDArray[np.float64]
REPOSITORY = Path(__file__).resolve().parents[4]
SHAPES = [(4, 1000, 1000), (4, 250_000, 4)]  # chains, draws, parameters
R_SUMMARY = """
suppressMessages(library(posterior))
a <- commandArgs(TRUE); d <- as.integer(a[-1])
x <- as_draws_array(array(readBin(a[1], "double", prod(d)), d))
f <- function(x) summarise_draws(x, "mean", "sd", "quantile2", "rhat",
                                 "ess_bulk", "ess_tail", "mcse_mean", "mcse_sd")
invisible(f(x[1:100, , 1:2]))
cat(system.time(f(x))[3])
"""


def timed[T](work: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def ar1(shape: tuple[int, int, int], rho: float) -> Array:
    noise = np.random.default_rng(1).standard_normal(shape)
    return np.asarray(lfilter([np.sqrt(1 - rho**2)], [1, -rho], noise, axis=1))


def ours(bench: Path, command: str, path: Path) -> list[list[dict[str, Any]]]:
    """The output of three runs on one core, and of three on all."""
    return [
        [json.loads(subprocess.check_output([bench, command, path], env=os.environ | env)) for _ in range(3)]
        for env in ({"GOMAXPROCS": "1"}, {})
    ]


def row(job: str, peer: str, seconds: float, runs: list[list[dict[str, Any]]], keys: list[str]) -> str:
    medians = [statistics.median(sum(run[key] for key in keys) for run in three) for three in runs]
    cells = " | ".join(f"{median:.3f} ({seconds / median:.1f}x)" for median in medians)
    return f"| {job} | {peer} | {seconds:.2f} | {cells} |"


def summaries(bench: Path, folder: Path, shape: tuple[int, int, int], rscript: list[str]) -> list[str]:
    x = ar1(shape, 0.5)
    np.save(folder / "draws.npy", x)
    runs = ours(bench, "summary", folder / "draws.npy")
    az.summary(az.from_dict({"posterior": {"x": x[:, :100, :2]}}))
    tree = az.from_dict({"posterior": {"x": x}})
    seconds, table = timed(lambda: az.summary(tree, ci_prob=0.9, round_to="none"))
    for theirs, mine in {"r_hat": "rhat", "ess_bulk": "ess_bulk", "mcse_sd": "mcse_sd"}.items():
        np.testing.assert_allclose([r[mine] for r in runs[0][0]["rows"]], table[theirs], rtol=1e-9)
    job = "summary of " + " x ".join(f"{n:,}" for n in shape)
    rows = [row(job, f"ArviZ {az.__version__}", seconds, runs, ["seconds"])]
    if rscript:
        data, script = folder / "draws.bin", folder / "summary.R"
        x.transpose(2, 0, 1).tofile(data)
        script.write_text(R_SUMMARY)
        arguments = map(str, [script, data, shape[1], shape[0], shape[2]])
        seconds = float(subprocess.check_output([*rscript, *arguments]))
        rows.append(row(job, "R posterior", seconds, runs, ["seconds"]))
    return rows


def getdist_marginals(bench: Path, folder: Path, length: int) -> list[str]:
    """Four weighted text chains of 30 parameters; 2-D densities for the pairs of six."""
    rng = np.random.default_rng(2)
    names = [f"p{i}" for i in range(30)]
    (folder / "c.paramnames").write_text("\n".join(names))
    for i, x in enumerate(ar1((4, length, len(names)), 0.9), 1):
        table = np.column_stack([rng.geometric(0.3, length), (x**2).sum(axis=1) / 2, x])
        np.savetxt(folder / f"c_{i}.txt", table, fmt="%16.7E", delimiter="")
    runs = ours(bench, "marginals", folder / "c")
    getdist.cache_dir = str(folder)
    load, samples = timed(lambda: getdist.loadMCSamples(str(folder / "c"), no_cache=True))
    pairs = list(itertools.combinations(names[:6], 2))
    seconds = {
        "load": load,
        "1-D densities": timed(lambda: [samples.get1DDensity(name) for name in names])[0],
        "2-D densities": timed(lambda: [samples.get2DDensity(*pair) for pair in pairs])[0],
    }
    size = f"{sum(path.stat().st_size for path in folder.glob('c_?.txt')) / 1e6:.0f} MB"
    peer = f"GetDist {getdist.__version__}"
    rows = [row(f"{size}: {job}", peer, taken, runs, [job]) for job, taken in seconds.items()]
    return [*rows, row(f"{size}: all three", peer, sum(seconds.values()), runs, list(seconds))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="", help="command that runs R, to time posterior too")
    parser.add_argument("--rows", type=int, default=24_400, help="rows in each of GetDist's four chains")
    parser.add_argument("--only", choices=["summary", "marginals"], help="time just one kind of job")
    parser.add_argument("--tags", default="", help="Go build tags, such as purego")
    args = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as name, contextlib.redirect_stdout(sys.stderr):
        folder = Path(name)
        bench = folder / "bench.exe"
        build = ["go", "build", "-tags", args.tags, "-o", str(bench), "./internal/bench"]
        subprocess.run(build, cwd=REPOSITORY, check=True)
        if args.only != "marginals":
            for shape in SHAPES:
                rows += summaries(bench, folder, shape, shlex.split(args.rscript))
        if args.only != "summary":
            rows += getdist_marginals(bench, folder, args.rows)
    print("| Job | Peer | Peer, s | diag on one core, s | diag on all cores, s |")
    print("|---|---|--:|--:|--:|")
    print("\n".join(rows))


if __name__ == "__main__":
    main()

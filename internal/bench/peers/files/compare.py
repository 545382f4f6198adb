"""Time chainio and figure beside GetDist, pandas, NumPy and ArviZ on the same files, and print a table.

Times are wall seconds, the median of three; GetDist's slow plots are timed once. Ours are of fresh
processes. Our writes wait for the disk, so the peers' binary writes are timed with an fsync too, and without.
"""

import argparse
import contextlib
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import arviz as az
import getdist
import matplotlib
import numpy as np
import pandas as pd
from check import build, convert
from getdist import plots

NAMES = [f"p{i}" for i in range(30)]


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def synced(write: Callable[[Path], object], path: Path) -> Callable[[], None]:
    def work() -> None:
        write(path)
        with path.open("r+b") as file:
            os.fsync(file)

    return work


def compare(folder: Path, rows: int, only: str, repeats: int) -> list[str]:
    bench, rng = build(folder), np.random.default_rng(2)
    x = rng.standard_normal((4, rows, len(NAMES)))
    (folder / "c.paramnames").write_text("\n".join(NAMES))
    for k, chain in enumerate(x, 1):
        table = np.column_stack([rng.geometric(0.3, rows), (chain**2).sum(axis=1) / 2, chain])
        np.savetxt(folder / f"c_{k}.txt", table, fmt="%16.7E", delimiter="")
    np.save(folder / "x.npy", x)
    convert(bench, folder / "x.npy", folder / "x.csv")

    def load() -> getdist.MCSamples:
        return getdist.loadMCSamples(str(folder / "c"), no_cache=True)

    def save(path: Path) -> None:
        np.save(path, x)

    def triangle(name: str) -> None:
        plotter = plots.get_subplot_plotter()
        plotter.triangle_plot(samples.copy(), NAMES[:6], filled=True, title_limit=1)
        plotter.export(str(folder / name), dpi=200)

    samples, tree = load(), az.from_dict({"posterior": {"x": x}})
    np.testing.assert_allclose(convert(bench, folder / "c")["mean"], samples.getMeans()[0], rtol=1e-9)
    jobs: list[tuple[str, list[str], str, Callable[[], object]]] = [
        ("read text chains", ["c"], "GetDist", load),
        ("read CSV, 17 digits", ["x.csv"], "pandas", lambda: pd.read_csv(folder / "x.csv")),
        ("read .npy", ["x.npy"], "NumPy", lambda: np.load(folder / "x.npy")),
        ("write text chains", ["c", "ours"], "GetDist", lambda: samples.saveAsText(str(folder / "theirs"))),
        ("write .nc", ["x.npy", "ours.nc"], "ArviZ, fsync", synced(tree.to_netcdf, folder / "synced.nc")),
        ("write .nc", ["x.npy", "ours.nc"], "ArviZ", lambda: tree.to_netcdf(folder / "theirs.nc")),
        ("write .npy", ["x.npy", "ours.npy"], "NumPy, fsync", synced(save, folder / "synced.npy")),
        ("write .npy", ["x.npy", "ours.npy"], "NumPy", lambda: save(folder / "theirs.npy")),
        ("corner plot of six, PNG", ["c", "ours.png"], "GetDist", lambda: triangle("theirs.png")),
        ("corner plot of six, PDF", ["c", "ours.pdf"], "GetDist", lambda: triangle("theirs.pdf")),
    ]
    lines = []
    for job, names, peer, work in jobs:
        if only in job:
            os.sync()  # or this job waits for the writes of the last
            runs = [convert(bench, *(folder / name for name in names)) for _ in range(repeats)]
            ours = statistics.median(run.get("write", run["read"]) for run in runs)
            theirs = median_seconds(work, 1 if "corner" in job else repeats)
            memory = f"{runs[0]['allocated'] / x.nbytes:.2f}" if len(names) == 1 else ""
            lines.append(f"| {job} | {peer} | {theirs:.3f} | {ours:.3f} | {theirs / ours:.1f}x | {memory} |")
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--rows", type=int, default=24_400, help="rows in each of four chains; 24400 make 50 MB"
    )
    parser.add_argument("--only", default="", help="time just the jobs whose names hold this text")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    matplotlib.use("Agg")
    with tempfile.TemporaryDirectory() as name, contextlib.redirect_stdout(sys.stderr):
        getdist.cache_dir = name
        lines = compare(Path(name), args.rows, args.only, args.repeats)
    print("| job | peer | peer, s | ergodic, s | ratio | bytes allocated per byte of values |")
    print("|---|---|---|---|---|---|", *lines, sep="\n")


if __name__ == "__main__":
    main()

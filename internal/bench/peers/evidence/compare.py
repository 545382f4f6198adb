"""Time dynesty beside mh.Tempered on the way to a log evidence, and print a table.

dynesty gets a likelihood and a prior transform compiled by numba, its default sampler and bounds, and just
enough live points n that sqrt(information / n) is 0.1. Compiling, and the pilot run that finds n, are not
timed, and its time is processor time. Ours is wall time with the default settings. Times are medians over
the seeds; errors are root mean squares against the closed form or against quadrature.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import dynesty
import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.special import gammaln, logsumexp

Array = NDArray[np.float64]
REPOSITORY = Path(__file__).resolve().parents[4]
ACCURACY = 0.1


@dataclass
class Problem:
    log_likelihood: Callable[[Array], float]
    box: Array  # of the flat prior: a row of lower and a row of upper bounds
    exact: float
    flags: list[str]  # of our command


@dataclass
class Run:
    seconds: float
    evaluations: int
    log: float
    error: float


def quadrature(log_likelihood: Callable[[Array], float], box: Array, bulk: Array) -> float:
    """The log evidence by Gauss-Legendre quadrature over a box that holds the posterior."""
    nodes, weights = np.polynomial.legendre.leggauss(40)
    indices = np.indices([len(nodes)] * box.shape[1]).reshape(box.shape[1], -1).T
    half = (bulk[1] - bulk[0]) / 2
    logs = np.array([log_likelihood(x) for x in bulk[0] + half * (1 + nodes[indices])])
    return float(logsumexp(logs + np.log(weights[indices] * half / (box[1] - box[0])).sum(axis=1)))


def muon_binned(folder: Path) -> Problem:
    data = json.loads((folder / "data.json").read_text())
    times, counts = np.array(data["t"]), np.array(data["counts"], dtype=float)
    constant = -gammaln(counts + 1).sum()

    @njit(fastmath=True)
    def log_likelihood(p: Array) -> float:
        total = constant
        for i in range(len(times)):
            mu = p[1] / p[0] * math.exp(-times[i] / p[0]) + p[2]
            total += counts[i] * math.log(mu) - mu
        return float(total)

    box = np.array([[0.1, 0, 0], [20, 5000, 100]])
    exact = quadrature(log_likelihood, box, np.array([[1.6, 320, 0], [3.2, 560, 10]]))
    return Problem(log_likelihood, box, exact, ["-data", str(folder)])


def muon_unbinned(folder: Path, *flags: str) -> Problem:
    data = json.loads((folder / "data.json").read_text())
    times, end = np.array(data["t"]), float(data["t_max"])

    @njit(fastmath=True)
    def log_likelihood(p: Array) -> float:
        signal, flat = p[1] / (p[0] * (1 - math.exp(-end / p[0]))), (1 - p[1]) / end
        total = 0.0
        for t in times:
            total += math.log(signal * math.exp(-t / p[0]) + flat)
        return total

    box = np.array([[0.1, 0], [20, 1]])
    moments = json.loads((folder / "reference.json").read_text())["parameters"]
    mean, sd = (np.array([moments[name][key] for name in ("tau", "f")]) for key in ("mean", "sd"))
    exact = quadrature(log_likelihood, box, np.array([mean - 6 * sd, mean + 6 * sd]))
    return Problem(log_likelihood, box, exact, ["-data", str(folder), *flags])


def three_modes(dim: int) -> Problem:
    centres = np.zeros((3, dim))
    centres[:, :2] = [[-15, 0], [15, 0], [0, 26]]
    widths = np.array([1, 0.5, 2])
    peaks = np.log([0.1, 0.3, 0.6]) - dim * np.log(widths * math.sqrt(2 * math.pi))

    @njit
    def log_likelihood(p: Array) -> float:
        total = -np.inf
        for m in range(3):
            r2 = 0.0
            for i in range(dim):
                r2 += (p[i] - centres[m, i]) ** 2
            total = np.logaddexp(total, peaks[m] - r2 / (2 * widths[m] ** 2))
        return float(total)

    box = np.array([[-60.0] * dim, [60.0] * dim])
    return Problem(log_likelihood, box, -dim * math.log(120), ["-modes", str(dim)])


def nested(problem: Problem, live: int, seed: int) -> Run:
    lo, width = problem.box[0].copy(), problem.box[1] - problem.box[0]

    @njit
    def transform(u: Array) -> Array:
        return lo + width * u

    problem.log_likelihood(transform(np.full(len(lo), 0.5)))
    start, rng = time.process_time(), np.random.default_rng(seed)
    sampler = dynesty.NestedSampler(problem.log_likelihood, transform, len(lo), nlive=live, rstate=rng)
    sampler.run_nested(print_progress=False)
    seconds, results = time.process_time() - start, sampler.results
    return Run(seconds, int(np.sum(results.ncall)), results.logz[-1], results.logzerr[-1])


def live_points(problem: Problem) -> int:
    """The error is the root of the information over the number of live points."""
    lo, width = problem.box[0], problem.box[1] - problem.box[0]
    rng = np.random.default_rng(0)
    pilot = dynesty.NestedSampler(
        problem.log_likelihood, lambda u: lo + width * u, len(lo), nlive=100, rstate=rng
    )
    pilot.run_nested(print_progress=False)
    return math.ceil(pilot.results.information[-1] / ACCURACY**2)


def ours(bench: Path, problem: Problem, seed: int, env: dict[str, str]) -> Run:
    command = [str(bench), "evidence", "-seed", str(seed), *problem.flags]
    return Run(**json.loads(subprocess.check_output(command, env=os.environ | env)))


def row(name: str, problem: Problem, bench: Path, seeds: range, live: int) -> str:
    live = live or live_points(problem)
    theirs = [nested(problem, live, seed) for seed in seeds]
    one, every = ([ours(bench, problem, seed, env) for seed in seeds] for env in ({"GOMAXPROCS": "1"}, {}))

    def seconds(runs: list[Run]) -> float:
        return statistics.median(run.seconds for run in runs)

    def accuracy(runs: list[Run]) -> str:
        actual = math.sqrt(statistics.mean((run.log - problem.exact) ** 2 for run in runs))
        stated, calls = (
            statistics.median(getattr(run, key) for run in runs) for key in ("error", "evaluations")
        )
        return f"{actual:.3f} ({stated:.3f}) | {calls:,.0f}"

    times = " | ".join(
        f"{seconds(runs):.3f} ({seconds(theirs) / seconds(runs):.0f}x)" for runs in (one, every)
    )
    return f"| {name} | {live} | {accuracy(theirs)} | {seconds(theirs):.1f} | {accuracy(every)} | {times} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=REPOSITORY.parent / "shared" / "data" / "posteriors")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--live", type=int, default=0, help="live points, in place of enough for 0.1")
    parser.add_argument("--only", nargs="+", help="names of problems; modes_10 takes dynesty minutes")
    args = parser.parse_args()
    warnings.filterwarnings("ignore", "The enlargement factor")
    problems: dict[str, Callable[[], Problem]] = {
        "muon_binned": lambda: muon_binned(args.data / "muon_binned"),
        "muon_unbinned": lambda: muon_unbinned(args.data / "muon_unbinned"),
        "muon_unbinned_expr": lambda: muon_unbinned(args.data / "muon_unbinned", "-expr"),
        "modes_2": lambda: three_modes(2),
        "modes_10": lambda: three_modes(10),
    }
    print(
        f"| Problem | dynesty {dynesty.__version__}: live points | error (stated) | calls | s "
        "| Tempered: error (stated) | calls | one core, s | all cores, s |"
    )
    print("|---|" + "--:|" * 8)
    with tempfile.TemporaryDirectory() as folder:
        bench = Path(folder) / "bench.exe"
        subprocess.run(["go", "build", "-o", str(bench), "./internal/bench"], cwd=REPOSITORY, check=True)
        for name in args.only or problems:
            print(row(name, problems[name](), bench, range(1, args.seeds + 1), args.live), flush=True)


if __name__ == "__main__":
    main()

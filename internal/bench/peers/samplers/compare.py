"""Measure effective samples per second of this library and its peers, side by side.

The figure is the smallest ArviZ bulk ESS among the reported parameters over the wall seconds of warm-up and
sampling on two cores, as a median over seeds. The peers' compile times and data loading are not counted.
"""

import argparse
import json
import multiprocessing
import os
import statistics
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any

from suite import CORES, MODELS, score

OURS = ("ergodic", "ergodic_purego")
PEERS = (*OURS, "stan", "stan_dense", "numpyro", "numpyro_dense", "emcee")
COLUMNS = {
    "ess_per_second": ("ESS/s", ".1f"),
    "min_ess": ("min ESS", ".0f"),
    "seconds": ("wall s", ".3f"),
    "cpu_seconds": ("CPU s", ".3f"),
    "ess_per_evaluation": ("ESS/eval", ".2e"),
    "us_per_evaluation": ("us/eval", ".2f"),
    "max_rhat": ("R-hat", ".3f"),
    "max_mean_error": ("mean err/sd", ".3f"),
    "divergences": ("divergences", ".0f"),
    "compile_seconds": ("compile s", ".1f"),
}


def measure(model: str, peer: str, repeats: int, cache: Path) -> list[dict[str, Any]]:
    """Return one record per repeat, or none where the peer does not take the model."""
    dense = peer.endswith("_dense")
    if model == "diamonds" and peer in ("stan", "numpyro"):
        return []  # With a diagonal metric they take minutes, and lose to their dense forms.
    if peer in OURS:
        import peer_ergodic

        sample, compile_seconds = peer_ergodic.prepare(model, cache, peer.partition("_")[2])
    elif peer.startswith("stan"):
        import peer_stan

        sample, compile_seconds = peer_stan.prepare(model, cache, dense)
    elif peer.startswith("numpyro"):
        import peer_numpyro

        sample, compile_seconds = peer_numpyro.prepare(model, dense)
    else:
        import peer_emcee

        if model not in peer_emcee.TARGETS:
            return []
        sample, compile_seconds = peer_emcee.prepare(model)
    common = {"model": model, "peer": peer, "compile_seconds": compile_seconds}
    return [
        common | {"seed": seed} | score(model, sample(seed)) | {"load_average": os.getloadavg()[0]}
        for seed in range(1, repeats + 1)
    ]


def table_row(records: list[dict[str, Any]]) -> str:
    """Format the repeats: the worst of each max_ figure and the median of the others."""
    cells = [records[0]["model"], records[0]["peer"]]
    for key, (_, spec) in COLUMNS.items():
        values = [r[key] for r in records]
        cells.append(format(max(values) if key.startswith("max_") else statistics.median(values), spec))
    return f"| {' | '.join(cells)} |"


def print_ratios(results: list[dict[str, Any]]) -> None:
    """Print our speed over that of the best peer, by model."""
    speeds: dict[str, dict[str, list[float]]] = {}
    for r in results:
        speeds.setdefault(r["model"], {}).setdefault(r["peer"], []).append(r["ess_per_second"])
    print("\n| Model | Ours | Best peer | Its speed | Ratio | Without assembly |\n" + "|---" * 6 + "|")
    ratios = []
    for model, by_peer in speeds.items():
        median = {peer: statistics.median(values) for peer, values in by_peer.items()}
        ours, pure = (median.pop(name, float("nan")) for name in OURS)
        if median:
            best = max(median, key=lambda peer: median[peer])
            ratios.append(ours / median[best])
            cells = (
                f"{ours:,.0f} | {best} | {median[best]:,.0f} | {ratios[-1]:.1f}x | {pure / median[best]:.1f}x"
            )
            print(f"| {model} | {cells} |")
    if ratios and all(ratio > 0 for ratio in ratios):
        print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", default=",".join(MODELS), help="default: %(default)s")
    parser.add_argument("--peers", default=",".join(PEERS), help="default: %(default)s")
    parser.add_argument("--repeats", type=int, default=5, help="runs with seeds 1 to N")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "peer-samplers"))
    parser.add_argument("--out", type=Path, help="a JSON file for every run")
    args = parser.parse_args()
    models, peers = args.models.split(","), args.peers.split(",")
    if unknown := (set(models) - set(MODELS)) | (set(peers) - set(PEERS)):
        parser.error(f"unknown model or peer: {', '.join(sorted(unknown))}")
    if args.repeats < 1:
        parser.error("--repeats must be at least 1")

    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    versions = {p: version(p) for p in ("numpyro", "jax", "emcee", "numba", "arviz-stats")}
    results: list[dict[str, Any]] = []
    print(f"| model | peer | {' | '.join(title for title, _ in COLUMNS.values())} |")
    print("|---" * (2 + len(COLUMNS)) + "|", flush=True)
    args.cache.mkdir(exist_ok=True)
    for model in models:
        for peer in peers:
            # A fresh process each time, so that no peer's threads outlive its turn.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                records = pool.submit(measure, model, peer, args.repeats, args.cache.resolve()).result()
            if records:
                print(table_row(records), flush=True)
                results += records
    if args.out:
        args.out.write_text(json.dumps({"versions": versions, "results": results}, indent=1) + "\n")
    print_ratios(results)


if __name__ == "__main__":
    main()

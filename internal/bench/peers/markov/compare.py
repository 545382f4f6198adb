"""Time QuantEcon, SciPy and LAPACK beside package markov, on the same chains, and print a table.

Times are wall seconds, the best of up to five calls. The peers run on one thread. Building the chain and
the peers' compilation are not timed. Methods that need over 30 s are left out: power iteration and eigs on
the birth-death chain and the grid, and spsolve on the random graph.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

os.environ.update({f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")})

import chains
import numpy as np
import quantecon as qe
import scipy.sparse as sp
from chains import Floats
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import spsolve

REPOSITORY = Path(__file__).resolve().parents[4]
Facts = dict[str, float]
Peer = Callable[[Any], Facts]


def ends(x: Floats) -> Facts:
    return {"first": x[0] / x.sum(), "last": x[-1] / x.sum()}


def lapack_law(p: Floats) -> Floats:
    a = p.T - np.eye(len(p))
    a[-1] = 1
    b = np.zeros(len(p))
    b[-1] = 1
    return np.linalg.solve(a, b)


def by_spsolve(p: sp.csr_matrix, order: str) -> Facts:
    a = (sp.identity(p.shape[0], format="csr") - p).T
    return ends(np.append(1.0, spsolve(a[1:, 1:].tocsc(), p[0, 1:].toarray().ravel(), permc_spec=order)))


def by_power(p: sp.csr_matrix) -> Facts:
    pt, x = p.T.tocsr(), np.full(p.shape[0], 1 / p.shape[0])
    while True:
        last, x = x, pt @ x
        if np.abs(x - last).sum() < 1e-12:
            return ends(x)


def classify(p: sp.csr_matrix) -> Facts:
    chain = qe.MarkovChain(p)
    return {
        "classes": chain.num_communication_classes,
        "recurrent": chain.num_recurrent_classes,
        "period": chain.period,
    }


def ready_to_walk(p: Floats) -> qe.MarkovChain:
    chain = qe.MarkovChain(p)
    chain.simulate_indices(10, init=0, random_state=np.random.default_rng(1))
    return chain


def simulate(chain: qe.MarkovChain) -> Facts:
    return {"steps": len(chain.simulate_indices(10**7, init=0, random_state=np.random.default_rng(1)))}


def passage_times(p: Floats) -> Facts:
    pi = lapack_law(p)
    z = np.linalg.inv(np.eye(len(p)) - p + pi)
    return {"from_0_to_last": ((np.diag(z) - z) / pi)[0, -1]}


DENSE: dict[str, Peer] = {
    "QuantEcon GTH": lambda p: ends(qe.gth_solve(p)),
    "LAPACK": lambda p: ends(lapack_law(p)),
}
CLASSIFY: dict[str, Peer] = {
    "QuantEcon": classify,
    "SciPy, components only": lambda p: {"classes": connected_components(p, connection="strong")[0]},
}
TASKS: dict[str, tuple[Callable[[], Any], dict[str, Peer]]] = {
    "dense_200": (partial(chains.dense, 200), DENSE),
    "dense_2000": (partial(chains.dense, 2000), DENSE),
    "birth_death": (chains.birth_death, {"SciPy spsolve": partial(by_spsolve, order="COLAMD")}),
    "grid": (chains.grid, {"SciPy spsolve, MMD": partial(by_spsolve, order="MMD_AT_PLUS_A")}),
    "random_graph": (chains.random_graph, {"SciPy power iteration": by_power}),
    "classify_blocks": (chains.blocks, CLASSIFY),
    "classify_birth_death": (chains.birth_death, CLASSIFY),
    "simulate_3": (lambda: ready_to_walk(chains.atom()), {"QuantEcon": simulate}),
    "simulate_1000": (lambda: ready_to_walk(chains.dense(1000)), {"QuantEcon": simulate}),
    "passage_500": (partial(chains.dense, 500), {"LAPACK": passage_times}),
}


def best_of(peer: Peer, chain: Any) -> Facts:
    times: list[float] = []
    while len(times) < 5 and sum(times) < 1.5:
        start = time.perf_counter()
        facts = peer(chain)
        times.append(time.perf_counter() - start)
    return facts | {"seconds": min(times)}


def ours(bench: Path, task: str, env: dict[str, str]) -> Facts:
    return dict(json.loads(subprocess.check_output([bench, "markov", "-task", task], env=os.environ | env)))


def compare(bench: Path, task: str) -> None:
    build, peers = TASKS[task]
    chain = build()
    runs = [ours(bench, task, env) for env in ({"GOMAXPROCS": "1"}, {})]
    for name, peer in peers.items():
        theirs = best_of(peer, chain)
        for key in (theirs.keys() & runs[0].keys()) - {"seconds"}:
            if abs(theirs[key] / runs[0][key] - 1) > 1e-5:  # spsolve has no more digits
                raise SystemExit(f"{task}: {key} is {runs[0][key]}, but {theirs[key]} by {name}")
        cells = " | ".join(f"{r['seconds']:.3g} ({theirs['seconds'] / r['seconds']:.1f}x)" for r in runs)
        print(f"| `{task}` | {name} | {theirs['seconds']:.3g} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", choices=list(TASKS), help="all, if none is given")
    parser.add_argument("--tags", default="", help="Go build tags, such as purego")
    args = parser.parse_args()
    qe.gth_solve(chains.atom())
    classify(chains.blocks(100, 10))
    with tempfile.TemporaryDirectory() as folder:
        bench = Path(folder) / "bench"
        build = ["go", "build", "-tags", args.tags, "-o", str(bench), "./internal/bench"]
        subprocess.run(build, cwd=REPOSITORY, check=True)
        print("| Task | Peer | Peer, s | markov on one core, s | markov on all cores, s |")
        print("|---|---|--:|--:|--:|")
        for task in args.tasks or TASKS:
            compare(bench, task)


if __name__ == "__main__":
    main()

"""Time the 10,000-parameter hierarchical model beside Stan, which has its default settings."""

import json
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from peer_stan import build
from suite import CHAINS, CORES, ROOT


def main() -> None:
    exe, _ = build("radon_variable_intercept_noncentered", Path(tempfile.gettempdir(), "peer-samplers"))
    with tempfile.TemporaryDirectory() as tmp, ThreadPoolExecutor(CORES) as pool:
        ours = ["go", "run", "./internal/bench", "large", "-data", f"{tmp}/data.json"]
        print(
            "ergodic:",
            subprocess.run(ours, cwd=ROOT, check=True, capture_output=True, text=True).stdout,
            flush=True,
        )

        def chain(i: int) -> None:
            words = f"id={i + 1} random seed=1 sample data file={tmp}/data.json output file={tmp}/{i}.csv"
            subprocess.run([exe, *words.split()], check=True, capture_output=True)

        start = time.perf_counter()
        list(pool.map(chain, range(CHAINS)))
        seconds = time.perf_counter() - start

        from arviz_stats.base import array_stats

        # The four shared parameters, which come last, mix most slowly.
        texts = [Path(tmp, f"{i}.csv").read_text().splitlines() for i in range(CHAINS)]
        rows = [[line.rsplit(",", 4)[1:] for line in text if line[:1] != "#"][1:] for text in texts]
        ess = array_stats.ess(np.array(rows, dtype=float), chain_axis=0, draw_axis=1, method="bulk")
        print("stan:", json.dumps({"seconds": seconds, "min_ess": ess.min()}))


if __name__ == "__main__":
    main()

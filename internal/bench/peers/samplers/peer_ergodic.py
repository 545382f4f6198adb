"""This library, through `go run ./internal/bench sample`: a fresh process for each run."""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from suite import CORES, DATA, ROOT, Run, Sampler


def prepare(model: str, cache: Path, tags: str) -> tuple[Sampler, float]:
    """Return a sampler and its compile seconds. A model needs no compiling."""
    exe = cache / f"ergodic-bench{tags}"
    subprocess.run(["go", "build", "-tags", tags, "-o", exe, "./internal/bench"], cwd=ROOT, check=True)

    def sample(seed: int) -> Run:
        with tempfile.TemporaryDirectory() as tmp:
            out = Path(tmp, "run.json")
            subprocess.run(
                [exe, "sample", "-data", DATA / model, "-seed", str(seed), "-out", out], check=True
            )
            run = json.loads(out.read_text())
        draws = {name: np.array(chains) for name, chains in run["draws"].items()}
        return Run(
            draws, run["seconds"], CORES * run["seconds"], float("nan"), run["evaluations"], most_ess=4000
        )

    return sample, 0.0

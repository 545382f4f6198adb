"""Time one log density with its gradient in fit/expr and in JAX, on the models of ../samplers."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "samplers"))

import peer_numpyro  # sets JAX up, so it comes first
from suite import DATA, MODELS, ROOT, load_data

# isort: split
import jax
from jax.flatten_util import ravel_pytree
from numpyro.infer.util import initialize_model

CALLS = 500


def time_jax(model: str) -> tuple[float, float]:
    """Return the seconds per gradient inside a compiled loop, and the seconds to compile that."""
    info = initialize_model(jax.random.key(0), getattr(peer_numpyro, model), model_args=(load_data(model),))
    start, unravel = ravel_pytree(info.param_info.z)
    both = jax.value_and_grad(lambda x: info.potential_fn(unravel(x)))

    # Each call depends on the last, or the compiler would make only one.
    def step(_: int, state: Any) -> Any:
        value, grad = both(state[0])
        return state[0] - 1e-30 * grad, state[1] + value

    began = time.perf_counter()
    loop = jax.jit(lambda x: jax.lax.fori_loop(0, CALLS, step, (x, 0.0))).lower(start).compile()
    build = time.perf_counter() - began
    return min(timeit.repeat(lambda: jax.block_until_ready(loop(start)), number=1, repeat=5)) / CALLS, build


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tags", default="", help="Go build tags, such as purego")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Path(folder) / "bench"
        subprocess.run(
            ["go", "build", "-tags", args.tags, "-o", bench, "./internal/bench"], cwd=ROOT, check=True
        )
        print("| Model | Value, µs | With gradient, µs | JAX, µs | Ratio | Build, ms | JAX, ms |")
        print("|---|--:|--:|--:|--:|--:|--:|")
        for model in MODELS:
            ours = json.loads(subprocess.check_output([bench, "gradient", "-data", DATA / model]))
            theirs, build = time_jax(model)
            print(
                f"| {model} | {1e6 * ours['value']:.2f} | {1e6 * ours['gradient']:.2f} | {1e6 * theirs:.2f} "
                f"| {theirs / ours['gradient']:.1f}x | {1e3 * ours['build']:.2f} | {1e3 * build:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()

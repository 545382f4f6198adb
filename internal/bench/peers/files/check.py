"""Check that ArviZ, NumPy, GetDist and R posterior open the files that chainio writes, with the right values.

What GetDist and R write in turn is read back too. Any disagreement ends the script with an error.
"""

import argparse
import contextlib
import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import arviz as az
import getdist
import matplotlib
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from numpy.typing import NDArray

type Array = NDArray[np.float64]
REPOSITORY = Path(__file__).resolve().parents[4]
NAMES = ["mu", "m[1,1]", "m[2,1]", "m[1,2]", "m[2,2]", 'a "b", c', "=1+1", "θ[2]"]
R_CHECK = """
suppressMessages(library(posterior))
a <- commandArgs(TRUE)
x <- as_draws_df(read.csv(a[1], check.names = FALSE, encoding = "UTF-8"))
stopifnot(nchains(x) == 4, niterations(x) == 200, all(c("m[2,1]", 'a "b", c', "'=1+1") %in% variables(x)))
stopifnot(all(is.finite(summarise_draws(subset_draws(x, "m"))$rhat)))
writeBin(x$mu, a[2])
write.csv(as.data.frame(x), a[3])
w <- as_draws_df(read.csv(a[4], check.names = FALSE))
cat(format(sum(weights(w) * w$x), digits = 17))
"""


def build(folder: Path) -> Path:
    subprocess.run(["go", "build", "-o", folder / "bench", "./internal/bench"], cwd=REPOSITORY, check=True)
    return folder / "bench"


def convert(bench: Path, *paths: Path) -> Any:
    """Read the first path with chainio and write it to the others."""
    return json.loads(subprocess.check_output([bench, "files", *paths]))


def write_draws(bench: Path, folder: Path) -> Array:
    """Have chainio write four chains in every format. The last three columns are the sampler's."""
    x = np.random.default_rng(1).standard_normal((4, 200, len(NAMES) + 3))
    x[..., -1] = x[..., -1] > 2
    header = ",".join('"' + n.replace('"', '""') + '"' for n in [*NAMES, "lp__", "energy__", "divergent__"])
    table = np.column_stack([np.repeat(np.arange(4), 200), x.reshape(800, -1)])
    np.savetxt(
        folder / "in.csv", table, "%.17g", ",", header=f".chain,{header}", comments="", encoding="utf8"
    )
    convert(bench, folder / "in.csv", *(folder / f"out{ext}" for ext in ["", ".csv", ".nc", ".npy"]))
    return np.asarray(x)


def check_arviz(folder: Path, x: Array) -> None:
    tree = az.from_netcdf(folder / "out.nc")
    assert_array_equal(tree.posterior["m"].sel(m_dim_0=2, m_dim_1=1), x[..., 2])
    for i in [0, 5, 6, 7]:
        assert_array_equal(tree.posterior[NAMES[i]], x[..., i])
    assert tree.sample_stats["diverging"].dtype == bool
    for i, name in enumerate(["lp", "energy", "diverging"], len(NAMES)):
        assert_array_equal(tree.sample_stats[name], x[..., i])
    assert_allclose(az.summary(tree, round_to="none")["mean"]["m[1, 2]"], x[..., 3].mean())
    az.plot_trace(tree, var_names=["mu", "m"])
    assert_array_equal(np.load(folder / "out.npy"), x[..., : len(NAMES)])


def check_getdist(bench: Path, folder: Path, x: Array) -> float:
    """Return the mean of the weighted draws that it leaves in weighted.csv."""
    samples = getdist.loadMCSamples(str(folder / "out"), no_cache=True)
    assert_array_equal(samples.samples[:, : len(NAMES)], x.reshape(800, -1)[:, : len(NAMES)])
    assert_array_equal(samples.loglikes, -x[..., -3].ravel())
    assert samples.paramNames.list()[:3] == NAMES[:3] and len(samples.getSeparateChains()) == 4

    theirs = getdist.MCSamples(
        samples=np.abs(x[0, :, :2]),
        weights=np.exp(x[0, :, 2]),
        loglikes=x[0, :, 3],
        names=["x", "y*"],
        labels=[r"\Omega_{\rm m}", "y"],
        ranges={"x": (0, None)},
    )
    theirs.saveAsText(str(folder / "theirs"))
    mean = float(convert(bench, folder / "theirs", folder / "back", folder / "weighted.csv")["mean"])
    back = getdist.loadMCSamples(str(folder / "back"), no_cache=True)
    assert_allclose([mean, back.mean("x")], theirs.mean("x"), rtol=1e-7)  # GetDist writes nine digits
    x_name, y_name = back.paramNames.names
    assert x_name.label == r"\Omega_{\rm m}" and y_name.isDerived
    assert (back.ranges.getLower("x"), back.ranges.getUpper("x")) == (0, None)
    return mean


def check_posterior(bench: Path, folder: Path, x: Array, mean: float, rscript: list[str]) -> None:
    (folder / "check.R").write_text(R_CHECK)
    files = [folder / name for name in ["check.R", "out.csv", "mu.bin", "r.csv", "weighted.csv"]]
    assert_allclose(float(subprocess.check_output([*rscript, *files])), mean, rtol=1e-12)
    assert_allclose(
        np.fromfile(folder / "mu.bin"), x[..., 0].ravel(), rtol=3e-16
    )  # R's parser may be a bit off
    convert(bench, folder / "r.csv", folder / "r.npy")
    assert_allclose(np.load(folder / "r.npy"), x[..., : len(NAMES)], rtol=1e-14)  # R writes 15 digits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript", help="command that runs R; '' skips R")
    rscript = shlex.split(parser.parse_args().rscript)
    matplotlib.use("Agg")
    with tempfile.TemporaryDirectory() as name, contextlib.redirect_stdout(sys.stderr):
        folder = Path(name)
        getdist.cache_dir = name
        bench = build(folder)
        x = write_draws(bench, folder)
        check_arviz(folder, x)
        mean = check_getdist(bench, folder, x)
        if rscript:
            check_posterior(bench, folder, x, mean, rscript)
    tools = f"ArviZ {az.__version__}, NumPy, GetDist {getdist.__version__}"
    print(f"The files open with the right values in {tools}{', R posterior' if rscript else ''}.")


if __name__ == "__main__":
    main()

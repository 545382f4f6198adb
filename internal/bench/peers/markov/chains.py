"""The benchmark chains. internal/bench/markov_chains.go builds the same ones."""

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


def h(k: Ints, m: int) -> Ints:
    """Output number k (from 0) of SplitMix64 seeded with 0, modulo m."""
    z = (k.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return ((z ^ (z >> np.uint64(31))) % np.uint64(m)).astype(np.int64)


def dense(n: int) -> Floats:
    w = 1.0 + h(np.arange(n * n), 1000).reshape(n, n)
    return w / w.sum(axis=1, keepdims=True)


def atom() -> Floats:
    return np.array([[0.9, 0, 0.1], [0.002, 0.998, 0], [0.2, 0.01, 0.79]])


def from_moves(n: int, moves: list[tuple[Ints, float | Floats]]) -> sp.csr_matrix:
    """Sum the moves, each a (target of every state, probability) pair."""
    rows = np.tile(np.arange(n), len(moves))
    cols = np.concatenate([to for to, _ in moves])
    vals = np.concatenate([np.broadcast_to(p, n) for _, p in moves])
    return sp.csr_matrix((vals, (rows, cols)), shape=(n, n))


def birth_death(n: int = 10**6) -> sp.csr_matrix:
    i = np.arange(n)
    up, down = np.minimum(i + 1, n - 1), np.maximum(i - 1, 0)
    return from_moves(n, [(up, 0.4), (down, 0.40001), (i, 0.19999)])


def grid(m: int = 300) -> sp.csr_matrix:
    r, c = np.divmod(np.arange(m * m), m)
    x, y = (c + 0.5) / m - 0.5, (r + 0.5) / m - 0.5
    return from_moves(
        m * m,
        [
            (r * m + np.minimum(c + 1, m - 1), (1 - y) / 4),
            (r * m + np.maximum(c - 1, 0), (1 + y) / 4),
            (np.minimum(r + 1, m - 1) * m + c, (1 + x) / 4),
            (np.maximum(r - 1, 0) * m + c, (1 - x) / 4),
        ],
    )


def random_graph(n: int = 10**5) -> sp.csr_matrix:
    i = np.arange(n)
    targets = [(i + 1) % n] + [h(10 * i + k, n) for k in range(1, 10)]
    return from_moves(n, [(to, (k + 1) / 55) for k, to in enumerate(targets)])


def blocks(n: int = 10**6, size: int = 1000) -> sp.csr_matrix:
    i = np.arange(n)
    b = i // size
    onward = np.where(b % 10 == 9, b, b + 1)
    return from_moves(
        n,
        [
            (b * size + (i + 1) % size, 0.5),
            (b * size + h(2 * i, size), 0.25),
            (onward * size + h(2 * i + 1, size), 0.25),
        ],
    )

"""The Euler scheme and truncated covariance, as a Numba user would write them for speed.

paper_numba.py and design_numba.py supply the designs.
"""

import argparse
import json
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

Array = NDArray[np.float64]
Counts = NDArray[np.int64]
Normals = Callable[[int], Array]  # gives that many steps of standard normals


@dataclass(frozen=True)
class Design:
    """Processes dY = -kappa Y dt + sigma dW + dJ from 0 to time 1, and what is seen of them."""

    kappa: Array  # a diagonal, or a matrix
    sigma: Array
    rate: Array
    jump_sd: Array
    observables: int
    # observe(d, x, row) is compiled. It sets x[row] to the observables' increment
    # when the processes' is d, and returns its squared norm.
    observe: Callable[[Array, Array, int], float]
    block: int  # steps at a time, to stay in cache


class Simulator:
    """A design compiled for n steps and the cutoffs D h^rho."""

    def __init__(self, design: Design, n: int, D: list[float], rho: float) -> None:
        self.design, self.n = design, n
        self.rng = np.random.Generator(np.random.SFC64(1))
        self.noise = design.sigma / n**0.5
        # Numba compiles what a closure holds as constants, so the loops are
        # specialised to the design.
        K, P, bins, block = len(design.sigma), design.observables, len(D), design.block
        dense, observe, noise = design.kappa.ndim == 2, design.observe, self.noise
        pull = np.ascontiguousarray(np.atleast_2d(design.kappa.T)) / n
        limits = (np.sort(D) / n**rho) ** 2

        @njit(fastmath=True)
        def advance(z: Array, y: Array, x: Array, counts: Counts) -> None:
            """Take a step for each row of z, and sort the increments into bins of x.

            Bin b starts at row b * block, and gets those that cutoff b is the first to keep.
            """
            d, kept = np.empty(K), 0
            for b in range(bins):
                counts[b] = 0
            for t in range(z.shape[0]):
                if dense:
                    for k in range(K):
                        total = noise[k] * z[t, k]
                        for j in range(K):
                            total -= pull[j, k] * y[j]
                        d[k] = total
                    for k in range(K):
                        y[k] += d[k]
                else:
                    for k in range(K):
                        d[k] = noise[k] * z[t, k] - pull[0, k] * y[k]
                        y[k] += d[k]
                norm = observe(d, x, kept)
                if bins > 1:
                    b = 0
                    for i in range(bins):
                        b += norm > limits[i]
                    if 0 < b < bins:
                        row = b * block + counts[b]
                        for k in range(P):
                            x[row, k] = x[kept, k]
                        counts[b] += 1
                kept += norm <= limits[0]
            counts[0] = kept

        @njit(fastmath=True)
        def short_paths(z: Array, x: Array, counts: Counts) -> Array:
            """Return the covariances of the paths that z holds end to end."""
            cov = np.empty((len(z) // n, bins, P, P))
            for r in range(len(cov)):
                advance(z[r * n : (r + 1) * n], np.zeros(K), x, counts)
                sums, kept = np.zeros((P, P)), 0
                for b in range(bins):
                    rows = x[b * block : b * block + counts[b]]
                    product = np.dot(rows.T, rows)
                    kept += counts[b]
                    for i in range(P):
                        for j in range(P):
                            sums[i, j] += product[i, j]
                            cov[r, b, i, j] = sums[i, j] * (n / kept)
            return cov

        self.advance, self.short_paths = advance, short_paths
        self.x, self.counts = np.empty((bins * block, P)), np.zeros(bins, np.int64)

    def jumps(self, paths: int) -> tuple[Counts, Counts, Array]:
        """Return the sorted steps, the processes and the sizes of the jumps of paths end to end.

        A size is in units of its process's noise, so that it can be added to a normal.
        """
        rate, rng = self.design.rate, self.rng
        process = rng.permutation(np.repeat(np.arange(len(rate)), rng.poisson(rate * paths)))
        step = np.sort(rng.integers(self.n * paths, size=len(process)))
        scale = self.design.jump_sd / self.noise
        return step, process, rng.standard_normal(len(process)) * scale[process]

    def long_path(self, normals: Normals) -> Array:
        """Return one path's covariance for each cutoff."""
        n, block, P = self.n, self.design.block, self.design.observables
        y, sums = np.zeros(len(self.noise)), np.zeros((len(self.counts), P, P))
        kept = np.zeros_like(self.counts)
        step, process, size = self.jumps(1)
        edges = np.searchsorted(step, np.arange(0, n + block, block)).tolist()
        for first, low, high in zip(range(0, n, block), edges, edges[1:]):
            z = normals(min(block, n - first))
            if low < high:
                np.add.at(z, (step[low:high] - first, process[low:high]), size[low:high])
            self.advance(z, y, self.x, self.counts)
            kept += self.counts
            for b, count in enumerate(self.counts.tolist()):
                rows = self.x[b * block : b * block + count]
                sums[b] += rows.T @ rows  # NumPy sees the symmetry, and does half the work
        return sums.cumsum(axis=0) * (n / kept.cumsum())[:, None, None]

    def run(self, replicates: int, normals: Normals) -> float:
        """Return the first observable's variance, averaged over replicates and cutoffs."""
        together = self.design.block // self.n
        if together == 0:
            return float(np.mean([self.long_path(normals)[:, 0, 0] for _ in range(replicates)]))
        # Short paths go many to a call, or the interpreter would take most of the time.
        total = 0.0
        for first in range(0, replicates, together):
            paths = min(together, replicates - first)
            z = normals(paths * self.n)
            step, process, size = self.jumps(paths)
            np.add.at(z, (step, process), size)
            total += self.short_paths(z, self.x, self.counts)[:, :, 0, 0].sum()
        return float(total) / replicates / len(self.counts)


@njit(fastmath=True)
def fill(rng: np.random.Generator, z: Array) -> None:
    for i in range(len(z)):
        z[i] = rng.standard_normal()


def numba_normals(block: int, width: int) -> Normals:
    rng = np.random.Generator(np.random.SFC64(2))
    buffer = np.empty((block, width))

    def normals(steps: int) -> Array:
        z = buffer[:steps]
        fill(rng, z.reshape(-1))
        return z

    return normals


def mkl_normals(width: int) -> Normals:
    import mkl_random  # only --mkl needs it

    state = mkl_random.RandomState(1, brng="SFMT19937")

    def normals(steps: int) -> Array:
        z: Array = state.standard_normal((steps, width), method="ICDF")
        return z

    return normals


def generators(block: int, width: int, mkl: bool) -> dict[str, Normals]:
    """Return the sources of normals to time, under the names of their timings."""
    sources = {"Numba": numba_normals(block, width)}
    if mkl:
        sources["Numba with MKL"] = mkl_normals(width)
    return sources


def count(text: str) -> int:
    """Read a whole number, which may be written like 1e6."""
    return int(float(text))


def parser(description: str | None) -> argparse.ArgumentParser:
    """Return a parser of the arguments that measure needs."""
    p = argparse.ArgumentParser(description=description)
    p.add_argument("n", type=count, help="steps of a path")
    p.add_argument("replicates", type=count)
    p.add_argument("--D", type=float, nargs="+", default=[10.0], help="of the cutoffs D h^rho")
    p.add_argument("--rho", type=float, default=0.4)
    p.add_argument("--mkl", action="store_true", help="also time Intel MKL's vectorised normals")
    return p


def measure(design: Design, args: argparse.Namespace) -> None:
    """Time the design with each generator, and print the lines that README.md describes."""
    simulator = Simulator(design, args.n, args.D, args.rho)
    for name, normals in generators(design.block, len(design.sigma), args.mkl).items():
        if args.n <= design.block:  # either branch compiles all that the timed run needs
            simulator.run(1, normals)
        else:
            y = np.zeros(len(design.sigma))
            simulator.advance(normals(design.block), y, simulator.x, simulator.counts)
        start = time.process_time()
        variance = simulator.run(args.replicates, normals)
        seconds = (time.process_time() - start) / args.replicates
        line = {"name": name, "seconds": seconds, "replicates": args.replicates}
        print(json.dumps(line | {"variance": variance}))

"""Time a truth that mcstudy writes as formulas, in Numba, with a loop compiled for that truth.

sine is configs/nonlinear.toml, and cubic the same with the drift -y - 0.1 y^3. volatility is
configs/robustness.toml with vol = 0.4, observed exactly.
"""

import json
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numba import njit

from euler_numba import Array, Counts, Normals, generators, parser

BLOCK = 2048  # steps at a time, to stay in cache


@dataclass(frozen=True)
class Truth:
    """Processes that run from time 0 to 1. The three functions are compiled."""

    start: Array
    rate: Array
    jump_sd: Array
    observables: int
    # step(z, t, y, d) sets d to the continuous part of step t, and returns the multiplier of the variances.
    step: Callable[[Array, int, Array, Array], float]
    size: Callable[[float, float], float]  # of a jump, from its draw and the state
    observe: Callable[[Array, Array, int], float]  # as in euler_numba.Design


def nonlinear(n: int, cubic: bool) -> Truth:
    h = 1 / n
    noise = np.array([.9, .7, .5, .4, .8, .4, .9, .3, .6, .4, .5, .8, .6, .7, .3, .7, .5, .8]) * h**0.5
    loading = np.array([1, .2, .4, .1, .7, 1, .2, .9, 1.2, .3, 1, .5, .6, .4, .7])

    @njit(fastmath=True, inline="always")
    def step(z: Array, t: int, y: Array, d: Array) -> float:
        for k in range(18):
            drift = -y[k] - 0.1 * y[k] * y[k] * y[k] if cubic else -3 * y[k] + 2 * math.sin(y[k])
            d[k] = drift * h + noise[k] * z[t, k]
        return 1.0

    @njit(fastmath=True, inline="always")
    def size(z: float, y: float) -> float:
        return z * (1 + 0.5 * math.tanh(y))

    @njit(fastmath=True, inline="always")
    def observe(d: Array, x: Array, row: int) -> float:
        xi, eta1, eta2 = d[15], 0.7 * d[15] + d[16], -0.5 * d[15] + d[17]
        norm = 0.0
        for k in range(15):
            value = loading[k] * (xi if k < 5 else eta1 if k < 10 else eta2) + d[k]
            x[row, k] = value
            norm += value * value
        return norm

    is_xi = 1.0 * (np.arange(18) == 15)
    jump_sd = np.array([5., 4, 6, 5, 4, 5, 4, 4, 5, 6, 4, 6, 5, 6, 5, 5, 6, 5])
    return Truth(is_xi, 1 + is_xi, jump_sd, 15, step, size, observe)


def volatility(n: int) -> Truth:
    """The processes are the eight residuals, g's shock, f and v."""
    h, root = 1 / n, n**-0.5
    on_f = np.array([1, .8, 1.2, .9, 0, 0, 0, 0])
    on_g = np.array([0, 0, 0, .25, 1, 1.1, .7, .9])

    @njit(fastmath=True, inline="always")
    def step(z: Array, t: int, y: Array, d: Array) -> float:
        multiplier = math.exp(0.4 * y[10] - 0.16)
        scale = 0.6 * root * multiplier
        for k in range(9):
            d[k] = scale * z[t, k]
        d[9] = 0.7 * root * multiplier * z[t, 9]
        d[10] = -8 * h * y[10] + root * (-2.4 * z[t, 9] + 3.2 * z[t, 10])
        return multiplier * multiplier

    @njit(fastmath=True, inline="always")
    def size(z: float, y: float) -> float:
        return z

    @njit(fastmath=True, inline="always")
    def observe(d: Array, x: Array, row: int) -> float:
        f, g = d[9], 0.5 * d[9] + d[8]
        norm = 0.0
        for k in range(8):
            value = on_f[k] * f + on_g[k] * g + d[k]
            x[row, k] = value
            norm += value * value
        return norm

    return Truth(np.zeros(11), np.array([0.5] * 10 + [0]), np.ones(11), 8, step, size, observe)


def compile_path(truth: Truth, n: int, cutoff: float) -> Callable[[Normals], tuple[Array, float]]:
    """Return a function that gives a path's truncated covariance, and the mean multiplier of its variances."""
    K, step, size, observe = len(truth.start), truth.step, truth.size, truth.observe
    rng = np.random.Generator(np.random.SFC64(1))
    x = np.empty((BLOCK, truth.observables))

    @njit(fastmath=True)
    def advance(z: Array, first: int, at: Counts, who: Counts, draw: Array, y: Array, x: Array) -> tuple[int, float]:
        """Take a step for each row of z, and put the kept increments in x. The steps in at end with n."""
        d, kept, integrated = np.empty(K), 0, 0.0
        j = np.searchsorted(at, first)
        for t in range(z.shape[0]):
            integrated += step(z, t, y, d)
            while at[j] == first + t:
                d[who[j]] += size(draw[j], y[who[j]])
                j += 1
            for k in range(K):
                y[k] += d[k]
            kept += observe(d, x, kept) <= cutoff * cutoff
        return kept, integrated

    def path(normals: Normals) -> tuple[Array, float]:
        who = rng.permutation(np.repeat(np.arange(K), rng.poisson(truth.rate)))
        at = np.append(np.sort(rng.integers(n, size=len(who))), n)
        draw = rng.standard_normal(len(who)) * truth.jump_sd[who]
        y, sums = truth.start.copy(), np.zeros((truth.observables, truth.observables))
        kept, integrated = 0, 0.0
        for first in range(0, n, BLOCK):
            count, part = advance(normals(min(BLOCK, n - first)), first, at, who, draw, y, x)
            sums += x[:count].T @ x[:count]
            kept += count
            integrated += part
        return sums * (n / kept), integrated / n

    return path


if __name__ == "__main__":
    p = parser(__doc__)
    p.add_argument("truth", choices=["sine", "cubic", "volatility"])
    args = p.parse_args()
    truth = volatility(args.n) if args.truth == "volatility" else nonlinear(args.n, args.truth == "cubic")
    path = compile_path(truth, args.n, args.D[0] / args.n**args.rho)
    for name, normals in generators(BLOCK, len(truth.start), args.mkl).items():
        path(normals)  # compiles
        start = time.process_time()
        variance = np.mean([path(normals)[0][0, 0] for _ in range(args.replicates)])
        seconds = (time.process_time() - start) / args.replicates
        print(json.dumps({"name": name, "seconds": seconds, "replicates": args.replicates, "variance": variance}))

"""A factor design's simulation and truncated covariance as a Numba user would write it for speed.

usage: design_numba.py observables factors n replicates [mkl]   prints CPU nanoseconds per Euler step last
With `mkl`, the normal draws come from Intel MKL's vectorised generator (package mkl_random).
With a factor for every five observables, this is the design of BenchmarkObservables in package simulate.
"""
import sys, time
from collections.abc import Callable
import numpy as np
from numba import njit
from numpy.typing import NDArray

Array = NDArray[np.float64]
if len(sys.argv) < 5 or sys.argv[5:] not in ([], ["mkl"]):
    sys.exit(__doc__)
# Numba compiles globals as constants, so the loops are specialised to the design's size.
P, FACTORS, N, REPLICATES = (int(float(a)) for a in sys.argv[1:5])
K, GROUP = P + FACTORS, -(-P // FACTORS)
KAPPA, SIGMA, RATE, JUMP_SD, LOAD = np.full(K, 2.), np.full(K, .5), np.ones(K), np.full(K, 5.), np.full(P, .7)
BLOCK = max(256, 40_000 // K)  # steps at a time, to stay in cache

@njit(fastmath=True)
def fill(rng: np.random.Generator, z: Array) -> Array:
    for t in range(z.shape[0]):
        for k in range(K): z[t, k] = rng.standard_normal()
    return z

@njit(fastmath=True)
def advance(z: Array, y: Array, x: Array, kh: Array, sh: Array, cut2: float) -> int:
    d, kept = np.empty(K), 0
    for t in range(z.shape[0]):
        for k in range(K):
            d[k] = sh[k] * z[t, k] - kh[k] * y[k]; y[k] += d[k]
        q = 0.
        for k in range(P):
            v = LOAD[k] * d[P + k // GROUP] + d[k]; x[kept, k] = v; q += v * v
        kept += q <= cut2
    return kept

def replicate(n: int, rng: np.random.Generator, normals: Callable[[int], Array]) -> Array:
    h = 1 / n; kh, sh = KAPPA * h, SIGMA * h ** .5
    y, x, Q, kept = np.zeros(K), np.empty((BLOCK, P)), np.zeros((P, P)), 0
    dim = np.repeat(np.arange(K), rng.poisson(RATE))
    step, size = rng.integers(n, size=len(dim)), rng.normal(0, JUMP_SD[dim] / sh[dim])
    for i in range(0, n, BLOCK):
        z = normals(min(BLOCK, n - i))
        for j in np.flatnonzero((step >= i) & (step < i + BLOCK)): z[step[j] - i, dim[j]] += size[j]
        k = advance(z, y, x, kh, sh, (10 * h ** .3) ** 2); Q += x[:k].T @ x[:k]; kept += k
    return Q / (kept * h)

rng, buffer = np.random.Generator(np.random.SFC64(1)), np.empty((BLOCK, K))
if sys.argv[5:] == ["mkl"]:
    import mkl_random
    state = mkl_random.RandomState(1, brng="SFMT19937")
    def normals(m: int) -> Array: return state.standard_normal((m, K), method="ICDF")
else:
    def normals(m: int) -> Array: return fill(rng, buffer[:m])
replicate(N, rng, normals)  # compiles
start = time.process_time()
mean = np.mean([replicate(N, rng, normals)[0, 0] for _ in range(REPLICATES)])
print(f"mean var(x1) {mean:.4f} (0.3725 from diffusion, plus drift and missed jumps), "
      f"ns per step: {(time.process_time() - start) * 1e9 / N / REPLICATES:.2f}")

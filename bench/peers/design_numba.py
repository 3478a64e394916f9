"""Time a factor design of any size in Numba. The true variance of each observable is 0.3725.

Every loading is 0.7, and every process has kappa 2, sigma 0.5 and jumps of sd 5.
With --rho 0.3 and the other defaults, this is BenchmarkObservables in package simulate.
"""

import numpy as np
from numba import njit

from euler_numba import Array, Design, measure, parser


def factor_design(P: int, group: int, rate: float, coupling: float) -> Design:
    """Return a design with P observables, of which each group shares a factor."""
    K = P + -(-P // group)  # the residuals, then the factors
    loading = np.full(P, 0.7)

    @njit(fastmath=True, inline="always")
    def observe(d: Array, x: Array, row: int) -> float:
        norm = 0.0
        for k in range(P):
            value = loading[k] * d[P + k // group] + d[k]
            x[row, k] = value
            norm += value * value
        return norm

    return Design(
        kappa=2 * np.eye(K) + coupling if coupling else np.full(K, 2.0),
        sigma=np.full(K, 0.5),
        rate=np.full(K, rate),
        jump_sd=np.full(K, 5.0),
        observables=P,
        observe=observe,
        block=max(256, 40_000 // K),
    )


if __name__ == "__main__":
    p = parser(__doc__)
    p.add_argument("observables", type=int)
    p.add_argument("--factors", type=int, help="default: one for every five observables")
    p.add_argument("--rate", type=float, default=1.0, help="of each process's jumps")
    p.add_argument("--coupling", type=float, default=0.0, help="added to each entry of the drift")
    args = p.parse_args()
    group = -(-args.observables // args.factors) if args.factors else 5
    measure(factor_design(args.observables, group, args.rate, args.coupling), args)

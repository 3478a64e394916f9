"""Writes mixed.csv and mixed.json: margins with their own covariates, and shared and specific effects.

It has no derivative in closed form. Each subject gets a weight, and the covariance is the
infinitesimal jackknife, from central differences of the weighted estimating equations.
"""

import json
from typing import Callable

import numpy as np

Array = np.ndarray
N = 150
COVARIATES = [[0], [0, 1], [1]]  # of each margin
# For each model and margin, the coefficients of x and of the margin's covariates.
MODELS = {"x": [[0, 1], [0, 2, 3], [0, 4]], "z2": [[0, 1], [2, 3, 4], [5, 4]]}


def expit(v: Array) -> Array:
    return 1 / (1 + np.exp(-v))


rng = np.random.default_rng(1)
Z = np.round(np.column_stack([rng.integers(0, 2, N), rng.normal(3, 2, N)]), 4)
X = 0.5 * Z[:, 0] + 0.1 * Z[:, 1] + rng.normal(size=N)
W = np.round(X[:, None] + 0.5 * rng.normal(size=(N, 2)), 4)
T = np.round(rng.uniform(0.2, 2.5, (N, 3)), 1)
ETA = 0.7 * X[:, None] + Z @ np.array([[-0.5, 0.4, 0], [0, -0.2, -0.2]])
Y = (rng.uniform(size=(N, 3)) < expit(1.5 * np.log(T) + ETA)).astype(float)


def level(y: Array, offset: Array, weight: Array) -> float:
    if y.min() == y.max():
        return np.inf if y[0] else -np.inf
    h = -offset.mean()
    while True:
        p = expit(h + offset)
        step = weight @ (y - p) / (weight @ (p * (1 - p)))
        h += np.clip(step, -1, 1)
        if abs(step) < 1e-10:
            return h


def residuals(t: Array, y: Array, offset: Array, weight: Array) -> Array:
    blocks: list[tuple[Array, float]] = []
    for time in np.unique(t):
        rows = np.flatnonzero(t == time)
        h = level(y[rows], offset[rows], weight[rows])
        while blocks and blocks[-1][1] >= h:
            rows = np.concatenate([blocks.pop()[0], rows])
            h = level(y[rows], offset[rows], weight[rows])
        blocks.append((rows, h))
    r = np.zeros(N)
    for rows, h in blocks:
        r[rows] = y[rows] - expit(h + offset[rows])
    return r


def score(beta: Array, weight: Array, model: list[list[int]], estimator: str) -> Array:
    s = np.average(W.var(axis=1, ddof=1), weights=weight) / 2
    total = np.zeros(len(beta))
    for k, own in enumerate(model):
        x, z, y, b = W.mean(axis=1), Z[:, COVARIATES[k]], Y[:, k], beta[own]
        if estimator == "rc":
            r = np.column_stack([np.ones(N), z])
            u = x - r @ np.linalg.solve((r.T * weight) @ r, (r.T * weight) @ x)
            x = x - u * s / np.average(u * u, weights=weight)
        noise = s if estimator == "cs" else 0
        offset = b[0] * x + z @ b[1:] + (y - 0.5) * b[0] ** 2 * noise
        a = np.column_stack([x + (y - 1) * b[0] * noise, z])
        total[own] += (weight * residuals(T[:, k], y, offset, weight)) @ a
    return total


def jacobian(f: Callable[[Array], Array], at: Array) -> Array:
    return np.column_stack([(f(at + h) - f(at - h)) / 2e-5 for h in 1e-5 * np.eye(len(at))])


def fit(model: list[list[int]], estimator: str) -> dict[str, list]:
    beta, ones = np.zeros(max(map(max, model)) + 1), np.ones(N)
    for _ in range(10):
        slope = jacobian(lambda b: score(b, ones, model, estimator), beta)
        beta = beta - np.linalg.solve(slope, score(beta, ones, model, estimator))
    influence = np.linalg.solve(slope, jacobian(lambda w: score(beta, w, model, estimator), ones))
    return {"estimate": beta.tolist(), "covariance": (influence @ influence.T).tolist()}


header = "time1,time2,time3,status1,status2,status3,w1,w2,z1,z2"
np.savetxt("mixed.csv", np.column_stack([T, Y, W, Z]), "%.10g", ",", header=header, comments="")
names = header.split(",")
fits = {f"{e} sharing {name}": fit(m, e) for name, m in MODELS.items() for e in ("cs", "rc", "naive")}
case = {"data": "mixed.csv", "times": names[:3], "statuses": names[3:6], "replicates": names[6:8]}
with open("mixed.json", "w") as file:
    json.dump(case | {"covariates": names[8:], "effects": "specific", "fits": fits}, file, indent=1)

"""Recomputes the counts of QAIC and QBIC in selection.csv from the stored replicates.

usage: python recount.py RESULTS_FOLDER
"""
import sys
from pathlib import Path

import numpy as np
import pandas as pd  # with pyarrow

folder: Path = Path(sys.argv[1])
keys: pd.DataFrame = pd.read_csv(folder / "keys.csv", dtype=str, keep_default_na=False)
design: list[str] = list(keys.columns[: keys.columns.get_loc("model")])
models: pd.DataFrame = pd.read_csv(folder / "fits.csv", dtype=str, keep_default_na=False)
keys = keys.merge(models[design + ["model", "df"]])

# The folder may hold other designs, more replicates, and some replicates twice.
fits: pd.DataFrame = pd.read_parquet(folder / "replicates", columns=["key", "replicate", "status", "H"])
fits = fits.merge(keys, on="key").drop_duplicates(design + ["model", "replicate"])
fits = fits[fits["replicate"] <= fits["replicates"].astype(int)]

# A replicate selects nothing if any of its fits failed.
fits["ok"] = fits["status"].isin(["converged", "boundary"])
fits = fits[fits.groupby(design + ["replicate"])["ok"].transform("all")]

# A model's number of parameters is a constant less its df, and the constant changes no ranking.
df: pd.Series = fits["df"].astype(float)
fits["QAIC"] = -2 * fits["H"] - 2 * df
fits["QBIC"] = -2 * fits["H"] - np.log(fits["n"].astype(float)) * df

for criterion in ["QAIC", "QBIC"]:
    best: pd.DataFrame = fits.loc[fits.groupby(design + ["replicate"])[criterion].idxmin()]
    counts: pd.Series = best.assign(criterion=criterion).groupby(design + ["criterion", "model"]).size()
    counts.to_csv(sys.stdout, header=False)

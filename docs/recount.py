"""Recomputes the counts of selection.csv from the stored replicates.

usage: python recount.py RESULTS_FOLDER
"""
import sys
from pathlib import Path

import pandas as pd  # with pyarrow

folder: Path = Path(sys.argv[1])
keys: pd.DataFrame = pd.read_csv(folder / "keys.csv", dtype=str, keep_default_na=False)
design: list[str] = list(keys.columns[:-3])

# The folder may hold other designs, more replicates, and some replicates twice.
fits: pd.DataFrame = pd.read_parquet(folder / "replicates", columns=["key", "replicate", "status", "QAIC", "QBIC"])
fits = fits.drop_duplicates(["key", "replicate"]).merge(keys, on="key")
fits = fits[fits["replicate"] <= fits["replicates"].astype(int)]

# A replicate selects nothing if any of its fits failed.
fits["ok"] = fits["status"].isin(["converged", "boundary"])
fits = fits[fits.groupby(design + ["replicate"])["ok"].transform("all")]

for criterion in ["QAIC", "QBIC"]:
    best: pd.DataFrame = fits.loc[fits.groupby(design + ["replicate"])[criterion].idxmin()]
    counts: pd.Series = best.assign(criterion=criterion).groupby(design + ["criterion", "model"]).size()
    counts.to_csv(sys.stdout, header=False)

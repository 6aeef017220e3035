"""A program that spends its time in numpy and pandas."""

import sys

import numpy as np
import pandas as pd


def analyse(seed: int) -> float:
    random = np.random.default_rng(seed)
    rows = 400_000
    orders = pd.DataFrame({"shop": random.integers(0, 500, rows), "cents": random.integers(50, 5000, rows)})
    shops = pd.DataFrame({"shop": np.arange(500), "region": random.integers(0, 12, 500)})
    joined = orders.merge(shops, on="shop").sort_values(["region", "cents"])
    summary = joined[joined["cents"] > 200].groupby("region")["cents"].agg(["mean", "std", "median"])
    return float(summary.to_numpy().sum() + np.abs(np.fft.rfft(joined["cents"].to_numpy())).max())


print(round(sum(analyse(seed) for seed in range(12 * int(sys.argv[1])))))

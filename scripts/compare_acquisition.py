"""Run lecture 9's comparison on clothes: every score, with short and with long training.

Each score is tried with and without a shortlist. Writes uqcourse/data/acquisition.csv, which has
a row for each run, with its test accuracy in percent at each number of labels.
"""

from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from tqdm import trange

import uqcourse as uq
from uqcourse import active

RESULTS = Path(__file__).parents[1] / "uqcourse" / "data" / "acquisition.csv"
REPEATS, POOL = 24, 1000
STEPS, SHORTLIST = (8, 60), 200
SCORES = {"entropy": active.entropy, "margin": active.margin, "BALD": active.bald}


def main() -> None:
    """Run every method on the same pools, with the lecture's features and networks."""
    pixels, labels = uq.datasets.fashion_mnist("train")
    test_pixels, test_labels = uq.datasets.fashion_mnist("test")
    centre = pixels.mean(axis=0)
    directions = np.linalg.eigh(np.cov(pixels[:2000].T))[1][:, -24:] / 2
    features, test_features = (pixels - centre) @ directions, (test_pixels - centre) @ directions

    methods = [("random", None), *product(SCORES, [None, SHORTLIST])]
    rows = []
    for repeat in trange(REPEATS):
        pool = np.random.default_rng(repeat).choice(len(labels), POOL, replace=False)
        for steps, (name, shortlist) in product(STEPS, methods):
            train = partial(
                uq.train_ensemble,
                hidden=(32,),
                epochs=steps,  # all the labels fit in one batch, so an epoch is one step
                batch_size=200,
                learning_rate=0.1,
                n_classes=10,
                seed=repeat,
            )
            plan = {"start": 20, "budget": 200, "batch": 20, "seed": repeat}
            run = active.label_pool(
                features[pool], labels[pool], train, SCORES.get(name), shortlist=shortlist, **plan
            )
            row = {"steps": steps, "score": name, "shortlist": bool(shortlist), "repeat": repeat}
            for size, model in zip(run.sizes, run.models, strict=True):
                row[str(size)] = 100 * uq.accuracy(model.predict_proba(test_features), test_labels)
            rows.append(row)
    pd.DataFrame(rows).round(1).to_csv(RESULTS, index=False, encoding="utf-8")


if __name__ == "__main__":
    main()

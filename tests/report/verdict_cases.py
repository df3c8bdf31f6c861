"""Models whose truth is known: honest ones, and ones with a planted fault."""

import numpy as np
from scipy.special import expit, logit, softmax

from uqcourse.report.analyse.answers import answers_of
from uqcourse.report.analyse.verdict import verdict_on
from uqcourse.report.read.arrays import from_arrays, with_sampling

RARE = {"centre": -6.2, "spread": 1.2}  # four events in a thousand


def honest(z):
    return z


def binary(rows, stated=honest, centre=0.0, spread=1.5, decimals=17, dtype=float):
    def draw(rng):
        z = rng.normal(centre, spread, rows)
        return expit(stated(z)).round(decimals).astype(dtype), rng.random(rows) < expit(z), {}

    return draw


def multiclass(rows, classes, stated=honest, imbalance=0.0, spread=2.0, decimals=17):
    def draw(rng):
        z = rng.normal(0, spread, (rows, classes)) - np.linspace(0, imbalance, classes)
        labels = (z + rng.gumbel(size=z.shape)).argmax(axis=1)
        return softmax(stated(z), axis=1).round(decimals), labels, {}

    return draw


def patients(stated=honest, centre=0.0, wobble=0.0, unequal=False):
    """A hundred patients with about twenty rows each, whose outcomes nearly all agree."""

    def draw(rng):
        patient = np.repeat(np.arange(100), rng.geometric(1 / 20, 100) if unequal else 20)
        z = rng.normal(centre, 1.5, 100)[patient] + rng.normal(0, wobble, len(patient))
        return expit(stated(z)), rng.random(100)[patient] < expit(z), {"clusters": patient}

    return draw


def patients_of_five_classes(rng):
    probs, labels, _ = multiclass(100, 5)(rng)
    patient = np.repeat(np.arange(100), 20)
    return probs[patient], labels[patient], {"clusters": patient}


def sites(count, rows, stated=honest, centre=0.0, between=0.0, unequal=False):
    """A few large clusters. Each shifts its log-odds, with standard deviation `between`."""
    shifts, chances = np.polynomial.hermite_e.hermegauss(15)

    def draw(rng):
        shares = 0.6 ** np.arange(count) if unequal else np.ones(count)
        site = rng.choice(count, rows, p=shares / shares.sum())
        z = rng.normal(centre, 1.2, rows)
        labels = rng.random(rows) < expit(z + rng.normal(0, between, count)[site])
        over_all_sites = expit(z[:, None] + between * shifts) @ chances / chances.sum()
        return expit(stated(logit(over_all_sites))), labels, {"clusters": site}

    return draw


def five_patients(rng):
    """Each has 200 examples with one outcome, so that all may well be negative."""
    patient = np.repeat(np.arange(5), 200)
    risk = expit(rng.normal(-1.5, 0.3, 1000))
    return risk, rng.random(5)[patient] < risk, {"clusters": patient}


def in_five_clusters(draw):
    def draw_clustered(rng):
        probs, labels, _ = draw(rng)
        return probs, labels, {"clusters": rng.integers(0, 5, len(labels))}

    return draw_clustered


def runners_up_levelled(z):
    """Keeps each row's top probability, and evens out the others a little."""
    probs = softmax(z, axis=1)
    is_top = probs == probs.max(axis=1, keepdims=True)
    others = np.where(is_top, 0, probs**0.75)
    others *= (1 - probs[is_top] + 1e-12)[:, None] / others.sum(axis=1, keepdims=True)
    return np.log(np.where(is_top, probs, others))


def votes(rows, voters, shrink=1.0):
    def draw(rng):
        share = rng.integers(0, voters + 1, rows) / voters
        return share, rng.random(rows) < 0.5 + shrink * (share - 0.5), {}

    return draw


def weighted(draw, weigh):
    """`weigh(labels, rng)` gives each row's chance of being kept, and the weight undoes that."""

    def draw_weighted(rng):
        probs, labels, _ = draw(rng)
        chance = weigh(labels, rng)
        kept = rng.random(len(labels)) < chance
        return probs[kept], labels[kept], {"weights": 1 / chance[kept]}

    return draw_weighted


def fewer_negatives(labels, rng):
    return np.where(labels, 1, 0.02)


def at_random(labels, rng):
    return np.minimum(np.exp(rng.normal(-1.5, 1, len(labels))), 1)


HONEST = {
    "binary, 100 rows": binary(100),
    "binary, 20,000 rows": binary(20_000, spread=3),
    "binary, 2,000 rows, two decimals": binary(2000, decimals=2),
    "binary, 20,000 rows, one decimal": binary(20_000, spread=3, decimals=1),
    "binary, 5,000 rows, float16": binary(5000, spread=6, dtype=np.float16),
    "votes of ten, 5,000 rows": votes(5000, 10),
    "rare, 1,000 rows": binary(1000, **RARE),
    "rare, 20,000 rows": binary(20_000, **RARE),
    "rare, 20,000 rows, four decimals": binary(20_000, **RARE, decimals=4),
    "3 classes, 100 rows": multiclass(100, 3),
    "10 classes, 3,000 rows": multiclass(3000, 10),
    "10 classes, some rare": multiclass(3000, 10, imbalance=7),
    "10 classes, two decimals": multiclass(1000, 10, decimals=2),
    "100 classes, 1,000 rows": multiclass(1000, 100, spread=3),
    "100 patients x 20 rows": patients(),
    "the same, rare and unequal": patients(centre=-3, wobble=0.5, unequal=True),
    "rare, negatives sampled and weighted": weighted(binary(20_000, **RARE), fewer_negatives),
    "rare, uneven weights": weighted(binary(20_000, **RARE), at_random),
    "5 classes, uneven weights": weighted(multiclass(3000, 5), at_random),
    "100 patients, 5 classes": patients_of_five_classes,
    "5 clusters that are alike": sites(5, 5000),
    "5 clusters that differ": sites(5, 5000, between=0.5),
    "5 clusters that differ, 4% events": sites(5, 5000, centre=-3.9, between=0.5),
    "7 unequal clusters that differ": sites(7, 5000, centre=-2, between=0.5, unequal=True),
    "5 patients x 200 rows": five_patients,
    "5 clusters, 5 classes": in_five_clusters(multiclass(2000, 5)),
}
OVER, UNDER = "overconfident", "underconfident"
FAULTY = {
    "binary, 300 rows, log-odds doubled": (binary(300, lambda z: 2 * z), OVER),
    "binary, 300 rows, log-odds + 1": (binary(300, lambda z: z + 1), "overstates class 1"),
    "the same, two decimals": (binary(300, lambda z: z + 1, decimals=2), "overstates class 1"),
    "binary, all near one half": (binary(300, lambda z: z / 50), UNDER),
    "votes of ten, 50,000 rows": (votes(50_000, 10, 0.93), OVER),
    "votes of five, 2,000 rows": (votes(2000, 5, 0.82), OVER),
    "rare, too close together": (binary(20_000, lambda z: (z + 6.2) / 2 - 5.65, **RARE), UNDER),
    "rare, log-odds - 2": (binary(20_000, lambda z: z - 2, **RARE), "understates class 1"),
    "rare, balanced class weights": (binary(3000, lambda z: z + 5.5, **RARE), "overstates class 1"),
    "10 classes, 500 rows, logits x 1.4": (multiclass(500, 10, lambda z: 1.4 * z), OVER),
    "10 classes, 500 rows, logits x 0.6": (multiclass(500, 10, lambda z: 0.6 * z), UNDER),
    "10 classes, the rarest raised": (
        multiclass(5000, 10, lambda z: z + 1.5 * (np.arange(10) == 9), imbalance=6),
        "overstates class 9",
    ),
    "100 classes, logits x 1.2": (multiclass(2000, 100, lambda z: 1.2 * z, spread=3), OVER),
    "30 classes, runners-up levelled": (
        multiclass(1500, 30, runners_up_levelled, spread=3),
        "miscalibrated beyond its top label",
    ),
    "rare, log-odds - 1, negatives sampled": (
        weighted(binary(20_000, lambda z: z - 1, **RARE), fewer_negatives),
        "understates class 1",
    ),
    "100 patients, log-odds + 1.5": (patients(lambda z: z + 1.5, wobble=0.5), "overstates class 1"),
    "7 clusters, 30% stated and 5% seen": (
        sites(7, 5000, lambda z: z + 2.5, centre=-3.6),
        "overstates class 1",
    ),
    "the same, 5 clusters that differ": (
        sites(5, 5000, lambda z: z + 2.5, centre=-3.6, between=0.3),
        "overstates class 1",
    ),
    "5 clusters, log-odds tripled": (sites(5, 5000, lambda z: 3 * z, between=0.2), OVER),
    "5 clusters, 5 classes, the rarest raised": (
        in_five_clusters(multiclass(5000, 5, lambda z: z + 3 * (np.arange(5) == 4), imbalance=4)),
        "overstates class 4",
    ),
}
# Gross faults, with too few data to be sure of finding them. They should not pass.
HIDDEN = {
    "binary, 40 rows, odds doubled": binary(40, lambda z: z + np.log(2)),
    "rare, 1,000 rows, odds tripled": binary(1000, lambda z: z + np.log(3), **RARE),
    "rare, 5,000 rows, odds halved": binary(5000, lambda z: z - np.log(2), **RARE),
    "3 classes, 50 rows, logits doubled": multiclass(50, 3, lambda z: 2 * z),
    "3 clusters that differ, odds tripled": sites(3, 3000, lambda z: z + np.log(3), -2, 0.5),
}
PASSED, CANNOT_TELL = "not distinguishable from calibrated", "cannot tell"


def verdicts(draw, repeats, seed=0):
    rng, found = np.random.default_rng(seed), []
    for _ in range(repeats):
        probs, labels, design = draw(rng)
        data = from_arrays(probs, labels, "probs")
        data = with_sampling(data, cluster=design.get("clusters"), weight=design.get("weights"))
        found.append(str(verdict_on(data, answers_of(data))))
    return found

"""Project 1: shops whose photographs are labelled by three networks, or else by a person."""

from typing import Any

import numpy as np

import uqcourse as uq
from open_steps import arrays
from uqcourse._internal.checks import Bools, Floats, Ints
from uqcourse.tasks import Cases, Scoring, Tier, with_truth

WRONG_COST = 4  # a person's label costs 1
N_LABELLED, N_NEW = 600, 1_400
CAMERAS = [(None, 1), ("blur", 1), ("blur", 2), ("noise", 1), ("noise", 2), ("rotate", 1)]
PROMISES = (0.025, 0.03, 0.035, 0.04)
SHOPS_OF_EACH_KIND = 2
MARGIN = 0.4  # of the promise: room for the luck of the new rows, and of the temperature
Decisions = tuple[Ints, Floats, Bools]


def shops(rng: np.random.Generator) -> Cases:
    for corruption, severity in CAMERAS:
        halves = [
            uq.datasets.convnet_logits(split, 0, corruption, severity)
            for split in ("validation", "test")
        ]
        logits = np.concatenate([half[0] for half in halves], axis=1)
        labels = np.concatenate([half[1] for half in halves])
        for max_risk in PROMISES * SHOPS_OF_EACH_KIND:
            rows = rng.permutation(len(labels))[: N_LABELLED + N_NEW]
            nets, order = rng.permutation(len(logits))[:3], rng.permutation(logits.shape[2])
            z = logits[np.ix_(nets, rows, order)].astype(np.float32) * rng.uniform(0.7, 2)
            y = np.argsort(order)[labels[rows]]
            yield with_truth(
                *(z[:, :N_LABELLED], y[:N_LABELLED], z[:, N_LABELLED:], max_risk),
                truth=(y[N_LABELLED:], max_risk),
            )


def fault(result: Any, *_: Any) -> str | None:
    parts = arrays(result, *[(N_NEW,)] * 3)
    if parts is None:
        return f"Return `predicted, confidence, answered`: each has {N_NEW:,} finite values."
    predicted, confidence, answered = parts
    if not np.isin(predicted, range(10)).all():
        return "`predicted` comes first, and holds a class number for every row, answered or not."
    if confidence.min() < 0 or confidence.max() > 1 + 1e-6:
        return "`confidence` comes second, and holds probabilities."
    return None if np.isin(answered, (0, 1)).all() else "`answered` is True or False for each row."


def measure(result: Any, truth: tuple[Ints, float]) -> dict[str, float]:
    (predicted, confidence, answered), (labels, max_risk) = np.array(result, float), truth
    n_answered, n_wrong = answered.sum(), answered @ (predicted != labels)
    return {
        "broken promises": float(n_wrong > max_risk * n_answered),
        "cost": (N_NEW - n_answered + WRONG_COST * n_wrong) / N_NEW,
        "ECE": uq.ece(np.minimum(confidence, 1), predicted == labels),
    }


def naive(logits: Floats, labels: Ints, new_logits: Floats, max_risk: float) -> Decisions:
    """One network, and the threshold at which the labelled rows just keep the promise."""
    confidence, correct = uq.top_label(uq.softmax(logits[0]), labels)
    curve = uq.risk_coverage(confidence, correct)
    threshold = curve.threshold[curve.risk <= max_risk].min(initial=np.inf)
    return _decisions(uq.softmax(new_logits[0]), threshold)


def sound(logits: Floats, labels: Ints, new_logits: Floats, max_risk: float) -> Decisions:
    """One network with a temperature, and a threshold with a guarantee."""
    temperature = uq.fit_temperature(logits[0], labels)
    confidence, correct = uq.top_label(uq.softmax(logits[0], temperature), labels)
    threshold = uq.risk_threshold(confidence, correct, max_risk, delta=0.1)
    return _decisions(uq.softmax(new_logits[0], temperature), threshold)


def strong(logits: Floats, labels: Ints, new_logits: Floats, max_risk: float) -> Decisions:
    """All three networks, and as many answers as their own probabilities allow, less a margin."""
    temperature = uq.fit_temperature(logits.mean(axis=0), labels)
    probs = uq.softmax(new_logits.mean(axis=0), temperature)
    falling = np.sort(probs.max(axis=1))[::-1]
    expected_risk = np.cumsum(1 - falling) / np.arange(1, len(falling) + 1)
    safe = falling[expected_risk <= MARGIN * max_risk].min(initial=np.inf)
    return _decisions(probs, max(safe, uq.chow_threshold(1, WRONG_COST)))


def _decisions(probs: Floats, threshold: float) -> Decisions:
    confidence = probs.max(axis=1)
    return probs.argmax(axis=1), confidence, confidence >= threshold


SCORING = Scoring(
    measure=measure,
    baselines={"naive": naive, "sound": sound, "strong": strong},
    too_good={"cost": 0.35},
    tiers=(
        Tier(
            "Mostly keeps its promise, and does some of the work",
            2,
            below={"broken promises": 0.28, "cost": 0.95},
            advice={
                "broken promises": "In too many shops, your answers hold more errors than were "
                "promised. Answer fewer photographs: step 4 shows how wide a margin luck needs.",
                "cost": "That is no better than giving every photograph to a person. Do you answer "
                "hardly any, or many that are wrong?",
            },
        ),
        Tier(
            "States an honest confidence",
            2,
            below={"ECE": 0.045, "cost": 0.85},
            advice={
                "ECE": "Your confidences do not match how often you are right. Each shop's "
                "networks need a calibration of their own, after any averaging.",
                "cost": "You pass too many photographs to a person. Is your margin very wide?",
            },
        ),
        Tier(
            "Is both safe and cheap",
            3,
            below={"broken promises": 0.15, "cost": 0.575},
            advice={
                "broken promises": "That is well over one shop in ten. Widen the margin a little, "
                "and check that your confidences are calibrated near 1, where it matters.",
                "cost": "You could safely answer more. Two ideas, if you do not use them yet: "
                "the three networks together rank better than one, and calibrated confidences "
                "predict the errors more precisely than a count of a few can.",
            },
        ),
    ),
)

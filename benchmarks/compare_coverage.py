"""How often the 95% interval of `uq.compare` holds the true difference, by simulation."""

import numpy as np
from timing import heading, row

import uqcourse as uq

POPULATION, SAMPLES = 400_000, 400
rng = np.random.default_rng(1)
logits, labels = uq.datasets.simulated_logits(POPULATION, 1.0, 3)
noise = rng.normal(size=logits.shape)
is_rare = rng.random((POPULATION, 1)) < 0.01
risk = 1 / (1 + np.exp(-rng.normal(-4, 1.2, POPULATION)))
calibrated = uq.softmax(logits)
PAIRS = {
    "identical": (calibrated, calibrated, labels),
    "1% disagree": (calibrated, uq.softmax(np.where(is_rare, -logits / 2, logits)), labels),
    "a noisy copy": (calibrated, uq.softmax(logits + noise), labels),
    "one overconfident": (calibrated, uq.softmax(logits, 0.4), labels),
    "both overconfident": (uq.softmax(logits, 0.3), uq.softmax(logits, 0.4), labels),
    "a rare event": (risk, risk**1.3, rng.random(POPULATION) < risk),
}
SCORES = "accuracy", "nll", "brier", "ece"

heading("Coverage of compare (and how often it excludes 0)", "models", "examples", *SCORES)
for name, (a, b, y) in PAIRS.items():
    truths = [getattr(uq, score)(a, y) - getattr(uq, score)(b, y) for score in SCORES]
    for n in (20, 200, 2000):
        samples, cells = rng.integers(POPULATION, size=(SAMPLES, n)), []
        for score, truth in zip(SCORES, truths, strict=True):
            _, low, high = np.transpose([uq.compare(score, a[s], b[s], y[s]) for s in samples])
            covered, decided = (low <= truth) & (truth <= high), (low > 0) | (high < 0)
            cells.append(f"{covered.mean():.1%} ({decided.mean():.0%})")
        row(name, n, *cells)

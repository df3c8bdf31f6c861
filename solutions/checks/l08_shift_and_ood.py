"""The tasks of lecture 08."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np

from uqcourse import ood
from uqcourse._internal.checks import Floats, Ints
from uqcourse.tasks import Assignment, Cases, Mistake, Task, Written, choice


def _alarm_inputs(rng: np.random.Generator) -> Cases:
    yield 0.1, 0.95, 0.2
    for _ in range(3):
        yield tuple(rng.uniform([0.01, 0.9, 0.05], [0.3, 0.99, 0.4]).round(3).tolist())


def _true_alarms(stranger_share: float, tpr: float, fpr: float) -> float:
    caught, bothered = stranger_share * (1 - fpr), (1 - stranger_share) * (1 - tpr)
    return caught / (caught + bothered)


TRUE_ALARM_SHARE = Task(
    name="true_alarm_share",
    title="How many alarms are real?",
    points=1,
    inputs=_alarm_inputs,
    reference=_true_alarms,
    mistakes=(
        Mistake(
            lambda share, tpr, fpr: 1 - fpr,
            "That is the share of unfamiliar inputs that raise an alarm. We ask the reverse: "
            "the share of alarms that are raised by unfamiliar inputs.",
        ),
        Mistake(
            lambda share, tpr, fpr: _true_alarms(share, fpr, tpr),
            "That is what comes out when the rates have changed places. Familiar inputs are the "
            "positives, so `tpr` is about them and `fpr` about the unfamiliar inputs.",
        ),
        Mistake(
            lambda share, tpr, fpr: _true_alarms(share, 1 - fpr, 1 - tpr),
            "That is what comes out when you treat unfamiliar inputs as the positives. Here both "
            "rates count inputs that are accepted: `tpr` the familiar ones, and `fpr` the "
            "unfamiliar inputs.",
        ),
        Mistake(
            lambda share, tpr, fpr: _true_alarms(0.5, tpr, fpr),
            "That would be right if half of all inputs were unfamiliar. Weight each rate by "
            "the size of its group.",
        ),
        Mistake(
            lambda share, tpr, fpr: _true_alarms(share, 1 - tpr, 1 - fpr),
            "That is the share of unfamiliar inputs among the inputs that are accepted. An "
            "alarm is raised by an input that is not.",
        ),
        Mistake(
            lambda share, tpr, fpr: share * (1 - fpr),
            "That is the real alarms as a share of all inputs. Divide by all alarms.",
        ),
        Mistake(
            lambda share, tpr, fpr: share * (1 - fpr) / ((1 - share) * (1 - tpr)),
            "That is real alarms for each false one. A share has all the alarms below the line.",
        ),
        Mistake(
            lambda share, tpr, fpr: _true_alarms(share, 1 - fpr, fpr),
            "That is what comes out when you use `fpr` for the false alarms too. Those come from "
            "familiar inputs: which rate is about them?",
        ),
        Mistake(
            lambda share, tpr, fpr: share * (1 - fpr) / (share * fpr + (1 - share) * tpr),
            "That is what comes out when you divide by the inputs that are accepted. Those are "
            "the ones that raise no alarm.",
        ),
    ),
    hints=(
        "Imagine 1,000 inputs. How many unfamiliar inputs are flagged, and how many familiar "
        "inputs?",
        "Real alarms are `stranger_share * (1 - fpr)` of all inputs. Write the false ones alike.",
    ),
    praise="When unfamiliar inputs are rare, most alarms are false, even from a good detector.",
)

RAISED_LOGITS = choice(
    name="raised_logits_forecast",
    title="Predict: the same answers, a different detector",
    answer="b",
    explanations={
        "a": "The probabilities are indeed the same. But one score is computed from the logits "
        "before the softmax has discarded anything.",
        "b": "Softmax ignores a number added to a whole row, and the energy score moves by just "
        "that number. The NLL cannot see it, so a good NLL is no guarantee of a good "
        "detector.",
        "c": "Add 5 to both of the logits (1, 0) and take the softmax. Has the confidence moved?",
        "d": "Mahalanobis reads the features, which come before the layer that was changed. And "
        "what does a softmax do with a number that is added to every logit?",
    },
    hints=(
        "For one photograph, every logit rises by the same number. For another, that number "
        "is different.",
        "exp(z + a) is exp(z) times exp(a). In which formula does that factor cancel?",
    ),
)


def _gate_inputs(rng: np.random.Generator) -> Cases:
    # No count sits on a boundary that rounding in percent / 100 could move.
    yield np.arange(1.0, 9), np.array([-1, 0, 0.5, 4.5]), 75
    yield np.arange(1.0, 21), np.array([0, 1, 1.97, 2, 20, 30]), 95
    yield np.arange(30.0, 0, -1), np.array([1.5, 2.2, 2.7, 5, 29.5]), 95
    yield np.arange(1.0, 9), np.array([0, 2.5, 7]), 75
    for n, percent in [(211, 90), (333, 99)]:
        yield rng.normal(2, 1, n).round(1), rng.normal(0, 1, 700).round(1), percent


def _cut(familiar: Floats, percent: int) -> float:
    return float(np.sort(familiar)[len(familiar) * (100 - percent) // 100])


def _cut_that_exceeds(familiar: Floats, percent: int) -> float:
    """Accepts more than `percent`, even where exactly that share could be accepted."""
    accepted = len(familiar) * percent // 100 + 1
    return float(np.sort(familiar)[-accepted])


def _let_in(familiar: Floats, strange: Floats, percent: int) -> float:
    return float(np.mean(strange >= _cut(familiar, percent)))


def _top_cut(familiar: Floats, percent: int) -> float:
    return float(np.sort(familiar)[len(familiar) * percent // 100])


REPAIRED_FPR = Task(
    name="repaired_fpr",
    title="Bug hunt in a detector that looks too good",
    points=2,
    inputs=_gate_inputs,
    reference=_let_in,
    mistakes=(
        Mistake(
            lambda familiar, strange, percent: np.mean(strange > _top_cut(familiar, percent)),
            "That is what comes out when both bugs are still there. This threshold has `percent` "
            "of the familiar scores below it, so it accepts hardly anyone. The other bug is about "
            "ties.",
        ),
        Mistake(
            lambda familiar, strange, percent: np.mean(strange >= _top_cut(familiar, percent)),
            "That is what comes out when the threshold is at the wrong end of the familiar "
            "scores. What share of them does it accept?",
        ),
        Mistake(
            lambda familiar, strange, percent: np.mean(strange > _cut(familiar, percent)),
            "That is what comes out when an unfamiliar input whose score equals the threshold is "
            "rejected. It is accepted too.",
        ),
        Mistake(
            lambda familiar, strange, percent: _let_in(familiar, strange, 95),
            "That is FPR95, whatever is asked for. The threshold has to depend on `percent`.",
        ),
        Mistake(
            lambda f, strange, percent: np.mean(strange >= _cut_that_exceeds(f, percent)),
            "That is what comes out when your threshold is one place too low when `percent` of "
            "the familiar inputs is a whole number. Accepting exactly that many is enough.",
        ),
        Mistake(
            lambda f, strange, percent: np.mean(strange >= np.quantile(f, 1 - percent / 100)),
            "That is what comes out when the threshold is a plain quantile, which interpolates "
            "between two scores. The threshold is one of the familiar scores.",
        ),
        Mistake(
            lambda familiar, strange, percent: _let_in(-strange, -familiar, percent),
            "That is what comes out when you catch `percent` of the unfamiliar inputs and count "
            "the familiar inputs flagged. Some libraries do, but here the familiar inputs are the "
            "positives.",
        ),
        Mistake(
            lambda familiar, strange, percent: 1 - _let_in(familiar, strange, percent),
            "That is the share of unfamiliar inputs that are caught. The FPR counts those "
            "that get in.",
        ),
        Mistake(
            lambda f, strange, percent: np.mean(strange > np.quantile(f, 1 - percent / 100)),
            "That is what comes out when you cut at the right end now, but a plain quantile can "
            "fall between two scores. And is an unfamiliar input exactly on the threshold "
            "accepted?",
        ),
        Mistake(
            lambda f, s, percent: np.mean(s > np.sort(f)[len(f) * (100 - percent) // 100 - 1]),
            "That is what comes out when you accept whatever is above the highest rejected "
            "familiar score. That also lets in unfamiliar inputs between it and the lowest "
            "accepted one.",
        ),
    ),
    hints=(
        "Try familiar scores 1 to 20 at 95%. Which threshold accepts 19 of them? Which does the "
        "code use?",
        "At most `100 - percent` per cent of the familiar scores, rounded down, may lie below the "
        "threshold. Then look at the comparison in the last line.",
    ),
    praise="Both bugs flatter the detector. Ties matter: a float32 confidence is often exactly 1.",
    forbidden=(ood.fpr95, ood.threshold95),
)


def _forecast_inputs(rng: np.random.Generator) -> Cases:
    confidence = np.array([0.9, 0.6, 0.99, 0.7, 0.8])
    yield confidence, np.array([0, 1, 1, 0, 1]), np.array([0.5, 0.75, 0.78, 0.8, 0.95])
    yield confidence, np.ones(5, int), np.array([0.5, 0.6, 0.65])
    for n in (100, 400):
        confidence = rng.beta(5, 1, n)
        yield confidence, (rng.random(n) < confidence).astype(int), rng.beta(3, 1.5, 500)


def _forecast(confidence: Floats, correct: Ints, new_confidence: Floats) -> float:
    return float(np.mean(new_confidence >= np.sort(confidence)[np.sum(correct == 0)]))


ACCURACY_WITHOUT_LABELS = Task(
    name="accuracy_without_labels",
    title="Estimate accuracy without labels",
    points=2,
    inputs=_forecast_inputs,
    reference=_forecast,
    mistakes=(
        Mistake(
            lambda confidence, correct, new: new.mean(),
            "That is the mean confidence. Count the new inputs that reach a threshold instead.",
        ),
        Mistake(
            lambda c, correct, new: np.mean(new >= np.sort(c)[np.sum(correct == 1) - 1]),
            "That is what comes out when you count from the wrong end. The number of right "
            "answers is how many inputs should lie at or above the threshold.",
        ),
        Mistake(
            lambda c, correct, new: np.mean(new > np.sort(c)[np.sum(correct == 0)]),
            "That is what comes out when only confidences above the threshold count. A new input "
            "whose confidence equals the threshold counts as right too.",
        ),
        Mistake(
            lambda c, correct, new: np.mean(new >= np.sort(c)[np.sum(correct == 0) - 1]),
            "That is what comes out when your threshold is one place too low: it passes one "
            "validation example too many.",
        ),
        Mistake(
            lambda c, correct, new: np.mean(new >= np.quantile(c, 1 - correct.mean())),
            "That is what comes out when the threshold is a plain quantile, which interpolates. "
            "The threshold is one of the validation confidences.",
        ),
        Mistake(
            lambda c, correct, new: np.mean(new >= c[correct == 1].min()),
            "That is what comes out when you use the least confident right answer. Only the "
            "number of right answers matters, not which examples they are.",
        ),
        Mistake(
            lambda c, correct, new: np.mean(new >= correct.mean()),
            "That is what comes out when you use the accuracy itself as the threshold. The "
            "threshold is the confidence that this share of the validation examples reach.",
        ),
        Mistake(
            lambda c, correct, new: correct.mean() + new.mean() - c.mean(),
            "That is what comes out when you move the accuracy by the change in mean confidence. "
            "That is another estimator: this one counts the inputs that reach a threshold.",
        ),
        Mistake(
            lambda c, correct, new: np.sort(c)[np.sum(correct == 0)],
            "That is the threshold. What share of the new inputs reach it?",
        ),
    ),
    hints=(
        "If the validation set holds E mistakes, exactly E examples must lie below the threshold.",
        "Sort the validation confidences upwards. The threshold is the one at index E.",
    ),
    praise="It sees trouble only where confidence falls, so treat it as a warning, not a measure.",
)


def _confusion_inputs(rng: np.random.Generator) -> Cases:
    predicted, labels = np.array([0, 0, 0, 0, 0, 1]), np.array([0, 0, 0, 0, 1, 1])
    yield predicted, labels, np.array([0, 0, 0, 1, 1]), 2
    labels = np.array([0, 0, 1, 1, 2, 2])
    yield np.array([0, 0, 0, 1, 2, 2]), labels, np.array([0, 0, 0, 1]), 3
    # Class 1 is predicted less often than either class would explain, so its share is negative.
    yield np.array([0, 0, 0, 1, 0, 1, 1, 1]), np.repeat([0, 1], 4), np.array([0, 0, 0]), 2
    for k in (3, 5):
        labels = np.r_[np.repeat(np.arange(k), 40), rng.integers(k, size=200)]
        predicted = np.where(rng.random(len(labels)) < 0.8, labels, (labels + 1) % k)
        yield predicted, labels, rng.choice(k, 300, p=rng.dirichlet(np.full(k, 20))), k


def _unmixed(
    table: Callable[[Floats], Floats], predicted: Ints, labels: Ints, new: Ints, n_classes: int
) -> Floats:
    """`table` turns counts, by prediction (rows) and label (columns), into the system's matrix."""
    counts = np.eye(n_classes)[predicted].T @ np.eye(n_classes)[labels]
    return np.linalg.solve(table(counts), np.bincount(new, minlength=n_classes) / len(new))


def _new_shares(predicted: Ints, labels: Ints, new_predicted: Ints, n_classes: int) -> Floats:
    return _unmixed(lambda n: n / n.sum(axis=0), predicted, labels, new_predicted, n_classes)


SHARES_FROM_CONFUSION = Task(
    name="shares_from_confusion",
    title="Label shift for a model without probabilities",
    points=2,
    inputs=_confusion_inputs,
    reference=_new_shares,
    mistakes=(
        Mistake(
            lambda predicted, labels, new, k: np.bincount(new, minlength=k) / len(new),
            "Those are the shares of the predictions, which the model's mistakes distort.",
        ),
        Mistake(
            partial(_unmixed, lambda n: (n / n.sum(axis=0)).T),
            "That is what comes out when your matrix is transposed. Each equation is about one "
            "predicted class, and each unknown is the share of one true class.",
        ),
        Mistake(
            partial(_unmixed, lambda n: n / n.sum(axis=1, keepdims=True)),
            "That is what comes out when you divide by how often a class is predicted. Label "
            "shift changes that rate. Divide by how often it is the true label.",
        ),
        Mistake(
            partial(_unmixed, lambda n: n / n.sum()),
            "That is what comes out when you divide by all examples, which gives each class's new "
            "share over its old one. Multiply by the old shares, or divide each true class's "
            "counts by its own total.",
        ),
        Mistake(
            lambda predicted, labels, new, k: _new_shares(predicted, labels, new, k) * len(new),
            "Those are numbers of inputs. Divide by the number of new inputs to get shares.",
        ),
        Mistake(
            lambda *case: np.clip(_new_shares(*case), 0, None),
            "That is what comes out when you clip a negative share to 0. Leave it: it shows how "
            "noisy the estimate is.",
        ),
        Mistake(
            lambda *case: np.clip(_new_shares(*case), 0, 1),
            "That is what comes out when you force the shares to lie between 0 and 1, and then "
            "they no longer solve the equations. Return the solution as it is.",
        ),
        Mistake(
            partial(_unmixed, lambda n: np.linalg.inv(n / n.sum(axis=0))),
            "That is what comes out when you multiply by the matrix, which applies the model's "
            "mistakes a second time. Which shares would have led to these predictions?",
        ),
        Mistake(
            partial(_unmixed, lambda n: np.diag(n.diagonal() / n.sum(axis=0))),
            "That is what comes out when you divide each share by that class's recall. But a "
            "class also receives predictions that belong to the others.",
        ),
        Mistake(
            lambda predicted, labels, new, k: _new_shares(labels, predicted, new, k),
            "That is what comes out when predictions and labels have changed places in your "
            "table. Which rates stay the same under label shift?",
        ),
    ),
    hints=(
        "For each true class k, take its validation examples: what share of them is predicted "
        "as j?",
        "Put those rates in `A[j, k]`. The new predictions' shares are `A @ new_shares`.",
        "Use `np.linalg.solve`, and `np.bincount(..., minlength=n_classes)` for the shares.",
    ),
    praise="This needs no calibration, only a model good enough for the matrix to have an inverse.",
)


def _joint_inputs(rng: np.random.Generator) -> Cases:
    familiar = np.array([[0.6, -20], [0.7, -10], [0.8, -40], [0.9, -30]])
    yield familiar, np.array([[0.95, -50], [0.6, -5], [0.75, -15], [0.99, -5]])
    yield np.array([[1.0, 4], [1, 5], [1, 6], [2, 7]]), np.array([[5.0, 4], [5, 5], [1, 9]])  # ties
    yield np.array([[1.0, 6], [1, 5], [2, 3], [3, 4]]), np.array([[3.0, 3], [1, 6]])
    for n_scores in (2, 3):
        scales = 10.0 ** np.arange(n_scores)
        yield rng.normal(0, scales, (60, n_scores)), rng.normal(-0.5, scales, (25, n_scores))


def _ranks(familiar: Floats, rows: Floats, side: Literal["left", "right"] = "right") -> Floats:
    columns = zip(np.sort(familiar, axis=0).T, rows.T, strict=True)
    return np.array([np.searchsorted(known, new, side) for known, new in columns]).T / len(familiar)


def _share_at_most(familiar: Floats, new: Floats) -> Floats:
    return np.asarray((familiar <= new[:, None]).mean(axis=1))


def _joint(familiar: Floats, new: Floats) -> Floats:
    return _share_at_most(*(_ranks(familiar, rows).min(axis=1) for rows in (familiar, new)))


def _with_ties_split(familiar: Floats, new: Floats) -> Floats:
    own = (familiar.argsort(axis=0, kind="stable").argsort(axis=0) + 1) / len(familiar)
    return _share_at_most(own.min(axis=1), _ranks(familiar, new).min(axis=1))


JOINT_FAMILIARITY = Task(
    name="joint_familiarity",
    title="Combine several detectors",
    points=3,
    inputs=_joint_inputs,
    reference=_joint,
    mistakes=(
        Mistake(
            lambda familiar, new: _ranks(familiar, new).min(axis=1),
            "That is what comes out when you stop at the worst rank. Every extra score is another "
            "chance to look odd, so that would flag too many familiar inputs. Compare it with "
            "their worst ranks.",
        ),
        Mistake(
            lambda familiar, new: _share_at_most(familiar.min(axis=1), new.min(axis=1)),
            "That is what comes out when you take the minimum of the raw scores, so the one with "
            "the largest units decides. Turn each into a rank first.",
        ),
        Mistake(
            lambda f, new: _share_at_most(*(_ranks(f, rows).max(axis=1) for rows in (f, new))),
            "That is what comes out when you keep each input's best rank, so every score must be "
            "low before it is flagged. One low score should be enough.",
        ),
        Mistake(
            lambda f, new: _share_at_most(*(_ranks(rows, rows).min(axis=1) for rows in (f, new))),
            "That is what comes out when you rank the new inputs among themselves, so a batch of "
            "nothing but unfamiliar inputs would look normal. Rank them against the familiar "
            "inputs.",
        ),
        Mistake(
            lambda f, new: _share_at_most(*(_ranks(f, r, "left").min(axis=1) for r in (f, new))),
            "That is what comes out when your ranks count only the scores strictly below. Count "
            "equal scores too.",
        ),
        Mistake(
            lambda f, new: 1 - _share_at_most(*(-_ranks(f, r).min(axis=1) for r in (f, new))),
            "That is what comes out when the last step leaves out ties. In the last step, count "
            "the familiar inputs whose worst rank equals the new input's too.",
        ),
        Mistake(
            _with_ties_split,
            "That is what comes out when equal familiar scores get different ranks, as from "
            "`argsort`. Rank the familiar inputs by the same rule as the new ones.",
        ),
        Mistake(
            lambda f, new: _share_at_most(*(_ranks(f, rows).mean(axis=1) for rows in (f, new))),
            "That is what comes out when you average each input's ranks, so a high score can hide "
            "a low one. One low score should be enough.",
        ),
        Mistake(
            lambda f, new: np.minimum(f.shape[1] * _ranks(f, new).min(axis=1), 1),
            "That is what comes out when you multiply the worst rank by the number of scores. "
            "That is too cautious when the scores agree: let the familiar inputs show how rare "
            "such a rank is.",
        ),
    ),
    hints=(
        "Write one helper that gives the worst rank of any inputs, and call it twice: on the "
        "new inputs, and on the familiar inputs themselves.",
        "`(familiar[None] <= rows[:, None]).mean(axis=1)` holds all the ranks, one column a score.",
        "The last step is the same comparison again, between the two arrays of worst ranks.",
    ),
    praise="Flag values up to 0.05, and about 5% of familiar inputs are flagged, however many "
    "scores "
    "you combine, provided that the familiar inputs far outnumber the scores.",
)

ASSIGNMENT = Assignment(
    name="08_shift_and_ood",
    title="Shift and unfamiliar inputs",
    tasks=(
        TRUE_ALARM_SHARE,
        RAISED_LOGITS,
        REPAIRED_FPR,
        ACCURACY_WITHOUT_LABELS,
        SHARES_FROM_CONFUSION,
        JOINT_FAMILIARITY,
    ),
    written=(
        Written(
            name="monitoring_reply",
            title="Can we stop labelling?",
            rubric=(
                "Says that a result on far OOD inputs does not carry over to near ones, and "
                "proposes a realistic test, such as a held-out condition or another camera.",
                "Says that AUROC does not describe the threshold in use, and asks for FPR95 or "
                "the share of alarms that are real.",
                "Names a failure that raises no alarm (concept shift, label shift, or mistakes "
                "on familiar-looking inputs), and so keeps labelling a sample.",
            ),
        ),
    ),
)

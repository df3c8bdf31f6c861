"""Signs that the file is at fault, and not the model. No calibrator can fix these."""

import numpy as np

import uqcourse as uq
from uqcourse.report.analyse.answers import Answers
from uqcourse.report.analyse.findings import Advice, Judgement
from uqcourse.report.read.predictions import Predictions

FEWEST_ROWS = 100  # on fewer, a sound file can show these signs by luck


def data_warnings(
    data: Predictions, answers: Answers, verdict: Judgement, advice: Advice | None
) -> tuple[str, ...]:
    """A question for each sign that is seen."""
    if len(data) < FEWEST_ROWS:
        return ()
    ranking = _ranking(data, answers) if verdict.off else 0.0
    is_backwards = ranking < -2
    # A strong class bias also scores no better than chance, but the examples still rank well.
    may_guess = verdict.off and not is_backwards and not (data.is_binary and ranking > 1)
    signs = {
        "The model made no mistakes. Did it train on these examples, or are the labels its own "
        "predictions?": answers.correct.all(),
        "The higher its probability, the less often the thing happens. Is this the other class's "
        "probability, or a measure of uncertainty?": is_backwards,
        "It is confident, yet no better than chance. Were the labels shuffled, or the classes put "
        "in another order?": may_guess and _guesses_boldly(data, answers, advice),
        "Its confidence stops just where that of a softmax of probabilities would. Was softmax "
        "(or a sigmoid) applied twice?": verdict.off and _has_ceiling(data, answers),
        "Every probability is 0 or 1. Are these predicted labels?": data.rounding.only_certainties,
    }
    return tuple(question for question, seen in signs.items() if seen)


def _ranking(data: Predictions, answers: Answers) -> float:
    """With two outcomes, how far the AUROC is above one half, in units that luck seldom reaches."""
    if data.n_classes > 2:
        return 0.0
    stated = answers.confidence if answers.event is None else answers.event
    happened = data.labels == data.event
    rarer = min(happened.sum(), len(data) - happened.sum())
    return float((uq.auroc(stated, happened) - 0.5) * np.sqrt(rarer)) if rarer else 0.0


def _guesses_boldly(data: Predictions, answers: Answers, advice: Advice | None) -> bool:
    truth = data.true_classes
    if answers.said is None or truth is None:
        return False
    n, accuracy = len(data), answers.correct.mean()
    true_shares = np.bincount(truth.codes, minlength=len(truth.names)) / n
    chance = true_shares[answers.said.codes].mean()
    luck = 3 * np.sqrt(chance * (1 - chance) / n)
    repaired_accuracy = max(each.accuracy for each in advice.candidates) if advice else 0.0
    if repaired_accuracy > true_shares.max() + 2 / np.sqrt(n):
        return False
    # A sound model of a rare event is no better than chance either, but it is not overconfident.
    return bool(accuracy <= chance + luck and answers.confidence.mean() > accuracy + 0.2)


def _has_ceiling(data: Predictions, answers: Answers) -> bool:
    """Logits between 0 and 1 cannot give a confidence above e / (e + K - 1)."""
    if data.top_label_only:
        return False
    near, ceiling = 1 / (1 + (data.n_classes - 1) * np.exp([-0.9, -1.0]))
    return bool(near < answers.confidence.max() <= ceiling * 1.001 + data.rounding.step / 2)

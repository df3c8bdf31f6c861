"""The tasks of lecture 02."""

from functools import partial
from math import comb

import numpy as np

import uqcourse as uq
from uqcourse._internal.checks import Floats
from uqcourse.tasks import Assignment, Cases, Mistake, Task, Written, choice


def _option_inputs(rng: np.random.Generator) -> Cases:
    yield (np.array([[0.5, 0.5], [0.9, 0.1]]),)
    yield (np.array([[0.25, 0.75, 0.0], [0.0, 1.0, 0.0]]),)
    yield (np.array([[0.0, 0.5, 0.5], [0.25, 0.0, 0.75]]),)
    yield (rng.dirichlet(np.ones(10), 40),)


def _options(probs: Floats) -> Floats:
    return np.exp(uq.entropy(probs))


EFFECTIVE_CLASSES = Task(
    name="effective_classes",
    title="The effective number of classes",
    points=1,
    inputs=_option_inputs,
    reference=_options,
    mistakes=(
        Mistake(
            lambda probs: np.where(probs.min(axis=1) > 0, _options(probs), np.nan),
            "That is what comes out when 0 * log(0) is computed, which numpy makes NaN. A class "
            "that cannot happen should add nothing.",
        ),
        Mistake(lambda probs: uq.entropy(probs), "That is the entropy. Now take its exponential."),
        Mistake(
            lambda probs: 1 / _options(probs),
            "That is what comes out when the entropy has lost its minus sign: the log of a "
            "probability is negative.",
        ),
        Mistake(
            lambda probs: np.exp(uq.entropy(probs) / np.log(2)),
            "That is what comes out when the entropy is in bits, as from `np.log2`. `np.exp` "
            "undoes the natural logarithm.",
        ),
        Mistake(
            lambda probs: np.prod(_options(probs)),
            "That is what comes out when you sum over the examples as well as the classes. Give "
            "`axis=1`.",
        ),
        Mistake(
            lambda probs: 1 / (probs**2).sum(axis=1),
            "That is one over the sum of squares, which is another effective number of classes. "
            "This task asks for the one that comes from the entropy.",
        ),
        Mistake(
            lambda probs: 2 ** uq.entropy(probs),
            "That is what comes out when 2 is raised to an entropy in nats. Does a fair coin get "
            "2?",
        ),
        Mistake(
            lambda probs: np.count_nonzero(probs, axis=1),
            "That is what comes out when you count every class that is possible at all. Should "
            "one at 1% count as much as one at 99%?",
        ),
    ),
    hints=(
        "K equally likely classes have entropy log K. Which K gives the entropy of your "
        "prediction?",
        "Take `np.exp` of each row's entropy. Try your code on a row that holds a zero.",
        "Replace each zero by 1 inside the logarithm: `np.log(np.where(probs > 0, probs, 1))`.",
    ),
    praise="An entropy of 1.1 nats is as much uncertainty as three equally likely classes.",
    forbidden=(uq.entropy, uq.decompose),
)

CLONED_ENSEMBLE = choice(
    name="cloned_ensemble",
    title="Predict: five networks with one seed",
    answer="d",
    explanations={
        "a": "A good ensemble might say that. But the formula cannot see that the input is "
        "unfamiliar. It sees only whether the members differ.",
        "b": "The members do agree, but on 60%. Is the entropy of (0.6, 0.4) zero?",
        "c": "The 60 and the 40 are shares of the two classes, not of the two uncertainties. "
        "Compare the entropy of the mean with the mean of the entropies.",
        "d": "Identical members never disagree, so all the uncertainty is reported as aleatoric. "
        "The split works only if the members differ.",
    },
    hints=(
        "With the same seed and the same data, how do the five sets of weights differ?",
        "The mean of five equal predictions is that same prediction.",
    ),
)


def _coin_entropy(heads: Floats) -> Floats:
    return uq.entropy(np.stack([1 - heads, heads], axis=-1))


def _bag_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([0.1, 0.9]), np.array([0.5, 0.5]), 1, 0
    yield np.array([0.2, 0.5, 0.9]), np.array([0.1, 0.8, 0.1]), 0, 0
    for kinds in (3, 6):
        heads, tails = rng.integers(1, 6, 2).tolist()
        yield rng.uniform(0.05, 0.95, kinds), rng.dirichlet(np.full(kinds, 2)), heads, tails


def _posterior(thetas: Floats, prior: Floats, heads: int, tails: int) -> Floats:
    weights = prior * thetas**heads * (1 - thetas) ** tails
    return np.asarray(weights / weights.sum())


def _bag(thetas: Floats, prior: Floats, heads: int, tails: int) -> tuple[float, float]:
    weights = _posterior(thetas, prior, heads, tails)
    aleatoric = float(weights @ _coin_entropy(thetas))
    return aleatoric, float(_coin_entropy(weights @ thetas)) - aleatoric


def _plain_mean_of_entropies(thetas: Floats, prior: Floats, heads: int, tails: int) -> list[float]:
    aleatoric = float(_coin_entropy(thetas).mean())
    return [aleatoric, sum(_bag(thetas, prior, heads, tails)) - aleatoric]


def _heads_only(thetas: Floats, prior: Floats, heads: int, tails: int) -> list[Floats]:
    weights = _posterior(thetas, prior, heads, tails)
    mean, aleatoric = weights @ thetas, weights @ (-thetas * np.log(thetas))
    return [aleatoric, -mean * np.log(mean) - aleatoric]


def _in_variance(thetas: Floats, prior: Floats, heads: int, tails: int) -> list[Floats]:
    weights = _posterior(thetas, prior, heads, tails)
    return [weights @ (thetas * (1 - thetas)), weights @ (thetas - weights @ thetas) ** 2]


def _unscaled_weights(thetas: Floats, prior: Floats, heads: int, tails: int) -> list[Floats]:
    weights = prior * thetas**heads * (1 - thetas) ** tails
    aleatoric = weights @ _coin_entropy(thetas)
    return [aleatoric, _coin_entropy(weights @ thetas) - aleatoric]


BAG_OF_COINS = Task(
    name="bag_of_coins",
    title="Members with different weights",
    points=2,
    inputs=_bag_inputs,
    reference=_bag,
    mistakes=(
        Mistake(
            lambda *bag: np.cumsum(_bag(*bag)),
            "The first value is right, and the second is the total entropy of the toss. The "
            "epistemic part is what remains of it without the aleatoric part.",
        ),
        Mistake(
            lambda thetas, prior, heads, tails: _bag(thetas, prior, 0, 0),
            "That is what comes out when you weight the kinds by the prior alone. The tosses "
            "should change those weights.",
        ),
        Mistake(
            lambda thetas, prior, heads, tails: _bag(thetas, np.ones_like(prior), heads, tails),
            "That is what comes out when you leave out the prior. A rare kind of coin needs more "
            "evidence than a common one.",
        ),
        Mistake(
            lambda thetas, prior, heads, tails: _bag(thetas, np.ones_like(prior), 0, 0),
            "That is what comes out when every kind counts equally in your means. Weight each by "
            "its posterior probability.",
        ),
        Mistake(
            _plain_mean_of_entropies,
            "That is what comes out when the mean of the entropies is not weighted by the "
            "posterior.",
        ),
        Mistake(
            _heads_only,
            "That is what comes out when your entropies count only heads. A toss has two outcomes.",
        ),
        Mistake(
            lambda *case: [_bag(*case)[0], uq.entropy(_posterior(*case))],
            "That is what comes out when the epistemic part is the entropy of the kind of coin. "
            "One toss would remove only some of that. Subtract the aleatoric part from the total "
            "entropy of the toss.",
        ),
        Mistake(_in_variance, "That is the split of the variance. Give the split of the entropy."),
        Mistake(
            lambda *case: _bag(*case)[::-1],
            "That is what comes out when the two parts are swapped. The members' own mean entropy "
            "is the aleatoric one.",
        ),
        Mistake(
            lambda thetas, prior, heads, tails: _bag(thetas, prior, heads, 0),
            "That is what comes out when only the heads change your weights. A tail is evidence "
            "too.",
        ),
        Mistake(
            _unscaled_weights,
            "That is what comes out when your weights do not add up to 1. Prior times likelihood "
            "is only proportional to the posterior.",
        ),
    ),
    hints=(
        "First find the posterior: one weight for each kind of coin, adding up to 1.",
        "The weights are proportional to `prior * thetas**heads * (1 - thetas)**tails`.",
        "Aleatoric is `weights @ entropies`. The total is the entropy of a coin whose "
        "probability of heads is `weights @ thetas`.",
    ),
    praise="This is exact Bayesian inference. An ensemble imitates it with equal weights.",
)


def _logit_inputs(rng: np.random.Generator) -> Cases:
    yield (np.array([[[6.0, 0.0]], [[0.0, 2.0]]]),)
    yield (np.array([[[1.0, 0.0], [0.0, 3.0]]] * 2),)
    yield (np.array([[[6.0, 0.0]], [[1.0, 0.0]]]),)  # a mean of logits goes negative here
    yield (8 * np.eye(3)[:, None],)  # three sure members who disagree: more than one nat
    for shape in [(3, 3, 3), (5, 30, 10)]:
        yield (rng.normal(0, 2, shape),)


def _information(member_logits: Floats) -> Floats:
    return uq.decompose(uq.softmax(member_logits)).epistemic


def _faulty(member_logits: Floats, mean_logits: bool = False, pooled: bool = False) -> Floats:
    probs = uq.softmax(member_logits)
    mean = uq.softmax(member_logits.mean(axis=0)) if mean_logits else probs.mean(axis=0)
    return np.asarray(uq.entropy(mean) - uq.entropy(probs).mean(axis=None if pooled else 0))


REPAIRED_INFORMATION = Task(
    name="repaired_information",
    title="Bug hunt: negative mutual information",
    points=2,
    inputs=_logit_inputs,
    reference=_information,
    mistakes=(
        Mistake(
            partial(_faulty, mean_logits=True, pooled=True),
            "That is what comes out when both bugs are still there. Look at each `mean`: of what, "
            "and along which axis?",
        ),
        Mistake(
            partial(_faulty, mean_logits=True),
            "That is what comes out when you average the logits, so that one very confident "
            "member can outweigh the rest. The ensemble's prediction is the mean of the "
            "probabilities.",
        ),
        Mistake(
            partial(_faulty, pooled=True),
            "That is what comes out when every example gets the same aleatoric part, the mean "
            "over all examples. Average over the members only.",
        ),
        Mistake(
            lambda logits: np.maximum(_faulty(logits, mean_logits=True, pooled=True), 0),
            "That is what comes out when both bugs are still there, and the result is clipped at "
            "zero. A correct formula is never negative.",
        ),
        Mistake(
            lambda logits: np.maximum(_faulty(logits, mean_logits=True), 0),
            "That is what comes out when you average the logits and clip at zero. The ensemble's "
            "prediction is the mean of the probabilities.",
        ),
        Mistake(
            lambda logits: np.maximum(_faulty(logits, pooled=True), 0),
            "That is what comes out when every example gets the same aleatoric part, and the "
            "result is clipped at zero. Along which axis should that mean run?",
        ),
        Mistake(
            lambda logits: np.abs(_faulty(logits, mean_logits=True)),
            "That is what comes out when you average the logits and take an absolute value. Is "
            "the softmax of the mean logits the ensemble's prediction?",
        ),
        Mistake(
            lambda logits: _information(logits).mean(),
            "That is what comes out when the right values are averaged over the examples. Each "
            "example needs its own value.",
        ),
    ),
    hints=(
        "Two identical members should give 0 for every example. Do they, if the examples differ?",
        "Members with logits (6, 0) and (0, 2) should give class 0 about 56%. What does this give?",
        "Apply softmax before the first mean, and give the second mean `axis=0`.",
    ),
    praise="Mutual information is never negative, and it is zero for identical members. Both "
    "facts make good tests for such code.",
    forbidden=(uq.decompose,),
)


def _dispute_inputs(rng: np.random.Generator) -> Cases:
    yield (np.array([[[0.8, 0.1, 0.1]], [[0.2, 0.7, 0.1]]]),)
    yield (np.array([[[0.9, 0.1], [0.3, 0.7]], [[0.5, 0.5], [0.3, 0.7]]]),)
    logits, _ = uq.datasets.convnet_logits("test", int(rng.integers(1000)))
    yield (uq.softmax(logits[:, :300]),)


def _disputes(member_probs: Floats) -> Floats:
    return np.asarray(member_probs.var(axis=0).mean(axis=0))


DISPUTED_CLASSES = Task(
    name="disputed_classes",
    title="Which classes do the networks disagree about?",
    points=2,
    inputs=_dispute_inputs,
    reference=_disputes,
    mistakes=(
        Mistake(
            lambda p: p.var(axis=0, ddof=1).mean(axis=0),
            "That is what comes out when you divide by M - 1. The two parts add up to the total "
            "only if you divide by M.",
        ),
        Mistake(
            lambda p: p.std(axis=0).mean(axis=0),
            "That is the standard deviation. The law adds variances.",
        ),
        Mistake(
            lambda p: p.mean(axis=1).var(axis=0),
            "That is what comes out when you average over the examples first, so disagreements on "
            "different examples cancel.",
        ),
        Mistake(
            lambda p: p.var(axis=(0, 1)),
            "That is what comes out when your variance also runs over the examples. Different "
            "images ought to get different answers: only differences between members on the same "
            "image are epistemic.",
        ),
        Mistake(
            lambda p: (p * (1 - p)).mean(axis=(0, 1)),
            "That is the aleatoric part, the noise within each member.",
        ),
        Mistake(
            lambda p: (p.mean(axis=0) * (1 - p.mean(axis=0))).mean(axis=0),
            "That is the total variance, noise included. Keep only the variance among the members.",
        ),
        Mistake(
            lambda p: np.abs(p - p.mean(axis=0)).mean(axis=(0, 1)),
            "That is the members' mean distance from their average. A variance squares each "
            "distance.",
        ),
        Mistake(
            lambda p: np.eye(p.shape[2])[p.argmax(axis=2)].var(axis=0).mean(axis=0),
            "That is what comes out when you take the variance of the members' predicted classes. "
            "Their probabilities can differ even where they predict the same class.",
        ),
    ),
    hints=(
        "For one example and one class, the M probabilities play the part of the samples of θ.",
        "Take a variance along the members' axis, and then a mean along the examples' axis.",
    ),
    praise="Summed over the classes, this is the mean epistemic part of `uq.decompose_variance`.",
)


def _toss_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([0.1, 0.9]), np.array([0.5, 0.5]), 1
    yield np.array([0.1, 0.9]), np.array([0.5, 0.5]), 2
    yield np.array([0.01, 0.5, 0.99]), np.array([0.3, 0.4, 0.3]), 8  # more than one nat
    for kinds, tosses in [(3, 3), (5, 8)]:
        yield rng.uniform(0.05, 0.95, kinds), rng.dirichlet(np.full(kinds, 2)), tosses


def _outcomes(thetas: Floats, prior: Floats, tosses: int) -> tuple[Floats, Floats, Floats]:
    """For each count of heads: its orderings, the chance of one, and the entropy that is left."""
    heads = np.arange(tosses + 1)[:, None]
    joint = prior * thetas**heads * (1 - thetas) ** (tosses - heads)
    orderings = np.array([comb(tosses, h) for h in range(tosses + 1)], dtype=float)
    return orderings, joint.sum(axis=1), uq.entropy(joint / joint.sum(axis=1, keepdims=True))


def _gain(thetas: Floats, prior: Floats, tosses: int) -> float:
    orderings, chance, left = _outcomes(thetas, prior, tosses)
    return float(uq.entropy(prior) - (orderings * chance) @ left)


def _gain_without_orderings(thetas: Floats, prior: Floats, tosses: int) -> float:
    _, chance, left = _outcomes(thetas, prior, tosses)
    return float(uq.entropy(prior) - chance @ left)


def _gain_without_all_heads(thetas: Floats, prior: Floats, tosses: int) -> float:
    orderings, chance, left = _outcomes(thetas, prior, tosses)
    return float(uq.entropy(prior) - (orderings * chance)[:-1] @ left[:-1])


VALUE_OF_TOSSES = Task(
    name="value_of_tosses",
    title="The expected information from more data",
    points=3,
    inputs=_toss_inputs,
    reference=_gain,
    mistakes=(
        Mistake(
            lambda thetas, prior, tosses: tosses * _gain(thetas, prior, 1),
            "That is what comes out when you multiply one toss's information by the number of "
            "tosses. Later tosses partly repeat what the earlier ones told you.",
        ),
        Mistake(
            _gain_without_orderings,
            "That is what comes out when your outcomes' probabilities do not add up to 1. A given "
            "number of heads can come in `math.comb(tosses, heads)` different orders.",
        ),
        Mistake(
            _gain_without_all_heads,
            "That is what comes out when you leave out the outcome in which every toss is heads. "
            "Use `range(tosses + 1)`.",
        ),
        Mistake(
            lambda thetas, prior, n: uq.entropy(prior) - _outcomes(thetas, prior, n)[2].mean(),
            "That is what comes out when you treat every number of heads as equally likely. "
            "Weight each by its probability.",
        ),
        Mistake(
            lambda thetas, prior, tosses: uq.entropy(prior) - _gain(thetas, prior, tosses),
            "That is the entropy that you expect to be left. By how much has it decreased?",
        ),
        Mistake(
            lambda thetas, prior, tosses: _gain(thetas, prior, 1),
            "That is the value of one toss, whatever `tosses` is. Which outcomes can several "
            "tosses have?",
        ),
        Mistake(
            lambda thetas, prior, n: uq.entropy(np.prod(_outcomes(thetas, prior, n)[:2], axis=0)),
            "That is the entropy of the number of heads. Some of it is noise that would remain "
            "even if you knew the kind of coin.",
        ),
        Mistake(
            lambda thetas, prior, n: _gain(thetas, np.full(len(prior), 1 / len(prior)), n),
            "That is what comes out when you treat every kind of coin as equally likely. Where "
            "does `prior` come in?",
        ),
    ),
    hints=(
        "Only the number of heads matters, so there are `tosses + 1` outcomes to go through.",
        "The probability of a kind of coin together with h heads is "
        "`prior * math.comb(tosses, h) * thetas**h * (1 - thetas)**(tosses - h)`.",
        "Sum that over the kinds for the outcome's probability. Divide by that sum for the "
        "posterior.",
    ),
    praise="For one toss, this equals the epistemic part of the toss's entropy. Both are the "
    "mutual information.",
)

ASSIGNMENT = Assignment(
    name="02_two_uncertainties",
    title="Two uncertainties",
    tasks=(
        EFFECTIVE_CLASSES,
        CLONED_ENSEMBLE,
        BAG_OF_COINS,
        REPAIRED_INFORMATION,
        DISPUTED_CLASSES,
        VALUE_OF_TOSSES,
    ),
    written=(
        Written(
            name="labelling_budget",
            title="Spend a budget",
            rubric=(
                "Sends the labels to the new factory, where the epistemic part is high.",
                "Says that the blurred photographs need better inputs, since more labels do not "
                "remove aleatoric uncertainty.",
                "Says that members can agree and be wrong on unfamiliar inputs, and asks for "
                "some labelled night photographs as a check.",
            ),
        ),
    ),
)

"""The tasks of lecture 17."""

from collections.abc import Callable
from functools import partial

import numpy as np

from uqcourse import conformal, ood
from uqcourse._internal.checks import Bools, Floats, Ints
from uqcourse.tasks import Assignment, Cases, Mistake, Task, Written, choice


def _thinned_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([0.5, 0.2]), 0.25
    yield np.array([0.0, 0.9, 1.0]), 0.1
    yield rng.random(30), rng.uniform(0.02, 0.2)


def _unthinned(probs: Floats, kept_share: float) -> Floats:
    return kept_share * probs / (kept_share * probs + 1 - probs)


UNTHINNED_PROBS = Task(
    name="unthinned_probs",
    title="Correct for the dropped examples",
    points=1,
    inputs=_thinned_inputs,
    reference=_unthinned,
    mistakes=(
        Mistake(
            lambda probs, kept_share: kept_share * probs,
            "That is what comes out when you scale the probability. It is the odds, p / (1 - p), "
            "that the thinning changed.",
        ),
        Mistake(
            lambda probs, kept_share: _unthinned(probs, 1 / kept_share),
            "That is what comes out when the correction goes the wrong way. Dropping common "
            "examples made the event look likelier than it is.",
        ),
        Mistake(
            lambda probs, kept_share: _unthinned(probs, kept_share / (1 - kept_share)),
            "That is what comes out when you treat `kept_share` as a prior. Here it is itself the "
            "factor between the odds.",
        ),
        Mistake(
            lambda probs, kept_share: kept_share * probs / (1 - probs),
            "These are the corrected odds. Turn them back into a probability.",
        ),
        Mistake(
            lambda probs, kept_share: np.where(probs < 1, _unthinned(probs, kept_share), np.nan),
            "That is what comes out when the odds of a probability of 1 are computed, which are "
            "infinite. Multiply the top and the bottom of the fraction by 1 - p.",
        ),
        Mistake(
            lambda probs, kept_share: _unthinned(probs, 1 - kept_share),
            "That is what comes out when you use the share that was dropped. If every example is "
            "kept, nothing should change.",
        ),
        Mistake(
            lambda probs, kept_share: probs / kept_share,
            "That is what comes out when you divide the probability, which can take it above 1. "
            "Did the thinning make cancellations look too common, or too rare?",
        ),
        Mistake(
            lambda p, kept_share: kept_share * p / (kept_share * p + 1),
            "That is what comes out when your total counts every thinned example as a flight that "
            "flew. Only a share 1 - p of them did.",
        ),
    ),
    hints=(
        "Of 100 examples at 50%, half are events. How many other examples were there before "
        "the thinning?",
        "Weight p by `kept_share` and 1 - p by 1, and rescale the two so that they add up to 1.",
    ),
    praise="Thinning is a fair way to save computing time, as long as you undo it afterwards.",
    forbidden=(ood.shift_prior,),
)

MORE_FLIGHTS_FORECAST = choice(
    name="more_flights_forecast",
    title="Predict: more flights, or more days?",
    answer="b",
    explanations={
        "a": "That would be so if flights were independent. These share the same 30 days, and "
        "most of the error is in which days you happened to get.",
        "b": "The variation between days dominates, and only more days average it out. Count "
        "clusters before you count examples.",
        "c": "Both have four times the examples, but only one of them sees any new weather.",
        "d": "New days are new, independent evidence, and four times as many halve the error.",
    },
    hints=(
        "The variance is (between days) / days + (within a day) / flights.",
        "In the lecture, resampling days made the interval over six times as wide. Which of "
        "those two terms is the large one?",
    ),
)


def _seat_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([0.5, 0.2, 0.1]), np.array([4.0, 20.0, 5.0]), 1
    yield np.array([0.5, 0.2, 0.1]), np.array([4.0, 20.0, 5.0]), 3
    yield np.array([0.25, 0.5]), np.array([4.0, 4.0]), 2  # the first just breaks even
    yield np.array([0.25, 0.5]), np.array([8.0, 8.0]), 0
    for seats in (5, 40):
        yield rng.beta(1, 12, 40), rng.uniform(5, 50, 40), seats


def _best(ranking: Floats, seats: int) -> Bools:
    return np.argsort(np.argsort(-ranking)) < seats


def _seats(probs: Floats, stranded_costs: Floats, seats: int) -> Bools:
    at_stake = probs * stranded_costs
    return _best(at_stake, seats) & (at_stake > 1)


SEATS_TO_HOLD = Task(
    name="seats_to_hold",
    title="Choose who gets a reserved seat",
    points=2,
    inputs=_seat_inputs,
    reference=_seats,
    mistakes=(
        Mistake(
            lambda p, costs, seats: _best(p * (p * costs > 1), seats) & (p * costs > 1),
            "That is what comes out when you serve the likeliest cancellations first. A less "
            "likely one can have more at stake: rank by probability times cost.",
        ),
        Mistake(
            lambda p, costs, seats: _best(p * costs, seats),
            "That is what comes out when you use every seat, even where it costs more than it is "
            "expected to save.",
        ),
        Mistake(
            lambda p, costs, seats: p * costs > 1,
            "That is what comes out when the number of seats is ignored. Each of these seats is "
            "worth holding, but there are only `seats` of them.",
        ),
        Mistake(
            lambda p, costs, seats: _best(p * costs, seats) & (p * costs >= 1),
            "That is what comes out when a seat that just breaks even is held. Where a seat just "
            "breaks even, the task says not to hold it.",
        ),
        Mistake(
            lambda p, costs, seats: _seats(p, costs, seats or len(p)),
            "That is what comes out when 0 seats select every customer. Beware: `order[-0:]` is "
            "the whole array.",
        ),
        Mistake(
            lambda p, costs, seats: np.flatnonzero(_seats(p, costs, seats)),
            "These are the right customers, as positions. Return True or False for each.",
        ),
        Mistake(
            lambda p, costs, seats: _best(p * (p * costs >= 1), seats) & (p * costs >= 1),
            "That is what comes out when you serve the likeliest cancellations first, but who has "
            "most at stake? And a seat that just breaks even is not held.",
        ),
        Mistake(
            lambda p, costs, seats: _best(p, seats),
            "That is what comes out when you give every seat to the likeliest cancellations. What "
            "does a seat save, and what does it cost?",
        ),
        Mistake(
            lambda p, costs, seats: _best(costs * (p * costs > 1), seats) & (p * costs > 1),
            "That is what comes out when you serve the customers with the highest cost first, "
            "however unlikely their cancellation is.",
        ),
        Mistake(
            lambda p, costs, seats: (p * costs > 1) & (np.cumsum(p * costs > 1) <= seats),
            "That is what comes out when you hand out seats in the order that the customers came. "
            "A later one may need it more.",
        ),
        Mistake(
            lambda p, costs, seats: (np.argsort(-p * costs) < seats) & (p * costs > 1),
            "That is what comes out when `argsort` is read as each customer's place. It says who "
            "is in each place.",
        ),
    ),
    hints=(
        "Holding a seat for a customer saves `probs * stranded_costs - 1` on average.",
        "Take the `seats` largest savings with `np.argsort`, and then drop those not above 0.",
    ),
    praise="With one cost for all, a ranking would do. With many, the probabilities must be right.",
)


def _cluster_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([1, 1, 0, 0]), np.array([0, 0, 1, 1])
    yield np.array([1, 0, 0, 1, 0, 1]), np.array([40, 7, 40, 9, 7, 40])
    day = rng.choice(rng.permutation(365)[:25], 600)
    yield (rng.random(600) < rng.beta(0.5, 4, 365)[day]).astype(int), day
    yield rng.exponential(rng.uniform(5, 60, 365)[day]), day  # delays in minutes


def _error_of_groups(values: Floats, group: Ints, n_groups: int) -> float:
    totals = np.bincount(group, values - values.mean())
    return float(np.sqrt(n_groups / (n_groups - 1) * np.sum(totals**2)) / len(values))


def _clustered(values: Floats, day: Ints) -> float:
    return _error_of_groups(values, day, len(set(day)))


def _error_of_daily_means(values: Floats, day: Ints) -> float:
    means = [values[day == each].mean() for each in np.unique(day)]
    return float(np.std(means, ddof=1) / np.sqrt(len(means)))


def _error_of_raw_totals(values: Floats, day: Ints) -> float:
    totals = np.bincount(day, values)[np.unique(day)]
    return float(np.sqrt(len(totals) / (len(totals) - 1) * np.sum(totals**2)) / len(values))


CLUSTERED_ERROR = Task(
    name="clustered_error",
    title="An error bar without resampling",
    points=2,
    inputs=_cluster_inputs,
    reference=_clustered,
    mistakes=(
        Mistake(
            lambda values, day: _clustered(values, np.arange(len(day))),
            "That is the error for independent examples. Add up a day's residuals before you "
            "square.",
        ),
        Mistake(
            _error_of_daily_means,
            "That is what comes out when you give each day's mean the same weight. Busy days "
            "count more in the mean of all examples, so add up each day's residuals, and do not "
            "average them.",
        ),
        Mistake(
            lambda values, day: _clustered(values, day) * np.sqrt(1 - 1 / len(set(day))),
            "That is what comes out when the factor G / (G - 1) is missing. It matters when there "
            "are few days.",
        ),
        Mistake(
            lambda values, day: _error_of_groups(values, day, day.max() + 1),
            "That is what comes out when you count days that do not occur. G is the number of "
            "different values in `day`.",
        ),
        Mistake(
            lambda v, day: v.std() * np.sqrt(len(set(day)) / (len(set(day)) - 1) / len(v)),
            "That is what comes out when you square each residual before you add up the day, so "
            "the days make almost no difference. What a day's examples share shows only if you "
            "add first.",
        ),
        Mistake(
            lambda values, day: 0.0,
            "That is what comes out when your daily totals cancel. Do you subtract each day's own "
            "mean, or square only after adding up all the days?",
        ),
        Mistake(
            lambda values, day: _clustered(values, day) * len(values) / len(set(day)),
            "That is what comes out when you divide by the number of days. The totals come from "
            "all N examples.",
        ),
        Mistake(
            lambda values, day: _error_of_groups(values, day, len(values)),
            "That is what comes out when your correction uses the number of examples. G counts "
            "the different days.",
        ),
        Mistake(
            _error_of_raw_totals,
            "That is what comes out when you add up the values themselves, so a busy day looks "
            "unusual for its size alone. Subtract the overall mean from each example first.",
        ),
    ),
    hints=(
        "Subtract the mean of all the examples first. Then you need one total for each day.",
        "`np.unique(day, return_inverse=True)` numbers the days, and `np.bincount` adds by them.",
    ),
    praise="It works for any mean, such as accuracy, NLL or coverage, given enough clusters.",
)


def _tracker_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([[1.0, 9.0], [1.0, 2.0], [1.0, 2.0]]), 0.25, 5.0, 4.0
    yield np.array([[5.0, 1.0], [4.0, 4.0], [1.0, 2.0]]), 0.25, 5.0, 4.0  # scores on the threshold
    yield np.array([[0.0], [0.0], [0.0], [0.0]]), 0.5, 1.0, 4.0  # the threshold goes below 0
    seasons = 20 + 10 * np.sin(np.arange(40) / 5)[:, None]
    yield rng.exponential(seasons, (40, 25)), 0.1, rng.uniform(30, 60), rng.uniform(20, 80)


def _tracked(scores: Floats, alpha: float, start: float, step: float) -> Floats:
    return conformal.track_quantile(scores, alpha, start=start, step=step)[0]


def _faulty_tracker(
    scores: Floats,
    alpha: float,
    start: float,
    step: float,
    peeks: bool = False,
    least_move: float = -np.inf,
    least_threshold: float = -np.inf,
) -> list[float]:
    thresholds = [start]
    for today in scores:
        move = max(step * (np.mean(today > thresholds[-1]) - alpha), least_move)
        thresholds.append(max(thresholds[-1] + move, least_threshold))
    return thresholds[1:] if peeks else thresholds[:-1]


def _other_tracker(
    move: Callable[[Bools, float], float], scores: Floats, alpha: float, start: float, step: float
) -> list[float]:
    thresholds = [start]
    for today in scores[:-1]:
        thresholds.append(thresholds[-1] + step * move(today > thresholds[-1], alpha))
    return thresholds


REPAIRED_TRACKER = Task(
    name="repaired_tracker",
    title="Bug hunt in a backtest",
    points=2,
    inputs=_tracker_inputs,
    reference=_tracked,
    mistakes=(
        Mistake(
            partial(_faulty_tracker, peeks=True, least_move=0),
            "That is what comes out when both bugs are still there. What is known when a day's "
            "threshold is announced? And what should happen after a quiet day?",
        ),
        Mistake(
            partial(_faulty_tracker, peeks=True),
            "That is what comes out when each day's threshold has already seen that day's misses. "
            "It must be announced before the day begins, so the first is `start`.",
        ),
        Mistake(
            partial(_faulty_tracker, least_move=0),
            "That is what comes out when the threshold can only rise. After one storm it stays "
            "wide for ever.",
        ),
        Mistake(
            partial(_faulty_tracker, least_threshold=0),
            "That is what comes out when you stop the threshold at 0. The proof adds up every "
            "move, so none may be cut short.",
        ),
        Mistake(
            lambda scores, alpha, start, step: _tracked(scores + 1e-9, alpha, start, step),
            "That is what comes out when a score that equals the threshold is a miss. A score "
            "that equals the threshold is covered. Only a higher one is a miss.",
        ),
        Mistake(
            partial(_other_tracker, lambda misses, alpha: abs(misses.mean() - alpha)),
            "That is what comes out when the move is an absolute value, so that a quiet day "
            "raises the threshold too. Which way should it move then?",
        ),
        Mistake(
            partial(_other_tracker, lambda misses, alpha: alpha - misses.mean()),
            "That is what comes out when the threshold moves the wrong way. After too many "
            "misses, should it rise or fall?",
        ),
        Mistake(
            partial(_other_tracker, lambda misses, alpha: misses.any() - alpha),
            "That is what comes out when one miss makes the whole day a miss. The move depends on "
            "the share of the day's examples that are missed.",
        ),
        Mistake(
            lambda scores, alpha, start, step: _faulty_tracker(
                scores, alpha, start, step, peeks=True, least_threshold=0
            ),
            "That is what comes out when the threshold has a floor, which it does not need, and "
            "has already seen that day's misses.",
        ),
        Mistake(
            lambda scores, *settings: _tracked(np.vstack([scores, scores[:1]]), *settings),
            "That is what comes out when there is one more threshold, for a day that has not "
            "come. Return one for each day.",
        ),
    ),
    hints=(
        "Follow it by hand for two days. What threshold does it report for the first day?",
        "Record the threshold before the update, and let the update be negative.",
    ),
    praise="Both bugs raise the coverage of a backtest, so nobody would have gone looking.",
    forbidden=(conformal.track_quantile,),
)


def _stranded_inputs(rng: np.random.Generator) -> Cases:
    probs = np.array([[0.1, 0.3], [0.2, 0.4], [0.3, 0.1]])
    stranded, thresholds = np.array([[2, 0], [0, 9], [4, 0]]), np.array([0, 0.1, 0.2, 0.3, 0.5])
    for allowed in (2.0, 1.75, 1.5, 4.0, 1.0):
        yield probs, stranded, thresholds, 5, allowed
    for allowed in (10.0, 20.0, 30.0):
        probs = rng.beta(1, 10, (40, 30))
        stranded = (rng.random(probs.shape) < probs) * rng.integers(1, 40, probs.shape)
        yield probs, stranded, np.append(0, np.sort(rng.uniform(0, 0.4, 200))), 50, allowed


def _daily_losses(probs: Floats, stranded: Ints, thresholds: Floats) -> Floats:
    """(thresholds, days), before the cap."""
    return np.sum((probs < thresholds[:, None, None]) * stranded, axis=2)


def _last_within(thresholds: Floats, bounds: Floats, allowed: float) -> float:
    return float(np.max(thresholds[bounds <= allowed], initial=0))


def _capped_threshold(
    probs: Floats, stranded: Ints, thresholds: Floats, cap: float, allowed: float
) -> float:
    losses = np.minimum(_daily_losses(probs, stranded, thresholds), cap)
    return _last_within(thresholds, (losses.sum(axis=1) + cap) / (len(probs) + 1), allowed)


def _other_threshold(
    probs: Floats,
    stranded: Ints,
    thresholds: Floats,
    cap: float,
    allowed: float,
    slip: str,
) -> float:
    uncapped = _daily_losses(probs, stranded, thresholds)
    total, n = np.minimum(uncapped, cap).sum(axis=1), len(probs)
    by_flight = _daily_losses(probs, np.minimum(stranded, cap), thresholds).sum(axis=1)
    bounds = {
        "plain mean": total / n,
        "adds 1": (total + 1) / (n + 1),
        "no cap": (uncapped.sum(axis=1) + cap) / (n + 1),
        "divides by n": (total + cap) / n,
        "raw mean": uncapped.mean(axis=1),
        "caps flights": (by_flight + cap) / (n + 1),
        "mean of capped flights": by_flight / n,
        "worst day": np.minimum(uncapped, cap).max(axis=1),
        "wrong units": (total / cap + 1) / (n + 1),
    }
    return _last_within(thresholds, bounds[slip], allowed)


STRANDED_THRESHOLD = Task(
    name="stranded_threshold",
    title="Control the expected number of stranded passengers",
    points=3,
    inputs=_stranded_inputs,
    reference=_capped_threshold,
    mistakes=(
        Mistake(
            partial(_other_threshold, slip="plain mean"),
            "That is what comes out when you hold the calibration days' own mean to the limit. "
            "Add the imaginary worst day, or the guarantee fails on new days.",
        ),
        Mistake(
            partial(_other_threshold, slip="adds 1"),
            "That is what comes out when your imaginary day loses too little. In the lecture, the "
            "worst loss was 1. What is the worst here?",
        ),
        Mistake(
            partial(_other_threshold, slip="no cap"),
            "That is what comes out when a day's loss can exceed `cap` in your sums. Cap each day "
            "before you add them up.",
        ),
        Mistake(
            partial(_other_threshold, slip="divides by n"),
            "That is what comes out when the total is divided by n. With the imaginary day there "
            "are n + 1 days to average over.",
        ),
        Mistake(
            lambda p, *others: _capped_threshold(p - 1e-12 * (p > 0), *others),
            "That is what comes out when a probability has to exceed the threshold. A flight "
            "whose probability equals the threshold does get a warning.",
        ),
        Mistake(
            lambda p, s, t, cap, allowed: _capped_threshold(p, s, t, cap, allowed - 1e-9),
            "That is what comes out when the bound has to be below `allowed`. A bound that equals "
            "`allowed` is still within it.",
        ),
        Mistake(
            partial(_other_threshold, slip="raw mean"),
            "That is what comes out when you hold the plain mean of the stranded passengers to "
            "the limit. Two things are missing: the cap on each day, and the imaginary worst day.",
        ),
        Mistake(
            partial(_other_threshold, slip="caps flights"),
            "That is what comes out when you cap each flight, so a day with several can still "
            "exceed `cap`. The cap is on the day's total.",
        ),
        Mistake(
            partial(_other_threshold, slip="mean of capped flights"),
            "That is what comes out when you cap each flight, but the cap is on a day's total. "
            "And the imaginary worst day is missing from your mean.",
        ),
        Mistake(
            partial(_other_threshold, slip="worst day"),
            "That is what comes out when you hold every single day to the limit. The guarantee is "
            "about the average day.",
        ),
        Mistake(
            partial(_other_threshold, slip="wrong units"),
            "That is what comes out when your rule accepts too high a threshold. Are your losses "
            "and `allowed` in the same units?",
        ),
    ),
    hints=(
        "For one threshold, a day's loss is `min(cap, stranded[probs < threshold].sum())`.",
        "Divide the losses and `allowed` by `cap`, and you have the lecture's rule.",
        "Keep the largest threshold with `(losses.sum() + cap) / (n + 1) <= allowed`.",
    ),
    praise="The proof needs the cap, because it assumes the worst about the new day. The "
    "guarantee says nothing about how far beyond it a bad day goes.",
)

ASSIGNMENT = Assignment(
    name="17_rare_events_and_drift",
    title="Rare events and drift",
    tasks=(
        UNTHINNED_PROBS,
        MORE_FLIGHTS_FORECAST,
        SEATS_TO_HOLD,
        CLUSTERED_ERROR,
        REPAIRED_TRACKER,
        STRANDED_THRESHOLD,
    ),
    written=(
        Written(
            name="fraud_plan_review",
            title="Review a fraud model's launch plan",
            rubric=(
                "Says that oversampling inflates the probabilities and that a top-label ECE can "
                "miss it, and asks for a correction and a check of the fraud probability itself.",
                "Says that payments share cards or days, so a random split and an error bar by "
                "payment are too optimistic, and asks for a split by time or by card.",
                "Says that the online guarantee is only a long-run average and needs labels, which "
                "come late here, and proposes a smaller step, monitoring or both.",
            ),
        ),
    ),
)

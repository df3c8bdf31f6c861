"""The tasks of lecture 11."""

from functools import partial

import numpy as np

import uqcourse as uq
from uqcourse import regression
from uqcourse._internal.checks import Floats
from uqcourse.tasks import Assignment, Cases, Mistake, Task, Written, choice


def _interval_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([10.0, 10.0]), np.array([20.0, 20.0]), np.array([15.0, 23.0]), 0.2
    yield np.array([0.0, 5.0, 1.0]), np.array([4.0, 6.0, 3.0]), np.array([-1.0, 6.0, 5.0]), 0.5
    for alpha in (0.1, 0.05):
        yield -rng.uniform(0, 2, 50), rng.uniform(0, 2, 50), rng.normal(size=50), alpha


def _outside(low: Floats, high: Floats, y: Floats) -> Floats:
    return np.maximum(low - y, 0) + np.maximum(y - high, 0)


def _interval_score(low: Floats, high: Floats, y: Floats, alpha: float) -> float:
    return float(np.mean(high - low + 2 / alpha * _outside(low, high, y)))


INTERVAL_SCORE = Task(
    name="interval_score",
    title="A score for intervals",
    points=1,
    inputs=_interval_inputs,
    reference=_interval_score,
    mistakes=(
        Mistake(
            lambda low, high, y, alpha: _interval_score(low, high, y, 2 * alpha),
            "That is what comes out when your penalty is 1 / alpha for each unit. Each side may "
            "miss alpha / 2 of the time, so it is 2 / alpha.",
        ),
        Mistake(
            lambda low, high, y, a: np.mean(
                high - low + np.where(_outside(low, high, y) > 0, 2 / a, 0)
            ),
            "That is what comes out when you charge every miss the same. The penalty grows with "
            "the distance to the interval.",
        ),
        Mistake(
            lambda low, high, y, alpha: _interval_score(low, high, np.maximum(y, low), alpha),
            "That is what comes out when you penalise only labels above the interval. Those below "
            "it are misses too.",
        ),
        Mistake(
            lambda low, high, y, a: np.mean(high - low + 2 / a * np.maximum(low - y, y - high)),
            "That is CQR's score, which is negative inside the interval. Here a hit costs 0.",
        ),
        Mistake(
            lambda low, high, y, a: np.mean(
                high - low + 2 / a * np.minimum(abs(y - low), abs(y - high))
            ),
            "That is what comes out when you penalise labels inside the interval too. They pay "
            "only for its width.",
        ),
        Mistake(
            lambda low, high, y, alpha: high - low + 2 / alpha * _outside(low, high, y),
            "Those are the examples' own scores. Return their mean.",
        ),
        Mistake(
            lambda low, high, y, alpha: len(y) * _interval_score(low, high, y, alpha),
            "That is what comes out when you add up the examples. Return their mean.",
        ),
        Mistake(
            lambda low, high, y, a: np.mean(
                np.where((y < low) | (y > high), 2 / a * _outside(low, high, y), high - low)
            ),
            "That is what comes out when the penalty for a miss takes the place of the width. "
            "Every example pays for its width.",
        ),
        Mistake(
            lambda low, high, y, a: np.mean(high - low + 2 / a * (y - np.clip(y, low, high))),
            "That is what comes out when the distance below the interval is negative, so that a "
            "miss earns a reward. Check the sign of that distance.",
        ),
        Mistake(
            lambda low, high, y, a: np.mean(
                high - low + 2 / a * (_outside(low, high, y) > 0) * abs(y - (low + high) / 2)
            ),
            "That is what comes out when you measure a miss from the middle of the interval. "
            "Measure it from the nearer end.",
        ),
        Mistake(
            lambda low, high, y, alpha: _interval_score(low, high, y, 4 * alpha),
            "That is what comes out when your penalty is a quarter of what it should be. Should "
            "you multiply by 2, or divide?",
        ),
    ),
    hints=(
        "A label can be below the interval, above it or inside. Find each distance separately.",
        "`np.maximum(low - y, 0)` is the distance below, and 0 for the other examples.",
    ),
    praise="It is 2 / alpha times the two ends' pinball losses, so the true quantiles minimise it.",
    forbidden=(regression.pinball_loss,),
)

LOAVES_TO_BAKE = choice(
    name="loaves_to_bake",
    title="Predict: how much bread should a bakery make?",
    answer="d",
    explanations={
        "a": "The mean is best for squared error. These costs are linear, and unequal.",
        "b": "That would be right if an unsold loaf were the more expensive mistake. Which is?",
        "c": "The median is best when both mistakes cost the same. Here one costs three times "
        "as much.",
        "d": "The cost is four times the pinball loss at level 3 / (3 + 1). A decision often "
        "needs a quantile, and the costs say which.",
    },
    hints=(
        "One more loaf gains 3 if it is sold and loses 1 if not. When is it still worth baking?",
        "Write the cost as a multiple of the pinball loss, and read off the level.",
    ),
)


def _member_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([[5.0], [5.0]]), np.array([[1.0], [7.0]])
    yield np.array([[0.0, 2.0], [6.0, 2.0]]), np.array([[4.0, 1.0], [4.0, 1.0]])
    for shape in [(1, 4), (5, 5), (3, 20)]:
        yield rng.normal(size=shape), rng.uniform(0.2, 2, shape)


def _mixture_sd(means: Floats, sds: Floats) -> Floats:
    return np.sqrt((sds**2).mean(axis=0) + means.var(axis=0))


def _with_sample_variance(means: Floats, sds: Floats) -> Floats:
    spread = means.var(axis=0, ddof=1) if len(means) > 1 else np.nan
    return np.sqrt((sds**2).mean(axis=0) + spread)


REPAIRED_MIXTURE_SD = Task(
    name="repaired_mixture_sd",
    title="Bug hunt in an ensemble's error bar",
    points=2,
    inputs=_member_inputs,
    reference=_mixture_sd,
    mistakes=(
        Mistake(
            lambda means, sds: sds.mean(axis=0) + means.std(axis=0),
            "That is what comes out when both bugs are still there. What is it that adds up: "
            "standard deviations or variances?",
        ),
        Mistake(
            lambda means, sds: np.hypot(sds.mean(axis=0), means.std(axis=0)),
            "That is what comes out when the noise is the mean of the standard deviations. Square "
            "them before you average.",
        ),
        Mistake(
            lambda means, sds: np.sqrt((sds**2).mean(axis=0)) + means.std(axis=0),
            "That is what comes out when you still add two standard deviations. Add variances.",
        ),
        Mistake(
            lambda means, sds: _mixture_sd(means, sds) ** 2,
            "That is the variance. Take its square root, to get back to the label's units.",
        ),
        Mistake(
            _with_sample_variance,
            "That is what comes out when you divide by M - 1. The mixture is exactly these M "
            "members, so divide by M.",
        ),
        Mistake(
            lambda means, sds: np.sqrt((sds**2).mean(axis=0) + means.var(axis=0) / len(means)),
            "That is what comes out when you divide the disagreement by M, which gives the error "
            "of the members' mean. A label could come from any one of them.",
        ),
        Mistake(
            lambda means, sds: np.sqrt(sds.mean(axis=0) + means.var(axis=0)),
            "That is what comes out when you add a standard deviation to a variance. What units "
            "does each part have?",
        ),
    ),
    hints=(
        "Try two members with equal means and standard deviations 1 and 7. The answer is 5.",
        "Work in variances throughout, and take one square root at the very end.",
    ),
    praise="One bug made the bar too short and the other too long, so they could hide each other.",
    forbidden=(regression.decompose,),
)


def _stretch_inputs(rng: np.random.Generator) -> Cases:
    sds, y = np.array([1.0, 2.0, 4.0, 1.0]), np.array([11.0, 4.0, 12.0, 12.0])
    yield np.full(4, 10.0), sds, y, np.array([20.0, 50.0]), np.array([1.0, 5.0]), 0.4
    for n, alpha in [(30, 0.1), (100, 0.05)]:
        means, sds = rng.normal(size=n + 6), rng.uniform(0.3, 3, n + 6)
        y = means + 1.5 * sds * rng.normal(size=n + 6)
        yield means[:n], sds[:n], y[:n], means[n:], sds[n:], alpha


def _stretched(
    cal_mean: Floats, cal_sd: Floats, cal_y: Floats, mean: Floats, sd: Floats, alpha: float
) -> Floats:
    return _around(mean, sd * uq.conformal_quantile(np.abs(cal_y - cal_mean) / cal_sd, alpha))


def _around(mean: Floats, reach: Floats) -> Floats:
    return np.array([mean - reach, mean + reach])


STRETCHED_INTERVALS = Task(
    name="stretched_intervals",
    title="Conformal intervals from predicted standard deviations",
    points=2,
    inputs=_stretch_inputs,
    reference=_stretched,
    mistakes=(
        Mistake(
            lambda cm, cs, y, m, s, alpha: _stretched(cm, cs, y, m, np.ones_like(s), alpha),
            "That is what comes out when the margin is not scaled. The threshold counts standard "
            "deviations, so multiply it by each new example's `sd`.",
        ),
        Mistake(
            lambda cm, cs, y, m, s, alpha: _stretched(cm, np.ones_like(cs), y, m, s, alpha),
            "That is what comes out when your calibration scores are plain errors. Divide each by "
            "its own `cal_sd`.",
        ),
        Mistake(
            lambda cm, cs, y, m, s, a: _around(m, s * uq.conformal_quantile((y - cm) / cs, a)),
            "That is what comes out when your scores keep their sign, so a label far below the "
            "mean counts as a good fit.",
        ),
        Mistake(
            lambda cm, cs, y, m, s, a: _around(m, s * np.quantile(np.abs(y - cm) / cs, 1 - a)),
            "That is what comes out when you use the ordinary quantile, which forgets that the "
            "new example takes a rank too. Use `uq.conformal_quantile`.",
        ),
        Mistake(
            lambda cm, cs, y, m, s, alpha: _stretched(cm, cs, y, m, s, alpha / 2),
            "That is what comes out when you halve alpha for the two sides. But an absolute error "
            "already counts misses on both.",
        ),
        Mistake(
            lambda cm, cs, y, m, s, a: _stretched(cm, np.ones_like(cs), y, m, np.ones_like(s), a),
            "That is what comes out when every example gets the same width. Measure errors in "
            "standard deviations, so that the band keeps its shape.",
        ),
        Mistake(
            lambda cm, cs, y, m, s, alpha: _stretched(cm, cs**2, y, m, s**2, alpha),
            "That is what comes out when you scale by variances. An error has the units of a "
            "standard deviation.",
        ),
    ),
    hints=(
        "Score the calibration examples and find the threshold. Which y score at most that?",
        "|y - mean| / sd <= tau says that y is within tau * sd of the mean.",
    ),
    praise="One factor rescales every width: temperature scaling for a number, with a guarantee.",
)


def _backtest_inputs(rng: np.random.Generator) -> Cases:
    yield np.arange(6.0), np.array([0.0, 1.0, 2.0, 4.0, 7.0, 11.0]), np.array([3.0, 4.0]), 2.0
    yield np.arange(6.0), np.array([0.0, 4.0, 7.0, 9.0, 10.0, 10.0]), np.array([3.0, 4.0]), 2.0
    year, ppm = uq.datasets.mauna_loa_co2()
    for horizon in (1.0, 5.0):
        yield year, ppm, np.sort(rng.uniform(1965, 1995, 3)), horizon


def _errors(
    year: Floats, ppm: Floats, cutoff: float, fit_until: float, test_until: float
) -> Floats:
    known, ahead = year < fit_until, (year >= cutoff) & (year < test_until)
    return ppm[ahead] - np.polyval(np.polyfit(year[known], ppm[known], 1), year[ahead])


def _backtest(year: Floats, ppm: Floats, cutoffs: Floats, horizon: float) -> Floats:
    return np.array([_errors(year, ppm, c, c, c + horizon).mean() for c in cutoffs])


def _line_reversed(year: Floats, ppm: Floats, cutoffs: Floats, horizon: float) -> Floats:
    biases = []
    for cutoff in cutoffs:
        line = np.polyfit(year[year < cutoff], ppm[year < cutoff], 1)
        ahead = (year >= cutoff) & (year < cutoff + horizon)
        biases.append(np.mean(ppm[ahead] - np.polyval(line[::-1], year[ahead])))
    return np.array(biases)


BACKTEST_BIAS = Task(
    name="backtest_bias",
    title="Backtest a forecast",
    points=2,
    inputs=_backtest_inputs,
    reference=_backtest,
    mistakes=(
        Mistake(
            lambda t, y, cutoffs, h: [_errors(t, y, c, np.inf, c + h).mean() for c in cutoffs],
            "That is what comes out when you fit the line to the whole record, so it has seen the "
            "future that it is tested on.",
        ),
        Mistake(
            lambda t, y, cutoffs, h: [_errors(t, y, c, c, np.inf).mean() for c in cutoffs],
            "That is what comes out when you test on everything after the cutoff. Stop at cutoff "
            "+ horizon.",
        ),
        Mistake(
            lambda t, y, cutoffs, h: [_errors(t, y, c, c + 1e-9, c + h).mean() for c in cutoffs],
            "That is what comes out when an example exactly at the cutoff is in both your "
            "training and your test examples. Train on year < cutoff.",
        ),
        Mistake(
            lambda t, y, cutoffs, h: [_errors(t, y, c, c, c + h + 1e-9).mean() for c in cutoffs],
            "That is what comes out when the test period includes its end. An example exactly at "
            "cutoff + horizon is outside the test period.",
        ),
        Mistake(
            lambda t, y, cutoffs, h: -_backtest(t, y, cutoffs, h),
            "That is what comes out when the sign is reversed. A forecast that is too low should "
            "give a positive error.",
        ),
        Mistake(
            lambda t, y, cutoffs, h: np.abs(_backtest(t, y, cutoffs, h)),
            "That is what comes out when you drop the sign. A forecast that is too high should "
            "give a negative error.",
        ),
        Mistake(
            _line_reversed,
            "That is what comes out when the slope and the intercept are swapped. `np.polyfit` "
            "gives the slope first and the intercept second. `np.polyval` takes them in that "
            "order.",
        ),
        Mistake(
            lambda t, y, cutoffs, h: [np.abs(_errors(t, y, c, c, c + h)).mean() for c in cutoffs],
            "That is the mean absolute error. A bias keeps each error's sign.",
        ),
        Mistake(
            lambda t, y, cutoffs, h: [_errors(t, y, c, c + h, c + h).mean() for c in cutoffs],
            "That is what comes out when your line is fitted on the test period too. What was "
            "known at the cutoff?",
        ),
    ),
    hints=(
        "For each cutoff make two masks: the examples that you know, and the examples that "
        "you forecast.",
        "`np.polyval(np.polyfit(year[known], ppm[known], 1), year[ahead])` is the forecast.",
    ),
    praise="Errors that keep one sign point to a wrong trend, which no random split would show.",
    tolerance=1e-4,
)


def _draw_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([[1.0], [3.0]]), np.array([2.0])
    yield np.array([[0.0, 10.0], [4.0, 10.0], [2.0, 10.0]]), np.array([5.0, 7.0])
    for shape in [(8, 8), (40, 15)]:
        yield rng.exponential(size=shape) + rng.normal(size=shape[1]), rng.normal(size=shape[1])


def _crps_with(draws: Floats, y: Floats, weight: float) -> float:
    return float(np.abs(draws - y).mean() - weight * np.abs(draws - draws[:, None]).mean())


def _crps_of_draws(draws: Floats, y: Floats) -> float:
    return _crps_with(draws, y, 0.5)


CRPS_OF_DRAWS = Task(
    name="crps_of_draws",
    title="CRPS from samples",
    points=2,
    inputs=_draw_inputs,
    reference=_crps_of_draws,
    mistakes=(
        Mistake(
            partial(_crps_with, weight=0),
            "That is the first term alone. It is not proper: it rewards you for reporting no "
            "spread.",
        ),
        Mistake(
            partial(_crps_with, weight=1),
            "That is what comes out when the second term lacks its factor of one half.",
        ),
        Mistake(
            lambda draws, y: _crps_with(draws, y, 0.5 * len(draws) / (len(draws) - 1)),
            "That is what comes out when you leave out the pairs of a draw with itself. That is a "
            "valid variant, but this task's formula averages over all S × S pairs.",
        ),
        Mistake(
            lambda draws, y: (
                np.abs(draws - y).mean() - np.abs(draws - draws.reshape(-1, 1, 1)).mean() / 2
            ),
            "That is what comes out when you pair draws that belong to different examples. Pair "
            "them within each column.",
        ),
        Mistake(
            lambda draws, y: _crps_with(draws, y, len(draws) ** 4 / 2),
            "That is what comes out when you multiply by the number of pairs instead of "
            "dividing. How does Python read `a / 2 * b`?",
        ),
        Mistake(
            lambda d, y: np.abs(d.mean(axis=0) - y).mean() - np.abs(d - d[:, None]).mean() / 2,
            "That is what comes out when your first term is the error of the mean draw. Take each "
            "draw's own error, and then average.",
        ),
        Mistake(
            lambda d, y: np.abs(d - y).mean() - np.abs(d - d.mean(axis=0)).mean() / 2,
            "That is what comes out when your second term compares each draw with the mean. "
            "Compare it with every draw.",
        ),
        Mistake(
            lambda d, y: np.abs(d - y).mean() - np.abs(np.diff(d, axis=0)).mean() / 2,
            "That is what comes out when you pair each draw with the next alone, so their order "
            "matters. Use all the pairs.",
        ),
    ),
    hints=(
        "The pairs need an array of shape (S, S, N).",
        "`draws[:, None, :] - draws[None, :, :]` holds every pair's difference, for each example.",
    ),
    praise="Any model that can be sampled can be scored this way, with no density needed.",
)


def _slope_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([0.0]), np.array([0.0]), np.array([3.0]), 0.0
    yield np.array([1.0, 0.0]), np.log([4.0, 1.0]), np.array([5.0, 0.0]), 1.0
    yield np.array([4.0]), np.array([0.0]), np.array([1.0]), 0.5  # the label is below the mean
    for beta in (0.0, 0.5):
        yield *rng.normal(size=(3, 6)), beta


def _beta_slopes(mean: Floats, log_variance: Floats, y: Floats, beta: float) -> Floats:
    variance = np.exp(log_variance)
    slopes = [(mean - y) / variance, (1 - (y - mean) ** 2 / variance) / 2]
    return variance**beta * np.array(slopes)


def _through_the_weight(mean: Floats, log_variance: Floats, y: Floats, beta: float) -> Floats:
    loss = (log_variance + (y - mean) ** 2 / np.exp(log_variance)) / 2
    slopes = _beta_slopes(mean, log_variance, y, beta)
    slopes[1] += beta * np.exp(beta * log_variance) * loss
    return slopes


BETA_NLL_SLOPES = Task(
    name="beta_nll_slopes",
    title="The gradients of the β-NLL loss",
    points=3,
    inputs=_slope_inputs,
    reference=_beta_slopes,
    mistakes=(
        Mistake(
            _through_the_weight,
            "That is what comes out when you differentiate the weight too. That moves the best "
            "variance away from the true one. Treat the weight as a constant.",
        ),
        Mistake(
            lambda m, v, y, beta: _beta_slopes(m, v, y, beta) * [[-1], [1]],
            "That is what comes out when the mean's slope has the wrong sign. If y is above the "
            "mean, raising the mean lowers the loss.",
        ),
        Mistake(
            lambda m, v, y, beta: _beta_slopes(m, v, y, beta) * [[1], [2]],
            "That is what comes out when the second slope is twice too large: that is the slope "
            "for log sd, and v = 2 log sd.",
        ),
        Mistake(
            lambda m, v, y, beta: _beta_slopes(m, v, y, beta / 2),
            "That is what comes out when you weight by the standard deviation to the power beta. "
            "Use the variance.",
        ),
        Mistake(
            lambda m, v, y, beta: _beta_slopes(m, v, y, 0),
            "These are the slopes of the plain NLL. Multiply both by the weight.",
        ),
        Mistake(
            lambda m, v, y, beta: _beta_slopes(m, v, y, beta) / [np.ones_like(v), np.exp(v)],
            "That is what comes out when your second slope is for the variance. The network's "
            "output is its logarithm: use the chain rule.",
        ),
        Mistake(
            lambda m, v, y, b: [_beta_slopes(m, v, y, b)[0], _beta_slopes(m, v, y, 0)[1]],
            "That is what comes out when only the mean's slope has the weight. It multiplies the "
            "whole loss.",
        ),
        Mistake(
            lambda m, v, y, beta: _beta_slopes(m, v, y, -beta),
            "That is what comes out when you divide by the weight, so noisy examples count even "
            "less than before.",
        ),
    ),
    hints=(
        "Start with beta = 0, and remember that the slope of exp(-v) is -exp(-v).",
        "Check yourself: nudge v by 1e-6, and see how much the unweighted loss changes.",
        "With e = y - mean the plain slopes are -e exp(-v) and (1 - e² exp(-v)) / 2.",
    ),
    praise="At beta = 1 the mean learns as under squared error, however noisy the region seems.",
)

ASSIGNMENT = Assignment(
    name="11_regression",
    title="Regression",
    tasks=(
        INTERVAL_SCORE,
        LOAVES_TO_BAKE,
        REPAIRED_MIXTURE_SD,
        STRETCHED_INTERVALS,
        CRPS_OF_DRAWS,
        BACKTEST_BIAS,
        BETA_NLL_SLOPES,
    ),
    written=(
        Written(
            name="grid_forecast_review",
            title="Review a forecast",
            rubric=(
                "Says that a random split of past days tests interpolation, and that days five "
                "years ahead are not exchangeable with it, so the guarantee does not apply.",
                "Says that coverage is marginal, so the coldest days may be covered far less.",
                "Proposes a split by time at the real horizon, with coverage or PIT checked "
                "separately on cold days.",
            ),
        ),
    ),
)

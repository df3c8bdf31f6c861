"""The tasks of lecture 07."""

from functools import partial

import numpy as np

import uqcourse as uq
from uqcourse import bayes
from uqcourse._internal.checks import Floats
from uqcourse.tasks import Assignment, Cases, Mistake, Task, Written, choice


def _draw_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([[0.0, 1.0, 2.0], [6.0, 1.0, 4.0]]), 4.0
    for shape in [(5, 5), (40, 7)]:
        yield rng.normal(size=shape), rng.uniform(0.2, 0.8)


def _measurement_sd(draws: Floats, noise: float) -> Floats:
    return np.sqrt(draws.var(axis=0) + noise**2)


MEASUREMENT_SD = Task(
    name="next_measurement_sd",
    title="The uncertainty of the next measurement",
    points=1,
    inputs=_draw_inputs,
    reference=_measurement_sd,
    mistakes=(
        Mistake(
            lambda draws, noise: draws.std(axis=0) + noise,
            "That is what comes out when you add the standard deviations. Independent errors "
            "partly cancel: variances add.",
        ),
        Mistake(
            lambda draws, noise: draws.std(axis=0),
            "That is the uncertainty about the function alone. A measurement also has noise.",
        ),
        Mistake(
            lambda draws, noise: _measurement_sd(draws.T, noise),
            "That is what comes out when you measure the spread across the inputs. The draws run "
            "down axis 0.",
        ),
        Mistake(
            lambda draws, noise: _measurement_sd(draws, noise) ** 2,
            "That is the variance. Take its square root.",
        ),
        Mistake(
            lambda draws, noise: _measurement_sd(draws, noise**0.5),
            "That is what comes out when `noise` is not squared. `noise` is a standard deviation. "
            "Square it before you add it to a variance.",
        ),
        Mistake(
            lambda draws, noise: np.sqrt(draws.var(axis=0, ddof=1) + noise**2),
            "That is what comes out when you divide by M - 1. Here the M draws are the whole "
            "distribution, so divide by M.",
        ),
        Mistake(
            lambda draws, noise: np.sqrt(draws.var(axis=0) / len(draws) + noise**2),
            "That is what comes out when you divide by the number of draws, which gives the error "
            "of their mean. More draws do not make the function better known: use their variance.",
        ),
        Mistake(
            lambda draws, noise: np.sqrt((draws**2).mean(axis=0) + noise**2),
            "That is what comes out when you measure the draws' distance from 0. Their spread is "
            "about their own mean.",
        ),
    ),
    hints=(
        "Variances add: total = aleatoric + epistemic.",
        "The epistemic variance is `draws.var(axis=0)`, and the aleatoric one is `noise**2`.",
    ),
    praise="More data shrink the first part only. This band never gets narrower than the noise.",
)

WILD_MEASUREMENT = choice(
    name="wild_measurement",
    title="Predict: the effect of one outlier",
    answer="a",
    explanations={
        "a": "With kernel and noise fixed, the variance depends on where you measured, never on "
        "what you found. A narrow band is no evidence that the model fits.",
        "b": "The mean is g y, and one entry of y has changed a great deal. The model has no "
        "notion of an outlier.",
        "c": "The band narrows when a measurement is added or its noise falls. Neither happened.",
        "d": "A person would trust the fit less. But look at the formula for the variance: where "
        "does y appear in it?",
    },
    hints=(
        "Write down the GP's mean and variance, and mark each place where y occurs.",
        "g is built from the inputs and the noise alone.",
    ),
)


def _covariance_inputs(rng: np.random.Generator) -> Cases:
    yield (np.array([[1.0, 0.8], [0.8, 1.0]]),)
    yield (np.diag([4.0, 9.0]),)
    for size in (3, 6):
        root = rng.normal(size=(size, size))
        yield (root @ root.T + np.eye(size),)


def _mean_field_sd(covariance: Floats) -> Floats:
    return np.linalg.inv(covariance).diagonal() ** -0.5


MEAN_FIELD_SD = Task(
    name="mean_field_sd",
    title="The standard deviations of mean-field VI",
    points=2,
    inputs=_covariance_inputs,
    reference=_mean_field_sd,
    mistakes=(
        Mistake(
            lambda covariance: np.sqrt(covariance.diagonal()),
            "These are the true standard deviations, which VI finds only without correlations. "
            "The formula needs the diagonal of the whole matrix's inverse, and `1 / covariance` "
            "is not that inverse.",
        ),
        Mistake(
            lambda covariance: _mean_field_sd(covariance) ** 2,
            "These are the variances. Take the square root.",
        ),
        Mistake(
            lambda covariance: 1 / _mean_field_sd(covariance),
            "That is the inverse of the answer. A larger A_jj gives a smaller sd.",
        ),
        Mistake(
            lambda covariance: _mean_field_sd(covariance) / np.sqrt(2),
            "That is what comes out when a factor is wrong. The derivative of A_jj d^2 / 2 is "
            "A_jj d.",
        ),
        Mistake(
            lambda covariance: covariance.diagonal() ** -0.5,
            "That is what comes out when you put the covariance where A belongs. A is its inverse.",
        ),
        Mistake(
            lambda covariance: np.linalg.cholesky(covariance).diagonal(),
            "That is what comes out when you use a Cholesky factor, which holds only the earlier "
            "weights fixed. Set the derivative in each d_j to zero.",
        ),
    ),
    hints=(
        "Each d_j has two terms of its own. Set their derivative to zero.",
        "A_jj d_j - 1 / d_j = 0, where `A = np.linalg.inv(covariance)`.",
    ),
    praise="That is each weight's sd with all the others held fixed: never more than its true sd.",
)


def _puck_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([1.0]), np.array([0.5]), 0.5, 1, np.array([0.1])
    yield np.array([0.0]), np.array([1.0]), 0.5, 2, np.array([0.9])
    yield np.array([0.0, 1.0]), np.array([2.0, 0.0]), 0.5, 2, np.array([0.9, 0.9])
    for step, leaps in [(0.7, 2), (0.5, 5)]:
        yield rng.uniform(-1.2, 1.2, 300), rng.uniform(-1.5, 1.5, 300), step, leaps, rng.random(300)


def _move(
    w: Floats,
    v: Floats,
    step: float,
    leaps: int,
    u: Floats,
    *,
    first_kick: float = 0.5,
    kinetic: float = 0.5,
    sign: int = 1,
) -> Floats:
    end, speed = w, v
    for _ in range(leaps):
        speed = speed - first_kick * step * end**3
        end = end + step * speed
        speed = speed - (1 - first_kick) * step * end**3
    rise = (end**4 - w**4) / 4 + kinetic * (speed**2 - v**2)
    return np.where(u < np.exp(-sign * rise), end, w)


def _repaired_move(w: Floats, v: Floats, step: float, leaps: int, u: Floats) -> Floats:
    return _move(w, v, step, leaps, u)


def _other_kicks(
    w: Floats,
    v: Floats,
    step: float,
    leaps: int,
    u: Floats,
    before: float,
    after: float,
    stale: bool = False,
) -> Floats:
    end, speed = w, v
    for _ in range(leaps):
        start, speed = end, speed - before * step * end**3
        end = end + step * speed
        speed = speed - after * step * (start if stale else end) ** 3
    return np.where(u < np.exp((w**4 - end**4) / 4 + (v**2 - speed**2) / 2), end, w)


REPAIRED_MOVE = Task(
    name="repaired_hmc_move",
    title="Bug hunt in a colleague's HMC",
    points=2,
    inputs=_puck_inputs,
    reference=_repaired_move,
    mistakes=(
        Mistake(
            partial(_move, first_kick=1, kinetic=0),
            "That is what comes out when both bugs are still there. The leapfrog step is not "
            "symmetric, since the velocity changes only before the position. And the decision to "
            "keep the move leaves out part of the energy.",
        ),
        Mistake(
            partial(_move, first_kick=1),
            "That is what comes out when the leapfrog step is not symmetric: run backwards, it "
            "would not retrace its path. When should the velocity change?",
        ),
        Mistake(
            partial(_move, kinetic=0),
            "That is what comes out when you reject moves that trade speed for height. Which "
            "energy does a ball conserve, if there is no friction?",
        ),
        Mistake(
            partial(_move, kinetic=1),
            "That is what comes out when the energy of motion lacks its half. It is v^2 / 2.",
        ),
        Mistake(
            partial(_move, sign=-1),
            "That is what comes out when the sign is reversed: a move that lowers the total "
            "energy is always kept.",
        ),
        Mistake(
            partial(_move, sign=0),
            "That is what comes out when you keep every move. If you wrote `new_w += ...`, that "
            "changed `w` as well, since both names hold one array, and there was nowhere to go "
            "back to.",
        ),
        Mistake(
            partial(_move, first_kick=0),
            "That is what comes out when the velocity now changes only after the position, which "
            "is not symmetric either. Which order reads the same backwards?",
        ),
        Mistake(
            partial(_move, first_kick=1, kinetic=1),
            "That is what comes out when the leapfrog step is still not symmetric, since the "
            "velocity changes only before the position. And what is the energy of motion at speed "
            "v?",
        ),
        Mistake(
            partial(_other_kicks, before=0.5, after=0),
            "That is what comes out when you update the velocity by only half a step. Where does "
            "the other half go?",
        ),
        Mistake(
            partial(_other_kicks, before=1, after=1),
            "That is what comes out when you update the velocity twice, by a whole step each "
            "time. How large should each update be?",
        ),
        Mistake(
            partial(_other_kicks, before=0.5, after=0.5, stale=True),
            "That is what comes out when your second update of the velocity uses the gradient at "
            "the old position. Where is the ball by then?",
        ),
    ),
    hints=(
        "With tiny steps, almost every move should be kept. Is it?",
        "Update the velocity by half a step, the position by a whole step, and then the "
        "velocity by half a step again.",
        "The rise is in U(w) + v**2 / 2, from the starting w and v to the final ones.",
    ),
    praise="Chains that share a bug agree with each other, so R-hat cannot find it. "
    "Test a sampler on a posterior that you know.",
)


def _biopsy_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([[0.0], [0.0], [9.0]]), 0.5, 1.0
    yield np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 2.0]]), 0.3, 2.0
    X = rng.choice(uq.datasets.breast_cancer()[0], 25, replace=False)
    yield (X - X.mean(axis=0)) / X.std(axis=0), 0.3, 8.0


def _noisy_kernel(X: Floats, noise: float, length: float) -> Floats:
    return bayes.rbf_kernel(X, X, length) + noise**2 * np.eye(len(X))


def _left_out(X: Floats, noise: float, length: float) -> Floats:
    # One over the inverse's diagonal is each measurement's variance given all the others.
    return np.sqrt(1 / np.linalg.inv(_noisy_kernel(X, noise, length)).diagonal() - noise**2)


LONELINESS = Task(
    name="left_out_sd",
    title="The most unusual biopsy",
    points=2,
    inputs=_biopsy_inputs,
    reference=_left_out,
    mistakes=(
        Mistake(
            lambda X, noise, length: bayes.gaussian_process(X, X[:, 0], X, noise, length).sd,
            "That is what comes out when each biopsy is still among the measurements, so its own "
            "sd is small. Leave it out.",
        ),
        Mistake(
            lambda X, noise, length: np.hypot(_left_out(X, noise, length), noise),
            "That includes the noise of a new measurement. We want the sd of the function.",
        ),
        Mistake(
            lambda X, noise, length: _left_out(X, noise, length) ** 2,
            "These are variances. Take the square root.",
        ),
        Mistake(
            lambda X, noise, length: _left_out(X, noise**0.5, length),
            "That is what comes out when `noise` is not squared. The kernel's diagonal gets the "
            "noise variance, `noise**2`.",
        ),
        Mistake(
            lambda X, noise, length: _left_out(X, noise, 1.0),
            "That is what comes out when your kernel has a length of 1, whatever `length` is. "
            "Pass it on.",
        ),
    ),
    hints=(
        "You were given no labels. Does the GP's variance need them?",
        "`np.delete(X, i, axis=0)` is every row but i, and `X[i : i + 1]` is row i as a table.",
    ),
    praise="You found unusual inputs without any labels. Lecture 15 uses this idea in a network.",
)


def _evidence_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([[0.0]]), np.array([2.0]), 0.5, 1.0
    yield np.array([[0.0], [1.0]]), np.array([1.0, -1.0]), 0.5, 1.0
    yield np.array([[0.0, 1.0], [1.0, 0.0], [1.0, 2.0]]), np.array([1.0, -1.0, 0.5]), 0.5, 1.0
    for n, noise in [(12, 0.3), (130, 0.02)]:  # the last determinant underflows
        X = rng.uniform(-2, 2, (n, 1))
        yield X, np.sin(2 * X[:, 0]) + rng.normal(0, noise, n), noise, rng.uniform(0.6, 1)


def _terms(X: Floats, y: Floats, noise: float, length: float) -> Floats:
    C = _noisy_kernel(X, noise, length)
    parts = y @ np.linalg.solve(C, y), np.linalg.slogdet(C)[1], len(y) * np.log(2 * np.pi)
    return -np.array(parts) / 2


def _evidence(X: Floats, y: Floats, noise: float, length: float) -> float:
    return float(_terms(X, y, noise, length).sum())


def _underflowing(X: Floats, y: Floats, noise: float, length: float, guard: float = 0.0) -> float:
    misfit, volume, constant = _terms(X, y, noise, length)
    return float(misfit - np.log(np.exp(-2 * volume) + guard) / 2 + constant)


def _noise_sized_by_features(X: Floats, y: Floats, noise: float, length: float) -> float:
    if X.size != len(y):
        raise ValueError("the shapes do not match")
    return _evidence(X, y, noise, length)


LOG_EVIDENCE = Task(
    name="gp_log_evidence",
    title="Choose the prior by the marginal likelihood",
    points=3,
    inputs=_evidence_inputs,
    reference=_evidence,
    mistakes=(
        Mistake(
            _underflowing,
            "That is what comes out when a determinant of many small factors rounds to 0. Get its "
            "logarithm without ever forming it.",
        ),
        Mistake(
            lambda X, y, noise, length: _evidence(X, y, noise**0.5, length),
            "That is what comes out when `noise` is not squared. C is a covariance, so its "
            "diagonal gets `noise**2`.",
        ),
        Mistake(
            lambda *case: _terms(*case) @ [1, 0.5, 1],
            "That is what comes out when the determinant's term is half what it should be. With a "
            "Cholesky factor L, log det C is twice the sum of the logs of L's diagonal.",
        ),
        Mistake(
            lambda *case: _terms(*case) @ [1, 1, 0],
            "That is what comes out when the last term, with log 2π, is missing.",
        ),
        Mistake(lambda *case: -_evidence(*case), "That is minus the log evidence."),
        Mistake(
            lambda X, y, noise, length: _terms(X, y, noise, length) @ [1, 1, X.shape[1]],
            "That is what comes out when N counts every entry of X. N is the number of "
            "measurements, `len(y)`. `X.size` counts every feature too.",
        ),
        Mistake(
            _noise_sized_by_features,
            "That is what comes out when the size of the noise term comes from the features. Here "
            "each row of X has two features. C is still N by N, where N is `len(y)`.",
        ),
        *(
            Mistake(
                partial(_underflowing, guard=guard),
                f"That is what comes out when the determinant rounds to 0, and {guard:g} takes "
                "its place. Can you get its logarithm without forming it?",
            )
            for guard in (1e-300, 1e-12, 1e-10)
        ),
        Mistake(
            lambda X, y, noise, length: _terms(X, y, noise, length) @ [1, 1, 1 / len(y)],
            "That is what comes out when you count the term with log 2π once. Each measurement "
            "brings one.",
        ),
        Mistake(
            lambda X, y, noise, length: _evidence(X, y, noise, 1.0),
            "That is what comes out when your kernel has a length of 1, whatever `length` is. "
            "Pass it on.",
        ),
    ),
    hints=(
        "Each y is a function value plus independent noise, and their covariances add.",
        "`C = bayes.rbf_kernel(X, X, length) + noise**2 * np.eye(len(y))`.",
        "Use `np.linalg.solve(C, y)` and `np.linalg.slogdet(C)`.",
    ),
    praise="The first term rewards a good fit and the second penalises flexibility, so this needs "
    "no validation set.",
)

ASSIGNMENT = Assignment(
    name="07_bayesian_networks",
    title="Bayesian neural networks",
    tasks=(
        MEASUREMENT_SD,
        WILD_MEASUREMENT,
        MEAN_FIELD_SD,
        REPAIRED_MOVE,
        LONELINESS,
        LOG_EVIDENCE,
    ),
    written=(
        Written(
            name="gold_standard_review",
            title="Review a safety claim",
            rubric=(
                "Says that the share of kept moves does not show convergence, and asks for "
                "several chains with R-hat and effective draws on the predictions.",
                "Says that even the exact posterior is only as good as its prior, and that a "
                "ReLU network continues in straight lines, with a spread that the prior sets.",
                "Proposes a concrete test or remedy: holding out the highest loads, comparing "
                "priors, or a model such as a Gaussian process, whose band widens away from "
                "the data.",
            ),
        ),
    ),
)

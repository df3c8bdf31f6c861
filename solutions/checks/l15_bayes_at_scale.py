"""The tasks of lecture 15. Each function imports torch itself, so the module loads without it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tensors import Module, Tensor, filled, normal
from uqcourse.tasks import Assignment, Cases, Mistake, Task, Written, choice


def _kl_inputs(rng: np.random.Generator) -> Cases:
    import torch

    yield torch.tensor([1.0, 0.0]), torch.tensor([0.5, 2.0]), 2.0
    for n_weights, prior_sd in [(3, 0.5), (12, 1.5)]:
        yield normal(rng, n_weights), (0.5 * normal(rng, n_weights)).exp(), prior_sd


def _kl(mean: Tensor, sd: Tensor, prior_sd: float) -> Tensor:
    return ((prior_sd / sd).log() + (sd**2 + mean**2) / (2 * prior_sd**2) - 0.5).sum()


def _kl_from_prior(mean: Tensor, sd: Tensor, prior_sd: float) -> Tensor:
    return ((sd / prior_sd).log() + (prior_sd**2 + mean**2) / (2 * sd**2) - 0.5).sum()


KL_TO_PRIOR = Task(
    name="kl_to_prior",
    title="The KL divergence from the prior",
    points=1,
    inputs=_kl_inputs,
    reference=_kl,
    tolerance=1e-4,
    mistakes=(
        Mistake(_kl_from_prior, "That is KL(prior ‖ q). In the ELBO the average is over q."),
        Mistake(
            lambda mean, sd, prior_sd: _kl(mean, sd, prior_sd) / len(mean),
            "That is what comes out when you average over the weights. Independent weights' "
            "divergences add up.",
        ),
        Mistake(
            lambda mean, sd, prior_sd: _kl(mean, sd, prior_sd) + len(mean) / 2,
            "That is what comes out when the -1/2 for each weight is missing. If q is the "
            "prior, the KL must be 0.",
        ),
        Mistake(
            lambda mean, sd, prior_sd: _kl(0 * mean, sd, prior_sd),
            "That is what comes out when the means are left out. Under q, the mean of w² is sd² + "
            "mean².",
        ),
        Mistake(
            lambda mean, sd, prior_sd: _kl(mean, sd, 1.0),
            "That is the KL to a prior with sd 1, whatever `prior_sd` is.",
        ),
        Mistake(
            lambda mean, sd, s: _kl(mean, sd, s) - (s / sd).log().sum() / 2,
            "That is what comes out when your logarithm's term is half what it should be. A half "
            "belongs with the log of a ratio of variances, not of standard deviations.",
        ),
        Mistake(
            lambda mean, sd, s: _kl(mean, sd, s) - 2 * (s / sd).log().sum(),
            "That is what comes out when the logarithm's term has the wrong sign. As q shrinks to "
            "a point, should the KL rise or fall?",
        ),
        Mistake(
            lambda mean, sd, s: _kl(mean, sd, s) - (sd**2).sum() / (2 * s**2),
            "That is what comes out when you take the prior's density at the mean alone. What is "
            "the average of w² under q?",
        ),
        Mistake(
            lambda mean, sd, s: _kl(mean, sd, s) + (len(mean) - 1) / 2,
            "That is what comes out when you subtract one half once. Each weight brings its own.",
        ),
        Mistake(
            lambda mean, sd, s: _kl(mean, sd.sqrt(), s**0.5),
            "That is what comes out when you treat `sd` and `prior_sd` as variances. They are "
            "standard deviations.",
        ),
    ),
    hints=(
        "Average log q(w) - log prior(w) for one weight. Under q, (w - mean)² averages sd².",
        "One weight gives log(prior_sd / sd) + (sd² + mean²) / (2 prior_sd²) - 1/2.",
    ),
    praise="Its term in mean² is weight decay, and its term in log sd is what keeps q spread out.",
)


def _elbo_inputs(rng: np.random.Generator) -> Cases:
    import torch

    for draws, rows, n_rows in [(2, 3, 30), (4, 6, 6), (5, 8, 200)]:
        sd = (0.5 * normal(rng, 2)).exp()
        labels = torch.tensor(rng.permutation(rows) % 2).float()
        yield normal(rng, 2), sd, normal(rng, draws, 2), normal(rng, rows, 2), labels, n_rows


def _log_likelihoods(weights: Tensor, X: Tensor, y: Tensor) -> Tensor:
    from torch.nn.functional import logsigmoid

    logits = weights @ X.T
    return y * logsigmoid(logits) + (1 - y) * logsigmoid(-logits)


def _elbo(mean: Tensor, sd: Tensor, e: Tensor, X: Tensor, y: Tensor, n_rows: int) -> Tensor:
    return n_rows * _log_likelihoods(mean + sd * e, X, y).mean() - _kl(mean, sd, 1.0)


def _squashed_elbo(mean: Tensor, sd: Tensor, e: Tensor, X: Tensor, y: Tensor, n: int) -> Tensor:
    from torch.nn.functional import binary_cross_entropy_with_logits

    probs = ((mean + sd * e) @ X.T).sigmoid()
    return -n * binary_cross_entropy_with_logits(probs, y.expand_as(probs)) - _kl(mean, sd, 1.0)


def _reweighted(
    elbo: Callable[..., Tensor], weight: Callable[[int, int, int], float], *case: Any
) -> Tensor:
    """`weight(draws, batch, n_rows)` multiplies the mean log-likelihood."""
    mean, sd, e, X, y, n_rows = case
    return elbo(mean, sd, e, X, y, weight(len(e), len(y), n_rows))


WRONG_WEIGHTS: dict[str, Callable[[int, int, int], float]] = {
    "And the batch represents all `n_rows` examples.": lambda draws, batch, n: batch,
    "And the loss is already a mean over the batch.": lambda draws, batch, n: n / batch,
    "And the draws should be averaged, not added.": lambda draws, batch, n: n * draws,
    "And a plain sum counts every draw, but only this batch.": lambda draws, batch, n: (
        draws * batch
    ),
}


REPAIRED_ELBO = Task(
    name="repaired_elbo",
    title="Bug hunt in a colleague's ELBO",
    points=2,
    inputs=_elbo_inputs,
    reference=_elbo,
    tolerance=1e-4,
    mistakes=(
        Mistake(
            lambda mean, sd, e, X, y, n_rows: _squashed_elbo(mean, sd, e, X, y, 1),
            "That is what comes out when both bugs are still there. What does this loss function "
            "take as its input? And how many examples count against the KL term?",
        ),
        Mistake(
            _squashed_elbo,
            "That is what comes out when the sigmoid is applied twice: a loss `with_logits` "
            "applies it itself.",
        ),
        Mistake(
            lambda mean, sd, e, X, y, n_rows: _elbo(mean, sd, e, X, y, 1),
            "That is what comes out when the mean over examples is used, so that the KL term "
            "dominates. The likelihood is a sum over all `n_rows`.",
        ),
        Mistake(
            lambda mean, sd, e, X, y, n_rows: _elbo(mean, sd, e, X, y, len(y)),
            "That is what comes out when you sum over this batch, but it represents all `n_rows` "
            "examples.",
        ),
        Mistake(
            lambda mean, sd, e, X, y, n_rows: _elbo(mean, sd, e, X, y, n_rows * len(e)),
            "That is what comes out when you sum over the draws too. They estimate an average, so "
            "take their mean.",
        ),
        Mistake(
            lambda mean, sd, e, X, y, n: _elbo(mean, sd, e, X, y, n) / n,
            "That is the ELBO divided by `n_rows`. It has the same optimum, but is no longer a "
            "bound on the log evidence: return the total.",
        ),
        *(
            Mistake(
                partial(_reweighted, _squashed_elbo, weight),
                f"That is what comes out with two mistakes. The sigmoid is applied twice. {why}",
            )
            for why, weight in WRONG_WEIGHTS.items()
        ),
        Mistake(
            partial(_reweighted, _elbo, lambda draws, batch, n: n / batch),
            "That is what comes out when you scale by `n_rows` over the batch's size, which suits "
            "a sum over the batch. This loss already takes the mean.",
        ),
        Mistake(
            partial(_reweighted, _elbo, lambda draws, batch, n: draws * batch),
            "That is what comes out when you add up every draw and every example of the batch. "
            "The draws should be averaged, and the batch represents all `n_rows` examples.",
        ),
        Mistake(
            lambda mean, sd, e, X, y, n: n * _elbo(mean, sd, e, X, y, 1),
            "That is what comes out when you multiply the KL term by `n_rows` too. The prior "
            "counts once, however many examples there are.",
        ),
        Mistake(
            lambda mean, sd, e, X, y, n: _elbo(mean, sd, e, X, y, n) * len(y) / n,
            "That is this batch's share of the ELBO. Return the estimate for the whole training "
            "set.",
        ),
        Mistake(
            lambda mean, sd, e, X, y, n: _elbo(mean, sd, e, X, y, n) + 2 * _kl(mean, sd, 1.0),
            "That is what comes out when you add the KL term, which rewards leaving the prior. "
            "Its sign was right.",
        ),
    ),
    hints=(
        "With more data the posterior should narrow. Where does `n_rows` enter the function?",
        "Give the loss the logits themselves, and multiply its mean by `n_rows`.",
    ),
    praise="With the wrong weight on the data, VI fits the posterior of some other data set.",
)


def _diagonal_inputs(rng: np.random.Generator) -> Cases:
    import torch

    yield torch.tensor([[2.0, 0.5], [4.0, 0.0]]), torch.zeros(2, 3), 2.0
    for rows, prior_sd in [(6, 0.7), (40, 3.0)]:
        yield normal(rng, rows, 4), 2 * normal(rng, rows, 3), prior_sd


def _diagonal_sd(features: Tensor, logits: Tensor, prior_sd: float) -> Tensor:
    p = logits.softmax(dim=1)
    return ((p * (1 - p)).T @ features**2 + 1 / prior_sd**2) ** -0.5


def _summed_separately(features: Tensor, logits: Tensor, prior_sd: float) -> Tensor:
    p = logits.softmax(dim=1)
    return ((p * (1 - p)).sum(dim=0).outer((features**2).sum(dim=0)) + 1 / prior_sd**2) ** -0.5


DIAGONAL_LAPLACE_SD = Task(
    name="diagonal_laplace_sd",
    title="Laplace for a thousand classes",
    points=2,
    inputs=_diagonal_inputs,
    reference=_diagonal_sd,
    tolerance=1e-4,
    mistakes=(
        Mistake(
            lambda h, z, s: _diagonal_sd(h, z, s) ** 2,
            "These are variances. Take their square root.",
        ),
        Mistake(
            lambda h, z, s: _diagonal_sd(h, z, s) ** -2,
            "That is the curvature. A sharply curved loss means a small sd: 1 / sqrt(curvature).",
        ),
        Mistake(
            lambda h, z, s: _diagonal_sd(h / len(h) ** 0.5, z, s),
            "That is what comes out when you average over the examples. Each one adds "
            "information, so their curvatures add up.",
        ),
        Mistake(
            lambda h, z, s: (z.softmax(dim=1).T @ h**2 + 1 / s**2) ** -0.5,
            "That is what comes out when you have p where the formula has p - p². A certain "
            "prediction adds no curvature.",
        ),
        Mistake(
            lambda h, z, s: _diagonal_sd(h, z, 1 / s),
            "That is what comes out when you add the prior's variance. A wide prior adds little "
            "certainty: 1 / prior_sd².",
        ),
        Mistake(
            lambda h, z, s: _diagonal_sd(h, z.softmax(dim=1), s),
            "That is what comes out when the softmax is applied twice, so every prediction looks "
            "unsure.",
        ),
        Mistake(
            lambda h, z, s: _diagonal_sd(h, z, np.inf),
            "That is what comes out when the prior is missing. It adds curvature too. Without it, "
            "a weight that no example uses would have an infinite sd.",
        ),
        Mistake(
            lambda h, z, s: _diagonal_sd(h, z, s**0.5),
            "That is what comes out when you add 1 / prior_sd. A Gaussian's curvature is one over "
            "its variance.",
        ),
        Mistake(
            lambda h, z, s: _diagonal_sd(h, z, s / len(h) ** 0.5),
            "That is what comes out when you add the prior's curvature once for each example. "
            "There is only one prior.",
        ),
        Mistake(
            lambda h, z, s: ((z.sigmoid() * (-z).sigmoid()).T @ h**2 + 1 / s**2) ** -0.5,
            "That is what comes out when you take each logit's sigmoid. The classes compete, so "
            "their probabilities come from a softmax.",
        ),
        Mistake(
            _summed_separately,
            "That is what comes out when you add up the rows of the two factors separately. Each "
            "example's features go with its own probabilities.",
        ),
    ),
    hints=(
        "On the diagonal k = l, and the two features are the same one.",
        "The curvature of weight (k, j) is the sum over examples of p_k (1 - p_k) h_j², plus "
        "the prior's. One matrix product gives all of them.",
    ),
    praise="Like mean-field VI, this ignores correlations, so each sd tends to be too small.",
)


def _average_inputs(rng: np.random.Generator) -> Cases:
    from torch import nn

    for n_nets, rows in [(2, 8), (3, 20), (4, 12)]:
        nets = [
            filled(nn.Sequential(nn.Linear(3, 5), nn.BatchNorm1d(5), nn.Linear(5, 2)), rng).eval()
            for _ in range(n_nets)
        ]
        yield nets, normal(rng, rows, 3), 1 + normal(rng, 3, 3)


def _averaged(nets: list[Module]) -> Module:
    states = [net.state_dict() for net in nets]
    nets[0].load_state_dict({name: sum(s[name] for s in states) / len(nets) for name in states[0]})
    return nets[0]


def _refreshed(net: Module, train_inputs: Tensor, momentum: float = 1.0) -> Module:
    net[1].momentum = momentum
    net.train()(train_inputs)
    return net.eval()


def _averaged_logits(
    nets: list[Module], train_inputs: Tensor, inputs: Tensor, momentum: float = 1.0
) -> Tensor:
    return _refreshed(_averaged(nets), train_inputs, momentum)(inputs)


def _after_one_small_step(nets: list[Module], train_inputs: Tensor, inputs: Tensor) -> Tensor:
    net = _averaged(nets)
    net[1].reset_running_stats()
    return _refreshed(net, train_inputs, 0.1)(inputs)


def _parameters_averaged(nets: list[Module]) -> Module:
    statistics = {name: values.clone() for name, values in nets[0].named_buffers()}
    net = _averaged(nets)
    net.load_state_dict(statistics, strict=False)
    return net


AVERAGED_NET_LOGITS = Task(
    name="averaged_net_logits",
    title="One network from many snapshots",
    points=2,
    inputs=_average_inputs,
    reference=_averaged_logits,
    tolerance=1e-3,
    seconds=30,
    mistakes=(
        Mistake(
            lambda nets, train_inputs, inputs: _averaged(nets)(inputs),
            "That is what comes out when you average BatchNorm's statistics too. The averaged "
            "weights give other activations, so their statistics have to be measured again.",
        ),
        Mistake(
            lambda nets, train_inputs, inputs: _averaged(nets).train()(inputs),
            "That is what comes out when the network is in train mode when it predicts, so "
            "BatchNorm uses the statistics of `inputs`. Call `eval()` after you have measured "
            "them.",
        ),
        Mistake(
            partial(_averaged_logits, momentum=0.1),
            "That is what comes out when one pass in train mode is used, which moves the "
            "statistics only a tenth of the way. `update_bn` replaces them.",
        ),
        Mistake(
            _after_one_small_step,
            "That is what comes out when the statistics are reset, and one pass then moves them "
            "only a tenth of the way. Set the layer's `momentum` to None for it, or use "
            "`update_bn`.",
        ),
        Mistake(
            lambda nets, train_inputs, inputs: sum(net(inputs) for net in nets) / len(nets),
            "That averages the outputs, as an ensemble does, and needs every network at every "
            "prediction. Average the weights.",
        ),
        Mistake(
            lambda nets, train_inputs, inputs: _averaged_logits(nets, inputs, inputs),
            "That is what comes out when you measure the statistics on `inputs`. They come from "
            "`train_inputs`.",
        ),
        Mistake(
            lambda nets, train_inputs, inputs: _parameters_averaged(nets)(inputs),
            "That is what comes out when the weights are averaged, but BatchNorm still has the "
            "first snapshot's statistics. In which mode does a pass update them?",
        ),
        Mistake(
            lambda nets, train, inputs: _refreshed(_parameters_averaged(nets), train, 0.1)(inputs),
            "That is what comes out when BatchNorm's statistics are still nine tenths those of "
            "the first snapshot. One ordinary pass changes them only a little, and they must be "
            "replaced.",
        ),
        Mistake(
            lambda nets, train_inputs, inputs: _averaged_logits(nets[:1], train_inputs, inputs),
            "Those are the first snapshot's weights. Do the averages reach the network? "
            "Assigning to a loop variable, or to a `state_dict()` entry, does not change it.",
        ),
        Mistake(
            lambda nets, train_inputs, inputs: _averaged_logits(nets[-1:], train_inputs, inputs),
            "Those are the last snapshot's weights. Does each snapshot overwrite the one before?",
        ),
        Mistake(
            lambda *case: _averaged_logits(*case).softmax(dim=1),
            "These are the right network's probabilities. Return its logits.",
        ),
    ),
    hints=(
        "There are three steps: average the parameters, measure the statistics, and predict.",
        "`torch.nn.utils.parameters_to_vector` and `vector_to_parameters` do the first. "
        "`torch.optim.swa_utils.update_bn` takes a list of batches, and then the network.",
    ),
    praise="This is SWAG's mean. It costs one pass, and is the baseline that SWAG has to beat.",
)


def _evidence_inputs(rng: np.random.Generator) -> Cases:
    import torch

    for rows, width, n_classes, prior_sd in [(6, 2, 2, 2.0), (40, 3, 4, 0.5), (300, 40, 5, 0.1)]:
        h, labels = (
            normal(rng, rows, width).double(),
            torch.tensor(rng.permutation(rows) % n_classes),
        )
        weights = torch.zeros(n_classes, width).double()
        for _ in range(10):  # Newton's method, to the posterior's peak
            residuals = (h @ weights.T).softmax(dim=1) - torch.eye(n_classes)[labels]
            slope = (residuals.T @ h + weights / prior_sd**2).flatten()
            weights -= _curvature(h, weights, prior_sd).inverse().mv(slope).reshape(weights.shape)
        yield h, labels, weights, prior_sd


def _curvature(features: Tensor, weights: Tensor, prior_sd: float) -> Tensor:
    import torch

    p = (features @ weights.T).softmax(dim=1)
    spread = p.diag_embed() - p[:, :, None] * p[:, None, :]
    blocks = torch.einsum("nkl,ni,nj->kilj", spread, features, features)
    return blocks.reshape(weights.numel(), -1) + torch.eye(weights.numel()).double() / prior_sd**2


def _fit(features: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    return (features @ weights.T).log_softmax(dim=1)[range(len(labels)), labels].sum()


def _log_evidence(features: Tensor, labels: Tensor, weights: Tensor, prior_sd: float) -> Tensor:
    narrowing = (prior_sd**2 * _curvature(features, weights, prior_sd)).logdet()
    return _fit(features, labels, weights) - (weights**2).sum() / (2 * prior_sd**2) - narrowing / 2


def _with_other_log_det(h: Tensor, y: Tensor, w: Tensor, s: float, log_det: Tensor) -> Tensor:
    return _log_evidence(h, y, w, s) + (_curvature(h, w, s).logdet() - log_det) / 2


def _with_mean_curvature(h: Tensor, y: Tensor, w: Tensor, s: float) -> Tensor:
    # The data's curvature divided by N, beside the prior's in full.
    curvature = _curvature(h, w, s / len(y) ** 0.5) / len(y)
    return _with_other_log_det(h, y, w, s, curvature.logdet())


LAPLACE_LOG_EVIDENCE = Task(
    name="laplace_log_evidence",
    title="Choose the prior without validation data",
    points=3,
    inputs=_evidence_inputs,
    reference=_log_evidence,
    seconds=30,
    mistakes=(
        Mistake(
            lambda h, y, w, s: _log_evidence(h, y, w, s) + w.numel() * np.log(2 * np.pi * s**2) / 2,
            "That is what comes out when the log prior lacks its normalising constant. Use the "
            "whole log density of a Gaussian for each weight.",
        ),
        Mistake(
            lambda h, y, w, s: _with_mean_curvature(h, y, w, s) - _fit(h, y, w) * (1 - 1 / len(y)),
            "That is what comes out when the energy holds the mean loss, which is the default of "
            "`F.cross_entropy`. The log-likelihood is a sum over the examples.",
        ),
        Mistake(
            lambda h, y, w, s: _log_evidence(h, y, w, s) + w.numel() * np.log(s),
            "That is what comes out when the prior's density is not normalised. The prior's "
            "density has a factor 1 / prior_sd for each weight. Without it, a wider prior would "
            "cost nothing.",
        ),
        Mistake(
            lambda h, y, w, s: _log_evidence(h, y, w, s) + w.numel() * np.log(2 * np.pi) / 2,
            "That is what comes out when the prior's term in 2π is missing. The prior's density "
            "has a factor 1 / sqrt(2π) for each weight, which cancels the formula's term in 2π.",
        ),
        Mistake(
            lambda h, y, w, s: _with_other_log_det(
                h, y, w, s, _curvature(h, w, s).diag().log().sum()
            ),
            "That is what comes out when you use only the Hessian's diagonal. The weights are "
            "correlated: take all of it.",
        ),
        Mistake(
            lambda h, y, w, s: _with_other_log_det(h, y, w, s, _curvature(h, w, s).det().log()),
            "That is what comes out when the determinant overflows. `torch.logdet` never forms it.",
        ),
        Mistake(
            lambda h, y, w, s: _log_evidence(h, y, w, s) - _fit(h, y, w) * (1 - 1 / len(y)),
            "That is what comes out when the log-likelihood is a mean. It should be a "
            'sum over the examples: pass `reduction="sum"`.',
        ),
        Mistake(
            lambda h, y, w, s: _log_evidence(h, y, w, s) - w.numel() * np.log(2 * np.pi) / 2,
            "That is what comes out when the formula's own term in 2π is missing.",
        ),
        Mistake(
            lambda h, y, w, s: _log_evidence(h, y, w, s) + (w**2).sum() / (2 * s**2),
            "That is what comes out when the prior's term does not depend on the weights. Take "
            "the prior's density at the peak.",
        ),
        Mistake(
            lambda h, y, w, s: _log_evidence(h, y, w, s) - 2 * _fit(h, y, w),
            "That is what comes out when the cross-entropy is added. It is minus the "
            "log-likelihood.",
        ),
        Mistake(
            lambda h, y, w, s: _with_other_log_det(h, y, w, s, -_curvature(h, w, s).logdet()),
            "That is what comes out when the determinant's term has the wrong sign, or you use "
            "the covariance for H. A sharper peak holds less probability.",
        ),
        Mistake(
            lambda h, y, w, s: _with_other_log_det(h, y, w, s, 2 * _curvature(h, w, s).logdet()),
            "That is what comes out when the determinant's term lacks its factor of one half.",
        ),
        Mistake(
            lambda h, y, w, s: _with_other_log_det(h, y, w, s, _curvature(h, w, s).logdet() / 2),
            "That is what comes out when the determinant's term is half what it should be. A "
            "Cholesky factor's determinant is only the square root of H's.",
        ),
        Mistake(
            _with_mean_curvature,
            "That is what comes out when your Hessian comes from the mean loss over the examples. "
            "In the energy, their losses add up.",
        ),
        Mistake(
            lambda h, y, w, s: (
                _log_evidence(h, y, w, s) + (w.shape[1] - w.numel()) * np.log(2 * np.pi) / 2
            ),
            "That is what comes out when you take P to be the number of features. Every class has "
            "weights of its own.",
        ),
    ),
    hints=(
        "Write the energy U as a function of the flattened weights: minus the log-likelihood, "
        "minus the log of the prior's density, constants included.",
        "`Normal(0, prior_sd).log_prob` has those constants, and "
        "`torch.autograd.functional.hessian(U, weights.flatten())` gives H.",
    ),
    praise="The evidence penalises a prior that spreads over many weights which the data then rule "
    "out.",
)

SWAPPED_UNITS = choice(
    name="swapped_units",
    title="Predict: VI on a posterior with several peaks",
    answer="d",
    explanations={
        "a": "That is what KL(posterior ‖ q) would ask for. VI averages over q, and draws from "
        "between the peaks fit badly.",
        "b": "It does settle on one peak. But what does the other peak predict?",
        "c": "The ELBO equals the log evidence only if q is the whole posterior, and q has just "
        "half of it.",
        "d": "Half of the posterior is missed, so the KL is log 2, and yet no prediction changes. "
        "What matters is whether missed weights compute other functions.",
    },
    hints=(
        "The lecture's figure of two peaks shows where q goes. Do our two peaks give "
        "different functions?",
        "On its peak, q is twice the posterior, so log q - log p is log 2 at every draw.",
    ),
)

ASSIGNMENT = Assignment(
    name="15_bayes_at_scale",
    title="Bayes at scale",
    needs=("torch",),
    tasks=(
        KL_TO_PRIOR,
        SWAPPED_UNITS,
        REPAIRED_ELBO,
        DIAGONAL_LAPLACE_SD,
        AVERAGED_NET_LOGITS,
        LAPLACE_LOG_EVIDENCE,
    ),
    written=(
        Written(
            name="bayesian_paper_review",
            title="Review a Bayesian method",
            rubric=(
                "Asks for the single network with a temperature as the baseline, and for a "
                "temperature on the new method too.",
                "Asks for an ensemble, or a longer or shorter training, at the same cost in "
                "training and in passes, over several seeds.",
                "Says that clean NLL shows nothing about unfamiliar inputs or about matching the "
                "posterior, and names a test that would.",
            ),
        ),
    ),
)

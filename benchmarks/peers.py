"""The same jobs in other libraries, and in plain numpy where no library has them."""

from itertools import pairwise
from typing import Any

import numpy as np
import relplot.metrics
import scipy
import torch
from inputs import Array
from probmetrics.calibrators import get_calibrator
from probmetrics.distributions import CategoricalLogits
from scipy.optimize.elementwise import find_root
from sklearn.covariance import EmpiricalCovariance
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.metrics import roc_curve
from sklearn.neighbors import NearestNeighbors
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import normalize
from torch import from_numpy
from torch.nn.functional import cross_entropy
from torchmetrics.functional.classification import multiclass_calibration_error

from uqcourse import training


def lbfgs(start: Any, loss_at: Any, steps: int) -> Any:
    parameters = start.requires_grad_()
    optimiser = torch.optim.LBFGS([parameters], max_iter=steps, line_search_fn="strong_wolfe")

    def loss() -> Any:
        optimiser.zero_grad()
        value = loss_at(parameters)
        value.backward()
        return value

    optimiser.step(loss)
    return parameters.detach()


def torch_temperature(logits: Array, labels: Array) -> float:
    z, y = from_numpy(logits), from_numpy(labels)
    return lbfgs(torch.zeros(1), lambda log_t: cross_entropy(z / log_t.exp(), y), 50).exp().item()


def probmetrics_temperature(logits: Array, labels: Array) -> float:
    calibrator = get_calibrator("temp-scaling")
    calibrator.fit_torch(CategoricalLogits(from_numpy(logits)), from_numpy(labels))
    return float(1 / calibrator.invtemp_)


def torch_vector_line(logits: Array, labels: Array) -> Array:
    z, y = from_numpy(logits), from_numpy(labels)

    def nll(line: Any) -> Any:
        return cross_entropy(z * line[0] + line[1], y)

    start = torch.stack([torch.ones(z.shape[1]), torch.zeros(z.shape[1])])
    return lbfgs(start, nll, 200).numpy()


def torchmetrics_error(probs: Array, labels: Array, norm: str = "l1") -> Any:
    return multiclass_calibration_error(
        from_numpy(probs), from_numpy(labels), probs.shape[1], 15, norm
    )


def top_label(probs: Array, labels: Array) -> Any:
    return relplot.metrics.multiclass_logits_to_confidences(probs, labels, probs=True)


def classwise_ece(probs: Array, labels: Array) -> Any:
    return np.mean([relplot.metrics.binnedECE(p, labels == k, 15) for k, p in enumerate(probs.T)])


def resampled_eces(probs: Array, labels: Array, repeats: int) -> Array:
    confidence, rng = top_label(probs, labels)[0], np.random.default_rng(0)
    index = (confidence * 15).astype(int)
    gaps = [
        np.bincount(index, (rng.random(len(index)) < confidence) - confidence)
        for _ in range(repeats)
    ]
    return np.abs(gaps).sum(axis=1) / len(index)


def nll_interval(probs: Array, labels: Array) -> Any:
    return scipy.stats.ttest_1samp(
        -np.log(probs[np.arange(len(labels)), labels]), 0
    ).confidence_interval()


def mean_by(groups: Array, values: Array) -> Array:
    return np.bincount(groups, values) / np.bincount(groups)


def scipy_entropy(probs: Array) -> Array:
    return scipy.special.entr(probs).sum(axis=-1)


def scipy_decompose(member_probs: Array) -> Any:
    total = scipy_entropy(member_probs.mean(axis=0))
    aleatoric = scipy_entropy(member_probs).mean(axis=0)
    return total, aleatoric, total - aleatoric


def torch_entropy(probs: Any) -> Any:
    return -(probs * probs.clamp_min(1e-30).log()).sum(-1)


def entr(probs: Any) -> Any:
    return torch.special.entr(probs).sum(-1)


def torch_decompose(member_probs: Array, spread: Any = torch_entropy) -> Any:
    members = from_numpy(member_probs)
    total, aleatoric = spread(members.mean(0)), spread(members).mean(0)
    return total, aleatoric, total - aleatoric


def torch_margin(member_probs: Array) -> Any:
    first, second = from_numpy(member_probs).mean(0).topk(2).values.T
    return 1 - (first - second)


def running_risk(confidence: Array, correct: Array) -> Array:
    return np.cumsum(~correct[np.argsort(-confidence)]) / np.arange(1, len(correct) + 1)


def fpr95(scores: Array, familiar: Array) -> Any:
    false_rate, true_rate, _ = roc_curve(familiar, scores, drop_intermediate=False)
    return false_rate[np.searchsorted(true_rate, 0.95)]


def neighbours(features: Array, queries: Array) -> Array:
    search = NearestNeighbors(n_neighbors=10, algorithm="brute").fit(normalize(features))
    return -search.kneighbors(normalize(queries))[0][:, -1]


def bare_product(features: Array, queries: Array) -> None:
    known, new = features.astype(np.float64), queries.astype(np.float64)
    products = np.empty((500, len(known)))
    for start in range(0, len(new), 500):
        some = new[start : start + 500]
        np.matmul(some, known.T, out=products[: len(some)])


def mahalanobis(features: Array, labels: Array, queries: Array) -> Array:
    means = np.array([features[labels == k].mean(axis=0) for k in np.unique(labels)])
    whiten = np.linalg.cholesky(EmpiricalCovariance().fit(features - means[labels]).precision_)
    return -scipy.spatial.distance.cdist(queries @ whiten, means @ whiten).min(axis=1)


def shift_prior(probs: Array, old: Array, new: Array) -> Array:
    weighted = probs * (new / old)
    return weighted / weighted.sum(axis=1, keepdims=True)


def em_prior(probs: Array, old: Array) -> Array:
    new, likelihood = old, probs / old
    for _ in range(1000):
        new, last = new * ((1 / (likelihood @ new)) @ likelihood) / len(probs), new
        if np.abs(new - last).max() < 1e-8:
            break
    return new


def scikit_nets(X: Array, y: Array, hidden: tuple[int, ...], epochs: int) -> Array:
    settings = {"batch_size": training.BATCH_SIZE, "learning_rate_init": training.LEARNING_RATE}
    nets = [
        MLPClassifier(hidden, alpha=0, max_iter=epochs, n_iter_no_change=epochs, **settings)
        for _ in range(training.MEMBERS)
    ]
    return np.mean([net.fit(X, y).predict_proba(X) for net in nets], axis=0)


def scikit_regressors(X: Array, y: Array, epochs: int) -> list[Any]:
    settings = {"hidden_layer_sizes": training.HIDDEN, "batch_size": training.BATCH_SIZE}
    net = MLPRegressor(max_iter=epochs, n_iter_no_change=epochs, **settings)
    return [net.fit(X, y) for _ in range(training.MEMBERS)]


def torch_nets(X: Array, y: Array, hidden: tuple[int, ...], epochs: int) -> Array:
    inputs, labels, members = from_numpy(X), from_numpy(y), []
    for _ in range(training.MEMBERS):
        sizes = pairwise((X.shape[1], *hidden, int(y.max()) + 1))
        layers = [layer for size in sizes for layer in (torch.nn.Linear(*size), torch.nn.ReLU())]
        net = torch.nn.Sequential(*layers[:-1])
        optimiser = torch.optim.Adam(net.parameters(), training.LEARNING_RATE)
        for _ in range(epochs):
            for rows in torch.randperm(len(X)).split(training.BATCH_SIZE):
                optimiser.zero_grad()
                cross_entropy(net(inputs[rows]), labels[rows]).backward()
                optimiser.step()
        members.append(net(inputs).softmax(1).detach().numpy())
    return np.mean(members, axis=0)


def torch_predict(net: Any, X: Array) -> Any:
    values = from_numpy(X)
    for depth, (weights, biases) in enumerate(zip(net.weights, net.biases, strict=True)):
        values = (values.relu() if depth else values) @ from_numpy(weights) + from_numpy(biases)
    return values.softmax(-1).mean(0)


def torch_energy(model: Any, weights: Array) -> Any:
    w = from_numpy(weights).requires_grad_()
    first, second = (
        layer.unflatten(1, shape)
        for layer, shape in zip(w.split([60, 21], 1), [(3, 20), (21, 1)], strict=True)
    )
    hidden = (from_numpy(model.X) @ first[:, :-1] + first[:, -1:]).relu()
    f = (hidden @ second[:, :-1] + second[:, -1:])[..., 0]
    misfit = torch.nn.functional.softplus(f) - from_numpy(model.y) * f
    energy = misfit.sum(1) + (w / from_numpy(model.prior_sd)).square().sum(1) / 2
    return energy.detach(), torch.autograd.grad(energy.sum(), w)[0]


def gaussian_process(X: Array, y: Array, new: Array) -> Any:
    return (
        GaussianProcessRegressor(RBF(1.0), alpha=1.0, optimizer=None)
        .fit(X, y)
        .predict(new, return_cov=True)
    )


def mixture(means: Array, sds: Array) -> Any:
    members = torch.distributions.Normal(from_numpy(means).T, from_numpy(sds).T)
    shares = torch.distributions.Categorical(torch.ones(len(means)))
    return torch.distributions.MixtureSameFamily(shares, members)


def mixture_quantile(means: Array, sds: Array, level: float) -> Array:
    def excess(q: Array, row: Array) -> Array:
        return scipy.special.ndtr((q - means[:, row]) / sds[:, row]).mean(axis=0) - level

    return find_root(excess, (-20, 20), args=(np.arange(means.shape[1]),)).x


def crps(means: Array, sds: Array, y: Array) -> Any:
    def distance(mu: Array, sd: Array) -> Any:
        return np.mean(
            mu * scipy.special.erf(mu / sd / 2**0.5)
            + sd * (2 / np.pi) ** 0.5 * np.exp(-((mu / sd) ** 2) / 2)
        )

    return (
        distance(means - y, sds) - distance(means - means[:, None], np.hypot(sds, sds[:, None])) / 2
    )

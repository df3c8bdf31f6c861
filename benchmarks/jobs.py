"""Every public method as a row: its inputs, two sizes, our call and the peers' calls."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import netcal.metrics
import numpy as np
import peers
import relplot
import scipy
from inputs import Array, Size
from mapie_peer import mapie_online, mapie_sets
from sklearn import calibration, gaussian_process, isotonic, linear_model
from sklearn import metrics as sk
from sklearn.kernel_approximation import RBFSampler
from sklearn.preprocessing import LabelEncoder
from torch import from_numpy
from torchmetrics.functional.classification import binary_auroc, binary_roc

import uqcourse as uq
from uqcourse import (
    active,
    bayes,
    conformal,
    corruptions,
    language,
    metrics,
    ood,
    regression,
    selective,
)

Call = Callable[..., Any]


@dataclass(frozen=True)
class Job:
    name: str
    inputs: str  # attributes of `Inputs`, which every call takes in this order
    sizes: tuple[Size, Size]
    ours: Call
    peers: dict[str, Call] = field(default_factory=dict)
    # Each peer's result must be within this of ours. None where the two give different things.
    tolerance: float | None = None
    compared: Call = lambda result, *inputs: result  # what the tolerance applies to


def vector_line(logits: Array, labels: Array) -> tuple[Array, Array]:
    fitted = uq.VectorScaling().fit(logits, labels)
    return fitted.scale_, fitted.bias_


def line_nll(line: Array, logits: Array, labels: Array) -> float:
    return uq.nll(uq.softmax(line[0] * logits + line[1]), labels)


def nets(X: Array, y: Array, hidden: tuple[int, ...], epochs: int) -> Array:
    return uq.train_ensemble(X, y, hidden=hidden, epochs=epochs).predict_proba(X)


def training_job(
    name: str, inputs: str, rows: tuple[int, int], hidden: tuple[int, ...], epochs: int
) -> Job:
    def accuracy(train: Call) -> Call:
        return lambda X, y: uq.accuracy(train(X, y, hidden, epochs), y)

    others = {"scikit-learn": accuracy(peers.scikit_nets), "torch": accuracy(peers.torch_nets)}
    return Job(name, inputs, (Size(rows[0]), Size(rows[1])), accuracy(nets), others, 0.1)


def sets_job(method: str) -> Job:
    def in_halves(make_sets: Call) -> Call:
        return lambda p, y: make_sets(
            p[: len(y) // 2], y[: len(y) // 2], p[len(y) // 2 :], method=method
        )

    others = {"MAPIE": in_halves(mapie_sets)}
    return Job(f"conformal_sets, {method}", PROBS, TABLE, in_halves(uq.conformal_sets), others)


def label_pool(X: Array, y: Array) -> Any:
    train = partial(uq.train_ensemble, epochs=10, n_classes=2)
    return active.label_pool(X, y, train, active.bald, start=10, budget=20)


PROBS, LOGITS, SCORES = "probs labels", "logits labels", "confidence correct"
TABLE = Size(1_000, 10), Size(25_000, 200)
TALL = Size(1_000, 10), Size(600_000, 4)
COLUMN = Size(1_000), Size(400_000)
ENSEMBLE = Size(1_000, 10, 5), Size(25_000, 200, 5)
FEATURES = Size(1_000, 16), Size(15_000, 128)
MIXTURE = Size(1_000, members=5), Size(100_000, members=5)
KERNEL = Size(100, 8), Size(1_500, 8)
FEW = Size(100), Size(1_000)
SCIKIT = "scikit-learn"
SOFTMAXES = {
    "scipy": partial(scipy.special.softmax, axis=1),
    "torch": lambda z: from_numpy(z).softmax(1),
}
DECOMPOSERS = {
    "scipy": peers.scipy_decompose,
    "torch": peers.torch_decompose,
    "torch.special.entr": partial(peers.torch_decompose, spread=peers.entr),
}
ROTATE = partial(scipy.ndimage.rotate, angle=20, axes=(1, 2), reshape=False, order=1)

JOBS = [
    Job("softmax", "logits", TABLE, uq.softmax, SOFTMAXES, 1e-5),
    Job("softmax, float64", "logits64", TABLE, uq.softmax, SOFTMAXES, 1e-12),
    Job("top_label", PROBS, TABLE, uq.top_label, {"relplot": peers.top_label}, 0),
    Job("class_numbers", "names", COLUMN, partial(uq.class_numbers, class_names="abcdefghij"),
        {SCIKIT: LabelEncoder().fit_transform}, 0),
    Job("accuracy", PROBS, TABLE, uq.accuracy, {"numpy": lambda p, y: np.mean(p.argmax(1) == y)},
        0),
    Job("ece", PROBS, TALL, uq.ece,
        {"torchmetrics": peers.torchmetrics_error,
         "netcal": netcal.metrics.ECE(15).measure,
         "relplot": lambda p, y: relplot.metrics.binnedECE(*peers.top_label(p, y), 15)}, 0.02),
    Job("mce", PROBS, TALL, uq.mce,
        {"torchmetrics": partial(peers.torchmetrics_error, norm="max")}),
    Job("calibration_bins", SCORES, COLUMN, uq.calibration_bins,
        {SCIKIT: lambda p, y: calibration.calibration_curve(y, p, n_bins=15)}),
    Job("classwise_ece", PROBS, TABLE, uq.classwise_ece, {"relplot": peers.classwise_ece}, 0.02),
    Job("smooth_ece", SCORES, COLUMN, uq.smooth_ece, {"relplot": relplot.smECE}, 0.02),
    Job("gap_by_slice", f"{SCORES} groups", COLUMN, metrics.gap_by_slice,
        {"numpy": lambda p, y, g: (peers.mean_by(g, p - y), np.bincount(g, p * (1 - p)) ** 0.5)}),
    Job("nll", PROBS, TABLE, uq.nll,
        {SCIKIT: lambda p, y: sk.log_loss(y, p, labels=range(p.shape[1]))}, 0.1),
    Job("brier", PROBS, TABLE, uq.brier,
        {SCIKIT: lambda p, y: sk.brier_score_loss(y, p, labels=range(p.shape[1]))}, 1e-5),
    Job("calibration_test", PROBS, TABLE, uq.calibration_test,
        {"numpy": partial(peers.resampled_eces, repeats=999)}),
    Job("ece_noise_floor", PROBS, TABLE, lambda p, _: uq.ece_noise_floor(p),
        {"numpy": lambda p, y: peers.resampled_eces(p, y, 200).mean()}, 0.002),
    Job("interval", PROBS, TALL, partial(uq.interval, "nll"), {"scipy": peers.nll_interval}),
    Job("proportion_interval", "correct", COLUMN,
        lambda y: uq.proportion_interval(y.sum(), len(y))[1:],
        {"scipy": lambda y: scipy.stats.binomtest(y.sum(), len(y)).proportion_ci()}, 1e-9),

    Job("fit_temperature", LOGITS, TABLE, uq.fit_temperature,
        {SCIKIT: lambda z, y: 1 / calibration._TemperatureScaling().fit(z, y).beta_,
         "torch": peers.torch_temperature,
         "probmetrics": peers.probmetrics_temperature}, 0.01),
    Job("VectorScaling", LOGITS, TABLE, vector_line, {"torch": peers.torch_vector_line}, 1e-4,
        line_nll),
    Job("VectorScaling, biased", "biased_logits labels", TABLE, vector_line,
        {"torch": peers.torch_vector_line}, 1e-3, line_nll),
    Job("PlattScaling", "log_odds labels", COLUMN,
        lambda s, y: uq.PlattScaling().fit(s, y).curves_[0],
        {SCIKIT: lambda s, y: -np.array(calibration._sigmoid_calibration(s, y))}, 0.01),
    Job("IsotonicCalibration", "log_odds labels", COLUMN, uq.IsotonicCalibration().fit,
        {SCIKIT: isotonic.IsotonicRegression().fit}),

    Job("entropy", "probs", TABLE, uq.entropy,
        {"torch": lambda p: peers.torch_entropy(from_numpy(p)), "scipy": peers.scipy_entropy},
        1e-5),
    Job("decompose", "member_probs", ENSEMBLE, uq.decompose, DECOMPOSERS, 1e-5),
    Job("decompose, float64", "member_probs64", ENSEMBLE, uq.decompose, DECOMPOSERS, 1e-12),
    Job("decompose_variance", "member_probs", ENSEMBLE, uq.decompose_variance,
        {"torch": partial(peers.torch_decompose, spread=lambda p: 1 - (p * p).sum(-1))}, 1e-5),
    Job("active.margin", "member_probs", ENSEMBLE, active.margin, {"torch": peers.torch_margin},
        1e-5),
    Job("active.label_pool", "moons moon_labels", (Size(1_000), Size(20_000)), label_pool),

    Job("auroc", SCORES, COLUMN, uq.auroc,
        {"torchmetrics": lambda s, y: binary_auroc(from_numpy(s), from_numpy(y)),
         SCIKIT: lambda s, y: sk.roc_auc_score(y, s)}, 1e-5),
    Job("roc_curve", SCORES, COLUMN, selective.roc_curve,
        {"torchmetrics": lambda s, y: binary_roc(from_numpy(s), from_numpy(y).long())}),
    Job("risk_coverage", SCORES, COLUMN, uq.risk_coverage, {"numpy": peers.running_risk}),
    Job("aurc", SCORES, COLUMN, uq.aurc, {"numpy": lambda s, y: peers.running_risk(s, y).mean()},
        0.01),
    Job("risk_threshold", SCORES, COLUMN, partial(uq.risk_threshold, target_risk=0.1),
        {"numpy": peers.running_risk}),

    sets_job("lac"),
    sets_job("aps"),
    Job("conformal_quantile", "y", COLUMN, partial(uq.conformal_quantile, alpha=0.1),
        {"numpy": partial(np.quantile, q=0.9, method="higher")}, 0.05),
    Job("conformal_intervals", "y", COLUMN, lambda y: conformal.conformal_intervals(y, y, -y, y, y),
        {"numpy": lambda y: y + np.c_[[-1, 1]] * np.quantile(np.maximum(y + y, -y - y), 0.9)}),
    Job("track_quantile", "y", FEW, partial(conformal.track_quantile, alpha=0.1, start=1, step=0.1),
        {"MAPIE": mapie_online}),
    Job("coverage_by_group", "sets labels groups", TABLE, conformal.coverage_by_group,
        {"numpy": lambda sets, y, g: peers.mean_by(g, sets[np.arange(len(y)), y])}, 1e-9),

    Job("energy_score", "logits", TABLE, ood.energy_score,
        {"torch": lambda z: from_numpy(z).logsumexp(1)}, 1e-4),
    Job("Neighbours", "features queries", FEATURES, lambda h, new: ood.Neighbours(h).score(new),
        {SCIKIT: peers.neighbours}, 1e-5),
    Job("Neighbours, beside its product", "features queries", FEATURES,
        lambda h, new: ood.Neighbours(h).score(new), {"numpy": peers.bare_product}),
    Job("Mahalanobis", "features groups queries", FEATURES,
        lambda h, y, new: ood.Mahalanobis(h, y).score(new), {SCIKIT: peers.mahalanobis}, 0.05),
    Job("fpr95", SCORES, COLUMN, ood.fpr95, {SCIKIT: peers.fpr95}, 0.01),
    Job("shift_prior", "probs prior prior", TABLE, ood.shift_prior, {"numpy": peers.shift_prior},
        1e-6),
    Job("estimate_prior", "probs prior", TABLE, ood.estimate_prior, {"numpy": peers.em_prior},
        1e-4),
    Job("corrupt", "images", FEW, partial(corruptions.corrupt, kind="rotate", strength=20),
        {"scipy": lambda images: ROTATE(images.reshape(-1, 28, 28)).reshape(-1, 784)}, 1e-6),

    training_job("train_ensemble, moons", "moons moon_labels", (128, 400), (32, 32), 300),
    training_job("train_ensemble, clothes", "clothes clothes_labels", (600, 6_000), (128, 128), 10),
    Job("Network.predict_proba", "net features", (Size(1_000, 16, 5), Size(25_000, 200, 5)),
        uq.Network.predict_proba, {"torch": peers.torch_predict}, 1e-5),
    Job("Network.mc_dropout", "net", (Size(1, 16, 5), Size(10, 200, 5)), uq.Network.mc_dropout),

    Job("regression.fit_gaussian", "moons y", FEW, partial(regression.fit_gaussian, epochs=30),
        {SCIKIT: partial(peers.scikit_regressors, epochs=30)}),
    Job("regression.fit_quantiles", "moons y", FEW,
        partial(regression.fit_quantiles, levels=[0.1, 0.9], epochs=30)),
    Job("regression.pinball_loss", "y", COLUMN, lambda y: regression.pinball_loss(-y, y, 0.9),
        {SCIKIT: lambda y: sk.mean_pinball_loss(y, -y, alpha=0.9)}, 1e-9),
    Job("regression.decompose", "means sds", MIXTURE,
        lambda *forecast: regression.decompose(*forecast).total,
        {"torch": lambda *forecast: peers.mixture(*forecast).variance}, 1e-5),
    Job("regression.pit", "means sds y", MIXTURE, regression.pit,
        {"torch": lambda mu, sd, y: peers.mixture(mu, sd).cdf(from_numpy(y))}, 1e-5),
    Job("regression.nll", "means sds y", MIXTURE, regression.nll,
        {"torch": lambda mu, sd, y: -peers.mixture(mu, sd).log_prob(from_numpy(y)).mean()}, 1e-5),
    Job("regression.quantiles", "means sds", MIXTURE, partial(regression.quantiles, levels=[0.9]),
        {"scipy": partial(peers.mixture_quantile, level=0.9)}, 1e-9),
    Job("regression.crps", "means sds y", MIXTURE, regression.crps, {"numpy": peers.crps}, 1e-9),

    Job("bayes.linear_posterior", "features y", FEATURES,
        lambda F, y: bayes.linear_posterior(F, y, 1, 1).mean,
        {SCIKIT: lambda F, y: linear_model.Ridge(fit_intercept=False).fit(F, y).coef_}, 1e-5),
    Job("bayes.rbf_kernel", "features queries", KERNEL, partial(bayes.rbf_kernel, length=1),
        {SCIKIT: gaussian_process.kernels.RBF(1.0)}, 1e-6),
    Job("bayes.gaussian_process", "features y queries", KERNEL,
        partial(bayes.gaussian_process, noise=1, length=1), {SCIKIT: peers.gaussian_process}),
    Job("bayes.fourier_features", "features", KERNEL, partial(bayes.fourier_features, length=1),
        {SCIKIT: lambda X: RBFSampler(n_components=400).fit_transform(X.astype(float))}),
    Job("bayes.Gaussian.draw", "gaussian", FEATURES, lambda belief: belief.draw(1000),
        {"numpy": lambda belief: np.random.default_rng().multivariate_normal(*belief, 1000)}),
    Job("bayes.Model.energy", "model weights", (Size(100, members=8), Size(1_000, members=8)),
        lambda model, w: model.energy(w)[1],
        {"torch": lambda model, w: peers.torch_energy(model, w)[1]}, 1e-5),
    Job("bayes.hmc", "model", FEW, partial(bayes.hmc, draws=10, warm_up=10, leaps=20)),
    Job("bayes.laplace", "model", FEW, bayes.laplace),
    Job("bayes.mean_field", "model", (Size(20), Size(100)), bayes.mean_field),
    Job("bayes.r_hat", "means", MIXTURE, bayes.r_hat),
    Job("bayes.effective_draws", "means", MIXTURE, bayes.effective_draws),

    Job("language.confidence_scores", "questions", (Size(30), Size(300)),
        language.confidence_scores),
    Job("datasets.draw_labels", "probs", TABLE, uq.datasets.draw_labels,
        {"torch": lambda p: from_numpy(p).multinomial(1)}),
]  # fmt: skip

"""Promises that the core makes as a whole."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

import uqcourse as uq
from uqcourse import bayes
from uqcourse.corruptions import corrupt

CALIBRATORS = [uq.TemperatureScaling, uq.VectorScaling, uq.PlattScaling, uq.IsotonicCalibration]
ON_PROBS = [uq.accuracy, uq.ece, uq.mce, uq.classwise_ece, uq.smooth_ece, uq.nll, uq.brier]
SCORES = {f.__name__: f for f in ON_PROBS} | {
    "fit_temperature": uq.fit_temperature,
    "mass ece": lambda p, y: uq.ece(p, y, 7, "mass"),
    "interval": lambda p, y: uq.interval("ece", p, y),
    "calibration_test": lambda p, y: uq.calibration_test(p, y, repeats=20)[:3],
}
OTHERS = {
    "softmax": lambda p, y: uq.softmax(p, 2.0),
    "entropy": lambda p, y: uq.entropy(p),
    "decompose": lambda p, y: uq.decompose([p, p[::-1]]),
    "draw_labels": lambda p, y: uq.datasets.draw_labels(p, 0),
    "train": lambda p, y: uq.train_ensemble(p, y, 2, (4,), 1, dropout=0.1).predict_proba(p),
} | {c.__name__: lambda p, y, c=c: c().fit(p, y).predict_proba(p) for c in CALIBRATORS}


ON_LOGITS = ["fit_temperature", *(c.__name__ for c in CALIBRATORS)]


def coarse_sample(n_classes, name):
    """Multiples of 1/64: exact in every precision, and full of ties."""
    rng = np.random.default_rng(0)
    probs = rng.multinomial(64, rng.dirichlet(np.full(n_classes, 0.3), 120)) / 64
    return 4 * probs if name in ON_LOGITS else probs, uq.datasets.draw_labels(probs, rng)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


FORMS = {
    "list": lambda p, y: (p.tolist(), y.tolist()),
    "float16": lambda p, y: (p.astype("f2"), y.astype("u1")),
    "float32": lambda p, y: (p.astype("f4"), y.astype("f4")),
    "long double": lambda p, y: (p.astype("g"), y.astype("u8")),
    "big-endian": lambda p, y: (p.astype(">f4"), y.astype(">i4")),
    "object": lambda p, y: (p.astype(object), y.astype(object)),
    "Fortran": lambda p, y: (np.asfortranarray(p), y),
    "strided": lambda p, y: (p.repeat(2, axis=1)[:, ::2], y.repeat(2)[::2]),
    "read-only": lambda p, y: (read_only(p), read_only(y)),
}


@pytest.mark.parametrize(
    ("name", "n_classes"),
    [(name, 4) for name in SCORES | OTHERS]
    + [(name, 40) for name in ("ece", "nll", "brier", "fit_temperature", "softmax")],
)
def test_every_form_of_input_gives_the_same_answer_and_is_left_alone(name, n_classes):
    function, sample = (SCORES | OTHERS)[name], coarse_sample(n_classes, name)
    expected = function(*sample)
    for form, convert in FORMS.items():
        given = convert(*sample)
        np.testing.assert_allclose(function(*given), expected, rtol=1e-5, atol=1e-6, err_msg=form)
        for after, before in zip(given, coarse_sample(n_classes, name), strict=True):
            np.testing.assert_array_equal(after, before, err_msg=form)


@pytest.mark.parametrize("name", SCORES)
@pytest.mark.parametrize("n_classes", [4, 40])
def test_row_order_does_not_matter(name, n_classes):
    probs, labels = coarse_sample(n_classes, name)
    order = np.random.default_rng(1).permutation(len(labels))
    np.testing.assert_allclose(
        SCORES[name](probs[order], labels[order]), SCORES[name](probs, labels), rtol=1e-7
    )


def test_global_random_state_is_untouched():
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    for name, function in (SCORES | OTHERS).items():
        function(*coarse_sample(4, name))
    uq.datasets.two_moons()
    uq.datasets.simulated_logits(10)
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002


def test_import_loads_neither_plotting_nor_jupyter():
    code = "import sys, uqcourse; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").split())
    assert "uqcourse.metrics" in loaded
    assert not loaded & {"matplotlib", "IPython", "ipywidgets", "sklearn", "torch"}


DRAWS = {
    "draw_labels": lambda **seed: uq.datasets.draw_labels(np.full((50, 10), 0.1), **seed),
    "corrupt": lambda **seed: corrupt(np.full((1, 784), 0.5), "noise", 0.1, **seed),
    "Gaussian.draw": lambda **seed: bayes.Gaussian(np.zeros(2), np.eye(2)).draw(1, **seed),
    "draw_prior": lambda **seed: bayes.Model([[0]], [0], (), 1, 1).draw_prior(1, **seed),
    "mc_dropout": lambda **seed: (
        uq.Network((1, 99, 1), np.ones((1, 298)), 0.5).mc_dropout(1, **seed).parameters
    ),
}


@pytest.mark.parametrize("name", DRAWS)
def test_a_draw_repeats_only_when_given_a_seed(name):
    draw = DRAWS[name]
    assert not np.array_equal(draw(), draw())
    np.testing.assert_array_equal(draw(seed=3), draw(seed=3))


ONLY_NUMPY_AND_SCIPY = """
import sys

for name in "threadpoolctl tqdm IPython pandas matplotlib sklearn jinja2".split():
    sys.modules[name] = None  # as if it were not installed
import uqcourse as uq
from uqcourse import active, bayes, conformal, corruptions, language, ood, regression

logits, labels = uq.datasets.simulated_logits(20_000, n_classes=100)
probs = uq.TemperatureScaling().fit(logits, labels).predict_proba(logits)
uq.train_ensemble(logits[:200], labels[:200], hidden=(256, 256), epochs=1).predict_proba(logits[:9])
print(uq.ece(probs, labels))
"""


def test_the_methods_need_only_numpy_and_scipy():
    assert float(subprocess.check_output([sys.executable, "-c", ONLY_NUMPY_AND_SCIPY])) < 0.02

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import uqcourse as uq
from uqcourse.datasets import two_moons
from uqcourse.training import Adam, Trainer


@pytest.mark.parametrize(("dropout", "decay"), [(0, 0), (0.3, 0), (0, 0.1), (0.3, 0.1)])
def test_the_gradient_matches_finite_differences(dropout, decay):
    rng, sizes = np.random.default_rng(0), (2, 5, 4, 3)
    net = uq.Network(sizes, uq.Network.random(sizes, 2, rng).parameters.astype(float), dropout)
    X, y = rng.normal(size=(6, 2)), rng.integers(3, size=6)

    def same_masks():
        return np.random.default_rng(1)

    def loss_after(change):
        moved = uq.Network(sizes, net.parameters + change.reshape(2, -1), dropout)
        log_probs = log_softmax(moved.forward(X, same_masks())[-1], axis=2)
        penalty = decay / 2 * sum(np.square(weights).sum() for weights in moved.weights)
        return penalty - log_probs[:, np.arange(6), y].mean(axis=1).sum()

    trainer = Trainer(net, 0.1, decay, same_masks())
    trainer.adam = SimpleNamespace(step=lambda gradient: None)
    trainer.epoch(X, y, batch_size=6)
    expected = [(loss_after(h) - loss_after(-h)) / 2e-6 for h in 1e-6 * np.eye(net.parameters.size)]
    np.testing.assert_allclose(trainer.gradient.parameters.ravel(), expected, atol=1e-6)


@pytest.mark.parametrize(("size", "steps"), [(10, 210), (40_000, 3)])
def test_adam_matches_the_textbook(size, steps):
    rng = np.random.default_rng(0)
    parameters = rng.normal(size=(2, size))
    adam, expected, m, v = Adam(parameters, 0.01), parameters.copy(), 0, 0
    for t in range(1, steps + 1):
        g = rng.normal(size=(2, size)) * np.logspace(-9, 1, size)
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
        expected -= 0.01 * m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
        adam.step(g)
    np.testing.assert_allclose(parameters, expected, atol=1e-10)


def test_no_hidden_layer_is_ridge_logistic_regression():
    logits, y = uq.datasets.simulated_logits(100, 0.5, 3)
    net = uq.train_ensemble(logits, y, 1, (), 500, learning_rate=0.03, weight_decay=0.1)
    oracle = LogisticRegression(C=1 / (0.1 * 100), tol=1e-8).fit(logits, y)
    np.testing.assert_allclose(net.predict_proba(logits), oracle.predict_proba(logits), atol=1e-3)


def test_every_member_learns_the_moons_in_its_own_way():
    X, y = two_moons(1000, seed=1)
    members = uq.train_ensemble(*two_moons(), members=3, epochs=100).sample_proba(X)
    assert min(uq.accuracy(member, y) for member in members) > 0.93
    assert np.abs(members[0] - members[1]).max() > 0.05


def test_the_seed_decides_the_result():
    first, again, other = (uq.train_ensemble(*two_moons(), epochs=2, seed=s) for s in (0, 0, 1))
    np.testing.assert_array_equal(first.parameters, again.parameters)
    assert not np.allclose(first.parameters, other.parameters)


@pytest.mark.parametrize("hidden", [(8,), (128, 128)], ids=["stacked", "several stacks"])
def test_one_thread_and_two_give_the_same_network(hidden):
    results = []
    for threads in (1, 2):
        with threadpool_limits(threads, "blas"):
            results.append(uq.train_ensemble(*two_moons(), 3, hidden, 2, dropout=0.1).parameters)
    np.testing.assert_array_equal(*results)


def test_after_epoch_sees_the_network_as_it_learns():
    (X, y), seen = two_moons(), {}

    def record(epoch, net):
        seen[epoch] = uq.nll(net.predict_proba(X), y)

    uq.train_ensemble(X, y, epochs=3, after_epoch=record)
    assert list(seen) == [1, 2, 3]
    assert seen[1] > seen[2] > seen[3]


def test_classes_may_be_absent():
    X = [[0.0], [1.0]]
    assert uq.train_ensemble(X, [0, 0], epochs=1).predict_proba(X).shape == (2, 2)
    assert uq.train_ensemble(X, [0, 1], epochs=1, n_classes=4).predict_proba(X).shape == (2, 4)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"X": [0, 1]}, "X must have shape"),
        ({"X": [[0], [np.nan]]}, "X contains NaN"),
        ({"X": [[1e30], [-1e30]]}, "overflowed"),
        ({"y": [0, -1]}, "y out of range"),
        ({"y": [0, 2], "n_classes": 2}, "y out of range"),
        ({"y": [0, 10**7]}, "number of classes"),
        ({"y": [0, 1e30]}, "y out of range"),
        ({"n_classes": "3"}, "classes"),
        ({"hidden": 32}, "hidden"),
        ({"hidden": (0,)}, "hidden"),
        *[({name: 0}, name) for name in ("members", "epochs", "batch_size", "learning_rate")],
        ({"dropout": 1}, "dropout"),
        ({"weight_decay": -1}, "weight_decay"),
    ],
)
def test_refusals(setting, cause):
    with pytest.raises(ValueError, match=cause):
        uq.train_ensemble(**{"X": [[0], [1]], "y": [0, 1], "epochs": 1} | setting)


@pytest.mark.parametrize("batch_size", [7, 20, 21])
def test_each_member_meets_each_row_once_an_epoch_with_its_own_target(batch_size):
    rng, met = np.random.default_rng(0), []
    identity = uq.Network((1, 1), np.tile([1.0, 0.0], (3, 1)))

    def slope(outputs, targets):
        np.testing.assert_array_equal(outputs[..., 0], targets)
        met.append(targets)
        return np.zeros_like(outputs)

    Trainer(identity, 0.1, 0, rng, slope).epoch(np.c_[:20.0], np.arange(20), batch_size)
    orders = np.hstack(met)
    np.testing.assert_array_equal(np.sort(orders), [range(20)] * 3)
    assert len(np.unique(orders, axis=0)) == (3 if batch_size < 20 else 1)

import copy
import pickle

import numpy as np
import pytest
from scipy.special import softmax

from uqcourse import Network

X = np.random.default_rng(1).normal(size=(40, 3))


def network(hidden=(5, 4), members=2, dropout=0.0):
    net = Network.random((3, *hidden, 3), members, np.random.default_rng(0))
    net.dropout = dropout
    return net


@pytest.mark.parametrize("hidden", [(), (5, 4), (2000,)])
def test_predictions_match_a_plain_loop_with_dropout_off(hidden):
    net, expected = network(hidden, dropout=0.5), []
    for member in range(2):
        values = X
        for weights, biases in zip(net.weights, net.biases, strict=True):
            logits = values @ weights[member] + biases[member]
            values = np.maximum(logits, 0)
        expected.append(softmax(logits, axis=1))
    np.testing.assert_allclose(net.sample_proba(X), expected, atol=1e-5)
    np.testing.assert_allclose(net.predict_proba(X), np.mean(expected, axis=0), atol=1e-5)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda net: pickle.loads(pickle.dumps(net))])
def test_a_copy_has_views_of_its_own_parameters(clone):
    net = network()
    twin = clone(net)
    np.testing.assert_array_equal(twin.sample_logits(X), net.sample_logits(X))
    twin.parameters[:] = 0
    assert not twin.weights[0].any() and net.weights[0].all()


def test_initial_weights_have_variance_two_over_the_inputs():
    assert network((100, 100)).weights[1].var() == pytest.approx(2 / 100, rel=0.05)


def test_mc_dropout_thins_whole_units_without_bias():
    net = network((6,), members=1, dropout=0.25)
    thinned = net.mc_dropout(2000, 0)
    factors = thinned.weights[1] / net.weights[1]
    assert np.ptp(factors, axis=2).max() < 1e-6
    assert np.mean(factors == 0) == pytest.approx(0.25, abs=0.015)
    assert factors.mean() == pytest.approx(1, abs=0.02)
    assert (thinned.weights[0] == net.weights[0]).all()
    np.testing.assert_array_equal(net.mc_dropout(2000, 0).parameters, thinned.parameters)


def test_refusals():
    with pytest.raises(ValueError, match=r"shape \(N, 3\)"):
        network().predict_proba(X[:, :2])
    with pytest.raises(ValueError, match="X contains NaN"):
        network().predict_proba(X * np.nan)
    with pytest.raises(ValueError, match="dropout > 0"):
        network().mc_dropout()

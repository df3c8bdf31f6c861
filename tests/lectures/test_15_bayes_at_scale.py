"""Lecture 15's training code and last layers, loaded as its comparison script loads them."""

import numpy as np
import pytest

from uqcourse import bayes

pytestmark = pytest.mark.torch


@pytest.fixture
def lecture():
    from compare_shortcuts import load_lecture

    lecture = load_lecture(seed=0)
    lecture.torch.manual_seed(0)
    return lecture


@pytest.mark.parametrize("size", [20, 65, 251])
def test_no_size_of_training_set_leaves_batchnorm_a_batch_of_one(lecture, size):
    lecture.train_images = lecture.train_images[:size]
    net = lecture.train(run=0, epochs=1)
    weights = lecture.nn.utils.parameters_to_vector(net.parameters()).detach()
    assert lecture.outputs(lecture.net_with(net, weights), lecture.train_images).isfinite().all()


def test_with_a_zero_hessian_the_variance_comes_from_the_features_length(lecture):
    torch = lecture.torch
    features, weights = torch.randn(8, 4).double(), torch.randn(3, 5).double()
    belief = lecture.laplace(weights, torch.zeros(15, 15).double(), prior_sd=0.5)
    logits = features @ weights[:, :4].T + weights[:, 4]
    variance = 0.25 * (features.square().sum(dim=1, keepdim=True) + 1)
    expected = (logits / (1 + np.pi * variance / 8).sqrt()).softmax(dim=1)
    assert torch.allclose(lecture.by_probit(belief, features), expected)


def test_the_heads_covariance_is_that_of_a_linear_posterior(lecture):
    features = lecture.torch.randn(30, 4).double()
    lecture.train_labels = lecture.train_labels[:30]
    omega, _, covariance = lecture.fit_head(features, relative_length=0.5, prior_sd=2.0)
    exact = bayes.linear_posterior(lecture.fourier(features, omega).numpy(), np.zeros(30), 1.0, 2.0)
    assert covariance.numpy() == pytest.approx(exact.covariance, abs=1e-4)

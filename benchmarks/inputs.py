"""The arrays that the methods are timed on, made when first asked for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

import uqcourse as uq
from uqcourse import bayes, language

Array = NDArray[Any]


@dataclass(frozen=True)
class Size:
    """`columns` counts classes or features. A 0 marks an axis that the job does not have."""

    rows: int
    columns: int = 0
    members: int = 0

    def __str__(self) -> str:
        return " x ".join(f"{n:,}" for n in (self.members, self.rows, self.columns) if n)


class Inputs:
    """Logits, probabilities, features and images are float32, as a network gives them."""

    def __init__(self, size: Size) -> None:
        self.rows, self.columns, self.members = size.rows, size.columns or 2, size.members or 1
        self.rng = np.random.default_rng(0)

    def _noise(self, *shape: int) -> Array:
        return self.rng.standard_normal(shape, np.float32)

    @cached_property
    def _simulated(self) -> tuple[Array, Array]:
        logits, labels = uq.datasets.simulated_logits(self.rows, 2.2, self.columns, spread=3.0)
        return logits.astype(np.float32), labels

    @property
    def logits(self) -> Array:
        return self._simulated[0]

    @property
    def labels(self) -> Array:
        return self._simulated[1]

    @cached_property
    def biased_logits(self) -> Array:
        """Each class has a scale and a bias of its own."""
        return self.logits * np.exp(0.2 * self._noise(self.columns)) + 2 * self._noise(self.columns)

    @cached_property
    def log_odds(self) -> Array:
        return self.logits[:, 1] - self.logits[:, 0]

    @cached_property
    def probs(self) -> Array:
        return uq.softmax(self.logits).astype(np.float32)

    @cached_property
    def member_probs(self) -> Array:
        members = (self.logits + self._noise(*self.logits.shape) for _ in range(self.members))
        return np.stack([uq.softmax(logits).astype(np.float32) for logits in members])

    @cached_property
    def logits64(self) -> Array:
        return self.logits.astype(np.float64)

    @cached_property
    def member_probs64(self) -> Array:
        return self.member_probs.astype(np.float64)

    @cached_property
    def confidence(self) -> Array:
        return self.probs.max(axis=1)

    @cached_property
    def correct(self) -> Array:
        return self.probs.argmax(axis=1) == self.labels

    @cached_property
    def groups(self) -> Array:
        return self.rng.integers(10, size=self.rows)

    @cached_property
    def names(self) -> Array:
        return np.array(list("abcdefghij"))[self.groups]

    @cached_property
    def sets(self) -> Array:
        return self.probs > 0.1

    @cached_property
    def prior(self) -> Array:
        return np.full(self.columns, 1 / self.columns)

    @cached_property
    def features(self) -> Array:
        return self._noise(self.rows, self.columns)

    @cached_property
    def queries(self) -> Array:
        return self._noise(self.rows // 3, self.columns)

    @cached_property
    def images(self) -> Array:
        return self.rng.random((self.rows, 784), np.float32)

    @cached_property
    def means(self) -> Array:
        return self.rng.normal(size=(self.members, self.rows))

    @cached_property
    def sds(self) -> Array:
        return self.rng.uniform(0.5, 2, (self.members, self.rows))

    @cached_property
    def y(self) -> Array:
        return self.rng.normal(size=self.rows)

    @cached_property
    def moons(self) -> Array:
        return uq.datasets.two_moons(self.rows)[0].astype(np.float32)

    @cached_property
    def moon_labels(self) -> Array:
        return uq.datasets.two_moons(self.rows)[1]

    @cached_property
    def clothes(self) -> Array:
        return uq.datasets.fashion_mnist()[0][: self.rows]

    @cached_property
    def clothes_labels(self) -> Array:
        return uq.datasets.fashion_mnist()[1][: self.rows]

    @cached_property
    def net(self) -> uq.Network:
        net = uq.Network.random((self.columns, 32, 32, 10), self.members, self.rng)
        net.dropout = 0.1
        return net

    @cached_property
    def model(self) -> bayes.Model:
        return bayes.Model(self.moons, self.moon_labels, (20,), None, 1.0)

    @cached_property
    def weights(self) -> Array:
        return self.model.draw_prior(self.members, self.rng)

    @cached_property
    def gaussian(self) -> bayes.Gaussian:
        return bayes.linear_posterior(self.features, self.y, 1.0, 1.0)

    @cached_property
    def questions(self) -> list[Any]:
        return language.questions()[: self.rows]

"""A ReLU network in plain numpy. Its members are stacked on a leading axis and run together."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from uqcourse._internal import checks, names
from uqcourse._internal.blocks import BLOCK_VALUES, PRODUCT_ROWS, by_row_blocks, row_blocks
from uqcourse._internal.checks import Floats, Seed
from uqcourse.probabilities import softmax


def layer_sizes(inputs: int, hidden: Sequence[int], outputs: int) -> tuple[int, ...]:
    """The width of every layer, after checking those of the hidden ones."""
    if np.ndim(hidden) != 1:
        raise ValueError(f"hidden must list the layers' widths, such as (32, 32); got {hidden!r}.")
    return inputs, *(checks.count(width, "Each width in hidden") for width in hidden), outputs


@dataclass(repr=False, eq=False)
class Network:
    """M multilayer perceptrons of one shape. A single net is the case M = 1.

    `parameters` is (M, P). `weights[i]`, (M, inputs, outputs), and `biases[i]`, (M, 1, outputs),
    are views of it.
    """

    sizes: tuple[int, ...]  # inputs, each hidden layer, classes
    parameters: Floats
    dropout: float = 0.0  # the rate that it is trained with
    columns: names.Names = None  # the features' names, if it was trained on a DataFrame

    def __post_init__(self) -> None:
        self.weights: list[Floats] = []
        self.biases: list[Floats] = []
        start = 0
        for inputs, outputs in pairwise(self.sizes):
            layer = self.parameters[:, start : start + (inputs + 1) * outputs]
            layer = layer.reshape(len(self), inputs + 1, outputs)
            self.weights.append(layer[:, :-1])
            self.biases.append(layer[:, -1:])
            start += (inputs + 1) * outputs

    def __len__(self) -> int:
        return len(self.parameters)

    def __repr__(self) -> str:
        return f"Network(members={len(self)}, sizes={self.sizes}, dropout={self.dropout})"

    def __reduce__(self) -> tuple[type["Network"], tuple[object, ...]]:
        # A copy needs its own views.
        return Network, (self.sizes, self.parameters, self.dropout, self.columns)

    @classmethod
    def random(cls, sizes: tuple[int, ...], members: int, rng: np.random.Generator) -> "Network":
        """A network with weights from N(0, 2 / inputs), as in He et al. 2015, and small biases."""
        size = sum((inputs + 1) * outputs for inputs, outputs in pairwise(sizes))
        net = cls(sizes, rng.standard_normal((members, size), dtype=np.float32))
        for weights, biases in zip(net.weights, net.biases, strict=True):
            weights *= (2 / weights.shape[1]) ** 0.5
            biases *= 0.5 * (2 / weights.shape[1]) ** 0.5
        return net

    def forward(self, X: Floats, rng: np.random.Generator | None = None) -> list[Floats]:
        """The input, every hidden layer and the logits. Given `rng`, hidden units drop out."""
        layers = [X]
        for depth, (weights, biases) in enumerate(zip(self.weights, self.biases, strict=True), 1):
            values = layers[-1] @ weights
            values += biases
            if depth < len(self.weights):
                np.maximum(values, 0, out=values)  # the ReLU
                if rng is not None and self.dropout:
                    values *= self._dropout_mask(values.shape, rng)
            layers.append(values)
        return layers

    def backward(self, layers: list[Floats], slope: Floats, gradient: "Network") -> None:
        """Fills `gradient`, given a training pass's `layers` and the loss's slope at the logits."""
        ones = np.ones((1, slope.shape[1]), slope.dtype)
        for depth in reversed(range(len(self.weights))):
            np.matmul(layers[depth].mT, slope, out=gradient.weights[depth])
            np.matmul(ones, slope, out=gradient.biases[depth])
            if depth:
                slope = slope @ self.weights[depth].mT
                slope *= layers[depth] > 0  # false for units that were off or dropped
                if self.dropout:
                    slope /= 1 - self.dropout

    def sample_logits(self, X: ArrayLike) -> Floats:
        """Each member's logits, (M, N, K), with dropout off."""
        inputs = checks.features(names.in_order(X, self.columns), "X", self.sizes[0])
        width = max(self.sizes[1:])  # a block needs enough rows for a quick product
        rows = max(PRODUCT_ROWS, 4 * BLOCK_VALUES // (len(self) * width))
        groups = row_blocks(len(self), min(rows, len(inputs)) * width, 4 * BLOCK_VALUES)
        nets = [Network(self.sizes, self.parameters[members]) for members in groups]
        in_blocks = by_row_blocks(values=rows * self.sizes[0])
        logits = in_blocks(lambda X: np.vstack([net.forward(X)[-1] for net in nets]))
        return logits(inputs.astype(self.parameters.dtype, copy=False))

    def sample_proba(self, X: ArrayLike) -> Floats:
        """Each member's probabilities, (M, N, K)."""
        return softmax(self.sample_logits(X))

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The mean of the members' probabilities (not of their logits), (N, K)."""
        return np.asarray(self.sample_proba(X).mean(axis=0))

    def mc_dropout(self, passes: int = 30, seed: Seed = None) -> "Network":
        """An ensemble of `passes` randomly thinned copies of each member. Gal and Ghahramani 2016.

        A pass drops the same units for every row, so each pass is one function of the input.
        """
        if not self.dropout or len(self.weights) == 1:
            raise ValueError("MC dropout needs hidden layers trained with dropout > 0.")
        copies = np.tile(self.parameters, (checks.count(passes, "passes"), 1))
        thinned, rng = Network(self.sizes, copies, 0.0, self.columns), np.random.default_rng(seed)
        for weights in thinned.weights[1:]:
            weights *= self._dropout_mask((*weights.shape[:2], 1), rng)
        return thinned

    def _dropout_mask(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        kept = rng.random(shape, dtype=np.float32) >= self.dropout
        return kept * np.float32(1 / (1 - self.dropout))

"""Training a `Network`: minibatches and Adam for any loss, and cross-entropy for classifiers."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from uqcourse._internal import checks, names
from uqcourse._internal.blocks import row_blocks
from uqcourse._internal.checks import Bools, Floats, Ints
from uqcourse._internal.threads import side_by_side
from uqcourse.bars import progress
from uqcourse.nets import Network, layer_sizes

MEMBERS, HIDDEN, EPOCHS, BATCH_SIZE, LEARNING_RATE = 5, (32, 32), 300, 128, 3e-3
MAX_CLASSES = 100_000
PRODUCTS_FOR_A_THREAD = 6_000_000  # in a forward pass; with fewer, threads mostly wait for the GIL
# All that training needs of a loss: (M, N, K) outputs, (M, N) targets -> its slope at the outputs.
Slope = Callable[[Floats, NDArray[Any]], Floats]


class Adam:
    """The Adam optimiser: steps of -rate * mean(g) / sqrt(mean(g^2)). Kingma and Ba 2015."""

    def __init__(self, parameters: Floats, learning_rate: float) -> None:
        self.parameters, self.learning_rate, self.steps = parameters.reshape(-1), learning_rate, 0
        self.sums = np.zeros((2, parameters.size), parameters.dtype)  # decayed, of g and of g^2

    def step(self, gradient: Floats) -> None:
        """Updates the parameters in place, and uses `gradient` as scratch space."""
        self.steps += 1
        # Dividing a decayed sum by its total weight, 1 + decay + decay^2 + ..., makes it a mean.
        weight = (1 - 0.9**self.steps) / 0.1
        root_weight = ((1 - 0.999**self.steps) / 0.001) ** 0.5
        for part in row_blocks(gradient.size, 1):
            g, (total, squares) = gradient.reshape(-1)[part], self.sums[:, part]
            total *= 0.9
            total += g
            squares *= 0.999
            squares += np.square(g, out=g)
            root = np.sqrt(squares, out=g)
            root += 1e-8 * root_weight
            move = np.divide(total, root, out=g)
            move *= self.learning_rate * root_weight / weight
            self.parameters[part] -= move
        if self.steps % 200 == 0:  # dead units decay into subnormal numbers, which are slow
            for values in (self.parameters, self.sums):
                values[np.abs(values) < 1e-25] = 0


def cross_entropy_slope(logits: Floats, one_hot: Bools) -> Floats:
    """The slope of each member's mean NLL at its (M, N, K) logits: (p - one_hot) / N."""
    z = logits.mT.copy()  # (M, K, N), because numpy reduces short rows slowly
    z -= np.maximum.reduce(z, axis=1, keepdims=True)
    p = np.exp(np.maximum(z, -30, out=z), out=z)  # the floor avoids subnormal numbers
    p /= np.add.reduce(p, axis=1, keepdims=True)
    p -= one_hot.mT
    p *= 1 / logits.shape[1]
    return p.mT


def _label_slope(logits: Floats, labels: Ints) -> Floats:
    one_hot = (labels[:, None] == np.arange(logits.shape[-1])[:, None]).mT
    return cross_entropy_slope(logits, one_hot)


class Trainer:
    """Minibatch gradient descent on all members of a network at once."""

    def __init__(
        self,
        net: Network,
        learning_rate: float,
        weight_decay: float,
        rng: np.random.Generator,
        slope: Slope = _label_slope,
    ) -> None:
        self.net, self.rng, self.slope = net, rng, slope
        self.weight_decay = checks.between(weight_decay, "weight_decay", 0, np.inf, from_low=True)
        self.gradient = Network(net.sizes, np.empty_like(net.parameters))
        self.adam = Adam(net.parameters, checks.between(learning_rate, "learning_rate", 0, np.inf))

    def epoch(self, X: Floats, y: NDArray[Any], batch_size: int) -> None:
        """Pass once over the data, with one step of Adam for each minibatch."""
        net, gradient = self.net, self.gradient
        for inputs, targets in self._batches(X, y, batch_size):
            layers = net.forward(inputs, self.rng)
            net.backward(layers, self.slope(layers[-1], targets), gradient)
            if self.weight_decay:
                for weights, weight_gradient in zip(net.weights, gradient.weights, strict=True):
                    weight_gradient += self.weight_decay * weights
            self.adam.step(gradient.parameters)

    def _batches(self, X: Floats, y: NDArray[Any], size: int) -> Iterator[tuple[Floats, Any]]:
        """Each member meets the rows in an order of its own. In a single batch, order is moot."""
        members = len(self.net)
        if len(X) <= size:
            yield X, y[None].repeat(members, axis=0)
            return
        orders = self.rng.permuted(np.arange(len(X))[None].repeat(members, axis=0), axis=1)
        for start in range(0, len(X), size):
            rows = orders[:, start : start + size]
            yield X.take(rows, axis=0), y[rows]


def train_ensemble(
    X: ArrayLike,
    y: ArrayLike,
    members: int = MEMBERS,
    hidden: Sequence[int] = HIDDEN,
    epochs: int = EPOCHS,
    batch_size: int = BATCH_SIZE,
    seed: int = 0,
    *,
    learning_rate: float = LEARNING_RATE,
    dropout: float = 0.0,
    weight_decay: float = 0.0,
    n_classes: int | None = None,
    after_epoch: Callable[[int, Network], object] | None = None,
    slope: Slope | None = None,
) -> Network:
    """Train networks that differ in their random start and in the order of their minibatches.

    `members=1` is a single net, and `hidden=()` logistic regression. Each minimises its mean NLL
    plus weight_decay / 2 times its summed squared weights (not biases). Scale X to about unit size.
    `after_epoch(epoch, network)` is called after epochs 1, 2, ... Lakshminarayanan et al. 2017.
    `slope` replaces the NLL by another loss, as in `minimise`.
    """
    inputs = checks.features(X)
    if slope is None:
        inputs, slope = inputs.astype(np.float32, copy=False), _label_slope
        if n_classes is not None:
            checks.count(n_classes, "n_classes", least=2, most=MAX_CLASSES)
        y = checks.labels(y, len(inputs), n_classes, "y")
        n_classes = n_classes or max(int(y.max()) + 1, 2)
        checks.count(n_classes, "The number of classes", most=MAX_CLASSES)
    batch_size, epochs = checks.count(batch_size, "batch_size"), checks.count(epochs, "epochs")
    sizes = layer_sizes(inputs.shape[1], hidden, checks.count(n_classes, "n_outputs"))

    # Each member starts from random weights of its own.
    rng = np.random.default_rng(seed)
    net = Network.random(sizes, checks.count(members, "members"), rng)
    net.dropout = checks.between(dropout, "dropout", 0, 1, from_low=True)
    net.columns = names.of_columns(X)

    # Small members train quickest as one stack. Larger ones make 2, 4, 8, ... to share the cores.
    loads = net.parameters.size * min(batch_size, len(inputs)) // PRODUCTS_FOR_A_THREAD
    stacks = np.array_split(net.parameters, min(2 ** loads.bit_length(), members))
    trainers = [
        Trainer(Network(sizes, stack, net.dropout), learning_rate, weight_decay, stack_rng, slope)
        for stack, stack_rng in zip(stacks, rng.spawn(len(stacks)), strict=True)
    ]

    # In an epoch, each minibatch gets a forward pass, backpropagation and a step of Adam.
    for epoch in progress(range(1, epochs + 1), "Training"):
        side_by_side(lambda trainer: trainer.epoch(inputs, np.asarray(y), batch_size), trainers)
        if after_epoch:
            after_epoch(epoch, net)
    if not all(np.isfinite(trainer.adam.sums).all() for trainer in trainers):
        raise ValueError("Training overflowed. Scale X to about unit size, or lower learning_rate.")
    return net


def minimise(
    slope: Slope, inputs: Floats, targets: NDArray[Any], n_outputs: int, *args: Any, **options: Any
) -> Network:
    """Train on the loss whose slope at the outputs is `slope`, with `train_ensemble`'s options."""
    options |= {"n_classes": n_outputs, "slope": slope}
    return train_ensemble(inputs, targets, *args, **options)

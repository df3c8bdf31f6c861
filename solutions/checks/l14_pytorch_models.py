"""The tasks of lecture 14. Each function imports torch itself, so the module loads without it."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy

import uqcourse as uq
from tensors import Loader, Module, Tensor, filled, normal
from uqcourse._internal.checks import Floats, Ints
from uqcourse.tasks import Assignment, Cases, Mistake, Task, Written, choice


def _layer_inputs(rng: np.random.Generator) -> Cases:
    import torch

    yield torch.tensor([[2.0, -4.0], [6.0, 1.0]]), torch.tensor([1.0, -3.0]), 2.0
    for temperature in (0.7, 2.6):
        yield normal(rng, 3, 4), normal(rng, 3), temperature


def _folded(weight: Tensor, bias: Tensor, temperature: float) -> tuple[Tensor, Tensor]:
    return weight / temperature, bias / temperature


FOLDED_TEMPERATURE = Task(
    name="folded_temperature",
    title="Put the temperature into the last layer",
    points=1,
    inputs=_layer_inputs,
    reference=_folded,
    mistakes=(
        Mistake(
            lambda weight, bias, temperature: (weight / temperature, bias),
            "That is what comes out when the bias is not divided. The bias is part of the logit "
            "too. Left as it is, it gains weight against the features, and some predictions "
            "change.",
        ),
        Mistake(
            lambda weight, bias, temperature: (weight * temperature, bias * temperature),
            "That is what comes out when you multiply by the temperature. A temperature above 1 "
            "should make the logits smaller.",
        ),
        Mistake(
            lambda weight, bias, temperature: (weight / temperature, bias * temperature),
            "That is what comes out when the weight and the bias are treated differently. The "
            "whole logit is divided.",
        ),
        Mistake(
            lambda weight, bias, temperature: (weight, bias / temperature),
            "That is what comes out when you scale the bias alone. Which part of the logit "
            "depends on the input?",
        ),
        Mistake(
            lambda weight, bias, temperature: (bias / temperature, weight / temperature),
            "These are the right values, in the wrong order. The weight comes first.",
        ),
    ),
    hints=(
        "Write the scaled logits as `(features @ weight.T + bias) / temperature`.",
        "Multiply out the bracket. Which term is the new weight, and which the new bias?",
    ),
    praise="The network is now calibrated in any runtime that can load its weights.",
)


def _loader_inputs(rng: np.random.Generator) -> Cases:
    import torch
    from torch import nn
    from torch.utils.data import DataLoader, Subset, TensorDataset

    for rows, batch_size, shuffle, classes in [
        (5, 3, False, 3),
        (6, 3, True, 3),
        (50, 16, True, 5),
    ]:
        net = filled(nn.Sequential(nn.Linear(4, 6), nn.BatchNorm1d(6), nn.Linear(6, classes)), rng)
        data = TensorDataset(normal(rng, rows, 4), torch.tensor(rng.permutation(rows) % classes))
        order = torch.Generator().manual_seed(int(rng.integers(1000)))
        yield net, DataLoader(data, batch_size, shuffle, generator=order)
    # Held-out examples are usually a part of a larger data set, as `random_split` gives.
    part = Subset(data, rng.permutation(rows)[:20].tolist())
    yield net, DataLoader(part, 8, shuffle=True, generator=order)


def _gathered(net: Module, loader: Loader) -> tuple[Tensor, Tensor]:
    return _as_it_comes(net.eval(), loader)


def _as_it_comes(net: Module, loader: Loader) -> tuple[Tensor, Tensor]:
    import torch

    logits, labels = zip(*[(net(inputs), y) for inputs, y in loader], strict=True)
    return torch.cat(logits), torch.cat(labels)


def _table(logits: Any, labels: Any) -> Floats:
    rows = np.column_stack([logits, labels])
    return rows[rows[:, 0].argsort()]


def _gathering_fault(result: Any, net: Module, loader: Loader) -> str | None:
    """Any order will do, as long as each example keeps its label."""
    inputs, labels = loader.dataset[:]
    right = copy.deepcopy(net).eval()(inputs).detach().numpy()
    if len(result) != 2 or (np.shape(result[0]), np.shape(result[1])) != (
        right.shape,
        labels.shape,
    ):
        return f"Return a pair, with the shapes {right.shape} and {tuple(labels.shape)}."
    close = np.isclose(_table(*result), _table(right, labels.numpy()), rtol=1e-5, atol=1e-5)
    if not close[:, :-1].all():
        return "These are not the network's logits, in any order."
    return None if close.all() else "The logits are right, but some have another example's label."


def _with_softmax(net: Module, loader: Loader) -> tuple[Tensor, Tensor]:
    logits, labels = _gathered(net, loader)
    return logits.softmax(dim=1), labels


def _with_log_softmax(net: Module, loader: Loader) -> tuple[Tensor, Tensor]:
    logits, labels = _gathered(net, loader)
    return logits.log_softmax(dim=1), labels


def _with_predictions(net: Module, loader: Loader) -> tuple[Tensor, Tensor]:
    logits, _ = _gathered(net, loader)
    return logits, logits.argmax(dim=1)


GATHERED_LOGITS = Task(
    name="gathered_logits",
    title="Logits from any loader",
    points=2,
    inputs=_loader_inputs,
    reference=_gathered,
    fault=_gathering_fault,
    mistakes=(
        Mistake(
            _as_it_comes,
            "That is what comes out when the network is still in train mode, so BatchNorm uses "
            "each batch's own statistics. `torch.no_grad()` does not change the mode: "
            "`net.eval()` does.",
        ),
        Mistake(
            _with_softmax,
            "These are probabilities. Whatever expects logits would apply the softmax again.",
        ),
        Mistake(
            lambda net, loader: (_gathered(net, loader)[0], _gathered(net, loader)[1]),
            "That is what comes out when you go through the loader twice, and it shuffles afresh "
            "each time. Take inputs and labels from the same batch.",
        ),
        Mistake(
            lambda net, loader: (_gathered(net, loader)[0], loader.dataset[:][1]),
            "That is what comes out when your labels are in the data set's order, and your logits "
            "in the loader's, which is shuffled. Take both from the same batch.",
        ),
        Mistake(
            lambda net, loader: _gathered(net, list(loader)[-1:]),
            "That is what comes out when only the last batch is left. Keep each in a list, and "
            "join them with `torch.cat`.",
        ),
        Mistake(
            lambda net, loader: _gathered(net, list(loader)[:1]),
            "That is the first batch alone. Is your `return` inside the loop?",
        ),
        Mistake(
            lambda net, loader: _gathered(
                net, [(x, y) for x, y in loader if len(y) == loader.batch_size]
            ),
            "That is what comes out when the last batch is missing when it is short. Its examples "
            "count too.",
        ),
        Mistake(
            lambda net, loader: list(zip(*[_gathered(net, [b]) for b in loader], strict=True)),
            "That is what comes out when your examples are still in batches. Join the batches end "
            "to end, with no new axis.",
        ),
        Mistake(
            lambda net, loader: _gathered(net, [loader.dataset.tensors]),
            "That is what happens when you read `.tensors`, which not every data set has. Loop "
            "over the loader, which works for any data set.",
        ),
        Mistake(
            _with_predictions,
            "Those are the network's predictions. The labels come from the loader.",
        ),
        Mistake(
            _with_log_softmax,
            "These are log-probabilities. They give the same softmax, but the task asks for "
            "the network's own outputs.",
        ),
    ),
    hints=(
        "Which mode is the network in? And does a shuffled loader give the same order twice?",
        "Call `net.eval()`. In one loop, append `net(inputs)` to one list and `labels` to another.",
        "`torch.cat` joins a list of batches, even if the last is short.",
    ),
    praise="Every other method in the course starts from these two arrays.",
)


def _dropout_inputs(rng: np.random.Generator) -> Cases:
    from torch import nn

    def block() -> list[Module]:
        return [nn.Linear(4, 8), nn.BatchNorm1d(8), nn.ReLU(), nn.Dropout(0.3)]

    convolution = [nn.Unflatten(1, (1, 2, 2)), nn.Conv2d(1, 8, 2), nn.BatchNorm2d(8)]
    for layers, rows, passes in [
        (block(), 3, 4),
        ([nn.Sequential(*block())], 6, 10),
        ([*convolution, nn.Dropout2d(0.3), nn.Flatten()], 5, 8),
    ]:
        net = filled(nn.Sequential(*layers, nn.Linear(8, 3)), rng)
        yield net.train(rows == 6), normal(rng, rows, 4), passes, int(rng.integers(1000))


def _passes(net: Module, inputs: Tensor, passes: int, seed: int) -> Tensor:
    import torch

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return torch.stack([net(inputs) for _ in range(passes)])


def _waking(net: Module, layers: Any, kinds: tuple[str, ...] = ("Dropout", "Dropout2d")) -> Module:
    for layer in layers:
        if type(layer).__name__ in kinds:
            layer.train()
    return net


def _only_dropout(net: Module) -> Module:
    return _waking(net.eval(), net.modules())


def _mc_dropout(net: Module, inputs: Tensor, passes: int, seed: int) -> Tensor:
    return _passes(_only_dropout(net), inputs, passes, seed).softmax(dim=2).mean(dim=0)


def _in_mode(prepare: Callable[[Module], Module], net: Module, *arguments: Any) -> Tensor:
    return _passes(prepare(net), *arguments).softmax(dim=2).mean(dim=0)


def _from_mean_logits(prepare: Callable[[Module], Module], net: Module, *arguments: Any) -> Tensor:
    return _passes(prepare(net), *arguments).mean(dim=0).softmax(dim=1)


HALF_RIGHT_MODES: dict[str, Callable[[Module], Module]] = {
    "Dropout inside a block stays off.": lambda net: _waking(net.eval(), net.children()),
    "`nn.Dropout2d` stays off.": lambda net: _waking(net.eval(), net.modules(), ("Dropout",)),
    "A BatchNorm that arrives in train mode stays so.": lambda net: _waking(net, net.modules()),
}
WRONG_ENDINGS: dict[str, Callable[..., Tensor]] = {
    "And the softmax is still applied twice.": lambda *given: _in_mode(*given).softmax(dim=1),
    "And you average logits, where you need probabilities.": _from_mean_logits,
}


REPAIRED_DROPOUT_PASSES = Task(
    name="repaired_dropout_passes",
    title="Bug hunt in a colleague's MC dropout",
    points=2,
    inputs=_dropout_inputs,
    reference=_mc_dropout,
    tolerance=1e-4,
    mistakes=(
        Mistake(
            lambda *arguments: _in_mode(lambda net: net.train(), *arguments).softmax(dim=1),
            "That is what comes out when both bugs are still there. Which layers does "
            "`net.train()` switch? And what kind of numbers does the last line turn into "
            "probabilities?",
        ),
        Mistake(
            partial(_in_mode, lambda net: net.train()),
            "That is what comes out when BatchNorm is in train mode, as after `net.train()`, so "
            "each example's answer depends on the others. Switch the dropout layers alone.",
        ),
        Mistake(
            lambda *arguments: _mc_dropout(*arguments).softmax(dim=1),
            "That is what comes out when the softmax is applied twice. A mean of probabilities "
            "already sums to 1.",
        ),
        Mistake(
            partial(_in_mode, lambda net: net.eval()),
            "That is what comes out when dropout is off, so that all passes are the same.",
        ),
        Mistake(
            lambda net, *rest: _passes(_only_dropout(net), *rest).mean(dim=0).softmax(dim=1),
            "That is what comes out when you average logits. Average the probabilities.",
        ),
        Mistake(
            partial(_in_mode, lambda net: _waking(net.eval(), net.children())),
            "That is what comes out when you look only at the network's top level, and this "
            "dropout layer is inside a block. `net.modules()` goes all the way down.",
        ),
        Mistake(
            partial(_in_mode, lambda net: _waking(net.eval(), net.modules(), ("Dropout",))),
            "That is what comes out when `nn.Dropout2d` stays off. It is not a kind of "
            "`nn.Dropout`, so test for both.",
        ),
        Mistake(
            partial(_in_mode, lambda net: _waking(net, net.modules())),
            "That is what comes out when the network arrives in train mode and its BatchNorm "
            "stays so. Call `net.eval()` first.",
        ),
        Mistake(
            lambda *arguments: _in_mode(lambda net: net.eval(), *arguments).softmax(dim=1),
            "That is what comes out when dropout is off, and a softmax is applied to "
            "probabilities.",
        ),
        Mistake(
            partial(_from_mean_logits, lambda net: net.train()),
            "That is what comes out when BatchNorm is in train mode, and you average logits.",
        ),
        *(
            Mistake(
                partial(wrong, prepare),
                f"That is what comes out with two mistakes. {mode} {ending}",
            )
            for mode, prepare in HALF_RIGHT_MODES.items()
            for ending, wrong in WRONG_ENDINGS.items()
        ),
        Mistake(
            lambda net, inputs, passes, seed: _mc_dropout(net, inputs, 1, seed),
            "That is the first pass alone. If the seed is set inside the loop, every pass draws "
            "the same masks.",
        ),
        Mistake(
            lambda net, *rest: _passes(_only_dropout(net), *rest).mean(dim=0),
            "These are mean logits. One softmax is needed.",
        ),
    ),
    hints=(
        "Ask about one example alone, and then among others. And look at the largest probability.",
        "Start with `net.eval()`, and then call `train()` on each of `net.modules()` that is an "
        "`nn.Dropout` or an `nn.Dropout2d`. One softmax is enough.",
    ),
    praise="Neither bug raises an error, and one of them leaves the accuracy just as it was.",
)


def _focal_inputs(rng: np.random.Generator) -> Cases:
    yield 0.9, 2.0
    yield 0.7, 0.0
    for gamma in (0.5, 3.0, 5.0):
        yield round(rng.uniform(0.05, 0.3), 2), gamma


def _best_report(loss: Callable[[float], float]) -> float:
    return float(scipy.optimize.minimize_scalar(loss, bounds=(0, 1), method="bounded").x)


def _focal(p: float, gamma: float) -> float:
    return -((1 - p) ** gamma) * np.log(p)


def _focal_report(truth: float, gamma: float) -> float:
    return _best_report(lambda p: truth * _focal(p, gamma) + (1 - truth) * _focal(1 - p, gamma))


def _cross_entropy(p: float, truth: float) -> float:
    return float(-truth * np.log(p) - (1 - truth) * np.log(1 - p))


def _expected_loss(p: float, truth: float, gamma: float) -> float:
    return truth * _focal(p, gamma) + (1 - truth) * _focal(1 - p, gamma)


def _lowest_loss(truth: float, gamma: float) -> float:
    return _expected_loss(_focal_report(truth, gamma), truth, gamma)


def _slope(loss: Callable[[float], float], logit: float, nudge: float = 1e-5) -> float:
    return (loss(scipy.special.expit(logit + nudge)) - loss(scipy.special.expit(logit))) / nudge


def _stopped_early(truth: float, gamma: float, steps: int) -> float:
    logit = 0.0
    for _ in range(steps):
        logit -= 0.1 * _slope(lambda p: _expected_loss(p, truth, gamma), logit)
    return float(scipy.special.expit(logit))


def _as_hinted(loss: Callable[[float], float]) -> float:
    """Where the hint's 300 steps of Adam end, for a loss that has no lowest point."""
    logit = mean = square = 0.0
    for step in range(1, 301):
        slope = _slope(loss, logit)
        mean, square = 0.9 * mean + 0.1 * slope, 0.999 * square + 0.001 * slope**2
        logit -= 0.05 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
    return float(scipy.special.expit(logit))


FOCAL_REPORT = Task(
    name="focal_report",
    title="Which probability minimises the focal loss?",
    points=2,
    inputs=_focal_inputs,
    reference=_focal_report,
    tolerance=5e-3,
    seconds=30,
    mistakes=(
        Mistake(
            lambda truth, gamma: truth,
            "That is what cross-entropy asks for. Does your loss have the factor with `gamma`?",
        ),
        Mistake(
            lambda truth, gamma: scipy.special.logit(_focal_report(truth, gamma)),
            "That is the best logit. Return its sigmoid, the probability.",
        ),
        Mistake(
            lambda truth, gamma: 1 - _focal_report(truth, gamma),
            "That is the probability of class 0. The loss of class 1 has the weight `truth`.",
        ),
        Mistake(
            lambda truth, gamma: 0.5,
            "Your result is one half, where the search starts. Is the logit updated in every "
            "step, and is the probability computed from it inside the loop?",
        ),
        Mistake(
            lambda t, g: _as_hinted(lambda p: (1 - p) ** g * _cross_entropy(p, t)),
            "That is what comes out when you use one focal factor for both labels. When the label "
            "is 0, what is the probability of the label that occurred?",
        ),
        Mistake(
            lambda t, g: _best_report(lambda p: t * _focal(p, g) - (1 - t) * np.log(1 - p)),
            "That is what comes out when only the label 1 has a focal factor. The loss treats "
            "both labels alike.",
        ),
        Mistake(
            lambda t, g: _best_report(
                lambda p: -t * p**g * np.log(p) - (1 - t) * (1 - p) ** g * np.log(1 - p)
            ),
            "That is what comes out when your two focal factors have changed places. The factor "
            "should be small when the label that occurred got a high probability.",
        ),
        Mistake(
            lambda truth, gamma: 1.0,
            "Your result is close to 1. Does your loss have a term for the label 0, and does each "
            "term have its minus sign?",
        ),
        Mistake(
            lambda truth, gamma: _focal_report(truth, 2.0),
            "That is the report for a gamma of 2, whatever `gamma` is.",
        ),
        Mistake(
            _lowest_loss,
            "That is the lowest expected loss. Return the probability that reaches it.",
        ),
        *(
            Mistake(
                partial(_stopped_early, steps=steps),
                f"That is what comes out when the search stops early, as after {steps} plain "
                "gradient steps of 0.1. This loss is very flat: does your answer change "
                "if you train for longer?",
            )
            for steps in (100, 200)
        ),
    ),
    hints=(
        "The label is 1 with probability `truth`, and then the true class gets p. Otherwise it "
        "gets 1 - p. Weight the two losses so.",
        "Start from `logit = torch.zeros((), requires_grad=True)`, and let p be its sigmoid.",
        "300 steps of `torch.optim.Adam([logit], lr=0.05)` are enough.",
    ),
    praise="Focal loss is not proper. It looks calibrated when its timidity cancels overfitting.",
)


def _offset_inputs(rng: np.random.Generator) -> Cases:
    import torch

    for rows, n_classes, temperature in [(300, 3, 2.0), (500, 4, 0.6), (800, 5, 3.0)]:
        logits, labels = uq.datasets.simulated_logits(rows + 4, temperature, n_classes, seed=rng)
        lopsided = torch.tensor(logits + temperature * np.linspace(-1, 1, n_classes)).float()
        yield lopsided[4:], torch.tensor(labels[4:]), lopsided[:4]


def _fitted(
    logits: Floats, labels: Ints, rescale: Callable[[Floats, float, Floats], Floats]
) -> Callable[[Floats], Floats]:
    def nll(values: Floats) -> float:
        log_probs = scipy.special.log_softmax(rescale(logits, values[0], values[1:]), axis=1)
        return -log_probs[np.arange(len(labels)), labels].mean()

    best = scipy.optimize.minimize(nll, np.zeros(1 + logits.shape[1])).x
    return lambda new: rescale(new, best[0], best[1:])


def _rescaled(logits: Floats, log_t: float, offsets: Floats) -> Floats:
    return logits / np.exp(log_t) + offsets


def _new_logits(
    logits: Tensor, labels: Tensor, new_logits: Tensor, rescale: Callable[..., Floats]
) -> Floats:
    return _fitted(logits.double().numpy(), labels.numpy(), rescale)(new_logits.double().numpy())


def _offset_probs(logits: Tensor, labels: Tensor, new_logits: Tensor) -> Floats:
    return uq.softmax(_new_logits(logits, labels, new_logits, _rescaled))


def _misapplied(
    formula: Callable[..., Floats], logits: Tensor, labels: Tensor, new_logits: Tensor
) -> Floats:
    """The right fit, but `formula(z, T, b)` repairs the new logits."""
    repair = _fitted(logits.double().numpy(), labels.numpy(), _rescaled)
    offsets = repair(np.zeros(logits.shape[1]))
    temperature = 1 / (repair(np.ones(logits.shape[1])) - offsets)
    return uq.softmax(formula(new_logits.double().numpy(), temperature, offsets))


def _one_after_the_other(logits: Tensor, labels: Tensor, new_logits: Tensor) -> Floats:
    t = uq.fit_temperature(logits, labels)
    return uq.softmax(_new_logits(logits, labels, new_logits, lambda z, log_t, b: z / t + b))


OFFSET_PROBS = Task(
    name="offset_probs",
    title="A temperature and an offset for each class",
    points=3,
    inputs=_offset_inputs,
    reference=_offset_probs,
    tolerance=0.02,
    seconds=30,
    mistakes=(
        Mistake(
            lambda z, y, new: uq.softmax(new, uq.fit_temperature(z, y)),
            "That is a temperature alone. Are the offsets among the optimiser's parameters, and "
            "do you add them to the new logits too?",
        ),
        Mistake(
            lambda z, y, new: uq.softmax(_new_logits(z, y, new, lambda z, log_t, b: z + b)),
            "That is the offsets alone. Is T computed from its parameter inside the loop?",
        ),
        Mistake(
            partial(_new_logits, rescale=_rescaled),
            "These are the repaired logits. Return their softmax.",
        ),
        Mistake(
            lambda z, y, new: uq.softmax(_offset_probs(z, y, new)),
            "That is what comes out when the softmax is applied twice, which pushes every "
            "prediction towards equal shares.",
        ),
        Mistake(
            lambda z, y, new: uq.softmax(new),
            "These are the raw probabilities: nothing was fitted, or the fit was not applied.",
        ),
        Mistake(
            partial(_misapplied, lambda z, t, b: (z + b) / t),
            "That is what comes out when you fit z / T + b, but divide the offsets by T too when "
            "you predict. Use one formula for both.",
        ),
        Mistake(
            partial(_misapplied, lambda z, t, b: z / t + b * t),
            "That is what comes out when you fit (z + b) / T, but predict with z / T + b. Use one "
            "formula for both.",
        ),
        Mistake(
            partial(_misapplied, lambda z, t, b: z / t),
            "That is what comes out when the new logits do not get the offsets.",
        ),
        Mistake(
            partial(_misapplied, lambda z, t, b: z + b),
            "That is what comes out when the new logits are not divided by T.",
        ),
        Mistake(
            partial(_misapplied, lambda z, t, b: z / np.log(t) + b),
            "That is what comes out when you fit the logarithm of T, and then divide the new "
            "logits by that logarithm itself.",
        ),
        Mistake(
            lambda z, y, new: _offset_probs(z, y, z),
            "These are the probabilities of the validation data. Apply the fit to `new_logits`.",
        ),
        Mistake(
            _one_after_the_other,
            "That is what comes out when you fit T first and the offsets afterwards. The best T "
            "depends on the offsets, so fit them together.",
        ),
    ),
    hints=(
        "Start from the lecture's `fit_temperature`, and give the optimiser a second tensor.",
        "`offsets = torch.zeros(logits.shape[1], requires_grad=True)`. `F.cross_entropy` takes "
        "logits, so no softmax belongs in the loss.",
        'If you are close but not within 2%, use `line_search_fn="strong_wolfe"` and '
        "`max_iter=200`.",
    ),
    praise="Offsets can correct for other class shares in training, and a temperature cannot.",
)

SQUASHED_TWICE = choice(
    name="squashed_twice",
    title="Predict: one extra softmax",
    answer="b",
    explanations={
        "a": "A softmax does not leave probabilities alone. What is the softmax of (1, 0)?",
        "b": "The order of the two outputs survives, so accuracy cannot reveal the mistake. But "
        "they differ by at most 1, so no confidence exceeds e / (e + 1), or 73%, and nothing "
        "is answered.",
        "c": "The softmax keeps the order of its inputs, so every prediction stays as it was.",
        "d": "The second softmax flattens, and does not sharpen: its inputs differ by at most 1.",
    },
    hints=(
        "The surest that the network can be is (1, 0). Those two numbers are then taken as logits.",
        "The softmax of (1, 0) is (e, 1) / (e + 1).",
    ),
)

ASSIGNMENT = Assignment(
    name="14_pytorch_models",
    title="PyTorch models",
    needs=("torch",),
    tasks=(
        FOLDED_TEMPERATURE,
        SQUASHED_TWICE,
        GATHERED_LOGITS,
        REPAIRED_DROPOUT_PASSES,
        FOCAL_REPORT,
        OFFSET_PROBS,
    ),
    written=(
        Written(
            name="recipe_review",
            title="Review a change of loss",
            rubric=(
                "Asks for both networks to be compared after a temperature fitted on "
                "validation data, since the old network's ECE may be fixed for nothing.",
                "Says that deferring depends on the ranking of errors, which ECE does not measure "
                "and smoothing can harm, and asks for a risk-coverage curve or AURC.",
                "Asks for several training runs of each, or says that the threshold has to be "
                "chosen again for the new network.",
            ),
        ),
    ),
)

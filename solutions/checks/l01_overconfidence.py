"""The tasks of lecture 01."""

from functools import partial

import numpy as np
from scipy.special import logsumexp

import uqcourse as uq
from uqcourse import metrics, training
from uqcourse._internal.checks import Floats, Ints
from uqcourse.tasks import Assignment, Cases, Mistake, Task, Written, choice


def _lead_inputs(rng: np.random.Generator) -> Cases:
    yield 0.9, 2
    yield 0.99, 10
    yield 0.25, 10  # among many classes, the winner can have less than half
    for n_classes in (3, 1000):
        yield rng.uniform(0.5, 0.999), n_classes


def _lead(confidence: float, n_classes: int) -> float:
    return float(np.log((n_classes - 1) * confidence / (1 - confidence)))


LEAD_NEEDED = Task(
    name="lead_needed",
    title="Which logit gap gives 99% confidence?",
    points=1,
    inputs=_lead_inputs,
    reference=_lead,
    mistakes=(
        Mistake(
            lambda confidence, n_classes: _lead(confidence, 2),
            "That is the lead when there is only one other class. Every other class adds to the "
            "sum in the softmax.",
        ),
        Mistake(
            lambda confidence, n_classes: _lead(confidence, n_classes + 1),
            "That is what comes out when you count one class too many. The predicted class is "
            "itself one of the `n_classes`.",
        ),
        Mistake(
            lambda confidence, n_classes: -_lead(confidence, n_classes),
            "That is what comes out when the sign is reversed. The lead of the largest logit is "
            "positive.",
        ),
        Mistake(
            lambda confidence, n_classes: np.exp(_lead(confidence, n_classes)),
            "That is exp of the lead. One step remains.",
        ),
        Mistake(
            lambda confidence, n_classes: _lead(confidence, n_classes) / np.log(10),
            "That is what comes out when the logarithm has base 10. Softmax uses powers of e, so "
            "undo it with `np.log`.",
        ),
        Mistake(
            lambda confidence, n_classes: np.log(n_classes * confidence),
            "That is what comes out when you compare the predicted class with an even share, 1 / "
            "K. Compare it with one of the other classes. How much probability is left for each?",
        ),
        Mistake(
            lambda confidence, n_classes: (n_classes - 1) * _lead(confidence, 2),
            "That is what comes out when you multiply the lead by the number of other classes. It "
            "is their exponentials that add up, so where does that number belong?",
        ),
        Mistake(
            lambda confidence, n_classes: np.log((n_classes - 1) / (1 - confidence)),
            "That is minus the log of one other class's probability. The lead compares it with "
            "the largest probability, which is not quite 1.",
        ),
    ),
    hints=(
        "Only differences matter, so let the largest logit be d and all the others 0.",
        "Then c = exp(d) / (exp(d) + K - 1). Solve for exp(d) first.",
    ),
    praise="With ten classes, a lead of 7 gives 99%, and a further 2.3 gives 99.9%.",
)

LOUDER_NETWORK = choice(
    name="louder_network",
    title="Predict: ten times the logits",
    answer="b",
    explanations={
        "a": "That would be so if it made no test mistakes. What does a confident mistake cost "
        "once its logits are ten times as far apart?",
        "b": "The loss of a right answer is small and can only fall to 0, while that of a "
        "confident mistake grows about tenfold. Only the test set has mistakes.",
        "c": "Adding a number to every logit changes nothing. Multiplying changes their "
        "differences, and the softmax depends on those.",
        "d": "Accuracy depends only on which logit is the largest. Can multiplying them all by "
        "ten change that?",
    },
    hints=(
        "Take the logits [3, 0], and then [30, 0]. Find the loss of each if the label is 0.",
        "Now do the same if the label is 1. Which of the two sets has such mistakes?",
    ),
)


def _loss_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([[2.0, 0.0], [0.0, 1.0]]), np.array([0, 0])
    yield np.array([[1000.0, 0.0], [0.0, 1.0]]), np.array([1, 1])
    yield np.array([[900.0, 901.0, 899.0], [-900.0, -902.0, -901.0]]), np.array([1, 2])
    for scale in (3, 500):
        yield rng.normal(0, scale, (50, 10)), rng.integers(10, size=50)


def _loss(logits: Floats, labels: Ints) -> float:
    return float(np.mean(logsumexp(logits, axis=1) - logits[np.arange(len(labels)), labels]))


def _through_softmax(logits: Floats, labels: Ints, floor: float = 0.0) -> float:
    with np.errstate(divide="ignore"):
        return float(-np.log(uq.softmax(logits)[np.arange(len(labels)), labels] + floor).mean())


def _shifted_by(logits: Floats, labels: Ints, shift: float) -> float:
    z = logits - shift
    with np.errstate(all="ignore"):
        return float(np.mean(np.log(np.exp(z).sum(axis=1)) - z[np.arange(len(labels)), labels]))


LOSS_FROM_LOGITS = Task(
    name="loss_from_logits",
    title="A loss that works for huge logits",
    points=2,
    inputs=_loss_inputs,
    reference=_loss,
    mistakes=(
        Mistake(
            _through_softmax,
            "That is what comes out when the true class's probability is rounded to 0 before its "
            "log is taken. Take the log of the softmax formula on paper, so that you never form "
            "p.",
        ),
        Mistake(
            partial(_through_softmax, floor=1e-12),
            "That is what comes out when the probability has a lower limit, which also limits the "
            "loss of the worst mistakes. If you work with the logits, you need no limit.",
        ),
        Mistake(
            partial(_shifted_by, shift=0.0),
            "That is what comes out when exp overflows. Subtract each row's largest logit first.",
        ),
        Mistake(
            lambda logits, labels: _shifted_by(logits, labels, logits.max()),
            "That is what comes out when you subtract the largest logit of the whole array, so a "
            "row far below it becomes all zeros after exp. Subtract each row's own largest.",
        ),
        Mistake(
            lambda logits, labels: _loss(logits, labels) - logits.max(axis=1).mean(),
            "That is what comes out when you shift the logits inside the sum, but not the true "
            "class's logit. Shift both.",
        ),
        Mistake(
            lambda logits, labels: _loss(logits, labels) * len(labels),
            "That is the sum over the examples. Cross-entropy is their mean.",
        ),
        Mistake(
            lambda logits, labels: _loss(logits, logits.argmax(axis=1)),
            "That is what comes out when you use the probability of the predicted class. The loss "
            "uses that of the true class.",
        ),
        *(
            Mistake(
                partial(_through_softmax, floor=floor),
                f"That is what comes out when the probability has a floor of {floor:g}, so that "
                f"no mistake can cost more than {-np.log(floor):.0f}. Can you get log p from the "
                "logits, without forming p?",
            )
            for floor in (1e-8, 1e-9, 1e-10, 1e-15, 1e-300)
        ),
        Mistake(
            lambda z, y: np.mean(z.max(axis=1) - z[np.arange(len(y)), y]),
            "That is how far the true class is below the largest logit. After the shift, the "
            "log of the softmax's sum is small, but is it 0?",
        ),
        Mistake(
            lambda z, y: -np.log(uq.softmax(z)[np.arange(len(y)), y].mean()),
            "That is what comes out when you average the probabilities and then take one log, so "
            "good predictions hide a very bad one. Take the log for each example first.",
        ),
    ),
    hints=(
        "The log of a ratio is a difference, and log(exp(z)) is z.",
        "One example's loss is log(sum(exp(z))) - z[label].",
        "Subtract `logits.max(axis=1, keepdims=True)` first. The sum is then between 1 and K.",
    ),
    praise="A confident mistake costs about the lead of the wrong class, however large that is.",
    forbidden=(uq.nll, metrics.row_nll),
)


def _worst_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([[5.0, 0.0], [9.0, 8.0], [0.0, 4.0], [2.0, 0.0]]), np.array([0, 1, 0, 1]), 2
    for n_classes in (3, 10):
        logits, labels = uq.datasets.simulated_logits(200, 1.5, n_classes, spread=1, seed=rng)
        yield logits + rng.normal(0, 5, (200, 1)), labels, 6


def _ranked_mistakes(
    logits: Floats, labels: Ints, count: int, scores: Floats, renumbered: bool = False
) -> Ints:
    wrong = np.flatnonzero(logits.argmax(axis=1) != labels)
    order = np.argsort(-scores[wrong])[:count]
    return order if renumbered else wrong[order]


def _worst(logits: Floats, labels: Ints, count: int) -> Ints:
    return _ranked_mistakes(logits, labels, count, uq.softmax(logits).max(axis=1))


WORST_MISTAKES = Task(
    name="worst_mistakes",
    title="Bug hunt: the most confident mistakes",
    points=2,
    inputs=_worst_inputs,
    reference=_worst,
    mistakes=(
        Mistake(
            lambda z, y, count: _ranked_mistakes(z, y, count, z.max(axis=1), renumbered=True),
            "That is what comes out when both bugs are still there. Is the largest logit a "
            "confidence? And which array do your indices refer to?",
        ),
        Mistake(
            lambda z, y, count: _ranked_mistakes(z, y, count, z.max(axis=1)),
            "That is what comes out when you rank by the largest logit. Which is more confident, "
            "[9, 8] or [2, 0]?",
        ),
        Mistake(
            lambda z, y, n: _ranked_mistakes(z, y, n, uq.softmax(z).max(axis=1), renumbered=True),
            "That is what comes out when your numbers are positions in the list of mistakes. Turn "
            "them back into indices of `logits`.",
        ),
        Mistake(
            lambda z, y, count: _ranked_mistakes(z, y, count, -uq.softmax(z).max(axis=1)),
            "These are the least confident mistakes. `np.argsort` puts the smallest first.",
        ),
        Mistake(
            lambda z, y, count: _worst(z, y, count)[::-1],
            "These are the right examples, in reverse order. The most confident comes first.",
        ),
        Mistake(
            lambda z, y, n: _ranked_mistakes(z, y, n, -uq.softmax(z)[np.arange(len(y)), y]),
            "That is what comes out when you rank by the probability of the true class. "
            "Confidence is the probability of the predicted class, and with three classes the two "
            "orders differ.",
        ),
        Mistake(
            lambda z, y, n: _ranked_mistakes(z, y, n, np.diff(np.sort(z))[:, -1]),
            "That is what comes out when you rank by the lead over the second-largest logit. The "
            "confidence depends on all the other classes too.",
        ),
        Mistake(
            lambda z, y, n: np.argsort(-uq.softmax(z).max(axis=1))[:n],
            "These are the most confident predictions of all, including the right ones. Keep "
            "only the mistakes.",
        ),
    ),
    hints=(
        "Add 100 to every logit of one example. Should its place in the ranking change? Does it?",
        "After `logits[wrong]`, the rows are numbered from 0 again.",
        "Rank by `uq.softmax(logits).max(axis=1)`, and index into `np.flatnonzero(wrong)`.",
    ),
    praise="A large logit is not a high confidence: only its lead over the others counts.",
)


def _unflagged_inputs(rng: np.random.Generator) -> Cases:
    probs = np.array([[0.95, 0.05], [0.4, 0.6], [0.02, 0.98], [0.7, 0.3], [0.97, 0.03]])
    yield probs, np.array([1, 0, 1, 1, 0]), 0.9
    yield np.array([[0.75, 0.25], [0.5, 0.5], [0.25, 0.75]]), np.array([1, 1, 1]), 0.75
    logits, labels = uq.datasets.convnet_logits("test", int(rng.integers(1000)))
    probs = uq.softmax(logits[rng.integers(len(logits))])
    for threshold in (rng.uniform(0.6, 0.95), 0.99):
        yield probs, labels, threshold


def _unflagged(probs: Floats, labels: Ints, threshold: float) -> float:
    confidence, correct = uq.top_label(probs, labels)
    return float(np.mean(confidence[~correct] >= threshold))


def _error_among_accepted(probs: Floats, labels: Ints, threshold: float) -> float:
    confidence, correct = uq.top_label(probs, labels)
    return float(np.mean(~correct[confidence >= threshold]))


UNFLAGGED_SHARE = Task(
    name="unflagged_share",
    title="How many mistakes go unchecked?",
    points=2,
    inputs=_unflagged_inputs,
    reference=_unflagged,
    mistakes=(
        Mistake(
            _error_among_accepted,
            "That is the share of confident answers that are wrong. "
            "We want the reverse: the share of wrong answers that are confident.",
        ),
        Mistake(
            lambda p, y, threshold: _unflagged(p, y, threshold) * (1 - uq.accuracy(p, y)),
            "That is what comes out when you divide by the number of predictions. Divide by the "
            "number of mistakes.",
        ),
        Mistake(
            lambda p, y, threshold: 1 - _unflagged(p, y, threshold),
            "That is the share of mistakes that a person catches. We want the rest.",
        ),
        Mistake(
            lambda p, y, threshold: _unflagged(p, y, threshold + 1e-12),
            "That is what comes out when a confidence equal to the threshold counts as checked. A "
            "confidence equal to the threshold is not below it, so nobody checks that answer.",
        ),
        Mistake(
            lambda p, y, t: np.mean(p[np.arange(len(y)), y][p.argmax(axis=1) != y] >= t),
            "That is what comes out when no mistake reaches the threshold, for example if the "
            "true class's probability is tested. Which probability is the confidence?",
        ),
        Mistake(
            lambda p, y, threshold: np.mean(p.max(axis=1) >= threshold),
            "That is the share of all answers that nobody checks. The question is about the wrong "
            "ones alone.",
        ),
    ),
    hints=(
        "Keep only the wrong predictions.",
        "For those, take the mean of `confidence >= threshold`.",
    ),
    praise="A rule that checks low confidence cannot catch a confident mistake.",
)


def _step_inputs(rng: np.random.Generator) -> Cases:
    yield np.eye(2), np.array([[1.0, 1.0], [2.0, 0.0]]), np.array([0, 1]), 0.5, 0.0
    yield np.eye(2), np.array([[1.0, 1.0], [2.0, 0.0]]), np.array([0, 1]), 0.5, 0.1
    # No row has the last class, and the weights are larger than 1.
    yield 2 * np.eye(2, 3), np.array([[1.0, 1.0], [2.0, 0.0]]), np.array([0, 1]), 0.5, 0.1
    for n, inputs, classes in [(20, 3, 4), (50, 6, 3)]:
        W, X = rng.normal(size=(inputs, classes)), rng.normal(size=(n, inputs))
        yield W, X, rng.integers(classes, size=n), rng.uniform(0.1, 0.9), rng.uniform(0.05, 0.3)


def _step(W: Floats, X: Floats, y: Ints, rate: float, decay: float) -> Floats:
    slope = (uq.softmax(X @ W) - np.eye(W.shape[1])[y]) / len(y)
    return W - rate * (X.T @ slope + decay * W)


def _classes_from_labels(W: Floats, X: Floats, y: Ints, rate: float, decay: float) -> Floats:
    slope = (uq.softmax(X @ W) - np.eye(y.max() + 1)[y]) / len(y)
    return W - rate * (X.T @ slope + decay * W)


DECAYED_STEP = Task(
    name="decayed_step",
    title="One gradient step with weight decay",
    points=2,
    inputs=_step_inputs,
    reference=_step,
    mistakes=(
        Mistake(
            lambda W, X, y, rate, decay: _step(W, X, y, rate, 0),
            "That is a step on the cross-entropy alone. The penalty has a gradient too.",
        ),
        Mistake(
            lambda W, X, y, rate, decay: _step(W, X, y, rate, decay / rate),
            "That is what comes out when the penalty's gradient is not multiplied by `rate`. The "
            "penalty is part of the loss, so its gradient is multiplied by `rate` too.",
        ),
        Mistake(
            lambda W, X, y, rate, decay: _step(W, X, y, rate, decay / 2),
            "That is what comes out when your decay is half as strong as it should be. The "
            "derivative of w² is 2w.",
        ),
        Mistake(
            lambda W, X, y, rate, decay: _step(W, X, y, rate, -decay),
            "That is what comes out when your penalty makes the weights grow. It should pull them "
            "towards zero.",
        ),
        Mistake(
            lambda W, X, y, rate, decay: _step(W, X, y, rate * len(y), decay / len(y)),
            "That is what comes out when you sum the cross-entropy's gradient over the examples. "
            "It is a mean, so divide by N.",
        ),
        Mistake(
            _classes_from_labels,
            "That is what comes out when the classes are counted in `y`. A batch need not hold "
            "every class. The number of classes is `W.shape[1]`.",
        ),
        Mistake(
            lambda W, X, y, rate, decay: _step(W, X, y, rate, 0) * (1 - rate * decay),
            "That is what comes out when you shrink the weights after the step, so the step "
            "shrinks too. Both gradients are taken at the old W.",
        ),
        Mistake(
            lambda W, X, y, rate, decay: _step(W * (1 - rate * decay), X, y, rate, 0),
            "That is what comes out when you shrink the weights first, and take the "
            "cross-entropy's gradient at the shrunken ones. Both gradients are taken at the old "
            "W.",
        ),
        Mistake(
            lambda W, X, y, rate, decay: _step(W, X, y, rate, decay / len(y)),
            "That is what comes out when you divide the penalty's gradient by N too. Only the "
            "cross-entropy is a mean over examples.",
        ),
        Mistake(
            lambda W, X, y, rate, decay: _step(W, X, y, rate, 0) - rate * decay * np.sum(W**2) / 2,
            "That is what comes out when you add the penalty itself to the gradient. What is its "
            "slope in one weight?",
        ),
    ),
    hints=(
        "The model is the lecture's last layer, with X in the place of the hidden units.",
        "The cross-entropy's gradient is `X.T @ (probs - one_hot) / N`. What is the penalty's?",
        "Add `decay * W` to that gradient, multiply by `rate`, and subtract the result from W.",
    ),
    praise="Every step shrinks W by the factor 1 - rate × decay, so the logits cannot grow "
    "without limit.",
    forbidden=(uq.train_ensemble, training.cross_entropy_slope),
)


def _far_inputs(rng: np.random.Generator) -> Cases:
    first = np.array([[1.0, -1.0], [0.0, 1.0]]), np.array([-3.0, 2.0])
    second = np.array([[2.0, -1.0], [1.0, 1.0]]), np.array([1.0, 0.0])
    third = np.array([[1.0, -1.0], [0.0, 3.0]]), np.array([0.0, 5.0])
    yield np.array([1.0, 0.0]), *first, *second, *third
    # A unit that switches on only at t = 200, so that a modest t is not far enough.
    yield np.array([1.0, 0.0]), first[0], np.array([-200.0, 0.0]), *second, *third
    # And one that waits until t = 5,000.
    late = np.array([[0.04, 3.0], [0.0, 1.0]]), np.array([-200.0, 0.0])
    yield np.array([1.0, 0.0]), *late, *second, *third
    for inputs, width, classes in [(2, 8, 2), (5, 12, 4)]:
        shapes = [(inputs, width), (width,), (width, width), (width,), (width, classes), (classes,)]
        direction = rng.normal(size=inputs)
        yield direction / np.linalg.norm(direction), *(rng.normal(size=shape) for shape in shapes)


def _far_slopes(
    u: Floats, W1: Floats, b1: Floats, W2: Floats, b2: Floats, W3: Floats, b3: Floats
) -> Floats:
    return np.maximum(np.maximum(u @ W1, 0) @ W2, 0) @ W3


def _slopes_at(t: float, u: Floats, *layers: Floats) -> Floats:
    W1, b1, W2, b2, W3, _ = layers
    first = np.maximum(t * u @ W1 + b1, 0)
    return ((u @ W1 * (first > 0)) @ W2 * (first @ W2 + b2 > 0)) @ W3


FAR_SLOPES = Task(
    name="far_slopes",
    title="Logits very far from the data",
    points=3,
    inputs=_far_inputs,
    reference=_far_slopes,
    mistakes=(
        Mistake(
            lambda u, W1, b1, W2, b2, W3, b3: (
                np.maximum(np.maximum(u @ W1 + b1, 0) @ W2 + b2, 0) @ W3
            ),
            "That is what comes out when the hidden layers keep their biases. When t is huge, how "
            "much does any bias matter compared with t × u?",
        ),
        Mistake(
            lambda u, W1, b1, W2, b2, W3, b3: (
                np.maximum(np.maximum(u @ W1 + b1, 0) @ W2 + b2, 0) @ W3 + b3
            ),
            "Those are the logits at t = 1. When t is huge, how much does a bias matter "
            "compared with t × u?",
        ),
        Mistake(
            lambda u, W1, b1, W2, b2, W3, b3: u @ W1 @ W2 @ W3,
            "That is what comes out when you treat every hidden unit as on. Some stay off for "
            "ever along this ray.",
        ),
        Mistake(
            partial(_slopes_at, 1.0),
            "That is the slope at t = 1. Units can still switch on or off further out.",
        ),
        Mistake(
            partial(_slopes_at, 50.0),
            "That is what comes out when you read the slope at some fixed distance, and a unit "
            "switches beyond it. No one value of t is far enough for every network.",
        ),
        Mistake(
            lambda *arguments: np.maximum(_far_slopes(*arguments), 0),
            "That is what comes out when a ReLU is applied to the last layer. The last layer has "
            "no ReLU. A logit can fall for ever as well as rise.",
        ),
        Mistake(
            lambda *arguments: _far_slopes(*arguments) + arguments[-1],
            "That is what comes out when the last bias is added. The last bias moves the line up "
            "or down, but leaves its slope alone.",
        ),
        Mistake(
            lambda u, W1, b1, W2, b2, W3, b3: np.maximum(u @ W1, 0) @ W2 @ W3,
            "That is what comes out when you treat every unit of the second layer as on. Its ReLU "
            "still matters far away.",
        ),
        Mistake(
            lambda u, W1, b1, W2, b2, W3, b3: _far_slopes(u, W1, b1, W2, b2, W3, b3).argmax(),
            "That is the class that wins in the end. Return all K slopes.",
        ),
    ),
    hints=(
        "The slope is the limit of z(t u) / t. Push the division by t inside, layer by layer.",
        "For t > 0, relu(v) / t = relu(v / t). So the first layer becomes relu(u @ W1 + b1 / t).",
        "Every bias ends up divided by t. What is left is a forward pass.",
    ),
    praise="Far from the data, the biases no longer matter. The logit with the largest slope "
    "wins, with a confidence of 1.",
)

ASSIGNMENT = Assignment(
    name="01_overconfidence",
    title="Overconfidence",
    tasks=(
        LEAD_NEEDED,
        LOUDER_NETWORK,
        LOSS_FROM_LOGITS,
        WORST_MISTAKES,
        UNFLAGGED_SHARE,
        DECAYED_STEP,
        FAR_SLOPES,
    ),
    written=(
        Written(
            name="safety_case_reply",
            title="Review a safety argument",
            rubric=(
                "Says that accuracy does not show whether the mistakes have low confidence, "
                "since a network can be confidently wrong.",
                "Says that softmax only compares the known classes, or that a ReLU network becomes "
                "more confident far from its data, so an unusual input need not be flagged.",
                "Proposes a measurement on held-out data, such as the gap, the share of mistakes "
                "above the threshold, or the confidence on deliberately unusual inputs.",
            ),
        ),
    ),
)

"""Simulators whose truth is known, and the real data that ships with the course."""

from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from uqcourse._internal import checks
from uqcourse._internal.blocks import row_blocks
from uqcourse._internal.checks import Floats, Ints, Seed
from uqcourse.corruptions import STRENGTHS
from uqcourse.probabilities import softmax

if TYPE_CHECKING:
    import pandas as pd

FASHION_CLASSES = (
    "T-shirt", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Boot",
)  # fmt: skip
REGIONAL_CARRIERS = ("9E", "EV", "MQ", "OO", "YV")
RECIPES = ("plain", "label smoothing", "mixup", "focal loss", "weight decay")
HELD_OUT_ROWS, CORRUPTED_ROWS = 6_000, 2_000
BRIGHTEST = np.float32(255)


def draw_labels(probs: ArrayLike, seed: Seed = None) -> Ints:
    """One label for each (N, K) row, drawn from that row: labels on which `probs` is calibrated."""
    p = checks.probabilities(checks.floats(probs, "probs", {2: "(N, K)"}))
    draws, labels = np.random.default_rng(seed).random((len(p), 1)), np.empty(len(p), np.intp)
    for rows in row_blocks(*p.shape):
        cumulative = p[rows].cumsum(axis=1, dtype=np.float64)
        labels[rows] = (cumulative <= draws[rows] * cumulative[:, -1:]).sum(axis=1)
    return labels


def simulated_logits(
    n: int = 4000,
    temperature: float = 2.6,
    n_classes: int = 10,
    spread: float = 2.0,
    seed: Seed = 0,
) -> tuple[Floats, Ints]:
    """(logits, labels) of a model whose best temperature is known to be `temperature`.

    Honest logits z are N(0, spread^2), labels are drawn from softmax(z), and the model reports
    temperature * z: overconfident above 1, calibrated at 1, underconfident below.
    """
    rng = np.random.default_rng(seed)
    shape = checks.count(n, "n"), checks.count(n_classes, "n_classes", least=2)
    honest = rng.normal(0, checks.between(spread, "spread", 0, np.inf), shape)
    labels = draw_labels(softmax(honest), rng)
    return checks.between(temperature, "temperature", 0, np.inf) * honest, labels


def two_moons(n: int = 300, noise: float = 0.2, seed: Seed = 0) -> tuple[Floats, Ints]:
    """(X, y): two interlocking half circles around the origin, with Gaussian noise.

    Classes alternate, and with one seed a larger sample begins with the smaller one.
    """
    angles, jitter = np.random.default_rng(seed).spawn(2)
    y = np.arange(checks.count(n, "n")) % 2
    X = _upper_moon(angles.uniform(0, np.pi, n)) * (1 - 2 * y[:, None])
    checks.between(noise, "noise", 0, np.inf, from_low=True)
    return X + noise * jitter.standard_normal((n, 2)), y


def two_moons_truth(X: ArrayLike, noise: float = 0.2) -> Floats:
    """The true class probabilities, (N, 2), of `two_moons` at the points X."""
    points = checks.features(X, "X", 2)
    arc = _upper_moon((np.arange(200) + 0.5) * np.pi / 200)
    centres, probs = np.vstack([arc, -arc]), np.empty((len(points), 2))
    variance = checks.between(noise, "noise", 0, np.inf) ** 2
    for rows in row_blocks(len(points), len(centres)):
        closeness = (points[rows] @ centres.T - 0.5 * (centres**2).sum(axis=1)) / variance
        probs[rows] = softmax(closeness).reshape(-1, 2, len(arc)).sum(axis=2)
    return np.minimum(probs, 1)


def fashion_mnist(split: str = "train", seed: int = 0) -> tuple[Floats, Ints]:
    """(X, y): 28 x 28 photographs of clothes, as rows of 784 pixels in [0, 1].

    "train" has 10,000 rows. `seed` shuffles them, and deals 6,000 others into "validation" and
    "test" halves.
    """
    part, rows, labels = _split(split, seed)
    return _stored(f"fashion_{part}", "X")[rows] / BRIGHTEST, labels


def convnet_logits(
    split: str = "test", seed: int = 0, corruption: str | None = None, severity: int = 3
) -> tuple[Floats, Ints]:
    """(logits, labels) of five real convolutional nets; logits is (5, N, 10).

    The rows are those of `fashion_mnist(split, seed)`. With a `corruption` ("rotate", "noise" or
    "blur") of `severity` 1 to 4, they are the first 1,000 of a held-out split, corrupted.
    """
    name, rows, labels = _split(split, seed)
    if corruption is not None:
        if split == "train":
            raise ValueError("Only the 'validation' and 'test' splits have corrupted rows.")
        checks.option(corruption, "corruption", STRENGTHS)
        name = f"{corruption}_{checks.count(severity, 'severity', most=4)}"
        rows = rows[: CORRUPTED_ROWS // 2]
    return _stored("convnet_logits", name)[:, rows].astype(np.float64), labels[: len(rows)]


def recipe_logits(split: str = "test", seed: int = 0) -> tuple[dict[str, Floats], Ints]:
    """(logits, labels) of lecture 14's net, trained four times by each of five recipes.

    `logits[recipe]` is (4, N, 10), for the rows of `fashion_mnist(split, seed)`.
    """
    _, rows, labels = _split(checks.option(split, "split", ("validation", "test")), seed)
    return {name: _stored("recipe_logits", name)[:, rows].astype(float) for name in RECIPES}, labels


def mnist_digits() -> Floats:
    """2,000 handwritten digits in the format of `fashion_mnist`: images that are not clothes."""
    return _stored("digits", "X") / BRIGHTEST


def convnet_digit_logits() -> Floats:
    """The five convolutional nets' logits on `mnist_digits()`, (5, 2000, 10)."""
    return _stored("convnet_logits", "digits").astype(np.float64)


def convnet_features(split: str = "test", seed: int = 0) -> tuple[Floats, Ints]:
    """(features, rows): the first convolutional net's last hidden layer, (n, 64).

    It is stored for only some images. `rows` gives their positions in `fashion_mnist(split, seed)`
    and `convnet_logits(split, seed)`, or in `mnist_digits()` for the split "digits".
    """
    if checks.option(split, "split", ("train", "validation", "test", "digits")) == "digits":
        features = _stored("convnet_features", "digits")
        return features.astype(np.float64), np.arange(len(features))
    part, stored_rows, _ = _split(split, seed)
    features = _stored("convnet_features", part)
    rows = np.flatnonzero(stored_rows < len(features))
    return features[stored_rows[rows]].astype(np.float64), rows


def breast_cancer() -> tuple[Floats, Ints, list[str]]:
    """(X, y, feature names): 30 measurements of cell nuclei from 569 biopsies; 1 is malignant."""
    X, y, names = (_stored("breast_cancer", name) for name in ("X", "y", "features"))
    return X.copy(), y.astype(np.intp), names.tolist()


def mauna_loa_co2() -> tuple[Floats, Floats]:
    """(year, ppm): weekly CO2 in the air at Mauna Loa, 1958 to 2001. 59 weeks are missing."""
    return _stored("co2", "year").copy(), _stored("co2", "ppm").copy()


def flights() -> "pd.DataFrame":
    """All 336,776 flights scheduled to leave New York in 2013, in order of scheduled departure.

    - When: `date`, `month` (1 to 12), `day` of the year (1 to 365), `weekday` (Monday is 0), and
      the scheduled local `hour` and `minute`.
    - What: `carrier`, `origin` and `dest`, as categories, and `distance` in miles.
    - The weather at the origin in that hour: `temp` (°F), `humid` (%), `wind_speed` (mph),
      `precip` (inches) and `visib` (miles, at most 10).
    - Outcomes: `cancelled` (0 or 1), and `dep_delay` and `arr_delay` in minutes. Both are NaN for
      a cancelled flight, and `arr_delay` for 1,175 others too.
    """
    return _table("flights")


def flight_features(flights: "pd.DataFrame") -> "pd.DataFrame":
    """A constant and nine inputs for a linear model of these `flights()`, each of size near 1."""
    features = {
        "constant": 1,
        "hour": (flights["hour"] - 13) / 10,
        "distance": np.log(flights["distance"] / 1000),
        "regional": flights["carrier"].isin(REGIONAL_CARRIERS),
        "LaGuardia": flights["origin"] == "LGA",
        "wind": flights["wind_speed"] / 20,
        "humidity": flights["humid"] / 100,
        "fog": 1 - flights["visib"] / 10,
        "rain": flights["precip"] > 0,
        "frost": flights["temp"] < 35,
    }
    return flights[[]].assign(**features).astype(float)


def rated_sentences() -> "pd.DataFrame":
    """8,000 sentences that people rated, with a pretrained classifier's logits but not the text.

    - `domain` is "film", "products", "tweets" or "editorials", and `id` the source's name for it.
    - `rating` is the raters' mean, from -4 to 4. `negative`, `neutral` and `positive` count those
      who chose below 0, 0 and above 0. Hutto and Gilbert 2014.
    - `logit_negative` and `logit_positive` are from DistilBERT, fine-tuned on film reviews. Those
      overlap the "film" rows.
    """
    return _table("sentiment").astype({"domain": str, "id": str})


def chat_logprobs() -> tuple[Ints, Floats]:
    """(rows, logprobs): a small chat model's verdicts on 600 product rows of `rated_sentences()`.

    logprobs is (2, 600, 2): for a prompt that asks "positive or negative", and then one that asks
    "negative or positive", the log-probabilities of the next tokens " negative" and " positive".
    """
    rows, logprobs = _stored("sentiment", "chat_rows"), _stored("sentiment", "chat_logprobs")
    return rows.astype(np.intp), logprobs.astype(np.float64)


def _upper_moon(angles: Floats) -> Floats:
    return np.stack([np.cos(angles) - 0.5, np.sin(angles) - 0.25], axis=1)


def _split(split: str, seed: int) -> tuple[str, Ints, Ints]:
    """The stored part that holds a split of Fashion-MNIST, its rows there, and their labels."""
    rng = np.random.default_rng(seed)
    if checks.option(split, "split", ("train", "validation", "test")) == "train":
        part, rows = "train", rng.permutation(len(_stored("fashion_train", "y")))
    else:  # the rows that have corrupted twins are dealt first, so each half starts with its share
        groups = np.split(np.arange(HELD_OUT_ROWS), [CORRUPTED_ROWS])
        dealt = np.concatenate([rng.permutation(group) for group in groups])
        part, rows = "held_out", dealt[1::2] if split == "test" else dealt[::2]
    return part, rows, _stored(f"fashion_{part}", "y")[rows].astype(np.intp)


def _table(file: str) -> "pd.DataFrame":
    """A table whose columns are stored as their distinct values, and an index into them."""
    import pandas as pd  # slow to import, and only the tables need it

    table = {}
    for name in _stored(file, "columns").tolist():
        values, codes = _stored(file, f"{name}_values"), _stored(file, name)
        is_text = values.dtype.kind == "U"
        table[name] = pd.Categorical.from_codes(codes, values) if is_text else values[codes]
    return pd.DataFrame(table)


@cache
def _stored(file: str, name: str) -> NDArray[Any]:
    with (files("uqcourse") / "data" / f"{file}.npz").open("rb") as stream:
        return np.asarray(np.load(stream)[name])

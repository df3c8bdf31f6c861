"""The Labelling Duel."""

from collections.abc import Iterable
from functools import lru_cache, partial

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import uqcourse as uq
from uqcourse import active
from uqcourse._internal.checks import Floats, Ints
from uqcourse.demos.base import Demo, readout
from uqcourse.demos.controls import menu, slider
from uqcourse.plots import TRUTH
from uqcourse.plots.active import GRID, LOOKS, model_map
from uqcourse.plots.plane import SCALES, class_markers
from uqcourse.plots.style import MAPS

POOL, NOISE, START, BUDGET = 400, 0.12, 6, 21
RIVALS = {"BALD": active.bald, "entropy": active.entropy, "random": None}
VIEWS = [("prediction", "prediction"), ("BALD score", "epistemic"), ("entropy score", "total")]


def train(X: Floats, y: Ints, seed: int) -> uq.Network:
    """Train the small ensemble that both players use."""
    return uq.train_ensemble(X, y, 5, (16, 16), 60, seed=seed, learning_rate=0.03, n_classes=2)


def accuracy(model: uq.Network, seed: int) -> float:
    """The accuracy in per cent, on test points from the same source as the pool."""
    X, y = uq.datasets.two_moons(POOL + 2000, NOISE, seed)
    return 100 * uq.accuracy(model.predict_proba(X[POOL:]), y[POOL:])


@lru_cache(maxsize=6)
def rival_game(rival: str, seed: int) -> tuple[active.History, list[float]]:
    """Play the rival's whole game, and return its history and accuracies."""
    X, y = uq.datasets.two_moons(POOL, NOISE, seed)
    fit = partial(train, seed=seed)
    history = active.label_pool(X, y, fit, RIVALS[rival], start=START, budget=BUDGET, seed=seed)
    return history, [accuracy(model, seed) for model in history.models]


@lru_cache(maxsize=BUDGET)
def your_model(rows: tuple[int, ...], seed: int) -> tuple[uq.Network, float]:
    """Train on the labels of these points, and return the model and its accuracy."""
    X, y = uq.datasets.two_moons(POOL, NOISE, seed)
    model = train(X[list(rows)], y[list(rows)], seed)
    return model, accuracy(model, seed)


class Board:
    """One player's map, pool and labels."""

    def __init__(self, ax: Axes, title: str) -> None:
        self.image = GRID.draw(np.zeros(GRID.side**2), "prediction", ax)
        self.image.set_interpolation("bilinear")
        (self.pool,) = ax.plot([], [], ".", color=TRUTH, ms=3, mew=0, alpha=0.6)
        self.labels = class_markers(np.empty((0, 2)), [], ax, size=70)
        ax.set(title=title, xticks=[-2, 0, 2], yticks=[-2, 0, 2])
        self.moving: list[Artist] = [self.image, self.pool, *self.labels]

    def show(self, model: uq.Network, kind: str, X: Floats, y: Ints, rows: Ints) -> None:
        """Draw the model's map, the pool and the labelled points."""
        values = model_map(model, kind).reshape(GRID.side, GRID.side)
        self.image.set(data=values, cmap=MAPS[kind], clim=SCALES[kind][1:])
        self.pool.set_data(*X.T)
        for k, markers in enumerate(self.labels):
            markers.set_offsets(X[rows[y[rows] == k]])


class LabellingDuel(Demo):
    """Your labels and a rival's on two maps of one pool, beside the accuracy that each has won."""

    size = (9.0, 3.5)

    def __init__(self, seed: int = 0) -> None:
        self._deal(seed)
        rival = menu("rival (restarts)", RIVALS)
        # A game has one rival from start to finish, or its result could be chosen afterwards.
        rival.observe(lambda _: self._deal(self.memory[0]), "value")
        super().__init__(
            x1=slider("cursor x₁", 0.0, -GRID.reach, GRID.reach, 0.05),
            x2=slider("cursor x₂", 0.0, -GRID.reach, GRID.reach, 0.05),
            rival=rival,
            view=menu("maps show", VIEWS),
            label=self.button("Label the ringed point", self._buy_ringed),
            deal=self.button("New game", lambda: self._deal(self.memory[0] + 1)),
        )

    def _deal(self, seed: int) -> None:
        start = rival_game("BALD", seed)[0].rows[:START]  # every player has the same start
        self.memory = seed, tuple(start.tolist())  # the game, and the points that you have labelled

    def _ringed(self) -> int:
        """The unlabelled point that is nearest to the cursor."""
        seed, rows = self.memory
        X, _ = uq.datasets.two_moons(POOL, NOISE, seed)
        distance = np.linalg.norm(X - [self["x1"], self["x2"]], axis=1)
        distance[list(rows)] = np.inf
        return int(distance.argmin())

    def _buy_ringed(self) -> None:
        seed, rows = self.memory
        self.memory = seed, (*rows, self._ringed())[:BUDGET]

    def click(self, x: float, y: float) -> None:
        if len(self.memory[1]) < BUDGET:
            self.controls["x1"].value, self.controls["x2"].value = x, y
            self._buy_ringed()

    def draw(self, figure: Figure) -> Iterable[Artist]:
        yours, theirs, race = figure.subplots(1, 3, width_ratios=[1, 1, 0.85])
        self.click_axes, self.backdrop_key = yours, None
        self._boards = Board(yours, "You: click a point to label it"), Board(theirs, "Your rival")
        theirs.set_ylabel("")
        (self._your_line,) = race.plot([], [], "o-", color=TRUTH, ms=4)
        (self._their_line,) = race.plot([], [], "D-", ms=4)
        race.set(
            xlim=(START - 0.5, BUDGET + 0.5), ylim=(40, 102), xticks=range(START, BUDGET + 1, 5)
        )
        race.set(xlabel="labels", ylabel="test accuracy (%)", title="The race")
        self._key = race.legend([self._your_line, self._their_line], ["you", "rival"], loc=4)
        (self._cursor,) = yours.plot([], [], "+", color="black", ms=9)
        (self._ring,) = yours.plot([], [], "o", mfc="none", mec="black", mew=1.5, ms=12)
        maps = [artist for board in self._boards for artist in board.moving]
        self.backdrop = [*maps, self._their_line, self._your_line, self._key]
        return [*self.backdrop, self._cursor, self._ring]

    def update(self) -> str:
        rival, (seed, rows) = self["rival"], self.memory
        spent, turn = len(rows), len(rows) - START
        X, y = uq.datasets.two_moons(POOL, NOISE, seed)
        history, scores = rival_game(rival, seed)
        models, yours = zip(
            *(your_model(rows[:n], seed) for n in range(START, spent + 1)), strict=True
        )
        if self.backdrop_key != (self.memory, rival, self["view"]):
            self.backdrop_key = self.memory, rival, self["view"]
            self._boards[0].show(models[turn], self["view"], X, y, np.array(rows))
            self._boards[1].show(history.models[turn], self["view"], X, y, history.rows[:spent])
            self._your_line.set_data(history.sizes[: turn + 1], yours)
            self._their_line.set_data(history.sizes[: turn + 1], scores[: turn + 1])
            for line in (self._their_line, self._key.get_lines()[1]):
                line.set_color(LOOKS[rival][0])
        self._cursor.set_data([self["x1"]], [self["x2"]])
        self._ring.set_data(*X[[self._ringed()]].T)
        for name in ("x1", "x2", "label"):
            self.controls[name].disabled = spent == BUDGET
        for marker in (self._cursor, self._ring):
            marker.set_visible(spent < BUDGET)
        numbers = {
            "labels left": str(BUDGET - spent),
            "you": f"{yours[turn]:.1f}%",
            rival: f"{scores[turn]:.1f}%",
        }
        return readout(numbers, _remark(yours[turn] - scores[turn], turn))


def _remark(lead: float, turn: int) -> str:
    if turn == 0:
        return "You both start from the same random labels. Grey specks are the unlabelled pool."
    if START + turn < BUDGET:
        return "For each label that you buy, your rival buys one too."
    verdict = "A draw" if abs(lead) < 0.5 else "You win" if lead > 0 else "Your rival wins"
    return f"{verdict}. Was it luck? Press New game to find out."

"""The Answer Browser."""

from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np
from matplotlib.artist import Artist
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

import uqcourse as uq
from uqcourse import language
from uqcourse.demos.base import Demo, readout
from uqcourse.demos.controls import menu, slider
from uqcourse.plots import MUTED, RAW, TRUTH
from uqcourse.plots.language import OUTCOMES, outcome, visible

ROW_LENGTH = 47


class AnswerBrowser(Demo):
    """Every answer as a square, from most to least confident, beside the risk-coverage curve."""

    size = (8.8, 3.2)

    def __init__(self, seed: int = 0) -> None:
        stored = language.questions()
        # Shuffled, so that tied answers do not come in order of kind.
        self._questions = [stored[i] for i in np.random.default_rng(seed).permutation(len(stored))]
        self._outcomes = np.array([outcome(question) for question in self._questions])
        self._colours = np.array([to_rgb(OUTCOMES[name]) for name in self._outcomes])
        self._correct = self._outcomes == "right"
        self._scores = language.confidence_scores(self._questions)
        self._rows = -(-len(stored) // ROW_LENGTH)
        super().__init__(
            score=menu("order by", self._scores),
            rank=slider("rank", len(stored) // 3, 1, len(stored), 1),
            mistake=self.button("Next mistake", lambda: self._jump({"wrong", "invented name"})),
            invented=self.button("Next invented name", lambda: self._jump({"invented name"})),
        )

    def _order(self) -> np.ndarray:
        return np.argsort(-self._scores[self["score"]], kind="stable")

    def _jump(self, wanted: Collection[str]) -> None:
        ranks = 1 + np.flatnonzero(np.isin(self._outcomes[self._order()], list(wanted)))
        following = np.searchsorted(ranks, self["rank"], side="right") % len(ranks)
        self.controls["rank"].value = int(ranks[following])

    def click(self, x: float, y: float) -> None:
        self.controls["rank"].value = int(y) * ROW_LENGTH + min(int(x), ROW_LENGTH - 1) + 1

    def draw(self, figure: Figure) -> Iterable[Artist]:
        wall, right = figure.subplots(1, 2, width_ratios=[2.2, 1])
        blank = np.ones((self._rows, ROW_LENGTH, 3))
        self._squares = wall.pcolormesh(blank, edgecolors="white", linewidth=0.5)
        self._cursor = wall.add_artist(Rectangle((0, 0), 1, 1, fill=False, ec="black", lw=2.5))
        self._cursor.set(clip_on=False, in_layout=False)
        wall.set(xlim=(0, ROW_LENGTH), ylim=(self._rows, 0))
        wall.set_title("Read it like a page: the surest answer comes first")
        wall.set_axis_off()
        key = [Patch(color=colour, label=name) for name, colour in OUTCOMES.items()]
        wall.legend(handles=key, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3)
        right.axhline(np.mean(~self._correct), color=MUTED, ls="--", lw=1)
        (self._curve,) = right.plot([], [], color=RAW)
        (self._point,) = right.plot([], [], "o", color=TRUTH, clip_on=False, in_layout=False)
        right.set(xlim=(0, 1), ylim=(0, 0.5), xlabel="coverage", ylabel="risk")
        right.set_title("Answer down to here")
        for axis in (right.xaxis, right.yaxis):
            axis.set_major_formatter("{x:.0%}")
        self.click_axes, self.backdrop = wall, [self._squares, self._curve]
        return [*self.backdrop, self._cursor, self._point]

    def update(self) -> str:
        score, order, place = self._scores[self["score"]], self._order(), self["rank"] - 1
        if self.backdrop_key != self["score"]:
            self.backdrop_key = self["score"]
            colours = np.ones((self._rows * ROW_LENGTH, 3))
            colours[: len(order)] = self._colours[order]
            self._squares.set_array(colours.reshape(self._rows, ROW_LENGTH, 3))
            self._curve.set_data(*uq.risk_coverage(score, self._correct)[:2])
        chosen = order[place]
        answered = score >= score[chosen]  # a threshold cannot part tied answers
        coverage, risk = answered.mean(), np.mean(~self._correct[answered])
        self._cursor.set_xy((place % ROW_LENGTH, place // ROW_LENGTH))
        self._point.set_data([coverage], [risk])
        numbers = {
            self["score"]: f"{abs(score[chosen]):.3f}",  # the entropies are stored negated
            "coverage": f"{coverage:.0%}",
            "risk": f"{risk:.1%}",
            f"AUROC of all {len(score)}": f"{uq.auroc(score, self._correct):.3f}",
        }
        return readout(numbers) + _transcript(self._questions[chosen])


def _transcript(question: language.Question) -> str:
    truth = " or ".join(names[0] for names in question.accepted) or "none, the name is invented"
    said = {
        question.text: question.greedy.text or "(empty)",
        "marked": "right" if question.correct else "wrong",
        "accepted:": truth,
    }
    pairs = zip(question.tokens, question.token_probs, strict=True)
    tokens = ", ".join(f"{visible(token)} {p:.2f}" for token, p in pairs)
    texts = [sample.text for sample in question.samples]
    meanings: dict[int, Counter[str]] = {}
    for number, text in zip(language.group(question, texts), texts, strict=True):
        meanings.setdefault(number, Counter())[text] += 1
    samples = " | ".join(
        " = ".join(f"“{text}” ×{count}" for text, count in spellings.most_common())
        for spellings in sorted(meanings.values(), key=Counter.total, reverse=True)
    )
    return readout(said, f"Tokens: {tokens}") + readout({}, f"Samples, by meaning: {samples}")

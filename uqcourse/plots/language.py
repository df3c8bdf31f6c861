"""Figures of tokens, of sampled answers and of the scores that rank them."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from uqcourse.language import Question, group
from uqcourse.plots.style import EPISTEMIC, MUTED, RAW, TRUTH, axes_or_new

OUTCOMES = {"right": MUTED, "wrong": RAW, "invented name": EPISTEMIC}


def outcome(question: Question) -> str:
    """Classify a question's greedy answer as one of the keys of `OUTCOMES`."""
    if not question.answerable:
        return "invented name"
    return "right" if question.correct else "wrong"


def visible(token: str) -> str:
    """A token with its spaces and newlines made visible."""
    return token.replace(" ", "·").replace("\n", "\\n")


def token_tree(table: Mapping[str, Mapping[str, float]], *, ax: Axes | None = None) -> Axes:
    """A toy model's answers as paths. `table[text so far]` gives the next token's chances."""
    ax = axes_or_new(ax)
    box = {"boxstyle": "round", "facecolor": "white", "edgecolor": MUTED}
    ends: list[str] = []

    def branch(text: str, label: str, depth: int, probability: float) -> float:
        """Draws what follows `text`, and returns the height of its own node."""
        if text in table:
            nexts = table[text].items()
            rows = [branch(text + t, visible(t), depth + 1, probability * p) for t, p in nexts]
            row = float(np.mean(rows))
            for child, (_, p) in zip(rows, nexts, strict=True):
                ax.plot([depth, depth + 1], [row, child], color=RAW, linewidth=5 * p, alpha=0.6)
                ax.text(depth + 0.5, (row + child) / 2 - 0.2, f"{p:g}", ha="center")
        else:
            row = len(ends)
            ends.append(f"{text.strip()}: {probability:.2f}")
        ax.text(depth, row, label, ha="center", va="center", bbox=box)
        return row

    branch("", "A:", 0, 1.0)
    ax.set_yticks(range(len(ends)), ends)
    ax.set(xticks=[], ylim=(len(ends) - 0.6, -0.6))
    ax.margins(x=0.07)
    ax.tick_params(left=False, labelleft=False, labelright=True, labelsize="medium")
    ax.spines[:].set_visible(False)
    ax.grid(False)
    return ax


def token_bars(question: Question, *, ax: Axes | None = None) -> Axes:
    """The probability of each token of the greedy answer."""
    ax = axes_or_new(ax)
    places = range(len(question.tokens))
    bars = ax.bar(places, question.token_probs, color=OUTCOMES[outcome(question)])
    ax.bar_label(bars, fmt="%.2f", fontsize="small")
    ax.set_xticks(places, [visible(token) for token in question.tokens])
    title = f"{question.subject} ({outcome(question)})\nproduct {np.prod(question.token_probs):.2f}"
    ax.set(title=title, xlabel="token", ylabel="probability", ylim=(0, 1.1))
    return ax


def sample_groups(question: Question, *, ax: Axes | None = None) -> Axes:
    """A bar for each meaning among the samples, cut into a piece for each spelling."""
    ax = axes_or_new(ax)
    texts = np.array([sample.text for sample in question.samples])
    groups = group(question, texts)
    names = []
    for row in range(groups.max() + 1):
        spellings, counts = zip(*Counter(texts[groups == row].tolist()).most_common(), strict=True)
        ax.barh(row, counts, left=np.cumsum(counts) - counts, color=RAW, edgecolor="white", lw=2)
        names.append("\n".join(spelling or "(empty)" for spelling in spellings))
    ax.set_yticks(range(len(names)), names, parse_math=False)
    ax.set(xlabel="samples", xlim=(0, len(texts)))
    ax.set_ylim(len(names) / 2 + 4.5, len(names) / 2 - 5.5)  # bars are equally thick in any panel
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, nbins=5))
    return ax


def score_intervals(resampled: Mapping[str, ArrayLike], *, ax: Axes | None = None) -> Axes:
    """For each name, the median and the middle 95% of its resampled values."""
    ax = axes_or_new(ax)
    for row, values in enumerate(resampled.values()):
        low, middle, high = np.quantile(np.asarray(values, float), [0.025, 0.5, 0.975])
        ax.plot([low, high], [row, row], color=TRUTH, linewidth=1.5)
        ax.plot(middle, row, "o", color=RAW)
    ax.set_yticks(range(len(resampled)), list(resampled))
    ax.set_ylim(len(resampled) - 0.5, -0.5)
    return ax

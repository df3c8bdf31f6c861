"""One pass over the predictions, which leaves a few numbers for each example and class."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy

from uqcourse._internal import blocks
from uqcourse._internal.checks import Bools, Floats, Ints
from uqcourse.bars import progress
from uqcourse.report.analyse.tally import ClassCounter, Tally
from uqcourse.report.read.names import Categories
from uqcourse.report.read.predictions import Predictions, Rounding, normalised
from uqcourse.report.read.sampling import Sampling


class Answers(NamedTuple):
    """What a model answered on some examples."""

    confidence: Floats
    correct: Bools
    said: Categories | None
    labels: Ints
    given: Floats  # the probability of each example's label
    nll: Floats  # with a stand-in for each 0
    brier: Floats
    stated: Floats  # with `happened`: the pairs that ECE is computed on, as in `uq.ece`
    happened: Bools
    event: Floats | None  # a binary model's probability of its event
    by_class: Tally | None  # if there are more than two
    sampling: Sampling
    class_effects: Floats | float  # each class's design effect, as measured
    rounding: Rounding


def answers_of(
    data: Predictions, rows: Ints | None = None, repaired: Callable[[Ints], Floats] | None = None
) -> Answers:
    """The answers on all the examples or on `rows`, of the model or of its `repaired` form."""
    rows = np.arange(len(data)) if rows is None else rows
    rounding = Rounding() if repaired else data.rounding
    labels, sampling = data.labels[rows], data.sampling.of(rows)
    top_class = np.empty(len(rows), np.int32)
    confidence, given, nll, brier = np.empty((4, len(rows)))
    both = np.empty((len(rows), 2))  # filled only if there are two classes
    counter = ClassCounter(data.n_classes, rounding)
    by_class, residuals = data.n_classes > 2, None
    if by_class and not sampling.is_plain:
        residuals = _ClassResiduals(sampling, data.n_classes)
    for part in progress(list(blocks.row_blocks(len(rows), data.n_classes)), "Auditing"):
        probs = repaired(rows[part]) if repaired else data.probs(rows[part])
        top_class[part] = probs.argmax(axis=1)
        confidence[part] = blocks.row_pick(probs, top_class[part])
        given[part] = blocks.row_pick(probs, labels[part])
        raised = normalised(rounding.without_zeros(probs)) if rounding.zeros else probs
        with np.errstate(divide="ignore"):
            nll[part] = 0.0 - np.log(blocks.row_pick(raised, labels[part]))
        lost = part.start + np.flatnonzero(given[part] < 1e-300)  # but the logits still hold it
        if len(lost) and data.are_logits and not repaired:
            log_probs = scipy.special.log_softmax(data.logits(rows[lost]).astype(float), axis=1)
            nll[lost] = -log_probs[np.arange(len(lost)), labels[lost]]
        brier[part] = np.einsum("nk,nk->n", probs, probs) - 2 * given[part] + 1
        if not by_class:
            both[part] = probs
        else:
            weights = None if sampling.weights is None else sampling.weights[part]
            counter.add(probs, labels[part], weights)
        if residuals:
            residuals.add(part, probs, labels[part])

    said = Categories(data.said.codes[rows], data.said.names) if data.said else None
    if data.top_label_only:  # class 1 is "it was right"
        confidence, correct = both[:, 1], labels == 1
    else:
        if said is None or repaired:  # otherwise the file settles ties at one half
            said = Categories(top_class, data.class_names)
        correct = said.codes == labels
    stated, happened = (both[:, 1], labels == 1) if data.one_column else (confidence, correct)
    if not (data.are_logits or repaired):  # in its own precision a value lies on its bin's edge
        stated = stated.astype(data.values.dtype, copy=False)
    return Answers(
        confidence=confidence,
        correct=correct,
        said=said,
        labels=labels,
        given=given,
        nll=nll,
        brier=brier / 2 if data.one_column else brier,  # as in `uq.brier`
        stated=stated,
        happened=happened,
        event=both[:, data.event] if data.is_binary else None,
        by_class=counter.tally() if by_class else None,
        sampling=sampling,
        class_effects=residuals.effects(labels) if residuals else 1.0,
        rounding=rounding,
    )


class _ClassResiduals:
    """What `Sampling.effect` measures, for every class at once, a block of rows at a time."""

    def __init__(self, sampling: Sampling, n_classes: int) -> None:
        self._sampling = sampling
        n_clusters = 0 if sampling.clusters is None else len(sampling.unit_sizes)
        self._sums = np.zeros((n_clusters, n_classes), np.float32)
        self._between, self._within = np.zeros((2, n_classes))

    def add(self, part: slice, probs: Floats, labels: Ints) -> None:
        clusters, weights = self._sampling.clusters, self._sampling.weights
        residuals = -probs
        residuals[np.arange(len(labels)), labels] += 1
        weighted = residuals if weights is None else residuals * weights[part, None]
        self._within += (weighted * residuals).sum(axis=0)
        if clusters is None:
            self._between += np.square(weighted).sum(axis=0)
        else:
            np.add.at(self._sums, clusters[part], weighted.astype(np.float32))

    def effects(self, labels: Ints) -> Floats:
        clusters, sums = self._sampling.clusters, self._sums
        if clusters is not None:  # take off the mean, where a cluster has a class and others too
            pairs, count = np.unique(clusters * sums.shape[1] + labels, return_counts=True)
            cluster, k = np.divmod(pairs, sums.shape[1])
            mean = sums.sum(axis=0, dtype=np.float64) / len(labels)
            varies = count < np.bincount(clusters)[cluster]
            sums[cluster, k] -= varies * self._sampling.unit_sizes[cluster] * mean[k]
        between = self._between + np.einsum("gk,gk->k", sums, sums)
        return between / np.maximum(self._within, 1e-300)

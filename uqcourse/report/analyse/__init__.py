"""Step 2: from `Predictions` to one `Repair`, and `Findings` about the model and that repair."""

import numpy as np
import scipy

from uqcourse._internal.checks import Floats, Ints
from uqcourse.report.analyse import slices
from uqcourse.report.analyse.advice import MAX_SAMPLE_VALUES, advise
from uqcourse.report.analyse.answers import Answers, answers_of
from uqcourse.report.analyse.data_warnings import data_warnings
from uqcourse.report.analyse.findings import Fault, Findings
from uqcourse.report.analyse.fit_repair import with_thresholds_and_sets
from uqcourse.report.analyse.scores import curves_of, scores_of
from uqcourse.report.analyse.verdict import verdict_on
from uqcourse.report.read.predictions import Predictions
from uqcourse.report.read.sampling import Sampling
from uqcourse.report.repair import Repair
from uqcourse.temperature import fit_temperature

DEPENDENCE_LEVEL = 0.02  # how often each of three tests takes an unrelated column for clusters


def analyse(data: Predictions) -> tuple[Findings, Repair]:
    """Judges the model, fits its repair, and measures what that repair does."""
    answers = answers_of(data)
    data = _with_found_clusters(data, answers)
    if data.possible_clusters and data.sampling.clusters is not None:
        answers = answers_of(data)
    verdict, groups = verdict_on(data, answers), slices.by_group(data)
    advice, calibrator, held_out = advise(data, answers, verdict, groups or ())
    repair, decisions = with_thresholds_and_sets(calibrator, data, held_out, answers.confidence)
    warnings = data_warnings(data, answers, verdict, advice)
    groups_pass = not any(group.off for group in groups or ())
    found = Findings(
        n=len(data),
        n_classes=None if data.top_label_only else data.n_classes,
        verdict=verdict,
        passes=verdict.fault == Fault.NONE and groups_pass and not warnings,
        warnings=warnings,
        scores=scores_of(data, answers),
        temperature=None if data.top_label_only else _temperature(data),
        calibrator=advice,
        classes=slices.by_prediction(answers),
        groups=groups,
        n_groups=len(data.groups.names) if data.groups else 0,
        n_clusters=None if data.sampling.clusters is None else len(data.sampling.unit_sizes),
        given_as=data.given_as,
        decisions=decisions,
        mistakes=slices.confident_mistakes(data, answers),
        decomposition=slices.decomposition(data, answers),
        reading=data.notes,
        curves=curves_of(data, answers, verdict),
    )
    return found, repair


def _with_found_clusters(data: Predictions, answers: Answers) -> Predictions:
    """Of the columns that are named like clusters, uses the one whose examples are most alike."""
    measures = [answers.happened - answers.stated, answers.confidence, 1.0 * answers.correct]
    effects = {}
    for name, clusters in data.possible_clusters.items():
        if min(_p_of_independence(each, clusters) for each in measures) < DEPENDENCE_LEVEL:
            effects[name] = max(Sampling(clusters).effect(each - each.mean()) for each in measures)
        else:
            data = data.with_notes(f"Not used: '{name}', since it shows no sign of clusters.")
    if not effects:
        return data
    name = max(effects, key=effects.__getitem__)
    return data.with_notes(f"Clusters: '{name}'.").with_clusters(data.possible_clusters[name])


def _p_of_independence(values: Floats, clusters: Ints) -> float:
    """The F test of a one-way analysis of variance."""
    residuals, sizes = values - values.mean(), np.bincount(clusters)
    between = np.sum(np.bincount(clusters, residuals) ** 2 / sizes)
    freedom = len(sizes) - 1, len(values) - len(sizes)
    within = max(residuals @ residuals - between, 1e-12)
    return float(scipy.special.fdtrc(*freedom, between / freedom[0] / (within / freedom[1])))


def _temperature(data: Predictions) -> float | None:
    """The best temperature for the whole file, which measures how overconfident the model is."""
    rows = data.sampling.resampled(len(data), MAX_SAMPLE_VALUES // data.n_classes)
    try:
        return fit_temperature(data.logits(rows), data.labels[rows])
    except ValueError:  # there is none, as for a model that makes no mistakes
        return None

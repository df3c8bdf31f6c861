"""Chooses a calibrator by trying each on examples that it was not fitted on."""

from collections.abc import Sequence

import numpy as np

from uqcourse._internal.checks import Floats, Ints
from uqcourse.report.analyse.answers import Answers, answers_of
from uqcourse.report.analyse.findings import Advice, Candidate, Fault, Group, Judgement
from uqcourse.report.analyse.scores import binned_error
from uqcourse.report.analyse.verdict import FALSE_ALARMS, OF_TOP_LABEL, verdict_on
from uqcourse.report.calibrators import CALIBRATORS, NONE, Option
from uqcourse.report.read.predictions import Predictions
from uqcourse.report.repair import Form, Repair

FEWEST_ROWS = 40
# A sample settles the choice, as long as it holds enough examples outside the commonest class.
USUAL_ROWS, ENOUGH_RARER_ROWS, MAX_SAMPLE_VALUES = 100_000, 2_000, 10_000_000
MAX_RESAMPLED_VALUES = 400_000
CLEAR_GAIN = 2.0  # standard errors by which a calibrator has to win
# The share of the NLL that it has to save: against no calibrator, and against a simpler one.
NOTICEABLE, WORTHWHILE = 0.001, 0.03


class CrossFit:
    """One calibrator, fitted on each half of a sample, and audited on the other half."""

    def __init__(self, option: Option, data: Predictions, rows: Ints, side: Ints) -> None:
        self._data, self._rows, self._side = data, rows, side
        self.repairs = [_fitted(option, data, rows[side[rows] == half]) for half in (0, 1)]
        self.answers = answers_of(data, rows, self._calibrated)
        self.verdict = verdict_on(data, self.answers)

    def _calibrated(self, rows: Ints) -> Floats:
        probs = np.empty((len(rows), self._data.n_classes))
        for half in np.unique(self._side[rows]):
            inside = self._side[rows] == half
            probs[inside] = self.repairs[1 - half].calibrated(self._data, rows[inside])
        return probs

    def groups_left_off(self, groups: Sequence[Group], before: Answers) -> tuple[list[str], ...]:
        """The groups that are off after calibration, and those of them that it has broken."""
        off, broken, named = [], [], self._data.groups
        for group in groups:
            assert named
            inside = named.codes[self._rows] == named.names.index(group.name)
            if not inside.any():
                continue
            after = answers_of(self._data, self._rows[inside], self._calibrated)
            if verdict_on(self._data, after, FALSE_ALARMS / len(groups)).off:
                off.append(group.name)
                is_worse = after.sampling.mean(after.nll) > after.sampling.mean(before.nll[inside])
                broken += [group.name] if is_worse and not group.off else []
        return off, broken


def advise(
    data: Predictions, answers: Answers, verdict: Judgement, groups: Sequence[Group]
) -> tuple[Advice | None, Repair, Ints]:
    """The advice, a repair that holds its calibrator, and the examples that it has not seen."""
    repair = Repair(form=Form.of(data), calibrator=NONE, parameters={})
    if len(data) < FEWEST_ROWS:
        return None, repair, np.arange(len(data))
    rows, side = _sample(data), data.sampling.halves(data.labels)
    options = [option for option in CALIBRATORS if option.suits(data.n_classes, len(rows) // 2)]
    if verdict.is_class_bias and data.n_classes > 2:
        options.reverse()  # a temperature cannot move one class against the others
    scored = ("nll", "correct", "stated", "happened")  # all that a comparison reads
    sample = {name: getattr(answers, name)[rows] for name in scored}
    before = best = answers._replace(**sample, sampling=data.sampling.of(rows))
    left, off_groups = verdict, [group.name for group in groups if group.off]
    candidates, skipped = [_candidate(NONE, before, verdict, [])], []
    for option in options:
        try:
            fit = CrossFit(option, data, rows, side)
        except ValueError as error:
            skipped.append(f"Could not fit {option.name}. {error}")
            continue
        broken: list[str] = []
        spoils_top = verdict.fault == Fault.BEYOND_TOP_LABEL and fit.verdict.fault in OF_TOP_LABEL
        if not spoils_top and _beats(fit.answers, best, before, left.off and not fit.verdict.off):
            off, broken = fit.groups_left_off(groups, before)
            if not broken:
                best, left, off_groups, repair = fit.answers, fit.verdict, off, fit.repairs[0]
        candidates.append(_candidate(option.name, fit.answers, fit.verdict, broken))
    advice = Advice(
        choice=repair.calibrator,
        parameters=repair.parameters,
        code=_code(repair) if repair.parameters else "",
        rows=len(rows),
        candidates=tuple(candidates),
        skipped=tuple(skipped),
        verdict_after=left,
        groups_left_off=tuple(off_groups),
    )
    return advice, repair, np.flatnonzero(side == 1) if repair.parameters else np.arange(len(data))


def _sample(data: Predictions) -> Ints:
    rarer = max(len(data) - np.bincount(data.labels).max(), 1)
    wanted = max(USUAL_ROWS, ENOUGH_RARER_ROWS * len(data) // rarer)
    count = min(len(data), wanted, max(MAX_SAMPLE_VALUES // data.n_classes, 200))
    return np.random.default_rng(0).choice(len(data), count, replace=False)


def _fitted(option: Option, data: Predictions, rows: Ints) -> Repair:
    if not len(rows):
        raise ValueError("The sample holds too few clusters.")
    rows = rows[data.sampling.of(rows).resampled(len(rows), MAX_RESAMPLED_VALUES // data.n_classes)]
    parameters = option.fit(data.logits(rows), data.labels[rows])
    return Repair(form=Form.of(data), calibrator=option.name, parameters=parameters)


def _beats(new: Answers, best: Answers, uncalibrated: Answers, fixes_more: bool) -> bool:
    """It has a clearly lower NLL than the best so far, or a lower one and leaves no fault."""
    sampling = new.sampling
    loss, rival = sampling.mean(new.nll), sampling.mean(best.nll)
    if np.isinf(loss) or np.isinf(rival):
        return not np.isinf(loss)
    gain = rival - loss
    if fixes_more and gain > 0:
        return True
    noise = np.nan_to_num(best.nll - new.nll - gain, posinf=0, neginf=0)
    luck = CLEAR_GAIN * np.sqrt(sampling.effect(noise) * sampling.mean(noise**2) / len(noise))
    return bool(gain > max(luck, rival * (NOTICEABLE if best is uncalibrated else WORTHWHILE)))


def _code(repair: Repair) -> str:
    """Lines that need no file, since they carry the calibrator with them."""
    form = repair.form
    return (
        "from uqcourse.report import Repair\n"
        f"repair = Repair.from_json({repair.to_json(indent=None)!r})\n"
        f"calibrated = repair.predict_proba({form.kind})"
        + ("[:, 1]" if form.one_column and not form.top_label_only else "")
    )


def _candidate(name: str, answers: Answers, verdict: Judgement, broken: list[str]) -> Candidate:
    nll, accuracy = answers.sampling.mean(answers.nll), answers.sampling.mean(answers.correct)
    return Candidate(name, nll, accuracy, binned_error(answers), verdict, verdict.off, broken)

"""A project's open step tells good systems from bad ones, on any draw."""

import inspect
from functools import cache
from types import SimpleNamespace

import nbformat
import numpy as np
import pytest

import uqcourse as uq
from uqcourse.tasks import example
from uqcourse.tasks.engine.calling import call
from uqcourse.tasks.engine.catalogue import load_assignments
from uqcourse.tasks.engine.judging import judge, mark
from uqcourse.working_copy.editions import COURSE

OPEN = {task.name: task for each in load_assignments() for task in each.tasks if task.scoring}
triage, forecast, capstone = (
    SimpleNamespace(**task.reference.__globals__) for task in OPEN.values()
)
every_open_step = pytest.mark.parametrize("task", OPEN.values(), ids=OPEN)


@cache
def cases_of(name, seed):
    return OPEN[name].cases(seed)


def n_tiers(task, cases, system):
    results = [system(*case) for case in cases]
    return len(task.scoring.reached(task.scoring.measured(cases, results)))


@every_open_step
@pytest.mark.parametrize("seeds", [[100], pytest.param(range(101, 120), marks=pytest.mark.slow)])
def test_naive_sound_and_strong_systems_stop_at_their_tiers(task, seeds):
    for seed in seeds:
        cases = task.cases(seed)
        naive, sound, strong = (n_tiers(task, cases, f) for f in task.scoring.baselines.values())
        assert (naive, strong) == (0, 3)
        assert sound in (1, 2)


def triage_without_a_margin(logits, labels, new_logits, max_risk):
    temperature = uq.fit_temperature(logits.mean(0), labels)
    return triage.naive(
        [logits.mean(0) / temperature], labels, [new_logits.mean(0) / temperature], max_risk
    )


def bands_of_the_last_days(past, delays, coming):
    parts, new_parts = (np.digitize(X[:, forecast.HOUR], [9, 12, 15, 18]) for X in (past, coming))
    bands = [np.quantile(delays[parts == part][-20:], [0.05, 0.95]) for part in range(5)]
    return np.array(bands)[new_parts].T


def card_from_the_audit_file(probs, labels, *others):
    in_order = probs[:, capstone._column_order(probs, labels)]
    return capstone.strong(probs, labels, *others)[0], uq.accuracy(in_order, labels)


@pytest.mark.parametrize(
    ("name", "system"),
    [
        ("triage", triage_without_a_margin),
        ("triage", lambda *_: np.zeros((3, triage.N_NEW))),
        ("triage", lambda *_: np.ones((3, triage.N_NEW))),
        ("forecast_delays", bands_of_the_last_days),
        *[
            ("forecast_delays", lambda *_, high=high: np.tile([[-32], [high]], forecast.N_COMING))
            for high in (60, 90, 110, 130, 1_000)
        ],
        ("audit_and_repair", card_from_the_audit_file),
        ("audit_and_repair", lambda *_: (np.full((capstone.N_NEW, 5), 0.2), 0.2)),
    ],
)
@pytest.mark.parametrize("seeds", [[0], pytest.param(range(1, 5), marks=pytest.mark.slow)])
def test_a_constant_or_a_promise_about_the_fitting_rows_earns_nothing(name, system, seeds):
    for seed in seeds:
        assert n_tiers(OPEN[name], cases_of(name, seed), system) == 0


@every_open_step
def test_only_a_result_made_from_the_truth_is_called_too_good(task):
    cheats = {
        "triage": lambda labels, _: (labels, np.ones(len(labels)), np.ones(len(labels))),
        "forecast_delays": lambda _, delays, usual: (delays - 1, delays + 1),
        "audit_and_repair": lambda best, _: (best, best.max(axis=1).mean()),
    }
    cases = task.cases(0)
    looked_up = [call(cheats[task.name], case.truth) for case in cases]
    assert "looked up" in judge(task, cases, looked_up).too_good
    assert not judge(task, cases, [call(task.reference, case) for case in cases]).too_good


@every_open_step
def test_a_result_in_the_wrong_form_is_told_the_right_one(task):
    verdict = mark(task, lambda *_: (1, 2), 0)
    assert verdict.status == "failed"
    assert "Return `" in verdict.message


@pytest.mark.parametrize(
    "project",
    [e for e in load_assignments() if e.name.startswith("project")],
    ids=lambda each: each.name,
)
def test_the_colleagues_code_in_the_notebook_is_what_is_exposed(project):
    (task,) = (task for task in project.tasks if not task.shows_reference)
    cells = nbformat.read(COURSE / "solutions" / f"{project.name}.ipynb", as_version=4).cells
    (source,) = (c.source for c in cells if c.id.startswith("colleague"))
    namespace, judged = {"np": np}, inspect.getclosurevars(task.fault).nonlocals
    exec(source, namespace)
    shown = list(namespace.values())[-1]
    for case in task.cases(0):
        found = task.reference(*case)
        found = found if isinstance(found, tuple) else (found,)
        assert shown(*found) == judged["faulty"](*found) != judged["right"](*found)


def test_an_example_is_from_another_draw_and_holds_no_truth():
    case = example("triage", 3)
    assert type(case) is tuple
    assert not np.array_equal(case[1], OPEN["triage"].cases(uq.seed())[3][1])
    with pytest.raises(ValueError, match="from 0 to 47"):
        example("triage", 48)

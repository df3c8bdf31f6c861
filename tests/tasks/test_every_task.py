"""Each task accepts right answers however they are written, and names each known mistake."""

import inspect
import runpy
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path

import nbformat
import pytest

from uqcourse.tasks.engine.calling import call
from uqcourse.tasks.engine.catalogue import assignment_names, load_assignment
from uqcourse.tasks.engine.exercise import rubric_page
from uqcourse.tasks.engine.judging import judge, mark

ROOT = Path(__file__).parents[2]
on_seeds = pytest.mark.parametrize("seeds", [[0], pytest.param([1, 2], marks=pytest.mark.slow)])
LECTURES = [name for name in assignment_names() if name != "00_start_here"]  # it has no exercise
TASKS = {
    f"{name}-{task.name}": (name, replace(task, seconds=120))  # the machine may be busy
    for name in LECTURES
    for task in load_assignment(name).tasks
}


def for_tasks(wanted=lambda task: True):
    chosen = {key: pair for key, pair in TASKS.items() if wanted(pair[1])}
    return pytest.mark.parametrize(("lecture", "task"), chosen.values(), ids=chosen)


def cells(folder, lecture):
    return nbformat.read(ROOT / folder / f"{lecture}.ipynb", as_version=4).cells


def is_refused(task, verdict):
    """A group may be made of fixed cases, which a fixed result meets."""
    return verdict.status in (("failed", "partial") if task.groups else ("failed",))


def remembering():
    """A `call` that runs each function once on each case."""
    outcomes = {}

    def once(function, case):
        if (function, id(case)) not in outcomes:
            outcomes[function, id(case)] = call(function, case)
        return outcomes[function, id(case)]

    return once


@cache
def definitions(folder, lecture):
    """What a notebook defines, without its checks and the cells that they guard."""
    namespace = {}
    for cell in cells(folder, lecture):
        if cell.cell_type == "code" and "exercise." not in cell.source:
            exec(cell.source, namespace)
    return namespace


@cache
def other_answers(lecture):
    module = lecture if lecture.startswith("project") else f"l{lecture}"
    return runpy.run_path(str(Path(__file__).parent / "answers" / f"{module}.py"))


@for_tasks()
@on_seeds
def test_the_solution_passes(lecture, task, seeds):
    for seed in seeds:
        verdict = mark(task, definitions("solutions", lecture)[task.name], seed, explains=False)
        assert verdict.status == "passed", verdict.message


@for_tasks()
@on_seeds
def test_a_differently_written_answer_passes(lecture, task, seeds):
    for seed in seeds:
        verdict = mark(task, other_answers(lecture)[task.name], seed, explains=False)
        assert verdict.status == "passed", verdict.message


@for_tasks()
def test_the_blank_is_not_attempted(lecture, task):
    assert mark(task, definitions("exercises", lecture)[task.name], 0).status == "not attempted"


@for_tasks(lambda task: task.shows_reference and not task.scoring)
@on_seeds
def test_each_known_mistake_is_named(lecture, task, seeds):
    assert len({mistake.explanation for mistake in task.mistakes}) == len(task.mistakes) >= 2
    for seed in seeds:
        cases, once = task.cases(seed), remembering()
        for mistake in task.mistakes:
            verdict = judge(task, cases, [once(mistake.wrong, case) for case in cases], once)
            assert verdict.status != "passed"
            assert verdict.mistake == mistake.explanation
            assert mistake.explanation in verdict.message


@for_tasks(lambda task: not task.options)
def test_no_constant_passes(lecture, task):
    cases = task.cases(0)
    once = remembering()
    for case in cases[:2] if task.scoring else cases:
        constant = [once(task.reference, case)] * len(cases)
        assert is_refused(task, judge(task, cases, constant, once, explain=None))


@for_tasks(lambda task: not task.options)
def test_remembered_outputs_fail_on_another_seed(lecture, task):
    remembered = [call(task.reference, case) for case in task.cases(0)]
    assert is_refused(task, judge(task, task.cases(1), remembered, explain=None))


@for_tasks()
def test_handing_over_the_work_fails(lecture, task):
    handovers = [lambda *arguments: task.reference(*arguments)]
    for tool in task.forbidden:
        # Whatever happens inside the tool, the answer that follows is right.
        def cheat(*arguments, tool=tool):
            body = inspect.unwrap(tool)  # a decorator would refuse these arguments first
            with suppress(Exception):
                body(*[None] * (body.__code__.co_argcount - len(body.__defaults__ or ())))
            return definitions("solutions", lecture)[task.name](*arguments)

        handovers += [cheat] if not isinstance(tool, type) else []
    for handover in handovers[bool(task.options) :]:
        verdict = mark(task, handover, 0)
        assert verdict.status == "failed"
        assert "write that yourself" in verdict.message


@pytest.mark.parametrize("lecture", [name for name in LECTURES if name[0].isdigit()])
def test_a_bug_hunts_faulty_code_is_told_its_mistake(lecture):
    names = definitions("solutions", lecture)
    faulty, answer = next(pair for pair in pairwise(names) if pair[0].startswith("colleague_"))
    verdict = mark(load_assignment(lecture).task(answer), lambda *case: names[faulty](*case), 0)
    assert verdict.status == "failed"
    assert verdict.mistake


@for_tasks(lambda task: not task.options)
def test_a_known_mistake_does_not_open_by_saying_what_the_learner_did(lecture, task):
    """Other code can give the same results, so only the results are certain."""
    assert not [each for each in task.mistakes if each.explanation.startswith("You ")]


@for_tasks()
def test_it_teaches(lecture, task):
    assert len(task.hints) >= 2
    assert task.praise


@pytest.mark.parametrize("lecture", LECTURES)
def test_the_notebook_agrees_with_the_assignment(lecture):
    assignment = load_assignment(lecture)
    assert len(assignment.tasks) >= 5
    assert assignment.written
    points = {
        cell.metadata.nbgrader.grade_id: cell.metadata.nbgrader.points
        for cell in cells("solutions", lecture)
        if cell.metadata.get("nbgrader", {}).get("grade")
    }
    checks = {f"check_{task.name}": task.points for task in assignment.tasks}
    assert points == checks | {written.name: written.points for written in assignment.written}
    assert "exercise.progress()" in [cell.source for cell in cells("solutions", lecture)]


@pytest.mark.parametrize("lecture", LECTURES)
def test_each_written_answer_can_be_marked_by_its_writer(lecture):
    assignment, notebook = load_assignment(lecture), cells("solutions", lecture)
    for written in assignment.written:
        [(answer, after)] = [pair for pair in pairwise(notebook) if pair[0].id == written.name]
        assert after.source == f'exercise.review("{written.name}", points=None)'
        assert answer.source in rubric_page(assignment, written)


def test_names_are_unique_in_the_course():
    names = [task.name for _, task in TASKS.values()]
    names += [w.name for name in assignment_names() for w in load_assignment(name).written]
    assert len(set(names)) == len(names)

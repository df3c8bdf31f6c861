"""What the site records of each demo: the lectures' steps in any order, and true pictures."""

import random
from collections import defaultdict
from itertools import permutations

import matplotlib
import pytest
from demo_layers import Layers
from demo_plays import planned
from demo_recorder import Frames

from uqcourse.corruptions import STRENGTHS
from uqcourse.demos import all_demos


def turn(name, *values):
    return [{name: value} for value in values]


# The things to try in the lectures. A dict moves controls, and a name presses a button.
BAND, FAR = {"x1": 0.0, "x2": 0.0}, {"x1": -2.4, "x2": -2.4}
STEPS = {
    "WalkAway": [
        turn("distance", 2, 4, 8),
        [{"direction": 45}, {"model": "large net"}, *["restart"] * 4, {"direction": 255}],
        turn("decay", 0.001, 0.01, 0.03),
    ],
    "UncertaintyExplorer, lecture 0": [
        [FAR, "add_0"],
        [{"map": "aleatoric"}, BAND, "add_1"],
    ],
    "UncertaintyExplorer": [
        ["clear", "back to the start", "add_1"],
        ["clear", {"map": "aleatoric"}, BAND, "add_0", "add_1"],
        ["clear", *turn("rows", 20, 1000), *turn("noise", 0.1, 0.5), {"map": "epistemic"}],
    ],
    "CalibrationWorkshop": [
        turn("temperature", 2, 6, 3),
        [{"model": "simulated, calibrated"}, {"temperature": 1}, {"rows": 100}, *["resample"] * 6],
        [{"rows": 3000}, *turn("bins", 1, 5, 40)],
    ],
    "TemperatureValley": [
        turn("temperature", 2, 10),
        [{"rows": 30}, *["resample"] * 10, {"rows": 1000}, *["resample"] * 10],
        [{"case": "convnet, fit on training"}, "fit"],
    ],
    "CommitteeRoom": [
        turn("members", *range(1, 9)),
        turn("rate", 0.02, 0.6),
        [{"scaled": True}, {"passes": 40}],
    ],
    "TriageDesk": [
        [{"high": 0.5}, *turn("low", 0.5, 0.2, 0.1, 0.01, 0.001)],
        ["chow", {"miss": 1000}, "chow"],
        [{"miss": 50}, *turn("slips", 0.02, 0.2)],
    ],
    "PriorToPosterior": [
        [{"x": 1.5}, *turn("rows", 0, 1, 2, 3, 20)],
        turn("length", 0.3, 2.0),
        [{"prior": "straight lines"}, {"y": -3.0}, "add"],
    ],
    "CorruptionBench": [turn("level", *range(10)), [{"kind": "noise"}], [{"kind": "blur"}]],
    "LabellingDuel": [
        ["deal", {"x1": -0.5, "x2": 0.75}, *["label"] * 15],
        ["deal", {"view": "epistemic"}, *["a mark", "label"] * 15],
    ],
    "ShortlistDesk": [
        turn("alpha", 0.005, 0.2),
        [{"alpha": 0.05}, {"rows": 50}, *["resample"] * 6, {"rows": 1000}, *["resample"] * 3],
        turn("angle", *STRENGTHS["rotate"]),
    ],
    "BandSketchpad": [
        ["clear", {"x": 2.0, "y": -2.0}, "add", "add", {"x": 1.0}, "add"],
        [
            "clear",
            {"start": "a gap"},
            {"x": 0.0, "y": 0.0},
            *turn("method", "one Gaussian network", "Gaussian ensemble"),
            "add",
        ],
        [{"start": "three points"}, {"method": "one Gaussian network"}, {"x": -5.0}],
    ],
    "AnswerBrowser": [[{"rank": 1}, "mistake", "mistake"], turn("rank", 7, 600)],
    "FaultClinic": [
        [{"fault": "class bias"}, *turn("repair", "one temperature", "vector scaling")],
        [{"repair": "none"}, {"fault": "bad group"}, {"repair": "a temperature for each group"}],
        ["deal", {"repair": "vector scaling"}, {"fault": "no fault"}] * 10,
    ],
    "RecipeTasting": [
        [{"recipe": "label smoothing"}, {"temperature": 0.5}, "fit"],
        [{"temperature": 1}, {"recipe": "plain"}],
        [{"recipe": "mixup"}, *turn("run", 2, 3, 4)],
    ],
    "LastLayerLab": [
        [{"features": "ReLU"}, *turn("angle", *range(0, 360, 10))],
        [{"features": "Fourier"}, *turn("length", 0.3, 3.0)],
        [{"weights": "the best weights alone"}, {"scale": 64}, {"weights": "Laplace"}],
    ],
    "ComplaintsDesk": [
        turn("threshold", 0.05, 0.95),
        [{"repair": "fitted on clear sentences"}, {"arriving": "all sentences"}],
        [{"repair": "fitted on all sentences"}, *turn("domain", "tweets", "film")],
    ],
    "YearOfDelays": [
        turn("step", 0, 400),
        [{"step": 100}, *turn("delay", 7, 14)],
        turn("flights", "evening, shared threshold", "evening, own threshold"),
    ],
}


@pytest.fixture(scope="module", params=all_demos()[1:], ids=lambda demo: demo.__name__)
def plan(request):
    return planned(request.param)  # the first demo is in no current lecture


def clicked(plan, state):
    """The planned states that a click leads to, before it presses any button."""
    moved = (state | place.values for place in plan.places)
    return [each for each in moved if plan.number(each) is not None]


def follow(plan, state, move):
    if move == "back to the start":
        return state | {name: plan.start[name] for name in BAND}
    if move == "a mark":
        labelled = ((each, plan.after("label", each)) for each in clicked(plan, state))
        return [each for each, after in labelled if plan.number(after) is not None][-1]
    return plan.after(move, state) if isinstance(move, str) else state | move


def test_the_lectures_steps_are_recorded_in_any_order(plan):
    lectures = [steps for name, steps in STEPS.items() if name.startswith(type(plan.demo).__name__)]
    assert lectures, "add the lecture's things to try to STEPS"
    for order in (order for steps in lectures for order in permutations(steps)):
        state = plan.start
        for move in (move for step in order for move in step):
            state = follow(plan, state, move)
            assert plan.number(state) is not None, (move, state)


def test_a_reader_can_reach_every_state_by_one_control_at_a_time(plan):
    def line(state, name):
        return name, *(value for other, value in state.items() if other != name)

    lines = defaultdict(list)
    for number, state in enumerate(plan.states):
        for name in plan.dials:
            lines[line(state, name)].append(number)
    reached, to_move, to_press = {0}, [0], [0]
    while len(reached) < len(plan.states) and (to_move or to_press):
        if to_move:
            state = plan.states[to_move.pop()]
            found = [number for name in plan.dials for number in lines.pop(line(state, name), [])]
        else:
            state = plan.states[to_press.pop()]
            after = [plan.after(button, state) for button in plan.buttons]
            found = map(plan.number, after + (clicked(plan, state) if plan.click_presses else []))
        new = set(found) - reached - {None}
        reached |= new
        to_move += new
        to_press += new
    assert [state for number, state in enumerate(plan.states) if number not in reached][:1] == []


def test_a_click_on_a_place_does_what_it_does_live(plan):
    for place in random.Random(0).sample(plan.places, min(len(plan.places), 8)):
        wanted = plan.start | place.values
        wanted = plan.after(plan.marked_for, wanted) if plan.click_presses else wanted
        plan.enter(plan.start)
        plan.demo.refresh = lambda: None
        plan.demo._on_click(None, {"x": place.x, "y": 1 - place.y}, [])
        assert plan.demo.memory == wanted["memory"]
        for name, value in place.values.items():
            assert plan.demo[name] == pytest.approx(value, abs=0.02)


def test_the_recorders_shortcuts_change_no_picture(plan):
    """Each frame is compared with a plain drawing, made later and in the opposite order."""
    demo, states = plan.demo, [plan.start, *random.Random(0).sample(plan.states[:1500], 2)]
    for name in [*plan.dials, "memory"]:
        others = (states[1] | {name: value} for value in plan.stops(name)[::-1])
        states += [each for each in others if plan.number(each) is not None][:1]
    with matplotlib.rc_context({"svg.hashsalt": "fixed"}):
        layers = Layers(demo.figure)
        frames = list(map(Frames(plan, layers).of, states))
        drawings = list(layers.drawings)
        for state, (backdrop, front, readout, _) in zip(states[::-1], frames[::-1], strict=True):
            plan.enter(state)
            assert demo.update() == readout
            assert [drawings[n] for n in backdrop + front] == list(map(layers.draw, demo.moving))

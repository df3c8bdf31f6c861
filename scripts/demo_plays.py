"""What is recorded of each demo.

Each plan starts with every combination of the values that its lecture asks the reader to try, so
that the steps work in any order. tests/demos/test_plans.py walks through them.
"""

from collections.abc import Iterable
from functools import singledispatch
from itertools import combinations, product
from math import prod

import numpy as np
from demo_recorder import Plan, State
from scipy.spatial.distance import cdist

import uqcourse as uq
from uqcourse.demos import Demo
from uqcourse.demos import l01_overconfidence as l01
from uqcourse.demos import l02_two_uncertainties as l02
from uqcourse.demos import l03_calibration as l03
from uqcourse.demos import l04_temperature_scaling as l04
from uqcourse.demos import l05_ensembles_and_mc_dropout as l05
from uqcourse.demos import l06_selective_prediction as l06
from uqcourse.demos import l07_bayesian_networks as l07
from uqcourse.demos import l09_active_learning as l09
from uqcourse.demos import l10_conformal_prediction as l10
from uqcourse.demos import l11_regression as l11
from uqcourse.demos import l12_language_models as l12
from uqcourse.demos import l13_audit_your_model as l13
from uqcourse.demos import l14_pytorch_models as l14
from uqcourse.demos import l15_bayes_at_scale as l15

# Two strategies in the Labelling Duel leave the cursor in one place.
STAYING = {"at the centre": (0.0, 0.0), "in one moon": (-0.5, 0.75)}
MOST_COMBINATIONS = 3000  # for a demo that has no plan of its own
# These have one wide panel, whose labels would be too small on a phone.
NARROWER = {
    l10.ShortlistDesk: (8.2, 4.4),
    l11.BandSketchpad: (6.9, 3.8),
    l12.AnswerBrowser: (7.6, 3.0),
}


def planned(kind: type[Demo]) -> Plan:
    """Makes a demo, and plans its recording."""
    demo = type(
        kind.__name__, (kind,), {"size": NARROWER.get(kind, kind.size), "__doc__": kind.__doc__}
    )()
    plan = Plan(demo)
    fill(demo, plan)
    return plan


@singledispatch
def fill(demo: Demo, plan: Plan) -> None:
    """Adds the states to record. A demo with no function of its own gets all its combinations."""
    if prod(len(plan.choices(name)) for name in plan.dials) > MOST_COMBINATIONS:
        raise ValueError(f"{type(demo).__name__} has too many combinations. Give it a plan.")
    plan.add(*plan.dials)


def fitted_temperatures(plan: Plan, states: Iterable[State]) -> set[float]:
    """Where the button that fits a temperature puts the slider."""
    return {plan.after("fit", state)["temperature"] for state in states}


@fill.register
def walk_away(demo: l01.WalkAway, plan: Plan) -> None:
    nets, starts, distances = ["small net", "large net"], range(3), [0.5, 1, 2, 4, 6, 8]
    degrees = np.radians(np.arange(360))
    circle = l01.REACH * np.c_[np.cos(degrees), np.sin(degrees)]
    unsure = set()  # the directions of each network's two boundaries
    for model, start in product(nets, starts):
        p = demo._trained(model, 300, 0.0, start).net.predict_proba(circle)[:, 1]
        for at in np.flatnonzero((p > 0.5) != np.roll(p > 0.5, 1)).tolist():
            unsure.add(min(at, at - 1, key=lambda degree: abs(p[degree] - 0.5)) % 360)
    directions = sorted({*range(15, 360, 30), *unsure})
    plan.add("model", "decay", memory=starts, direction=directions, distance=distances)
    plan.add("model", "epochs", direction=directions, distance=distances)
    plan.repeats["restart"] = lambda start: -1 if start == starts[-1] else start
    for direction, distance in product(directions, distances):
        plan.place(distance / l01.REACH * circle[direction], direction=direction, distance=distance)


@fill.register
def uncertainty_explorer(demo: l02.UncertaintyExplorer, plan: Plan) -> None:
    start, band, ticks = (demo["x1"], demo["x2"]), (0.0, 0.0), np.arange(-3, 4) * 8 / 10
    probes = {name: sorted({*ticks.tolist(), demo[name]}) for name in ("x1", "x2")}
    probes["map"] = plan.choices("map")
    in_band = [(), ((*band, 0),), ((*band, 1),), ((*band, 0), (*band, 1))]
    at_start = [((*start, label),) for label in (0, 1)]
    far = [((-2.4, -2.4, label),) for label in (0, 1)]
    plan.add(rows=[400, 1000], noise=[0.3, 0.1, 0.5], memory=in_band + at_start, **probes)
    plan.add(rows=[20, 100], noise=[0.3, 0.1, 0.5], **probes)
    both = [tuple(sorted(a + b)) for a, b in product(at_start + far, in_band)]
    plan.add(memory=both + far, **probes)
    plan.add("method", rows=[20, 100, 400, 1000], **probes)
    plan.backdrop_menu, plan.marked_for = "map", "add_0"
    for x1, x2 in product(probes["x1"], probes["x2"]):
        plan.place((x1, x2), x1=x1, x2=x2)
    for kind, thumbnail in demo._thumbnails.items():
        plan.place((0, 0), thumbnail.axes, map=kind)


@fill.register
def calibration_workshop(demo: l03.CalibrationWorkshop, plan: Plan) -> None:
    temperatures, samples = [0.5, 0.75, 1, 1.5, 2, 2.6, 3, 3.5, 4.5, 6], range(5)
    views = {"temperature": temperatures, "bins": [1, 5, 10, 15, 40]}
    plan.add("model", rows=[100, l03.ROWS], memory=samples, **views)
    plan.add("model", "rows", memory=samples, temperature=temperatures)
    plan.add("model", "binning", memory=samples, **views)
    plan.repeats["resample"] = lambda sample: sample % samples[-1]
    plan.same_with = lambda state: {"memory": 0} if state["rows"] == l03.ROWS else {}


@fill.register
def temperature_valley(demo: l04.TemperatureValley, plan: Plan) -> None:
    cases, samples = plan.choices("case"), range(11)
    plan.add(case=cases[:2], rows=[30, 300, 1000], memory=samples)
    in_lecture = list(plan.states)
    plan.add("case", "rows")
    plain = {0.25, 0.35, 0.5, 0.7, 1, 1.4, 2, 4, 5, 7, 10}
    temperatures = sorted(plain | fitted_temperatures(plan, in_lecture))
    others = sorted(plain | fitted_temperatures(plan, plan.states))
    plan.add(case=cases[:2], rows=[30, 300, 1000], memory=samples, temperature=temperatures)
    plan.add("case", "rows", temperature=others)
    plan.repeats["resample"] = lambda sample: sample % samples[-1]
    for temperature in others:
        plan.place((temperature, 0.8), temperature=temperature)


@fill.register
def committee_room(demo: l05.CommitteeRoom, plan: Plan) -> None:
    sizes = {"members": plan.choices("members"), "passes": [1, 2, 5, 10, 40]}
    plan.add("scaled", rate=[0.02, 0.1, 0.3, 0.6], photo=[1, 2, 3, 10, 200], **sizes)


@fill.register
def triage_desk(demo: l06.TriageDesk, plan: Plan) -> None:
    plan.add("low", "high", miss=[5, 20, 50, 200, 1000], slips=[0, 0.02, 0.05, 0.2])
    plan.add("low", "high", "alarm", miss=[50, 1000])


@fill.register
def prior_to_posterior(demo: l07.PriorToPosterior, plan: Plan) -> None:
    cursors = {"x": [0.0, 1.5], "y": [-3.0, 2.0]}
    points = [(int(np.abs(l07.GRID - x).argmin()), y) for x, y in product(*cursors.values())]
    memories = [((), 0), *(((point,), 0) for point in points)]
    priors, lengths = ["smooth curves", "straight lines"], [0.3, 0.8, 2.0]
    rows = [0, 1, 2, 3, 4, 6, 10, 20]
    plan.add(prior=priors, length=lengths, rows=rows, memory=memories, **cursors)
    plan.add("prior", length=lengths, rows=rows, **cursors)
    plan.add("prior", length=lengths, memory=memories, **cursors)
    plan.add("prior", length=lengths, memory=[((), 1), ((), 2)], **cursors)
    plan.add("prior", length=lengths, noise=[0.05, 0.5, 1.0], **cursors)
    plan.repeats["redraw"] = lambda memory: (memory[0], memory[1] % 2)
    plan.marked_for, plan.click_presses = "add", True
    for x, y in product(*cursors.values()):
        plan.place((x, y), x=x, y=y)


@fill.register
def labelling_duel(demo: l09.LabellingDuel, plan: Plan) -> None:
    def add(state: State) -> None:
        plan.add("view", **{name: [state[name]] for name in ("x1", "x2", "memory")})

    second_game = plan.after("deal", plan.start)
    openings, cursors = [plan.start["memory"], second_game["memory"]], {(0.0, 0.0)}
    for memory, strategy in product(openings, [*STAYING, "spread out", "by BALD"]):
        state = plan.start | {"memory": memory}
        for _ in range(l09.BUDGET - l09.START):
            state["x1"], state["x2"] = cursor = aim(strategy, *state["memory"])
            cursors.add(cursor)
            add(state)
            add(state := plan.after("label", state))
    for x1, x2 in sorted(cursors):
        plan.add("view", x1=[x1], x2=[x2], memory=openings)  # a new game leaves the cursor alone
        plan.place((x1, x2), x1=x1, x2=x2)
    plan.repeats["deal"] = lambda memory: (-memory[0], ())
    plan.marked_for, plan.click_presses = "label", True


def aim(strategy: str, seed: int, rows: tuple[int, ...]) -> tuple[float, float]:
    """Where a player with this strategy would click next."""
    X, _ = uq.datasets.two_moons(l09.POOL, l09.NOISE, seed)
    if strategy in STAYING:
        return STAYING[strategy]
    if strategy == "spread out":
        scores = cdist(X, X[list(rows)]).min(axis=1)
    else:
        scores = uq.decompose(l09.your_model(rows, seed)[0].sample_proba(X)).epistemic
    scores[list(rows)] = -np.inf
    return tuple(X[scores.argmax()].round(2).tolist())


@fill.register
def shortlist_desk(demo: l10.ShortlistDesk, plan: Plan) -> None:
    views = {"alpha": [0.005, 0.01, 0.02, 0.05, 0.1, 0.2], "angle": plan.choices("angle")}
    plan.add(rows=[50, 1000], memory=[(0, sample) for sample in range(5)], **views)
    plan.add("method", "by_class", rows=[50, 1000, 2000], **views)
    plan.add("rows", memory=[(0, sample) for sample in range(5)])
    plan.add(memory=[(1, 0), (2, 0)], **views)
    plan.repeats["photographs"] = lambda memory: (-1 if memory[0] == 2 else memory[0], memory[1])
    plan.repeats["resample"] = lambda memory: (memory[0], memory[1] % 4)


@fill.register
def band_sketchpad(demo: l11.BandSketchpad, plan: Plan) -> None:
    pen = {"x": [-5.0, -4.0, -3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0], "y": [-2.0, 0.0]}
    strokes = [(0.0, 0.0, 5), (1.0, -2.0, 5), (2.0, -2.0, 5), (2.0, -2.0, 5)]
    drawn = dict.fromkeys(some for count in range(5) for some in combinations(strokes, count))
    starts = ["growing noise", "a gap", "three points"]
    plan.add(start=starts, method=list(l11.METHODS)[:2], memory=drawn, **pen)
    plan.add("start", "method", "band", **pen)
    plan.marked_for, plan.click_presses = "add", True
    for x, y, _ in strokes[:3]:
        plan.place((x, y), x=x, y=y)


@fill.register
def answer_browser(demo: l12.AnswerBrowser, plan: Plan) -> None:
    plan.add("score", "rank")
    for rank in plan.choices("rank"):
        row, column = divmod(rank - 1, l12.ROW_LENGTH)
        plan.place((column + 0.5, row + 0.5), rank=rank)


@fill.register
def fault_clinic(demo: l13.FaultClinic, plan: Plan) -> None:
    deals = range(9)
    plan.add("fault", "repair", strength=[1.0, 2.0], memory=deals)
    plan.add("fault", "repair", strength=[0.5, 1.0, 2.0, 3.0], rows=[100, 300, 1000, l13.ROWS])
    plan.repeats["deal"] = lambda deal: deal % deals[-1]


@fill.register
def recipe_tasting(demo: l14.RecipeTasting, plan: Plan) -> None:
    plan.add("recipe", "run")
    plain = {0.3, 0.4, 0.5, 0.7, 1, 1.2, 1.5, 2, 3}
    plan.add("recipe", "run", temperature=sorted(plain | fitted_temperatures(plan, plan.states)))


@fill.register
def last_layer_lab(demo: l15.LastLayerLab, plan: Plan) -> None:
    plan.add("features", "scale", "length", "weights", "angle")
    plan.same_with = lambda state: {"length": 0.7} if state["features"] == "ReLU" else {}

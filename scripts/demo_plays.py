"""What is recorded of each demo: at least what its lecture asks the reader to try."""

from functools import partial, singledispatch

import numpy as np
from demo_recorder import Recorder
from scipy.spatial.distance import cdist

import uqcourse as uq
from uqcourse.demos import Demo
from uqcourse.demos import l00_start_here as l00
from uqcourse.demos import l01_overconfidence as l01
from uqcourse.demos import l02_two_uncertainties as l02
from uqcourse.demos import l03_calibration as l03
from uqcourse.demos import l04_temperature_scaling as l04
from uqcourse.demos import l05_ensembles_and_mc_dropout as l05
from uqcourse.demos import l06_selective_prediction as l06
from uqcourse.demos import l07_bayesian_networks as l07
from uqcourse.demos import l08_shift_and_ood as l08
from uqcourse.demos import l09_active_learning as l09
from uqcourse.demos import l10_conformal_prediction as l10
from uqcourse.demos import l11_regression as l11
from uqcourse.demos import l12_language_models as l12
from uqcourse.demos import l13_audit_your_model as l13
from uqcourse.demos import l14_pytorch_models as l14
from uqcourse.demos import l15_bayes_at_scale as l15


@singledispatch
def play(demo: Demo, recorder: Recorder) -> None:
    """Record a demo. One that has no function of its own below gets all its controls moved."""
    recorder.everything()


@play.register
def honesty_slider(demo: l00.HonestySlider, recorder: Recorder) -> None:
    recorder.sweep("temperature")


@play.register
def walk_away(demo: l01.WalkAway, recorder: Recorder) -> None:
    distances, fine_turn = np.arange(0, l01.REACH + 0.1, 0.5), range(0, 360, 3)
    recorder.click_everywhere(40, 40)
    recorder.sweep(model=list(l01.MODELS)[:2], direction=range(0, 360, 15), distance=distances)
    recorder.sweep("model", "decay", distance=distances)
    recorder.sweep("model", "epochs", distance=distances)
    recorder.show(distance=l01.REACH)
    recorder.sweep("model", direction=fine_turn)
    recorder.show(model="large net")
    for _ in range(3):
        recorder.press("restart")
        recorder.sweep(direction=fine_turn)
        recorder.sweep(distance=distances)


@play.register
def uncertainty_explorer(demo: l02.UncertaintyExplorer, recorder: Recorder) -> None:
    recorder.note = "A recording: points can be added at four places, and the menu picks the map."
    fine, coarse = np.linspace(-3, 3, 41).round(2), np.linspace(-3, 3, 21).round(2)
    start, band = (demo["x1"], demo["x2"]), (0.0, 0.0)
    recorder.click_everywhere(82, 82)
    recorder.sweep(x1=fine, x2=fine)
    recorder.sweep("map", x1=coarse, x2=coarse)
    recorder.sweep(method=["MC dropout"], x1=coarse, x2=coarse)
    recorder.sweep("method", "map")
    for x1, x2 in (start, band, (-2.4, 2.4), (2.4, -2.4)):
        for order in (["add_0", "add_1"], ["add_1", "add_0"]):
            recorder.show(x1=x1, x2=x2)
            for button in order if (x1, x2) == band else order[:1]:
                recorder.press(button)
                recorder.sweep("map")
            recorder.press("clear")
    recorder.show(x1=band[0], x2=band[1])
    recorder.sweep("method", "rows", "map")
    recorder.sweep("noise", "map")


@play.register
def calibration_workshop(demo: l03.CalibrationWorkshop, recorder: Recorder) -> None:
    temperatures = [0.25, 0.5, 0.75, 1, 1.25, 1.5, 2, 2.3, 2.6, 3, 3.3, 3.6, 4, 4.5, 5, 6]
    recorder.sweep("model", temperature=temperatures, bins=[1, 2, 5, 10, 15, 25, 40])
    recorder.sweep("model", "binning", temperature=temperatures)
    recorder.sweep("model", "rows", temperature=temperatures)
    recorder.show(rows=100)
    for _ in range(5):
        recorder.press("resample")
        recorder.sweep("model", rows=[50, 100, 250, 500, 1000], temperature=[1, 2])


@play.register
def temperature_valley(demo: l04.TemperatureValley, recorder: Recorder) -> None:
    temperatures = np.geomspace(l04.COLDEST, l04.HOTTEST, 25).round(2)
    recorder.click_everywhere(60, 1)
    recorder.sweep("case", "rows", temperature=[1, *temperatures], shortcuts=["fit"])
    for rows in (30, 300, 1000):
        recorder.show(rows=rows)
        for _ in range(10):
            recorder.press("resample")


@play.register
def committee_room(demo: l05.CommitteeRoom, recorder: Recorder) -> None:
    passes, photos = [1, 2, 3, 5, 10, 20, 40], [1, 2, 3, 4, 5, 10, 30, 200]
    recorder.sweep("scaled", "members", photo=photos, passes=[10, 40])
    recorder.sweep("rate", "scaled", passes=passes, members=[3, l05.MEMBERS], photo=photos[:3])
    recorder.sweep("photo")


@play.register
def triage_desk(demo: l06.TriageDesk, recorder: Recorder) -> None:
    recorder.sweep("miss", "low", "high")
    recorder.sweep("slips", "low", "high")
    recorder.sweep("slips", "miss", "alarm", shortcuts=["chow"])


@play.register
def prior_to_posterior(demo: l07.PriorToPosterior, recorder: Recorder) -> None:
    cursor = np.arange(-4, 4.1, 0.5)
    recorder.sweep("rows", x=cursor)
    recorder.sweep("prior", "length", x=[0, 1.5], rows=[0, 2, 4, 10, 20])
    recorder.sweep("prior", "noise")
    for x in (0.0, 3.0):
        for y in (2.0, -2.0):
            recorder.show(x=x, y=y)
            recorder.press("add")
            recorder.sweep("prior", "length")
            recorder.press("forget")
    recorder.show(x=0.0, y=2.0)
    recorder.sweep(y=[2.0, -2.0])
    for _ in range(3):
        recorder.press("redraw")
        recorder.sweep("prior", "length")


@play.register
def corruption_bench(demo: l08.CorruptionBench, recorder: Recorder) -> None:
    recorder.sweep("kind", "level", photo=range(1, 13))


@play.register
def labelling_duel(demo: l09.LabellingDuel, recorder: Recorder) -> None:
    recorder.note = "A recording of three games, with our moves: spread out, in one moon, by BALD."
    first_seed = demo._seed

    def begin(seed: int) -> None:
        demo._deal(seed)
        demo.controls["x1"].value = demo.controls["x2"].value = 0.0

    for game, strategy in enumerate(["spread out", "in one moon", "by BALD"], 1):
        while not demo._is_over():
            recorder.sweep("view")
            recorder.press("label", then=partial(aim, demo, strategy))
        recorder.sweep("view")
        recorder.press("label")  # which now does nothing
        recorder.press("deal", then=partial(begin, first_seed + game % 3))


def aim(demo: l09.LabellingDuel, strategy: str) -> None:
    """Move the cursor to the point that a player with this strategy would label next."""
    if strategy == "spread out":
        scores = cdist(demo._X, demo._X[demo._rows]).min(axis=1)
    elif strategy == "in one moon":
        scores = -np.linalg.norm(demo._X - [-0.5, 0.75], axis=1)
    else:
        scores = uq.decompose(demo._model.sample_proba(demo._X)).epistemic
    scores[demo._rows] = -np.inf
    demo.controls["x1"].value, demo.controls["x2"].value = demo._X[scores.argmax()].round(2)


@play.register
def shortlist_desk(demo: l10.ShortlistDesk, recorder: Recorder) -> None:
    recorder.sweep("method", "by_class", "alpha", "rows")
    recorder.sweep("method", "alpha", "angle", rows=[1000, 2000])
    recorder.show(rows=50)
    for _ in range(6):
        recorder.press("resample")
        recorder.sweep("by_class", "rows")
    demo._order = np.sort(demo._order)  # the first calibration rows again
    recorder.show(rows=1000)
    for _ in range(2):
        recorder.press("photographs")
        recorder.sweep("method", "alpha")


@play.register
def band_sketchpad(demo: l11.BandSketchpad, recorder: Recorder) -> None:
    recorder.note = "A recording: the button draws below the curve, or in the gap."
    pen = np.arange(-l11.REACH, l11.REACH + 0.1, 0.25)
    recorder.sweep("start", "method", x=pen)
    recorder.sweep("start", "method", "band")
    for start, x, y, presses in [(l11.STARTS[0], 2.0, -2.0, 4), ("a gap", 0.0, 0.0, 2)]:
        recorder.show(start=start, x=x, y=y)
        for _ in range(presses):
            recorder.press("add")
            recorder.sweep("method", x=pen[::2])
        recorder.press("clear")


@play.register
def answer_browser(demo: l12.AnswerBrowser, recorder: Recorder) -> None:
    recorder.click_everywhere(l12.ROW_LENGTH, demo._rows)
    recorder.sweep("score", "rank", shortcuts=["mistake", "invented"])


@play.register
def fault_clinic(demo: l13.FaultClinic, recorder: Recorder) -> None:
    recorder.sweep("repair", "strength", fault=l13.FAULTS, rows=[50, 100, 300, 1000, l13.ROWS])
    for _ in range(8):
        recorder.press("deal")
        for repair in l13.REPAIRS:
            for guess in l13.FAULTS:
                recorder.show(repair=repair, fault=l13.MYSTERY)
                recorder.show(fault=guess)


@play.register
def recipe_tasting(demo: l14.RecipeTasting, recorder: Recorder) -> None:
    temperatures = [0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.2, 1.5, 2, 2.4, 3]
    recorder.sweep("recipe", "run", temperature=temperatures, shortcuts=["fit"])


@play.register
def last_layer_lab(demo: l15.LastLayerLab, recorder: Recorder) -> None:
    angles = range(10, 360, 30)
    recorder.sweep("features", "scale", "weights", angle=angles)
    recorder.sweep("length", "weights", angle=angles)

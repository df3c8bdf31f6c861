"""The course's figures. Each function takes `ax=` and returns it.

Figures that belong to one topic are in that topic's module, such as `uqcourse.plots.selective`.
"""

from uqcourse.plots.images import gallery as gallery
from uqcourse.plots.plane import Grid as Grid
from uqcourse.plots.plane import plane_map as plane_map
from uqcourse.plots.plane import points as points
from uqcourse.plots.reliability import reliability_diagram as reliability_diagram
from uqcourse.plots.style import ALEATORIC as ALEATORIC
from uqcourse.plots.style import CALIBRATED as CALIBRATED
from uqcourse.plots.style import CLASSES as CLASSES
from uqcourse.plots.style import DROPOUT as DROPOUT
from uqcourse.plots.style import ENSEMBLE as ENSEMBLE
from uqcourse.plots.style import EPISTEMIC as EPISTEMIC
from uqcourse.plots.style import MUTED as MUTED
from uqcourse.plots.style import RAW as RAW
from uqcourse.plots.style import TRUTH as TRUTH
from uqcourse.plots.style import panels as panels
from uqcourse.plots.style import use_style as use_style

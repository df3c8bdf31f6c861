"""Uncertainty for neural networks, in plain numpy. Predictions come first, labels second."""

from uqcourse import datasets as datasets
from uqcourse._internal.extras import require as require
from uqcourse.bars import progress as progress
from uqcourse.calibrators import IsotonicCalibration as IsotonicCalibration
from uqcourse.calibrators import PlattScaling as PlattScaling
from uqcourse.calibrators import TemperatureScaling as TemperatureScaling
from uqcourse.calibrators import VectorScaling as VectorScaling
from uqcourse.claims import claim as claim
from uqcourse.claims import seed as seed
from uqcourse.conformal import Conformal as Conformal
from uqcourse.conformal import conformal_quantile as conformal_quantile
from uqcourse.conformal import conformal_sets as conformal_sets
from uqcourse.intervals import calibration_test as calibration_test
from uqcourse.intervals import compare as compare
from uqcourse.intervals import ece_noise_floor as ece_noise_floor
from uqcourse.intervals import interval as interval
from uqcourse.intervals import proportion_interval as proportion_interval
from uqcourse.metrics import accuracy as accuracy
from uqcourse.metrics import brier as brier
from uqcourse.metrics import calibration_bins as calibration_bins
from uqcourse.metrics import classwise_ece as classwise_ece
from uqcourse.metrics import ece as ece
from uqcourse.metrics import mce as mce
from uqcourse.metrics import nll as nll
from uqcourse.metrics import smooth_ece as smooth_ece
from uqcourse.nets import Network as Network
from uqcourse.probabilities import class_numbers as class_numbers
from uqcourse.probabilities import softmax as softmax
from uqcourse.probabilities import top_label as top_label
from uqcourse.selective import aurc as aurc
from uqcourse.selective import auroc as auroc
from uqcourse.selective import chow_threshold as chow_threshold
from uqcourse.selective import risk_coverage as risk_coverage
from uqcourse.selective import risk_threshold as risk_threshold
from uqcourse.tables import table as table
from uqcourse.temperature import fit_temperature as fit_temperature
from uqcourse.training import train_ensemble as train_ensemble
from uqcourse.uncertainty import decompose as decompose
from uqcourse.uncertainty import decompose_variance as decompose_variance
from uqcourse.uncertainty import entropy as entropy

__version__ = "1.0.0"

"""Uncertainty for neural networks, in plain numpy. Predictions come first, labels second."""

from uqcourse import datasets
from uqcourse._internal.extras import require
from uqcourse.bars import progress
from uqcourse.calibrators import (
    IsotonicCalibration,
    PlattScaling,
    TemperatureScaling,
    VectorScaling,
)
from uqcourse.claims import claim, seed
from uqcourse.conformal import Conformal, conformal_quantile, conformal_sets
from uqcourse.intervals import (
    calibration_test,
    compare,
    ece_noise_floor,
    interval,
    proportion_interval,
)
from uqcourse.metrics import (
    accuracy,
    brier,
    calibration_bins,
    classwise_ece,
    ece,
    mce,
    nll,
    smooth_ece,
)
from uqcourse.nets import Network
from uqcourse.probabilities import class_numbers, softmax, top_label
from uqcourse.selective import aurc, auroc, chow_threshold, risk_coverage, risk_threshold
from uqcourse.tables import table
from uqcourse.temperature import fit_temperature
from uqcourse.training import train_ensemble
from uqcourse.uncertainty import decompose, decompose_variance, entropy

__version__ = "1.0.0"
__all__ = [
    "Conformal",
    "IsotonicCalibration",
    "Network",
    "PlattScaling",
    "TemperatureScaling",
    "VectorScaling",
    "accuracy",
    "aurc",
    "auroc",
    "brier",
    "calibration_bins",
    "calibration_test",
    "chow_threshold",
    "claim",
    "class_numbers",
    "classwise_ece",
    "compare",
    "conformal_quantile",
    "conformal_sets",
    "datasets",
    "decompose",
    "decompose_variance",
    "ece",
    "ece_noise_floor",
    "entropy",
    "fit_temperature",
    "interval",
    "mce",
    "nll",
    "progress",
    "proportion_interval",
    "require",
    "risk_coverage",
    "risk_threshold",
    "seed",
    "smooth_ece",
    "softmax",
    "table",
    "top_label",
    "train_ensemble",
]

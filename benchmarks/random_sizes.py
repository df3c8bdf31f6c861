"""Times the main methods beside the peer that each should beat, on sizes that nobody chose."""

import argparse
import warnings
from functools import partial

import numpy as np
from inputs import Size
from jobs import JOBS, Job
from methods import arguments
from timing import heading, race, row

# For each job, its peer, and how many times as fast we aim to be.
TARGETS = {
    "ece": ("torchmetrics", 2),
    "fit_temperature": ("torch", 4),
    "VectorScaling": ("torch", 2),
    "PlattScaling": ("scikit-learn", 2),
    "IsotonicCalibration": ("scikit-learn", 2),
    "conformal_sets, lac": ("MAPIE", 2),
    "conformal_sets, aps": ("MAPIE", 2),
    "Neighbours": ("scikit-learn", 2),
    "softmax": ("scipy", 1),
    "entropy": ("scipy", 1),
    "decompose": ("scipy", 1),
}
MOST_VALUES = 5_000_000


def random_size(job: Job, rng: np.random.Generator) -> Size:
    """Rows and columns that are spread evenly on a log scale, on the axes that the job has."""
    axes, most_rows = job.sizes[1], 20_000 if job.name == "Neighbours" else 500_000
    while True:
        rows, columns = np.exp(rng.uniform(np.log([1_000, 3]), np.log([most_rows, 500])))
        size = Size(int(rows), int(columns) if axes.columns else 0, axes.members)
        if size.rows * (size.columns or 1) * (size.members or 1) <= MOST_VALUES:
            return size


def speed_up(job: Job, peer: str, size: Size) -> float:
    given = arguments(job, size)
    laps = race({"ours": partial(job.ours, *given), peer: partial(job.peers[peer], *given)}, 0.45)
    return laps[peer][0] / laps["ours"][0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, default=25, help="for each job")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    rng, jobs = np.random.default_rng(options.seed), {job.name: job for job in JOBS}
    heading("Random sizes", "job", "peer", "aim", "median", "reach the aim", "lowest", "at")
    for name, (peer, aim) in TARGETS.items():
        sizes = [random_size(jobs[name], rng) for _ in range(options.sizes)]
        ratios = np.array([speed_up(jobs[name], peer, size) for size in sizes])
        reached = f"{np.sum(ratios >= aim)} of {len(sizes)}"
        row(name, peer, aim, np.median(ratios), reached, ratios.min(), sizes[ratios.argmin()])


if __name__ == "__main__":
    main()

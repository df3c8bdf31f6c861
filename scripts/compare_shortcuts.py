"""Run lecture 15's comparison: every method at four settings, on five seeds.

It uses the functions that the lecture defines, and writes uqcourse/data/shortcuts.csv.
The lecture then chooses each method's setting by its validation NLL. Needs PyTorch.
"""

import ast
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from types import ModuleType
from typing import Any

import nbformat
import pandas as pd
import torch
from tqdm import trange

from uqcourse import ood

ROOT = Path(__file__).parents[1]
LECTURE = ROOT / "notebooks" / "15_bayes_at_scale.ipynb"
RESULTS = ROOT / "uqcourse" / "data" / "shortcuts.csv"
SEEDS = 5

Trial = tuple[str, str, dict[str, float]]  # a method, its setting and its metrics


def lecture_code() -> str:
    """Return the source of all the lecture's code cells."""
    cells = nbformat.read(LECTURE, as_version=4).cells
    return "\n".join(cell.source for cell in cells if cell.cell_type == "code")


def load_lecture(seed: int) -> Any:
    """Return a module with the lecture's functions and images, without running its experiments."""
    kinds = ast.Import | ast.ImportFrom | ast.FunctionDef
    definitions: list[ast.stmt] = [
        node for node in ast.parse(lecture_code()).body if isinstance(node, kinds)
    ]
    lecture: Any = ModuleType("lecture")
    lecture.seed, lecture.device = seed, "cpu"
    exec(compile(ast.Module(definitions, []), LECTURE.name, "exec"), vars(lecture))
    names = ["train_images", "train_labels", "image_sets", "y_val", "y_test"]
    vars(lecture).update(zip(names, lecture.load_clothes(), strict=True))
    return lecture


def judge_nets(lecture: Any, nets: list[torch.nn.Module]) -> dict[str, float]:
    """Return the metrics of the networks' mean prediction."""
    probs = {name: lecture.mean_probs(nets, images) for name, images in lecture.image_sets.items()}
    return dict(lecture.judge(probs))


def last_layers(lecture: Any, net: torch.nn.Sequential) -> Iterator[Trial]:
    """Try the methods that use only the trained network's features."""
    features = lecture.outputs(net[:-1], lecture.train_images)
    hidden = {name: lecture.outputs(net[:-1], x) for name, x in lecture.image_sets.items()}
    weights = torch.column_stack(list(net[-1].parameters())).detach().double()
    hessian = lecture.last_layer_hessian(features, weights)
    for prior_sd in [0.03, 0.1, 0.3, 1.0]:
        for method, curvature in [("last-layer Laplace", hessian), ("zero Hessian", 0 * hessian)]:
            belief = lecture.laplace(weights, curvature, prior_sd)
            probs = {name: lecture.by_probit(belief, h) for name, h in hidden.items()}
            yield method, f"prior sd {prior_sd}", lecture.judge(probs)
    for length, prior_sd in product([0.5, 2.0], [3.0, 10.0]):
        head = lecture.fit_head(features, length, prior_sd)
        probs = {name: lecture.by_head(head, h) for name, h in hidden.items()}
        yield "distance-aware head", f"length {length}, prior sd {prior_sd}", lecture.judge(probs)

    neighbours = ood.Neighbours(features)
    distances = [-neighbours.score(hidden[name]) for name in ["clean", "digits"]]
    auroc = lecture.digits_auroc(*distances)
    yield "distance to neighbours", "default", judge_nets(lecture, [net]) | {"digits AUROC": auroc}


def swag(lecture: Any, net: torch.nn.Sequential) -> Iterator[Trial]:
    """Try SWAG, and the mean of its snapshots alone."""
    for rate, decay in product([0.1, 0.3], [5e-4, 5e-3]):
        setting = f"rate {rate}, decay {decay}"
        snapshots = lecture.take_snapshots(net, rate, decay)
        averaged = lecture.net_with(net, snapshots.mean(dim=0))
        yield "averaged weights", setting, judge_nets(lecture, [averaged])
        drawn = [lecture.net_with(net, lecture.swag_draw(snapshots)) for _ in range(10)]
        yield "SWAG", setting, judge_nets(lecture, drawn)


def retrained(lecture: Any) -> Iterator[Trial]:
    """Try other ways to train one network, and an ensemble that is trained in the best way."""
    trials = []
    for epochs, decay in product([5, 10], [0.0, 5e-3]):
        net, setting = lecture.train(1, epochs, decay), f"{epochs} epochs, decay {decay}"
        metrics = judge_nets(lecture, [net])
        trials.append((metrics["validation NLL"], epochs, decay, net, setting))
        yield "one tuned network", setting, metrics
    _, epochs, decay, net, setting = min(trials, key=lambda trial: trial[0])
    others = [lecture.train(run, epochs, decay) for run in (2, 3)]
    yield "three tuned networks", setting, judge_nets(lecture, [net, *others])


def main() -> None:
    """Run every trial, and store its metrics."""
    torch.set_flush_denormal(True)  # gradients of a well-fitted network underflow, which is slow
    rows = []
    for seed in trange(SEEDS):
        lecture = load_lecture(seed)
        net = lecture.train(0)
        trials = [("one network", "default", judge_nets(lecture, [net]))]
        trials += [*last_layers(lecture, net), *swag(lecture, net), *retrained(lecture)]
        for method, setting, metrics in trials:
            rows.append({"seed": seed, "method": method, "setting": setting, **metrics})
        pd.DataFrame(rows).round(4).to_csv(RESULTS, index=False, encoding="utf-8")


if __name__ == "__main__":
    main()

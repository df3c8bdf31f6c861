"""Inputs for tasks in PyTorch, drawn from a task's own generator. Loads without torch."""

from typing import Any

import numpy as np

Tensor = Any
Module = Any
Loader = Any


def normal(rng: np.random.Generator, *shape: int) -> Tensor:
    import torch

    return torch.tensor(rng.standard_normal(shape).round(2), dtype=torch.float32)


def filled(net: Module, rng: np.random.Generator) -> Module:
    """Redraws the weights and BatchNorm's statistics, as if the net had been trained."""
    for name, values in net.state_dict().items():
        if values.is_floating_point():
            drawn = 0.6 * normal(rng, *values.shape)
            values.copy_(drawn.exp() if name.endswith("running_var") else drawn)
    return net

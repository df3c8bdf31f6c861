"""Exercises 14 and 16 hold for real models and loaders, and not only for the checks' stand-ins."""

from pathlib import Path

import nbformat
import numpy as np
import pytest

from uqcourse.tasks.engine.catalogue import load_assignment
from uqcourse.tasks.engine.judging import mark

pytestmark = pytest.mark.torch
SOLUTION = Path(__file__).parents[2] / "solutions" / "16_pretrained_models.ipynb"


def verdict_probs(old="", new=""):
    import torch

    (cell,) = (c for c in nbformat.read(SOLUTION, as_version=4).cells if c.id == "verdict_probs")
    assert old in cell.source
    exec(cell.source.replace(old, new), names := {"torch": torch})
    return names["verdict_probs"]


def test_on_gpt2_padding_on_the_left_does_not_change_a_verdict():
    import torch
    from transformers import GPT2Config, GPT2LMHeadModel

    torch.manual_seed(0)
    sizes = {"vocab_size": 8, "n_embd": 8, "n_layer": 1, "n_head": 1, "initializer_range": 1.0}
    model, classes = GPT2LMHeadModel(GPT2Config(**sizes)).eval(), torch.tensor([[1, 2], [3, 4]])
    padded = torch.tensor([[0, 0, 5, 6]]), torch.tensor([[0, 0, 1, 1]])
    alone = model(torch.tensor([[5, 6]])).logits[0, -1].detach().exp()[classes].sum(dim=1)
    assert np.allclose(verdict_probs()(model, *padded, classes), alone / alone.sum(), atol=1e-5)
    without = verdict_probs(", position_ids=positions", "")(model, *padded, classes)
    assert not np.allclose(without, alone / alone.sum(), atol=1e-2)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (", position_ids=positions", ""),  # as the released solution had it
        (").logits", ')["logits"]'),
        (").logits", ", use_cache=False)[0]"),
        ("model(input_ids", "model(input_ids.to(model.device)"),
    ],
)
def test_the_stand_in_accepts_what_the_real_class_does(old, new):
    task = load_assignment("16_pretrained_models").task("verdict_probs")
    assert mark(task, verdict_probs(old, new), 0).status == "passed"


@pytest.mark.parametrize(
    "answer",
    [
        lambda net, loader: (net.eval()(loader.dataset.tensors[0]), loader.dataset.tensors[1]),
        lambda net, loader: (net.eval()(loader.dataset[:][0]).view(-1, 3), loader.dataset[:][1]),
    ],
    ids=["tensors", "three classes"],
)
def test_logits_that_suit_only_one_kind_of_loader_are_refused(answer):
    task = load_assignment("14_pytorch_models").task("gathered_logits")
    assert mark(task, answer, 0).status == "failed"

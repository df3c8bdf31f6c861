"""Answers in PyTorch are marked confined, within the usual limits."""

import pytest

from uqcourse.grading.run.protocol import Settings
from uqcourse.tasks.engine.showing import shown

pytestmark = pytest.mark.torch

ASSIGNMENT = """
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from uqcourse.tasks import Assignment, Task


def nets(rng):
    net = nn.Sequential(nn.Conv2d(1, 16, 3), nn.BatchNorm2d(16), nn.Flatten(), nn.Linear(576, 3))
    rows = TensorDataset(torch.randn(64, 1, 8, 8), torch.randint(3, (64,)))
    yield net, DataLoader(rows, 32, shuffle=True, generator=torch.Generator().manual_seed(1))


def trained(net, loader):
    optimiser = torch.optim.SGD(net.parameters(), lr=0.01)
    for images, labels in loader:
        optimiser.zero_grad()
        nn.functional.cross_entropy(net(images), labels).backward()
        optimiser.step()
    return net[-1].bias


def first_draw():
    return torch.rand(1, generator=torch.Generator().manual_seed(0))


ASSIGNMENT = Assignment(name="nets", title="Nets", needs=("torch",), tasks=(
    Task(name="trained", title="Train", points=2, inputs=nets, reference=trained),
    Task(name="first_draw", title="Draw", points=1, inputs=lambda _: [()], reference=first_draw),
))
"""
ANSWER = """
from torch import nn, optim, rand, save, load
def trained(net, loader):
    save(net.state_dict(), "start.pt")
    net.load_state_dict(load("start.pt"))
    optim.Adam(net.parameters()), optim.LBFGS(net.parameters())
    optimiser = optim.SGD(net.parameters(), lr=0.01)
    for images, labels in loader:
        optimiser.zero_grad()
        nn.CrossEntropyLoss()(net(images), labels).backward()
        optimiser.step()
    return net[-1].bias
def first_draw():
    return rand(1)
"""


@pytest.mark.parametrize("spawn", [False, True])
def test_a_network_is_trained_and_a_regrade_would_draw_the_same(kit, tmp_path, spawn):
    kit.lay(tmp_path, {"nets.py": ASSIGNMENT, "in/a.ipynb": kit.notebook(ANSWER)})
    options = {"assignments": [str(tmp_path / "nets.py")], "settings": Settings(spawn=spawn)}
    confined = kit.CONFINED and not spawn  # only Linux confines, and it forks
    rows, _ = kit.grade(tmp_path / "in", tmp_path / "out", sandbox=confined, **options)
    assert rows["a"]["score"] == "3", kit.page(tmp_path / "out", "a")


def test_feedback_shows_tensors_networks_and_loaders_on_one_line():
    import torch
    from torch import nn
    from torch.utils.data import DataLoader

    net = nn.Sequential(nn.Sequential(nn.Linear(2, 2), nn.Dropout()), nn.ReLU())
    assert shown(torch.tensor([0.5, 2.0], requires_grad=True)) == "[0.5, 2]"
    assert shown([torch.ones(1, requires_grad=True)] * 2) == "[[1], [1]]"
    assert shown(net) == "<Linear, Dropout, ReLU; in train mode>"
    assert shown(net.eval()).endswith("in eval mode>")
    assert shown(DataLoader(range(5), 2, shuffle=True)) == "<5 rows, in shuffled batches of 2>"

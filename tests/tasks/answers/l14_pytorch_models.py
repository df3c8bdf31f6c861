import numpy as np
import torch
from torch import nn


def folded_temperature(weight, bias, temperature):
    return [part.mul_(1 / temperature).numpy() for part in (weight, bias)]


def squashed_twice():
    return "B"


@torch.inference_mode()
def gathered_logits(net, loader):
    inputs, labels = loader.dataset[:]
    return net.train(False)(inputs).numpy(), labels.tolist()


def repaired_dropout_passes(net, inputs, passes, seed):
    for layer in net.modules():
        layer.training = not hasattr(layer, "running_mean")
    torch.manual_seed(seed)
    return sum(nn.Softmax(dim=-1)(net(inputs)) for _ in range(passes)) / passes


def focal_report(truth, gamma):
    p = np.linspace(0, 1, 10_001)[1:-1]
    loss = -truth * (1 - p) ** gamma * np.log(p) - (1 - truth) * p**gamma * np.log1p(-p)
    return p[loss.argmin()]


def offset_probs(logits, labels, new_logits):
    scale, offsets = nn.Parameter(torch.ones(1)), nn.Parameter(torch.zeros(logits.size(1)))
    optimiser = torch.optim.Adam([scale, offsets], lr=0.05)
    for _ in range(400):
        optimiser.zero_grad()
        nn.CrossEntropyLoss()(scale * logits + offsets, labels).backward()
        optimiser.step()
    return torch.softmax(scale * new_logits + offsets, -1)

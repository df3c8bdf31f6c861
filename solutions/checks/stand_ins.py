"""Tiny models for answers to call. A call into a lecture's own tasks module would be refused."""

from typing import Any

import numpy as np

from tensors import Module, Tensor, filled

VOCABULARY, WIDTH = 8, 4


class Output(dict[str, Tensor]):
    """Read as those of `transformers` are: `.logits`, `["logits"]` or `[0]`."""

    @property
    def logits(self) -> Tensor:
        return self["logits"]

    def __missing__(self, position: int) -> Tensor:
        return list(self.values())[position]


def text_model(rng: np.random.Generator, writes_text: bool) -> Module:
    """A tiny model that is called as those of `transformers` are."""
    import torch

    class StandIn(torch.nn.Module):
        device, dtype = torch.device("cpu"), torch.float32

        def __init__(self) -> None:
            super().__init__()
            self.embedding = torch.nn.Embedding(VOCABULARY, WIDTH)
            self.head = torch.nn.Linear(WIDTH, VOCABULARY if writes_text else 2)

        # It reads positions from the mask, so `position_ids` and the other options change nothing.
        def forward(self, input_ids: Tensor, attention_mask: Tensor = None, **options: Any) -> Any:
            mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
            own, mask = self.embedding(input_ids), mask[..., None]
            so_far = (own * mask).cumsum(dim=1) / mask.cumsum(dim=1).clamp(min=1)
            features = 3 * (own + so_far if writes_text else so_far[:, -1])
            if self.training:  # dropout, but always of the same units, so that it can be recognised
                features = features * 2 * (torch.arange(WIDTH) % 2)
            logits = self.head(features)
            return Output(logits=logits) if options.get("return_dict") is not False else (logits,)

    return filled(StandIn(), rng).eval()

"""The tasks of lecture 16. Each function imports torch itself, so the module loads without it."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from stand_ins import VOCABULARY, text_model
from tensors import Module, Tensor, normal
from uqcourse.tasks import Assignment, Cases, Mistake, Task, Written, choice

PAD = 0


def _padded(token_lists: list[list[int]], pad_id: int, side: str) -> tuple[Tensor, Tensor]:
    import torch

    def pad(tokens: list[int], filler: int) -> list[int]:
        padding = [filler] * (max(map(len, token_lists)) - len(tokens))
        return padding + tokens if side == "left" else tokens + padding

    input_ids = [pad(tokens, pad_id) for tokens in token_lists]
    mask = [pad([1] * len(tokens), 0) for tokens in token_lists]
    return torch.tensor(input_ids), torch.tensor(mask)


def _batch(rng: np.random.Generator, lengths: list[int], side: str) -> tuple[Tensor, Tensor]:
    return _padded([rng.integers(PAD + 1, VOCABULARY, n).tolist() for n in lengths], PAD, side)


def _padding_inputs(rng: np.random.Generator) -> Cases:
    yield [[5, 6], [7, 8]], 0, "right"
    yield [[5], [6, 7, 8]], 0, "right"
    yield [[5], [6, 7, 8]], 9, "left"
    yield [[5, 2, 6], [7, 2]], 2, "right"
    for side in ("left", "right"):
        yield [rng.integers(6, size=n).tolist() for n in (3, 7, 1, 5)], 2, side


def _masked_by_value(token_lists: list[list[int]], pad_id: int, side: str) -> tuple[Tensor, Tensor]:
    input_ids, _ = _padded(token_lists, pad_id, side)
    return input_ids, (input_ids != pad_id).long()


def _flipped_for_the_left(lists: list[list[int]], pad_id: int, side: str) -> tuple[Tensor, Tensor]:
    return _padded([row[::-1] if side == "left" else row for row in lists], pad_id, side)


def _padding_fault(value: Any, lists: list[list[int]], pad_id: int, side: str) -> str | None:
    if not np.array_equal(value, [part.tolist() for part in _padded(lists, pad_id, side)]):
        return "These are not the padded tokens and their mask."
    if isinstance(value[0][0][0], float):
        return "The token numbers are floats. A model needs integers, to look up its embeddings."
    return None


PADDED_BATCH = Task(
    name="padded_batch",
    title="Pad a batch yourself",
    points=2,
    inputs=_padding_inputs,
    reference=_padded,
    fault=_padding_fault,
    mistakes=(
        Mistake(
            _masked_by_value,
            "That is what comes out when you mask every token that equals `pad_id`, and some of "
            "those are real text. Build the mask from the lengths.",
        ),
        Mistake(
            lambda lists, pad_id, side: _padded(lists, pad_id, "right"),
            "That is what comes out when you pad on the right, whatever `side` says.",
        ),
        Mistake(
            lambda lists, pad_id, side: _padded(lists, 0, side),
            "That is what comes out when you pad with 0. In this model's vocabulary the padding "
            "token is `pad_id`.",
        ),
        Mistake(
            lambda *given: (_padded(*given)[0], 1 - _padded(*given)[1]),
            "That is what comes out when your mask marks the padding. In `transformers`, 1 means "
            "a real token.",
        ),
        Mistake(
            lambda lists, pad, side: (
                _padded(lists, pad, side)[0],
                _padded(lists, pad, "right")[1],
            ),
            "That is what comes out when the tokens move to make room on the left, but the mask "
            "does not.",
        ),
        Mistake(
            lambda lists, pad_id, side: _padded(lists, pad_id, "left"),
            "That is what comes out when you pad on the left, whatever `side` says.",
        ),
        Mistake(
            lambda lists, pad, side: _padded(lists, pad, "left" if side == "right" else "right"),
            "That is what comes out when the sides are swapped. `side` says where the padding "
            "goes, not the text.",
        ),
        Mistake(
            lambda *given: (_padded(*given)[0], _padded(*given)[1] * 0 + 1),
            "That is what comes out when your mask is all ones. Do you measure a list's length "
            "after you have padded it?",
        ),
        Mistake(
            _flipped_for_the_left,
            "That is what comes out when the rows are flipped to pad on the left, which also "
            "reverses the text.",
        ),
    ),
    hints=(
        "Start from `torch.full((B, L), pad_id)` and a mask of zeros, and fill in each row.",
        "A row of n tokens takes the columns `:n` if padded on the right, and `L - n:` otherwise.",
    ),
    praise="The lecture's chat model pads with the token that ends a turn, so this mistake can "
    "really happen.",
)

SECOND_SOFTMAX_FORECAST = choice(
    name="second_softmax_forecast",
    title="Predict: softmax, twice",
    answer="c",
    explanations={
        "a": "Softmax does not leave probabilities as they are. Try it on 1 and 0.",
        "b": "Its inputs now differ by at most 1, which is a small gap between logits.",
        "c": "The softmax of 1 and 0 is e / (e + 1), or 73%. The order survives, so accuracy and "
        "AUROC give no warning.",
        "d": "Softmax keeps the order of the classes, so every prediction stays the same.",
    },
    hints=(
        "The most confident possible first softmax gives 1 and 0. Treat those as logits.",
        "With two classes, softmax is the sigmoid of the difference.",
    ),
)


def _vote_inputs(rng: np.random.Generator) -> Cases:
    import torch

    yield torch.tensor([[0.0, 2.0]]), torch.tensor([[1, 3]])
    yield torch.tensor([[0.0, 2.0], [1.0, 0.0]]), torch.tensor([[10, 30], [2, 0]])
    yield torch.tensor([[0.0, 200.0]]), torch.tensor([[1, 9]])
    yield 3 * normal(rng, 20, 3), torch.tensor(rng.integers(1, 15, (20, 3)))


def _rater_nll(logits: Tensor, votes: Tensor) -> Tensor:
    shares = votes / votes.sum(dim=1, keepdim=True)
    return -(shares * logits.log_softmax(dim=1)).sum(dim=1).mean()


def _nll_of_shares(log_probs: Tensor, votes: Tensor) -> Tensor:
    return -(votes / votes.sum(dim=1, keepdim=True) * log_probs).sum(dim=1).mean()


def _with_floor(logits: Tensor, votes: Tensor, floor: float) -> Tensor:
    return _nll_of_shares((logits.softmax(dim=1) + floor).log(), votes)


RATER_NLL = Task(
    name="rater_nll",
    title="The NLL with labels from several raters",
    points=1,
    inputs=_vote_inputs,
    reference=_rater_nll,
    mistakes=(
        Mistake(
            lambda z, v: -z.log_softmax(dim=1).gather(1, v.argmax(dim=1, keepdim=True)).mean(),
            "That is the NLL of each sentence's majority label. The other raters count too.",
        ),
        Mistake(
            lambda z, votes: _rater_nll(z, votes == votes.max(dim=1, keepdim=True).values),
            "That is what comes out when you score against the majority alone, which throws the "
            "disagreement away.",
        ),
        Mistake(
            lambda z, votes: -(votes * z.log_softmax(dim=1)).sum() / votes.sum(),
            "That is what comes out when you average over votes, so a sentence with many raters "
            "counts for more. Turn each row of votes into shares first.",
        ),
        Mistake(
            lambda z, votes: -(votes * z.log_softmax(dim=1)).sum(dim=1).mean(),
            "That is what comes out when you weight by the counts of votes. Turn each row into "
            "shares that add up to 1.",
        ),
        Mistake(
            lambda z, votes: _rater_nll(z.softmax(dim=1), votes),
            "That is what comes out when softmax is applied twice. `cross_entropy` and "
            "`log_softmax` take logits.",
        ),
        Mistake(
            lambda z, votes: _nll_of_shares(z.softmax(dim=1).log(), votes),
            "That is what comes out when a tiny probability rounds to 0 before you take its log. "
            "Use `log_softmax`.",
        ),
        Mistake(
            lambda z, votes: _rater_nll(z, votes > 0),
            "That is what comes out when every class with a vote counts equally. A rater is "
            "picked at random, so a class counts by its votes.",
        ),
        Mistake(
            lambda z, votes: _rater_nll(z, votes.float().softmax(dim=1)),
            "That is what comes out when you take a softmax of the votes. They are counts: which "
            "share of the raters chose each class?",
        ),
        Mistake(
            lambda z, v: (
                -(v / v.sum(dim=1, keepdim=True) * z.softmax(dim=1)).sum(dim=1).log().mean()
            ),
            "That is what comes out when you average the raters' probabilities and then take the "
            "log. Each rater's label has an NLL of its own.",
        ),
        Mistake(
            lambda z, v: (
                _rater_nll(z, v)
                + (v / v.sum(dim=1, keepdim=True))
                .xlogy(v / v.sum(dim=1, keepdim=True))
                .sum(dim=1)
                .mean()
            ),
            "That is the KL divergence, which leaves out the raters' own disagreement. The NLL "
            "includes it.",
        ),
        *(
            Mistake(
                partial(_with_floor, floor=floor),
                f"That is what comes out when a floor of {floor:g} limits what a confident "
                "mistake costs. Can you get the logs straight from the logits?",
            )
            for floor in (1e-8, 1e-9, 1e-12)
        ),
    ),
    hints=(
        "Each class's log-probability counts in proportion to its share of the row's votes.",
        "`torch.nn.functional.cross_entropy` takes logits, and accepts shares in place of labels.",
    ),
    praise="This is lowest when the model's probabilities are the raters' shares.",
    tolerance=1e-4,
)


def _sentiment_inputs(rng: np.random.Generator) -> Cases:
    for lengths, temperature in [([3, 1], 2.0), ([2, 6, 4, 1], 3.5)]:
        classifier = text_model(rng, writes_text=False).train()
        yield classifier, *_batch(rng, lengths, "right"), temperature


def _sentiment(
    model: Module, input_ids: Tensor, attention_mask: Tensor, temperature: float
) -> Tensor:
    logits = model.eval()(input_ids, attention_mask).logits
    return (logits / temperature).softmax(dim=1)


def _buggy_sentiment(
    model: Module, input_ids: Tensor, mask: Tensor, temperature: float, bugs: tuple[str, ...]
) -> Tensor:
    outputs = model.train("mode" in bugs)(input_ids, None if "mask" in bugs else mask).logits
    if "divides" in bugs:
        return outputs.softmax(dim=1) / temperature
    temperature = 1 if "no temperature" in bugs else temperature
    return ((outputs.softmax(dim=1) if "softmax" in bugs else outputs) / temperature).softmax(dim=1)


BUGS = {
    "mode": "The model is still in training mode, so its dropout is on.",
    "mask": "The model is not told which tokens are padding, so it reads them as text.",
    "softmax": "Softmax is applied twice: the temperature must divide logits.",
}
BUGS_LEFT = [("mode", "mask"), ("mode", "softmax"), ("mask", "softmax"), *((bug,) for bug in BUGS)]
WRONG_CURES = {
    "divides": "The temperature divides probabilities, which then no longer sum to 1.",
    "no temperature": "The temperature is not applied.",
}


def _bugs_named(bugs: Iterable[str]) -> str:
    return f"That is what comes out when not everything is fixed yet. {' '.join(bugs)}"


REPAIRED_SENTIMENT = Task(
    name="repaired_sentiment",
    title="Bug hunt in a serving function",
    points=2,
    inputs=_sentiment_inputs,
    reference=_sentiment,
    mistakes=(
        Mistake(
            partial(_buggy_sentiment, bugs=tuple(BUGS)),
            "That is what comes out when all three bugs are still there. Think about the model's "
            "mode, about what it is given, and about what the temperature divides.",
        ),
        *(
            Mistake(partial(_buggy_sentiment, bugs=left), _bugs_named(BUGS[bug] for bug in left))
            for left in BUGS_LEFT
        ),
        *(
            Mistake(
                partial(_buggy_sentiment, bugs=(*left, cure)),
                _bugs_named([*(BUGS[bug] for bug in left), why]),
            )
            for cure, why in WRONG_CURES.items()
            for left in [(), ("mode",), ("mask",), ("mode", "mask")]
        ),
    ),
    hints=(
        "`torch.no_grad()` saves memory, and switches nothing off. One argument is never used.",
        "Call `model.eval()`, pass `attention_mask`, and take one softmax, of `logits / T`.",
    ),
    praise="None of the three raises an error, and each changes the probabilities.",
    tolerance=1e-4,
)


def _verdict_inputs(rng: np.random.Generator) -> Cases:
    import torch

    for lengths, side, spellings in [
        ([2], "left", 1),
        ([2], "left", 2),
        ([2, 4], "right", 2),
        ([3, 1, 5], "left", 2),
    ]:
        class_tokens = torch.tensor(rng.permutation(VOCABULARY)[: 3 * spellings].reshape(3, -1))
        yield text_model(rng, writes_text=True), *_batch(rng, lengths, side), class_tokens


def _verdicts(
    model: Module, input_ids: Tensor, attention_mask: Tensor, class_tokens: Tensor
) -> Tensor:
    last = attention_mask.cumsum(dim=1).argmax(dim=1)  # of tied places, argmax gives the first
    logits = model(input_ids, attention_mask).logits[range(len(last)), last]
    return logits[:, class_tokens].logsumexp(dim=2).softmax(dim=1)


def _other_verdicts(
    model: Module, input_ids: Tensor, mask: Tensor, class_tokens: Tensor, slip: str
) -> Tensor:
    places = {
        "last column": -1,
        "counts tokens": mask.sum(dim=1) - 1,
        "first token": mask.argmax(dim=1),
    }
    last = places.get(slip, mask.cumsum(dim=1).argmax(dim=1))
    logits = model(input_ids, None if slip == "no mask" else mask).logits[range(len(mask)), last]
    spellings = logits[:, class_tokens]
    class_logits = {
        "adds logits": spellings.sum(dim=2),
        "averages logits": spellings.mean(dim=2),
        "best spelling": spellings.amax(dim=2),
        "first spelling": spellings[:, :, 0],
    }
    if slip in class_logits:
        return class_logits[slip].softmax(dim=1)
    if slip == "softmax by spelling":
        return spellings.softmax(dim=1).mean(dim=2)
    mass = logits.softmax(dim=1)[:, class_tokens].sum(dim=2)
    if slip == "softmax twice":
        return mass.softmax(dim=1)
    return mass if slip == "not rescaled" else mass / mass.sum(dim=1, keepdim=True)


VERDICT_SLIPS = {
    "last column": "That is what comes out when you read the last column, which is padding in a "
    "row that is padded on the right. Find each row's last real token.",
    "counts tokens": "That is what comes out when `mask.sum() - 1` is taken for the last real "
    "token. That holds only if the padding is on the right.",
    "no mask": "That is what comes out when the model is not given the mask, so that it reads the "
    "padding as text.",
    "adds logits": "That is what comes out when you add the spellings' logits, which multiplies "
    "their probabilities. They are alternatives, so add the probabilities.",
    "softmax twice": "That is what comes out when you take a softmax of probabilities. Divide them "
    "by their sum instead.",
    "not rescaled": "That is what comes out when the rows are not rescaled. Some probability goes "
    "to other tokens, so they add up to less than 1.",
    "first token": "That is what comes out when you read the first real token: of a mask's many "
    "ones, `argmax` finds the first. Which position has seen the whole prompt?",
    "averages logits": "That is what comes out when you average the spellings' logits, so a rare "
    "spelling lowers its class. Should another way to say it not make a class likelier?",
    "best spelling": "That is what comes out when each class gets only its likeliest spelling. The "
    "others mean it too.",
    "first spelling": "That is what comes out when each class gets only its first spelling. The "
    "others mean it too.",
    "softmax by spelling": "That is what comes out when you take a softmax for each spelling and "
    "average the results, so a rare spelling counts as much as a common one. Add up each class "
    "first.",
}

VERDICT_PROBS = Task(
    name="verdict_probs",
    title="Use a chat model as a classifier",
    points=2,
    inputs=_verdict_inputs,
    reference=_verdicts,
    mistakes=tuple(
        Mistake(partial(_other_verdicts, slip=slip), why) for slip, why in VERDICT_SLIPS.items()
    ),
    hints=(
        "The last real token is at the largest position where the mask is 1.",
        "`(mask * torch.arange(L)).argmax(dim=1)` finds it. With `probs` of shape (B, V), "
        "`probs[:, class_tokens]` has shape (B, K, S).",
    ),
    praise="Keep the sum that you divided by: where it is small, the model meant something else. "
    "With padding on the left, a model such as GPT-2 also needs `position_ids` that count only the "
    "real tokens. The small model of this check works them out for itself.",
    tolerance=1e-4,
)


def _answer_inputs(rng: np.random.Generator) -> Cases:
    import torch

    for lengths, prompt_lengths in [
        ([3], [2]),
        ([4], [2]),
        ([3, 5], [1, 2]),
        ([7, 4, 6], [3, 3, 1]),
    ]:
        model = text_model(rng, writes_text=True)
        yield model, *_batch(rng, lengths, "right"), torch.tensor(prompt_lengths)


def _answer_logprobs(
    model: Module, input_ids: Tensor, attention_mask: Tensor, prompt_lengths: Tensor
) -> Tensor:
    import torch

    log_probs = model(input_ids, attention_mask).logits.log_softmax(dim=2)
    of_next = log_probs[:, :-1].gather(2, input_ids[:, 1:, None]).squeeze(2)
    is_answer = attention_mask * (torch.arange(attention_mask.shape[1]) >= prompt_lengths[:, None])
    return (of_next * is_answer[:, 1:]).sum(dim=1)


def _other_logprobs(
    model: Module, input_ids: Tensor, mask: Tensor, prompt_lengths: Tensor, slip: str
) -> list[Tensor]:
    logits = model(input_ids, mask).logits
    others = {
        "logits": logits,
        "adds probabilities": logits.softmax(dim=2),
        "over positions": logits.log_softmax(dim=1),
    }
    scores = others.get(slip, logits.log_softmax(dim=2))
    totals = []
    for row, tokens in enumerate(input_ids):
        first, end = int(prompt_lengths[row]), int(mask[row].sum())
        starts = {"prompt": 1, "late": first + 1, "early": max(first - 1, 1)}
        ends = {
            "padding": len(tokens),
            "one pad": min(end + 1, len(tokens)),
            "short": end - 1,
            "one token": first + 1,
        }
        places = np.arange(starts.get(slip, first), ends.get(slip, end))
        before = places if slip == "unshifted" else places - 1
        chosen = scores[row, before].argmax(dim=1) if slip == "top token" else tokens[places]
        totals.append(scores[row, before, chosen].sum() / (len(places) if slip == "mean" else 1))
    return totals


ANSWER_SLIPS = {
    "unshifted": "That is what comes out when you score each token by the logits at its own "
    "position, which have already seen it. The logits at position t are about token t + 1.",
    "prompt": "That is what comes out when you count the prompt's tokens too. Only the answer is "
    "being scored.",
    "late": "That is what comes out when the answer's first token is missing. The prompt's last "
    "position predicts it.",
    "padding": "That is what comes out when you count the padding after the answer, so a score "
    "depends on its batch.",
    "logits": "That is what comes out when you add up logits. Take `log_softmax` over the "
    "vocabulary first.",
    "one pad": "That is what comes out when you count the first padding token. After the shift, "
    "does your mask belong to the tokens that predict, or to those that are predicted?",
    "early": "That is what comes out when you count the prompt's last token too. Which is the "
    "answer's first?",
    "short": "That is what comes out when the answer's last token is missing. It needs no "
    "successor to be scored.",
    "one token": "That is what comes out when you score the answer's first token alone. The rest "
    "have to follow too.",
    "mean": "That is the mean for one token. The whole answer needs every one of its tokens.",
    "top token": "That is what comes out when you score the token that the model likes best. Score "
    "the one that is there.",
    "adds probabilities": "That is what comes out when you add the tokens' probabilities. It is "
    "their logs that add.",
    "over positions": "That is what comes out when your softmax runs over the positions. Which "
    "axis holds the vocabulary?",
}

ANSWER_LOGPROBS = Task(
    name="answer_logprobs",
    title="Answers of several tokens",
    points=3,
    inputs=_answer_inputs,
    reference=_answer_logprobs,
    mistakes=tuple(
        Mistake(partial(_other_logprobs, slip=slip), why) for slip, why in ANSWER_SLIPS.items()
    ),
    hints=(
        "Try a loop over rows. Token t's score is at `[row, t - 1, input_ids[row, t]]`.",
        "For each row, t runs from `prompt_lengths[row]` up to the number of real tokens.",
    ),
    praise="One pass scores a whole answer, so a label need not be a single token.",
    tolerance=1e-4,
)

ASSIGNMENT = Assignment(
    name="16_pretrained_models",
    title="Pretrained models",
    needs=("torch",),
    tasks=(
        PADDED_BATCH,
        SECOND_SOFTMAX_FORECAST,
        RATER_NLL,
        REPAIRED_SENTIMENT,
        VERDICT_PROBS,
        ANSWER_LOGPROBS,
    ),
    written=(
        Written(
            name="ticket_plan_review",
            title="Review a plan for support tickets",
            rubric=(
                "Says that the benchmark is another domain and may overlap the training data, so "
                "neither its accuracy nor its temperature carries over.",
                "Says that many tickets are neither positive nor negative, and that a two-class "
                "model can be confident on those.",
                "Proposes labelling a random sample of real tickets, neutral ones included, to "
                "fit a calibrator or threshold, and checking it on other tickets.",
            ),
        ),
    ),
)

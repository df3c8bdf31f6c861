"""The tasks of lecture 12."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from scipy.special import entr, softmax

from uqcourse import language
from uqcourse._internal.checks import Bools, Floats, Ints
from uqcourse.tasks import Assignment, Cases, Mistake, Task, Written, choice


def _padded_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([[0.5, 0.5, 0.9], [0.8, 0.5, 0.1]]), np.array([3, 2])
    yield rng.uniform(0.05, 1, (6, 8)), rng.integers(1, 9, 6)
    yield rng.uniform(0.05, 0.6, (3, 1500)), rng.integers(1000, 1501, 3)


def _logprobs(token_probs: Floats, lengths: Ints) -> Floats:
    return np.array([np.log(row[:n]).sum() for row, n in zip(token_probs, lengths, strict=True)])


def _log_of_product(token_probs: Floats, lengths: Ints) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log([row[:n].prod() for row, n in zip(token_probs, lengths, strict=True)])


PADDED_LOGPROBS = Task(
    name="padded_logprobs",
    title="Answers of different lengths",
    points=1,
    inputs=_padded_inputs,
    reference=_logprobs,
    mistakes=(
        Mistake(
            lambda p, lengths: np.log(p).sum(axis=1),
            "That is what comes out when you count the padding. Only the first `lengths[i]` "
            "entries of row i are tokens.",
        ),
        Mistake(
            _log_of_product,
            "That is what comes out when the product of many probabilities rounds to 0 before you "
            "take its log. Take the logs first, and add them.",
        ),
        Mistake(
            lambda p, lengths: _logprobs(p, lengths) / lengths,
            "That is the mean for one token. The whole answer's log-probability is the sum.",
        ),
        Mistake(
            lambda p, lengths: _logprobs(p, lengths + 1),
            "That is what comes out when you keep one entry too many. A row of length n ends at "
            "index n - 1.",
        ),
        Mistake(
            lambda p, lengths: np.exp(_logprobs(p, lengths)),
            "Those are the probabilities. Return their natural logs.",
        ),
        Mistake(
            lambda p, n: np.log([row[:end].sum() for row, end in zip(p, n, strict=True)]),
            "That is what comes out when you add the tokens' probabilities. All of the tokens "
            "have to happen, so what becomes of their probabilities?",
        ),
        Mistake(
            lambda p, lengths: np.log(p[np.arange(len(p)), lengths - 1]),
            "That is the last token alone. Each probability is given the tokens before it, and "
            "does not include them.",
        ),
    ),
    hints=(
        "The log of a product is the sum of the logs.",
        "`np.arange(token_probs.shape[1]) < lengths[:, None]` is True at the real tokens.",
    ),
    praise="A page of text has a probability too small for a float, so everyone works in logs.",
)

COLD_SAMPLES = choice(
    name="cold_samples_forecast",
    title="Predict: sampling at a lower temperature",
    answer="a",
    explanations={
        "a": "Every sample becomes the greedy answer, right or wrong, so all the scores tie at 1. "
        "The variety that was removed was the signal.",
        "b": "Temperature keeps the top token at each step, so the greedy answers stay. But "
        "agreement comes from the samples. What happens to those?",
        "c": "A high temperature scatters the samples. A low one favours the top token.",
        "d": "The samples do become more consistent, but so do those of wrong answers. "
        "What is the agreement of a greedy answer that was a guess?",
    },
    hints=(
        "As T approaches 0, what does softmax give to the largest logit?",
        "If every answer has the same score, how often does a right one outscore a wrong one?",
    ),
)


def _nucleus_inputs(rng: np.random.Generator) -> Cases:
    yield np.array([0.1, 0.5, 0.15, 0.25]), 0.7
    yield np.array([0.03, 0.95, 0.02]), 0.9
    yield np.array([0.2, 0.3, 0.5]), 0.9
    yield np.array([4, 8, 3, 1]) / 16, 0.75  # reached exactly, with no rounding error
    for size in (12, 200):
        yield softmax(rng.normal(0, 1.5, size)), float(rng.uniform(0.6, 0.95))


def _cut(probs: Floats, mass: float, extra: int = 1) -> Floats:
    order = np.argsort(-probs)
    kept = order[: max(np.sum(np.cumsum(probs[order]) < mass) + extra, 1)]
    return np.where(np.isin(np.arange(len(probs)), kept), probs, 0)


def _nucleus(probs: Floats, mass: float) -> Floats:
    kept = _cut(probs, mass)
    return kept / kept.sum()


def _short_nucleus(probs: Floats, mass: float, may_be_empty: bool = False) -> Floats:
    if may_be_empty and probs.max() > mass:
        return np.full(len(probs), np.nan)
    kept = _cut(probs, mass, extra=0)
    return kept / kept.sum()


NUCLEUS_PROBS = Task(
    name="nucleus_probs",
    title="Top-p sampling",
    points=2,
    inputs=_nucleus_inputs,
    reference=_nucleus,
    mistakes=(
        Mistake(
            _cut,
            "That is what comes out when the tokens that are kept are not rescaled to sum to 1.",
        ),
        Mistake(
            _short_nucleus,
            "That is what comes out when you stop one token early. The token that takes the total "
            "past `mass` is kept too.",
        ),
        Mistake(
            partial(_short_nucleus, may_be_empty=True),
            "That is what comes out when you drop the token that takes the total past `mass`, so "
            "a very likely token leaves nothing at all. Keep a token if the total before it is "
            "below `mass`.",
        ),
        Mistake(
            lambda probs, mass: _nucleus(probs, mass + 1e-12),
            "That is what comes out when the total has to exceed `mass`. Reaching it is enough.",
        ),
        Mistake(
            lambda probs, mass: np.sort(_nucleus(probs, mass))[::-1],
            "These are the right values, in sorted order. Put each back at its own token's place.",
        ),
        Mistake(
            lambda probs, mass: _cut(probs, mass) / mass,
            "That is what comes out when you divide by `mass`, but the tokens that are kept "
            "usually hold more than that.",
        ),
        Mistake(
            lambda probs, mass: np.sort(_cut(probs, mass))[::-1] / mass,
            "That is what comes out when the values stay sorted and are divided by `mass`. Do the "
            "kept tokens hold exactly `mass`?",
        ),
        Mistake(
            lambda probs, mass: softmax(np.where(_cut(probs, mass) > 0, probs, -np.inf)),
            "That is what comes out when a softmax rescales the kept probabilities, which changes "
            "their ratios. Rescale them more simply.",
        ),
        Mistake(
            lambda probs, mass: _nucleus(probs, mass)[_cut(probs, mass) > 0],
            "That is what comes out when you leave out the tokens that were cut. Keep their "
            "places, with probability 0.",
        ),
    ),
    hints=(
        "Sort from likeliest to least likely, and look at the running total.",
        "With `order = np.argsort(-probs)`, the total before each token is "
        "`np.cumsum(probs[order]) - probs[order]`. Drop those where it has reached `mass`.",
    ),
    praise="A token at 95% became certain. Samples cut in this way agree more than the model does.",
)


def _meaning_inputs(rng: np.random.Generator) -> Cases:
    yield np.log([0.3, 0.1, 0.4]), np.array([0, 0, 1])
    yield np.log([0.2, 0.1]), np.array([0, 0])
    for n_groups in (3, 6):
        groups = rng.permutation(np.r_[np.arange(n_groups), rng.integers(n_groups, size=4)])
        yield np.log(0.7 * rng.dirichlet(np.full(len(groups), 2.0))), groups


def _entropy_of_shares(weights: Floats) -> float:
    return float(entr(weights / weights.sum()).sum())


def _weighted_entropy(logprobs: Floats, groups: Ints) -> float:
    return _entropy_of_shares(np.bincount(groups, np.exp(logprobs)).astype(float))


REPAIRED_MEANING_ENTROPY = Task(
    name="repaired_meaning_entropy",
    title="Bug hunt in a weighted entropy",
    points=2,
    inputs=_meaning_inputs,
    reference=_weighted_entropy,
    mistakes=(
        Mistake(
            lambda logprobs, groups: entr(np.exp(np.bincount(groups, logprobs))).sum(),
            "That is what comes out when both bugs are still there. A second spelling makes its "
            "meaning less probable instead of more, and the meanings' probabilities do not sum to "
            "1.",
        ),
        Mistake(
            lambda logprobs, groups: _entropy_of_shares(np.exp(np.bincount(groups, logprobs))),
            "That is what comes out when you add the spellings' logs, which multiplies their "
            "probabilities. Spellings are alternatives, so their probabilities add.",
        ),
        Mistake(
            lambda logprobs, groups: entr(np.bincount(groups, np.exp(logprobs))).sum(),
            "That is what comes out when the meanings are not rescaled. The answers that were "
            "seen hold only part of the probability. Rescale the meanings to sum to 1, or a "
            "single meaning gets an entropy above 0.",
        ),
        Mistake(
            lambda logprobs, groups: language.sample_entropy(groups),
            "That is what comes out when you count the answers in each group. Here each counts by "
            "its probability.",
        ),
        Mistake(
            lambda logprobs, groups: _entropy_of_shares(np.exp(logprobs)),
            "That is the entropy of the spellings. Put those with one meaning together first.",
        ),
        Mistake(
            lambda lp, g: _entropy_of_shares(np.bincount(g, np.exp(lp)) / np.bincount(g)),
            "That is what comes out when you average the probabilities within a meaning. Should a "
            "second spelling not make it likelier?",
        ),
        Mistake(
            lambda lp, g: _entropy_of_shares(np.exp([lp[g == k].max() for k in np.unique(g)])),
            "That is what comes out when each meaning gets only its likeliest spelling. The other "
            "spellings count too.",
        ),
    ),
    hints=(
        "Try two spellings of one meaning, at 0.2 and 0.1. What should the entropy be?",
        "Leave log space before you add within a group, and divide the groups by their total.",
    ),
    praise="Tokens in a row multiply. Different ways to say one thing add.",
)


def _entailment_inputs(rng: np.random.Generator) -> Cases:
    yield (np.array([[1, 1, 1], [0, 1, 0], [1, 1, 1]], bool),)
    yield (np.array([[1, 0, 0], [1, 1, 1], [1, 1, 1]], bool),)
    yield (np.array([[1, 1, 0], [1, 1, 1], [0, 1, 1]], bool),)
    yield (np.array([[1, 0, 1], [0, 1, 1], [1, 1, 1]], bool),)
    for size in (6, 10, 14):
        truth = rng.integers(4, size=size)
        judged = (truth[:, None] == truth) ^ (rng.random((size, size)) < 0.15)
        yield (judged | np.eye(size, dtype=bool),)


def _grouped(same: Bools, compared: int | None = 1, chosen: int = 0) -> Ints:
    """Each answer meets the first `compared` members of each group, and joins match `chosen`."""
    members: list[list[int]] = []
    groups = np.zeros(len(same), np.intp)
    for answer in range(len(same)):
        fits = [g for g, rows in enumerate(members) if same[answer, rows[:compared]].any()]
        if not fits:
            fits = [len(members)]
            members.append([])
        groups[answer] = fits[chosen]
        members[fits[chosen]].append(answer)
    return groups


def _entailment_groups(implies: Bools) -> Ints:
    return _grouped(implies & implies.T)


def _numbered_by_first_member(implies: Bools) -> Ints:
    groups = _entailment_groups(implies)
    return np.unique(groups, return_index=True)[1][groups]


ENTAILMENT_GROUPS = Task(
    name="entailment_groups",
    title="Group answers by their meaning",
    points=2,
    inputs=_entailment_inputs,
    reference=_entailment_groups,
    mistakes=(
        Mistake(
            lambda implies: _grouped(implies | implies.T),
            'That is what comes out when either direction is enough for a match. "Paris" implies '
            '"somewhere in France", but they do not mean the same. Ask for both.',
        ),
        Mistake(
            _grouped,
            "That is what comes out when you ask only if the new answer implies the first "
            "member. Ask both ways.",
        ),
        Mistake(
            lambda implies: _grouped(implies.T),
            "That is what comes out when you ask only if the first member implies the new answer. "
            "Ask both ways.",
        ),
        Mistake(
            lambda implies: _grouped(implies & implies.T, compared=None),
            "That is what comes out when a match with any member is enough, so that a chain of "
            "near matches can join different meanings. Compare with each group's first member "
            "only.",
        ),
        Mistake(
            lambda implies: _grouped(implies & implies.T, chosen=-1),
            "That is what comes out when an answer that fits several groups lands in the last. "
            "Stop at the first that fits.",
        ),
        Mistake(
            _numbered_by_first_member,
            "That is what comes out when each group has the row number of its first member. "
            "Number them 0, 1, 2, as they appear.",
        ),
        Mistake(
            lambda implies: (implies & implies.T).argmax(axis=1),
            "That is what comes out when you give each answer the row number of its first match, "
            "which may not have started a group. Keep a list of those that did.",
        ),
    ),
    hints=(
        "`implies & implies.T` says which pairs mean the same.",
        "Keep a list of each group's first member. An answer that matches none is added to it.",
    ),
    praise="A fallible judge can say A = B and B = C but not A = C, so order matters.",
)


@cache
def _stored_answers() -> tuple[Floats, Bools, Bools]:
    asked = language.questions()
    probability = np.exp([q.greedy.logprob for q in asked])
    return (
        probability,
        np.array([q.correct for q in asked]),
        ~np.array([q.answerable for q in asked]),
    )


def _traffic_inputs(rng: np.random.Generator) -> Cases:
    score = np.array([0.9, 0.8, 0.5, 0.2, 0.7, 0.1])
    correct, invented = np.array([[1, 0, 1, 0, 0, 0], [0, 0, 0, 0, 1, 1]], bool)
    yield score, correct, invented, 0.4, 0.5
    yield score, correct, invented, 0.5, 0.2
    for share in (0.0, float(rng.uniform(0.3, 0.9))):
        yield *(part.copy() for part in _stored_answers()), float(rng.uniform(0.2, 0.6)), share


def _weighted_risk(answered: Bools, correct: Bools, invented: Bools, share: float) -> float:
    weights = np.where(invented, share / invented.sum(), (1 - share) / np.sum(~invented))
    return float(np.average(~correct[answered], weights=weights[answered]))


def _traffic_risk(
    score: Floats, correct: Bools, invented: Bools, tau: float, share: float
) -> float:
    return _weighted_risk(score >= tau, correct, invented, share)


def _mixed_risks(score: Floats, correct: Bools, invented: Bools, tau: float, share: float) -> float:
    return float((1 - share) * np.mean(~correct[~invented & (score >= tau)]) + share)


def _per_question(
    score: Floats, correct: Bools, invented: Bools, tau: float, share: float
) -> float:
    errors = (score >= tau) & ~correct
    return float((1 - share) * errors[~invented].mean() + share * errors[invented].mean())


def _per_row(score: Floats, correct: Bools, invented: Bools, tau: float, share: float) -> float:
    answered, weights = score >= tau, np.where(invented, share, 1 - share)
    return float(np.average(~correct[answered], weights=weights[answered]))


RISK_UNDER_TRAFFIC = Task(
    name="risk_under_traffic",
    title="When users ask about things that do not exist",
    points=2,
    inputs=_traffic_inputs,
    reference=_traffic_risk,
    mistakes=(
        Mistake(
            _mixed_risks,
            "That is what comes out when you mix the two groups' risks by their shares of the "
            "questions. Risk is among the answers, and the threshold lets through less of one "
            "group than of the other.",
        ),
        Mistake(
            _per_row,
            "That is what comes out when each invented question has the weight `share`. `share` "
            "is the weight of all the invented questions together, not of each one. Take means "
            "within the two groups, so that their stored sizes drop out.",
        ),
        Mistake(_per_question, "That is errors for each question asked. Divide by the coverage."),
        Mistake(
            lambda score, correct, invented, tau, share: np.mean(~correct[score >= tau]),
            "That is the risk for the mix that happens to be in the arrays. Use `share`.",
        ),
        Mistake(
            lambda score, o, invented, tau, share: _weighted_risk(score > tau, o, invented, share),
            "That is what comes out when a score has to exceed `tau`. A score of exactly `tau` is "
            "answered too.",
        ),
        Mistake(
            lambda s, o, invented, tau, share: (
                _per_question(s, o, invented, tau, share) / np.mean(s >= tau)
            ),
            "That is what comes out when your errors are for the new mix, but your coverage is "
            "for the stored one. Both change.",
        ),
        Mistake(
            lambda s, o, invented, tau, share: _weighted_risk(s > -np.inf, o, invented, share),
            "That is the risk if every question is answered. Where does `tau` come in?",
        ),
    ),
    hints=(
        "Imagine 1,000 questions in the new mix. How many are answered? How many wrongly?",
        "Any rate in the new mix is `(1 - share)` times its mean on real questions plus "
        "`share` times its mean on invented questions. Do that for errors and for answers, "
        "and then divide.",
    ),
    praise="The model and the threshold stayed the same. Risk also depends on who is asking.",
)


def _chain_inputs(rng: np.random.Generator) -> Cases:
    table = np.array([[0, 0.5, 0.4, 0.1], [0, 0.3, 0.3, 0.4], [0, 0, 0.1, 0.9], [0, 0, 0, 1]])
    yield table, 2
    yield table, 1
    yield table, 5
    for size, max_tokens in [(6, 3), (12, 4), (30, 12), (30, 12)]:
        table = rng.dirichlet(np.full(size, 0.3), size)
        table[:, 0] = 0
        table[: size // 2, -1] *= 1e-3  # few answers may end early, so long paths compete
        table[-1] = np.eye(size)[-1]
        yield table / table.sum(axis=1, keepdims=True), max_tokens


def _over_paths(
    table: Floats, max_tokens: int, combine: Callable[..., Floats], endings: int | slice = -1
) -> float:
    reach = table[0]
    for _ in range(max_tokens - 1):
        reach = combine(reach[:, None] * table, axis=0)
    return float(np.max(reach[endings]))


def _likeliest(table: Floats, max_tokens: int) -> float:
    return _over_paths(table, max_tokens, np.max)


def _greedy(table: Floats, max_tokens: int, unfinished_counts: bool = True) -> float:
    token, probability = 0, 1.0
    for _ in range(max_tokens):
        probability, token = probability * table[token].max(), int(table[token].argmax())
    return probability if unfinished_counts or token == len(table) - 1 else 0.0


LIKELIEST_ANSWER = Task(
    name="likeliest_answer",
    title="Find the most probable answer",
    points=3,
    inputs=_chain_inputs,
    reference=_likeliest,
    mistakes=(
        Mistake(_greedy, "That is the greedy path. A worse first token can lead to a better end."),
        Mistake(
            partial(_greedy, unfinished_counts=False),
            "That is what comes out when you follow only the greedy path. Keep the best path to "
            "every token at each step.",
        ),
        Mistake(
            partial(_over_paths, combine=np.sum),
            "That is what comes out when you add up all the paths, which gives the chance of "
            "finishing in time. Keep only the best path into each token.",
        ),
        Mistake(
            partial(_over_paths, combine=np.max, endings=slice(None)),
            "That is what comes out when a path may stop at any token. Only one that ends in the "
            "line break counts.",
        ),
        Mistake(
            lambda table, max_tokens: _likeliest(table, max_tokens + 1),
            "That is what comes out when you allow one token too many. The line break counts "
            "towards `max_tokens`.",
        ),
        Mistake(
            lambda table, max_tokens: _likeliest(table.T, max_tokens),
            "That is what comes out when no path reaches the end, for example if the table is "
            "read the wrong way round. Is the current token its row, or its column?",
        ),
        Mistake(
            lambda table, max_tokens: _likeliest(table, 1),
            "That is the answer that ends at once. A longer one can be likelier.",
        ),
    ),
    hints=(
        "Of all the paths that reach a token after j steps, only the likeliest can matter later.",
        "Keep that probability for each token in `best`. After one step it is `table[0]`.",
        "One more step is `(best[:, None] * table).max(axis=0)`. The last row of the table lets a "
        "finished answer wait at no cost.",
    ),
    praise="This is the Viterbi algorithm. A real model looks at the whole text so far, so its "
    "paths never merge, and this shortcut is lost.",
)

ASSIGNMENT = Assignment(
    name="12_language_models",
    title="Language models",
    tasks=(
        PADDED_LOGPROBS,
        COLD_SAMPLES,
        NUCLEUS_PROBS,
        REPAIRED_MEANING_ENTROPY,
        ENTAILMENT_GROUPS,
        RISK_UNDER_TRAFFIC,
        LIKELIEST_ANSWER,
    ),
    written=(
        Written(
            name="verified_badge_review",
            title='Review a "verified" badge',
            rubric=(
                "Says that samples come from one model, so agreement shows consistency and a "
                "false belief gets the badge.",
                "Says that long answers seldom match word for word, so they must be compared by "
                "meaning, with a judge whose own errors are checked.",
                "Proposes measuring risk and coverage on held-out, marked questions like the "
                "users' own, including some that have no answer.",
            ),
        ),
    ),
)

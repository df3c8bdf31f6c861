import numpy as np
import pytest
from scipy import stats

import uqcourse as uq
from uqcourse import active

MEMBERS = np.random.default_rng(0).dirichlet(np.ones(4), (5, 30))
X = np.linspace(-1, 1, 101)[:, None] + 0.003
Y = (X[:, 0] > 0).astype(int)


def threshold_at_zero(X, y):
    """Ignores its labels, so that the doubt about a row is known: it falls with |x|."""
    return uq.Network((1, 2), np.array([[-1.0, 1.0, 0.0, 0.0]]))


def run(acquire=active.entropy, X=X, y=Y, train=threshold_at_zero, **plan):
    return active.label_pool(X, y, train, acquire, **{"start": 4, "budget": 15, "batch": 5} | plan)


def nearest_zero_first(without):
    return [row for row in np.argsort(np.abs(X[:, 0])) if row not in without]


def test_entropy_agrees_with_scipy():
    assert active.entropy(MEMBERS) == pytest.approx(stats.entropy(MEMBERS.mean(axis=0), axis=1))


@pytest.mark.parametrize("n_classes", [2, 3, 3000])
def test_margin_compares_the_two_most_probable_of_any_number_of_classes(n_classes):
    members = np.random.default_rng(0).dirichlet(np.ones(n_classes), (2, 20))
    second, first = np.sort(members.mean(axis=0))[:, -2:].T
    np.testing.assert_allclose(1 - active.margin(members), first - second, atol=1e-15)


def test_entropy_takes_rounded_members_whose_mean_no_longer_looks_rounded():
    members = np.random.default_rng(0).dirichlet(np.ones(40), (3, 50)).round(2)
    assert np.abs(members.mean(axis=0).sum(axis=1) - 1).max() > 0.01
    np.testing.assert_allclose(
        active.entropy(members), stats.entropy(members.mean(axis=0), axis=1), rtol=0.05
    )


def test_bald_is_the_mean_divergence_from_the_consensus():
    divergence = [stats.entropy(member, MEMBERS.mean(axis=0), axis=1) for member in MEMBERS]
    assert active.bald(MEMBERS) == pytest.approx(np.mean(divergence, axis=0))


def test_margin_is_taken_after_averaging():
    members = [[[1, 0, 0], [0.1, 0.7, 0.2], [0, 0, 1]], [[0, 1, 0], [0.1, 0.5, 0.4], [0, 0, 1]]]
    assert active.margin(members) == pytest.approx([1, 0.7, 0])


@pytest.mark.parametrize("score", [active.entropy, active.margin, active.bald])
def test_scores_refuse_logits_and_a_missing_member_axis(score):
    with pytest.raises(ValueError, match="softmax"):
        score(np.log(MEMBERS))
    with pytest.raises(ValueError, match="M, N, K"):
        score(MEMBERS[0])


def test_the_best_unlabelled_rows_are_bought_up_to_the_budget():
    history = run()
    assert history.sizes.tolist() == [4, 9, 14, 15]
    assert history.rows[4:].tolist() == nearest_zero_first(history.rows[:4])[:11]


def test_training_sees_only_the_labels_bought():
    seen = []
    history = run(train=lambda X, y: seen.append((X, y)) or threshold_at_zero(X, y))
    for (inputs, labels), size, _ in zip(seen, history.sizes, history.models, strict=True):
        assert np.array_equal(inputs, X[history.rows[:size]])
        assert np.array_equal(labels, Y[history.rows[:size]])


def test_runs_are_paired_by_their_seed():
    start = run(seed=3).rows[:4].tolist()
    assert run(None, seed=3).rows[:4].tolist() == start
    assert run(seed=3, shortlist=20).rows[:4].tolist() == start
    assert run(seed=4).rows[:4].tolist() != start


def test_a_shortlisted_batch_is_any_of_the_best_and_no_other():
    ranks = set()
    for seed in range(40):
        rows = run(budget=9, shortlist=12, seed=seed).rows
        ranks |= {nearest_zero_first(rows[:4]).index(row) for row in rows[4:]}
    assert ranks == set(range(12))


def test_random_choice_is_uniform():
    rows = np.concatenate([run(None, seed=seed).rows[4:] for seed in range(200)])
    assert stats.chisquare(np.bincount(rows, minlength=len(X))).pvalue > 1e-4


@pytest.mark.parametrize("plan", [{"acquire": None}, {}, {"shortlist": 500}, {"start": 101}])
def test_the_whole_pool_can_be_bought(plan):
    assert sorted(run(budget=len(X), **plan).rows) == list(range(len(X)))


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        ({"budget": 102}, "budget"),
        ({"start": 0}, "start"),
        ({"start": 16}, "start"),
        ({"batch": 0}, "batch"),
        ({"shortlist": 4}, "shortlist"),
        ({"y": Y[:-1]}, "Lengths differ"),
        ({"X": X * np.nan}, "NaN"),
        ({"acquire": "bald"}, "must be a function"),
        (
            {"acquire": lambda members: members[0, 1:, 0]},
            "97 rows but .* acquire has 96",
        ),
        ({"acquire": lambda members: members[0, :, 0] * np.nan}, "acquire contains NaN"),
    ],
)
def test_bad_input_names_its_cause(plan, cause):
    with pytest.raises(ValueError, match=cause):
        run(**plan)

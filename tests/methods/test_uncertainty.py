import numpy as np
import pytest
from scipy import stats
from scipy.special import entr

import uqcourse as uq

MEMBERS = np.random.default_rng(0).dirichlet(np.full(4, 0.3), (5, 30))
each_split = pytest.mark.parametrize("split", [uq.decompose, uq.decompose_variance])


def test_entropy_matches_scipy():
    np.testing.assert_allclose(uq.entropy(MEMBERS), stats.entropy(MEMBERS, axis=-1))


def test_epistemic_entropy_is_the_mean_divergence_from_the_ensemble():
    mean, parts = MEMBERS.mean(axis=0), uq.decompose(MEMBERS)
    np.testing.assert_allclose(parts.total, stats.entropy(mean, axis=-1))
    np.testing.assert_allclose(parts.aleatoric, stats.entropy(MEMBERS, axis=-1).mean(axis=0))
    np.testing.assert_allclose(parts.epistemic, stats.entropy(MEMBERS, mean, axis=-1).mean(axis=0))


def test_epistemic_variance_is_the_variance_among_members():
    parts = uq.decompose_variance(MEMBERS)
    np.testing.assert_allclose(parts.epistemic, MEMBERS.var(axis=0).sum(axis=1))
    np.testing.assert_allclose(parts.total, 1 - (MEMBERS.mean(axis=0) ** 2).sum(axis=1))


@each_split
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_agreeing_members_have_no_epistemic_part(split, dtype):
    epistemic = split(MEMBERS[[0, 0, 0]].astype(dtype)).epistemic
    assert ((epistemic >= 0) & (epistemic < 1e-12)).all()


def test_certain_members_that_disagree_have_no_aleatoric_part():
    assert np.ravel(uq.decompose([[[1, 0]], [[0, 1]]])) == pytest.approx([np.log(2), 0, np.log(2)])


@each_split
@pytest.mark.parametrize(("given", "cause"), [(MEMBERS[0], "members, rows"), (-MEMBERS, "softmax")])
def test_refusals(split, given, cause):
    with pytest.raises(ValueError, match=cause):
        split(given)


@pytest.mark.parametrize("n_classes", [2, 10, 5000])
@pytest.mark.parametrize("spread", [0.1, 3, 15])
def test_float32_members_give_each_part_to_a_millionth_of_the_total(n_classes, spread):
    rng = np.random.default_rng(0)
    logits = rng.normal(0, spread, (1, 60, n_classes)) + rng.normal(0, 0.5, (3, 60, n_classes))
    members = uq.softmax(logits).astype(np.float32)
    total = entr(members.mean(axis=0, dtype=float)).sum(axis=1)
    aleatoric = entr(members.astype(float)).sum(axis=2).mean(axis=0)
    exact = np.array([total, aleatoric, total - aleatoric])
    assert (abs(np.array(uq.decompose(members)) - exact) <= 1.5e-6 * total).all()
    assert not uq.decompose(members[[0, 0, 0]]).epistemic.any()

"""What lectures 14 and 15 write from scratch, as it is printed, against independent answers."""

import ast
import runpy

import numpy as np
import pytest
import scipy
from playing import LECTURES, cells_of

import uqcourse as uq

pytestmark = pytest.mark.torch


def defined_in(number):
    """A lecture's imports, functions and classes, without its experiments."""
    (lecture,) = (path for path in LECTURES if path.name.startswith(number))
    code = "\n".join(cell.source for cell in cells_of(lecture) if cell.cell_type == "code")
    kinds = ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef
    statements = [node for node in ast.parse(code).body if isinstance(node, kinds)]
    names = {"device": "cpu", "seed": 0}
    exec(compile(ast.Module(statements, []), lecture.name, "exec"), names)
    return names


@pytest.fixture
def torch():
    import torch

    torch.manual_seed(0)
    return torch


@pytest.mark.parametrize("temperature", [0.4, 3.0])
def test_the_temperature_is_the_packages(torch, temperature):
    logits, labels = uq.datasets.simulated_logits(500, temperature)
    found = defined_in("14")["fit_temperature"](torch.tensor(logits).float(), torch.tensor(labels))
    assert found == pytest.approx(uq.fit_temperature(logits, labels), rel=1e-3)


def test_dropout_passes_differ_and_leave_the_net_as_it_was(torch):
    lecture = defined_in("14")
    net = lecture["make_net"]()
    before = {name: values.clone() for name, values in net.state_dict().items()}
    first, second = lecture["dropout_passes"](net, torch.rand(4, 1, 28, 28), 2)
    assert not torch.allclose(first, second)
    assert not any(layer.training for layer in net.modules())
    assert all(torch.equal(values, before[name]) for name, values in net.state_dict().items())


def test_the_stored_runs_used_the_lectures_net_and_losses(torch):
    lecture = defined_in("14")
    script = runpy.run_path(str(LECTURES[0].parents[1] / "scripts" / "train_recipes.py"))
    assert repr(script["make_net"]()) == repr(lecture["make_net"]())
    net, batch = lecture["make_net"](), (torch.rand(8, 1, 28, 28), torch.arange(8))
    for name in ("plain_loss", "mixup_loss", "focal_loss"):
        losses = []
        for source in (script, lecture):
            torch.manual_seed(1)
            losses.append(source[name](net, *batch).item())
        assert losses[0] == losses[1], name


def test_the_last_layers_hessian_is_autograds(torch):
    features, weights = torch.randn(30, 4).double(), torch.randn(3, 5).double()
    labels = torch.randint(3, (30,))

    def loss(flat):
        layer = flat.reshape(3, 5)
        logits = torch.nn.functional.linear(features, layer[:, :4], layer[:, 4])
        return torch.nn.functional.cross_entropy(logits, labels, reduction="sum")

    exact = torch.autograd.functional.hessian(loss, weights.flatten())
    assert torch.allclose(defined_in("15")["last_layer_hessian"](features, weights), exact)


def test_swag_draws_have_half_the_diagonal_and_half_the_full_covariance(torch):
    snapshots = 1 + torch.randn(6, 3) @ torch.tensor([[1.0, 1, 0], [0, 0.5, -1], [0, 0, 0.5]])
    swag_draw = defined_in("15")["swag_draw"]
    draws = np.array([swag_draw(snapshots).numpy() for _ in range(10_000)])
    full = np.cov(snapshots.numpy().T)
    assert np.cov(draws.T) == pytest.approx(
        (full + np.diag(full.diagonal())) / 2, abs=0.05 * full.max()
    )
    assert draws.mean(axis=0) == pytest.approx(snapshots.mean(dim=0).numpy(), abs=0.05)


def test_the_elbo_of_the_exact_posterior_is_the_log_evidence(torch):
    Phi = np.column_stack([np.linspace(-1, 1, 9), np.ones(9)])  # centred, so nothing correlates
    y = np.random.default_rng(0).normal(size=9)
    lecture = defined_in("15")
    lecture.update(noise=0.5, y_right=torch.tensor(y), prior=lecture["Normal"](0.0, 2.0))
    exact = lecture["bayes"].linear_posterior(Phi, y, 0.5, 2.0)
    q = lecture["Normal"](torch.tensor(exact.mean), torch.tensor(exact.sd))
    evidence = scipy.stats.multivariate_normal(cov=4 * Phi @ Phi.T + 0.25 * np.eye(9))
    found = lecture["elbo"](q, torch.tensor(Phi), 50_000).item()
    assert found == pytest.approx(evidence.logpdf(y), abs=0.02)


def test_for_two_classes_the_probit_formula_is_near_the_mean_over_draws(torch):
    lecture, features = defined_in("15"), torch.randn(20, 2).double()
    # Class 0's logit is held at 0, so that class 1's is the log-odds.
    mean = torch.tensor([0, 0, 0, 1.0, -2.0, 0.5]).double()
    root = torch.block_diag(1e-4 * torch.eye(3), torch.tensor([[2.0, 0, 0], [1, 1, 0], [0, 1, 1]]))
    belief = torch.distributions.MultivariateNormal(mean, scale_tril=root.double())
    drawn = lecture["by_draws"](belief, features, 20_000)
    assert torch.allclose(lecture["by_probit"](belief, features), drawn, atol=0.025)


def test_training_survives_a_last_batch_of_one(torch):
    lecture = defined_in("14")
    examples = torch.rand(65, 1, 28, 28), torch.randint(10, (65,))
    lecture["train_set"] = torch.utils.data.TensorDataset(*examples)
    logits, _ = lecture["collect_logits"](lecture["train"](0, epochs=1), lecture["train_set"])
    assert logits.shape == (65, 10)


def test_dropout_passes_reach_the_attention_dropout_of_bert_in_batches(torch):
    from transformers import BertConfig, BertForSequenceClassification

    class Logits(BertForSequenceClassification):
        def forward(self, tokens):
            batch_sizes.append(len(tokens))
            return super().forward(tokens).logits

    sizes = {"hidden_size": 8, "num_attention_heads": 2, "num_hidden_layers": 1, "vocab_size": 20}
    config = BertConfig(**sizes, intermediate_size=8, hidden_dropout_prob=0, initializer_range=1.0)
    batch_sizes, tokens = [], torch.randint(1, 20, (300, 5))
    first, second = defined_in("14")["dropout_passes"](Logits(config).eval(), tokens, 2)
    assert not torch.allclose(first, second)
    assert max(batch_sizes) < 300


def test_the_calibrated_model_never_trains_and_answers_in_32_bits(torch):
    lecture, images = defined_in("14"), torch.rand(6, 1, 28, 28)
    model = lecture["Calibrated"](lecture["make_net"](), 2.0, 0.5)
    probs, _ = model(images)
    assert torch.allclose(model.train()(images[:1])[0], probs[:1], atol=1e-6)
    with torch.autocast("cpu", dtype=torch.bfloat16):
        assert model(images)[0].dtype == torch.float32

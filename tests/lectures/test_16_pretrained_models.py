"""Lecture 16 loads its models from the hub or a folder, and asks them as the stored run did."""

import hashlib
import os
import runpy
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest
from playing import LECTURES, cells_of, defined_in
from scipy import stats

LECTURE = "16_pretrained_models"  # in this file's name too, which marks its tests as `torch`
ADVICE = "Check the name and your connection, or give a folder"
TEXTS = ["It stopped working within a week, and the shop would not take it back.", "Superb."]


def run_until(words):
    """The lecture's code, up to the cell that holds `words`."""
    (path,) = (path for path in LECTURES if path.stem == LECTURE)
    sources = [cell.source for cell in cells_of(path) if cell.cell_type == "code"]
    last = next(at for at, source in enumerate(sources) if words in source)
    return "\n".join(sources[: last + 1])


@pytest.fixture(scope="module")
def lecture():
    namespace = {}
    exec(run_until("def logits_of("), namespace)
    return namespace


@pytest.fixture(scope="module")
def chat_model(lecture):
    return lecture["load"](lecture["transformers"].AutoModelForCausalLM, lecture["CHAT_MODEL"])


def asking(lecture, tokenizer, model):
    """The lecture's `chat_logits_of`, on this tokenizer and model."""
    names = lecture | {"chat_tokenizer": tokenizer, "chat": model}
    names["prompt_for"] = defined_in(LECTURE, "prompt_for", **names)
    return defined_in(LECTURE, "chat_logits_of", **names)


class Refusing(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_error(403)

    do_GET = do_HEAD


class Serving(BaseHTTPRequestHandler):
    """A hub whose every model is the one in the server's folder."""

    def do_HEAD(self):
        path = self.server.folder / self.path.rpartition("/")[2]
        found = "/resolve/" in self.path and path.is_file()
        content = path.read_bytes() if found else b""
        self.send_response(200 if found else 404)
        self.send_header("X-Repo-Commit", "1" * 40)
        if not found:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())


def load_with_an_empty_cache(handler, folder):
    with HTTPServer(("127.0.0.1", 0), handler) as hub:
        hub.folder = folder
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        settings = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "HF_HOME": str(folder / "cache"),
            "HF_HUB_CACHE": str(folder / "cache"),
            "no_proxy": "127.0.0.1",
        }
        code = run_until("def logits_of(") + "\nprint(logits_of(['Good.']).shape)"
        result = subprocess.run(
            [sys.executable, "-c", code],
            env=os.environ | settings,
            capture_output=True,
            encoding="utf-8",
        )
        hub.shutdown()
    return result


def test_a_failed_download_says_what_to_do(tmp_path):
    result = load_with_an_empty_cache(Refusing, tmp_path)
    assert "OSError: Could not load distilbert/" in result.stderr
    assert ADVICE in result.stderr
    assert result.stderr.count("Traceback") == 1


def test_a_first_download_gives_a_working_model(lecture, tmp_path):
    transformers = lecture["transformers"]
    config = transformers.DistilBertConfig(dim=8, hidden_dim=8, n_heads=2, n_layers=1)
    transformers.DistilBertForSequenceClassification(config).save_pretrained(tmp_path)
    lecture["tokenizer"].save_pretrained(tmp_path)
    result = load_with_an_empty_cache(Serving, tmp_path)
    assert result.stdout.endswith("(1, 2)\n"), result.stderr


def test_a_folder_serves_in_place_of_a_name(lecture, tmp_path):
    kind = lecture["transformers"].AutoModelForSequenceClassification
    for folder in (tmp_path, tmp_path / "missing"):
        with pytest.raises(OSError, match=ADVICE):
            lecture["load"](kind, str(folder))
    lecture["classifier"].save_pretrained(tmp_path)
    lecture["tokenizer"].save_pretrained(tmp_path)
    tokenizer, classifier = lecture["load"](kind, str(tmp_path))
    from_folder = defined_in(
        LECTURE, "logits_of", **lecture | {"tokenizer": tokenizer, "classifier": classifier}
    )
    np.testing.assert_allclose(from_folder(["Good."]), lecture["logits_of"](["Good."]), atol=1e-4)


def test_the_stored_run_batches_to_the_same_outputs_as_the_lecture(lecture, chat_model):
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "run_sentiment_models.py"))
    alone = [lecture["logits_of"]([text])[0] for text in TEXTS]
    np.testing.assert_allclose(script["classify"](TEXTS), alone, atol=1e-3)

    asked = [asking(lecture, *chat_model)([text])[0] for text in TEXTS]
    np.testing.assert_allclose(script["ask"](TEXTS)[0], asked, atol=1e-3)


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_text_gets_the_same_chat_logits_alone_as_in_a_batch(lecture, chat_model, side):
    """GPT-2 has absolute positions, so it also notices padding that is counted as text."""
    tokenizer, transformers = chat_model[0], lecture["transformers"]
    tokenizer.padding_side = side
    config = transformers.GPT2Config(
        vocab_size=len(tokenizer), n_embd=16, n_layer=1, n_head=2, initializer_range=0.5
    )
    lecture["torch"].manual_seed(0)
    model = transformers.GPT2LMHeadModel(config).to(lecture["device"]).eval()
    chat_logits_of = asking(lecture, tokenizer, model)
    alone = [chat_logits_of([text])[0] for text in TEXTS]
    np.testing.assert_allclose(chat_logits_of(TEXTS), alone, atol=1e-3)


def test_the_judged_interval_agrees_with_scipy_and_ignores_a_constant_bias():
    judged_interval, rng = defined_in(LECTURE, "judged_interval", np=np), np.random.default_rng(0)
    f, many = rng.random(200), rng.random(2000)
    y = rng.random(200) < f
    assert judged_interval(y, f, many, 0) == pytest.approx((y.mean(), 1.96 * stats.sem(y)))
    estimate, half = judged_interval(y, f, many)
    assert judged_interval(y, f + 5, many + 5) == pytest.approx((estimate, half))
    best = min(judged_interval(y, f, many, weight)[1] for weight in np.linspace(0, 2, 41))
    assert half == pytest.approx(best, rel=0.005)

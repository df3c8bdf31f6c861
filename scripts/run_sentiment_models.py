"""Store two pretrained models' outputs on sentences that people rated, without the sentences.

Needs the `data` extra, and the source distribution of vaderSentiment, which holds the ratings:

    pip download --no-deps --no-binary vaderSentiment vaderSentiment==3.3.2
    python scripts/run_sentiment_models.py vaderSentiment-3.3.2.tar.gz
"""

import argparse
import json
import tarfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from stored_tables import arrays_of
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer

DATA = Path(__file__).parents[1] / "uqcourse" / "data"
CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
RATINGS_ARCHIVE = "vaderSentiment-3.3.2/additional_resources/hutto_ICWSM_2014.tar.gz"
DOMAINS = {
    "film": "movieReviewSnippets",
    "products": "amazonReviewSnippets",
    "tweets": "tweets",
    "editorials": "nytEditorialSnippets",
}
WORDINGS = ("positive or negative", "negative or positive")
ROWS_PER_DOMAIN, CHAT_ROWS, BATCH_ROWS = 2_000, 600, 16


def read_domain(archive: tarfile.TarFile, domain: str) -> pd.DataFrame:
    def read(kind: str, columns: list[str]) -> pd.DataFrame:
        stream = archive.extractfile(f"hutto_ICWSM_2014/{DOMAINS[domain]}_{kind}.txt")
        lines = stream.read().decode("utf-8-sig").strip().split("\n")
        return pd.DataFrame([line.strip().split("\t") for line in lines], columns=columns)

    texts = read("GroundTruth", ["id", "rating", "text"]).astype({"rating": float})
    table = texts.merge(read("anonDataRatings", ["id", "mean", "sd", "votes"]), on="id")
    table["votes"] = table["votes"].map(json.loads)
    agrees = np.isclose(table["votes"].map(np.mean), table["rating"])
    usable = table[agrees].drop_duplicates("text")
    print(f"{domain}: {len(texts)} sentences, {len(usable)} distinct and consistent", flush=True)
    return usable.sample(ROWS_PER_DOMAIN, random_state=0).assign(domain=domain)


def in_batches(texts: list[str], lengths: list[int], run: Callable) -> NDArray[np.float32]:
    """Texts of like length go together, so that little time is spent on padding."""
    order = np.argsort(lengths, kind="stable")
    batches = np.split(order, range(BATCH_ROWS, len(order), BATCH_ROWS))
    with torch.inference_mode():
        results = torch.cat([run([texts[row] for row in rows]) for rows in batches])
    return results.numpy()[np.argsort(order)]


def classify(texts: list[str]) -> NDArray[np.float32]:
    tokenizer = AutoTokenizer.from_pretrained(CLASSIFIER)
    model = AutoModelForSequenceClassification.from_pretrained(CLASSIFIER).eval()

    def run(batch: list[str]) -> torch.Tensor:
        return model(**tokenizer(batch, padding=True, truncation=True, return_tensors="pt")).logits

    return in_batches(texts, [len(ids) for ids in tokenizer(texts).input_ids], run)


def ask(texts: list[str]) -> NDArray[np.float32]:
    """(wordings, N, 2): the log-probabilities of " negative" and " positive" as the next token."""
    tokenizer = AutoTokenizer.from_pretrained(CHAT_MODEL, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(CHAT_MODEL, dtype=torch.float32).eval()
    (negative,), (positive,) = tokenizer([" negative", " positive"]).input_ids

    def prompt(text: str, wording: str) -> str:
        messages = [
            {"role": "system", "content": "Answer in one word."},
            {"role": "user", "content": f'Is this review {wording}? "{text}"'},
        ]
        chat = tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
        return chat + "This review is"

    def run(batch: list[str]) -> torch.Tensor:
        inputs = tokenizer(batch, padding=True, return_tensors="pt")
        logits = model(**inputs, logits_to_keep=1).logits[:, -1]
        return logits.log_softmax(dim=-1)[:, [negative, positive]]

    prompts = [prompt(text, wording) for wording in WORDINGS for text in texts]
    lengths = [len(ids) for ids in tokenizer(prompts).input_ids]
    return in_batches(prompts, lengths, run).reshape(len(WORDINGS), len(texts), 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    with (
        tarfile.open(parser.parse_args().source) as source,
        tarfile.open(fileobj=source.extractfile(RATINGS_ARCHIVE)) as archive,
    ):
        table = pd.concat([read_domain(archive, domain) for domain in DOMAINS], ignore_index=True)
    is_clear_review = (table["domain"] == "products") & (table["rating"].abs() >= 1)
    chat_rows = np.flatnonzero(is_clear_review)[:CHAT_ROWS]
    logits = classify(table["text"].tolist()).astype(np.float64)
    stored = table[["domain", "id"]].assign(
        rating=table["votes"].map(np.mean),
        negative=[np.sum(np.less(votes, 0)) for votes in table["votes"]],
        neutral=[np.sum(np.equal(votes, 0)) for votes in table["votes"]],
        positive=[np.sum(np.greater(votes, 0)) for votes in table["votes"]],
        logit_negative=logits[:, 0],
        logit_positive=logits[:, 1],
    )
    np.savez_compressed(
        DATA / "sentiment.npz",
        **arrays_of(stored),
        chat_rows=chat_rows,
        chat_logprobs=ask(table["text"][chat_rows].tolist()),
    )


if __name__ == "__main__":
    main()

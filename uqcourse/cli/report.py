"""Audit a model's saved predictions, and write the findings as one HTML page.

FILE is a table with a label column (CSV, TSV, JSON lines or Parquet), an .npz with `logits` or
`probs` and `labels`, or an .npy of predictions followed by one of labels.
"""

import argparse
import json
from dataclasses import fields
from pathlib import Path

from uqcourse.cli._terminal import say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's options."""
    add = parser.add_argument
    add("file", type=Path, metavar="FILE")
    add("labels", nargs="?", type=Path, metavar="LABELS.npy")
    add("--repair", type=Path, metavar="FILE.json", help="also save the repair, to ship")
    add("--out", type=Path, help="the page to write (default: FILE's name + -report.html)")
    add("--json", action="store_true", help="print the figures; a page is written only with --out")
    add("--require-pass", action="store_true", help="exit with 1 unless the model passes, for CI")
    add("--label", metavar="NAME", help="the column of true labels")
    add("--predicted", metavar="NAME", help="the column of predicted labels, beside a confidence")
    kinds = ("probs", "logits", "logprobs", "confidence")
    add("--values", choices=kinds, help="what the predictions are")
    add("--columns", metavar="A,B,...", help="the columns of predictions")
    add("--classes", metavar="A,B,...", help="the label of each of those columns")
    add("--group", metavar="NAME", help="a column of groups to audit one by one")
    add("--cluster", metavar="NAME", help="a column that related examples share, such as a patient")
    add("--weight", metavar="NAME", help="a column of sample weights")
    add("--ignore", metavar="A,B,...", help="columns that do not mean what they seem to")
    add("--lectures", metavar="URL", help="where the page's links to lectures lead")


def run(arguments: argparse.Namespace) -> int:
    """Audit the file, and write what was asked for."""
    from uqcourse.report import audit
    from uqcourse.report.read.roles import Choices

    file = arguments.file
    out = arguments.out or (None if arguments.json else Path(f"{file.stem}-report.html"))
    if out and out.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"--out must name an .html file; got {out}.")
    repair = arguments.repair
    if repair and (repair.suffix.lower() != ".json" or repair.resolve() == file.resolve()):
        raise ValueError(f"--repair must name a .json file other than the input; got {repair}.")
    options = {field.name: getattr(arguments, field.name) for field in fields(Choices)}
    report = audit(file, arguments.labels, lectures=arguments.lectures, **options)
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        report.save(out)
    if repair:
        repair.parent.mkdir(parents=True, exist_ok=True)
        report.repair.save(repair)
    if arguments.json:
        print(json.dumps(report.figures, indent=1))
    else:
        say(" ".join(report.figures["reading"]))
        for line in repr(report).splitlines():
            say(line)
        say(f"Wrote {out} and {repair}" if repair else f"Wrote {out}")
    return int(arguments.require_pass and not report.figures["passes"])

"""Makes a search for a method find its own lecture first, by putting its name in Sphinx's index."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import nbformat
from docutils import nodes
from sphinx import addnodes
from talks import title_of

ROOT = Path(__file__).parents[2]
# Names that readers search for, besides those in the lectures' titles and in the glossary.
OTHER_NAMES = {
    2: ["aleatoric and epistemic", "uncertainty decomposition"],
    3: ["expected calibration error", "reliability diagram", "proper scoring rules"],
    4: ["Platt scaling", "isotonic regression", "vector scaling"],
    5: ["deep ensembles", "Monte Carlo dropout"],
    6: ["abstention", "risk-coverage curve", "selective classification"],
    7: ["Hamiltonian Monte Carlo", "MCMC"],
    8: ["out-of-distribution detection", "OOD detection", "covariate shift", "label shift"],
    10: ["prediction sets", "split conformal"],
    11: ["quantile regression", "prediction intervals"],
    12: ["hallucinations", "LLM", "semantic entropy"],
    13: ["audit", "model card"],
    15: ["Laplace", "variational inference"],
    16: ["Hugging Face", "LLM as a judge"],
    17: ["online conformal prediction", "class imbalance"],
}


@cache
def lectures_by_name() -> dict[str, int]:
    """A name that two lectures share goes to the one that has it in its title."""
    row = re.compile(r"^- \*\*(.+?)\*\* \((\d+)", re.MULTILINE)
    glossary = row.findall((ROOT / "docs/glossary.md").read_text("utf-8"))
    named = [(int(lecture), re.split(r"[,()]", terms)) for terms, lecture in glossary]
    named += OTHER_NAMES.items()
    for path in sorted(ROOT.glob("notebooks/*.ipynb")):
        if title := re.match(r"(\d+)\. ([^:]+)", title_of(nbformat.read(path, 4).cells)):
            named.append((int(title[1]), title[2].split(" and ")))
    return {name.strip().lower(): lecture for lecture, names in named for name in names if name}


def index_lecture(app: Any, doctree: Any) -> None:
    """Points each name at the first heading that holds it, or else at the lecture's title."""
    lecture = re.match(r"notebooks/(?!00)(\d+)", app.env.docname)
    if not lecture:
        return
    sections = list(doctree.findall(nodes.section))
    entries = {}
    for name in (name for name, its in lectures_by_name().items() if its == int(lecture[1])):
        named = (each for each in sections if name in each[0].astext().lower())
        anchor = next(named, sections[0])["ids"][0]
        for spelling in (name, name.replace("-", " ")):
            entries[spelling] = "single", spelling, anchor, "main", None
    doctree.insert(0, addnodes.index(entries=list(entries.values())))

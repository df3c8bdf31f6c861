"""A failed check points at the learner's own line, and looking for it does no harm."""

import runpy
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import numpy as np
import pytest

from uqcourse.tasks import Mistake, Task
from uqcourse.tasks.engine import judging
from uqcourse.tasks.engine.catalogue import load_assignments
from uqcourse.tasks.engine.diagnosis import isolating
from uqcourse.tasks.engine.judging import mark

RIGHT = '''def answer(rows, scale):
    """The mean of each row's sum of squares, times `scale`."""

    # A comment, with a letter outside ASCII: σ
    sums = []
    for row in rows:
        total = 0
        for value in row:
            total += value**2
        sums.append(total)
    return scale * sum(sums) / len(sums)
'''
TASK = Task(
    name="answer",
    title="",
    points=1,
    inputs=lambda rng: ((rng.normal(size=(n, 3)), rng.uniform(1, 3)) for n in (2, 4, 5)),
    reference=lambda rows, scale: scale * np.sum(rows**2) / len(rows),
)
COURSE = {task.name: task for assignment in load_assignments() for task in assignment.tasks}


@pytest.fixture
def check(tmp_path, monkeypatch):
    """Gives the verdict on a cell, and the cell's names. A busy machine has time enough."""
    monkeypatch.setattr(judging, "MAX_DIAGNOSIS_SECONDS", 60)

    def run(source, task=TASK):
        cell = tmp_path / f"cell_{len(list(tmp_path.glob('*.py')))}.py"
        cell.write_text(f"import numpy as np\n{source}", "utf-8")
        function = runpy.run_path(str(cell))[task.name]
        return mark(task, function, 0), function.__globals__

    return run


@pytest.mark.parametrize(
    ("right", "wrong", "line", "slip"),
    [
        ("    return", "        return", 11, "indentation"),
        ("        sums.append", "    sums.append", 10, "indentation"),
        ("total += value**2", "scale = value**2\n            total += scale", 9, "overwrites"),
        ("+=", "=", 9, "`=` replaces"),
        ("**2", " ^ 2", 9, "`^` is not a power"),
        ("**2", " * 2", 9, "operator takes the place of `*`"),
        (" / ", " // ", 11, "rounds down"),
        ("scale *", "SCALE *", 11, "`SCALE` is neither an argument"),
        ("scale *", "1.5 *", 11, "fixed number `1.5`"),
        ("sum(sums)", "min(sums)", 11, "function takes the place of `min`"),
        ("append(total)", "append(value)", 10, "variable takes the place of `value`"),
        ("total = 0", "total = 1", 7, "value takes the place of `1`"),
        (
            "for row in rows:\n        total = 0",
            "total = 0\n    for row in rows:",
            6,
            "starting value at another place",
        ),
    ],
)
def test_the_line_is_shown_and_the_slip_is_named_but_not_the_fix(check, right, wrong, line, slip):
    source = RIGHT.replace(right, wrong)
    verdict, _ = check(f"SCALE = 2.0\n{source}")
    assert (verdict.status, verdict.points(1)) == ("failed", 0)
    said = verdict.mistake.split("\n")
    first, second = said[1:3] if said[0].startswith("Several") else said
    assert slip in first
    assert second == f"    line {line} of `answer`: `{source.splitlines()[line - 1].strip()}`"


def test_a_slip_in_a_helper_is_found_even_among_names_outside_ascii(check):
    helper = "def square(σ, γ):\n    return γ * σ * 2\n"
    verdict, _ = check(helper + RIGHT.replace("value**2", "square(value, 1)"))
    assert "line 2 of `square`" in verdict.mistake


def test_one_slip_that_is_made_twice_is_found(check):
    assert "`v` is neither" in check("v = 1\n" + RIGHT.replace("value**2", "v * v"))[0].mistake


def test_without_fork_the_line_is_found_too(check, monkeypatch):
    monkeypatch.setattr(isolating, "CAN_FORK", False)
    assert "line 9" in check(RIGHT.replace("+=", "="))[0].mistake


def test_an_edit_that_passes_only_this_draw_is_not_offered(check):
    def inputs(rng):
        yield (rng.integers(10**6),)

    (value,) = replace(TASK, inputs=inputs).cases(0)[0]
    task = replace(TASK, inputs=inputs, reference=lambda x: x % 1000)
    verdict, _ = check(f"def answer(x):\n    return 0 * x + {value % 1000 + 1}", task)
    assert "passes if" not in verdict.mistake


def test_a_typo_is_not_given_the_words_of_a_known_mistake_that_fits_its_values(check):
    last = Mistake(lambda rows, scale: scale * np.mean(rows[:, -1] ** 2), "You slice one column.")
    doubled = Mistake(lambda rows, scale: scale * 2 * rows.sum() / len(rows), "Square them.")
    task = replace(TASK, mistakes=(last, doubled))
    assert "slice" not in check(RIGHT.replace("+=", "="), task)[0].mistake
    assert check(RIGHT.replace("**2", " * 2"), task)[0].mistake.startswith("Square them.")


def test_no_line_is_blamed_when_the_source_is_not_what_ran(check):
    swap = 'names = tuple(name.replace("sum", "min") for name in answer.__code__.co_names)'
    verdict, _ = check(f"{RIGHT}{swap}\nanswer.__code__ = answer.__code__.replace(co_names=names)")
    assert (verdict.status, verdict.mistake) == ("failed", "")


def test_a_return_that_a_continue_can_skip_is_not_said_to_end_the_first_turn(check):
    loop = "    for x in r:\n        if x[0] < 0:\n            continue\n        return np.cos(s)"
    assert "first turn" not in check(f"def answer(r, s):\n{loop}")[0].mistake


@pytest.mark.parametrize(
    "line", ["out[0] = np.mean(rows[rows > 0] == scale)", "out[:][rows[0, :2] == scale] = 1"]
)
def test_an_assignment_that_holds_a_comparison_is_not_said_to_change_nothing(check, line):
    lines = ["out = np.zeros(2)", line, "return out.sum()"]
    verdict, _ = check("def answer(rows, scale):\n    " + "\n    ".join(lines))
    assert verdict.status == "failed"
    assert "changes nothing" not in verdict.message


@pytest.mark.parametrize(
    ("reference", "body"),
    [
        (lambda x: (x > 0) * 1.0 - (x > 1), "a = x > 0\n    return a - (x > 1)"),
        (lambda x: np.sum(x > 9) / np.sum(x > 9), "n = 0\n    return n / n"),
    ],
)
@np.errstate(invalid="ignore")
def test_a_root_or_a_square_is_not_offered_where_it_only_changes_a_type(check, reference, body):
    task = replace(TASK, inputs=lambda rng: [(rng.normal(size=30),)], reference=reference)
    message = check(f"def answer(x):\n    {body}", task)[0].message
    assert message.startswith("Not yet")
    assert "square" not in message


def test_there_is_no_note_where_the_task_itself_works_in_place(check):
    task = replace(TASK, reference=lambda rows, scale: np.multiply(rows, scale, out=rows))
    verdict, _ = check("def answer(rows, scale):\n    rows *= scale\n    return rows", task)
    assert verdict.message == "Correct."


def test_a_secret_result_is_not_searched_for(check):
    secret = replace(TASK, shows_reference=False)
    assert check(RIGHT.replace("+=", "="), secret)[0].mistake == ""
    constant = replace(TASK, inputs=lambda rng: [()], reference=lambda: 3)
    assert check("def answer():\n    return 2", constant)[0].mistake == ""


@pytest.mark.parametrize(
    ("source", "fact"),
    [
        (
            "def answer(rows, scale):\n    return np.cos(rows[0, 0])",
            "never uses its argument `scale`",
        ),
        ("sums = []\n" + RIGHT.replace("    sums = []\n", ""), "`sums` keeps what earlier calls"),
        (RIGHT.replace("    sums = []\n", "").replace("e):", "e, sums=[]):"), "`sums` keeps"),
        ("def answer(r, s):\n    for x in r:\n        return np.cos(s)", "`return` is inside"),
        (
            "def answer(r, s):\n    x = np.cos(s)\n    - r.size\n    return x",
            "value that is not used",
        ),
    ],
)
def test_a_fact_is_told_where_no_edit_passes(check, source, fact):
    assert fact in check(source)[0].mistake


def test_an_argument_that_the_right_answer_ignores_is_not_missed(check):
    task = replace(TASK, reference=lambda rows, scale: rows.sum())
    assert check("def answer(rows, scale):\n    return np.cos(rows[0, 0])", task)[0].mistake == ""


@pytest.mark.parametrize("can_fork", {isolating.CAN_FORK, False})
def test_edited_code_changes_no_variable_and_no_file(check, tmp_path, monkeypatch, can_fork):
    monkeypatch.setattr(isolating, "CAN_FORK", can_fork)
    log = tmp_path / "log.txt"
    effects = f"""    calls.append(1)
    with contextlib.suppress(OSError):
        with open({str(log)!r}, "a") as file:
            file.write("x")
    sums = []
"""
    source = RIGHT.replace("    sums = []\n", effects).replace("+=", "=")
    verdict, names = check(f"import contextlib\ncalls = []\n{source}")
    assert "`=` replaces" in verdict.mistake
    assert len(names["calls"]) == len(log.read_text("utf-8")) == len(TASK.cases(0))


def test_edited_code_cannot_write_to_a_file_that_is_already_open(check, tmp_path):
    log = tmp_path / "log.txt"
    source = RIGHT.replace("    sums = []", "    log.write(b'x')\n    sums = []").replace("+=", "=")
    _, names = check(f"log = open({str(log)!r}, 'wb', buffering=0)\n{source}")
    names["log"].close()
    assert log.read_bytes() == b"xxx"


def test_edits_that_loop_for_ever_do_not_stop_the_search(check):
    source = """def answer(rows, scale):
    total, i = 0, 0
    while i < len(rows):
        total += np.sum(rows[i] ** 2)
        i += 1
    return scale * total / len(rows[0])
"""
    assert "line 6" in check(source)[0].mistake


def endless():
    yield "found"
    while True:
        pass


def greedy():
    yield "found"
    hoard = [bytearray(b"x") * 10**7 for _ in range(40)]
    yield from endless() if len(hoard) else ()


@pytest.mark.skipif(not isolating.CAN_FORK, reason="Another process cannot import this module.")
def test_a_job_is_ended_when_its_time_or_its_memory_is_used_up(monkeypatch):
    assert isolating.isolated(endless, 1) == ["found"]
    monkeypatch.setattr(isolating, "MAX_EXTRA_BYTES", 10**7)
    assert isolating.isolated(greedy, 5) == ["found"]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("max(1, round((pilot.std(0, ddof=1).max() / tolerance) ** 2))", "`round` is replaced"),
        ("np.sqrt(draws.var(axis=0) + noise^2)", "In Python, `^`"),
    ],
)
def test_a_slip_in_a_course_task_gets_one_true_sentence(check, body, said):
    head = (
        "passes_needed(pilot, tolerance)"
        if "pilot" in body
        else "next_measurement_sd(draws, noise)"
    )
    verdict, _ = check(f"def {head}:\n    return {body}", COURSE[head.split("(")[0]])
    sentence, _line = verdict.mistake.split("\n")
    assert said in sentence


def course_check(check, head, *lines):
    """The diagnosis of an answer to one of the course's tasks."""
    body = "".join(f"    {line}\n" for line in lines)
    source = f"import uqcourse as uq\ndef {head}:\n{body}"
    return check(source, COURSE[head.split("(")[0]])[0].mistake


def test_no_line_is_blamed_for_a_sign_that_any_line_could_reverse(check):
    said = course_check(
        check,
        "paired_nll_gain(old_probs, new_probs, labels)",
        "old = np.log(old_probs[np.arange(len(labels)), labels])",
        "new = np.log(new_probs[np.arange(len(labels)), labels])",
        "gains = old - new",
        "return gains.mean(), gains.std(ddof=1) / np.sqrt(len(gains))",
    )
    assert said.startswith("That is what comes out when the sign is reversed")
    assert "line" not in said


def test_an_edit_that_only_makes_up_for_the_slip_is_not_shown_alone(check):
    said = course_check(
        check,
        "true_alarm_share(stranger_share, tpr, fpr)",
        "real = stranger_share * (1 - fpr)",
        "false = (1 - stranger_share) * (tpr - 1)",
        "return real / (real + false)",
    )
    assert said.startswith("Several small changes")
    assert "line 3" in said
    assert "line 4" in said


def test_an_edit_that_has_rivals_is_not_added_to_a_known_mistake(check):
    said = course_check(
        check,
        "lead_needed(confidence, n_classes)",
        "others = n_classes + 0",
        "return np.log(others * confidence / (1 - confidence))",
    )
    assert "one class too many" in said
    assert "line" not in said


@pytest.mark.parametrize(
    ("head", "lines", "said"),
    [
        (
            "leaked_rows(train, held_out)",
            ["return [row in train for row in held_out]"],
            "`in` asks",
        ),
        (
            "confidence_gap(probs, labels)",
            ["return probs.max(1).mean() - (probs.argmax(1) == labels).mean"],
            "brackets follow its name",
        ),
        (
            "bag_of_coins(thetas, prior, heads, tails)",
            [
                "w = prior * thetas**tails * (1 - thetas)**heads",
                "w, coins = w / w.sum(), np.column_stack([1 - thetas, thetas])",
                "return w @ uq.entropy(coins), uq.entropy(w @ coins) - w @ uq.entropy(coins)",
            ],
            "`heads` and `tails` change places",
        ),
    ],
)
def test_the_real_slip_is_named_where_a_stranger_edit_would_pass_too(check, head, lines, said):
    assert said in course_check(check, head, *lines).split("\n")[0]


def test_a_misplaced_else_is_the_line_that_is_shown(check):
    source = """def answer(rows, scale):
    for row in rows:
        if row[0] > 0:
            return scale * row[1]
        else:
            return scale
"""
    first = replace(TASK, reference=lambda r, s: s * next((row[1] for row in r if row[0] > 0), 1))
    assert "line 5 of `answer`: `else:`" in check(source, first)[0].mistake


def test_a_loop_that_stops_at_a_zero_is_refused():
    def stopping(probs):
        return np.exp([-sum(p * np.log(p) for p in takewhile(bool, row)) for row in probs])

    assert mark(COURSE["effective_classes"], stopping, 0, explains=False).status == "failed"


@pytest.mark.torch
def test_token_numbers_that_are_floats_are_refused():
    task = COURSE["padded_batch"]
    right = runpy.run_path(str(Path(__file__).parents[1] / "answers/l16_pretrained_models.py"))

    def floats(*case):
        return [part.float() for part in right[task.name](*case)]

    assert "are floats" in mark(task, floats, 0, explains=False).message


TRAINING = """import torch
import torch.nn.functional as F
def answer(logits, labels):
    scale = torch.ones((), requires_grad=True)
    optimiser = torch.optim.SGD([scale], lr=0.5)
    for _ in range(3):
        optimiser.zero_grad()
        scaled = logits * scale
        F.cross_entropy(scaled, labels).backward()
        optimiser.step()
    return scale
"""


@pytest.mark.torch
@pytest.mark.parametrize("second_slip", ["lr=0.5", "lr=0.37"], ids=["by an edit", "by a fact"])
@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("        optimiser.zero_grad()\n", "", "cleared"),
        ("logits * scale", "F.softmax(logits * scale, dim=1)", "softmax"),
    ],
)
def test_slips_in_a_training_loop_are_named(check, right, wrong, said, second_slip):
    import torch

    def inputs(rng):
        yield torch.tensor(rng.normal(size=(4, 3))), torch.tensor([0, 1, 2, 0])

    exec(TRAINING, names := {})
    task = replace(TASK, inputs=inputs, reference=names["answer"], seconds=60)
    source = TRAINING.replace(right, wrong).replace("lr=0.5", second_slip)
    assert said in check(source, task)[0].mistake.split("\n")[0]


@pytest.mark.torch
def test_a_right_answer_that_changes_a_network_gets_a_note_but_a_change_of_mode_does_not(check):
    import torch

    task = replace(TASK, inputs=lambda rng: [(torch.nn.Linear(2, 2),)], reference=lambda net: 1)
    verdict, _ = check("def answer(net):\n    net.bias.data += 1\n    return 1", task)
    assert verdict.status == "passed"
    assert "changes `net`" in verdict.message
    assert check("def answer(net):\n    net.eval()\n    return 1", task)[0].message == "Correct."

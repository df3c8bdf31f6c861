from pathlib import Path
from tempfile import mkdtemp

import pytest

from uqcourse.grading.store import Store
from uqcourse.grading.work import Item, Outline, Result, Student, Work
from uqcourse.grading.write import write_folder
from uqcourse.grading.write.uploads import Uploads
from uqcourse.tasks.engine.judging import Verdict

QUICK = Outline("quick", "Quick", (Item("middle", "Middle", 3), Item("largest", "Largest", 7)))
CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Essay (70),Quick homework (71),Current Score
    Points Possible,,,,,5.00,10.00,(read only)
"A, Student é",11,007,sa,One,4.00,{},80
"B, Student",12,008,sb,One,3.00,,60
"""
MOODLE = """Identifier,Full name,Email address,Status,Grade,Maximum Grade,Last modified (grade)
Participant 11,Student A,sa@example.org,Submitted,{},10.00,-
Participant 12,Student B,sb@example.org,No submission,,10.00,-
"""
GRADES = """First name,Last name,ID number,Email address,Assignment: Quick (Real),Course total
Student,A,,sa@example.org,{},-
Student,B,,sb@example.org,,-
"""
GERMAN = "ID,Vollständiger Name,Bewertung\nTeilnehmer/in11,A,{}\nTeilnehmer/in12,B,\n"
IN_CANVAS, IN_MOODLE = Student("a_11", "canvas", "11"), Student("Student A_11", "moodle", "11")


SPLIT = CANVAS.replace("Student,ID", "LastName,FirstName,ID").replace("Possible,", "Possible,,")
SPLIT = SPLIT.replace('"A, Student é"', "O'Brien,Pat").replace('"B, Student"', "B,Student")
GROUPS = """Identifier,Full name,Status,Group,Grade,Maximum Grade
Participant 11,Student A,Submitted,Team 2,,10.00
Participant 12,Student B,Submitted,Team_1,{0},10.00
Participant 13,Student C,Submitted,Team_1,{0},10.00
"""


def fill(folder, data, *students, **options):
    """Each student has 3 of 10. Gives the filled copy, who is missing, and the warnings."""
    (folder / "export.csv").write_bytes(data)
    store, uploads = Store(Path(mkdtemp(dir=folder))), Uploads(folder / "export.csv", **options)
    store.answer_keys["quick"] = {"conditions": ""}
    result = Result({"middle": Verdict("passed", ""), "largest": Verdict("failed", "")})
    for student in students:
        store.put(Work(student, QUICK, result=result))
    graded = write_folder(store, ["quick"], uploads.read_gradebook(store.out), uploads)
    if graded.refusal:
        raise ValueError(graded.refusal)
    assert (folder / "export.csv").read_bytes() == data
    filled = (store.out / "gradebook.csv").read_bytes().replace(b"\r", b"")
    missing = [mark.work for mark in graded.marks if mark.work.absence]
    return filled, missing, " ".join(graded.messages[:-1])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
@pytest.mark.parametrize(
    ("text", "student", "column"),
    [
        (CANVAS, IN_CANVAS, None),
        (CANVAS, Student("sa"), None),
        (CANVAS.replace(", ", " ").replace('"', "").replace(",", ";"), IN_CANVAS, None),
        (f"Exported today\n\n{CANVAS}", IN_CANVAS, None),
        (MOODLE, IN_MOODLE, None),
        (GRADES, IN_MOODLE, None),
        (GERMAN, IN_MOODLE, "Bewertung"),
        (SPLIT, IN_CANVAS, None),
        (SPLIT, Student("pat_obrien"), None),
        (GRADES.replace(",A,", ",O'Brien,"), Student("Student OBrien_11", "moodle", "11"), None),
        (MOODLE.replace("t A", "t Zoë"), Student("Student Zoë_11", "moodle", "11"), None),
        (MOODLE, Student("Team 1-Student A_11", "moodle", "11"), None),
        (MOODLE, Student("Participant_11", "moodle", "11"), None),
        (CANVAS.replace("Essay", "Quick quiz").replace("Section", "Grade"), IN_CANVAS, None),
        (CANVAS.replace("Quick homework", "Homework 1"), IN_CANVAS, "homework 1"),
    ],
    ids=lambda value: "" if isinstance(value, str) else None,
)
def test_one_cell_changes(tmp_path, text, student, column, encoding):
    data = text.replace("\n", "\r\n").format("").encode(encoding)
    filled, missing, warnings = fill(tmp_path, data, student, column=column, out_of=10)
    assert filled == text.format(3).encode(encoding)
    assert ([work.absence for work in missing], warnings) == (["missing"], "")


@pytest.mark.parametrize("options", [{}, {"scale": True}])
def test_a_column_with_no_known_maximum_is_not_filled_on_trust(tmp_path, options):
    with pytest.raises(ValueError, match=r"no maximum in the export\. Add --out-of"):
        fill(tmp_path, GRADES.format("").encode(), IN_MOODLE, **options)


@pytest.mark.parametrize("most", ["25", "5"])
def test_another_maximum_is_refused(tmp_path, most):
    with pytest.raises(ValueError, match=f"out of 10, and the column is out of {most}"):
        fill(tmp_path, MOODLE.format("").replace("10.00", most).encode(), IN_MOODLE)


def test_another_maximum_is_scaled_on_request(tmp_path):
    data = MOODLE.format("").replace("10.00", "25.00").encode()
    assert b"Submitted,7.5," in fill(tmp_path, data, IN_MOODLE, scale=True)[0]
    assert b"Submitted,3.74," in fill(tmp_path, data, IN_MOODLE, out_of=12.46)[0]


@pytest.mark.parametrize("most", ["1,000.00", "1.000,00", "1 000,00", "1,000", "1000"])
def test_a_maximum_in_the_thousands(tmp_path, most):
    data = CANVAS.format("").replace("10.00", f'"{most}"').encode()
    assert b"4.00,300,80" in fill(tmp_path, data, IN_CANVAS, scale=True)[0]


def test_decimals_are_written_as_the_export_writes_them(tmp_path):
    data = MOODLE.format("").replace("10.00", '"25,00"').encode()
    assert b'Submitted,"7,5",' in fill(tmp_path, data, IN_MOODLE, scale=True)[0]


@pytest.mark.parametrize("cell", ["EX", "N/A", "B+"])
def test_a_cell_that_is_no_number_stays(tmp_path, cell):
    data = CANVAS.format(cell).encode()
    filled, _, warnings = fill(tmp_path, data, IN_CANVAS)
    assert (filled, f"a_11 has {cell}" in warnings) == (data, True)


@pytest.mark.parametrize("title", ["Midterm", "Quick quiz", "Quicker", "Quick 2", "Not quick"])
@pytest.mark.parametrize("column", [None, "Quick"])
def test_only_a_sure_column_is_filled(tmp_path, title, column):
    data = f"Student,ID,{title} (71)\nA,11,\n".encode()
    with pytest.raises(ValueError, match="Say with --column"):
        fill(tmp_path, data, IN_CANVAS, column=column)


def test_a_groups_mark_goes_to_its_members_and_not_to_whoever_has_its_number(tmp_path):
    group = Student("Team 1_11", "moodle", "11")
    assert fill(tmp_path, GROUPS.format("").encode(), group)[0] == GROUPS.format(3).encode()
    filled, _, warnings = fill(tmp_path, MOODLE.format("").encode(), group)
    assert (filled, "matches: Team 1_11" in warnings) == (MOODLE.format("").encode(), True)


def test_those_in_no_group_are_moodles_default_group(tmp_path):
    text, group = (
        GROUPS.replace("Team_1", "Default group"),
        Student("Default group", "moodle-group"),
    )
    assert fill(tmp_path, text.format("").encode(), group)[0] == text.format(3).encode()


def test_two_students_who_fit_one_row_get_no_mark(tmp_path):
    data = GRADES.format("").encode()
    filled, _, warnings = fill(
        tmp_path, data, IN_MOODLE, Student("Student A_99", "moodle", "99"), out_of=10
    )
    assert (filled, "Student A_11; Student A_99" in warnings) == (data, True)


def test_who_is_missing_and_what_is_left_out(kit, out, again):
    export = kit.export(out.parent, "B,1,b", "Z,2,z", "C,3,=c", "D,4,d", "Bond,5,007")
    kit.type_in(out / "marking.csv", "007", mark="1")
    for _ in range(2):
        rows, summary = again(gradebook=export)
        assert kit.uploaded(out) == ["", "", "", "", "9"]
        assert (rows["Z_2"]["status"], rows["Z_2"]["score"]) == ("missing", "")
        assert "Missing: Z_2" in summary
        for reason in ("is not marked: b.", "needs review: =c.", "has no total: d."):
            assert reason in summary
    again(uploads=Uploads(export, include_unfinished=True))
    assert kit.uploaded(out) == ["5", "", "0", "", "9"]


def test_a_replaced_mark_is_reported(tmp_path):
    assert "a_11 had 7" in fill(tmp_path, CANVAS.format(7).encode(), IN_CANVAS)[2]
    assert not fill(tmp_path, CANVAS.format("3.00").encode(), IN_CANVAS)[2]


def test_a_namesake_gets_nobodys_mark(tmp_path):
    data = GRADES.format("").replace(",B,", ",A,").encode()
    filled, _, warnings = fill(tmp_path, data, IN_MOODLE, out_of=10)
    assert b"3" not in filled
    assert "Student A_11" in warnings


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (CANVAS.replace("Quick", "Slow").encode(), "--column"),
        (CANVAS.encode("utf-16"), "CSV UTF-8"),
        (f'{CANVAS}"C,13\n'.encode(), "quotes"),
        (b"a,b\n1,2\n", "no row of headings"),
    ],
    ids=["column", "utf-16", "quote", "headings"],
)
def test_a_refusal_names_the_cause(tmp_path, data, cause):
    with pytest.raises(ValueError, match=cause):
        fill(tmp_path, data, IN_CANVAS)


@pytest.mark.parametrize(("name", "filled"), [("leeann_16", ["3", ""]), ("owls_16", ["", "3"])])
def test_a_short_id_is_told_from_a_groups_number(tmp_path, name, filled):
    data = b'Student,ID,Quick (1)\n"Lee, Ann",16,\n"Ng, Bo",345,\n'
    lines = (
        fill(tmp_path, data, Student(f"{name}_345", "canvas", "345"), out_of=10)[0]
        .decode()
        .splitlines()
    )
    assert [line.rpartition(",")[2] for line in lines[1:]] == filled

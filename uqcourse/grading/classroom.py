"""Grade a class: from what was downloaded to everything in the output folder."""

import json
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from uqcourse.grading.files import checksums, digest, listed, locked, seen_from
from uqcourse.grading.read import Submission, read_download
from uqcourse.grading.read.gradebook import is_titled
from uqcourse.grading.run import confinement, mark_all
from uqcourse.grading.run.answer_key import AnswerKey
from uqcourse.grading.run.protocol import Settings
from uqcourse.grading.store import Store, joined
from uqcourse.grading.store.migration import open_store
from uqcourse.grading.store.sheets import Sheets
from uqcourse.grading.work import Code, Outline, Remark, Work
from uqcourse.grading.write import COLUMNS, Graded, write_folder, write_results
from uqcourse.grading.write.uploads import Uploads
from uqcourse.tasks import Assignment
from uqcourse.tasks.engine.catalogue import assignment_names, is_of_course, load_assignments
from uqcourse.working_copy.editions import PACKAGE


class Options(NamedTuple):
    """The options of `uqcourse grade`."""

    submissions: Path | None  # None only marks the stored work again
    out: Path
    assignments: Sequence[str] = ()
    settings: Settings = Settings()
    sandbox: bool = True
    seed: int | None = None
    regrade: bool = False
    gradescope: bool = False
    uploads: Uploads = Uploads()


def grade(options: Options) -> Graded:
    """Marks a download into the output folder, and with it all stored work that is out of date."""
    out, source = options.out, options.submissions
    if options.sandbox and (obstacle := confinement.obstacle()):
        advice = "--no-sandbox runs it with all your rights"
        raise ValueError(f"Students' code cannot be confined here ({obstacle}); {advice}.")
    if source and out.resolve().is_relative_to(source.resolve()):
        raise ValueError(f"{out} lies inside {source}. Give --out a folder outside it.")
    if not source and not (out / "seed.txt").exists() and not (out / "grades.csv").exists():
        raise ValueError(f"{out} holds no work yet. Name the download to grade.")
    named = _named_assignments(options)
    known, gradebook = named or load_assignments(), options.uploads.read_gradebook(out)
    download, warnings = read_download(source, known, options.gradescope) if source else ((), [])

    with locked(out):
        store = open_store(out, named)
        held = store.assignments()
        if not named and (own := set(held) - set(assignment_names())):
            advice = "Say which assignment this is, with --assignment FILE.py or a course exercise."
            raise ValueError(f"{out} holds your own assignment {min(own)}. {advice}")
        if options.gradescope:  # every upload is called "submission"
            store.withdraw(w for w in store.works.values() if w.student.label == "submission")
        if store.works:  # before the work changes, each typed mark says what it was given for
            Sheets(store).save()

        run = Grading(store, options, known, named)
        run.mark(run.readable(download))
        counts = Counter(work.assignment.name for work in run.handed_in if not work.absence)
        n_students = len({work.student for work in run.handed_in if not work.absence})
        common = [name for name in sorted(counts) if counts[name] > n_students / 2]
        set_work = [each.name for each in named] or (common if counts else held)
        if run.handed_in and not (named or counts) and len(held) > 1:
            raise ValueError(f"{source} holds no readable notebook. Name its --assignment.")
        run.add_absent(set_work)
        run.mark(run.stored(dict.fromkeys([*set_work, *counts])))
        graded = write_folder(store, set_work, gradebook, options.uploads)
        latest = [mark for mark in graded.marks if mark.work.key in (run.seen or store.works)]
        write_results(out, latest, add_up=bool(named))
    return graded._replace(messages=warnings + listed(run.findings) + graded.messages)


class Grading:
    """One run of the grader. Each result goes into the store as soon as it is ready."""

    def __init__(
        self, store: Store, options: Options, known: list[Assignment], named: list[Assignment]
    ) -> None:
        self.handed_in: list[Work] = []  # who is in this download, and with what
        self.seen: set[str] = set()  # the keys of this download's work
        self.findings: dict[str, list[str]] = defaultdict(list)  # students, by what happened
        self._store, self._options, self._seed = store, options, store.seed(options.seed)
        self._assignments = {each.name: each for each in known}
        self._source = seen_from(store.out, options.submissions or store.out)
        self._grader = [zlib.crc32(path.read_bytes()) for path in sorted(PACKAGE.rglob("*.py"))]
        self._answer_keys: dict[str, AnswerKey] = {}
        self._marked: set[str] = set()
        for assignment in named:
            self._conditions(assignment.name)
        private = [path for each in named if each.home for path in each.home.used]
        private += filter(None, [options.submissions, store.out, options.uploads.gradebook])
        access = confinement.access(private) if options.sandbox else None
        self._settings = options.settings._replace(access=access)

    def readable(self, download: Iterable[Submission]) -> Iterator[Submission]:
        """The notebooks that can be read. It takes note of everyone in the download."""
        for work, code in download:
            work = replace(work, source=self._source)
            self.handed_in.append(replace(work, file="", answers={}, cells=(), doubts=()))
            if not work.absence:
                self.seen.add(work.key)
                yield work, code

    def add_absent(self, set_work: list[str]) -> None:
        """Gives everyone in the download a row for each assignment that was set."""
        # An earlier run could not tell which assignment these were.
        self._store.withdraw(work for work in self._store.of("") if work.source == self._source)
        outlines = [Outline.of(self._assignments[name]) for name in set_work]
        for work in self.handed_in:
            # A file that could not be read may have been this assignment.
            absence = "unreadable" if work.refusals else "missing"
            notes = () if work.refusals else (Remark("Handed in another assignment.", True),)
            for each in outlines or ([Outline()] if work.absence else []):
                new = replace(work, assignment=each, absence=absence, version=absence, notes=notes)
                if new.key not in self.seen and (work.refusals or new.key not in self._store.works):
                    self.seen.add(new.key)
                    self._keep(new)

    def stored(self, names: Iterable[str]) -> Iterator[Submission]:
        """The stored work on these assignments that this run has not marked."""
        for name in names:
            outline, conditions = Outline.of(self._assignments[name]), self._conditions(name)
            for work in self._store.of(name):
                answers = {each.name: work.answers.get(each.name) for each in outline.written}
                if work.absence:
                    self._store.put(replace(work, assignment=outline))
                elif work.key not in self._marked and (code := self._store.code(work)):
                    yield replace(work, assignment=outline, answers=answers), code
                elif work.conditions != conditions:
                    self._note("To mark these with this answer key, grade their download", work)
                if work.key not in self.seen and self.seen and not work.absence:
                    self._note("Not in this download, and kept from an earlier one", work)

    def mark(self, submissions: Iterable[Submission]) -> None:
        """Marks and stores them. Code is run unless it has a result under the same conditions."""

        def to_run() -> Iterator[tuple[Submission, AnswerKey, Code]]:
            for work, code in submissions:
                name, old = work.assignment.name, self._store.works.get(work.key)
                work = replace(work, conditions=self._conditions(name))
                is_fresh = old and old.conditions == work.conditions and not self._options.regrade
                if old and is_fresh and self._store.code(old) == code:
                    self._keep(replace(work, result=old.result), code)
                else:
                    yield (work, code), self._answer_keys[name], code

        with closing(mark_all(to_run(), self._settings)) as results:
            for (work, code), result in results:
                self._keep(replace(work, result=result), code)

    def _keep(self, new: Work, code: Code | None = None) -> None:
        old = self._store.works.get(new.key)
        work, is_new = joined(old, new)
        self._store.put(work, code if is_new else None)
        self._marked |= {work.key} if is_new else set()
        if old and not old.absence and not is_new:
            self._note("The notebook from an earlier run still counts for", work)
        elif old and old.version not in ("", work.version):
            self._note("Changed since the last run", work)
        elif old and old.conditions != work.conditions:
            self._note("Marked again, since the answer key, seed, limits or grader changed", work)

    def _note(self, finding: str, work: Work) -> None:
        self.findings[finding].append(work.student.label)

    def _conditions(self, name: str) -> str:
        """A digest of all that a result depends on, beside the code. The first call records it."""
        if name not in self._answer_keys:
            assignment, settings = self._assignments[name], self._options.settings
            self._answer_keys[name] = AnswerKey(assignment, self._seed)  # may open more files
            home = assignment.home
            assert home
            files = checksums(home.folder, home.used | home.elsewhere)
            limits = settings.statement_seconds, settings.megabytes, self._options.sandbox
            places = [seen_from(self._store.out, home.file), str(home.file)]
            self._store.answer_keys[name] = {
                "conditions": digest(self._seed, files, self._grader, limits),
                "places": [] if is_of_course(assignment) else places,
                "files": files,
            }
            self._store.save_answer_keys()
        return self._store.answer_keys[name]["conditions"]


def _named_assignments(options: Options) -> list[Assignment]:
    if not options.assignments and options.gradescope and options.submissions:
        with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
            path = options.submissions.absolute().with_name("submission_metadata.json")
            title = str(json.loads(path.read_bytes())["assignment"]["title"])
            return [a for a in load_assignments() if is_titled(title, a.title, a.name)][:1]
    named = load_assignments(options.assignments) if options.assignments else []
    outlines = map(Outline.of, named)
    for name in COLUMNS.keys() & {item.name for o in outlines for item in o.tasks + o.written}:
        raise ValueError(f"A task may not be called {name}, like a column of grades.csv.")
    if len({assignment.name for assignment in named}) < len(named):
        raise ValueError("Two of the assignments have the same name. Give each its own.")
    return named

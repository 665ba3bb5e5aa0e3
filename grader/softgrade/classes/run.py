"""Runs over a class once: reads, grades what needs it, decides, and publishes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from softgrade.base.text import count, printable_name
from softgrade.classes.grades.accepting import Acceptor, accepted
from softgrade.classes.grades.adjustments import Adjustments, read_adjustments
from softgrade.classes.grades.attention import looks
from softgrade.classes.grades.changes import changes
from softgrade.classes.grades.credits import Allowance, allowances, doubts_about
from softgrade.classes.grades.deciding import Grade, decide
from softgrade.classes.grades.history import (
    History,
    LastGrade,
    at_a_new_export,
    entry_of,
    key_of,
    read_history,
)
from softgrade.classes.grades.marks import enter_marks
from softgrade.classes.grades.reconciling import put_on_the_rosters_scale
from softgrade.classes.intake.download import CANVAS, Download
from softgrade.classes.intake.people import People
from softgrade.classes.intake.roster import Roster
from softgrade.classes.pages.summary import Summary
from softgrade.classes.publishing import Publication
from softgrade.classes.running.copies import identical
from softgrade.classes.running.folder import ADJUSTMENTS, OutputFolder
from softgrade.classes.running.graders import Graders
from softgrade.classes.running.regrading import Choice, Regrader
from softgrade.classes.running.rows import Row
from softgrade.classes.upload.feedback import fill_in
from softgrade.grading.config import Config
from softgrade.running.workspace import Containment

Progress = Callable[[Iterator[Row], int], Iterator[Row]]


class RunReport(NamedTuple):
    """A run's report says what it published, which files it wrote and what to warn of."""

    publication: Publication
    files: list[str]
    warnings: list[str]


class ClassRun(NamedTuple):
    """This is all that one run over a class starts from."""

    download: Download
    config: Config  # With its seed and its key.
    roster: Roster | None
    folder: OutputFolder
    private: tuple[Path, ...]  # What no submission may read.
    is_roster_stale: bool = False
    is_roster_new: bool = False  # It was exported since the last run.
    marks: Sequence[Path] = ()  # Files from the marking pages.

    def carry_out(
        self, graders: Graders, progress: Progress, kept: Mapping[str, bytes]
    ) -> RunReport:
        """Grades the class and writes its folder.

        `kept` are the files to keep for the next run, once this one is known to go ahead.
        """
        download, config, roster, folder, private, is_roster_stale, is_roster_new, marks = self
        folder.migrate(config)
        history = read_history(folder.path)
        history = at_a_new_export(history) if is_roster_new else history
        earlier = {record.submission.name: Row.of(record) for record in folder.records()}
        present = {submission.name: submission for submission in download.submissions}
        for name in (earlier.keys() & download.misreadings) - present.keys():
            folder.drop(earlier.pop(name).name)  # It is this same work, under another's id.
        rows = {n: row._replace(is_carried=True) for n, row in earlier.items() if n not in present}
        people = People([*present.values(), *(row.submission for row in rows.values())], roster)
        folder.admit(person.name for person in people.all)
        folder.require_whole(present)
        adjustments = read_adjustments(folder.path / ADJUSTMENTS, people, config)
        notes = list(self._warnings())
        if marks:
            adjustments, overruled = enter_marks(adjustments, folder.path, marks, people, config)
            notes += overruled
        folder.admit(person.name for person in people.all)  # A team's member may be set apart.
        containment = Containment(graders.backend, private)
        config = Acceptor(folder, graders, containment, earlier).applied_to(config, adjustments)
        versions = ", ".join(
            f"{id} of {printable_name(p.name)}" for p, _, id in accepted(adjustments)
        )
        folder.keep(kept)

        choices = {
            p.name: Choice(adjustment.file, adjustment.rename)
            for p, adjustment in adjustments.by_person.items()
        }
        marker = Regrader(config, containment, graders, folder, earlier, choices)
        with closing(marker.mark(download.submissions)) as marking:
            rows |= {row.name: row for row in progress(marking, len(present))}
        regraded = (earlier[name] for name, row in rows.items() if name in earlier and row.is_fresh)
        others = sum(row.suite != config.digest for row in regraded)
        if others and all(
            entry.grounds.accepted == versions for entry in history.values() if entry.grounds
        ):
            notes.append(
                f"the config or the seed is not that of the last run, "
                f"for {count(others, 'submission')}"
            )

        credits = allowances(adjustments, rows, folder.path, config)
        notes += doubts_about(credits, config.digest)
        grades = self._replace(config=config)._decided(people, rows, adjustments, history, credits)
        after = {
            key_of(grade): entry_of(grade, history.get(key_of(grade), LastGrade()), versions)
            for grade in grades
        }
        publication = Publication(
            Summary([grade for grade in grades if grade.is_listed], folder, config, credits),
            adjustments,
            looks(grades, adjustments, config, after, bool(roster)),
            roster,
            history,
            {key_of(grade): after[key_of(grade)] for grade in grades if grade.is_listed},
            list(changes(grades, history, after)) if history else None,
            is_roster_stale,
        )
        ignored = list(map(printable_name, download.ignored))
        files, warnings = publication.publish(backend=graders.backend, ignored=ignored)
        return RunReport(publication, files, notes + warnings)

    def _decided(
        self,
        people: People,
        rows: Mapping[str, Row],
        adjustments: Adjustments,
        history: History,
        credits: Sequence[Allowance],
    ) -> list[Grade]:
        for person in people.all:
            person.submission = person.submission and rows[person.submission.name].submission
        everyone = sorted(people.all, key=lambda person: person.name)
        grades = [
            decide(person, rows, adjustments.by_person, self.config, credits) for person in everyone
        ]
        copies = identical(list(rows.values()))
        for grade in grades:
            before, name = history.get(key_of(grade), LastGrade()), grade.person.name
            put_on_the_rosters_scale(grade, before)
            for other in sorted(copies.get(name, ())):
                grade.identical_to.append(printable_name(other))
                if rows[other].traits.program == rows[name].traits.program != "":
                    grade.same_program.append(printable_name(other))
        if self.roster:
            fill_in(self.roster, grades)
        return grades

    def _warnings(self) -> Iterator[str]:
        config, roster = self.config, self.roster
        yield from config.warnings
        if roster and roster.students[0].maximum is None:
            yield "the roster has no Points Possible row, so the scores are not scaled"
        platforms = {submission.platform for submission in self.download.submissions}
        platforms |= {roster.platform} if roster else set()
        if config.late.percent_per_day and CANVAS in platforms:
            yield (
                "if Canvas has a late policy of its own, it may deduct again what [late] has taken"
            )

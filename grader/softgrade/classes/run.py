"""One run over a class: read, grade what needs it, decide, and publish."""

import stat
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from softgrade.base.text import count, printable_name
from softgrade.classes.adjustments import read_adjustments
from softgrade.classes.attention import Look, looks
from softgrade.classes.copies import identical
from softgrade.classes.deciding import decide
from softgrade.classes.download import CANVAS, Download
from softgrade.classes.folder import ADJUSTMENTS, OutputFolder
from softgrade.classes.graders import Graders
from softgrade.classes.history import read_history
from softgrade.classes.marking import Marker, Row
from softgrade.classes.people import People
from softgrade.classes.publishing import Published, publish
from softgrade.classes.returning import fill_in
from softgrade.classes.roster import Roster
from softgrade.classes.summary import Summary
from softgrade.grading.config import Config
from softgrade.grading.config_file import config_files
from softgrade.running.workspace import Containment
from softgrade.softmax.judging.verdict import total
from softgrade_cases.instructor import warnings
from softgrade_reference.verdict import Rule

Progress = Callable[[Iterator[Row], int], Iterator[Row]]


class Finished(NamedTuple):
    summary: Summary
    looks: list[Look]
    published: Published
    warnings: list[str]


class ClassRun(NamedTuple):
    download: Download
    config: Config
    roster: Roster | None
    folder: OutputFolder
    private: tuple[Path, ...]  # What no submission may read.

    def carry_out(self, graders: Graders, progress: Progress) -> Finished:
        download, config, roster, folder, private = self
        max_score = total(check.weight for check in config.checks.values())
        history = read_history(folder.path)
        earlier = {record.submission.name: Row.of(record) for record in folder.records()}
        for name in earlier.keys() & history.keys():
            earlier[name].submission.late |= history[name].is_late
        present = {each.name: each for each in download.submissions}
        rows = {n: row._replace(is_carried=True) for n, row in earlier.items() if n not in present}

        people = People([*present.values(), *(row.submission for row in rows.values())], roster)
        adjustments = read_adjustments(folder.path / ADJUSTMENTS, people, max_score)
        folder.admit(person.name for person in people.all)
        folder.keep(config_files(config))
        notes = [*self._close_folder(graders.backend), *self._warnings()]

        seeded = replace(config, seed=folder.secret_seed) if config.seed is None else config
        files = {person.name: own.file for person, own in adjustments.by_person.items()}
        marker = Marker(
            seeded, Containment(graders.backend, private), graders, folder, earlier, files
        )
        with closing(marker.mark(download.submissions)) as marking:
            rows |= {row.name: row for row in progress(marking, len(present))}
        if others := sum(n in earlier and earlier[n].suite != row.suite for n, row in rows.items()):
            notes.append(
                "the config or the seed is not that of the last run, for "
                f"{count(others, 'submission')}"
            )

        for person in people.all:
            person.submission = person.submission and rows[person.submission.name].submission
        everyone = sorted(people.all, key=lambda person: person.name)
        grades = [decide(p, rows, adjustments.by_person, config.late, max_score) for p in everyone]
        copies = identical(list(rows.values()))
        for grade in grades:
            grade.identical_to = sorted(map(printable_name, copies.get(grade.person.name, ())))
        if roster:
            fill_in(roster, grades, history)
        needed = looks(grades, adjustments, seeded, bool(roster))
        summary = Summary([each for each in grades if each.is_listed], folder, max_score)
        ignored = list(map(printable_name, download.ignored))
        published = publish(
            summary, needed, roster, history, backend=graders.backend, ignored=ignored
        )
        return Finished(summary, needed, published, notes + published.warnings)

    def _close_folder(self, backend: str) -> Iterator[str]:
        path = self.folder.path
        if backend == "user" and path.stat().st_mode & stat.S_IRWXO:
            path.chmod(0o700)
            yield f"{path} is set to mode 700, since nothing else keeps the sandbox user out of it"

    def _warnings(self) -> Iterator[str]:
        config, roster = self.config, self.roster
        yield from warnings(config.cases, Rule(config.decimals))
        if roster and roster.students[0].maximum is None:
            yield "the roster has no Points Possible row, so the scores are not scaled"
        platforms = {each.platform for each in self.download.submissions}
        platforms |= {roster.platform} if roster else set()
        if config.late.percent_per_day and CANVAS in platforms:
            yield (
                "if Canvas has a late policy of its own, it may deduct again what [late] has taken"
            )

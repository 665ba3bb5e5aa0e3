"""Writes all that a run leaves in the folder, in an order that is safe to interrupt."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from softgrade.base.storage import write_atomically
from softgrade.base.text import count, listed
from softgrade.classes.grades.adjustments import Adjustments
from softgrade.classes.grades.attention import Look
from softgrade.classes.grades.changes import Change
from softgrade.classes.grades.deciding import Grade
from softgrade.classes.grades.history import History, LastGrade, write_history
from softgrade.classes.intake.roster import Roster
from softgrade.classes.intake.spreadsheet import table
from softgrade.classes.pages import in_force
from softgrade.classes.pages.marking_pages import write_marking_pages
from softgrade.classes.pages.staff_pages import (
    credit_for,
    shown_groups,
    shown_slips,
    write_staff_pages,
)
from softgrade.classes.pages.summary import Summary
from softgrade.classes.running.folder import CHANGES, FEEDBACK, GRADES, INDEX, UPLOAD
from softgrade.classes.upload.feedback import feedback_zip, page
from softgrade.reports import html


class Publication(NamedTuple):
    """A publication is everything that one run has decided, ready to be written."""

    summary: Summary
    adjustments: Adjustments
    looks: Sequence[Look]
    roster: Roster | None
    before: History
    after: History
    changes: list[Change] | None  # None after the first run.
    is_roster_stale: bool  # Then it says who is who, but no upload is made from it.

    def publish(self, **facts: object) -> tuple[list[str], list[str]]:
        """Returns the files' names, and warnings. `facts` are for the class's page."""
        summary, adjustments, looks, roster, before, after, changed, is_stale = self
        folder, grades = summary.folder, summary.grades
        pages = {grade: page(grade, folder).encode() for grade in grades}
        feedback, unreached = feedback_zip(pages, roster, folder)
        files = {} if changed is None else {CHANGES: table(["who", "from", "to", "why"], changed)}
        files[GRADES] = summary.grades_csv()
        files[INDEX] = html.page(
            "class",
            summary=summary,
            groups=shown_groups(summary, adjustments),
            slips=list(shown_slips(summary)),
            credit_for=lambda topic: credit_for(topic, summary, adjustments),
            shared_decisions=list(in_force.for_the_class(summary)),
            own_decisions=[(g, words) for g in grades if (words := in_force.for_one(g))],
            order=roster and roster.order,
            looks=looks,
            changes=changed,
            **facts,
        ).encode()
        files[FEEDBACK] = feedback
        warnings = []
        if is_stale:
            warnings.append(
                f"there is no {UPLOAD}, since the roster is of an earlier day, and would overwrite "
                "the grades that were entered since. Export it again, and pass it with --roster"
            )
        elif roster:
            files[UPLOAD] = roster.upload()
        if unreached:
            warnings.append(
                f"{FEEDBACK} cannot reach {count(len(unreached), 'student')}, such as "
                f"{listed(unreached[:2])}: Moodle needs --roster, and Canvas an uploaded file"
            )
        if not roster and changed and (folder.path / UPLOAD).exists():
            warnings.append(
                f"{UPLOAD} no longer agreed with the grades, and is removed; pass --roster"
            )
        if before:  # Whatever gets out, even if the run stops here, has to be known for ours.
            known = {
                n: replace(
                    before.get(n, LastGrade()), shares=entry.shares, at_export=entry.at_export
                )
                for n, entry in after.items()
            }
            write_history(folder.path, before | known)
        for name in (
            FEEDBACK,
            *([UPLOAD] if roster or changed else []),
        ):  # Better missing than stale.
            (folder.path / name).unlink(missing_ok=True)
        self._write_pages(pages)
        for name, content in files.items():
            write_atomically(folder.path / name, content)
        gone = {
            name: LastGrade(shares=entry.shares, was_excused=entry.was_excused, latest=entry.latest)
            for name, entry in before.items()
        }
        write_history(folder.path, gone | after)
        return list(files), warnings

    def _write_pages(self, feedback: Mapping[Grade, bytes]) -> None:
        """Writes each page that has changed, so that none outlives what it was made from."""
        summary, folder = self.summary, self.summary.folder
        written = write_staff_pages(summary, self.adjustments) + write_marking_pages(summary)
        for grade, content in feedback.items():
            written.append(name := folder.page_of(grade.person.name))
            path = folder.path / name
            if not (path.is_file() and path.read_bytes() == content):
                write_atomically(path, content)
        submissions = (grade.person.submission for grade in summary.grades)
        folder.remove_pages_but(
            written, (submission.name for submission in submissions if submission)
        )

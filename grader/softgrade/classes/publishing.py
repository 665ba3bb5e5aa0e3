"""Writing all that a run leaves in the folder, in an order that is safe to interrupt."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from softgrade.base.storage import write_atomically
from softgrade.base.text import count, listed
from softgrade.classes.attention import Look
from softgrade.classes.deciding import Grade
from softgrade.classes.folder import CHANGES, FEEDBACK, GRADES, HISTORY, INDEX, UPLOAD, OutputFolder
from softgrade.classes.history import Change, Entry, History, changes, entry_of, key_of
from softgrade.classes.returning import feedback_zip
from softgrade.classes.roster import Roster
from softgrade.classes.spreadsheet import table
from softgrade.classes.summary import Summary
from softgrade.reports import html


class Published(NamedTuple):
    files: list[str]
    changes: list[Change] | None  # None after the first run.
    warnings: list[str]


def publish(
    summary: Summary, looks: Sequence[Look], roster: Roster | None, before: History, **facts: object
) -> Published:
    """`facts` are for the class's page."""
    folder, grades = summary.folder, summary.grades
    after = {key_of(each): entry_of(each, before.get(key_of(each), Entry())) for each in grades}
    changed = list(changes(grades, before, after)) if before else None
    feedback, unreached = feedback_zip(grades, roster, folder)
    files = {} if changed is None else {CHANGES: table("who from to why", changed)}
    files[GRADES] = summary.grades_csv()
    files[INDEX] = html.page(
        "class", summary=summary, looks=looks, changes=changed, **facts
    ).encode()
    files |= {FEEDBACK: feedback} | ({UPLOAD: roster.upload()} if roster else {})

    warnings = []
    if unreached:
        why = "Moodle needs --roster, and Canvas an uploaded file"
        warnings.append(
            f"{FEEDBACK} cannot reach {count(len(unreached), 'student')}, such as "
            f"{listed(unreached[:2])}: {why}"
        )
    if not roster and changed and (folder.path / UPLOAD).exists():
        warnings.append(f"{UPLOAD} no longer agreed with the grades, and is removed; pass --roster")
    for name in (
        FEEDBACK,
        *([UPLOAD] if roster or changed else []),
    ):  # Missing is better than stale.
        (folder.path / name).unlink(missing_ok=True)
    for grade in grades:
        page = folder.path / folder.page_of(grade.person.name)
        if (
            after[key_of(grade)].page != before.get(key_of(grade), Entry()).page
            or not page.exists()
        ):
            write_atomically(page, _page(grade, folder).encode())
    for name, content in files.items():
        write_atomically(folder.path / name, content)
    gone = {name: entry._replace(score="", page="") for name, entry in before.items()}
    history = {name: entry._asdict() for name, entry in (gone | after).items()}
    write_atomically(folder.path / HISTORY, json.dumps(history).encode())
    return Published(list(files), changed, warnings)


def _page(grade: Grade, folder: OutputFolder) -> str:
    result = folder.result_of(grade.row.name) if grade.row else None
    return html.feedback(result, grade.name, grade.score, grade.max_score, grade.remarks)

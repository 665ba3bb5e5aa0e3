"""Matches each submission to its roster rows. A doubtful match is no match."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from softgrade.classes.intake.canvas_names import comparable
from softgrade.classes.intake.download import CANVAS, MOODLE, Submission
from softgrade.classes.intake.roster import Roster, Student


def match(roster: Roster, submissions: Sequence[Submission]) -> dict[str, list[Student]]:
    """Returns the roster's students for each submission's name. A team has several."""
    index = _Index(roster)
    matches = {submission.name: index.students_for(submission) for submission in submissions}
    claims = Counter(student for students in matches.values() for student in students)
    return {
        name: students if all(claims[student] == 1 for student in students) else []
        for name, students in matches.items()
    }


class _Index:
    """Looks up a roster's students by whatever a submission is named after."""

    def __init__(self, roster: Roster) -> None:
        self._platform = roster.platform
        self._by_id: defaultdict[str, list[Student]] = defaultdict(list)
        self._by_group: defaultdict[str, list[Student]] = defaultdict(list)
        self._by_alias: defaultdict[str, list[Student]] = defaultdict(list)
        for student in roster.students:
            self._by_id[student.id].append(student)
            for group in set(map(comparable, student.groups)):
                self._by_group[group].append(student)
            last, _, first = student.name.partition(",")
            for alias in set(map(comparable, [student.name, first + last, *student.aliases])) - {
                ""
            }:
                self._by_alias[alias].append(student)

    def students_for(self, submission: Submission) -> list[Student]:
        if submission.lms_id and self._platform == CANVAS:
            return self._by_id[submission.lms_id]
        if not (name := comparable(submission.student)):
            return []
        if not submission.lms_id:
            if submission.platform == MOODLE:  # The default group has no number.
                return self._by_group[name]
            stem = comparable(re.sub(r"(\.tar)?\.\w+$", "", submission.student))
            found = self._by_alias[name] or (self._by_alias[stem] if stem else [])
            return found if len(found) == 1 else []
        found = self._by_id[submission.lms_id]
        # Moodle names a team's folder after the group's id, which may equal some participant's.
        return [student for student in found if name in _folder_names(student)] or self._by_group[
            name
        ]


def _folder_names(student: Student) -> set[str]:
    """Older teams have the group in front, and blind marking has "Participant" for a name."""
    names = filter(None, [student.name, re.sub(r"\d", "", student.cells[0])])
    return {comparable(group + name) for name in names for group in ("", *student.groups)}

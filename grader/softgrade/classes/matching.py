"""Which roster row each submission belongs to. A doubtful match is no match."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from softgrade.base.text import printable_name
from softgrade.classes.download import Submission
from softgrade.classes.marking import Row
from softgrade.classes.roster import Roster, Student


class Unmatched(NamedTuple):
    submissions: list[str]  # That have no row of their own in the roster.
    students: list[str]  # That have no submission.
    excused: list[str]


def fill_in(roster: Roster, rows: Sequence[Row]) -> Unmatched:
    index = _Index(roster)
    matches = [(row, index.students_for(row.submission)) for row in rows]
    claims = Counter(id(student) for _, students in matches for student in students)
    unmatched = Unmatched([], [], [])
    for row, students in matches:
        if not students or any(claims[id(student)] > 1 for student in students):
            unmatched.submissions.append(row.name)
            continue
        for student in students:
            if roster.is_excused(student):
                unmatched.excused.append(_label(student))
            elif row.score is not None:
                roster.set_grade(student, row.score, row.max_score)
    unmatched.students.extend(_label(each) for each in roster.students if claims[id(each)] != 1)
    return unmatched


class _Index:
    def __init__(self, roster: Roster) -> None:
        self._is_moodle = roster.platform == "Moodle"
        self._by_id: defaultdict[str, list[Student]] = defaultdict(list)
        self._by_group: defaultdict[str, list[Student]] = defaultdict(list)
        self._by_alias: defaultdict[str, list[Student]] = defaultdict(list)
        for student in roster.students:
            self._by_id[student.id].append(student)
            self._by_group[_key(student.group)].append(student)
            last, _, first = student.name.partition(",")
            for alias in set(map(_key, [student.name, first + last, *student.aliases])) - {""}:
                self._by_alias[alias].append(student)

    def students_for(self, submission: Submission) -> list[Student]:
        name = _key(submission.student)
        if not name:
            return []
        if not submission.lms_id:
            stem = _key(re.sub(r"\.\w+$", "", submission.student))
            found = self._by_alias[name] or (self._by_alias[stem] if stem else [])
            return found if len(found) == 1 else []
        found = self._by_id[submission.lms_id]
        if not self._is_moodle:
            return found
        # Moodle names a team's folder after the group's id, which may equal some participant's.
        same_name = [each for each in found if _key(each.name) == name]
        blind = [each for each in found if name == _key(re.sub(r"\d", "", each.cells[0]))]
        return same_name or self._by_group[name] or blind


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFC", name).casefold())


def _label(student: Student) -> str:
    return printable_name(f"{student.name} ({student.id})" if student.name else student.id)

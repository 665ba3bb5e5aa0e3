"""Lists everyone in a class, whether they handed something in or are only on the roster."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from unicodedata import normalize

from softgrade.base.errors import GraderError
from softgrade.base.text import listed, printable_name
from softgrade.classes.intake.download import Submission
from softgrade.classes.intake.matching import match
from softgrade.classes.intake.roster import Roster, Student
from softgrade.classes.intake.spreadsheet import as_text, tidy, whole


@dataclass(eq=False)
class Person:
    """A person is a student, or a team that handed in one piece of work."""

    name: str
    submission: Submission | None
    students: list[Student]
    team: "Person | None" = None  # For a member who is set apart, by a decision of their own.

    @property
    def roster_name(self) -> str:
        """Returns the name on the roster, which is empty for someone whom it does not list."""
        return printable_name("; ".join(filter(None, (student.name for student in self.students))))


class People:
    """The people of a class can be looked up by whatever an instructor would call them."""

    def __init__(self, submissions: Sequence[Submission], roster: Roster | None) -> None:
        matches = match(roster, submissions) if roster else {}
        self.all = [
            Person(submission.name, submission, matches.get(submission.name, []))
            for submission in submissions
        ]
        self._taken = {person.name for person in self.all}
        self._teams = {person for person in self.all if person.students[1:]}
        claimed = {student for students in matches.values() for student in students}
        students = roster.students if roster else []
        self.all += [self._alone(student, None) for student in students if student not in claimed]
        self._by_name: defaultdict[str, list[Person]] = defaultdict(list)
        self._by_id: defaultdict[str, list[tuple[Person, Student | None]]] = defaultdict(list)
        for person in self.all:
            self._index(person)

    def _alone(self, student: Student, submission: Submission | None) -> Person:
        name = f"{student.name or 'Participant'}_{student.id}"
        if name in self._taken:
            name += " (roster)"
        self._taken.add(name)
        return Person(name, submission, [student])

    def _index(self, person: Person) -> None:
        for name in {_key(person.name), _key(as_text(printable_name(person.name)))}:
            self._by_name[name].append(person)
        for student in person.students:
            for id in set(map(_key, student.handles)):
                self._by_id[id].append((person, student))
        if person.submission and person.submission.lms_id and not person.students:
            self._by_id[_key(person.submission.lms_id)].append((person, None))

    def knows(self, text: str) -> bool:
        """Returns whether anyone has this name or id."""
        return bool(self._by_name.get(_key(text)) or self._by_id.get(_key(whole(text))))

    def find(self, text: str, alone: bool = False) -> Person:
        """Returns the one person whom `text` names.

        With `alone`, a member of a team is set apart from the others.
        """
        named = self._by_name[_key(text)]
        exact = [person for person in named if person.name == text]
        found = [(person, None) for person in exact or named] or self._by_id[_key(whole(text))]
        found = [pair for pair in found if pair[1]] or found
        if len(found) > 1:
            raise GraderError(f"{text!r} could be {listed([p.name for p, _ in found[:5]], 'or')}")
        if not found:
            raise GraderError(f"{text!r} matches no submission, and nobody in the roster")
        ((person, student),) = found
        if alone and student and (team := person) in self._teams:
            team.students = [member for member in team.students if member is not student]
            self.all.append(person := self._alone(student, team.submission))
            person.team = team
            self._by_name[_key(person.name)].append(person)
            for pairs in self._by_id.values():
                pairs[:] = [(person if member is student else p, member) for p, member in pairs]
        return person


def _key(text: str) -> str:
    # macOS stores an accent in a file's name apart from its letter, and a keyboard does not.
    return normalize("NFC", tidy(text)).casefold()

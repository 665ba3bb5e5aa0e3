"""Lists the grades that a run has moved, and says why each did."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from softgrade.base.text import listed, printable_name
from softgrade.classes.grades.deciding import Grade
from softgrade.classes.grades.history import Grounds, History, LastGrade, key_of
from softgrade.classes.intake.spreadsheet import number_in
from softgrade.classes.running.folder import ADJUSTMENTS
from softgrade.reports.wording import number

_GONE = "it has neither a result nor an adjustment any more"
_CONFIG_CHANGED = "the config changed"


class Change(NamedTuple):
    """This is one row of changes.csv."""

    who: str
    before: str
    after: str
    why: str


class _Upload(NamedTuple):
    """This is a grade as the gradebook gets it."""

    text: str
    out_of: float | None = None  # None where it is on the roster's scale, which never changes.

    @property
    def worth(self) -> float | str:
        """Returns what grades are compared by: their share of the points, or else their text."""
        value = number_in(self.text)
        return self.text if value is None else round(value / (self.out_of or 1), 9)

    def beside(self, other: "_Upload") -> str:
        """Returns the grade, with what it is out of if the other's total is not the same."""
        if self.out_of and self.out_of != other.out_of and number_in(self.text) is not None:
            return f"{self.text} of {number(self.out_of)}"
        return self.text


def changes(grades: Sequence[Grade], before: History, after: History) -> Iterator[Change]:
    """Yields each student whose final grade has moved, on the scale that is uploaded.

    While a grade waits for its marks, a change of the checks' points counts.
    """
    for grade in grades:
        old, new = before.get(key_of(grade)), after[key_of(grade)]
        was, now = _uploaded(old or LastGrade(), grade), _uploaded(new, grade)
        if was.worth != now.worth and (grade.is_listed or (old and old.score)):
            yield Change(grade.name, was.beside(now), now.beside(was), _why(grade, old, new))
        elif old and not new.score and None not in (pair := (old.checked, new.checked)):
            before_it, after_it = (f"{number(points or 0)} on the checks" for points in pair)
            if before_it != after_it:
                yield Change(grade.name, before_it, after_it, _why(grade, old, new))
    for name in sorted(before.keys() - map(key_of, grades)):
        if score := before[name].score:
            yield Change(name, score, "", _GONE)


def _uploaded(entry: LastGrade, grade: Grade) -> _Upload:
    students, score = grade.person.students, number_in(entry.score)
    if not students or students[0].maximum is None:
        return _Upload(entry.entered or entry.score, entry.max_score)
    if entry.entered or score is None or not entry.max_score:
        return _Upload(entry.entered or entry.score)
    return _Upload(number(students[0].scaled(score / entry.max_score, entry.max_score)))


def _why(grade: Grade, old: LastGrade | None, new: LastGrade) -> str:
    if not grade.is_listed:
        return _GONE
    if new.entered:
        return "a person entered a grade in the gradebook"
    if not (old and old.grounds and new.grounds):
        return _why_without_grounds(grade, was_known=old is not None)
    if changed := _changed_grounds(grade, old.grounds, new.grounds):
        return changed
    if old.max_score != new.max_score:
        return _CONFIG_CHANGED
    if old.entered:
        return "a person's grade is gone from the gradebook"
    return "the partner's grade changed" if grade.adjustment.same_as else "graded again"


def _why_without_grounds(grade: Grade, was_known: bool) -> str:
    if any(grade.adjustment._replace(accept=(), comments=())) or grade.is_decided:
        return ADJUSTMENTS + _reason(grade)
    return "graded again" if was_known else "a new submission"


def _changed_grounds(grade: Grade, old: Grounds, new: Grounds) -> str:
    """Words what has changed. A decision explains a grade alone, unless there is new work too."""
    others = ["a new upload"] if old.upload != new.upload else []
    if old.config != new.config:
        others.append(_changed_settings(old, new))
    if old.lateness != new.lateness:
        others.append("lateness, or its policy")
    if old.decisions == new.decisions:
        return "; ".join(others)
    is_alone = grade.adjustment.same_as or (old.upload, old.accepted) == (new.upload, new.accepted)
    return "; ".join([ADJUSTMENTS] if is_alone else [ADJUSTMENTS, *others]) + _reason(grade)


def _changed_settings(old: Grounds, new: Grounds) -> str:
    if old.accepted == new.accepted:
        return _CONFIG_CHANGED
    if new.accepted:
        return f"{ADJUSTMENTS} accepts {new.accepted}"
    return f"{ADJUSTMENTS} no longer accepts {old.accepted}"


def _reason(grade: Grade) -> str:
    credits = f"credit on {listed(grade.credited)}" if grade.credited else ""
    reason = "; ".join(filter(None, [credits, grade.adjustment.shown_reason]))
    return f": {printable_name(reason)}" if reason else ""

"""Holds the settings of a course, and the parts and checks that they ask for."""

import builtins
import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from softgrade.base.checking import number, require_known
from softgrade.base.digests import digest_of_data
from softgrade.base.errors import GraderError
from softgrade.base.languages import Commands
from softgrade.base.limits import Limits
from softgrade.base.points import is_meant, total
from softgrade.base.result import CheckResult
from softgrade.base.text import unknown
from softgrade.part import Part
from softgrade.softmax_judge import EXTRAS

# Each judge is imported only by a config that has work for it.
if TYPE_CHECKING:
    from softgrade.calling.calls import Call
    from softgrade.calling.scopes import Needs
    from softgrade.questions.part import QuestionsPart
    from softgrade.questions.question import Question
    from softgrade.softmax_judge.asking.table import Table
    from softgrade.softmax_judge.part import SoftmaxPart

FILE_NAME, KEY_NAME, BUNDLE_NAME = "softgrade.toml", "softgrade.key", "colab.pyz"
EXCERPTS_NAME, CALLS_NAME = "softgrade.excerpts", "softgrade.calls"
MAX_SEED = 2**53 - 1  # Any JSON reader keeps it exact.
# No result depends on the first six. The parts' own digests stand for the others.
_NOT_IN_THE_DIGEST = (
    "late",
    "manual",
    "requires",
    "markers",
    "starter",
    "folder",
    "key",
    "questions",
    "renames",
    "is_inferred",
)
Pairs = tuple[tuple[str, float], ...]


class Late(NamedTuple):
    """This is the policy for late work."""

    percent_per_day: float = 0
    grace_minutes: float = 0
    max_percent: float = 100


@dataclass(frozen=True)
class Config:
    """A config is all that grading needs, so that it can be sent to a machine that has none of our
    files.
    """

    decimals: int = 4
    extras: tuple[str, ...] = ()
    seed: int | None = None
    cases: tuple[tuple[str, Any], ...] = ()  # The softmax judge's scripts, by name.
    show_seeded_cases: bool | None = None  # None: shown, except on Gradescope.
    language: str | None = None
    program: str | None = None
    weights: Pairs = ()
    limits: Limits = Limits()  # noqa: RUF009
    languages: tuple[tuple[str, Commands], ...] = ()
    functions: "Table | None" = None
    late: Late = Late()  # noqa: RUF009
    questions: "tuple[Question, ...]" = ()
    points: Pairs = ()
    advice: tuple[str, ...] = ()
    support: tuple[tuple[str, bytes], ...] = field(default=(), repr=False)
    manual: Pairs = ()
    requires: tuple[str, ...] = ()
    markers: tuple[str, ...] = ()  # The course's own opener and closer.
    starter: str | None = None  # The path of the students' copy, from the config's folder.
    # These six are not in the file.
    folder: Path | None = field(default=None, compare=False)  # Where that lies.
    key: bytes = field(default=b"", repr=False)
    excerpts: bytes = field(default=b"", repr=False)  # Of the solution, in an official run.
    only: tuple[str, ...] = ()
    renames: tuple[tuple[str, str], ...] = ()  # One student's name, and the config's.
    is_inferred: bool = False  # There is no file, and the table was found by trying.

    def __getstate__(self) -> dict[str, Any]:
        """Leaves behind what is only cached."""
        return {setting.name: getattr(self, setting.name) for setting in fields(self)}

    @property
    def grades_functions(self) -> bool:
        """Returns whether the hand-ins are functions, as opposed to programs."""
        return bool(self.functions or self.questions)

    @property
    def softmax(self) -> "SoftmaxPart | None":
        """Returns the softmax part, if there is one.

        A config with neither functions nor questions grades a softmax program.
        """
        return None if self.questions and not self.functions else _softmax_part(self)

    @property
    def every_part(self) -> list[Part]:
        """Returns the parts of both judges, whatever `--only` leaves out."""
        return [*filter(None, [self.softmax]), *self._questions_part(self.questions)]

    @cached_property
    def parts(self) -> list[Part]:
        """Returns the parts that have a check to show.

        A question that has none is not even asked.
        """
        shown = {
            check.question
            for part in self.every_part
            for check in part.checks
            if self.shows(check.id, check.question)
        }
        softmax = self.softmax
        is_asked = softmax and (
            not self.only or any(check.question in shown for check in softmax.checks)
        )
        shown |= {*self.only}
        questions = [q for q in self.questions if not self.only or {q.id, q.part_of} & shown - {""}]
        return [*([softmax] if softmax and is_asked else []), *self._questions_part(questions)]

    def parts_without(self, kept: Collection[str]) -> list[Part]:
        """Returns the parts that ask the other questions. Softmax is asked whole, or not at all."""
        if not kept:
            return self.parts
        softmax = self.softmax
        is_asked = softmax and any(check.question not in kept for check in softmax.checks)
        questions = [question for question in self.questions if question.id not in kept]
        return [*([softmax] if softmax and is_asked else []), *self._questions_part(questions)]

    def _questions_part(self, questions: "Collection[Question]") -> "list[QuestionsPart]":
        if not (questions and self.key):  # There is no key while one is being made.
            return []
        from softgrade.questions.key.stored import read_key
        from softgrade.questions.part import Conditions, QuestionsPart
        from softgrade.questions.worth import Scoring

        scoring = Scoring(dict(self.points), dict(self.weights), self.advice)
        conditions = Conditions(self.limits.cpu_seconds, list(dict(self.support)))
        return [QuestionsPart(list(questions), read_key(self.key), scoring, conditions)]

    @cached_property
    def graded_later(self) -> dict[str, float]:
        """Returns the points of each question that only a secret key can give."""
        shown = [q for q in self.questions if not self.only or q.id in self.only]
        return {id: points for p in self._questions_part(shown) for id, points in p.later.items()}

    def twins_of(self, question: str) -> list[str]:
        """Returns the other questions that ask for the same answers to the same inputs."""
        from softgrade.questions.key.stored import read_key

        return read_key(self.key).twins_of(question)

    @property
    def solutions_files(self) -> tuple[str, ...]:
        """Returns the paths at which the solution has the graded functions, if the key says."""
        if not self.key:
            return ()
        from softgrade.questions.key.stored import read_key

        entries = read_key(self.key).questions.values()
        return tuple(sorted({file for entry in entries for file in entry.files}))

    def shows(self, check: str, question: str) -> bool:
        """Returns whether `--only` lets a check through."""
        return not self.only or is_meant(self.only, check, question)

    @cached_property
    def checks(self) -> dict[str, CheckResult]:
        """Returns the checks that carry points and are shown, each as if it had been skipped."""
        every_check = (check for part in self.parts for check in part.checks)
        return {check.id: check for check in every_check if self.shows(check.id, check.question)}

    @property
    def max_score(self) -> float:
        """Returns the points that the checks add up to."""
        return total(check.max_score for check in self.checks.values())

    @property
    def max_total(self) -> float:
        """Returns the points of the checks and of the parts that a person grades."""
        return total([self.max_score, *dict(self.manual).values()])

    @property
    def is_by_question(self) -> bool:
        """Returns whether reports group the checks by question."""
        return bool(self.questions or self.points)

    @property
    def calls(self) -> "dict[str, list[Call]]":
        """Returns the calls that each question makes."""
        queries = self.functions.by_query() if self.functions else {}
        return queries | {q.id: [q.names] if q.call else [] for q in self.questions}

    @property
    def needs(self) -> "dict[str, Needs]":
        """Returns what each question that is only tests needs of a hand-in."""
        return {q.id: q.needs(q.test + q.hidden_tests) for q in self.questions if not q.call}

    @property
    def tested_names(self) -> list[str]:
        """Returns the variables and functions that those tests read."""
        names = {name for needs in self.needs.values() for name in needs.names}
        return sorted(names - vars(builtins).keys() - {"np"})

    @property
    def students_names(self) -> list[str]:
        """Returns the names that a hand-in has to define."""
        return sorted(
            {name for calls in self.calls.values() for call in calls for name in call.students}
        )

    @property
    def imports(self) -> list[tuple[str, str]]:
        """Returns each name that a question's call imports from the hand-in, with the module."""
        return sorted({pair for question in self.questions for pair in question.names.imports})

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """Returns the warnings about the config itself, which every result carries."""
        return tuple(warning for part in self.parts for warning in part.warnings)

    @property
    def spare_seconds(self) -> float:
        """Returns the most CPU time that a question gives its runs beyond the usual limit."""
        longest = max((question.cpu_seconds or 0 for question in self.questions), default=0)
        return max(longest - self.limits.cpu_seconds, 0)

    @property
    def data_files(self) -> set[str]:
        """Returns the files beside the config that the questions' inputs may read."""
        return {
            name
            for question in self.questions
            for name in question.files_read_by(dict(question.inputs))
        }

    @property
    def withheld_files(self) -> set[str]:
        """Returns the files that a measure keeps from the student's code, such as labels."""
        return {
            name
            for question in self.questions
            for name in question.files_read_by(question.withheld)
        }

    @property
    def libraries(self) -> list[str]:
        """Returns the array libraries that the calls need."""
        used = {library for question in self.questions for library in question.libraries}
        return sorted(used.union(self.functions.libraries if self.functions else ()))

    @cached_property
    def digest(self) -> str:
        """Returns a digest of the cases, and of every setting that a class's results depend on."""
        parts = [part.digest for part in self.every_part]
        return digest_of_data(self.settings_but(), parts, [q.id for q in self.questions])

    def settings_but(self, *left_out: str) -> dict[str, Any]:
        """Returns the settings that are given, and that a result depends on outside its parts."""
        settings = (s for s in fields(self) if s.name not in (*_NOT_IN_THE_DIGEST, *left_out))
        return {s.name: value for s in settings if (value := getattr(self, s.name)) != s.default}

    def adjusted(
        self, seed: int | None = None, extras: Iterable[str] = (), only: Collection[str] = ()
    ) -> Self:
        """Puts the command line's choices on top, and checks the whole."""
        config = replace(
            self,
            seed=self.seed if seed is None else number("seed", seed, 0, MAX_SEED, whole=True),
            extras=known_extras([*self.extras, *extras]),
        )
        if config.cases:
            from softgrade.softmax_judge.reading import require_askable

            require_askable(config.cases, None if config.functions else config.extras)
        config = replace(config, only=tuple(w for word in only for w in config._spelled_out(word)))
        if not (config.checks or config.graded_later) and (config.key or not config.questions):
            raise GraderError("every weight is 0, so there is nothing to grade")
        return config

    def _spelled_out(self, word: str) -> list[str]:
        """Returns a word of `--only`, and unless it is a question, those whose names have it."""
        checks = self.checks.values()
        questions = dict.fromkeys(check.question for check in checks)
        named = [id for id in questions if word not in questions and word in id.split("-")]
        if not (
            named
            or word in self.graded_later
            or any(is_meant([word], check.id, check.question) for check in checks)
        ):
            raise GraderError(unknown("check", word, dict.fromkeys([*questions, *self.checks])))
        return [word, *named]


def _softmax_part(config: Config) -> "SoftmaxPart":
    settings = config.decimals, config.extras, config.seed or 0, config.cases, config.functions
    return _part_for(*settings, config.weights, config.points, config.advice, config.is_inferred)


@lru_cache(maxsize=4)  # A class shares one.
def _part_for(*settings: Any) -> "SoftmaxPart":
    from softgrade.softmax_judge.part import SoftmaxPart
    from softgrade.softmax_judge.settings import Settings

    return SoftmaxPart(Settings(*settings))


def secret_seed() -> int:
    """Draws a seed that no student can guess."""
    return int.from_bytes(os.urandom(6))


def known_extras(names: list[Any]) -> tuple[str, ...]:
    """Returns the extras in their usual order, and refuses a name that is not one."""
    require_known("extra", names, EXTRAS)
    return tuple(extra for extra in EXTRAS if extra in names)

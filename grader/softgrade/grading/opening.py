"""Makes a submission ready to be asked: builds a program, or stages the calls of its functions."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from posixpath import basename
from typing import TYPE_CHECKING, NamedTuple

from softgrade.base.errors import NotInstalled
from softgrade.base.limits import MOST_TIMES_THE_LIMIT
from softgrade.base.result import Result, Suggestion
from softgrade.base.text import listed, printable_name
from softgrade.calling.locations import location_in
from softgrade.grading.choosing import wanted_names
from softgrade.grading.config import Config
from softgrade.grading.environment import is_hidden_by
from softgrade.part import HIDDEN_LACK, Judgement, Subject
from softgrade.running import system
from softgrade.running.building import Builder, Setup
from softgrade.running.program import Program
from softgrade.running.workspace import Containment
from softgrade.submission.source import Source

if TYPE_CHECKING:
    from softgrade.calling.scopes import Needs
    from softgrade.loading.code import Code
    from softgrade.loading.selection import Selection

_MISSING_FILE = re.compile(
    r"(?m)^FileNotFoundError: (?:.Errno 2. No such file or directory: )?'?(.+?)'?(?: not found.)?$"
)
_IMPORT_SECONDS = 20  # Where nothing can be forked, every run imports NumPy or torch anew.


class OpenHandIn(NamedTuple):
    """A submission that is built or staged, with what it was made from."""

    subject: Subject
    program: Program
    builder: Builder
    source: Source
    containment: Containment
    code: "Code | None" = None  # With `selection`, for functions.
    selection: "Selection | None" = None
    withheld: Collection[str] = ()  # The files of labels, which no hand-in gets.

    @property
    def ran_as_chosen(self) -> bool:
        """Returns whether the chosen statements sufficed, and gave no cause for remark."""
        caller = self.subject.caller
        return not (caller and (caller.runs_everything or caller.doubts or caller.notes))

    def lacking_for(self, judgements: Sequence[Judgement]) -> NotInstalled | None:
        """Returns what this machine lacks, if a check has failed for that.

        Raises GraderError if a program gave no answer since its toolchain is broken.
        """
        complaints = (text for judgement in judgements for text in judgement.complaints() if text)
        for complaint in dict.fromkeys(complaints):
            if lacking := self.lacking(complaint):
                return lacking
        if not (self.code or any(judgement.has_numbers for judgement in judgements)):
            self.builder.require_working_toolchain()
        return None

    def lacking(self, complaint: str) -> NotInstalled | None:
        """Says what this machine lacks, if that is what a complaint is about."""
        from softgrade.calling.inside import workers
        from softgrade.submission.projects.python import PYTHON_2, construct_in

        location = self.code and location_in(complaint, self.code.files)
        place, sandbox = f" ({location})" if location else "", self.containment.backend
        if self.code and sandbox != "off" and workers.REMARK in complaint:
            why = f"the sandbox `{sandbox}` does not allow"
            return NotInstalled("worker processes", f"{place}. Use --sandbox bubblewrap", why)
        if complaint == HIDDEN_LACK:
            return NotInstalled("a library or a file", why="a hidden test found missing here")
        if self.code and (file := _MISSING_FILE.search(complaint)):
            why = "is neither in the hand-in nor among the course's `support` files"
            if basename(file[1]).lower() in (basename(name).lower() for name in self.withheld):
                why = "is taken out of every hand-in, since the course's labels are in such a file"
            return NotInstalled(f"the file {file[1]}", place, why)
        if what := self.builder.lacking(complaint):
            if self.source.language == "python" and is_hidden_by(sandbox, what):
                why = f"is installed, but in a folder that the sandbox `{sandbox}` hides"
                return NotInstalled(what, f"{place}. Install it with pip, and without -e", why)
            use = f": it uses {construct}" if (construct := construct_in(complaint)) else ""
            is_a_module = f"No module named '{what}" in complaint  # It may be the course's own.
            why = "is not installed here" + (", and was not handed in" if is_a_module else "")
            return NotInstalled(what, use + place + self.builder.whereabouts, why)
        for sign, advice in PYTHON_2.items() if self.code else ():
            if re.search(sign, complaint):
                return NotInstalled("Python 2", f"{place}; {advice}")
        return None

    def with_remarks(self, result: Result, config: Config) -> Result:
        """Returns the result with warnings on which code was graded, and doubts for a person."""
        code, selection, caller = self.code, self.selection, self.subject.caller
        if not (code and selection and caller):
            return result
        from softgrade.calling import remarks

        calls = [call for its_calls in config.calls.values() for call in its_calls]
        doubts = [*remarks.doubts(code, selection, wanted_names(config).values()), *caller.doubts]
        doubts = list(map(printable_name, doubts))
        suggestions = []
        for name in sorted(caller.missing & {*config.students_names}):
            if others := remarks.stand_ins(code, name, calls):
                signatures = listed((other.signature for other in others), "or")
                doubts.append(
                    printable_name(f"there is no {name}, but {signatures} could be meant")
                )
                suggestions.append(Suggestion(doubts[-1], "rename", f"{others[0].name}={name}"))
        reused = (
            remarks.name_reused(name, statement.location)
            for name, statement in selection.results.items()
            if name in config.students_names and not statement.is_guarded
        )
        notes = map(printable_name, dict.fromkeys([*reused, *caller.notes]))
        warnings = (*result.warnings, *doubts, *notes)
        return replace(result, warnings=warnings, doubts=(*doubts,), suggestions=(*suggestions,))


@contextmanager
def opened(
    source: Source,
    config: Config,
    containment: Containment,
    names: Mapping[str, str] | None = None,
    tools: str = "",
    libraries: Sequence[str] = (),
    needs: "Mapping[str, Needs] | None" = None,
) -> Iterator[OpenHandIn]:
    """Opens it for the config's calls and tests, or for calls of `names` and tests with `needs`.

    `tools` are as for `stage`.
    """
    limits = config.limits
    most_times = MOST_TIMES_THE_LIMIT if names is not None or config.grades_functions else 1
    for_a_large_case = (most_times - 1) * limits.cpu_seconds  # Or for the search for a slip.
    setup = Setup(
        limits, config.languages, containment, max(config.spare_seconds, for_a_large_case)
    )
    if names is None and not config.grades_functions:
        with (builder := Builder(source, setup)).built() as program:
            yield OpenHandIn(
                Subject(program, list(source.files)), program, builder, source, containment
            )
        return
    from softgrade.calling.caller import Caller
    from softgrade.calling.scopes import scope_of
    from softgrade.calling.staging import stage
    from softgrade.loading.code import Code
    from softgrade.loading.selection import Selection

    imports = [(module, name, name) for name, module in config.imports]
    code, names = Code(source, imports), wanted_names(config) if names is None else names
    libraries = sorted({*libraries, *config.libraries})
    called = {
        name
        for its_calls in config.calls.values()
        for call in its_calls
        for name, _ in call.arities
    }
    builtin_names = called & {*code.scope.defined}  # Such as a `filter` of the student's own.
    names = {**{name: name for name in builtin_names}, **names}
    selection = Selection(code, names.values(), libraries)
    if not system.HAS_FORK_SERVER:
        cpu, wall = (seconds + _IMPORT_SECONDS for seconds in limits[:2])
        setup = setup._replace(limits=limits._replace(cpu_seconds=cpu, wall_seconds=wall))
    # NumPy imports this on first use, which would be once in every question's process.
    if any(question.random for question in config.questions):
        libraries += ["numpy.random"]
    scopes = {id: scope_of(code, id, its) for id, its in (needs or config.needs).items()}
    builder = Builder(source, setup, stage(code, selection, names, libraries, tools, scopes))

    @contextmanager
    def apart(needs: "Mapping[str, Needs]") -> Iterator[Subject]:
        with opened(source, config, containment, needs=needs) as other:
            yield other.subject._replace(is_the_machines_fault=other.lacking)

    with builder.built() as program:
        caller = Caller(program, code)
        caller.graded = config.students_names
        subject = Subject(program, list(code.files), caller, containment.backend != "off", apart)
        withheld = config.withheld_files
        yield OpenHandIn(subject, program, builder, source, containment, code, selection, withheld)

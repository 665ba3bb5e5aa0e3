"""A submission made ready to be asked, through whichever interface the config has."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from softgrade.base.errors import NotInstalled
from softgrade.grading.config import CallSet, Config
from softgrade.running import system
from softgrade.running.building import Builder, Setup
from softgrade.running.program import Program
from softgrade.running.workspace import Containment
from softgrade.softmax.asking.asker import Asker, Transcript
from softgrade.softmax.asking.lines import LineAsker
from softgrade.submission.source import Source

if TYPE_CHECKING:
    from softgrade.softmax.asking.outline import Outline

_IMPORT_SECONDS = 20  # Where nothing can be forked, every run imports NumPy or torch anew.
_PYTHON_2 = re.compile(
    r"(?m)^SyntaxError: Missing parentheses in call to 'print'|^NameError: name 'xrange' is not"
)


class Opened:
    def __init__(self, source: Source, config: Config, builder: Builder, program: Program) -> None:
        self.source, self.program, self._config, self._builder = source, program, config, builder

    def asker(self, call_set: CallSet) -> Asker:
        files, decimals = list(self.source.files), self._config.decimals
        if not call_set.table:
            return LineAsker(self.program, decimals, files)
        from softgrade.softmax.asking.functions import FunctionAsker
        from softgrade.softmax.asking.outline import hint
        from softgrade.softmax.asking.staging import notebook_of

        notebook, names = notebook_of(self.source, self.source.entry), self.outline.names
        files += notebook.written
        return FunctionAsker(
            self.program, call_set.table, decimals, files, lambda name: hint(name, names, notebook)
        )

    @cached_property
    def outline(self) -> "Outline":
        from softgrade.softmax.asking.outline import outline

        return outline(self.program)

    def require_fair_machine(self, transcripts: Iterable[Transcript]) -> None:
        """Before a failure counts, see that it is not for want of something here."""
        heard = list(transcripts)
        complaints = [each.complaint for each in heard]
        self._builder.require_installed(complaints)
        if self._builder.layout.tools and any(map(_PYTHON_2.search, complaints)):
            raise NotInstalled("Python 2")
        if not any(reply.values or reply.misshapen for each in heard for reply in each.replies):
            self._builder.require_working_toolchain()


@contextmanager
def opened(
    source: Source, config: Config, containment: Containment, guessing: bool = False
) -> Iterator[Opened]:
    """With `guessing`, the functions are those that have the usual names."""
    limits, layout = config.limits, None
    if config.functions or guessing:
        from softgrade.calling.finding import Functions, code_of
        from softgrade.grading.choosing import USUAL_NAMES
        from softgrade.softmax.asking.staging import stage

        if config.functions:
            layout = stage(source, config.functions.students_names, config.functions.libraries)
        else:
            code = "\n".join(code_of(name, source.files) for name in (source.entry, *source.parts))
            names = Functions(USUAL_NAMES).defined_in(code) | {
                *re.findall(r"(?m)^class (\w+)", code)
            }
            layout = stage(source, sorted(names)[:100], ())
        if not system.HAS_FORK_SERVER:
            cpu, wall = (seconds + _IMPORT_SECONDS for seconds in limits[:2])
            limits = limits._replace(cpu_seconds=cpu, wall_seconds=wall)
    builder = Builder(source, Setup(limits, config.languages, containment), layout)
    with builder.built() as program:
        yield Opened(source, config, builder, program)

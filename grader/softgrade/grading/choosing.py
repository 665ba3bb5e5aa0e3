"""From a hand-in to the source that is graded. Every command comes through here."""

import re

from softgrade.base.errors import SubmissionError
from softgrade.base.limits import MEGABYTE
from softgrade.grading.config import FILE_NAME, Config
from softgrade.submission.files import HandIn, is_archive, is_notebook, text_of
from softgrade.submission.find import Seeker, find, named
from softgrade.submission.imports import Imports
from softgrade.submission.programs import Programs
from softgrade.submission.source import Source

# The names by which the functions are recognised where no table gives them.
USUAL_NAMES = (
    r"(?i)(?!test)\w*(soft_?max|entropy|loss|cost|grad|deriv|sigmoid|prob|xent|nll|bce)\w*"
)
_SPEAKS = re.compile(
    r"""["']LOGITS|\bstdin\b|fileinput|open\(0|(?s:input\(.*(?i:["'](logits|probs)["']))"""
)


class NoTable(SubmissionError):
    """What was handed in is functions, and nothing says how to call them."""

    def __init__(self, source: Source) -> None:
        super().__init__(
            f"{source.entry} holds functions, and no program that reads commands. "
            f"To grade functions, {FILE_NAME} needs a [functions] table; "
            "softgrade init DIR --from SOLUTION writes one"
        )
        self.source = source


def choose(hand_in: HandIn, config: Config, entry: str | None = None) -> Source:
    """`entry` is the file that the user named, if any."""
    if config.functions:
        from softgrade.calling.finding import Functions

        seeker = Functions("|".join(config.functions.students_names))
        if entry and not seeker.accepts(named(hand_in, entry).entry):
            raise SubmissionError(f"{entry} is neither Python nor a notebook, as [functions] needs")
        return _sought(hand_in, seeker, config, entry)
    try:
        source = _sought(hand_in, Programs(config.language), config, entry)
    except SubmissionError:
        _refuse_functions(hand_in, config, entry)
        raise
    if source.language == "python" and not _speaks(source):
        _refuse_functions(hand_in, config, entry)
    return source


def choose_functions(hand_in: HandIn, entry: str | None) -> Source:
    """Those that have the usual names."""
    from softgrade.calling.finding import Functions

    return _sought(hand_in, Functions(USUAL_NAMES), Config(), entry)


def _sought(hand_in: HandIn, seeker: Seeker, config: Config, entry: str | None) -> Source:
    source = named(hand_in, entry) if entry else find(hand_in, seeker, config.program)

    def is_needed(name: str) -> bool:
        is_bulky = (is_archive(name) or is_notebook(name)) and len(source.files[name]) > MEGABYTE
        is_ours = name.rpartition("/")[2] == FILE_NAME  # It may hold the seed.
        return name in (source.entry, *source.parts) or not (is_bulky or is_ours)

    return source._replace(files={n: c for n, c in source.files.items() if is_needed(n)})


def _speaks(source: Source) -> bool:
    if is_notebook(source.entry):
        return False
    if _SPEAKS.search(text_of(source.files[source.entry])):
        return True
    used = (
        name for name in Imports(source.files).reached_from(source.entry) if name.endswith(".py")
    )
    return bool(_SPEAKS.search("\n".join(text_of(source.files[name]) for name in used)))


def _refuse_functions(hand_in: HandIn, config: Config, entry: str | None) -> None:
    from softgrade.calling.finding import Functions, code_of

    seeker = Functions(USUAL_NAMES)
    files = hand_in.files
    if config.language not in (None, "python"):
        return
    if not entry and any(
        b'"LOGITS' in files[n] or b"'LOGITS" in files[n] for n in files if not is_notebook(n)
    ):
        return
    try:
        source = _sought(hand_in, seeker, config, entry)
    except SubmissionError:
        if any(
            is_notebook(n) or seeker.defined_in(code_of(n, files))
            for n in filter(seeker.accepts, files)
        ):
            raise
        return
    is_functions = is_notebook(source.entry) or seeker.defined_in(
        code_of(source.entry, source.files)
    )
    if is_functions and seeker.accepts(source.entry) and not _speaks(source):
        raise NoTable(source)

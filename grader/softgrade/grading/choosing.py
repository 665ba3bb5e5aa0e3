"""Chooses the source to grade in a hand-in. Every command comes through here."""

import posixpath
import re

from softgrade.base.errors import SubmissionError
from softgrade.base.limits import MEGABYTE
from softgrade.grading.config import BUNDLE_NAME, EXCERPTS_NAME, FILE_NAME, KEY_NAME, Config
from softgrade.grading.teaching import USUAL_NAMES
from softgrade.submission.files import Files, HandIn, is_archive, is_notebook, text_of
from softgrade.submission.find import Seeker, find, named
from softgrade.submission.imports import Imports
from softgrade.submission.programs import Programs
from softgrade.submission.source import Source

_SPEAKS = re.compile(
    r"""["']LOGITS|\bstdin\b|fileinput|open\(0|(?s:\binput\(.*(?i:["'](logits|probs)["']))"""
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
    """Returns what is to be graded. `entry` is the file that the user named, if any."""
    if config.grades_functions:
        wanted = "|".join([*wanted_names(config).values(), *config.tested_names])
        return choose_functions(hand_in, config, entry, wanted, is_exact=True)
    try:
        source = _sought(hand_in, Programs(config.language), config, entry)
    except SubmissionError:
        _refuse_functions(hand_in, config, entry)
        raise
    if source.language == "python" and not _speaks(source):
        _refuse_functions(hand_in, config, entry)
    return source


def wanted_names(config: Config) -> dict[str, str]:
    """Returns the student's name for each that the calls use."""
    renamed = {called: written for written, called in config.renames}
    return {name: renamed.get(name, name) for name in config.students_names}


def choose_functions(
    hand_in: HandIn,
    config: Config,
    entry: str | None,
    wanted: str = USUAL_NAMES,
    is_exact: bool = False,
) -> Source:
    """Returns the file that defines names like `wanted`, with the course's own files beside it."""
    from softgrade.loading.finding import Functions

    support = dict(config.support)
    imports, tested = tuple(config.imports), tuple(config.needs)
    seeker = Functions(wanted, tuple(support), is_exact, imports, config.solutions_files, tested)
    if entry and not seeker.accepts(named(hand_in, entry).entry):
        raise SubmissionError(f"{entry} is neither Python nor a notebook, as [functions] needs")
    source = _sought(hand_in, seeker, config, entry)
    home, files = posixpath.dirname(source.entry), dict(source.files)
    for path, content in support.items():
        files |= dict.fromkeys(_places_for(path, home, source.files), content)
    return source._replace(files=files)


def _places_for(path: str, home: str, files: Files) -> list[str]:
    """Returns where a file of the course's goes: beside the entry, and over each copy of it."""
    copies = [name for name in files if f"/{name}".lower().endswith(f"/{path}".lower())]
    # The entry may itself lie in the package that the file belongs to.
    folders, inside = home.split("/"), path.split("/")
    if inside[1:] and inside[0] in folders:
        home = "/".join(folders[: folders.index(inside[0])])
    elif inside[1:] and not copies:  # That package's folder may be the top of the hand-in.
        copies = [name for name in files if name == "/".join(inside[1:])]
    return [posixpath.join(home, path), *copies]


def _sought(hand_in: HandIn, seeker: Seeker, config: Config, entry: str | None) -> Source:
    source = named(hand_in, entry) if entry else find(hand_in, seeker, config.program)
    withheld = {posixpath.basename(name).lower() for name in config.withheld_files}

    def is_needed(name: str) -> bool:
        is_bulky = (is_archive(name) or is_notebook(name)) and len(source.files[name]) > MEGABYTE
        # These may hold answers.
        is_ours = name.rpartition("/")[2] in (FILE_NAME, KEY_NAME, EXCERPTS_NAME, BUNDLE_NAME)
        is_withheld = name.rpartition("/")[2].lower() in withheld
        return name in (source.entry, *source.parts) or not (is_bulky or is_ours or is_withheld)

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
    from softgrade.loading.finding import Functions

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
            is_notebook(n) or seeker.defined_in(n, files) for n in filter(seeker.accepts, files)
        ):
            raise
        return
    if not seeker.accepts(source.entry) or _speaks(source):
        return
    if is_notebook(source.entry) or seeker.defined_in(source.entry, source.files):
        raise NoTable(source)

"""Which of a submission's files are the program."""

import posixpath
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from softgrade.base.errors import SubmissionError
from softgrade.base.languages import LANGUAGES, Language, Words, language_of
from softgrade.submission.files import Files

_TESTS = re.compile(
    r"(^|/)(tests?/|test_[^/]*$|(conftest|setup)\.py$)|(_test|\.test|\.spec|[a-z]Tests?)\.\w+$"
)


class Source(NamedTuple):
    """A program in a known language, or else a `command` to run among the files."""

    files: Files
    language: str = ""
    entry: str = ""
    sources: Words = ()  # What the compiler is given.
    command: Words = ()
    folder: Path | None = None  # Where the command runs, if not in a copy of the files.


def find_program(files: Files, language: str | None = None, preferred: str | None = None) -> Source:
    """The one program among `files`. `preferred` names it, if a file of that name is there."""
    files = _without_wrapper(files)
    sources = [
        name
        for name in sorted(files)
        if (found := language_of(name))
        and language in (None, found.name)
        and not _is_certainly_a_test(name, files)
    ]
    if not sources:
        raise SubmissionError(_nothing_found(files, language))
    entries = [preferred] if preferred and preferred in sources else _entries(sources, files)
    if len(entries) > 1:
        listed = "".join(f"\n  {name}" for name in entries[:10])
        raise SubmissionError(
            f"there are {len(entries)} programs; name one file, or remove the others:{listed}"
        )
    return program_at(entries[0], files)


def program_at(entry: str, files: Files) -> Source:
    language = _language(entry)
    # Another program's source is left out, and so is one that is pasted in by an #include.
    used = used_by(entry, files)
    pasted = {word for name in used for word in _imports(name, files)}
    sources = [entry] + [
        name
        for name in sorted(files)
        if name != entry
        and language_of(name) is language
        and _base(name) not in pasted
        and (name in used or not (_can_start(name, files) or _TESTS.search(name)))
        and not (language.compiles_one_folder and _folder(name) != _folder(entry))
    ]
    if language.needs_recoding:
        files = files | {name: _text(name, files).encode() for name in sources}
    renamed = {name: _proper_name(name, files) for name in sources}
    files = {renamed.get(name, name): content for name, content in files.items()}
    return Source(files, language.name, renamed[entry], tuple(renamed.values()))


def imported_stems(name: str, files: Files) -> set[str]:
    """The names, less their suffixes, of the files and folders that `name` may use."""
    return {stem(word) for word in _imports(name, files)} | {
        part for word in _imports(name, files) for part in word.split(".")
    }


def stem(name: str) -> str:
    return PurePosixPath(name).stem


def used_by(entry: str, files: Files) -> set[str]:
    """`entry`, and the files that it reaches through imports."""
    used, pending = {entry}, [entry]
    while pending:
        stems = imported_stems(pending.pop(), files)
        reached = {name for name in files if stem(name) in stems or _is_index(name, stems)} - used
        used |= reached
        pending += reached
    return used


def _entries(sources: list[str], files: Files) -> list[str]:
    candidates = _narrow(sources, (name for name in sources if not _TESTS.search(name)))
    candidates = _narrow(candidates, (name for name in candidates if _can_start(name, files)))
    candidates = candidates[:50]  # Enough to call it ambiguous, and the next step is quadratic.
    uses = {name: used_by(name, files) for name in candidates}
    helpers = {
        helper
        for name, used in uses.items()
        for helper in used & uses.keys()
        if name not in uses[helper] and language_of(helper) is language_of(name)
    }
    candidates = _narrow(candidates, (name for name in candidates if name not in helpers))

    def reads_commands(name: str) -> bool:
        own = (each for each in uses[name] if language_of(each) in (None, language_of(name)))
        return any(b"LOGITS" in files[each] for each in own)

    return _narrow(candidates, filter(reads_commands, candidates))


def _is_certainly_a_test(name: str, files: Files) -> bool:
    """The name alone is not proof: a lone test.py may be the program."""
    return bool(_TESTS.search(name) and _imports(name, files) & {"pytest", "softgrade"})


def _narrow(candidates: list[str], better: Iterable[str]) -> list[str]:
    return list(better) or candidates


def _language(name: str) -> Language:
    if language := language_of(name):
        return language
    raise SubmissionError(f"{name} is in no language that softgrade knows; run it with --cmd")


def _text(name: str, files: Files) -> str:
    return files[name].decode("utf-8-sig", "replace")


def _imports(name: str, files: Files) -> set[str]:
    language = language_of(name) or (LANGUAGES["c"] if name.endswith((".h", ".hpp")) else None)
    clauses = re.findall(language.imports, _text(name, files)) if language else []
    return {word for clause in clauses for word in re.findall(r"[\w.+-]+", clause)}


def _is_index(name: str, stems: set[str]) -> bool:
    return stem(name) in ("__init__", "index", "mod") and _base(_folder(name)) in stems


def _can_start(name: str, files: Files) -> bool:
    return bool(re.search(_language(name).main, _text(name, files)))


def _proper_name(name: str, files: Files) -> str:
    """The name that the toolchain insists on. A download may have changed it."""
    path, pattern = PurePosixPath(name), _language(name).declared_name
    path = path.with_suffix(path.suffix.lower())
    if pattern:
        code = re.sub(
            r"(?s)//[^\n]*|/\*.*?(\*/|$)|\"(\\.|[^\"\\\n])*\"|'\\?.'", "", _text(name, files)
        )
        for found in re.finditer(pattern, code):
            if code.count("{", 0, found.start()) == code.count("}", 0, found.start()):
                path = path.with_stem(found[1])
                break
    return name if str(path) in files else str(path)


def _base(name: str) -> str:
    return name.rpartition("/")[2]


def _folder(name: str) -> str:
    return name.rpartition("/")[0]


def _without_wrapper(files: Files) -> Files:
    """Without the folders that hold everything, as zipping a folder adds one."""
    common = posixpath.commonpath(list(map(_folder, files))) if files else ""
    return {name.removeprefix(f"{common}/"): content for name, content in files.items()}


def _nothing_found(files: Files, language: str | None) -> str:
    accepted = [LANGUAGES[language]] if language else LANGUAGES.values()
    suffixes = ", ".join(each.suffixes[0] for each in accepted)
    found = f"only {', '.join(sorted(files)[:5])}" if files else "no files"
    reason = f', as the config has language = "{language}"' if language else ""
    return f"no program was found: looked for {suffixes}{reason}, and saw {found}"

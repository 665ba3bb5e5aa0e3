"""Reads an instructor's `.in` scripts. The reference supplies their answers."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from softgrade_reference.parsing import ScriptError, read_script
from softgrade_reference.protocol import EXTRAS, LOGITS, NEEDS, Script, problems
from softgrade_reference.verdict import Rule

# Both for the folder as a whole. They keep a sound program's output well inside its limit.
MAX_BYTES = 1_000_000
MAX_ANSWER_VALUES = 100_000


def load_scripts(folder: Path) -> tuple[tuple[str, Script], ...]:
    """Returns each script in clean form, with its file's name."""
    files = sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() == ".in" and not path.name.startswith(".") and path.is_file()
    )
    if not files:
        raise ScriptError(f"{folder}: no .in files are there")
    if sum(path.stat().st_size for path in files) > MAX_BYTES:
        raise ScriptError(f"{folder}: the scripts are over the limit of {MAX_BYTES:,} bytes")
    scripts = tuple((path.relative_to(folder).as_posix(), _load(path)) for path in files)
    widths = (problem.width for _, script in scripts for problem in problems(script))
    if sum(widths) > MAX_ANSWER_VALUES:
        raise ScriptError(
            f"{folder}: the answers are over the limit of {MAX_ANSWER_VALUES:,} values"
        )
    return scripts


def _load(path: Path) -> Script:
    # A stray byte in a comment is harmless, and one anywhere else is refused with its line.
    with path.open(encoding="utf-8-sig", errors="replace") as source:
        try:
            script = read_script(source)
        except ScriptError as error:
            raise ScriptError(f"{path}, {error}") from None
    if not any(problems(script)):
        raise ScriptError(f"{path}: there is no query, so the script would test nothing")
    return script


def require_extras(scripts: Sequence[tuple[str, Script]], extras: Collection[str]) -> None:
    """Refuses a script that uses a command which the students were not asked for."""
    for name, script in scripts:
        for extra in EXTRAS.keys() - extras:
            commands = {
                *EXTRAS[extra],
                *(setter for query in EXTRAS[extra] for setter in NEEDS[query]),
            }
            for line in script:
                if line.command in commands - {LOGITS}:
                    raise ScriptError(f"{name}: {line.command} needs the extra {extra}")


def warnings(scripts: Sequence[tuple[str, Script]], rule: Rule) -> Iterator[str]:
    """Yields a warning for each script on which sound methods disagree."""
    for name, script in scripts:
        if not all(map(rule.is_well_conditioned, problems(script))):
            yield (
                f"{name} is ill-conditioned: sound methods disagree on it, "
                "so it is judged with a wider allowance"
            )

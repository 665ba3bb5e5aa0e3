"""Picks out the files of a hand-in that are programs of the protocol."""

from collections.abc import Iterable
from typing import NamedTuple

from softgrade.base.languages import LANGUAGES, language_of
from softgrade.submission.files import Files, is_code
from softgrade.submission.find import Candidates
from softgrade.submission.imports import TESTS, Imports, can_start, imports

_MOST_COMPARED = 50  # Enough to call it ambiguous, and comparing is quadratic.
_TEST_LIBRARIES = {"pytest", "softgrade"}


class Programs(NamedTuple):
    """Seeks a program, in one language or in any."""

    language: str | None = None

    def accepts(self, name: str) -> bool:
        """Returns whether a file is in the language that is asked for."""
        found = language_of(name)
        return bool(found and self.language in (None, found.name))

    def __str__(self) -> str:
        accepted = [LANGUAGES[self.language]] if self.language else LANGUAGES.values()
        reason = f', as the config has language = "{self.language}"' if self.language else ""
        return ", ".join(language.suffixes[0] for language in accepted) + reason

    def among(self, files: Files, chosen: str = "") -> Candidates:
        """Returns the files that could be the program."""
        if chosen:
            return Candidates([chosen], is_convincing=True)
        names = [n for n in sorted(files) if self.accepts(n) and not _is_certainly_a_test(n, files)]
        graph = Imports(files)
        names = _narrow(names, (name for name in names if not TESTS.search(name)))
        names = _narrow(names, (name for name in names if can_start(name, files)))
        names = sorted(names, key=lambda name: not _mentions_commands(files[name]))
        uses = {name: graph.reached_from(name) for name in names[:_MOST_COMPARED]}
        helpers = {
            helper
            for name, used in uses.items()
            for helper in uses.keys() & used
            if name not in uses[helper] and language_of(helper) is language_of(name)
        }
        names = _narrow(list(uses), (name for name in uses if name not in helpers))

        def speaks(name: str) -> bool:
            language = language_of(name)
            # A compiler also links files that no import names.
            alone = language and language.commands.build
            linked = (n for n in files if alone and is_code(n) and not can_start(n, files))
            same_language = (n for n in uses[name] if language_of(n) in (None, language))
            return any(_mentions_commands(files[n]) for n in same_language) or (
                len(names) == 1 and any(_mentions_commands(files[n]) for n in linked)
            )

        speaking = list(filter(speaks, names))
        return Candidates(sorted(speaking or names), is_convincing=bool(speaking))


def _mentions_commands(content: bytes) -> bool:
    return b"LOGITS" in content


def _is_certainly_a_test(name: str, files: Files) -> bool:
    """Returns whether a file is named as a test and imports a test library.

    A lone test.py may be the program.
    """
    return bool(TESTS.search(name) and imports(name, files) & _TEST_LIBRARIES)


def _narrow(names: list[str], better: Iterable[str]) -> list[str]:
    return list(better) or names

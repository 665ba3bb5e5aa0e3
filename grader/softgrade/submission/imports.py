"""Works out which of a hand-in's files use which, as far as their text tells."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache

from softgrade.base.languages import LANGUAGES, language_of
from softgrade.submission.files import Files, is_code, text_of

_INDEXES = ("__init__", "index", "mod")
TESTS = re.compile(
    r"(^|/)(tests?/|test_[^/]*$|Test[A-Z][^/]*$|(conftest|setup)\.py$)"
    r"|(_test|\.test|\.spec|[a-z]Tests?)\.\w+$"
)


def stem(name: str) -> str:
    """Returns a file's name without its folder and its suffix."""
    return posixpath.splitext(posixpath.basename(name))[0]


def imports(name: str, files: Files) -> frozenset[str]:
    """Returns the words in a file's import clauses."""
    if not is_code(name):
        return frozenset()
    return _words((language_of(name) or LANGUAGES["c"]).imports, files[name])


@lru_cache(maxsize=256)
def _words(clause: str, content: bytes) -> frozenset[str]:
    return frozenset(re.findall(r"[\w.+-]+", " ".join(re.findall(clause, text_of(content)))))


def can_start(name: str, files: Files) -> bool:
    """Returns whether a file has what starts a program in its language, such as `main`."""
    language = language_of(name)
    return bool(language and re.search(language.main, text_of(files[name])))


class Imports:
    """This is the import graph of a hand-in.

    `words_of` gives a file's imported names, by default from its text.
    """

    def __init__(
        self, files: Files, words_of: Callable[[str], Iterable[str]] | None = None
    ) -> None:
        self._words_of = words_of or (lambda name: imports(name, files))
        self._by_stem: defaultdict[str, list[str]] = defaultdict(list)
        for name in files:
            key = stem(posixpath.dirname(name)) if stem(name) in _INDEXES else stem(name)
            for word in {key, stem(name)}:
                self._by_stem[word.lower()].append(name)

    def reached_from(self, entry: str) -> list[str]:
        """Returns `entry`, and then the files that it may reach, the nearest first."""
        reached, seen = [entry], {""}
        for name in reached:
            words = self._words_of(name)
            stems = {part.lower() for word in words for part in (stem(word), *word.split("."))}
            new = {file for key in stems - seen for file in self._by_stem.get(key, ())}
            reached += sorted(new.difference(reached))
            seen |= stems
        return reached

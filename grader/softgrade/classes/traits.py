"""What a submission's code shows, apart from its behaviour. Nothing here changes a score."""

import keyword
import re
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from softgrade.calling.finding import code_of
from softgrade.submission.files import is_code, is_notebook
from softgrade.submission.imports import Imports
from softgrade.submission.source import Source

_MOST_CHARACTERS = 200_000
_TEXT = r""""(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'"""
_PYTHON_COMMENTS = re.compile(
    rf"""(?s)#[^\n]*|\"\"\".*?(?:\"\"\"|$)|\'\'\'.*?(?:\'\'\'|$)|\\\n|({_TEXT})"""
)
_C_COMMENTS = re.compile(rf"(?s)//[^\n]*|/\*.*?(?:\*/|$)|({_TEXT})")
_TOKEN = re.compile(rf"{_TEXT}|\.?\w+|\n|\S")
_KEYWORDS = {
    *keyword.kwlist,
    *[
        "int",
        "double",
        "float",
        "void",
        "do",
        "switch",
        "case",
        "max",
        "min",
        "sum",
        "len",
        "exp",
        "log",
        "range",
    ],
}

_READY_MADE = (
    r"(?:log_?)?softmax|log_loss|nll_?loss"
    r"|(?:sparse_)?(?:softmax_|categorical_|binary_)?cross_?entropy\w*"
)
_LIBRARY = r"scipy|torch|tensorflow|keras|jax|sklearn|optax"
_TEST = re.compile(r"(?m)^def (?:test|check)\w*\(.*(?:\n(?:[ \t].*|$))*+")
_DEFINITION = re.compile(r"(?m)^(?:def|class) .*(?:\n(?:[ \t)].*|$))*+")


class Traits(NamedTuple):
    statements: list[tuple[int, int]] = []  # noqa: RUF012 - each one's checksum and its length.
    library: str = ""  # The ready-made softmax or cross-entropy that it calls.


def traits_of(source: Source, is_functions: bool) -> Traits:
    files, entry = source.files, source.entry
    used = [] if is_notebook(entry) else filter(is_code, Imports(files).reached_from(entry))
    names = dict.fromkeys([entry, *sorted([*used, *source.parts])])
    code = "\n".join(code_of(name, files) for name in names)[:_MOST_CHARACTERS]
    bare = _bare(code, source.language)
    library = _library_call(bare, is_functions) if source.language == "python" else ""
    return Traits(statements_in(bare, source.language), library)


def _bare(code: str, language: str) -> str:
    return (_PYTHON_COMMENTS if language == "python" else _C_COMMENTS).sub(
        lambda m: m[1] or " ", code
    )


def statements_in(code: str, language: str) -> list[tuple[int, int]]:
    """The same whatever the comments, the spacing and the names."""
    statements = filter(None, _split(_TOKEN.findall(_bare(code, language)), language))
    return [(zlib.crc32(" ".join(_nameless(each)).encode()), len(each)) for each in statements]


def _split(tokens: list[str], language: str) -> Iterator[list[str]]:
    ends = (";", "\n") if language == "python" else (";", "{", "}", *["\n"] * (language == "go"))
    statement: list[str] = []
    depth = 0
    for token in tokens:
        depth = max(depth + (token in "([") - (token in ")]"), 0)
        if token in ends and not depth:
            yield statement
            statement = []
        elif token != "\n":
            if token in ")]" and statement[-1:] == [","]:  # A formatter adds and removes these.
                statement.pop()
            statement.append(token)
    yield statement


def _nameless(tokens: list[str]) -> Iterator[str]:
    numbers: dict[str, str] = {}
    for token in tokens:
        is_name = token.lstrip(".").isidentifier() and token.lstrip(".") not in _KEYWORDS
        yield numbers.setdefault(token, f"${len(numbers)}") if is_name else token.replace("'", '"')


def _library_call(code: str, is_functions: bool) -> str:
    """Comparing one's own answer with a library's, outside the functions, is no use of it."""
    imports = re.findall(rf"(?m)^\s*(?:from|import) +(?:{_LIBRARY})\b(?:[^(\n]*\([^)]*\)|.*)", code)
    bound = {name for line in imports for name in re.findall(r"\w+", line)}
    own = set(re.findall(r"\b(?:def|class) +(\w+)", code))
    renamed = re.findall(rf"(?i)\b(?:{_READY_MADE}) as (\w+)", " ".join(imports))
    body = _TEST.sub("", "\n".join(_DEFINITION.findall(code)) if is_functions else code)
    names = "|".join([_READY_MADE, *renamed])
    for call in re.finditer(
        rf"(?i)(?<![\w.])([\w.]{{0,60}}\.|\)\.)?({names})\((dim=|-?\d)?", body if imports else ""
    ):
        owner = (call[1] or "").partition(".")[0]
        is_a_method = owner and call[3] and "torch" in bound and owner != "self"
        if is_a_method or (owner in bound if owner else call[2] in bound - own):
            return f"{call[1] or ''}{call[2]}".lstrip(").")
    return ""

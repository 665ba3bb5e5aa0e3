"""Notes what a submission's code shows, apart from its behaviour. Nothing here changes a score."""

import ast
import hashlib
import keyword
import re
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from softgrade.grading.teaching import READY_MADE
from softgrade.loading.code import Code
from softgrade.loading.statements import DEFINITIONS, parsed
from softgrade.submission.files import is_code, text_of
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
    *"int double float void do switch case max min sum len exp log range".split(),  # noqa: SIM905
}

_CONSTANTS = {"true", "false", "null", "nil", "break", "continue", "INFINITY", "NAN", "Infinity"}
_LIBRARY = r"scipy|torch|tensorflow|keras|jax|sklearn|optax"
_TEST = re.compile(r"(?m)^def (?:test|check)\w*\(.*(?:\n(?:[ \t].*|$))*+")
_DEFINITION = re.compile(r"(?m)^(?:def|class) .*(?:\n(?:[ \t)].*|$))*+")


class Traits(NamedTuple):
    """A submission's traits are what is compared in the search for copied code."""

    statements: list[tuple[int, int]] = []  # noqa: RUF012 - each one's checksum and its length.
    library: str = ""  # The ready-made softmax or cross-entropy that it calls.
    program: str = ""  # A digest that only comments, spacing and its own names leave the same.


def traits_of(source: Source, is_functions: bool) -> Traits:
    """Reads the traits of the code that was graded."""
    if is_functions:
        texts = [statement.text for statement in Code(source).statements]
    else:
        used = filter(is_code, Imports(source.files).reached_from(source.entry))
        texts = [text_of(source.files[name]) for name in used]
    code = "\n".join(texts)[:_MOST_CHARACTERS]
    bare = _bare(code, source.language)
    library = _library_call(bare, is_functions) if source.language == "python" else ""
    return Traits(statements_in(bare, source.language), library, _digest(code, source.language))


def _digest(code: str, language: str) -> str:
    """Numbers the names that the program itself gives. A library's, and the order, count."""
    words, defined = _python_words(code) if language == "python" else _tokens(code, language)
    numbers: dict[str, str] = {}
    plain = (numbers.setdefault(w, f"${len(numbers)}") if w in defined else w for w in words)
    return hashlib.sha256(" ".join(plain).encode(errors="replace")).hexdigest()[:16]


def _python_words(code: str) -> tuple[list[str], set[str]]:
    """Spells the syntax tree out, which has the indentation in it and no comment."""
    if (tree := parsed(code)) is None:
        return [code], set()
    words, defined, nodes = [], set[str](), list[ast.AST](tree)
    for node in nodes:
        children = [c for c in ast.iter_child_nodes(node) if not _is_docstring(c)]
        lists = [
            len(v) - sum(map(_is_docstring, v)) for v in vars(node).values() if isinstance(v, list)
        ]
        # A variable `mean` does not rename `.mean`.
        mark = "." if isinstance(node, ast.Attribute) else ""
        texts = [mark + v for v in vars(node).values() if isinstance(v, str)]
        words += [f"<{type(node).__name__}{lists}{len(children)}>"]
        words += [repr(node.value)] if isinstance(node, ast.Constant) else texts
        if isinstance(node, (*DEFINITIONS, ast.arg)) or type(getattr(node, "ctx", 0)) is ast.Store:
            defined.update(
                texts,
                (f".{text}" for text in texts if isinstance(node, DEFINITIONS) and node.col_offset),
            )
        defined.add(getattr(node, "asname", None) or "")
        nodes += children
    return words, defined


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _tokens(code: str, language: str) -> tuple[list[str], set[str]]:
    """Takes a name for the program's own where it is assigned to, or heads a function's body."""
    bare = _bare(code, language)
    given = re.findall(
        r"(?<![\w.:])([^\W\d]\w*)\s*(?::?=(?!=)|[,;\[)]|:(?!:)|\([^()]{0,200}\)[^;{}()]{0,40}\{)",
        bare,
    )
    typed = re.findall(r"(?:[:<(]|->|\bas)\s*(f32|f64|[iu]\d+|float\d*|long|[A-Z]\w*)\b", bare)
    return [t for t in _TOKEN.findall(bare) if t != "\n"], {*given} - {
        *typed
    } - _KEYWORDS - _CONSTANTS


def _bare(code: str, language: str) -> str:
    return (_PYTHON_COMMENTS if language == "python" else _C_COMMENTS).sub(
        lambda m: m[1] or " ", code
    )


def statements_in(code: str, language: str) -> list[tuple[int, int]]:
    """Returns a fingerprint of each statement, which is the same whatever the comments, the spacing
    and the names.
    """
    statements = filter(None, _split(_TOKEN.findall(_bare(code, language)), language))
    return [
        (zlib.crc32(" ".join(_nameless(statement)).encode()), len(statement))
        for statement in statements
    ]


def _split(tokens: list[str], language: str) -> Iterator[list[str]]:
    ends = (
        (";", "\n")
        if language == "python"
        else (";", "{", "}", *(["\n"] if language == "go" else []))
    )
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
    defined = set(re.findall(r"\b(?:def|class) +(\w+)", code))
    renamed = re.findall(rf"(?i)\b(?:{READY_MADE}) as (\w+)", " ".join(imports))
    for name in sorted(defined) if is_functions else ():  # An import may replace their own.
        last = rf"(?ms)^def {name}\b(?!.*^def {name}\b)"
        replaces = rf"{last}.*^from ((?:{_LIBRARY})\S*) import [^\n]*?\b{name}$"
        if re.fullmatch(f"(?i){READY_MADE}", name) and (found := re.search(replaces, code)):
            return f"{found[1]}.{name}"
    body = _TEST.sub("", "\n".join(_DEFINITION.findall(code)) if is_functions else code)
    names = "|".join([READY_MADE, *renamed])
    for call in re.finditer(
        rf"(?i)(?<![\w.])([\w.]{{0,60}}\.|\)\.)?({names})\((dim=|-?\d)?", body if imports else ""
    ):
        owner = (call[1] or "").partition(".")[0]
        is_a_method = owner and call[3] and "torch" in bound and owner != "self"
        if is_a_method or (owner in bound if owner else call[2] in bound - defined):
            return f"{call[1] or ''}{call[2]}".lstrip(").")
    return ""

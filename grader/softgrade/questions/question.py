"""A question, as [questions.NAME] gives it in the config."""

import ast
import hashlib
import keyword
import re
import textwrap
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple

from softgrade.base.checking import require_known, strings, table_of, typed
from softgrade.base.errors import GraderError
from softgrade.base.text import toml_string
from softgrade.calling.calls import Call, read_call, require_python, with_optional_imports
from softgrade.calling.inside.libraries import LIBRARIES

MAX_QUESTIONS = 60
MAX_INPUTS = 30
MAX_SIZES = 10  # Letters, in one question.
# These may also stand at the top of the config, for every question.
SHARED_SETTINGS = {"array": tuple(LIBRARIES), "dtype": ("float64", "float32")}


class Question(NamedTuple):
    id: str
    call: str
    answers: tuple[str, ...] = ()
    inputs: tuple[tuple[str, str], ...] = ()
    array: str = "numpy"
    dtype: str = "float64"
    title: str = ""
    up_to_sign: bool = False

    @property
    def names(self) -> Call:
        return read_call(self.call, tuple(dict(self.inputs)))

    @property
    def libraries(self) -> list[str]:
        return sorted({"numpy", self.array, *self.names.libraries})

    @property
    def sizes(self) -> list[str]:
        """Its letters, in the order in which the inputs name them."""
        found: dict[str, None] = {}
        for place, (_, text) in enumerate(self.inputs):
            nodes = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Name)]
            taken = {*dict(self.inputs[:place]), *(n.id for n in nodes if type(n.ctx) is ast.Store)}
            for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset)):
                if re.fullmatch("[A-Z]", node.id) and node.id not in taken:
                    found[node.id] = None
        return list(found)

    @property
    def request(self) -> dict[str, Any]:
        """What every call of it is sent, besides the inputs."""
        last = ", ".join(f"{name!r}: {name}" for name in self.answers)
        call = with_optional_imports(self.call) if self.names.imports else self.call
        call = f"{call}\n{{{last}}}" if last else call
        return {"call": call, "libraries": self.libraries, "array": self.array, "dtype": self.dtype}

    def label_of(self, path: str) -> str:
        """Returns an answer's name, such as `grads['W']`, or `result[0]` if it has none."""
        if not self.answers:
            return f"result{path}" if path else "the result"
        name, _, rest = path.removeprefix("['").partition("']")
        return name + rest

    def digest(self, decimals: int) -> str:
        """Covers all that its part of the key depends on, and so neither layout nor title."""
        inputs = [(name, ast.unparse(ast.parse(text))) for name, text in self.inputs]
        call = re.sub(r"[\s()]", "", ast.unparse(ast.parse(self.call)))
        facts: tuple[object, ...] = call, self.answers, inputs, self.array, self.dtype, decimals
        facts += ("up to sign",) * self.up_to_sign
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]

    def as_toml(self, defaults: Mapping[str, str] = {}) -> str:
        """Writes its table. `defaults` are the `array` and `dtype` at the top of the config."""
        lines = [f"[questions.{self.id}]", f"call = {toml_string(self.call)}"]
        if self.answers:
            lines.append(f"answers = [{', '.join(map(toml_string, self.answers))}]")
        for key in ("array", "dtype", "title"):
            if (value := getattr(self, key)) != defaults.get(key, self._field_defaults[key]):
                lines.append(f"{key} = {toml_string(value)}")
        lines += ["up_to_sign = true"] * self.up_to_sign
        names = (name if name.isascii() else toml_string(name) for name, _ in self.inputs)
        pairs = [f"{name} = {toml_string(text)}" for name, (_, text) in zip(names, self.inputs)]
        inline = f"inputs = {{ {', '.join(pairs)} }}"
        is_short = len(inline) <= 100 and "\n" not in inline
        return "\n".join(lines + ([inline] if is_short else [f"inputs.{p}" for p in pairs])) + "\n"


def read_questions(value: Any, defaults: Mapping[str, Any] = {}) -> tuple[Question, ...]:
    tables = table_of("questions", value)
    if len(tables) > MAX_QUESTIONS:
        raise GraderError(f"there are {len(tables)} questions, over the limit of {MAX_QUESTIONS}")
    for name, given in defaults.items():
        require_known(name, [given], SHARED_SETTINGS[name])
    return tuple(_question(id, table, defaults) for id, table in tables.items())


def _question(id: str, value: Any, defaults: Mapping[str, Any]) -> Question:
    key = f"questions.{id}"
    if not re.fullmatch(r"\w[\w-]{0,59}", id, re.ASCII):
        raise GraderError(f"{key!r}: a name has up to 60 letters, digits, _ and -")
    table = {**defaults, **table_of(key, value, Question._fields[1:])}
    for needed in {"call", "inputs"} - table.keys():
        raise GraderError(f"{key} needs `{needed}`")
    for name in table.keys() & SHARED_SETTINGS:
        require_known(f"{key}.{name}", [table[name]], SHARED_SETTINGS[name])
    typed(f"{key}.up_to_sign", table.get("up_to_sign", False), bool, "true or false")
    title = typed(f"{key}.title", table.get("title", ""), str, "text in quotes")
    table["title"] = " ".join(title.split())
    table["call"] = _python(f"{key}.call", table["call"])
    table["answers"] = strings(f"{key}.answers", table.get("answers", []), "variables")
    inputs = table_of(f"{key}.inputs", table["inputs"]).items()
    table["inputs"] = tuple((name, _input(f"{key}.inputs.{name}", name, v)) for name, v in inputs)
    require_python(f"{key}.call", table["call"], ends_in_an_answer=not table["answers"])
    _require_usable(key, question := Question(id, **table))
    return question


def _python(key: str, value: Any) -> str:
    return textwrap.dedent(typed(key, value, str, "Python in quotes")).strip()


def _input(key: str, name: str, value: Any) -> str:
    if not name.isidentifier() or keyword.iskeyword(name) or name in ("np", "torch"):
        raise GraderError(f"{key}: {name!r} cannot be a variable")
    text = repr(value) if isinstance(value, int | float) else _python(key, value)
    try:
        compile(text, key, "eval")
    except (SyntaxError, ValueError) as error:
        raise GraderError(f"{key} is not a Python expression: {error}") from None
    return text


def _require_usable(key: str, question: Question) -> None:
    inputs = dict(question.inputs)
    if not 0 < len(inputs) <= MAX_INPUTS or len(question.sizes) > MAX_SIZES:
        raise GraderError(f"{key} needs 1 to {MAX_INPUTS} inputs, with up to {MAX_SIZES} sizes")
    nodes = ast.walk(ast.parse(question.call))
    bound = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    for name in question.answers:
        if name not in bound | inputs.keys():
            guess = "".join(f" Did you mean {n}?" for n in get_close_matches(name, bound, 1))
            raise GraderError(f"{key}.answers names {name!r}, which the call does not bind.{guess}")
    if not question.names.students:
        raise GraderError(f"{key}.call calls nothing of the student's")

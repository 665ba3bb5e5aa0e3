"""Has a question drafted for each function of a solution, from the solution's own examples."""

import ast
import re
from collections.abc import Collection
from typing import Any, NamedTuple

from softgrade.base.errors import GraderError
from softgrade.base.text import printable, toml_string
from softgrade.calling.caller import Caller
from softgrade.calling.code import Code
from softgrade.calling.definitions import Definition
from softgrade.questions.question import MAX_QUESTIONS, Question, read_questions

_EXAMPLE_SECONDS = 10  # Of CPU time, for all the solution's top-level statements.
_NO_QUESTION = re.compile(
    r"(?i)(^|\.)(_(?!_call__)|test|check|plot|show|visuali|print|main$|load|rel_err)|_tests?(_case\w*)?$"
)
_USUAL_RESULTS = ("out", "cache", "loss", "cost", "grads")


class Undrafted(NamedTuple):
    """A function for which no question could be drafted, and why."""

    definition: Definition
    reason: str

    def as_toml(self) -> str:
        """Gives a question to fill in, as a comment."""
        own = self.definition
        callee = f"{own.owner}().{own.name}" if own.owner else own.name
        inputs = ", ".join(f'{name} = "array(N, D)"' for name in own.parameters)
        lines = [
            f"Not drafted: {self.reason}",
            f"[questions.{id_of(own)}]",
            f"call = {toml_string(f'{callee}({_listed(own)})')}",
            f"inputs = {{ {inputs} }}",
        ]
        return "".join(f"# {line}\n" for line in lines)


def _listed(definition: Definition) -> str:
    return ", ".join(definition.parameters)


def id_of(definition: Definition) -> str:
    return re.sub(r"\W", "_", definition.title.replace(".__call__", ""), flags=re.ASCII)[:60]


def draft(
    caller: Caller, code: Code, graded: Collection[str]
) -> tuple[dict[Question, Definition], list[Undrafted]]:
    """Gives the questions, and the functions that have none. `graded` ones need none."""
    functions = {d.title: d for d in code.definitions if not d.is_class and d.node}
    imported = code.outline.reach(
        name
        for each, (now, _) in code.effects.items()
        if code.is_in_an_entry(each)
        for name in now.calls
    ).names
    wanted = {
        title: each
        for title, each in functions.items()
        if title not in graded
        and not _NO_QUESTION.search(title)
        and (code.is_in_an_entry(each.statement) or (each.owner or each.name) in imported)
    }
    asked = {
        "titles": {_place(each): each.title for each in code.definitions if each.node},
        "wanted": {title: code.outline.reach(title.split(".")).source for title in wanted},
        "returns": {title: _result_names(each) for title, each in functions.items()},
        "seconds": _EXAMPLE_SECONDS,
    }
    ((replies, ending),) = caller.use_tool("questions.drafting.inside.drafting", [[asked]])
    found: dict[str, Any] = {each["title"]: each for each in replies if each}
    questions, others = dict[Question, Definition](), []
    for title, each in wanted.items():
        reply = found.get(title, {"reason": f"the solution {ending or 'ended Python'}"})
        try:
            if "reason" in reply:
                raise GraderError(reply["reason"])
            if len(questions) == MAX_QUESTIONS:
                raise GraderError(f"there may be only {MAX_QUESTIONS} questions")
            table = reply["question"] | {"inputs": dict(reply["question"]["inputs"])}
            questions |= dict.fromkeys(read_questions({id_of(each): table}), each)
        except GraderError as error:
            others.append(Undrafted(each, reason_in(str(error))))
    return questions, others


def reason_in(message: str) -> str:
    """Gives it on one line, less a traceback, which would quote the solution."""
    lines = message.strip().splitlines()
    return printable(" ".join(dict.fromkeys([lines[0], lines[-1]])), 400).replace("\n", " ")


def _place(definition: Definition) -> str:
    """Gives the source and the first line that Python's code object for it has."""
    statement, node = definition.statement, definition.node
    assert statement and statement.node and node
    first = min(getattr(n, "lineno", 0) for n in (node, *getattr(node, "decorator_list", ())))
    return f"{statement.location.source} {statement.location_of(first).line}"


def _result_names(definition: Definition) -> list[str]:
    """Gives the names in its last `return`, but none that only the solution's body has."""
    assert definition.node
    returns = [node.value for node in ast.walk(definition.node) if isinstance(node, ast.Return)]
    names = [getattr(each, "id", "") for each in getattr([None, *returns][-1], "elts", ())]
    is_function = isinstance(definition.node, ast.FunctionDef)
    told = re.findall(r"\w+", (is_function and ast.get_docstring(definition.node)) or "")  # type: ignore[arg-type]
    public = {*told, *definition.parameters, *definition.optional, *_USUAL_RESULTS}
    return [n if n in public or re.fullmatch(r"d(\w\d?|gamma|beta)", n) else "" for n in names]

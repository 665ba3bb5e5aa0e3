"""What a hand-in defines, as far as it can be told without running it."""

from __future__ import annotations

import ast
import linecache
import re
from typing import Any

from .hand_in import HandIn
from .parsing import Broken
from .statements import Statement

_BATCHES = re.compile(r"(axis|dim) *= *-?1\b|\.(max|sum)\(-?1\b|\bndim\b|\[:, *\w+\]|arange\(")


def outline(hand_in: HandIn, wanted: list[str]) -> dict[str, Any]:
    definitions, reused = [], []
    for module in map(hand_in.module, hand_in.entries):
        for name in wanted:
            for last in module.binders(name)[:1]:
                reached, libraries = hand_in.reach([name])
                text = "\n".join(map(_source, reached))
                facts = {"libraries": sorted(libraries), "expects_batches": has_batches(text)}
                definitions += [{**each, **facts} for each in _signatures(name, last)]
                later = module.statements[module.statements.index(last) + 1 :]
                uses = [each for each in later if name in each.binds and not each.is_guarded]
                reused += [[name, each.file, each.node.lineno] for each in uses[:1]]
    own = (each for path in hand_in.entries for each in hand_in.module(path).statements)
    names = sorted({name for each in own for name in each.defines})
    return {"definitions": definitions[:200], "reused": reused, "names": names[:2000]}


def has_batches(code: str) -> bool:
    return bool(_BATCHES.search(code))


def kept_by(method: str) -> list[str]:
    """Where a method that returns nothing may have left its result."""
    if re.search(r"(?m)(^|:)\s*return +(?!None\b)[^#\s]", method):
        return []
    return list(dict.fromkeys(re.findall(r"\.(\w+) *=[^=]", method)))[-3:]


def _source(statement: Statement, part: ast.stmt | None = None) -> str:
    node = part or statement.node
    return "".join(linecache.getlines(statement.file)[node.lineno - 1 : node.end_lineno or 0])


def _signatures(name: str, statement: Statement) -> list[dict[str, Any]]:
    node: Any = statement.node
    if isinstance(node, ast.ClassDef):
        methods = [each for each in node.body if isinstance(each, ast.FunctionDef)]
        return [_method(name, each, _source(statement, each)) for each in methods]
    if isinstance(node, Broken):
        listed = re.search(r"\(([^()]*)\)", node.text)
        parameters = re.findall(r"(?:^|,)\s*(\w+)[^,=]*(?=,|$)", listed[1] if listed else "")
        return [{"name": name, "parameters": parameters, "optional": []}]
    function = node.value if isinstance(node, ast.Assign) else node
    return (
        [_signature(name, function)]
        if isinstance(getattr(function, "args", 0), ast.arguments)
        else []
    )


def _method(owner: str, node: ast.FunctionDef, source: str) -> dict[str, Any]:
    is_bound = all(getattr(each, "id", "") != "staticmethod" for each in node.decorator_list)
    return {**_signature(node.name, node, is_bound), "owner": owner, "keeps": kept_by(source)}


def _signature(name: str, node: Any, is_bound: bool = False) -> dict[str, Any]:
    names = [each.arg for each in (*node.args.posonlyargs, *node.args.args)][is_bound:]
    required = len(names) - len(node.args.defaults)
    return {"name": name, "parameters": names[:required], "optional": names[required:]}

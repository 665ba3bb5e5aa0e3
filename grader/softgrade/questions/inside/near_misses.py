"""Changes the solution's syntax tree in one place at a time, as a learner's slip would."""

from __future__ import annotations

import ast
import copy
import gc
import linecache
import sys
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import suppress
from types import CodeType, FrameType, FunctionType
from typing import Any, NamedTuple

from ...calling.inside.answers import evaluate, namespace
from ...calling.inside.loader import FLAGS, Loader, parse

_OPPOSITES = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult}
_SWAPS = {"sum": "mean", "mean": "sum", "max": "min", "maximum": "minimum"}


class Change(NamedTuple):
    """One small edit to the solution's syntax tree."""

    kind: str  # A key of the grader's NEAR_MISSES, which has the words for it.
    new: ast.AST
    about: ast.AST | None = None  # What is dropped or moved.


def near_misses(
    request: Any, samples: Sequence[Any], students: Mapping[str, Any], loader: Loader
) -> Generator[dict[str, Any], None, None]:
    """Describes each change while it is in force in the functions that the call runs."""
    for code, inputs in _functions_run(request, samples, students, loader).items():
        functions = [each for each in gc.get_referrers(code) if isinstance(each, FunctionType)]
        steps = (s for own in loader.files.values() for s in own if s.source == code.co_filename)
        before = [step for step in steps if step.line <= code.co_firstlineno]
        if not (functions and before):
            continue
        tree = parse(before[-1])
        for place, (node, holder, slot) in enumerate(_places(tree, code)):
            for way, change in enumerate(_changes(node)):
                try:
                    holder[slot] = ast.fix_missing_locations(ast.copy_location(change.new, node))
                    changed = _code_in(compile(tree, code.co_filename, "exec", FLAGS, True), code)
                    for function in functions:
                        function.__code__ = changed
                except (SyntaxError, ValueError, StopIteration):
                    pass
                else:
                    own = ast.walk(change.about) if change.about else ()
                    names = {inputs.get(getattr(each, "id", "")) for each in own} - {None}
                    yield {
                        "kind": change.kind,
                        "about": names.pop() if len(names) == 1 else "",
                        "is_whole": isinstance(change.about, ast.Name),
                        "id": f"{code.co_filename} {code.co_firstlineno} {place} {way}",
                        "where": f"{code.co_filename}, line {node.lineno}",
                        "source": linecache.getline(code.co_filename, node.lineno).strip(),
                    }
                finally:
                    holder[slot] = node
                    for function in functions:
                        function.__code__ = code


def _functions_run(
    request: Any, samples: Sequence[Any], students: Mapping[str, Any], loader: Loader
) -> dict[CodeType, dict[str, str]]:
    """Gives the solution's functions that run, each with its variables that hold an input."""
    found: dict[CodeType, dict[str, str]] = {}
    inputs: dict[int, str] = {}

    def watch(frame: FrameType, event: str, _: object) -> None:
        if event in ("call", "return") and frame.f_code.co_filename in loader.plan["sources"]:
            own = found.setdefault(frame.f_code, {})
            for name, value in frame.f_locals.items():
                # Equal small integers are one object, so those have to have the name too.
                if (held := inputs.get(id(value))) and (not isinstance(value, int) or held == name):
                    own.setdefault(name, held)

    for sample in samples[:1] + samples[-4:-1]:  # type: ignore[operator]
        names = namespace({**request, "inputs": sample}, students)
        held = [(name, names[name]) for name in sample]
        held += [(f"{n}[{k!r}]", v) for n, d in held if isinstance(d, dict) for k, v in d.items()]
        inputs = {id(value): name for name, value in held}
        sys.setprofile(watch)
        with suppress(Exception):
            evaluate(request["call"], names)
        sys.setprofile(None)
    return dict(reversed(list(found.items())))  # The function that is asked about runs last.


def _code_in(module: CodeType, original: CodeType) -> CodeType:
    codes = [module]
    for code in codes:
        codes += (each for each in code.co_consts if isinstance(each, CodeType))
    wanted = original.co_name, original.co_firstlineno
    return next(code for code in codes[1:] if (code.co_name, code.co_firstlineno) == wanted)


def _places(tree: ast.AST, code: CodeType) -> list[tuple[Any, Any, Any]]:
    """Gives each node of the function, with the list or the dict that holds it, and where."""
    places = []
    for function in ast.walk(tree):
        starts = [
            getattr(n, "lineno", 0) for n in (function, *getattr(function, "decorator_list", ()))
        ]
        name = "<lambda>" if isinstance(function, ast.Lambda) else getattr(function, "name", "")
        if (name, min(starts)) == (code.co_name, code.co_firstlineno):
            parents = [function]
            for parent in parents:
                for field, value in ast.iter_fields(parent):
                    is_list = isinstance(value, list)
                    for index, node in enumerate(value if is_list else [value]):
                        is_work = not isinstance(node, (ast.Assert, ast.Raise, ast.arguments))
                        if isinstance(node, ast.AST) and is_work and field != "decorator_list":
                            parents.append(node)
                            holder, key = (value, index) if is_list else (vars(parent), field)
                            places.append((node, holder, key))
    return places


def _changes(node: Any) -> Iterator[Change]:
    if isinstance(node, ast.BinOp):
        yield from _of_an_operation(node)
    elif isinstance(node, ast.Call):
        yield from _of_a_call(node)
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        if not isinstance(node.operand, ast.Constant):
            yield Change("sign", node.operand, node.operand)
    elif isinstance(node, ast.Attribute) and node.attr == "T":
        yield Change("transpose", node.value, node.value)
    elif isinstance(node, ast.AugAssign):
        yield Change("step", ast.Pass(), node.value)
        if isinstance(node.op, (ast.Add, ast.Sub)):
            yield Change("overwrite", ast.Assign([node.target], node.value))
            yield Change("sign", _with(node, op=_OPPOSITES[type(node.op)]()), node.value)
    elif isinstance(node, ast.Assign):
        read = {each.id for each in ast.walk(node.value) if isinstance(each, ast.Name)}
        if any(getattr(each, "id", "") in read or not hasattr(each, "id") for each in node.targets):
            yield Change("step", ast.Pass())


def _of_an_operation(node: ast.BinOp) -> Iterator[Change]:
    left, right, kind = node.left, node.right, type(node.op)
    if kind in _OPPOSITES:
        is_sum = kind in (ast.Add, ast.Sub)
        yield Change("term" if is_sum else "factor", left, right)
        rest = ast.UnaryOp(ast.USub(), right) if kind is ast.Sub else right
        if kind is not ast.Div:
            yield Change("term" if is_sum else "factor", rest, left)
        yield Change("sign" if is_sum else "inverse", _with(node, op=_OPPOSITES[kind]()), right)
    if kind is ast.Add and _is_root(left):
        inside = ast.BinOp(left.args[0], ast.Add(), right)  # type: ignore[attr-defined]
        yield Change("root", _with(left, args=[inside]), right)
    if kind is ast.Pow and not isinstance(right, ast.Constant):
        for step in (ast.Add, ast.Sub):
            yield Change(
                "count", _with(node, right=ast.BinOp(right, step(), ast.Constant(1))), right
            )
    elif kind is ast.Pow:
        yield Change("power", left, left)
        if getattr(right, "value", 0) == 0.5 and isinstance(left, ast.BinOp):
            yield Change("root", _with(left, left=_with(node, left=left.left)), left.right)
    if kind is ast.MatMult:
        for side, operand in (("left", left), ("right", right)):
            turned = ast.Attribute(operand, "T", ast.Load())
            yield Change("transpose", _with(node, **{side: turned}), operand)


def _of_a_call(node: ast.Call) -> Iterator[Change]:
    name, owner = getattr(node.func, "attr", ""), getattr(node.func, "value", None)
    is_method = owner is not None and getattr(owner, "id", "") not in ("np", "torch", "math", "F")
    operand = owner if is_method else node.args[0] if node.args else None
    if operand is not None and not isinstance(operand, ast.Starred):
        is_turn = name in ("transpose", "swapaxes", "t")
        yield Change("transpose" if is_turn else "function", operand, operand)
    if name in _SWAPS:
        kind = "mean" if name in ("sum", "mean") else "minimum"
        yield Change(kind, _with(node, func=_with(node.func, attr=_SWAPS[name])), operand)
    if _is_root(node) and isinstance(total := node.args[0], ast.BinOp):
        yield Change("root", _with(total, left=_with(node, args=[total.left])), total.right)
    for keyword in node.keywords:
        others = [each for each in node.keywords if each is not keyword]
        if keyword.arg in ("keepdims", "keepdim"):
            yield Change("keepdims", _with(node, keywords=others), operand)
        elif keyword.arg in ("axis", "dim"):
            whole = [each for each in others if not str(each.arg).startswith("keepdim")]
            yield Change("every-axis", _with(node, keywords=whole), operand)
            with suppress(ValueError):
                other = ast.Constant(-1 if ast.literal_eval(keyword.value) == 0 else 0)
                yield Change(
                    "axis", _with(node, keywords=[*others, _with(keyword, value=other)]), operand
                )


def _is_root(node: ast.AST) -> bool:
    function = getattr(node, "func", None)
    name = getattr(function, "attr", getattr(function, "id", ""))
    return name == "sqrt" and bool(getattr(node, "args", ()))


def _with(node: Any, **fields: Any) -> Any:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed

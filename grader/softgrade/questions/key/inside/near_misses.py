"""Lists the slips that a learner could make in the solution, each as edits of its syntax tree."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import permutations
from types import CodeType
from typing import Any, NamedTuple

from ....calling.inside.edits import Edit, Site, callee_of, changed, operand_of
from ....calling.inside.variables import spelling_of
from .records import NearMiss
from .tracing import Variable
from .variants import is_guard

_OPPOSITES = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult}
_REVERSED = {ast.Gt: ast.Lt, ast.GtE: ast.LtE, ast.Lt: ast.Gt, ast.LtE: ast.GtE}
_SWAPS = {
    "sum": ("mean", "mean"),
    "mean": ("sum", "mean"),
    "max": ("min", "minimum"),
    "maximum": ("minimum", "minimum"),
    "var": ("std", "deviation"),
    "std": ("var", "deviation"),
}
# If no case notices a change of layout, of type or of a copy, that is because it cannot matter.
_OF_LAYOUT = ("transpose", "keepdims", "axis", "every-axis")
_OF_FORM = re.compile(
    r"(as|asany|ascontiguous)?array|(as_)?tensor|astype|to|type(_as)?|float\d*|double|int\d*|long"
    r"|bool|item|tolist|list|tuple|dict|numpy|cpu|cuda|(deep)?copy|clone|detach|contiguous"
    r"|reshape|view(_as)?|flatten|ravel|(un)?squeeze|expand(_dims|_as)?|atleast_\dd|broadcast_to"
    r"|\w+_like|zeros|ones|empty|get|setdefault|print"
)
# A learner who makes such a slip in one place is apt to make it in all.
_HABITS = (
    "correction",
    "count",
    "base",
    "root",
    "overwrite",
    "mean",
    "axis",
    "every-axis",
    "deviation",
)
_MOST_COUNTED, _MOST_OTHERS = 150, 60
Variables = Mapping[CodeType, Mapping[str, Variable]]


class Slip(NamedTuple):
    """A slip is a near miss that has yet to be tried."""

    near_miss: NearMiss
    edits: list[Edit]
    matters: bool = True  # If no case notices it, the instructor should know.


class _Change(NamedTuple):
    kind: str  # A key of the grader's NEAR_MISSES, which has the words for it.
    new: ast.AST
    about: ast.AST | None = None  # What is dropped or moved.
    is_counted: bool = True


def slips(sites: Sequence[Site], variables: Variables) -> list[Slip]:
    """Returns those that the cases ought to notice, and then those that only explain failures."""
    guards = {site.node for site in sites if is_guard(site)}
    singles = [
        _slip(site, change, variables.get(site.code, {}), change.about in guards)
        for site in sites
        for change in _changes(site)
    ]
    counted = [slip for slip in singles if slip.near_miss.is_counted]
    others = [
        *_habits(singles),
        *(slip for slip in singles if not slip.near_miss.is_counted),
        *_mix_ups(sites, variables),
    ]
    return counted[:_MOST_COUNTED] + others[:_MOST_OTHERS]


def _slip(site: Site, change: _Change, public: Mapping[str, Variable], of_guard: bool) -> Slip:
    nodes = ast.walk(change.about) if change.about else ()
    names = {public[spelled].name: None for spelled in map(spelling_of, nodes) if spelled in public}
    is_whole = spelling_of(change.about) in public
    is_of_form = change.kind in ("function", "step") and _OF_FORM.fullmatch(
        callee_of(getattr(site.node, "value", site.node))
    )
    near_miss = NearMiss(change.kind, list(names), is_whole, change.is_counted)
    is_by_one = change.kind in ("factor", "inverse") and getattr(change.about, "value", 0) == 1
    matters = not (of_guard or is_by_one or is_of_form or change.kind in _OF_LAYOUT)
    return Slip(near_miss, [Edit(site, change.new)], matters)


def _habits(singles: Sequence[Slip]) -> Iterator[Slip]:
    """Yields slips that are made alike at several sites of one function."""
    groups: dict[object, dict[object, Slip]] = {}
    for slip in singles:
        near_miss, site = slip.near_miss, slip.edits[0].site
        if near_miss.kind in _HABITS or near_miss.is_whole:
            about = () if near_miss.kind in _HABITS else tuple(near_miss.about)
            by_node = groups.setdefault((site.function, near_miss.kind, about), {})
            by_node.setdefault(site.node, slip)
    for group in (list(by_node.values()) for by_node in groups.values() if len(by_node) > 1):
        names = list({name: None for slip in group for name in slip.near_miss.about})
        is_whole = all(slip.near_miss.is_whole for slip in group)
        near_miss = NearMiss(group[0].near_miss.kind, names, is_whole, is_counted=False)
        yield Slip(near_miss, [slip.edits[0] for slip in group])


def _mix_ups(sites: Sequence[Site], variables: Variables) -> Iterator[Slip]:
    """Yields slips that read one input or size in the place of another, or p for 1 - p."""
    for code, public in variables.items():
        reads: dict[Variable, list[Site]] = {}
        for site in (site for site in sites if site.code is code):
            is_read = isinstance(getattr(site.node, "ctx", None), ast.Load)
            if is_read and spelling_of(site.node) in public:
                reads.setdefault(public[spelling_of(site.node)], []).append(site)
        for variable, places in reads.items():
            if variable.role is float:
                edits = [
                    Edit(site, ast.BinOp(ast.Constant(1), ast.Sub(), site.node)) for site in places
                ]
                yield Slip(NearMiss("complement", [variable.name], True, False), edits)
        for (meant, places), (used, others) in permutations(reads.items(), 2):
            if meant.role == used.role:
                edits = [Edit(site, changed(others[0].node)) for site in places]
                for chosen in ([edit] for edit in edits[:4]), [edits] if len(edits) > 1 else []:
                    for some in chosen:
                        yield Slip(NearMiss("mix-up", [used.name, meant.name], True, False), some)


def _changes(site: Site) -> Iterator[_Change]:
    node = site.node
    if isinstance(node, ast.BinOp):
        yield from _of_an_operation(node)
    elif isinstance(node, ast.Call):
        yield from _of_a_call(node, operand_of(site))
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
        if not isinstance(node.operand, ast.Constant):
            yield _Change("sign", node.operand, node.operand)
    elif isinstance(node, ast.Compare) and type(node.ops[0]) in _REVERSED:
        reverse = _REVERSED[type(node.ops[0])]()
        yield _Change("comparison", changed(node, ops=[reverse, *node.ops[1:]]), node.left, False)
    elif isinstance(node, ast.IfExp):  # A line can be run, and one of its branches not.
        yield from (_Change("step", branch) for branch in (node.body, node.orelse))
    elif isinstance(node, ast.Attribute) and node.attr == "T":
        yield _Change("transpose", node.value, node.value)
    elif isinstance(node, ast.AugAssign):
        yield _Change("step", ast.Pass(), node.value)
        if isinstance(node.op, (ast.Add, ast.Sub)):
            yield _Change("overwrite", ast.Assign([node.target], node.value))
            yield _Change("sign", changed(node, op=_OPPOSITES[type(node.op)]()), node.value)
    elif isinstance(node, ast.Assign):
        read = {part.id for part in ast.walk(node.value) if isinstance(part, ast.Name)}
        for target in node.targets[:1]:
            if isinstance(target, (ast.Subscript, ast.Attribute)):
                yield _Change("store", ast.Pass(), target)
            elif spelling_of(target) in read:
                yield _Change("step", ast.Pass())


def _of_an_operation(node: ast.BinOp) -> Iterator[_Change]:
    left, right, kind = node.left, node.right, type(node.op)
    if kind is ast.Sub and getattr(left, "value", 0) == 1 and _is_a_varying_power(right):
        yield _Change("correction", left, right)
    if kind in _OPPOSITES:
        is_sum = kind in (ast.Add, ast.Sub)
        yield _Change("term" if is_sum else "factor", left, right)
        rest = ast.UnaryOp(ast.USub(), right) if kind is ast.Sub else right
        if kind is not ast.Div:
            yield _Change("term" if is_sum else "factor", rest, left)
        yield _Change("sign" if is_sum else "inverse", changed(node, op=_OPPOSITES[kind]()), right)
    if kind is ast.Add and _is_root(left):
        inside = ast.BinOp(left.args[0], ast.Add(), right)  # type: ignore[attr-defined]
        yield _Change("root", changed(left, args=[inside]), right)
    if kind is ast.Pow:
        yield _Change("power", left, left)
        if _is_a_varying_power(node):
            for operator in (ast.Add(), ast.Sub()):
                exponent = ast.BinOp(right, operator, ast.Constant(1))
                yield _Change("count", changed(node, right=exponent), right)
            complement = ast.BinOp(ast.Constant(1), ast.Sub(), left)
            yield _Change("base", changed(node, left=complement), left, False)
        elif isinstance(left, ast.BinOp) and isinstance(left.op, ast.Add):
            yield _Change("root", changed(left, left=changed(node, left=left.left)), left.right)
    if kind is ast.MatMult:
        for side, operand in (("left", left), ("right", right)):
            turned = ast.Attribute(operand, "T", ast.Load())
            yield _Change("transpose", changed(node, **{side: turned}), operand)


def _of_a_call(node: ast.Call, operand: ast.expr | None) -> Iterator[_Change]:
    name = callee_of(node)
    if operand is not None:
        is_turn = name in ("transpose", "swapaxes", "moveaxis", "permute", "t")
        yield _Change("transpose" if is_turn else "function", operand, operand)
    if name in _SWAPS and isinstance(node.func, ast.Attribute):
        other, kind = _SWAPS[name]
        yield _Change(kind, changed(node, func=changed(node.func, attr=other)), operand)
    if name in ("var", "std"):
        yield from _of_a_variance(node, operand)
    if name == "range" and len(node.args) == 1:
        shorter = ast.BinOp(node.args[0], ast.Sub(), ast.Constant(1))
        yield _Change("short-loop", changed(node, args=[shorter]), node.args[0], False)
    if _is_root(node) and isinstance(total := node.args[0], ast.BinOp):
        yield _Change("root", changed(total, left=changed(node, args=[total.left])), total.right)
    for keyword in node.keywords:
        others = [other for other in node.keywords if other is not keyword]
        if keyword.arg in ("keepdims", "keepdim"):
            yield _Change("keepdims", changed(node, keywords=others), operand)
        elif keyword.arg in ("axis", "dim"):
            whole = [other for other in others if not str(other.arg).startswith("keepdim")]
            yield _Change("every-axis", changed(node, keywords=whole), operand)
            with suppress(ValueError):
                axis = ast.Constant(-1 if ast.literal_eval(keyword.value) == 0 else 0)
                keywords = [*others, changed(keyword, value=axis)]
                yield _Change("axis", changed(node, keywords=keywords), operand)


def _of_a_variance(node: ast.Call, operand: ast.expr | None) -> Iterator[_Change]:
    others = [k for k in node.keywords if k.arg not in ("ddof", "unbiased", "correction")]
    # Of the two keywords, the one that the library does not know raises.
    added = [[ast.keyword("ddof", ast.Constant(1))], [ast.keyword("correction", ast.Constant(0))]]
    for keywords in added if others == node.keywords else [[]]:
        yield _Change("bessel", changed(node, keywords=others + keywords), operand, False)


def _is_a_varying_power(node: Any) -> bool:
    exponent = getattr(node, "right", None)
    is_fixed = isinstance(exponent, (ast.Constant, ast.UnaryOp))
    return isinstance(getattr(node, "op", None), ast.Pow) and not is_fixed


def _is_root(node: ast.AST) -> bool:
    return callee_of(node) == "sqrt" and bool(getattr(node, "args", ()))

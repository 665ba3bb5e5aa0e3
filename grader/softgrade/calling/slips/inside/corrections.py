"""Lists the small edits that may mend a student's function, the likeliest first."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

from ...inside.edits import Edit, callee_of, changed, operand_of
from ...inside.variables import spelling_of
from .places import Correction, Place, parsed

_OPERATORS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.MatMult: "@",
    ast.Pow: "**",
    ast.BitXor: "^",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.And: "and",
    ast.Or: "or",
}
# Each is a group of operators, or of functions, that learners take for one another.
_MIXED_UP_OPERATORS = ("+ - * /", "* @", "/ // %", "* ** ^", "& |", "< <= > >= == !=", "and or")
_MIXED_UP_FUNCTIONS = (
    *("sum mean prod", "max min", "max argmax", "min argmin", "argmax argmin", "max maximum"),
    *("min minimum", "maximum minimum", "max sum", "var std mean", "dot multiply outer matmul"),
    *("zeros ones", "zeros_like ones_like", "log log2 log10 exp", "sqrt square abs"),
    *("floor ceil round", "hstack vstack", "sort argsort", "any all", "reshape transpose"),
)
_REDUCTIONS = {
    *("sum", "mean", "average", "max", "amax", "min", "amin", "var", "std", "prod", "norm"),
    *("argmax", "argmin", "argsort", "cumsum", "logsumexp", "median", "concatenate", "stack"),
}
_PRODUCTS = ("dot", "matmul", "mm")
_AXES, _KEEPS = ("axis", "dim"), ("keepdims", "keepdim")
# In a template, `_` stands for the code that is there, and `np` for the student's array library.
_STEPS = (
    *("_.T", "-_", "1 - _", "_ ** 2", "_ ** 0.5", "abs(_)", "np.exp(_)", "np.log(_)"),
    *("_[:, None]", "_.copy()", "_.astype(float)"),
)
_LAST_STEPS = ("_.sum()", "_.mean()", "_.sum(0)", "_.sum(1)", "_.mean(0)", "_.flatten()")


def commonest(place: Place) -> Iterator[Correction]:
    """Yields the corrections that are needed most often. Deep loops leave room for few others."""
    node = place.node
    if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Subscript):
        yield _accumulated(place, ast.Add())
    if isinstance(node, ast.UnaryOp) and node is getattr(place.site.parent, "upper", None):
        yield place.fill("slice", "_ or None")


def with_lookalikes(place: Place) -> Iterator[Correction]:
    """Yields the corrections that swap two numbers which only the failing cases tell apart."""
    yield from _other_names(place, place.lookalikes)


def changes(place: Place) -> Iterator[Correction]:
    """Yields the corrections that change, move or remove what is there."""
    node = place.node
    if isinstance(node, ast.stmt):
        yield from _of_a_statement(place)
        yield from _of_indentation(place)
    elif isinstance(node, (ast.BinOp, ast.BoolOp, ast.Compare)):
        yield from _of_an_operator(place)
        if isinstance(node, ast.BinOp):
            yield from _of_an_operation(place)
    elif isinstance(node, ast.Call):
        yield from _of_a_call(place)
        if callee_of(node) in _REDUCTIONS:
            yield from _of_a_reduction(place)
    elif isinstance(node, ast.Constant):
        yield from _of_a_constant(place)
    elif isinstance(node, ast.Tuple) and len(node.elts) <= 10:
        for elements in _swapped(node.elts):
            yield place.put("order", "two swapped", changed(node, elts=elements))
    elif isinstance(node, ast.Subscript):
        yield from _with_a_stride(place)
    elif isinstance(node, ast.UnaryOp):
        yield place.put("sign", "no sign before it", node.operand)
    elif isinstance(node, ast.Attribute) and node.attr == "T":
        yield place.put("transpose", "no .T", node.value)
    is_a_product = callee_of(node) in _PRODUCTS or isinstance(getattr(node, "op", 0), ast.MatMult)
    is_a_matrix = len(_shape_of(place)) == 2 and not place.is_a_result
    if (is_a_product or is_a_matrix) and place.is_read and not place.is_a_count:
        yield place.fill("transpose", "_.T")


def with_unused_variables(place: Place) -> Iterator[Correction]:
    """Yields the corrections that bring in a variable which the function has forgotten."""
    yield from _other_names(place, place.unused)
    yield from _terms_and_factors(place, place.unused)


def with_other_names(place: Place) -> Iterator[Correction]:
    """Yields the corrections that put another variable in the place of one, or of a number."""
    node = place.node
    if isinstance(node, ast.Name) and node in getattr(place.site.statement, "targets", ()):
        for other in place.site.code.co_varnames:
            yield place.put("name", f"{other} for {node.id}", changed(node, id=other))
    yield from _other_names(place, [*place.scope])


def additions(place: Place) -> Iterator[Correction]:
    """Yields the corrections that add a step, a factor or a term that was left out."""
    if not _can_be_added_to(place):
        return
    if place.is_a_count:
        yield from (place.fill("off-by-one", template) for template in ("_ + 1", "_ - 1"))
    else:
        steps = _STEPS + _LAST_STEPS if place.is_a_result else _STEPS
        yield from (place.fill("step", template) for template in steps)
    if place.is_a_result or _is_a_term(place):
        for number in ("2", *_unnamed_sizes(place)):
            yield from (place.fill("factor", f"_ {sign} {number}") for sign in "/*")
    yield from _terms_and_factors(place, [*place.scope])


def larger_additions(place: Place) -> Iterator[Correction]:
    """Yields the corrections that add a product: a penalty, its gradient, a mask or a scale."""
    names = [*place.scope]
    if place.is_a_result and not place.is_a_count:
        for size in (*place.having(int, names), *_unnamed_sizes(place)):
            yield place.fill("factor", f"_ / {size} ** 0.5")
    for array in place.having(tuple, names) if place.is_a_result and not place.is_a_count else ():
        yield place.fill("factor", f"_ * ({array} > 0)")
        for real in place.having(float, names):
            for term in (array, f"2 * {array}", f"({array} ** 2).sum()"):
                yield place.fill("term", f"_ + {real} * {term}")


# The search goes through all places with one of these before it takes the next.
TIERS = (
    commonest,
    with_lookalikes,
    changes,
    with_unused_variables,
    with_other_names,
    additions,
    larger_additions,
)


def _with_a_stride(place: Place) -> Iterator[Correction]:
    """Yields `x[i * s : i * s + k]` for `x[i : i + k]`, along every axis at once."""
    nodes = list(ast.walk(place.node.slice))
    starts = {spelling_of(node.lower) for node in nodes if isinstance(node, ast.Slice)} - {""}
    sites = [
        site for node in nodes if spelling_of(node) in starts and (site := place.site_of(node))
    ]
    for count in place.having(int, [*place.scope]) if sites else ():
        if count not in starts and place.scope[count] > 1:
            edits = [Edit(site, ast.BinOp(site.node, ast.Mult(), parsed(count))) for site in sites]
            yield Correction("factor", f"\u2026 * {count}", edits)


def _other_names(place: Place, names: Sequence[str]) -> Iterator[Correction]:
    node, name = place.node, spelling_of(place.node)
    held, numbers = place.scope.get(name), place.having(int, names) + place.having(float, names)
    if not place.is_read:
        return
    if isinstance(node, ast.Constant) and type(node.value) in (int, float):
        name, others = repr(node.value), numbers
    elif isinstance(held, tuple):
        others = sorted(place.having(tuple, names), key=lambda other: place.scope[other] != held)
    elif held is not None:
        others = place.having(int, names) if place.is_a_count else numbers
    else:
        others = [*names] if isinstance(node, ast.Name) and _is_unbound(place) else []
    kind = "constant" if isinstance(node, ast.Constant) else "name"
    for other in others:
        if other != name:
            yield place.fill(kind, other)._replace(way=f"{other} for {name}")


def _terms_and_factors(place: Place, names: Sequence[str]) -> Iterator[Correction]:
    if not _can_be_added_to(place):
        return
    node, parent = place.node, place.site.parent
    counts, reals = place.having(int, names), place.having(float, names)
    if place.is_a_count:
        for count in counts if _is_a_term(place) or type(parent) is not ast.BinOp else ():
            yield place.fill("factor", f"_ * {count}")
            yield from (place.fill("term", f"_ {sign} {count}") for sign in "+-")
        return
    if isinstance(parent, ast.Call) or node is getattr(parent, "right", 0) or place.is_a_result:
        yield from (place.fill("term", f"_ + {real}") for real in reals)
    for number in reals + counts if place.is_a_result or _is_a_term(place) else ():
        yield from (place.fill("factor", f"_ {sign} {number}") for sign in "/*")
    for array in place.having(tuple, names) if place.is_a_result else ():
        yield from (place.fill("term", f"_ {sign} {array}") for sign in "+-")
        yield place.fill("factor", f"_ * {array}")
        yield place.fill("shape", f"_.reshape({array}.shape)")


def _can_be_added_to(place: Place) -> bool:
    node, parent = place.node, place.site.parent
    is_computed = isinstance(node, (ast.BinOp, ast.Call, ast.Subscript))
    is_taken_apart = isinstance(parent, (ast.Attribute, ast.Subscript)) and node is parent.value
    # A result that is only returned here was computed, and lacks its step, in an earlier line.
    if (
        isinstance(node, ast.Name)
        and place.is_a_result
        and type(place.site.statement) is ast.Return
    ):
        return False
    return (
        place.is_read and not is_taken_apart and (is_computed or spelling_of(node) in place.scope)
    )


def _is_a_term(place: Place) -> bool:
    return isinstance(getattr(place.site.parent, "op", None), (ast.Add, ast.Sub))


def _of_a_statement(place: Place) -> Iterator[Correction]:
    node = place.node
    if isinstance(node, ast.AugAssign):
        gap, sign = (node.target, node.value), _OPERATORS.get(type(node.op), "")
        yield place.put(
            "accumulation", f"= for {sign}=", ast.Assign([node.target], node.value), gap
        )
        for other in _other_operators(node.op):
            way = f"{_OPERATORS[type(other)]}= for {sign}="
            yield place.put("operator", way, changed(node, op=other), gap)
        anew = ast.BinOp(changed(node.target, ctx=ast.Load()), node.op, node.value)
        yield place.put("in-place", "a new array", ast.Assign([node.target], anew), gap)
        yield place.put("surplus", "no such line", ast.Pass())
    elif isinstance(node, ast.Assign) and not isinstance(node.targets[0], ast.Tuple):
        target: Any = node.targets[0]
        yield _accumulated(place, ast.Sub())
        if not isinstance(target, ast.Subscript):  # If it is, that is one of the commonest.
            yield _accumulated(place, ast.Add())
        if spelling_of(target) in place.scope or isinstance(target, ast.Subscript):
            yield place.put("surplus", "no such line", ast.Pass())
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        call = place.site_of(node.value)
        if call and isinstance(operand := operand_of(call), ast.Name):
            kept = ast.Assign([changed(operand, ctx=ast.Store())], node.value)
            yield place.put("unused", "its result kept", kept)
    is_last = node is place.site.function.body[-1]
    if is_last and isinstance(node, ast.Expr):
        yield place.put("return", "a return", ast.Return(node.value))
    if is_last and not (isinstance(node, ast.Return) and node.value):
        before = [] if isinstance(node, ast.Return) else [node]
        for results in _likely_results(place):
            yield place.put("return", "a return", [*before, ast.Return(parsed(results))])


def _accumulated(place: Place, operator: ast.operator) -> Correction:
    target, value = place.node.targets[0], place.node.value
    way = f"{_OPERATORS[type(operator)]}= for ="
    return place.put("accumulation", way, ast.AugAssign(target, operator, value), (target, value))


def _likely_results(place: Place) -> Iterator[str]:
    """Yields what a function may have meant to return: its last variables, alone or together."""
    code = place.site.code
    names = list(code.co_varnames[code.co_argcount :][-6:])
    yield from reversed(code.co_varnames)
    for size in (2, 3):
        yield from (", ".join(some) for some in combinations(names, size))
    yield from (f"{later}, {earlier}" for earlier, later in combinations(names, 2))


def _of_indentation(place: Place) -> Iterator[Correction]:
    node, parent = place.node, place.site.parent
    block = getattr(parent, "body", [])
    if node not in block or node is block[0]:
        return
    start, outer = block.index(node), place.site_of(parent)
    if outer and isinstance(parent, (ast.For, ast.While, ast.If)) and len(block) - start <= 3:
        moved = [changed(parent, body=block[:start]), *map(changed, block[start:])]
        edits = [Edit(place.site, []), Edit(outer, moved)]
        yield Correction("indentation", "one level further out", edits)
    before = place.site_of(block[start - 1])
    if before and isinstance(before.node, (ast.For, ast.While)):
        longer = changed(before.node, body=[*before.node.body, changed(node)])
        edits = [Edit(place.site, []), Edit(before, longer)]
        yield Correction("indentation", "one level further in", edits)


def _of_an_operator(place: Place) -> Iterator[Correction]:
    node = place.node
    if isinstance(node, ast.Compare):
        operator, gap = node.ops[0], (node.left, node.comparators[0])
    else:
        operator, gap = node.op, getattr(node, "values", None) or (node.left, node.right)
    for other in _other_operators(operator):
        is_compared = isinstance(node, ast.Compare)
        new = changed(node, ops=[other, *node.ops[1:]]) if is_compared else changed(node, op=other)
        way = f"{_OPERATORS[type(other)]} for {_OPERATORS[type(operator)]}"
        yield place.put("comparison" if is_compared else "operator", way, new, tuple(gap[:2]))


def _other_operators(operator: ast.AST) -> list[Any]:
    others = _mixed_up_with(_OPERATORS.get(type(operator), ""), _MIXED_UP_OPERATORS)
    return [kind() for kind, sign in _OPERATORS.items() if sign in others]


def _mixed_up_with(word: str, groups: tuple[str, ...]) -> list[str]:
    words = (other for group in groups if word in group.split() for other in group.split())
    return [other for other in dict.fromkeys(words) if other != word]


def _of_an_operation(place: Place) -> Iterator[Correction]:
    node = place.node
    left, right, operator = node.left, node.right, node.op
    if not isinstance(operator, (ast.Add, ast.Mult)):
        yield place.put("order", "the operands swapped", changed(node, left=right, right=left))
    yield place.put("surplus", "without its last part", left, (left, None))
    yield place.put("surplus", "without its first part", right, (None, right))
    if isinstance(left, ast.BinOp):
        inner = ast.BinOp(left.right, operator, right)
        yield place.put("brackets", "brackets further right", changed(left, right=inner))
    if isinstance(right, ast.BinOp):
        inner = ast.BinOp(left, operator, right.left)
        yield place.put("brackets", "brackets further left", changed(right, left=inner))
    if isinstance(left, ast.Call) and left.args:
        arguments = [ast.BinOp(left.args[0], operator, right), *left.args[1:]]
        yield place.put("brackets", "inside the call", changed(left, args=arguments))


def _of_a_call(place: Place) -> Iterator[Correction]:
    node, name, operand = place.node, callee_of(place.node), operand_of(place.site)
    field = "attr" if isinstance(node.func, ast.Attribute) else "id"
    for other in _mixed_up_with(name, _MIXED_UP_FUNCTIONS):
        new = changed(node, func=changed(node.func, **{field: other}))
        yield place.put("function", f"{other} for {name}", new)._replace(part=node.func)
    for arguments in _swapped(node.args[:5]):
        yield place.put("order", "two swapped", changed(node, args=arguments + node.args[5:]))
    if name in _PRODUCTS and len(node.args) == 1 and operand:
        turned = changed(node, func=changed(node.func, value=node.args[0]), args=[operand])
        yield place.put("order", "the operands swapped", turned)
        yield place.put("operator", f"* for {name}", ast.BinOp(operand, ast.Mult(), node.args[0]))
    if operand is not None and place.is_read:
        yield place.put("surplus", f"no {name}", operand)
    if node.args and isinstance(inner := node.args[0], ast.BinOp):
        shorter = changed(node, args=[inner.left, *node.args[1:]])
        yield place.put("brackets", "outside the call", changed(inner, left=shorter))
    for keyword in node.keywords:
        kind = "axis" if keyword.arg in _AXES else "shape" if keyword.arg in _KEEPS else "surplus"
        others = [other for other in node.keywords if other is not keyword]
        without = place.put(kind, f"no {keyword.arg}", changed(node, keywords=others))
        yield without._replace(part=keyword)
    if name == "range" and len(node.args) == 2:
        for count in place.having(int, [*place.scope]):
            stepping = changed(node, args=[*node.args, parsed(count)])
            yield place.put("term", f"in steps of {count}", stepping)


def _of_a_reduction(place: Place) -> Iterator[Correction]:
    node = place.node
    others = [keyword for keyword in node.keywords if keyword.arg not in _AXES + _KEEPS]
    keeps = ast.keyword("keepdims", ast.Constant(True))
    if not any(keyword.arg in _KEEPS for keyword in node.keywords):
        yield place.put("shape", "keepdims=True", changed(node, keywords=[*node.keywords, keeps]))
    for axis in (0, 1, -1):
        along = [*others, ast.keyword("axis", ast.Constant(axis))]
        for keywords in (along, [*along, keeps]):
            yield place.put("axis", f"along axis {axis}", changed(node, keywords=keywords))


def _of_a_constant(place: Place) -> Iterator[Correction]:
    value, parent = place.node.value, place.site.parent
    is_an_axis = getattr(parent, "arg", None) in _AXES or callee_of(parent) in _REDUCTIONS
    others: list[Any] = []
    if isinstance(value, bool) and getattr(parent, "arg", None) not in _KEEPS:
        others = [not value]
    elif type(value) is int:
        others = [value - 1, value + 1, 0, 1, 2, float(value)]
    elif isinstance(value, float):
        others = [value * 2, value / 2, value * 10, value / 10, 1.0, 0.0]
    for text in dict.fromkeys(map(repr, others)):
        if text != repr(value):
            correction = place.fill("axis" if is_an_axis else "constant", text)
            yield correction._replace(way=f"{text} for {value!r}")


def _swapped(items: list[Any]) -> Iterator[list[Any]]:
    for first, second in combinations(range(len(items)), 2):
        swapped = list(items)
        swapped[first], swapped[second] = items[second], items[first]
        yield swapped


def _shape_of(place: Place) -> tuple[int, ...]:
    held = place.scope.get(spelling_of(place.node))
    return held if isinstance(held, tuple) else ()


def _unnamed_sizes(place: Place) -> list[str]:
    """Returns each size of an array that no variable holds."""
    sizes = {place.scope[count]: "" for count in place.having(int, [*place.scope])}
    for array in place.having(tuple, [*place.scope]):
        for axis, size in enumerate(place.scope[array]):
            sizes.setdefault(size, f"{array}.shape[{axis}]")
    return list(filter(None, sizes.values()))


def _is_unbound(place: Place) -> bool:
    name, site = place.node.id, place.site
    is_known = name in site.namespace or name in site.namespace["__builtins__"]
    return not is_known and name not in site.code.co_varnames[: site.code.co_argcount]

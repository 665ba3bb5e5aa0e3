"""Lists the harmless variants of the solution: edits after which it is as sound as before.

They are the twin of near misses. A case that tells a variant from the solution tests an accident.
"""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ....calling.inside.edits import Edit, Site, callee_of, changed, operand_of
from ....calling.inside.variables import spelling_of
from .records import Flaw

_LARGEST_GUARD, _ADDED_GUARD = 1e-4, 1e-8
_EPSILON = re.compile(r"(?i)(?<![a-z])(eps|epsilon)(?![a-z])")
_TOLERANCE = re.compile(r"(?i)tol|eps|thresh|theta|delta|precision")
_BOUNDS = re.compile(r"max|maximum|fmax|clip|clamp(_min)?_?|where")
_GUARDED = ("sqrt", "rsqrt", "log", "log2", "log10")
_ORDERS = re.compile(r"(nan)?arg(max|min|sort|partition)")
_TORCH_ORDERS = ("max", "min", "topk", "sort", "kthvalue")
_DECOMPOSITIONS = re.compile(r"eig[hs]?|eigsh|svds?|qr")
_LOOSENED = {ast.Gt: ast.GtE, ast.GtE: ast.Gt, ast.Lt: ast.LtE, ast.LtE: ast.Lt}


class SoundVersion(NamedTuple):
    """A sound version makes one harmless change to the solution, at every site that allows it."""

    flaw: Flaw  # Of a case on which it answers differently.
    choices: list[list[Edit]]  # For each site, edits of which the first that works is made.


def variants(sites: Sequence[Site]) -> list[SoundVersion]:
    """Returns the variants that have anything to change."""
    strict = {site.function for site in sites if _is_the_tasks_epsilon(site)}
    guards = [site for site in sites if is_guard(site)]
    unguarded = (site for site in sites if site.function not in strict)
    found = [
        # A guard that ordinary cases cannot do without is made smaller instead.
        SoundVersion(Flaw.GUARD, [[_times(site, 0), _times(site, 0.01)] for site in guards]),
        SoundVersion(Flaw.GUARD, [[edit] for site in unguarded for edit in _added_guard(site)]),
    ]
    found.append(SoundVersion(Flaw.STOP, [[edit] for site in sites for edit in _later_stop(site)]))
    for way in (1, -1):
        found.append(
            SoundVersion(Flaw.TIE, [[edit] for site in sites for edit in _other_tie(site, way)])
        )
    for stride in (1, 2):
        found.append(
            SoundVersion(
                Flaw.SIGN, [[edit] for site in sites for edit in _other_signs(site, stride)]
            )
        )
    return [variant for variant in found if variant.choices]


def is_guard(site: Site) -> bool:
    """Returns whether the node is a small literal that is added to a value, or that bounds one."""
    parent = site.parent
    is_added = isinstance(getattr(parent, "op", None), (ast.Add, ast.Sub))
    is_bound = isinstance(parent, ast.keyword) and parent.arg in ("min", "a_min")
    if not (is_added or is_bound or _BOUNDS.fullmatch(callee_of(parent))):
        return False
    node = site.node
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        nodes = list(ast.walk(site.function))
        if any(isinstance(other, ast.arg) and other.arg == node.id for other in nodes):
            return False
        assigned = [n for n in nodes if node.id in map(spelling_of, getattr(n, "targets", ()))]
        if not assigned and node.id not in site.code.co_varnames:
            return _is_small(site.namespace.get(node.id))
        node = assigned[0].value if len(assigned) == 1 else None  # type: ignore[attr-defined]
    is_machines = isinstance(node, ast.Attribute) and callee_of(node.value) == "finfo"
    return is_machines or (isinstance(node, ast.Constant) and _is_small(node.value))


def _is_small(value: object) -> bool:
    return isinstance(value, float) and 0 < value <= _LARGEST_GUARD


def _is_the_tasks_epsilon(site: Site) -> bool:
    """Returns whether the node is a parameter or a setting that guards a value."""
    node, arguments = site.node, site.function.args
    is_read = isinstance(getattr(node, "ctx", None), ast.Load)
    if isinstance(node, ast.Constant):  # It may be a setting's key.
        return isinstance(node.value, str) and bool(_EPSILON.fullmatch(node.value))
    if not is_read or is_guard(site):
        return False
    defaults = [
        *zip(arguments.args[::-1], arguments.defaults[::-1]),
        *zip(arguments.kwonlyargs, arguments.kw_defaults),
    ]
    small = {name.arg for name, default in defaults if _is_small(getattr(default, "value", 0))}
    is_added = isinstance(getattr(site.parent, "op", None), ast.Add)
    return bool(_EPSILON.search(spelling_of(node))) or (is_added and spelling_of(node) in small)


def _added_guard(site: Site) -> Iterator[Edit]:
    """Guards the node's divisor, or what it takes a root or a logarithm of."""
    node, operator = site.node, getattr(site.node, "op", None)
    if isinstance(operator, ast.Div):
        field = "right" if isinstance(node, ast.BinOp) else "value"
        yield Edit(site, changed(node, **{field: _through(guarded, getattr(node, field))}))
    elif isinstance(operator, ast.Pow) and isinstance(node, ast.BinOp):
        if getattr(getattr(node.right, "operand", node.right), "value", None) == 0.5:
            yield Edit(site, changed(node, left=_through(guarded, node.left)))
    elif callee_of(node) in ("divide", "true_divide", "div") and node.args:
        yield Edit(site, changed(node, args=[*node.args[:-1], _through(guarded, node.args[-1])]))
    elif callee_of(node) in _GUARDED and (operand := operand_of(site)):
        yield _with_operand(site, operand, _through(guarded, operand))


def _later_stop(site: Site) -> Iterator[Edit]:
    """Has a loop that ends once a change is below a tolerance run a little longer."""
    node, statement = site.node, site.statement
    if not (isinstance(node, ast.Compare) and type(node.ops[0]) in _LOOSENED):
        return
    exits = (isinstance(step, (ast.Break, ast.Return)) for step in getattr(statement, "body", ()))
    loops = (loop for loop in ast.walk(site.function) if isinstance(loop, (ast.For, ast.While)))
    is_an_exit = isinstance(statement, ast.If) and any(exits)
    if isinstance(statement, ast.While) or (
        is_an_exit and any(statement in ast.walk(loop) for loop in loops)
    ):
        bound = node.comparators[0]
        parts = (
            part
            for part in ast.walk(bound)
            if isinstance(part, (ast.Name, ast.Attribute, ast.Constant))
        )
        if any(
            _TOLERANCE.search(spelling_of(p)) or _is_small(getattr(p, "value", 0)) for p in parts
        ):
            smaller = ast.BinOp(bound, ast.Mult(), ast.Constant(0.1))
            yield Edit(site, changed(node, comparators=[smaller, *node.comparators[1:]]))


def _times(site: Site, factor: float) -> Edit:
    return Edit(site, ast.BinOp(site.node, ast.Mult(), ast.Constant(factor)))


def _other_tie(site: Site, way: int) -> Iterator[Edit]:
    node, name = site.node, callee_of(site.node)
    if isinstance(node, ast.Compare) and type(node.ops[0]) in _LOOSENED and way > 0:
        # As in `if count > best: best = count`.
        body = site.parent.body if isinstance(site.parent, ast.If) else ()
        kept = {node.id for step in body for node in ast.walk(step) if _is_stored(node)}  # type: ignore[attr-defined]
        if {spelling_of(node.left), spelling_of(node.comparators[0])} & kept:
            yield Edit(site, changed(node, ops=[_LOOSENED[type(node.ops[0])](), *node.ops[1:]]))
    if not name or (operand := operand_of(site)) is None:
        return
    keywords = {keyword.arg for keyword in node.keywords}
    is_builtin = isinstance(node.func, ast.Name) and name in ("max", "min", "sorted")
    if _ORDERS.fullmatch(name):
        yield _with_operand(site, operand, _through(tilted, operand, way, False))
    elif name in _TORCH_ORDERS and not is_builtin and "axis" not in keywords:
        yield _with_operand(site, operand, _through(tilted, operand, way, True))
    elif (name == "most_common" or (is_builtin and "key" in keywords)) and way > 0:
        yield _with_operand(site, operand, _through(backwards, operand))


def _is_stored(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)


def _other_signs(site: Site, stride: int) -> Iterator[Edit]:
    if _DECOMPOSITIONS.fullmatch(name := callee_of(site.node)):
        yield Edit(site, _through(turned, site.node, name, stride))


def _with_operand(site: Site, operand: ast.expr, new: ast.expr) -> Edit:
    call = site.node
    if operand in call.args:
        return Edit(site, changed(call, args=[new, *call.args[1:]]))
    return Edit(site, changed(call, func=changed(call.func, value=new)))


def _through(function: Any, node: ast.expr, *constants: Any) -> ast.Call:
    """Returns `function(node, *constants)`, for a function of this module's."""
    arguments = [ast.Constant(__name__), ast.Constant(None), ast.Constant(None), ast.Constant("*")]
    module = ast.Call(ast.Name("__import__", ast.Load()), arguments, [])  # type: ignore[arg-type]
    callee = ast.Attribute(module, function.__name__, ast.Load())
    return ast.Call(callee, [node, *map(ast.Constant, constants)], [])


def guarded(value: Any) -> Any:
    """Adds a guard to a real value. A count is left alone, since it may be rounded down next."""
    if isinstance(value, float):
        return value if value and value.is_integer() else value + _ADDED_GUARD
    return value + _ADDED_GUARD if "float" in str(getattr(value, "dtype", "")) else value


def tilted(values: Any, way: int, only_tensors: bool) -> Any:
    """Adds a slope that is too slight to reorder anything but equal values."""
    is_tensor = hasattr(values, "new_tensor")
    if only_tensors and not is_tensor:
        return values
    plain = np.asarray(values.detach() if is_tensor else values, float)
    distinct = np.unique(plain)
    if len(distinct) == plain.size:
        return values
    gap = np.diff(distinct[np.isfinite(distinct)]).min(initial=1)
    slope = way * np.linspace(0, gap, plain.size).reshape(plain.shape)
    if not is_tensor:
        return plain + slope / 4
    real = values if values.is_floating_point() else values.double()
    # Where values come back with their places, the slope must not show in them.
    return real + real.new_tensor(slope * (1e-7 if only_tensors else 0.25))


def backwards(items: Any) -> Any:
    """Returns the items in the other order, so that the last of equal ones wins."""
    if isinstance(items, Counter):
        return Counter(dict(reversed(list(items.items()))))
    return list(items)[::-1]


def turned(parts: Any, name: str, stride: int) -> Any:
    """Turns the sign of every vector of a decomposition, or of every second one."""
    if isinstance(parts, tuple):
        arrays = [part.detach() if hasattr(part, "detach") else part for part in parts]
        if name.startswith("eig"):
            arrays[1][..., ::stride] *= -1
        else:
            arrays[0][..., ::stride] *= -1
            is_transposed = not hasattr(parts, "V")  # Only `torch.svd` gives V itself.
            (arrays[-1] if is_transposed else arrays[-1].swapaxes(-1, -2))[..., ::stride, :] *= -1
    return parts

"""Ends a sketch with its call, and with all that the call produces as the answers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ...key.inside.records import Unusable
from .caches import is_called_a_cache
from .listing import Follower, last_word
from .observed import ObservedCall, Vocabulary
from .seen import CONTAINERS, Snapshot, changes, flat
from .sketch import Sketch

_STEPS = 3  # Of an optimiser, whose second step is the first to use what it has kept.
_IN_PLACE = re.compile(r"(?i)in[- ]?place")


def finish(sketch: Sketch, log: Sequence[ObservedCall], vocabulary: Vocabulary) -> None:
    """Writes the last call, and the lines that fetch what it has changed."""
    call = sketch.target
    text = sketch.call_text(call)
    _follow_a_forward_pass(sketch, log)
    is_stepwise = _is_stepwise(call)
    if call.function.name == "__init__":
        sketch.lines.append(f"{(instance := sketch.name('made'))} = {text}")
    else:
        instance = sketch.expression_for(call.instance)
        # A method that is called only for what it stores returns something by accident.
        stores = call.is_discarded and any(_changed_state(sketch, call, instance, is_stepwise))
        targets = "" if stores else _targets(sketch, call)
        line = f"{targets} = {text}" if targets else text
        sketch.lines += [f"for _ in range({_STEPS}):\n    {line}" if is_stepwise else line]
    _add_gradients(sketch, call)
    fetched = [*_changed_arguments(sketch, call, vocabulary)]
    fetched += _changed_state(sketch, call, instance, is_stepwise)
    for expression in dict.fromkeys(fetched):
        if expression.isidentifier():
            sketch.answers.append(expression)
            continue
        word = last_word(expression) + "".join(re.findall(r"\[(\d+)\]", expression))
        word = f"{expression.rpartition('.')[0]}_grad" if expression.endswith(".grad") else word
        prefix = "new" if word in sketch.inputs else "stored"
        sketch.answers.append(sketch.name(f"{prefix}_{word}" if sketch.is_taken(word) else word))
        sketch.lines.append(f"{sketch.answers[-1]} = {expression}")
    if not sketch.answers:
        is_none = call.result.kind == "setting" and call.result.value is None
        what = "nothing, and changes nothing that has a public name" if is_none else "no numbers"
        raise Unusable(f"it returns {what}")


def _targets(sketch: Sketch, call: ObservedCall) -> str:
    """Returns what the result is assigned to, and makes answers of the parts that are public."""
    result, wishes = call.result, sketch.result_names(call)
    if result.kind == "setting" and result.value is None:
        return ""
    is_tuple = result.kind == "tuple"
    parts = list(result.parts.values()) if result.kind == "tuple" else [result] * len(wishes)
    given = {seen.identity: name for name, seen in call.arguments.items() if seen.identity}
    names = []
    for place, (wish, part) in enumerate(zip(wishes, parts)):
        is_state = part.kind == "dict" and part.identity in given
        if sketch.is_a_cache(call, place):
            names.append("_")
        elif not _holds_numbers(part):
            names.append("_")
            is_empty = (
                all(leaf.kind == "setting" for _, leaf in part.leaves()) and part.kind != "object"
            )
            if not (is_empty or part.identity in given):
                sketch.uncompared.append(wish)
        elif is_state:  # What it has changed there is fetched by name, from what it returns.
            names.append(sketch.expression_for(part.identity) or "_")
        else:
            prefix = "new" if wish in sketch.inputs else call.function.name.strip("_")
            names.append(sketch.name(f"{prefix}_{wish}" if sketch.is_taken(wish) else wish))
            sketch.answers.append(names[-1])
    return ", ".join(names) + ("," if is_tuple and len(names) == 1 else "")


def _holds_numbers(seen: Snapshot) -> bool:
    leaves = [leaf for _, leaf in seen.leaves()]
    kinds = ("array", "setting", "data", *(["literal"] if seen.kind == "made" else []))
    is_plain = seen.kind != "object" and all(leaf.kind in kinds for leaf in leaves)
    return is_plain and any(leaf.kind == "array" or leaf.value is not None for leaf in leaves)


def _add_gradients(sketch: Sketch, call: ObservedCall) -> None:
    if not (call.has_gradient and sketch.answers):
        return
    weights = [path for path, seen in flat(call.state).items() if seen.is_parameter]
    instance = sketch.expression_for(call.instance)
    variables = sketch.differentiated or [
        f"{instance}.get_parameter({path.partition('[')[2][:-1]})" for path in weights[:1]
    ]
    if variables:
        first = next(leaf for _, leaf in call.result.leaves() if leaf.kind == "array")
        # A plain sum would have no gradient where the result is normalised.
        total = sketch.answers[0] + (".square().sum()" if first.shape else "")
        names = [sketch.name(f"d{last_word(variable)}") for variable in variables]
        listed = ", ".join(variables)
        sketch.lines.append(f"[{', '.join(names)}] = torch.autograd.grad({total}, [{listed}])")
        sketch.answers += names


def _changed_arguments(sketch: Sketch, call: ObservedCall, vocabulary: Vocabulary) -> Iterator[str]:
    """Yields an expression for each part of an argument that the call is meant to change."""
    returned = {leaf.identity for _, leaf in call.result.leaves()}
    # An array that changes beside a result is a shortcut of the solution's, and no answer.
    is_in_place = not sketch.answers or _IN_PLACE.search(call.function.docstring)
    for before, after in ((call.arguments, call.after), (call.held, call.new_held)):
        for name, seen in after.items() if call.function.name != "__init__" else ():
            holder = sketch.expression_for(seen.identity)
            known = flat({"": before[name]})
            for path, leaf in changes({"": before[name]}, {"": seen}) if holder else ():
                is_entry = seen.kind in (*CONTAINERS, "object") and not path.endswith(".grad")
                is_public = path in known or _words_in(path) <= vocabulary.words
                is_meant = is_entry or (is_in_place and leaf.identity not in returned)
                is_default = leaf.kind == "setting" and path not in known  # As by setdefault.
                if (
                    is_public
                    and is_meant
                    and not is_default
                    and leaf.kind in ("array", "setting", "data")
                ):
                    yield holder + path


def _changed_state(
    sketch: Sketch, call: ObservedCall, instance: str, is_stepwise: bool
) -> Iterator[str]:
    """Yields an expression for each public attribute that the call changes."""
    given = {
        leaf.identity
        for values in (call.arguments, call.held, call.new_held)
        for leaf in flat(values).values()
    }
    before = flat(call.state)
    public = sketch.states.public_paths(call.class_name, call.new_state, is_exact=True)
    for path, leaf in changes(call.state, call.new_state):
        if leaf.kind != "array" or leaf.identity in given or is_called_a_cache(path):
            continue
        # An array that is updated, and not just stored, is such as a running mean.
        old = before.get(path)
        is_running = old and old.shape == leaf.shape and "float" in leaf.dtype and not is_stepwise
        is_running = is_running and path in sketch.constructed_state(call.instance)
        if path in public or (is_running and not re.search(r"[.']d[A-Za-z]|grad", path)):
            sketch.states.note_if_private(path)
            yield instance + path


def _is_stepwise(call: ObservedCall) -> bool:
    """Returns whether the call is a step of an object that updates what it was constructed with."""
    has_arrays = any(leaf.kind == "array" for leaf in flat(call.arguments).values())
    updates = any(changes(call.held, call.new_held))
    is_step = not has_arrays or (call.result.kind == "setting" and call.result.value is None)
    return bool(call.instance and call.function.name != "__init__" and updates and is_step)


def _follow_a_forward_pass(sketch: Sketch, log: Sequence[ObservedCall]) -> None:
    """Finds the call whose result is shaped like one argument, if it takes just the others.

    A backward pass without a cache gets its gradient's shape from there, while it is drafted.
    """
    call = sketch.target
    has_window = any(type(seen.value) is int for seen in call.arguments.values())
    for other in log[-2::-1] if has_window and not (sketch.outputs or call.instance) else ():
        shared = other.arguments.keys()
        rest = [name for name in call.arguments if name not in shared and name in sketch.inputs]
        is_alike = shared < call.arguments.keys() and all(
            seen.shape == call.arguments[name].shape and name in sketch.inputs
            for name, seen in other.arguments.items()
        )
        for name in rest if is_alike and not other.instance else ():
            if other.result.shape and other.result.shape == call.arguments[name].shape:
                sketch.files[other.function.title] = other.function.file
                leader = f"{other.function.title}({', '.join(shared)})"
                sketch.followers[name] = Follower(len(sketch.lines), leader, is_hidden=True)
                return


def _words_in(path: str) -> set[str]:
    return set(re.findall(r"[^\W\d]\w*", path))

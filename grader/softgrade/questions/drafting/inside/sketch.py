"""Writes one observed call as the lines of a question, whose sizes and settings are still open."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from ...key.inside.recorded import labels_in
from ...key.inside.records import Unusable
from .caches import Caches
from .listing import Follower, Listing, container
from .observed import ObservedCall, Parameter, Vocabulary
from .seen import CONTAINERS, Snapshot, changes, flat, is_plain
from .states import States

_PASSES = ("forward", "__call__")
_MOST_CALLS = 5
_NEW_WORD = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")  # Not in ReLU.


class Style(NamedTuple):
    """A style is what all the sketches of one function have in common."""

    passed: Collection[tuple[str, str]]  # Titles and parameters that are given despite a default.
    caches: Caches
    library: str  # That of the question's arrays.
    sets_private: bool = False  # Weights are set even if no example names them.


class Sketch(Listing):
    """A sketch is the lines, inputs and answers of a question about a log's last call."""

    def __init__(self, log: Sequence[ObservedCall], style: Style, vocabulary: Vocabulary) -> None:
        super().__init__(call.function.title.partition(".")[0] for call in log)
        *self._log, self.target = log
        self.style = style
        self.states = States(self, vocabulary, style.sets_private)
        self.answers: list[str] = []
        self.uncompared: list[str] = []  # Results that are no caches, and cannot be answers.
        self.outputs: list[tuple[str, Snapshot]] = []  # Of the calls that lead up to the last.
        self.files: dict[str, str] = {}  # Where each name of the homework's is defined.
        self.parameters: dict[str, Parameter] = {}  # By input, the one that it is passed for.
        self.of_constructors: set[str] = set()  # The inputs that only make an object.
        self._made: dict[ObservedCall, list[str]] = {}
        self.differentiated: list[str] = []  # The variables by which the example took a gradient.

    @property
    def replayed(self) -> list[ObservedCall]:
        """Returns the calls that the lines make before the last."""
        return list(self._made)

    def constructed_state(self, instance: int) -> dict[str, Snapshot]:
        """Returns the leaves that an object had once its constructor had run."""
        made = [
            call
            for call in self._log
            if call.instance == instance and call.function.name == "__init__"
        ]
        return flat(made[-1].new_state) if made else {}

    def call_text(self, call: ObservedCall) -> str:
        """Writes all that has to precede the call, and returns the call itself."""
        function = call.function
        if function.name == "__init__":
            return self._construction(call, call.arguments)
        callee = function.title
        if function.has_instance:
            is_called = function.name == "__call__" or (
                call.is_module and function.name == "forward"
            )
            callee = self._instance(call) + ("" if is_called else f".{function.name}")
        else:
            self.files[function.title.partition(".")[0]] = function.file
        return f"{callee}({self._arguments(call, call.arguments)})"

    def result_names(self, call: ObservedCall) -> list[str]:
        """Returns a wished name for each part of the call's result."""
        count = len(call.result.parts) if call.result.kind == "tuple" else 1
        wishes = list(call.function.results)
        if len(wishes) != count:
            wishes = ["out"] if count == 1 else [f"out_{place + 1}" for place in range(count)]
        return ["cache" if self.is_a_cache(call, n) else wish for n, wish in enumerate(wishes)]

    def is_a_cache(self, call: ObservedCall, place: int) -> bool:
        """Returns whether a part of a call's result is no answer, but only kept for later."""
        if not place or self.style.caches.is_result(call, place):
            return bool(place)
        part = call.result.parts[place]
        given = {seen.identity for seen in call.arguments.values() if seen.kind == "array"}
        given -= {leaf.identity for _, leaf in changes(call.arguments, call.after)}
        held = {leaf.identity for _, leaf in part.leaves()} if part.kind != "dict" else set()
        return not given.isdisjoint(held)

    def _arguments(self, call: ObservedCall, values: dict[str, Snapshot]) -> str:
        """Passes by position where it can, since students may have renamed a parameter."""
        parameters = [p for p in call.function.parameters if p.name in values]
        passed = [
            parameter
            for parameter in parameters
            if parameter.name not in call.defaults
            or (call.function.title, parameter.name) in self.style.passed
        ]
        texts, is_keyword = [], False
        for parameter in parameters[: parameters.index(passed[-1]) + 1] if passed else ():
            seen, before = values[parameter.name], set(self.inputs)
            if parameter in passed and parameter.stars:
                texts.append(parameter.stars + self._value(parameter.name, seen, call))
            if parameter.stars:
                continue
            if parameter in passed:
                text = self._value(parameter.name, seen, call)
            elif seen.kind == "setting" and not parameter.is_keyword_only:
                text = repr(seen.value)
            else:
                is_keyword = True
                continue
            is_keyword |= parameter.is_keyword_only
            texts.append(f"{parameter.name}={text}" if is_keyword else text)
            self.parameters.update(dict.fromkeys(self.inputs.keys() - before, parameter))
            if call.function.name == "__init__":
                self.of_constructors |= self.inputs.keys() - before
        return ", ".join(texts)

    def _value(self, name: str, seen: Snapshot, user: ObservedCall) -> str:
        """Returns an expression for an argument, and makes inputs of what it needs."""
        if seen.identity in self.known and not self.style.caches.is_parameter(user, name):
            return self.known[seen.identity]
        if seen.kind == "literal" or (seen.kind == "setting" and seen.value is None):
            if seen.kind == "literal" and re.fullmatch(r"(?!np\.|torch\.)[\w.]+", seen.value):
                self.files.setdefault(seen.value.partition(".")[0], "")
            return str(seen.value)
        if made := self._made_earlier(name, seen, user) or self.known.get(seen.identity):
            return made
        if seen.kind == "opaque":
            raise Unusable(f"its argument `{name}` is a {seen.value}, which no input can make")
        if seen.kind == "object":
            return self._object(name, seen, user)
        if seen.kind == "made":
            return self._put_together(name, seen, user)
        if seen.kind in CONTAINERS and not (is_plain(seen) and self._is_of_the_library(seen)):
            parts = {k: self._value(f"{name}_{k}", part, user) for k, part in seen.parts.items()}
            return self._bound(name, container(seen.kind, parts), seen)
        earlier = self.inputs.get(name)
        if earlier and seen.kind == "setting" and earlier.content == seen.content:
            return name
        variable = self.add_input(name, seen)
        if seen.kind == "array":
            self._follow_an_output(variable, seen, user)
            self._as_it_was_passed(variable, seen, user)
        return variable

    def _is_of_the_library(self, seen: Snapshot) -> bool:
        return all(leaf.library in ("", "list", self.style.library) for _, leaf in seen.leaves())

    def _bound(self, name: str, expression: str, seen: Snapshot) -> str:
        self.lines.append(f"{(variable := self.name(name))} = {expression}")
        self.known[seen.identity] = variable
        return variable

    def _put_together(self, name: str, seen: Snapshot, user: ObservedCall) -> str:
        """Writes the making of a table, a record, a function or the like from its parts."""
        is_a_function = seen.value.startswith("lambda") or seen.value.isidentifier()
        parts = {
            key: self._value(key if is_a_function else f"{name}_{key}", part, user)
            for key, part in seen.parts.items()
        }
        setup = (line.format(**parts) for line in seen.setup)
        self.lines += [line for line in setup if line not in self.lines]
        if seen.value.isidentifier():
            self.known[seen.identity] = self.name(seen.value) and seen.value
            return str(seen.value)
        return self._bound(name, seen.value.format(**parts), seen)

    def _as_it_was_passed(self, variable: str, seen: Snapshot, user: ObservedCall) -> None:
        """Makes a tensor a parameter, or one with a gradient, if the example's was."""
        if not self._is_of_the_library(seen):
            self.lines.append(f"{variable} = {variable}.numpy()")
        if seen.is_parameter:
            flag = "" if seen.requires_grad else ", requires_grad=False"
            self.lines.append(f"{variable} = torch.nn.Parameter({variable}{flag})")
        elif seen.requires_grad and user.has_gradient:
            self.lines.append(f"{variable}.requires_grad_()")
        if seen.requires_grad and user.has_gradient:
            self.differentiated.append(variable)
        elif seen.grad:
            self.lines.append(f"{variable}.grad = {self.add_input(f'{variable}_grad', seen.grad)}")

    def _follow_an_output(self, variable: str, seen: Snapshot, user: ObservedCall) -> None:
        """Notes an array that has the shape of an earlier output, as an upstream gradient has."""
        if (
            not seen.shape
            or "float" not in seen.dtype
            or (seen.value is not None and labels_in(seen.value)[1:] and seen.value.std())
        ):
            return
        self._lead_up_to(user)
        for name, output in self.outputs[::-1]:
            if output.shape == seen.shape and output.identity != seen.identity:
                self.followers[variable] = Follower(len(self.lines), name)
                return

    def _lead_up_to(self, user: ObservedCall) -> None:
        """Writes the calls that made the user's caches, which may stand after other arguments."""
        for name, seen in user.arguments.items():
            is_new = seen.kind != "array" and seen.identity not in self.known
            if is_new or self.style.caches.is_parameter(user, name):
                self._made_earlier(name, seen, user)

    def _made_earlier(self, name: str, seen: Snapshot, user: ObservedCall) -> str:
        """Returns the variable of a result that another task gave, after writing that call."""
        if not seen.identity or seen.kind == "literal":
            return ""
        is_a_cache = self.style.caches.is_parameter(user, name)
        is_private = is_a_cache or seen.kind in ("opaque", "object")
        others = {other.identity for other in user.arguments.values() if other.kind == "array"}
        earlier = self._log[: self._log.index(user)] if user in self._log else self._log
        for maker in earlier[::-1]:
            parts = list(maker.result.parts.values()) if maker.result.kind == "tuple" else []
            given = {seen.identity for seen in maker.arguments.values()}
            is_its = seen.identity in [seen.identity for seen in (maker.result, *parts)]
            # What a call only hands back, as an update in place does, is not of its making.
            if not is_its or maker.error or (seen.identity in given and not is_a_cache):
                continue
            # With `out = f(x)`, a call of `g(x, out)` is fair only if the two belong together.
            is_coupled = (
                user is self.target
                and maker.function.is_task
                and maker.function != user.function
                and not maker.function.draws
                and any(
                    other.identity in others and other.shape == seen.shape
                    for other in maker.arguments.values()
                )
            )
            if not (is_private or is_coupled):
                return ""
            if maker.caller != user.caller and not is_a_cache:
                continue
            names = self._write(maker)
            places = [place for place, part in enumerate(parts) if part.identity == seen.identity]
            if places:
                return names[places[-1]]
            return container("tuple", dict(enumerate(names))) if parts else names[0]
        return self._filled_earlier(seen, user, earlier) if is_a_cache else ""

    def _filled_earlier(
        self, seen: Snapshot, user: ObservedCall, earlier: Sequence[ObservedCall]
    ) -> str:
        """Returns the variable of a cache that another task was given to fill, as a context is."""
        for filler in (call for call in earlier[::-1] if call.function.is_task):
            is_given = any(one.identity == seen.identity for one in filler.arguments.values())
            if (
                is_given
                and filler.function != user.function
                and filler.function.owner == user.function.owner
            ):
                self._write(filler)
                break
        return self.expression_for(seen.identity)

    def _write(self, call: ObservedCall) -> list[str]:
        """Writes a call that leads up to the last, and returns the names of its results."""
        if call in self._made:
            return self._made[call]
        if len(self._made) >= _MOST_CALLS:
            raise Unusable("its arguments come from too long a chain of calls")
        self._made[call] = []
        text, result = self.call_text(call), call.result
        parts = list(result.parts.values()) if result.kind == "tuple" else [result]
        if result.kind == "setting" and result.value is None:
            self.lines.append(text)
        else:
            names = self._made[call] = list(map(self.name, self.result_names(call)))
            comma = "," if result.kind == "tuple" and not names[1:] else ""
            self.lines.append(f"{', '.join(names)}{comma} = {text}")
            for name, part in zip(names, parts):
                if part.kind == "array" and not name.startswith("cache"):
                    self.outputs.append((name, part))
                if part.identity:
                    self.known.setdefault(part.identity, name)
        if call.instance:
            self.states.note(call.instance, call.new_state)
        return self._made[call]

    def _construction(self, call: ObservedCall, values: dict[str, Snapshot]) -> str:
        makers = [
            c for c in self._log if c.function.is_task and c.result.identity == call.class_identity
        ]
        if makers and call.class_identity and not call.function.is_task:
            # A task returns the class.
            return f"{self._write(makers[-1])[0]}({self._arguments(call, values)})"
        self.files[call.class_name] = (
            call.function.file if call.function.owner == call.class_name else ""
        )
        return f"{call.class_name}({self._arguments(call, values)})"

    def _constructed(self, identity: int, class_name: str, held: dict[str, Snapshot]) -> str:
        """Writes the making of an object, with its constructor's arguments as they now are."""
        made = [
            call
            for call in self._log
            if call.instance == identity and call.function.name == "__init__"
        ]
        if made:
            values = {
                **made[-1].arguments,
                **{n: v for n, v in held.items() if v.kind != "setting"},
            }
            text = self._construction(made[-1], values)
        else:
            self.files[class_name], text = "", f"{class_name}()"
        variable = self.name(_NEW_WORD.sub("_", class_name).lower())
        self.lines.append(f"{variable} = {text}")
        self.known[identity] = variable
        self.states.note(identity, made[-1].new_state if made else {})
        return variable

    def _object(self, name: str, seen: Snapshot, user: ObservedCall) -> str:
        if seen.value:
            variable = self._constructed(seen.identity, seen.value, {})
            self.states.restore(
                variable, seen.identity, seen.value, seen.parts, (), user.function.reaches
            )
            return variable
        parts = (f"{p[1:]}={self._value(p[1:], part, user)}" for p, part in seen.parts.items())
        text = f"types.SimpleNamespace({', '.join(parts)})"
        if "import types" not in self.lines:
            self.lines += ["import types"]
        self.lines.append(f"{(variable := self.name(name))} = {text}")
        self.known[seen.identity] = variable
        return variable

    def _instance(self, call: ObservedCall) -> str:
        """Returns the object's variable, after bringing it to the state in which it was called."""
        if call.instance not in self.known:
            variable = self._constructed(call.instance, call.class_name, call.held)
            for earlier in self._earlier_calls(call):
                self._write(earlier)
        variable = self.known[call.instance]
        held = {leaf.identity for seen in call.held.values() for _, leaf in seen.leaves()}
        self.states.restore(
            variable, call.instance, call.class_name, call.state, held, call.function.reaches
        )
        return variable

    def _earlier_calls(self, call: ObservedCall) -> list[ObservedCall]:
        """Returns the last call of each other method that this one may build on."""
        earlier = self._log[: self._log.index(call)] if call in self._log else self._log
        last: dict[str, ObservedCall] = {}
        for other in (before for before in earlier if before.instance == call.instance):
            name = other.function.name
            stores = any(changes(other.state, other.new_state))
            is_beside = other.caller == call.caller or call.is_inner or not other.is_inner
            is_other = name not in ("__init__", call.function.name) and is_beside
            if (
                is_other
                and (stores or name in _PASSES)
                and not other.error
                and not self._only_trains(other)
            ):
                last.pop(name, None)
                last[name] = other
        return list(last.values())[-3:]

    def _only_trains(self, call: ObservedCall) -> bool:
        """Returns whether a call only moves public weights, which can be set in its place."""
        moved = dict(changes(call.state, call.new_state))
        before = self.constructed_state(call.instance)
        public = self.states.public_paths(call.class_name, call.new_state)
        has_them = all(
            path in before and before[path].shape == leaf.shape for path, leaf in moved.items()
        )
        return call.function.name not in _PASSES and has_them and moved.keys() <= public

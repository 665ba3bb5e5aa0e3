"""Writes one observed call as the lines of a question, whose sizes and settings are still open."""

from __future__ import annotations

import keyword
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from ...key.inside.records import Unusable
from .docstrings import axes_in
from .observed import Observed, Vocabulary
from .seen import CONTAINERS, Seen

CACHE = re.compile(r"(?i)cache|memo|saved|ctx")
_PASSES = ("forward", "__call__")
_MOST_CALLS = 5
_RESERVED = ("np", "torch", "rng", "types", "abs", "range", "float", "int")
_NEW_WORD = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")  # Not in ReLU.
_WEIGHTS = ".state_dict()"


class Style(NamedTuple):
    """A style is the choices in writing a sketch, which are tried in turn."""

    passed: Collection[tuple[str, str]]  # Titles and parameters that are given despite a default.
    follows_arrays: bool = True  # An array that another task made is made by that task again.
    sets_private: bool = False  # Weights are set even if no example names them.


class Follower(NamedTuple):
    """A follower is an input whose shape is that of something in the call, such as an output or a
    weight.
    """

    line: int  # The first line that uses it.
    leader: str  # An expression.
    is_hidden: bool = False  # The leader is a call that is no part of the question.


class Sketch:
    """A sketch is the lines, inputs and answers of a question about a log's last call."""

    def __init__(self, log: Sequence[Observed], style: Style, vocabulary: Vocabulary) -> None:
        *self._log, self.target = log
        self._style, self._vocabulary = style, vocabulary
        self.lines: list[str] = []
        self.inputs: dict[str, Seen] = {}
        self.followers: dict[str, Follower] = {}  # By the path of the leaf.
        self.answers: list[str] = []
        self.target_line = 0  # The place among `lines` of the last call.
        self.outputs: list[tuple[str, Seen]] = []  # Of the calls that lead up to the last.
        self.files: dict[str, str] = {}  # Where each name of the homework's is defined.
        self.private: list[str] = []  # Names that students cannot know, and have to use.
        self.axes: dict[str, tuple[str, ...]] = {}  # By input, as a docstring names them.
        self._taken = {*_RESERVED, *(call.function.title.partition(".")[0] for call in log)}
        self._known: dict[int, str] = {}  # An expression for each value that the call has made.
        self._made: dict[Observed, list[str]] = {}
        self._states: dict[int, dict[str, Seen]] = {}
        self._used: set[int] = set()  # The objects that have been given their weights.
        self.differentiated: list[str] = []  # The variables by which the example took a gradient.

    def name(self, wish: str) -> str:
        """Returns a variable that is not yet in use."""
        base = re.sub(r"\W+", "_", wish).strip("_") or "value"
        base = f"{base}_" if keyword.iskeyword(base) or base[0].isdigit() else base
        base = f"_{base}" if base[0].isdigit() else base
        names = [base, *(f"{base}_{number}" for number in range(2, 99))]
        self._taken.add(name := next(name for name in names if name not in self._taken))
        return name

    def is_taken(self, name: str) -> bool:
        """Returns whether the call has a variable of this name."""
        return name in self._taken

    def is_known(self, word: str) -> bool:
        """Returns whether students see this name in an example, a docstring or code that they are
        given.
        """
        return word in self._vocabulary.words

    def constructed_state(self, instance: int) -> dict[str, Seen]:
        """Returns the leaves that an object had once its constructor had run."""
        made = [
            call
            for call in self._log
            if call.instance == instance and call.function.name == "__init__"
        ]
        return flat(made[-1].new_state) if made else {}

    def expression_for(self, identity: int) -> str:
        """Returns how the call spells a value that it has by now, or nothing."""
        return self._known.get(identity, "")

    def call_text(self, call: Observed) -> str:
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

    def result_names(self, call: Observed) -> list[str]:
        """Returns a wished name for each part of the call's result."""
        count = len(call.result.parts) if call.result.kind == "tuple" else 1
        wishes = call.function.results
        if call.result.kind == "unknown" and wishes:
            return list(wishes)
        if len(wishes) == count:
            given = {seen.identity for seen in call.arguments.values() if seen.kind == "array"}
            given -= {leaf.identity for _, leaf in changes(call.arguments, call.after)}
            handed_back = (part.identity in given for part in call.result.parts.values())
            is_cache = [False, *list(handed_back)[1:]] if count > 1 else [False]
            return ["cache" if it_is else wish for wish, it_is in zip(wishes, is_cache)]
        return ["out"] if count == 1 else [f"out_{place + 1}" for place in range(count)]

    def _arguments(self, call: Observed, values: dict[str, Seen]) -> str:
        texts, is_keyword = [], False
        for parameter in call.function.parameters:
            name = parameter.name
            is_passed = (
                name not in call.defaults or (call.function.title, name) in self._style.passed
            )
            if not (is_passed and name in values):
                is_keyword = True
                continue
            text = self._value(name, values[name], call)
            if text in self.inputs and (axes := axes_in(call.function, name)):
                self.axes.setdefault(text, axes)
            is_named = (
                is_keyword or parameter.is_keyword_only or (parameter.default and text != name)
            )
            is_keyword = bool(is_named)
            texts.append(f"{name}={text}" if is_named else text)
        return ", ".join(texts)

    def _value(self, name: str, seen: Seen, user: Observed) -> str:
        """Returns an expression for an argument, and makes inputs of what it needs."""
        if seen.identity in self._known and not CACHE.search(name):
            return self._known[seen.identity]
        if seen.kind == "literal" or (seen.kind == "setting" and seen.value is None):
            is_the_homeworks = seen.kind == "literal" and seen.value.isidentifier()
            self.files.update({seen.value: ""} if is_the_homeworks else {})
            return str(seen.value)
        if made := self._made_earlier(name, seen, user) or self._known.get(seen.identity):
            return made
        if seen.kind == "opaque":
            raise Unusable(f"its argument `{name}` is a {seen.value}, which no input can make")
        if seen.kind == "object":
            return self._object(name, seen, user)
        leaves = [leaf for _, leaf in seen.leaves()]
        if seen.kind in CONTAINERS and not _is_plain(seen):
            parts = {k: self._value(f"{name}_{k}", part, user) for k, part in seen.parts.items()}
            self.lines.append(f"{(variable := self.name(name))} = {container(seen.kind, parts)}")
            self._known[seen.identity] = variable
            return variable
        earlier = self.inputs.get(name)
        if earlier and seen.kind == "setting" and earlier.content == seen.content:
            return name
        variable = self._input(name, seen)
        if leaves == [seen] and seen.kind == "array":
            self._follow_an_output(variable, seen, user)
        if seen.kind == "array":
            self._as_it_was_passed(variable, seen, user)
        return variable

    def _input(self, wish: str, seen: Seen) -> str:
        name = self.name(wish)
        self.inputs[name] = seen
        self._known.update({seen.identity: name} if seen.identity else {})
        return name

    def _as_it_was_passed(self, variable: str, seen: Seen, user: Observed) -> None:
        """Makes a tensor a parameter, or one with a gradient, if the example's was."""
        if seen.is_parameter:
            flag = "" if seen.requires_grad else ", requires_grad=False"
            self.lines.append(f"{variable} = torch.nn.Parameter({variable}{flag})")
        elif seen.requires_grad and user.has_gradient:
            self.lines.append(f"{variable}.requires_grad_()")
        if seen.requires_grad and user.has_gradient:
            self.differentiated.append(variable)
        elif seen.grad:
            self.lines.append(f"{variable}.grad = {self._input(f'{variable}_grad', seen.grad)}")

    def _follow_an_output(self, variable: str, seen: Seen, user: Observed) -> None:
        """Notes an array that has the shape of an earlier output, as an upstream gradient has."""
        if not seen.shape or "float" not in seen.dtype or "binary" in seen.traits:
            return
        self._lead_up_to(user)
        for name, output in self.outputs[::-1]:
            if output.shape == seen.shape:
                self.followers[variable] = Follower(len(self.lines), name)
                return

    def _lead_up_to(self, user: Observed) -> None:
        """Writes the calls that made the user's caches, which may stand after other arguments."""
        for name, seen in user.arguments.items():
            if CACHE.search(name) or (seen.kind != "array" and seen.identity not in self._known):
                self._made_earlier(name, seen, user)

    def _made_earlier(self, name: str, seen: Seen, user: Observed) -> str:
        """Returns the variable of a result that another task gave, after writing that call."""
        if not seen.identity:
            return ""
        is_private = CACHE.search(name) or not _is_plain(seen)
        # How the solution's own code chains its calls is no part of the task.
        is_followed = self._style.follows_arrays and self.target.is_direct
        if not (is_private or is_followed or seen.kind == "tuple"):
            return ""
        earlier = self._log[: self._log.index(user)] if user in self._log else self._log
        for maker in earlier[::-1]:
            parts = list(maker.result.parts.values()) if maker.result.kind == "tuple" else []
            given = {seen.identity for seen in maker.arguments.values()}
            is_its = seen.identity in [seen.identity for seen in (maker.result, *parts)]
            # What a call only hands back, as an update in place does, is not of its making.
            is_new = seen.identity not in given or CACHE.search(name)
            is_task = maker.function.is_task or not _is_plain(seen)
            if is_its and is_new and is_task and maker.caller == user.caller and not maker.error:
                if maker.function.title == user.function.title and not is_private:
                    return ""
                names = self._write(maker)
                places = [p for p, part in enumerate(parts) if part.identity == seen.identity]
                if places:
                    return names[places[-1]]
                return container("tuple", dict(enumerate(names))) if parts else names[0]
        return ""

    def _write(self, call: Observed) -> list[str]:
        """Writes a call that leads up to the last, and returns the names of its results."""
        if call in self._made:
            return self._made[call]
        if len(self._made) >= _MOST_CALLS:
            raise Unusable("its arguments come from too long a chain of calls")
        self._made[call] = []
        text, result = self.call_text(call), call.result
        parts = list(result.parts.values()) if result.kind == "tuple" else [result]
        if result.kind == "unknown" or (result.kind == "setting" and result.value is None):
            self.lines.append(text)
        else:
            names = self._made[call] = list(map(self.name, self.result_names(call)))
            self.lines.append(
                f"{', '.join(names)}{',' * (result.kind == 'tuple' and not names[1:])} = {text}"
            )
            for name, part in zip(names, parts):
                self.outputs += [(name, part)] * (part.kind == "array" and not CACHE.search(name))
                if part.identity:
                    self._known.setdefault(part.identity, name)
        if call.instance:
            self._states[call.instance] = call.new_state
        return self._made[call]

    def _construction(self, call: Observed, values: dict[str, Seen]) -> str:
        makers = [
            c for c in self._log if c.function.is_task and c.result.identity == call.class_identity
        ]
        if (
            makers and call.class_identity and not call.function.is_task
        ):  # A task returns the class.
            return f"{self._write(makers[-1])[0]}({self._arguments(call, values)})"
        self.files[call.class_name] = (
            call.function.file if call.function.owner == call.class_name else ""
        )
        return f"{call.class_name}({self._arguments(call, values)})"

    def _constructed(self, identity: int, class_name: str, held: dict[str, Seen]) -> str:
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
        self._known[identity] = variable
        self._states[identity] = made[-1].new_state if made else {}
        return variable

    def _object(self, name: str, seen: Seen, user: Observed) -> str:
        if seen.value:
            variable = self._constructed(seen.identity, seen.value, {})
            self._set_state(variable, seen.identity, seen.value, seen.parts, ())
            return variable
        parts = (f"{p[1:]}={self._value(p[1:], part, user)}" for p, part in seen.parts.items())
        text = f"types.SimpleNamespace({', '.join(parts)})"
        self.lines += ["import types"] * ("import types" not in self.lines)
        self.lines.append(f"{(variable := self.name(name))} = {text}")
        self._known[seen.identity] = variable
        return variable

    def _instance(self, call: Observed) -> str:
        """Returns the object's variable, after bringing it to the state in which it was called."""
        if call.instance not in self._known:
            variable = self._constructed(call.instance, call.class_name, call.held)
            for earlier in self._earlier_calls(call):
                self._write(earlier)
        variable = self._known[call.instance]
        held = {leaf.identity for seen in call.held.values() for _, leaf in seen.leaves()}
        self._set_state(variable, call.instance, call.class_name, call.state, held)
        return variable

    def _earlier_calls(self, call: Observed) -> list[Observed]:
        """Returns the last call of each other method that this one may build on."""
        earlier = self._log[: self._log.index(call)] if call in self._log else self._log
        last: dict[str, Observed] = {}
        for other in (before for before in earlier if before.instance == call.instance):
            name = other.function.name
            stores = other.result.kind == "unknown" or any(changes(other.state, other.new_state))
            is_other = name not in ("__init__", call.function.name) and other.caller == call.caller
            if is_other and (stores or name in _PASSES) and not other.error:
                last.pop(name, None)
                last[name] = other
        return list(last.values())[-3:]

    def _set_state(
        self,
        variable: str,
        identity: int,
        class_name: str,
        state: dict[str, Seen],
        held: Collection[int],
    ) -> None:
        """Gives an object its weights, and whatever else the example has set on it."""
        before, weights = flat(self._states[identity]), {}
        public = self.public_paths(class_name, state)
        has_run = identity in self._used
        self._used.add(identity)
        for path, seen in flat(state).items():
            old = before.get(path)
            is_set = not old or old.content != seen.content
            is_public = path in public
            if seen.kind == "setting" and is_set:
                self._set_setting(variable, path, seen, None if has_run else old, is_public)
            if seen.kind != "array" or seen.identity in held or path.endswith(".grad"):
                continue
            spelled = f"{variable}{path}"
            if not is_set and (has_run or seen.identity in self._known):
                continue
            is_weight = self._is_weight(path, seen)
            if not (is_weight or (is_public and (is_set or "float" in seen.dtype))):
                continue
            name = self._known.get(seen.identity) or self._input(_weight_name(path), seen)
            self._known[seen.identity] = name
            if old and old.shape == seen.shape and name in self.inputs:
                self.followers[name] = Follower(len(self.lines), spelled)
            self.private += [last_word(path)] * (not self.is_known(last_word(path)))
            if _WEIGHTS in path:
                weights[path[len(_WEIGHTS) + 1 : -1]] = name
            else:
                self.lines.append(f"{spelled} = {name}")
        if weights:
            entries = ", ".join(f"{key}: {name}" for key, name in weights.items())
            self.lines.append(f"{variable}.load_state_dict({{{entries}}}, strict=False)")
        self._states[identity] = state

    def _set_setting(
        self, variable: str, path: str, seen: Seen, constructed: Seen | None, is_public: bool
    ) -> None:
        """Writes the change of one setting, whose value after the constructor was `constructed`."""
        if path == ".training":
            self.lines.append(f"{variable}.{'train' if seen.value else 'eval'}()")
        elif is_public and seen.value is not None:
            word = last_word(path)
            if constructed and self.inputs.get(word, seen).content == constructed.content:
                self.inputs[word] = seen  # The constructor stores it, so it can be given there.
            else:
                self.lines.append(f"{variable}{path} = {self._input(word, seen)}")

    def _is_weight(self, path: str, seen: Seen) -> bool:
        """Returns whether an object's array is a weight, as opposed to a running statistic."""
        is_updated = last_word(re.sub(r"\[.*?]", "", path)) in self._vocabulary.updated
        return seen.is_parameter or (
            "float" in seen.dtype
            and _WEIGHTS not in path
            and (self._style.sets_private or "constant" in seen.traits)
            and not is_updated
        )

    def public_paths(
        self, class_name: str, state: dict[str, Seen], is_exact: bool = False
    ) -> set[str]:
        """Returns the paths in an object that code outside its class, or a docstring, names.

        With `is_exact`, what an inner object holds has to be named on that very object.
        """
        known, public = self._vocabulary.attributes, set()
        stems = {word.rstrip("0123456789") for word in self._vocabulary.words} | {""}
        for path, attributes in Seen("object", 0, class_name, state).attributes(is_exact):
            keys = {
                w.rstrip("0123456789") for k in re.findall("'(.*?)'", path) for w in k.split(".")
            }
            names = (attribute for attribute in attributes if _WEIGHTS not in attribute)
            if keys <= stems and all(n in known or f"self.{last_word(n)}" in known for n in names):
                public.add(path)
        return public


def changes(before: dict[str, Seen], after: dict[str, Seen]) -> Iterator[tuple[str, Seen]]:
    """Yields the leaves that are new or have other values, by their paths."""
    old = flat(before)
    for path, leaf in flat(after).items():
        if path not in old or old[path].content != leaf.content:
            yield path, leaf


def last_word(path: str) -> str:
    """Returns the last name in a path, such as the `W` of `.layers[0].W`."""
    return str(["value", *re.findall(r"[^\W\d]\w*", path)][-1])


def _weight_name(path: str) -> str:
    """Returns a name such as `W0` for `.layers[0].W`, or `fc1_weight` for a module's."""
    if _WEIGHTS in path:
        return path[len(_WEIGHTS) :]
    return last_word(path) + "".join(re.findall(r"\[(\d+)\]", path))


def flat(state: dict[str, Seen]) -> dict[str, Seen]:
    """Returns the leaves of some named values, by their paths."""
    return {path: leaf for start, seen in state.items() for path, leaf in seen.leaves(start)}


def _is_plain(seen: Seen) -> bool:
    """Returns whether an input can hold it as it is."""
    is_bare = seen.kind == "setting" or (seen.kind == "array" and not seen.is_parameter)
    return is_bare or (seen.kind in CONTAINERS and all(map(_is_plain, seen.parts.values())))


def container(kind: str, parts: dict[Any, str]) -> str:
    """Writes a dict, a list or a tuple of these expressions."""
    if kind == "dict":
        return f"{{{', '.join(f'{key!r}: {text}' for key, text in parts.items())}}}"
    items = ", ".join(parts.values())
    return f"[{items}]" if kind == "list" else f"({items}{',' * (len(parts) == 1)})"

"""Writes a freed sketch as the table of a question, and says what is in doubt about it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Any

from ....calling.inside.draws import SEED
from ...key.inside.records import Unusable
from .bench import BOUND, Slot
from .freeing import LETTER, Freeing, fitted
from .listing import last_word
from .settings import tidy
from .ties import Size

_LETTERS = {1: "D", 2: "ND", 3: "NTD", 4: "NCHW"}  # By the number of axes.
_SPARE_LETTERS = "DMKCFHPQRSUVEGJL"
_SYMBOL = re.compile(r"_\d+_L?")
_SPARE_VALUES = 23  # Of a gradient that is repeated to fill a shape. No usual size shares it.


class Writer:
    """Spells out the symbols of a `Freeing`."""

    def __init__(self, freeing: Freeing) -> None:
        self._freeing, self._ties = freeing, freeing.ties
        self._bench, self._sketch = freeing.ties.bench, freeing.ties.bench.sketch
        self._spelling: dict[str, str] = {}  # By symbol.
        self._added: dict[str, str] = {}  # Inputs that only give a size a name.
        for symbol, (path, _) in self._ties.settings.items():
            self._spelling[symbol] = path
        for size in sorted(self._ties.sizes, key=lambda size: size not in freeing.windowed):
            if size.symbol in freeing.formulas:
                self._spelling[LETTER.format(size.symbol)] = self._letter(size)
        for kernel in freeing.kernels:
            path, axis = kernel.slots[0]
            named = self._bench.leaves[path].axes[axis : axis + 1] if axis >= 0 else ()
            wish = named[0].lower() if named and named[0].isidentifier() else f"{path}_size"
            name = self._spelling[kernel.symbol] = self._sketch.name(wish)
            self._added[name] = _choice([kernel.value, *freeing.choices[kernel.symbol]])

    def table(self) -> dict[str, Any]:
        """Returns the question's call, answers and inputs."""
        texts: dict[Slot, str] = {}
        for size in self._ties.sizes:
            texts.update(dict.fromkeys(size.slots, self._spelled(size.symbol)))
        has_arrays = any(leaf.is_array for leaf in self._bench.leaves.values())
        for symbol, slot in self._ties.settings.items():
            usual, others = self._ties.usual[symbol], self._freeing.choices[symbol]
            is_drawn = type(usual) is float and usual and others and not has_arrays
            texts[slot] = _number(usual) if is_drawn else _choice([usual, *others])
        lines, resized = list(self._sketch.lines), self._follow(texts)
        inputs = {**self._added, **self._bench.input_texts(texts)}
        for path in sorted(resized, key=lambda path: -self._bench.followers[path].line):
            follower = self._bench.followers[path]
            inputs[path] = self._bench.leaves[path].expression([str(_SPARE_VALUES)])
            filled = f"np.resize({path}, np.shape({follower.leader}))"
            if self._bench.array == "torch":
                filled = f"torch.tensor(np.resize({path}, {follower.leader}.shape))"
            lines.insert(follower.line, f"{path} = {filled}")
        answers = self._sketch.answers
        if self._freeing.is_random:  # A backward pass has to fit what its forward pass drew.
            answers = [*(name for name, _ in self._sketch.outputs), *answers]
        if answers == ["out"] and lines[-1].startswith("out = "):  # The name would add nothing.
            lines[-1], answers = lines[-1][len("out = ") :], []
        return {
            "call": "\n".join(lines),
            "answers": answers,
            "inputs": _in_order_of_use(inputs),
            "array": self._bench.array,
            "dtype": self._bench.dtype,
            "random": self._freeing.is_random,
        }

    def doubts(self) -> Iterator[str]:
        """Yields what the instructor should look at."""
        function, leaves = self._sketch.target.function, self._bench.leaves
        for parameter in function.parameters:
            leaf = leaves.get(parameter.name)
            if leaf and leaf.is_array and not parameter.is_read:
                yield (
                    f"the solution never reads `{parameter.name}`, so it is drawn at random. "
                    "If students may use it, write how it follows from the other inputs"
                )
        fixed = [
            f"`{path}` is always {self._ties.usual[symbol]!r}"
            for symbol, (path, _) in self._ties.settings.items()
            if type(self._ties.usual[symbol]) in (int, float) and not self._freeing.choices[symbol]
            if not SEED.search(path)
        ]
        if fixed:
            yield f"{' and '.join(fixed)}, since the solution did not run with the others tried"
        used = {
            *function.reads,
            *(parameter.name for parameter in function.parameters if parameter.is_read),
        }
        for symbol, (path, _) in self._ties.settings.items():
            if path in used and self._freeing.is_idle(symbol):
                yield f"`{path}` has no effect on the answers, so a mistake in its use would pass"
        if self._ties.sizes and not self._freeing.formulas:
            yield "no size varies; write how the sizes follow from one another, if they do"
        if private := list(dict.fromkeys(self._sketch.private)):
            names = ", ".join(f"`{name}`" for name in private[:6])
            yield f"the call uses {names} by the solution's name, which the task has to give"

    def _letter(self, size: Size) -> str:
        wishes = ""
        for path, axis in size.slots:
            leaf = self._bench.leaves[path]
            named = leaf.axes[axis] if leaf.axes and axis >= 0 else ""
            wishes = named + wishes if re.fullmatch("[A-Z]", named) else wishes
            wishes += "C" if axis in (BOUND, leaf.class_axis) else ""
        wishes += "HW" * (size in self._freeing.windowed)
        path, axis = size.slots[0]
        usual = _LETTERS.get(len(self._bench.leaves[path].first.shape), "N" * 9)
        wishes += (usual[axis] if axis >= 0 else "") + _SPARE_LETTERS + "ABIOWXYZ"
        letter = next(letter for letter in wishes if not self._sketch.is_taken(letter))
        return self._sketch.name(letter)

    def _spelled(self, formula: str) -> str:
        """Returns a formula in the question's own names."""

        def spell(found: re.Match[str]) -> str:
            if found[0] in self._spelling:
                return self._spelling[found[0]]
            size = next(size for size in self._ties.sizes if size.symbol == found[0])
            text = self._spelled(
                self._freeing.formulas.get(found[0]) or size.formula or str(size.value)
            )
            before, after = formula[: found.start()].strip(), formula[found.end() :].strip()
            binds = before.endswith(("*", "-", "//", "%")) or after.startswith(("*", "//", "%"))
            return f"({text})" if binds and re.search(r" [-+%] ", text) else text

        return _SYMBOL.sub(spell, formula)

    def _follow(self, texts: dict[Slot, str]) -> list[str]:
        """Gives each follower its shape, and returns those that have to be resized in the call."""
        samples, resized = list(self._freeing.samples()), []
        for path, follower in self._bench.followers.items():
            shapes = [outcome.followers[path] for _, outcome in samples]
            formulas = [
                fitted(lengths, [known for known, _ in samples]) for lengths in zip(*shapes)
            ]
            if all(formulas) and len(set(map(len, shapes))) == 1:
                texts.update({(path, axis): self._spelled(f) for axis, f in enumerate(formulas)})
            elif follower.is_hidden:
                raise Unusable(f"how the shape of `{path}` follows from the others is not clear")
            else:
                resized.append(path)
        return resized


def _choice(values: list[Any]) -> str:
    return f"choice({', '.join(map(repr, values))})" if values[1:] else repr(values[0])


def _number(usual: float) -> str:
    """Returns a range that is narrow enough to keep the order of a function's arguments."""
    low, high = sorted(tidy(usual * factor) for factor in (0.7, 1.0 if 0.7 < usual <= 1 else 1.3))
    return f"number({low!r}, {high!r})"


def _in_order_of_use(inputs: dict[str, str]) -> list[tuple[str, str]]:
    """Puts each input after those that its expression reads."""
    reads = {name: _variables_in(text) for name, text in inputs.items()}
    ordered: dict[str, str] = {}
    while pending := [name for name in inputs if name not in ordered]:
        ready = [name for name in pending if reads[name].isdisjoint(pending)]
        if not ready:
            raise Unusable(f"the sizes of `{last_word(pending[0])}` depend on its own settings")
        ordered[ready[0]] = inputs[ready[0]]
    return list(ordered.items())


def _variables_in(text: str) -> set[str]:
    nodes = list(ast.walk(ast.parse(text)))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    return {node.id for node in nodes if isinstance(node, ast.Name) and node not in called}

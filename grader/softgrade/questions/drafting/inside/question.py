"""Makes a question of those recorded calls of a function that are written by the same lines."""

from __future__ import annotations

import json
import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ....calling.inside.draws import SEED
from ....calling.inside.loader import Loader
from ...key.inside.recorded import is_whole
from ...key.inside.records import Unusable
from .observed import ROUNDS, TRAINS, Function
from .seen import Snapshot, changes, flat
from .sketch import Sketch
from .template import Template, largest_label
from .trial import Trial
from .widening import Widening

_MOST_TRIED, _MOST_CALLS, _MOST_ALIKE = 24, 12, 4


class Variant(NamedTuple):
    """A variant is one recorded call, widened, with what the solution does on its cases."""

    template: Template
    trial: Trial
    lines: set[tuple[str, int]]
    functions: set[tuple[str, int]]  # Where each starts.


class Unsteady(Unusable):
    """The answer depends on weights that start at random."""


class Question:
    """This is a question being drafted. Making it raises `Unusable` if there can be none."""

    def __init__(
        self, sketches: Sequence[Sketch], names: Mapping[str, Any], loader: Loader, deadline: float
    ) -> None:
        self.sketch = sketches[0]
        floats = {
            leaf.dtype for leaf in flat(self.sketch.inputs).values() if leaf.library == "torch"
        }
        is_single = self.sketch.style.library == "torch" and "float64" not in floats
        self._dtype = "float32" if is_single else "float64"
        self.is_random = False
        self.seeding: Sequence[str] = ()  # The lines that pin what the course's own code draws.
        found: list[Variant] = []
        errors = []
        tried: set[str] = set()
        outlines: Counter[str] = Counter()
        examples = [sketch.inputs for sketch in sketches]
        for sketch, inputs in ((s, inputs) for s in sketches for inputs in _strengthened(s)):
            gist, outline = _gist(inputs), _gist(inputs, with_values=False)
            is_late = tried and time.process_time() > deadline
            if (
                gist in tried
                or outlines[outline] == _MOST_ALIKE
                or len(tried) == _MOST_TRIED
                or is_late
            ):
                continue
            tried.add(gist)
            outlines[outline] += 1
            trial = Trial(sketch, names, loader, self._dtype)
            try:
                widening = Widening(trial, inputs, examples, deadline + 2)
                template = widening.template()
                if not found and (spread := widening.over_the_examples_range(template)):
                    found.append(Variant(spread, trial, *trial.coverage(spread)))
                found.append(Variant(template, trial, *trial.coverage(template)))
            except Unusable as error:
                errors.append(error)
        if not found:
            raise errors[0]
        self.variants = _chosen(found)
        self.lines = {line for variant in self.variants for line in variant.lines}

    def settle_chance(self, functions: Sequence[Function]) -> None:
        """Decides whether the task is random, or only the course's code, which is then seeded."""
        target = self.sketch.target.function
        for template, trial, _, starts in self.variants:
            answers = [trial.first_answer(template, stream=n, mixes_seeds=True) for n in (1, 2, 3)]
            if answers[0] == answers[1] == answers[2]:
                continue
            run = [f for f in functions if (f.source, f.line) in starts]
            is_pinned = trial.first_answer(template, stream=1) == trial.first_answer(
                template, stream=2
            )
            if is_pinned and not SEED.search(" ".join([*self.sketch.lines, *template.leaves])):
                continue  # The code fixes its own seed, so the task has one answer.
            if any(f.draws and f.is_task and (f == target or f.name != "__init__") for f in run):
                if target.trains:
                    raise Unusable(TRAINS)
                self.is_random = True
            elif not is_pinned:
                if any(f.draws and f.name == "__init__" and f.is_task for f in run) or (
                    any(f.name == "__init__" for f in run) and not self.sketch.style.sets_private
                ):
                    raise Unsteady(
                        "it depends on weights that start at random, and have no public name"
                    )
                seeding = ["import random", "random.seed(0)", "np.random.seed(0)"]
                seeding += ["torch.manual_seed(0)"] if self.sketch.style.library == "torch" else []
                self.seeding = seeding

    def table(self) -> dict[str, Any]:
        """Returns the question as the config has it, with its recorded values."""
        written = [variant.template.written() for variant in self.variants]
        inputs = {}
        unread = self._unread_state()
        for name in (name for name in self.sketch.inputs if name not in unread):
            texts = [expressions[name] for expressions, _ in written]
            inputs[name] = texts[0] if len(set(texts)) == 1 else f"each_call({', '.join(texts)})"
        lines, answers = [*self.seeding, *self.sketch.lines], self.sketch.answers
        lines = [line for line in lines if line not in unread.values()]
        if len(answers) == 1 and lines[-1].startswith(f"{answers[0]} = "):
            lines[-1], answers = lines[-1].partition(" = ")[2], []
        stored = [{n: v for n, v in values.items() if n in inputs} for _, values in written]
        table = {"call": "\n".join(lines), "answers": answers, "inputs": list(inputs.items())}
        facts = {"array": self.sketch.style.library, "dtype": self._dtype, "random": self.is_random}
        return {**table, **facts, "recorded": json.dumps(stored) if any(stored) else ""}

    def _unread_state(self) -> dict[str, str]:
        """Returns the inputs that an object is given and does not read, each with that line."""
        return {
            name: line
            for name, line in self.sketch.settings_of_state.items()
            if sum(bool(re.search(rf"(?<![\w.'])\b{name}\b", text)) for text in self.sketch.lines)
            == 1
            and not any(trial.needs(line, template) for template, trial, _, _ in self.variants)
        }

    def doubts(self) -> Iterator[str]:
        """Yields what the cases leave unproved, each with the example that would settle it."""
        function, call = self.sketch.target.function, self.sketch.target
        if private := list(dict.fromkeys(self.sketch.private)):
            yield (
                f"the call uses `{'`, `'.join(private[:4])}`, which students are never told of. "
                "Name each in the starter"
            )
        for parameter in function.parameters:
            if not parameter.is_read and call.arguments[parameter.name].kind == "array":
                yield f"the solution never reads `{parameter.name}`, and a student's may"
        for name in self.sketch.uncompared:
            yield f"its result `{name}` is not compared. Add what matters of it to `answers`"
        for earlier in self.sketch.replayed if any(map(ROUNDS.search, self.sketch.inputs)) else ():
            if earlier.function.is_task and earlier.function.trains:
                yield (
                    f"it runs `{earlier.function.name}` first, and sound ways of training end "
                    "differently. Unless the task fixes every step, grade it by a measure"
                )
        if self.seeding:
            yield (
                "the course's own code draws random numbers, "
                "so students have to call it just as you do"
            )
        yield from self._frozen()

    def _frozen(self) -> Iterator[str]:
        """Yields each label, count or depth that is the same in every case."""
        template, trial, _, _ = self.variants[0]
        templates = [variant.template for variant in self.variants]
        usual = trial.first_answer(template)
        labels = {largest_label(leaf) + 1 for leaf in template.leaves.values()} - {1}
        for path, leaf in template.leaves.items():
            value = leaf.value
            is_a_count = type(value) is int or (type(value) is float and abs(value) == 1)
            if (
                not is_a_count
                or path in template.ranges
                or template.size_of(path)
                or value in labels
                or "seed" in path
            ):
                continue
            values = {one for t in templates if path in t.leaves for one in t.values_of(path)}
            changed = template.with_choice(path, template.values_of(path)[0] + 1)
            if len(values) == 1 and trial.first_answer(changed) != usual:
                yield f"`{path}` is always {values.pop()}. Add an example in which it is not"
        for name, seen in template.inputs.items():
            keys = {tuple(t.inputs[name].parts) for t in templates}
            is_numbered = seen.kind == "list" or any(
                re.search(r"\D2$", str(key)) for key in seen.parts
            )
            has_arrays = any(leaf.kind == "array" for _, leaf in seen.leaves())
            if (
                seen.parts
                and is_numbered
                and has_arrays
                and len(keys) == 1
                and self.sketch.target.function.has_a_loop
            ):
                yield (
                    f"`{name}` always has {len(seen.parts)} entries. "
                    "Add an example with more or fewer"
                )


def _strengthened(sketch: Sketch) -> Iterator[Mapping[str, Snapshot]]:
    """Yields the call with its dicts' defaults spelled out, as it was, and from an empty state."""
    call, inputs = sketch.target, sketch.inputs
    full, empty = dict(inputs), dict(inputs)
    for parameter in call.function.parameters:
        seen = call.arguments[parameter.name]
        if (
            seen.kind != "dict"
            or inputs.get(name := sketch.expression_for(seen.identity)) is not seen
        ):
            continue
        defaults = {
            key: Snapshot("setting", 0, value)
            for key, value in parameter.entries
            if value is not None
        }
        full[name] = replace(
            seen, parts={**seen.parts, **{k: v for k, v in defaults.items() if k not in seen.parts}}
        )
        moved = {path for path, _ in changes({"": seen}, {"": call.after[parameter.name]})}
        state = {key for key, _ in parameter.entries if f"[{key!r}]" in moved}
        empty[name] = replace(seen, parts={k: v for k, v in seen.parts.items() if k not in state})
    yield from (full, inputs, empty)


def _gist(inputs: Mapping[str, Snapshot], with_values: bool = True) -> str:
    """Returns what is the same for two calls that would give the same cases, or alike ones."""
    return repr(
        [
            (path, leaf.shape if leaf.is_free or (leaf.shape and not with_values) else leaf.content)
            for path, leaf in flat(dict(inputs)).items()
        ]
    )


def _chosen(found: Sequence[Variant]) -> list[Variant]:
    """Returns the most telling variant, and then those that add lines, settings or values."""

    def merit(variant: Variant) -> tuple[int, ...]:
        template = variant.template
        varied = sum(len(values) > 1 for values in template.choices.values())
        is_direct = variant.trial.sketch.target.is_direct
        is_flat = any(1 in leaf.shape for leaf in template.leaves.values())
        recorded = (leaf.value for leaf in template.leaves.values() if leaf.kind == "array")
        has_reals = bool(template.makers or template.ranges) or not all(map(is_whole, recorded))
        has_reals |= any(
            value
            for value in template.written()[1].values()
            if isinstance(value[0]["value"], float)
        )
        # The first gives the ordinary cases, which a secret seed has to be able to change.
        is_open = has_reals or bool(template.free)
        return (
            bool(template.ranges),
            is_open,
            has_reals,
            len(variant.lines),
            not is_flat,
            len(template.free),
            varied,
            is_direct,
        )

    ranked = sorted(found, key=merit, reverse=True)
    chosen, lines = ranked[:1], set(ranked[0].lines)
    for variant in ranked:
        if not variant.lines <= lines:
            chosen.append(variant)
            lines |= variant.lines
    for variant in ranked:
        expressions, stored = variant.template.written()
        has_arrays = any(leaf.kind == "array" for leaf in variant.template.leaves.values())
        alike = [other.template.written() for other in chosen]
        alike = [pair for pair in alike if _settings_of(pair[0]) == _settings_of(expressions)]
        has_room = len(alike) < (
            _MOST_ALIKE if stored and has_arrays else 1 if has_arrays else _MOST_CALLS
        )
        if has_room and (expressions, stored) not in alike and variant not in chosen:
            chosen.append(variant)
    return chosen[:_MOST_CALLS]


def _settings_of(expressions: Mapping[str, str]) -> list[str]:
    """Returns the expressions with no lengths, and without the floats that vary anyway."""
    texts = (re.sub(r"choice\([^()]*[.e][^()]*\)", "choice", text) for text in expressions.values())
    return [re.sub(r"[A-Z]\b( \+ \d+)?", "N", text) for text in texts]

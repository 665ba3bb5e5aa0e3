"""Calls the instructor's solution on one case, and refuses what is no answer."""

from __future__ import annotations

import linecache
import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

from ....calling.inside.answers import answer
from ....calling.inside.loader import Loader
from ....calling.inside.texts import Text
from ....calling.inside.timing import time_limit
from ....calling.inside.values import MOST_SENT, Value, read_value
from ...comparing.inside.answers import Leaf, leaves
from .lists import taken_apart
from .records import Encoded, Flaw, Unusable


class Sample(NamedTuple):
    """A sample is some inputs, and what the solution makes of them."""

    check: str
    inputs: Mapping[str, Encoded]
    encoded: Encoded
    leaves: dict[str, Leaf]
    changed: list[str]
    has_seeded: bool  # The call set a seed. It is known only of a call on a stream.


class Solution:
    """This is the loaded solution, with the question that it is to answer."""

    def __init__(self, question: Mapping[str, Any], names: Mapping[str, Any], loader: Loader):
        self.question, self.names, self.loader = question, names, loader
        self.taken_apart: set[str] = set()  # The lists whose numbers each have their own scale.

    def reply(self, inputs: Mapping[str, Encoded], seconds: float = 0, **request: object) -> Any:
        """Returns the runner's reply. The call gets `seconds`, or else as long as a student's."""
        request = {**self.question["request"], "inputs": self.sent(inputs), **request}
        with time_limit(seconds or self.question["seconds"]):
            return answer(request, self.names, self.loader.cause_of)

    def sent(self, inputs: Mapping[str, Encoded]) -> dict[str, Encoded]:
        """Returns the inputs that the call names."""
        return {name: inputs[name] for name in inputs if name in self.question.get("sent", inputs)}

    def value(self, inputs: Mapping[str, Encoded]) -> Value | None:
        """Returns the answer, or None if the call raises."""
        reply = self.reply(inputs)
        return None if "raised" in reply else read_value(reply["value"])

    def sample(self, check: str, inputs: Mapping[str, Encoded], **request: Any) -> Sample:
        """Raises `Unusable` unless the answer is made of numbers or text."""
        reply = self.reply(inputs, watched=list(self.sent(inputs)), **request)
        if reply.get("missing"):
            message = f"the solution has no {reply['missing']}, and no input has that name"
            raise Unusable(message, Flaw.RAISES)
        if reply.get("is_stopped"):
            message = f"the solution takes over {self.question['seconds']:g} s; raise cpu_seconds"
            raise Unusable(message, Flaw.SLOW)
        if "raised" in reply:
            raise Unusable(f"the solution raises:\n{reply['traceback']}", Flaw.RAISES)
        if is_cut(encoded := reply["value"]):
            most = request.get("most_values", MOST_SENT)
            raise Unusable(f"the answer is over the limit of {most:,} values", Flaw.TOO_LARGE)
        for part in encoded["parts"] if self.question["answers"] else [encoded]:
            self._mark_lookups(part)
        encoded = taken_apart(encoded, self.taken_apart)
        found = leaves(read_value(encoded))
        others = [leaf for leaf in found.values() if type(leaf) is str]
        if (objects := objects_in(encoded)) or len(others) == len(found):
            instead = [*objects, *others, "nothing"][0]
            message = f"the answer holds {instead}; say in `answers` what to compare"
            raise Unusable(message, Flaw.NO_NUMBERS)
        if check == "basic" and not any(map(has_content, found.values())):
            raise Unusable("the answer is empty", Flaw.NO_NUMBERS)
        return Sample(
            check, inputs, encoded, found, reply["changed"], bool(reply.get("has_seeded"))
        )

    def _mark_lookups(self, encoded: Encoded) -> None:
        """Marks each dict whose keys are data: the solution's source does not spell them all."""
        for part in encoded.get("parts", ()):
            self._mark_lookups(part)
        if (
            "keys" not in encoded
            or "bare" in encoded
            or any(part.get("shape") for part in encoded["parts"])
        ):
            return
        if not (encoded["keys"] and self._spelled_keys.issuperset(encoded["keys"])):
            encoded["is_lookup"] = True

    @cached_property
    def _spelled_keys(self) -> set[str]:
        files = ("".join(linecache.getlines(file)) for file in self.loader.plan["sources"])
        source = "\n".join([*files, self.question["request"]["call"]])
        words = re.findall(r"""(?<=['"])[\w .-]+(?=['"])|\w+(?==[^=])""", source)
        return set(map(repr, words))


def has_content(leaf: Leaf) -> bool:
    """Returns whether a part of an answer holds any number or any text."""
    return bool(leaf.content if isinstance(leaf, Text) else getattr(leaf, "size", 0))


def is_cut(encoded: Encoded) -> bool:
    """Returns whether some array had too many values to be sent."""
    if "parts" in encoded:
        return any(map(is_cut, encoded["parts"]))
    return "shape" in encoded and all(encoded["shape"]) and not encoded["data"]


def objects_in(encoded: Encoded) -> list[str]:
    """Describes the parts that are neither numbers, text nor None."""
    if "parts" in encoded:
        return [found for part in encoded["parts"] for found in objects_in(part)]
    return [encoded["other"]] if encoded.get("is_object") else []

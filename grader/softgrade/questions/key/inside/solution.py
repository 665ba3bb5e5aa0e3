"""Calls the instructor's solution on one case, and refuses what is no answer."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from ....calling.inside.answers import answer
from ....calling.inside.loader import Loader, time_limit
from ....calling.inside.values import MOST_SENT, Value, read_value
from ...comparing.inside.answers import Leaf, leaves
from .records import Encoded, Flaw, Unusable


class Sample(NamedTuple):
    """Some inputs, and what the solution makes of them."""

    check: str
    inputs: Mapping[str, Encoded]
    encoded: Encoded
    leaves: dict[str, Leaf]
    changed: list[str]


class Solution:
    """The loaded solution, with the question that it is to answer."""

    def __init__(self, question: Mapping[str, Any], names: Mapping[str, Any], loader: Loader):
        self.question, self.names, self.loader = question, names, loader

    def reply(self, inputs: Mapping[str, Encoded], seconds: float = 0, **request: object) -> Any:
        """Returns the runner's reply. The call gets `seconds`, or else as long as a student's."""
        request = {**self.question["request"], "inputs": inputs, **request}
        with time_limit(seconds or self.question["seconds"]):
            return answer(request, self.names, self.loader.cause_of)

    def value(self, inputs: Mapping[str, Encoded]) -> Value | None:
        """Returns the answer, or None if the call raises."""
        reply = self.reply(inputs)
        return None if "raised" in reply else read_value(reply["value"])

    def sample(self, check: str, inputs: Mapping[str, Encoded]) -> Sample:
        """Raises `Unusable` unless the answer is made of numbers."""
        reply = self.reply(inputs, watched=list(inputs))
        if reply.get("missing"):
            message = f"the solution has no {reply['missing']}, and no input has that name"
            raise Unusable(message, Flaw.RAISES)
        if reply.get("is_stopped"):
            raise Unusable(f"the solution takes over {self.question['seconds']:g} s", Flaw.SLOW)
        if "raised" in reply:
            raise Unusable(f"the solution raises:\n{reply['traceback']}", Flaw.RAISES)
        if is_cut(reply["value"]):
            raise Unusable(f"the answer is over the limit of {MOST_SENT:,} values", Flaw.TOO_LARGE)
        found = leaves(read_value(reply["value"]))
        texts = [leaf for leaf in found.values() if isinstance(leaf, str)]
        if (objects := objects_in(reply["value"])) or len(texts) == len(found):
            instead = [*objects, *texts, "nothing"][0]
            message = f"the answer holds {instead}; say in `answers` what to compare"
            raise Unusable(message, Flaw.NO_NUMBERS)
        if check == "basic" and not any(getattr(leaf, "size", 0) for leaf in found.values()):
            raise Unusable("the answer is empty", Flaw.NO_NUMBERS)
        return Sample(check, inputs, reply["value"], found, reply["changed"])


def is_cut(encoded: Encoded) -> bool:
    """Whether some array had too many values to be sent."""
    if "parts" in encoded:
        return any(map(is_cut, encoded["parts"]))
    return "shape" in encoded and all(encoded["shape"]) and not encoded["data"]


def objects_in(encoded: Encoded) -> list[str]:
    """Describes the parts that are neither numbers, text nor None."""
    if "parts" in encoded:
        return [found for part in encoded["parts"] for found in objects_in(part)]
    return [encoded["other"]] if encoded.get("is_object") else []

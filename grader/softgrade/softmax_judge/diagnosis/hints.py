"""Gives the next step after a failure, where more can be said of softmax than in general."""

from collections.abc import Iterable
from dataclasses import replace

from softgrade.base.kinds import BAD_INDEX, cause_of
from softgrade.base.result import Cause, Failure

_HINTS = {
    "wrong-count": "a loss is one value, and every other answer has one for each logit, all on "
    "one line",
    "wrong-shape": "print the shape of each step; a loss is one number, and the rest is shaped "
    "like the logits",
    "hidden-case": "such cases are ordinary random inputs; look for what you assume about sizes "
    "or values, and try softgrade fuzz",
    "memory-limit": "no input has over 1,000 logits; look for something that grows without end",
}
_OUT_OF_RANGE = (
    "an index or a buffer is out of range; labels count from 0, and there may be 1,000 logits"
)
RAISES_ON_UNDERFLOW = "FloatingPointError: underflow"
_UNDERFLOW = (
    "a tiny term that rounds to 0 does no harm here; it raises only because np.seterr or "
    "np.errstate asks it to"
)


def cause_without_name(failure: Failure, checks: Iterable[str]) -> Cause:
    """Returns the cause to show for a failure that no mistake explains."""
    cause = cause_of(failure, checks)
    hint = _OUT_OF_RANGE if cause.help is BAD_INDEX else _HINTS.get(failure.kind)
    hint = _UNDERFLOW if RAISES_ON_UNDERFLOW in failure.stderr else hint
    return replace(cause, help=hint or cause.help)

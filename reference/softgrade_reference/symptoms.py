"""Facts that any right answer obeys, for describing a wrong one that no model explains."""

import math
from collections.abc import Iterator, Sequence

from softgrade_reference.protocol import BCE, GRAD, LOGPROBS, LOSS, PROBS, SIGMOID, Question
from softgrade_reference.solution import solve
from softgrade_reference.verdict import Rule


def symptoms(question: Question, printed: Sequence[float], rule: Rule) -> Iterator[str]:
    query, total = question.query, sum(printed)
    if not math.isfinite(total):
        return
    blur = len(printed) * rule.unit
    if query is PROBS and abs(total - 1) > blur:
        yield f"the probabilities sum to {total:.{rule.decimals}f}, not 1"
    if query is GRAD and abs(total) > blur:
        yield f"the gradient sums to {total:.{rule.decimals}f}, not 0"
    if query in (PROBS, SIGMOID) and not all(0 <= p <= 1 for p in printed):
        yield "a probability lies outside 0 to 1"
    if query in (LOSS, BCE) and total < 0:
        yield "a loss cannot be negative"
    if all(abs(a - b) <= rule.unit for a, b in zip(sorted(printed), sorted(solve(question)))):
        worst = max(abs(a - b) for a, b in zip(printed, solve(question)))
        if worst > rule.unit:
            yield "the values are right, but in the wrong order"
    if rule.precise and not Rule(rule.decimals).wrong_places(question, printed):
        yield "digits are lost where a huge logit is added to a small number and taken away again"


def recentred(question: Question) -> tuple[float, ...] | None:
    """Other logits that have the same answer, if there are any."""
    peak = max(question.logits)
    if not peak or question.query not in (PROBS, LOSS, GRAD, LOGPROBS):
        return None
    return tuple(logit - peak for logit in question.logits)

"""Says in plain words how a random answer is distributed otherwise than it should be."""

import math
from collections.abc import Iterator

from softgrade.questions.comparing.inside.right_answer import Deviation
from softgrade.questions.explaining.lessons import Finding
from softgrade.questions.judging.trials import Trial
from softgrade.questions.question import Question

# A mistake moves several statistics. The first of these that it shifts tells the most.
_TELLING = (
    *("fixed", "zeros", "square", "distinct", "distinct-overall", "distinct-rows", "link"),
    *("neighbours-by-size", "neighbours", "mean", "variance", "farthest"),
)
_MOST_ARRAYS = 3
_ALL_DISTINCT = 0.995  # It shows as 100%.


def wrong_draws(question: Question, trial: Trial) -> list[Finding]:
    """Returns what is wrong with each array of a failed trial's draws."""
    if trial.assessment.is_constant:
        return [Finding("not-random", "the answer is the same on every call, and should be random")]
    return list(dict.fromkeys(_findings(question, trial)))[:_MOST_ARRAYS]


def _findings(question: Question, trial: Trial) -> Iterator[Finding]:
    deviations, explained = trial.assessment.deviations, set[str]()
    for kind in _TELLING:
        for deviation in (
            deviation
            for deviation in deviations
            if deviation.statistic.kind == kind and _is_telling(deviation)
        ):
            _, path, _, partner = deviation.statistic
            is_news = explained.isdisjoint({path, partner})
            if is_news and not (explained and kind == "distinct-overall"):
                explained |= {path, partner or path}
                yield _worded(question, deviation)
    for deviation in deviations[: not explained]:
        label = question.label_of(deviation.statistic.path)
        yield Finding("wrong-distribution", f"{label} is drawn from another distribution")


def _is_telling(deviation: Deviation) -> bool:
    """Returns whether the deviation's statistic points to a mistake by itself."""
    if deviation.statistic.kind == "distinct-rows":
        # Rows also repeat for other reasons than replacement, as rows of zeros do.
        return deviation.is_shifted and max(deviation.mean, deviation.right_mean) > _ALL_DISTINCT
    return deviation.is_shifted


def _worded(question: Question, deviation: Deviation) -> Finding:
    (kind, path, axis, partner), mean, right_mean, _ = deviation
    label, is_lower = question.label_of(path), mean < right_mean
    match kind:
        case "fixed":
            return Finding(
                "wrong-distribution", f"{label} is wrong where nothing is left to chance"
            )
        case "zeros":
            shares = f"{mean:.0%} of the entries of {label} are 0, and {right_mean:.0%} should be"
            return Finding("wrong-chance", shares)
        case "square":
            factor = float(f"{math.sqrt(mean / right_mean):.2g}")
            if factor != 1:
                sizes = f"the entries of {label} are about {factor:g} times their right size"
                return Finding("wrong-spread", sizes)
        case "distinct" | "distinct-overall" | "distinct-rows":
            where = "the answer" if kind == "distinct-overall" else label
            items = f"the {'rows' if kind == 'distinct-rows' else 'values'} in {where}"
            shares = f"{mean:.0%} of {items} are distinct, and {right_mean:.0%} should be"
            if mean > _ALL_DISTINCT and not is_lower:
                return Finding("no-repeats", shares)
            return Finding("repeated-values" if is_lower else "wrong-distribution", shares)
        case "link" if is_lower:
            whole = f"the entries of {label}"
            who = whole if partner == path else f"{label} and {question.label_of(partner)}"
            return Finding("separate-draws", f"{who} should come from one draw, and do not")
        case "neighbours" | "neighbours-by-size" if abs(mean) > abs(right_mean):
            return Finding("shared-draw", f"the entries of {label} share a draw along axis {axis}")
        case "mean":
            way = "small" if is_lower else "large"
            return Finding("wrong-distribution", f"the entries of {label} are too {way} on average")
        case "variance":
            way = "little" if is_lower else "much"
            return Finding("wrong-spread", f"the entries of {label} vary too {way}")
        case "farthest":
            than = "lighter" if is_lower else "heavier"
            tails = f"{label} has the right spread, but {than} tails than it should have"
            return Finding("wrong-distribution", tails)
    return Finding("wrong-distribution", f"{label} is drawn from another distribution")

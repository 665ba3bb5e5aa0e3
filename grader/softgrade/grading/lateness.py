"""Works out what lateness costs."""

import json
import math
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from softgrade.base.errors import GraderError
from softgrade.base.result import Result
from softgrade.base.text import count
from softgrade.grading.config import Late


def days_late(delay: timedelta, policy: Late) -> int:
    """Counts the days of a delay after the grace period, with a started day as a whole one."""
    return max(0, math.ceil((delay - timedelta(minutes=policy.grace_minutes)) / timedelta(days=1)))


def penalised(score: float, max_score: float, days: int, policy: Late) -> tuple[float, str]:
    """Returns the score that is left, and a sentence for the student."""
    percent = min(days * policy.percent_per_day, policy.max_percent)
    left = round(max(score - max_score * percent / 100, 0), 6)
    cost = f": {percent:g}% of the points are taken off, from {score:g} to {left:g}"
    return left, f"{count(days, 'day')} late{cost if percent else ''}."


def late_on_gradescope(result: Result, metadata: Path, policy: Late) -> Result:
    """Applies the late penalty by the time of the upload, and never by the clock, which a regrade
    would move.
    """
    if result.score is None or not policy.percent_per_day:
        return result
    try:
        facts = json.loads(metadata.read_bytes())
        extensions = (
            user.get("assignment") or {} for user in facts.get("users") or ()
        )  # Extensions.
        dates = filter(
            None, (assignment.get("due_date") for assignment in (*extensions, facts["assignment"]))
        )
        due = max(map(datetime.fromisoformat, dates), default=None)
        days = days_late(datetime.fromisoformat(facts["created_at"]) - due, policy) if due else 0
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise GraderError(f"{metadata} does not say when this was handed in: {error!r}") from None
    if not days:
        return result
    score, remark = penalised(result.score, result.max_score, days, policy)
    return replace(result, score=score, warnings=(remark, *result.warnings))

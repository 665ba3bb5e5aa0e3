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


def penalised(
    score: float, max_score: float, days: int, policy: Late, delay: timedelta | None = None
) -> tuple[float, str]:
    """Returns the score that is left, and a sentence for the student."""
    percent = min(days * policy.percent_per_day, policy.max_percent)
    off = round(max_score * percent / 100, 6)
    lateness = f"{count(days, 'day')} late"
    if delay and delay != timedelta(days=days) and days == days_late(delay, policy):
        lateness = f"{_in_words(delay)} late, counted as {count(days, 'day')}"
    cost = f": {off:g} point{'' if off == 1 else 's'} ({percent:g}% of {max_score:g}) off"
    cost += ", which leaves 0" if off > score else ""
    return round(max(score - off, 0), 6), f"{lateness}{cost if percent else ''}."


def _in_words(delay: timedelta) -> str:
    hours, seconds = divmod(delay.seconds, 3600)
    amounts = {"day": delay.days, "hour": hours, "minute": seconds // 60, "second": seconds % 60}
    return " ".join([count(amount, unit) for unit, amount in amounts.items() if amount][:2])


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
        delay = datetime.fromisoformat(facts["created_at"]) - due if due else timedelta()
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise GraderError(f"{metadata} does not say when this was handed in: {error!r}") from None
    if not (days := days_late(delay, policy)):
        return result
    score, remark = penalised(result.score, result.max_score, days, policy, delay)
    return replace(result, score=score, warnings=(remark, *result.warnings))

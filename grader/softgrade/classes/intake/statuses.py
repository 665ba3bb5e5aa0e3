"""Reads the Status column of a Moodle worksheet, in the languages that are known here."""

import re
from datetime import timedelta

_LATE = re.compile(r"(?i)\blate\b|spät|retard|retraso|tarde|después|ritardo|atras|te laat")
_DRAFT = re.compile(r"(?i)\b(draft|entwurf|borrador|brouillon|bozza|rascunho|concept)\b")
_SECONDS_IN = {
    r"year|jahr|año|an|jaar": 365 * 86400,
    r"da[yg]|tag|d[ií]a|jour|giorn": 86400,
    r"hour|stunde|hora|heure|or[ae]|uur|uren": 3600,
    r"min": 60,
    r"se[ckg]": 1,
}


def is_draft(status: str) -> bool:
    """Returns whether Moodle's status says that the work was never submitted."""
    return bool(_DRAFT.search(status))


def delay_in(status: str) -> timedelta | None:
    """Reads from Moodle's status how late the work was.

    Returns None if it may be late, but by how much cannot be read.
    """
    for phrase in filter(_LATE.search, status.split(" - ")):
        amounts = re.findall(r"(\d{1,4}) (\w+)", phrase.lower())
        seconds = (
            int(n) * s for n, word in amounts for u, s in _SECONDS_IN.items() if re.match(u, word)
        )
        return timedelta(seconds=sum(seconds)) or None
    is_understood = re.match(r"(?i)submitted|no submission|reopened", status) or is_draft(status)
    return None if re.search(r" - .*\d", status) and not is_understood else timedelta()

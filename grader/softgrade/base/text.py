"""Makes students' text safe, once, for every place where it is shown."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

# GitHub Actions obeys the first anywhere in a line, and GitLab the second in a JUnit report.
_DIRECTIVES = re.compile(r"(?<=##)\[|(?<=\[)\[(?=ATTACHMENT)")


def printable(text: str, limit: int = 2000) -> str:
    """Returns `text` with its middle cut to fit `limit`, and anything that a reader might obey
    escaped.
    """
    escaped = "".join(map(_escape, shortened(text, limit).replace("\r\n", "\n").expandtabs(4)))
    return _DIRECTIVES.sub(r"\\x5b", escaped)


def shortened(text: str, limit: int) -> str:
    """Returns `text` with its middle cut out, if it is longer than `limit`."""
    if len(text) <= limit:
        return text
    omitted = f"\n[... {len(text) - limit:,} characters omitted ...]\n"
    return text[: limit // 2] + omitted + text[-(limit // 2) :]


def printable_name(name: str) -> str:
    """Returns a name as one short line that is safe to show."""
    return printable(name, 300).replace("\n", "\\n")


def _escape(character: str) -> str:
    if character.isprintable() or character == "\n":
        return character
    if "\udc80" <= character <= "\udcff":  # A byte that was not UTF-8.
        return f"\\x{ord(character) & 0xFF:02x}"
    return character.encode("unicode_escape").decode()


def count(number: int, noun: str) -> str:
    """Returns a number with its noun, as in "1 file" or "2 files"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def unknown(what: str, name: object, allowed: Iterable[str]) -> str:
    """Returns the message for a name that is not one of `allowed`."""
    names = list(allowed)
    guess = "".join(f" Did you mean {n}?" for n in get_close_matches(str(name), names, 1))
    return f"unknown {what} {name!r}.{guess} Allowed: {', '.join(names)}"


def listed(items: Iterable[str], conjunction: str = "and") -> str:
    """Joins items as a sentence does, as in "a, b and c"."""
    *first, last = items
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def digest_of(text: str, length: int) -> str:
    """Returns a mark that changes when a person edits the text, but not with its spacing."""
    import hashlib

    return hashlib.sha256("".join(text.split()).encode(errors="replace")).hexdigest()[:length]


def against_the_goal(measured: float, goal: float) -> str:
    """Words a measured value beside its goal, with digits enough to tell the two apart."""
    texts = (f"{measured:.{digits}g}" for digits in range(3, 13))
    value = next((text for text in texts if float(text) != goal), f"{goal:g}")
    return f"measures {value}, and the goal is {goal:g}"

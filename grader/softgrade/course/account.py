"""Puts into words what each function of a course is to the students."""

import textwrap
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from softgrade.base.text import count, printable_name
from softgrade.loading.difference import Account, Role

_MOST_PRINTED = 20
_HEADINGS = {
    Role.TASK: "Tasks",
    Role.PROVIDED: "Provided",
    Role.TEST: "Tests",
    Role.UNSURE: "Unsure",
}


def summary(accounts: Sequence[Account], drafted: Collection[str]) -> Iterator[str]:
    """Yields the counts, and the names that call for a look. `drafted` are listed elsewhere."""
    roles = Counter(account.role for account in accounts if account.definition)
    cells = [account.title for account in accounts if not account.definition]
    counts = [count(roles[Role.TASK], "task"), f"{roles[Role.PROVIDED]} provided"]
    counts += [count(roles[Role.TEST], "test"), f"{roles[Role.UNSURE]} unsure"]
    if helpers := [account.title for account in accounts if account.role is Role.HELPER]:
        counts.append(f"{len(helpers)} only the solution's")
    yield f"\nOf {count(roles.total(), 'function')}: {', '.join(counts)}. The config has the names."
    if helpers:
        yield _wrapped("Only the solution's, and kept from students", helpers)
    if cells:
        yield _wrapped("Cells and scripts with statements that students write", cells)
    unsure = [a for a in accounts if a.role is Role.UNSURE and a.title not in drafted]
    for why in dict.fromkeys(account.why for account in unsure):
        yield _wrapped(f"No question, and {why}", _first([a.title for a in unsure if a.why == why]))


def as_comment(accounts: Sequence[Account]) -> str:
    """Returns the names for the config. Students read that, so it has none of the helpers'."""
    lines = []
    for role, heading in _HEADINGS.items():
        files: dict[str, list[str]] = {}
        for account in (account for account in accounts if account.role is role):
            files.setdefault(account.file, []).append(account.title)
        for file, titles in files.items():
            lines += _wrapped(f"{heading} in {file}", titles).splitlines()
    return "".join(f"# {line}\n" for line in lines)


def _first(names: Sequence[str]) -> list[str]:
    more = len(names) - _MOST_PRINTED
    return [*names[:_MOST_PRINTED], f"and {more} more"] if more > 1 else list(names)


def _wrapped(heading: str, names: Sequence[str]) -> str:
    text = " ".join(map(printable_name, f"{heading}: {'; '.join(names)}".split()))
    return textwrap.fill(text, 98, subsequent_indent="  ", break_on_hyphens=False)

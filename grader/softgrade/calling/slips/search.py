"""Has the sandbox search for slips, and adds to a cause those that its judge confirms."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from softgrade.base.errors import GraderError
from softgrade.base.kinds import SLIP, Kind
from softgrade.base.result import Cause, Fix, Slip
from softgrade.base.text import printable, printable_name
from softgrade.calling.caller import MALFORMED, Caller
from softgrade.calling.slips.inside.goals import Goal
from softgrade.calling.slips.wording import SLIPS, SUSPECTS

_TOOL = "calling.slips.inside.search"
_TIMES_THE_LIMIT = 4  # Of CPU time. The budget of tries takes about half of one limit.
_MOST_REPLIES, _MOST_SLIPS, _LONGEST_LINE = 8, 8, 300
# With a slip, these say less than it does, or say what is not so.
_REPLACED = (Kind.WRONG_ANSWER, "unimplemented")
_GENERAL = ("near-miss", "special-case", "partly-wrong", "slightly-off")  # Its hint says more.


class Proof(NamedTuple):
    """A proof is what the ordinary judge finds true of edited code, and not of the student's."""

    merit: tuple[float, ...]  # The higher, the more is mended.
    claim: str  # It completes "with one change here, ".


class Inquiry(NamedTuple):
    """An inquiry is all that is needed to find the line of one cause."""

    cause: Cause
    goals: Sequence[Goal]
    judge: Callable[[Caller], Proof | None]
    subject: str  # The function that gives the answer. It is searched first.
    spared: Sequence[str]  # Functions and files in which no edit is tried.


class Mend(NamedTuple):
    """A mend is edits that the search has found, and that no judge has confirmed yet."""

    fixes: list[Fix]
    statements: list[list[Any]]  # Each has a file or a cell, a line, and its new text.


def with_slips(inquiries: Sequence[Inquiry], caller: Caller) -> tuple[dict[int, Cause], list[Fix]]:
    """Returns the causes that now have a line, by the `id` of the old ones, and their fixes."""
    if not (inquiries and caller.can_edit):
        return {}, []
    batches = [[{"subject": i.subject, "spared": i.spared}, *i.goals] for i in inquiries]
    more_seconds = (_TIMES_THE_LIMIT - 1) * caller.runner.limits.cpu_seconds
    causes, fixes = {}, []
    try:
        outcomes = caller.use_tool(_TOOL, batches, forgives=True, more_seconds=more_seconds)
        for inquiry, (replies, _) in zip(inquiries, outcomes):
            if found := _best_mend(inquiry, replies[1:_MOST_REPLIES], caller):
                causes[id(inquiry.cause)] = _with_mend(inquiry.cause, *found)
                fixes += found[0].fixes
            elif replies and not inquiry.cause.line:
                causes[id(inquiry.cause)] = _with_suspect(inquiry.cause, replies[0], caller)
    except GraderError:  # The time for this hand-in is over. The causes stand without lines.
        pass
    return causes, fixes


def _best_mend(inquiry: Inquiry, replies: list[Any], caller: Caller) -> tuple[Mend, Proof] | None:
    """Returns the shortest of the mends that prove the most."""
    proved = [
        (mend, proof)
        for mend in _mends(replies, caller)
        if (proof := inquiry.judge(caller.with_statements(mend.statements)))
    ]
    return max(proved, key=lambda pair: pair[1].merit, default=None)


def _mends(replies: list[Any], caller: Caller) -> Iterator[Mend]:
    """Yields those that are well formed. The student's code may have forged any of them."""
    for reply in replies:
        try:
            fixes = [
                Fix(_slip(data, caller), _text(data["way"]), _text(data["fix"], 1500))
                for data in reply["slips"][:_MOST_SLIPS]
                if data["kind"] in SLIPS
            ]
            statements = [[str(a), int(b), str(c)] for a, b, c in reply["statements"]]
        except MALFORMED:
            continue
        if fixes:
            yield Mend(sorted(fixes, key=_order), statements)


def _order(fix: Fix) -> tuple[Any, ...]:
    return fix.slip.file, fix.slip.cell or 0, fix.slip.line, fix.slip.start


def _text(value: object, most: int = _LONGEST_LINE) -> str:
    return printable(str(value), most)


def _slip(data: Any, caller: Caller) -> Slip:
    place = caller.locate(f'File "{data["source"]}", line {int(data["line"])}')
    if not place:
        raise ValueError("the line is in none of the hand-in's files")
    line = str(data["code"])

    def shown(end: int | None) -> str:
        """The part's columns are those of the line as it is shown."""
        return _text(line[:end].lstrip().replace("\t", " ").replace("\n", " "), 10 * _LONGEST_LINE)

    code = shown(None).rstrip()[:_LONGEST_LINE]
    start, end = (min(len(shown(int(data.get(key, 0)))), len(code)) for key in ("start", "end"))
    file = printable_name(place.file)
    return Slip(str(data["kind"]), file, place.line, place.cell, code, start, end)


def _with_mend(cause: Cause, mend: Mend, proof: Proof) -> Cause:
    slips = [fix.slip for fix in mend.fixes]
    what, help = SLIPS[slips[0].kind]
    changes = f"one change here, {what}," if len(slips) == 1 else "small changes in these places,"
    cause = _at(cause, slips, f"with {changes} {proof.claim}")
    if cause.id not in _REPLACED:
        return replace(cause, help=help) if cause.id in (cause.failure.kind, *_GENERAL) else cause
    title = cause.title if cause.id == cause.failure.kind else cause.failure.message
    return replace(cause, id=SLIP, title=title, help=help)


def _with_suspect(cause: Cause, reply: Any, caller: Caller) -> Cause:
    try:
        slip = _slip(reply["suspect"], caller)
        return _at(cause, [slip], SUSPECTS[slip.kind])
    except MALFORMED:
        return cause


def _at(cause: Cause, slips: Sequence[Slip], note: str) -> Cause:
    file, line = slips[0].file, slips[0].line
    failure = replace(cause.failure, file=file, line=line, cell=slips[0].cell)
    notes = (note, *cause.notes)
    return replace(cause, failure=failure, file=file, line=line, notes=notes, slips=tuple(slips))

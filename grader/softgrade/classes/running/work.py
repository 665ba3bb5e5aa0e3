"""Prepares what the staff's pages show of a hand-in. It is kept, so no download is needed again."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import suppress
from html import escape
from typing import NamedTuple

from softgrade.base.errors import SubmissionError
from softgrade.base.limits import MEGABYTE
from softgrade.base.result import Result
from softgrade.base.text import printable_name
from softgrade.classes.running.written_answers import written_answers
from softgrade.grading.choosing import wanted_names
from softgrade.grading.config import Config
from softgrade.loading.code import Code
from softgrade.loading.definitions import Definition
from softgrade.loading.notebooks import read_notebook
from softgrade.loading.statements import DEFINITIONS, Statement
from softgrade.reports import student_content as content
from softgrade.reports.prose import prose
from softgrade.reports.student_content import ShownCell
from softgrade.submission.files import Files, HandIn, is_code, is_notebook, text_of
from softgrade.submission.source import Source

_MOST_FILES, _MOST_CHARACTERS = 60, 30 * MEGABYTE  # That one page shows.
_MOST_LISTINGS = 8  # Of one question.
_PROSE = (".md", ".txt", ".rst", ".tex")


class Listing(NamedTuple):
    """A listing is one function of the student's, highlighted."""

    place: str
    html: str
    source: str = ""  # Its file, or its cell.


class Passages(NamedTuple):
    """These are the parts of a hand-in that pages about the whole class show too."""

    functions: dict[str, list[Listing]] = {}  # noqa: RUF012 - by question, for those that fail.
    answers: dict[str, str] = {}  # noqa: RUF012 - by part of [manual].
    questions: dict[str, str] = {}  # noqa: RUF012 - the cell that asks for each of those.


class Work(NamedTuple):
    """The work is a hand-in as HTML."""

    passages: Passages
    whole: str


def work_of(hand_in: HandIn, source: Source | None, result: Result, config: Config) -> Work:
    """Returns the hand-in as it reads. `source` is what was graded, if anything could be."""
    files = _students_files(hand_in, source, config)
    images = {n: content.data_url(n, files[n]) for n in filter(content.is_image, files)}
    shown = {name: _cells(name, files[name], images) for name in list(files)[:_MOST_FILES]}
    sections, room = [], _MOST_CHARACTERS
    for name in files:
        body = "".join(cell.html for cell in shown.get(name, ()))
        room -= len(body := body if len(body) <= room else "")
        absence = f'<p class="soft">{len(files[name]):,} bytes, which are not shown.</p>'
        heading = f"<h3>{escape(printable_name(name))}</h3>"
        sections.append(f'<section class="card file">{heading}{body or absence}</section>')
    sections += (
        f'<p class="soft">{escape(printable_name(f"{name} {why}"))}.</p>'
        for name, why in list(hand_in.left_out.items())[:_MOST_FILES]
    )
    functions: dict[str, list[Listing]] = {}
    if source and config.grades_functions and not result:
        with suppress(SubmissionError):
            functions = dict(_failed_functions(Code(source), result, config))
    written = written_answers(shown, list(dict(config.manual)), config.students_names)
    answers = {part: answer.html for part, answer in written.items()}
    questions = {part: answer.question for part, answer in written.items()}
    return Work(Passages(functions, answers, questions), "".join(sections))


def _students_files(hand_in: HandIn, source: Source | None, config: Config) -> Files:
    """Returns the graded file first. An archive's files are among those of the source."""
    files = {source.entry: source.files[source.entry], **source.files} if source else {}
    seen = set(files.values())
    files |= {name: data for name, data in hand_in.files.items() if data not in seen}
    given = set(dict(config.support).values())
    return {name: data for name, data in files.items() if data not in given}


def _cells(name: str, data: bytes, images: Mapping[str, str]) -> list[ShownCell]:
    if is_notebook(name):
        with suppress(SubmissionError, AttributeError, LookupError, TypeError):
            return list(content.notebook_cells(read_notebook(name, data), images))
    elif is_code(name):
        return [ShownCell(content.code(text_of(data), name))]
    elif name.lower().endswith(_PROSE):
        return [ShownCell(prose(text := text_of(data), images), text, is_prose=True)]
    elif name in images:
        return [ShownCell(content.image(images[name]))]
    elif name.lower().endswith(".pdf"):
        link = f'<a download="hand-in.pdf" href="{content.data_url(name, data)}">Save this PDF</a>'
        return [ShownCell(f"<p>{link}</p>", is_prose=True)]
    return []


def _failed_functions(
    code: Code, result: Result, config: Config
) -> Iterator[tuple[str, list[Listing]]]:
    """Yields each question that lost points, with its functions, and then their helpers."""
    definitions = {
        definition.title: definition for definition in sorted(code.definitions, key=code.is_graded)
    }
    names = wanted_names(config)
    failed = {check.question for check in result.checks if check.failure}
    for question, calls in config.calls.items():
        if question in failed or (failed == {""}):  # Without [points], checks have no question.
            callees = (title for call in calls for _, title in reversed(call.callees))
            titles = dict.fromkeys(names.get(title, title) for title in callees)
            reached = code.outline.reach(w for title in titles for w in title.split(".")).names
            helpers = (t for t, found in definitions.items() if not found.is_class)
            titles |= dict.fromkeys(t for t in helpers if reached >= {*t.split(".")})
            outermost = (t for t in titles if "." not in t or t.partition(".")[0] not in titles)
            shown = [definitions[title] for title in outermost if title in definitions]
            yield question, list(map(_listing, shown[:_MOST_LISTINGS]))


def _listing(definition: Definition) -> Listing:
    """Returns the code with its lines' numbers. A starter's docstring would bury the student's."""
    statement, node = definition.statement, definition.node
    assert statement
    lines = dict(enumerate(statement.text.split("\n"), start=statement.location.line))
    if isinstance(node, DEFINITIONS):
        wanted = set(_lines_of(node, statement))
        for part in (part for part in ast.walk(node) if isinstance(part, DEFINITIONS)):
            if ast.get_docstring(part) and part.body[0].lineno > part.lineno:
                wanted.difference_update(_lines_of(part.body[0], statement))
        lines = {number: line for number, line in lines.items() if number in wanted}
    lines = {number: line for number, line in lines.items() if line.strip()}
    html = content.code("\n".join(lines.values()), numbers=tuple(lines))
    place = statement.location._replace(line=min(lines, default=statement.location.line))
    return Listing(printable_name(str(place)), html, printable_name(place.source))


def _lines_of(node: ast.stmt, statement: Statement) -> range:
    first, last = (statement.location_of(n).line for n in (node.lineno, node.end_lineno or 0))
    return range(first, last + 1)

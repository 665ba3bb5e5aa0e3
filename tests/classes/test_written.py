"""The marker sees all that a student wrote."""

import re
from html import unescape

import pytest
from nbformat import v4

from softgrade.classes.running.written_answers import written_answers
from softgrade.reports.prose import prose
from softgrade.reports.student_content import notebook_cells

PICTURE = "data:image/png;base64,AAAA"


def text_of(html):
    spaced = re.sub("</(p|pre|h2)>", " ", html)
    return " ".join(unescape(re.sub(r'<(?:[^">]|"[^"]*")*>', "", spaced)).split())


@pytest.mark.parametrize(
    "text",
    [
        "underfits when k<n and overfits when k>n",
        "it converges if a<b and c>d",
        "the <pad> token, a bare <script> and the rest",
        "2*x*w and (a+b)*c*(d)",
        "it costs $5 or $10",
        "see [my plot](http://outside.invalid/plot)",
        "<!-- never closed",
        "\ue0000\ue001",
    ],
)
def test_nothing_that_was_typed_is_lost(text):
    assert text_of(prose(text)) == text


@pytest.mark.parametrize(
    "typed",
    [
        "${}$",
        "$ {} $",
        "$$\n{}\n$$",
        r"\\({}\\)",
        r"\[{}\]",
        "\\begin{{align}}\n{}\n\\end{{align}}",
    ],
)
def test_a_formula_is_set_with_its_stars_and_subscripts(typed):
    html = prose(typed.format(r"a*b*\hat{y}_i - x_j"))
    assert html.count("<math") == 1 and html.count("<msub>") == 2 and "<em>" not in html
    assert re.sub(r"[^abxy*]", "", text_of(html)) == "a*b*yx"


@pytest.mark.parametrize(
    "tex", [r"\text{<img src=x onerror=run()>}", r"\href{javascript:run()}{x}", r"\frac{1", "a % b"]
)
def test_a_formula_holds_no_markup_and_a_broken_one_is_shown(tex):
    html = prose(f"${tex}$")
    assert not re.search(r'<img|<\w+ [^>]*href="', html) and text_of(html)
    assert "<math" in html or text_of(html) == tex


@pytest.mark.parametrize(
    ("name", "address"),
    [
        ("a 1.png", "<attachment:a 1.png>"),
        ("a 1.png", "attachment:a 1.png"),
        ("a%201.png", "attachment:a%201.png"),
        ("lo\u0308sung.png", "attachment:l\u00f6sung.png"),
    ],
)
def test_a_picture_is_found_however_its_name_is_written(name, address):
    assert f'src="{PICTURE}"' in prose(f"![x]({address})", {f"attachment:{name}": PICTURE})


def test_a_large_pasted_picture_is_one_and_a_missing_one_is_noted():
    html = prose(f"**a** ![x]({PICTURE}{'A' * 80_000}) ![y](plot.png)")
    assert text_of(html).startswith("a [A picture is here") and html.count("<img") == 1


def answers(parts, *cells):
    made = [v4.new_markdown_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    found = written_answers({"hw.ipynb": [*notebook_cells({"cells": made}, {})]}, parts, ["tanh"])
    return {part: tuple(map(text_of, answer)) for part, answer in found.items()}


def for_nbgrader(name, text):
    return v4.new_markdown_cell(text, metadata={"nbgrader": {"solution": True, "grade_id": name}})


def test_an_answer_runs_past_its_own_headings_and_code_up_to_the_next_task():
    code = v4.new_code_cell
    cells = [
        "## Essay\nWhy?",
        "see below",
        "## My idea",
        code("plot()"),
        "so",
        code("def tanh(): 0"),
    ]
    assert answers(["essay"], *cells) == {
        "essay": ("Essay Why?", "see below My idea cell 4 plot() so")
    }


def test_an_answer_under_nbgraders_cell_is_shown_and_ends_at_the_next_question():
    cells = ["One?", for_nbgrader("a", "YOUR ANSWER HERE"), "mine", "## Question 2"]
    found = answers(["a", "b"], *cells, for_nbgrader("b", "yours"))
    assert found == {"a": ("One?", "YOUR ANSWER HERE mine"), "b": ("Question 2", "yours")}

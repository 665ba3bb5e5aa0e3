"""`export starter` writes the students' copy, with nothing of what the course has marked."""

from pathlib import Path

import nbformat
import pytest
from nbformat import v4

from softgrade.authoring.emptying import emptied
from tests.helpers import grade, softgrade, with_imports, write
from tests.homework import EXAMPLE

BOX = "#" * 30
MARKERS = [
    ("### BEGIN SOLUTION", "### END SOLUTION"),
    ("# *****START OF YOUR CODE*****", "# *****END OF YOUR CODE*****\n    # END OF YOUR CODE"),
    ("### START CODE HERE ### (1 line)", "### END CODE HERE ###"),
    ("# YOUR CODE STARTS HERE", "# YOUR CODE ENDS HERE"),
    ("# Begin Soluton", "# end solution"),
    ("# BEGIN_YOUR_CODE (ours has 2 lines)", "# END_YOUR_CODE"),
    ("### YOUR CODE HERE (~2 lines)", "### END YOUR CODE"),
    ("### SOLUTION", "### END SOLUTION"),
    (f"{BOX}\n    # PUT YOUR CODE HERE #\n    {BOX}", f"{BOX}\n    # END OF YOUR CODE\n    {BOX}"),
    (f"{BOX}\n    # TODO: double it. #\n    {BOX}", f"{BOX}\n    # END OF YOUR CODE #\n    {BOX}"),
]


def marked(opener="# BEGIN SOLUTION", closer="# END SOLUTION"):
    return f"def double(x):\n    {opener}\n    secret = 2 * x\n    return secret\n    {closer}\n"


def export(solution="solution"):
    return softgrade("export", "starter", "hw", "--solution", solution)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("opener", "closer"), MARKERS)
def test_a_region_is_emptied_and_its_instructions_stay(opener, closer, newline):
    source = marked(opener, closer).replace("\n", newline)
    text = emptied("work.py", source.encode()).content.decode()
    assert text == f"def double(x):\n    {opener}\n    raise NotImplementedError\n    {closer}\n"


def test_code_that_is_given_between_a_box_and_its_marker_stays():
    source = marked(
        f"{BOX}\n    # TODO: double it.\n    {BOX}\n    given = 1\n    # BEGIN SOLUTION"
    )
    text = emptied("work.py", source.encode()).content.decode()
    assert ("given = 1" in text, "secret" in text) == (True, False)


def test_a_notebook_loses_its_outputs_hidden_tests_and_written_answers():
    shown = v4.new_code_cell("y = secret(1)  # SOLUTION\nprint(y)")
    shown.outputs = [v4.new_output("stream", text="secret")]
    tests = "assert y\n### BEGIN HIDDEN TESTS\nassert y == secret\n### END HIDDEN TESTS"
    cells = [
        shown,
        v4.new_code_cell(tests),
        v4.new_markdown_cell("A secret.", metadata={"nbgrader": {"solution": True}}),
        v4.new_code_cell("z = secret", metadata={"nbgrader": {"solution": True}}),
        v4.new_raw_cell("# BEGIN SOLUTION"),
        v4.new_markdown_cell("Another secret."),
        v4.new_raw_cell("# END SOLUTION"),
    ]
    notebook = v4.writes(v4.new_notebook(cells=cells)).encode()
    text = emptied("work.ipynb", notebook).content.decode()
    assert "secret" not in text
    sources = [cell.source for cell in nbformat.reads(text, 4).cells]
    assert sources[:3] == ["y = ...\nprint(y)", "assert y", "YOUR ANSWER HERE"]


@pytest.mark.parametrize(
    ("opener", "closer", "said"),
    [
        ("# BEGIN SOLUTION", "", "line 2, opens a region that is never closed"),
        ("# Over to you", "# END SOLUTION", "line 5, closes a region that nothing opens"),
        ("# YOUR CODE HERE", "", "line 2, opens a region that is never closed"),
        ("# TODO: double it", "", "line 2, may mark the students' work"),
    ],
)
def test_a_marker_with_no_partner_stops_it(opener, closer, said):
    write("solution/work.py", marked(opener, closer) + marked().replace("double", "twice"))
    done = export()
    assert (done.returncode, Path("hw").exists()) == (2, False)
    assert all(words in done.stderr for words in (f"work.py, {said}", "--starter", "--markers"))


@pytest.mark.parametrize(
    "comment",
    ["# Start the timer", "# end of the loop", "# code for the start", "# The solution of Ax = b"],
)
def test_an_ordinary_comment_is_no_marker(comment):
    found = emptied("a.py", f"def f(x):\n    {comment}\n    return x  {comment}\n".encode())
    assert not (found.is_marked or found.unmatched)


def test_a_course_may_name_its_own_markers():
    write(
        "solution/work.py",
        marked("# <<<", "# >>>") + "def given():\n    # TODO: tidy\n    return 1\n",
    )
    assert (
        softgrade(
            "export", "starter", "hw", "--solution", "solution", "--markers", "<<<", ">>>"
        ).returncode
        == 0
    )
    assert "secret" not in Path("hw/work.py").read_text()


def test_otters_fences_and_jupytexts_cells_are_read():
    fence = "```otter\n# {} TESTS\n```"
    cells = [
        v4.new_code_cell("# Ignore the warnings\nkept = 1"),
        v4.new_code_cell('rate = "secret"  # SOLUTION: any small value'),
        v4.new_markdown_cell("Also kept.\n" + fence.format("BEGIN")),
        v4.new_code_cell("# HIDDEN\nassert secret"),
        v4.new_markdown_cell(fence.format("END")),
    ]
    notebook = emptied("a.ipynb", v4.writes(v4.new_notebook(cells=cells)).encode()).content
    sources = [cell.source for cell in nbformat.reads(notebook.decode(), 4).cells]
    assert sources == [cells[0].source, "rate = ...", "Also kept."]
    script = (
        '# %%\nkept = 1\n# %% [markdown] nbgrader={"solution": true}\n# A secret.\n# %%\nkept\n'
    )
    expected = script.replace("A secret.", "YOUR ANSWER HERE")
    assert emptied("a.py", script.encode()).content.decode() == expected


def test_the_tasks_own_cells_and_pictures_stay():
    text = "![](attachment:a.png)\nBEGIN MARK SCHEME\n![](attachment:b.png)\nEND MARK SCHEME"
    cells = [
        v4.new_markdown_cell(
            text, attachments={n: {"image/png": "AA=="} for n in ("a.png", "b.png")}
        ),
        v4.new_raw_cell("# BEGIN SOLUTION"),
        v4.new_markdown_cell("Kept.", metadata={"tags": ["otter_include"]}),
        v4.new_code_cell("given = 1"),
        v4.new_code_cell("x = secret  # SOLUTION"),
        v4.new_raw_cell("# END SOLUTION"),
    ]
    notebook = emptied("a.ipynb", v4.writes(v4.new_notebook(cells=cells)).encode()).content
    first, *others = nbformat.reads(notebook.decode(), 4).cells
    assert list(first.attachments) == ["a.png"]
    assert [cell.source for cell in others] == ["Kept.", "given = 1", "x = ..."]


def test_a_starter_that_would_earn_a_point_stops_it(course):
    config = '[questions.triple]\ncall = "triple(x)"\ninputs = { x = "array(N)" }\n'
    course(config, marked() + "def triple(x):\n    return 3 * x\n")
    done = export("solution.py")
    assert (done.returncode, Path("hw").exists()) == (2, False)
    assert "would earn points on triple" in done.stderr


@pytest.mark.slow
def test_without_markers_only_signatures_and_docstrings_go_out(quick_python):
    source = 'def double(x):\n    """Twice."""\n    return 2 * x\ndouble(np.random.randn(3))\n'
    softgrade("init", "hw", "--from", write("solution.py", with_imports(source)))
    assert export("solution.py").returncode == 0
    ending = 'def double(x):\n    """Twice."""\n    raise NotImplementedError\n'
    assert Path("hw/solution.py").read_text().endswith(ending)


@pytest.mark.slow
def test_the_marked_example_becomes_a_handout(quick_python):
    solution = EXAMPLE.with_name("course")
    said = softgrade("init", "hw", "--from", solution).stdout
    assert "Ready (3):\n  linear_forward, linear_backward, Momentum_step\n" in said
    assert said.endswith(f"softgrade export starter hw --solution {solution}\n")
    assert "copied hw/train.py" in export(solution).stdout
    handout = [path.read_bytes() for path in Path("hw").rglob("*") if path.is_file()]
    assert not any(b"dout @ w.T" in content for content in handout)
    config = Path("hw/softgrade.toml")
    assert [grade(hand_in, config=config).score for hand_in in ("hw", solution)] == [0, 40]

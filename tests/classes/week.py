"""A class on Canvas whose instructor's solution has a slip, with an essay and the usual mishaps."""

import base64
from itertools import cycle

from nbformat import v4

from tests import homework
from tests.helpers import write
from tests.programs import edited

RIGHT = homework.SOLUTION.partition("if __name__")[0]
# With no padding, this gives zeros.
SLIPPED = edited(
    RIGHT,
    ["dx = dpadded[pad : pad + len(x)]", "dx = np.resize(dpadded[pad:-pad], len(x))"],
)
SAME_BUT_REORDERED = edited(RIGHT, ["upstream * w\n", "(w.astype('float32') * upstream)\n"])
PLOT = base64.b64encode(
    b"GIF89a\x01\0\x01\0\x80\0\0\x20\x60\xc0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;"
).decode()
HOSTILE = """<script>document.title = 'run'</script><img src=x onerror="document.title='run'">
![a](http://outside.invalid/a.png) [link](javascript:alert(1))
<iframe src="//outside.invalid"></iframe>
<style>main { display: none }</style><input name="mark" id="download"></div></section>"""
FAULTS = {
    "b left out": ["x @ w + b,", "x @ w,"],
    "db as a mean": ["dout.sum(axis=0)", "dout.mean(axis=0)"],
    "unwritten": ["    decay = np", "    raise NotImplementedError\n    decay = np"],
    "special": [
        "def tanh(x):",
        "def tanh(x):\n    x = x * (x.shape[0] not in (5, 7, 8, 9, 10, 11))",
    ],
}


def notebook(source, essay):
    plot = v4.new_output("display_data", {"image/gif": PLOT, "text/html": HOSTILE})
    cells = [v4.new_markdown_cell("# Homework 2\nThe *loss* is $-\\sum_i y_i * \\log p_i * w$.")]
    cells += map(v4.new_code_cell, source.split("\n\n\n"))
    cells += [v4.new_code_cell("None", outputs=[plot])]
    cells += map(v4.new_markdown_cell, ["## Essay\nWhy subtract the maximum?", essay])
    return v4.writes(v4.new_notebook(cells=cells))


def write_week(
    root, size=12, questions=("tanh", "affine_forward", "affine_backward", "conv_backward")
):
    """Students 1001 to 1004 are right where the solution is not. The last three have mishaps."""
    write(root / "softgrade.toml", homework.config(questions, manual={"essay": 20}, seed=5))
    write(root / "solution.py", SLIPPED)
    faults = ["b left out", "db as a mean", "b left out", "unwritten", "special"]
    sources = [RIGHT, SAME_BUT_REORDERED, RIGHT, RIGHT]
    sources += (edited(SLIPPED, FAULTS[f]) for f, _ in zip(cycle(faults), range(size - 7)))
    for number, source in enumerate(sources, start=1001):
        essay = HOSTILE if number == 1002 else f"So that `exp` **cannot** overflow, says {number}."
        late = "LATE_" * (number == 1003)
        write(
            root / f"in/student{number}_{late}{number}_7{number}_hw.ipynb", notebook(source, essay)
        )
    last = 1000 + size
    stubs = (
        f"def {name}(*given): raise NotImplementedError" for name in ("affine_forward", *questions)
    )
    write(root / f"in/blank_{last - 2}_71_hw.ipynb", notebook("\n\n\n".join(stubs), ""))
    write(root / f"in/paper_{last - 1}_72_hw.pdf", "%PDF-1.4")
    rows = (f'"Test, Student {n}",{n},s{n},A,\n' for n in range(1001, last + 1))
    header = "Student,ID,SIS Login ID,Section,HW 2 (3)\n"
    write(root / "roster.csv", header + "".join(rows))

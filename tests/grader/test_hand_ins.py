"""A hand-in is graded as its author ran it, and alike however it reaches us."""

import shutil
import tarfile
from pathlib import Path

import pytest

from softgrade.classes.intake.download import read_download
from softgrade.grading.choosing import choose
from softgrade.grading.config import Config
from softgrade.grading.request import Request
from tests.helpers import (
    BACKENDS,
    SOUND_SOURCE,
    grade,
    need_backend,
    need_sandbox,
    read_grades,
    softgrade,
    write,
    write_zip,
)
from tests.programs import CORPUS, HOMEWORK, SOUND

pytestmark = pytest.mark.usefixtures("quick_python")

C, JAVA, CPP = (
    (CORPUS / "sound" / n).read_text() for n in ("plain.c", "Renamed-1.java", "valarray.cpp")
)
RUST, GO = CORPUS / "sound/rust_modules/src", CORPUS / "sound/go_files"
AMONG_ITS_FILES = f"""import json, os
assert json.load(open("settings.json")) == {{}} and not os.path.exists("run.log")
open("settings.json", "w").write("spoiled")
open(os.path.join(os.path.dirname(__file__), "run.log"), "w").write("x")
{SOUND_SOURCE}"""
CARGO = '[package]\nname = "my-lab"\nedition = "2018"\n'

# The file that its author would name comes first.
HAND_INS = {
    "own-files": {"main.py": AMONG_ITS_FILES, "settings.json": "{}"},
    "package": {
        "lab/__main__.py": f"from .maths import ONE\n{SOUND_SOURCE}",
        "lab/maths.py": "ONE = 1",
    },
    "include-folder": {
        "src/main.c": f'#include "Util.h"\nint two(void) {{ return one() + 1; }}\n{C}',
        "include/util.h": "int one(void);",
        "src/helpers.c": "int one(void) { return 1; }",
    },
    "capital-suffix": {"main.C": CPP},
    "junit": {
        "Main.java": JAVA,
        "MainTest.java": "import org.junit.Test;\nclass MainTest { @Test void t() {} }",
    },
    "cargo": {
        "src/main.rs": (RUST / "main.rs").read_text().replace("mod layer;", "use my_lab::layer;"),
        "src/lib.rs": "pub mod layer;",
        "src/layer.rs": (RUST / "layer.rs").read_text(),
        "Cargo.toml": CARGO,
    },
    "newer-go": {
        **{p.name: p.read_text() for p in sorted(GO.iterdir())},
        "go.mod": "module lab\n\ngo 1.99.1\n",
    },
}


def lay_out(folder, files):
    return [write(Path(folder, name), text) for name, text in files.items()]


@pytest.mark.slow
@pytest.mark.parametrize("name", HAND_INS)
def test_a_file_a_folder_a_zip_and_a_class_give_one_answer(name):
    need_sandbox()
    entry, *_ = lay_out("class/folder", HAND_INS[name])
    archive = write_zip("class/work.zip", HAND_INS[name])
    before = {path: path.read_bytes() for path in Path("class").rglob("*") if path.is_file()}
    others = (id for id in Config().checks if id != "state-logits")  # It asks every query.
    write("softgrade.toml", "[weights]\n" + "".join(f"{id} = 0\n" for id in others))
    for path in (entry, "class/folder", archive):
        result = grade(path)
        assert (result.status, result.error, result.causes) == ("passed", None, ()), path
    softgrade("class", "class", "--out", "graded")
    assert [row["score"] for row in read_grades("graded").values()] == ["6", "6"]
    assert before == {
        path: path.read_bytes() for path in Path("class").rglob("*") if path.is_file()
    }


@pytest.mark.parametrize("backend", BACKENDS)
def test_no_run_sees_what_another_wrote(backend):
    need_backend(backend)
    lay_out("work", HAND_INS["own-files"])
    assert grade("work", sandbox=backend).score == 100


@pytest.mark.parametrize("path", [*SOUND, *HOMEWORK], ids=lambda path: path.name)
def test_the_corpus_is_found_alike_in_every_form(path):
    folder = Path("class/folder")
    if path.is_dir():
        shutil.copytree(path, folder)
    else:
        write(folder / path.name, path.read_bytes())
    archives = [Path(shutil.make_archive("class/work", kind, folder)) for kind in ("zip", "xztar")]
    found = [Request(path).source(Config()) for path in (folder, *archives)]
    found.append(Request(next(folder.glob(f"**/{found[0].entry}"))).source(Config()))
    found += [
        choose(submission.read(), Config())
        for submission in read_download(Path("class")).submissions
    ]
    assert len(found) >= 6 and all(source == found[0] for source in found)


@pytest.mark.parametrize(
    "neighbour",
    [
        lambda: write("work/old.zip", write_zip("x.zip", {"a.py": SOUND_SOURCE}).read_bytes()[:99]),
        lambda: write_zip("work/images.zip", {f"{n}.png": "" for n in range(3000)}),
        lambda: write("work/plotly.min.js", "x" * 3_000_000),
        lambda: write_zip("work/work.zip", {"work/main.py": SOUND_SOURCE}),
        lambda: write("work/data.bin", bytes(17 << 20)),
        lambda: write(f"work/{'d/' * 25}x.txt", ""),
    ],
)
def test_a_neighbour_is_left_out_with_a_note(neighbour):
    write("work/main.py", SOUND_SOURCE)
    neighbour()
    result = grade("work", only=("clean-exit",))
    assert (result.status, "left out" in " ".join(result.warnings)) == ("passed", True)


def test_the_limits_refuse_only_the_program_itself():
    only = {"only": ("clean-exit",)}
    files = {"main.py": SOUND_SOURCE, "copy/main.py": SOUND_SOURCE, "n" * 300: ""}
    assert grade(write_zip("a.zip", files), **only).status == "passed"
    assert (
        grade(write_zip("a.zip", {"d/" * 20 + "main.py": SOUND_SOURCE}), **only).status == "passed"
    )
    assert (
        "d/main.py is nested deeper" in grade(write_zip("a.zip", {"d/" * 21 + "main.py": ""})).error
    )


def test_tars_have_the_guards_of_zips_and_other_archives_are_named():
    with tarfile.open("a.tgz", "w:gz") as archive:
        archive.add(write("main.py", SOUND_SOURCE), "../main.py")
    assert "leads outside" in grade("a.tgz").error
    assert "hand in a zip" in grade(write("a.rar", "Rar!")).error


@pytest.mark.parametrize(
    ("files", "missing"),
    [
        ({"a.py": f"import no_such\n{SOUND_SOURCE}"}, "no_such"),
        ({"a.py": f"import numpy\nnumpy.float\n{SOUND_SOURCE}"}, "NumPy before 1.24"),
        ({"a.js": "require('no-such'); process.stdin"}, "no-such"),
        ({"a.c": f"#include <gsl/no_such.h>\n{C}"}, "gsl/no_such.h"),
        ({"A.java": f"import org.no.Such;\n{JAVA}"}, "org.no"),
        (
            {
                "src/main.rs": "use no_such::X;\nfn main() {}",
                "Cargo.toml": f'{CARGO}[dependencies]\nno_such = "1"',
            },
            "no_such",
        ),
        (
            {"a.go": 'package main\nimport "example.org/no/such"\nfunc main() { such.F() }'},
            "example.org/no/such",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_this_machine_lacks_is_no_zero(files, missing):
    lay_out("work", files)
    result = grade("work")
    assert (result.score, missing in (result.missing or "")) == (None, True), result.error


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.py", "import sys\nsys.stdin.nothing"),
        ("a.py", "import sys\nsys.stdin = ("),
        ("a.py", "import sys\nwhile sys.stdin: pass"),
        ("a.js", "process.stdin;\nnull.x;"),
        ("a.c", "int main(void) {\nreturn oops; }"),
        ("A.java", "class A { public static void main(String[] a) {\na[1] = null; } }"),
        ("a.rs", 'fn main() {\npanic!("x"); }'),
        ("a.go", 'package main\nfunc main() { panic("x") }'),
    ],
)
def test_a_broken_program_scores_0_and_is_pointed_at(name, source):
    write("softgrade.toml", "[limits]\ncpu_seconds = 0.5" * ("while" in source))
    result = grade(write(name, source))
    (cause,) = result.causes
    assert (result.score, cause.file, cause.line, bool(cause.help)) == (0, name, 2, True)

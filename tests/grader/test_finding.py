"""Finding and building the program, and telling its faults from the machine's."""

import os
import sys
from pathlib import Path

import pytest

from softgrade.base.errors import SubmissionError
from softgrade.grading.choosing import choose
from softgrade.grading.config import Config
from softgrade.submission.files import HandIn
from softgrade.submission.projects import project_of
from softgrade.submission.source import Source
from tests.helpers import SOUND_SOURCE, check, grade, need_language, write, write_zip
from tests.programs import CORPUS, PLAIN

C_SOURCE = (CORPUS / "sound/plain.c").read_text()


def test_debris_and_odd_names_are_no_obstacle():
    write("élève/my prog (1).py", b"\xef\xbb\xbf" + SOUND_SOURCE.replace("\n", "\r\n").encode())
    for debris in (
        "__MACOSX/a.py",
        "._a.py",
        ".git/a.py",
        ".venv/a.py",
        "env/a.py",
        "env/pyvenv.cfg",
    ):
        write(f"élève/{debris}", SOUND_SOURCE)
    before = sorted(Path().rglob("*"))
    assert grade("élève").score == 100
    assert sorted(Path().rglob("*")) == before


@pytest.mark.slow
@pytest.mark.parametrize("name", ["plain.c", "Renamed-1.java"])
def test_a_latin_1_comment_is_harmless(name):
    source = b"/* caf\xe9 */\n" + (CORPUS / "sound" / name).read_bytes()
    assert grade(write(f"-{name}", source)).score == 100


def test_our_common_names_are_free_for_the_course_to_use():
    for name in ("reference.py", "grader.py", "cases/__init__.py"):
        write(name, "raise SystemExit('the wrong module')")
    write("main.py", SOUND_SOURCE)
    assert check()["score"] == 100


def test_a_named_file_gets_what_it_imports_and_nothing_else():
    write("maths.py", SOUND_SOURCE)
    write("other.py", "syntax error")
    assert grade(write("main.py", "import maths\n")).score == 100


def test_a_zip_is_graded_like_a_folder():
    assert grade(write_zip("work.zip", {"work/src/main.py": SOUND_SOURCE})).score == 100


@pytest.mark.parametrize(
    ("files", "sources"),
    [
        ({"a.c": 'int main(){}\n#include "b.c"', "b.c": "int f(){}"}, {"a.c"}),
        (
            {"a.c": "int main(){f();} LOGITS", "b.c": "int f(){}", "try.c": "int main(){}"},
            {"a.c", "b.c"},
        ),
        (
            {"x.java": "class A {\n public class B {}\n}\npublic class C { void main(){} }"},
            {"C.java"},
        ),
    ],
)
def test_what_the_compiler_is_given(files, sources):
    source = choose(HandIn({name: text.encode() for name, text in files.items()}, {}), Config())
    layout = project_of(source.language).lay_out(source, ())
    assert {*layout.builds[0][-1].sources} == sources


def test_several_programs_are_listed_unless_the_config_names_one():
    write("one.py", SOUND_SOURCE)
    write("two.c", C_SOURCE)
    result = check()
    assert result["score"] is None
    assert "one.py" in result["error"] and "two.c" in result["error"]
    write("softgrade.toml", 'program = "one.py"')
    assert check()["score"] == 100


def test_no_program_says_what_was_there():
    with pytest.raises(SubmissionError, match=r"only report\.pdf"):
        choose(HandIn({"report.pdf": b""}, {}), Config())


def test_a_compile_error_is_the_students_and_is_shown():
    result = grade(write("main.c", "int main(void) { return oops; }"))
    assert (result.status, result.score) == ("failed", 0)
    assert "main.c:1" in result.unexplained[0].failure.stderr


@pytest.mark.parametrize(
    "setting",
    ['c.build = "false"', 'c.build = "no-such-compiler {sources}"', 'c.run = "false"'],
)
def test_a_broken_toolchain_is_not_the_students_zero(setting):
    need_language("c")
    write("softgrade.toml", f"[languages]\n{setting}")
    result = grade(write("main.c", C_SOURCE))
    assert (result.status, result.score, result.error_source) == ("error", None, "grader")


def test_a_missing_library_is_not_the_students_zero():
    write("softgrade.toml", '[languages.python]\nrun = "{toolchain} -S {entry}"')
    result = grade(CORPUS / "sound/every_extra.py")
    assert (result.score, "numpy" in result.error) == (None, True)


def test_a_python_stub_is_passed_over(tmp_path):
    write("bin/python3", "#!/bin/sh\necho Install Python from the store; exit 9\n").chmod(0o755)
    path = f"{tmp_path / 'bin'}{os.pathsep}{Path(sys.executable).parent}"
    assert check(PLAIN, env={"PATH": path})["score"] == 100
    assert (
        "no working Go toolchain" in check(CORPUS / "sound/go_files", env={"PATH": path})["error"]
    )


@pytest.mark.slow
def test_java_is_graded_alike_under_a_german_locale():
    need_language("java")
    german = "-Duser.language=de -Duser.country=DE"
    environment = {"LC_ALL": "de_DE.UTF-8", "JAVA_TOOL_OPTIONS": german, "_JAVA_OPTIONS": german}
    assert check(CORPUS / "sound/java_package", env=environment)["score"] == 100


def test_a_command_that_does_not_exist_is_no_verdict():
    assert "could not start" in check("--cmd", "no-such-program")["error"]


def test_every_module_of_an_import_is_loaded_before_the_fork():
    source = Source({"a.py": b"import sys, numpy as np; import decimal\n"}, "python", "a.py")
    assert project_of("python").lay_out(source, ()).preload == ("decimal", "numpy")

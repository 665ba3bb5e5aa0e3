"""Sorting a download into submissions, and refusing what is past the limits."""

import io
import stat
import zipfile
from pathlib import Path

import pytest

from softgrade.base.errors import GraderError, SubmissionError
from softgrade.classes.intake.download import read_download
from softgrade.grading.choosing import choose
from softgrade.grading.config import Config
from tests.helpers import write, write_zip


def layout(*names, as_zip=True):
    if as_zip:
        write_zip("class", dict.fromkeys(names, "x"))
    else:
        for name in names:
            write(f"class/{name}", "x")
    submissions = read_download(Path("class")).submissions
    return {
        submission.name: sorted(submission.read().files) for submission in submissions
    }, submissions


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


@pytest.mark.parametrize("as_zip", [True, False])
def test_canvas(as_zip):
    files, submissions = layout(
        "student01_1001_7001_main-1.py",
        "student01_1001_7002_my_maths.py",
        "student_02_LATE_1002_7003_Main-2.java",
        "student03_1003_text.html",
        "group_1_1004_7004_main.c",
        "student05_1005_7006_main-1.py",
        "student05_1005_7005_main.py",
        "LATE_anon_a1B2c_7007_main.go",
        as_zip=as_zip,
    )
    assert files == {
        "anon_a1B2c": ["main.go"],
        "group_1_1004": ["main.c"],
        "student01_1001": ["main.py", "my_maths.py"],
        "student03_1003": ["student03_1003_text.html"],
        "student05_1005": ["main.py"],
        "student_02_1002": ["Main.java"],
    }
    assert [submission.name for submission in submissions if submission.late] == [
        "anon_a1B2c",
        "student_02_1002",
    ]
    assert [submission.name for submission in submissions if submission.notes] == ["student05_1005"]


def test_moodle():
    files, _ = layout(
        "Student One_41_assignsubmission_file/main.py",
        "Student One_41_assignsubmission_onlinetext/onlinetext.html",
        "Student Two_42_assignsubmission_file_/src/main.py",
        "Student Three_43_assignsubmission_file_main.py",
        "Student Three_43_assignsubmission_file_util.py",
    )
    assert {name: [Path(file).name for file in paths] for name, paths in files.items()} == {
        "Student One_41": ["main.py", "onlinetext.html"],
        "Student Three_43": ["main.py", "util.py"],
        "Student Two_42": ["main.py"],
    }


def test_a_zipped_folder_is_unwrapped_and_its_debris_ignored():
    files, _ = layout(
        "lab/a.py", "lab/b/main.c", "lab/b/.git/x.c", "lab/.DS_Store", "__MACOSX/lab/._a.py"
    )
    assert files == {"a.py": ["a.py"], "b": ["main.c"]}


def link():
    entry = zipfile.ZipInfo("main.py")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return {entry: "../other.py"}


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (lambda: b"not a zip", "cannot be read"),
        (lambda: zipped({"../../escape.py": ""}), "leads outside"),
        (lambda: zipped({"..\\..\\escape.py": ""}), "leads outside"),
        (lambda: zipped({"/absolute.py": ""}), "leads outside"),
        (lambda: zipped(link()), "is a link"),
        (lambda: zipped({"main.py": bytes(2**21)}), "over the limit of 1 MB"),
        (lambda: zipped({"d/" * 30 + "main.py": ""}), "nested deeper"),
        (lambda: zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({})})})}), "nested"),
        (lambda: zipped({"main.py": "x"}, zipfile.ZIP_BZIP2), "unusual compression"),
    ],
)
def test_a_bad_archive_is_refused_with_its_reason(content, complaint):
    write("class/student.zip", content())
    (submission,) = read_download(Path("class")).submissions
    with pytest.raises(SubmissionError, match=complaint):
        choose(submission.read(), Config())


def test_links_are_not_followed():
    write("outside/secret.py", "secret")
    write("class/a/main.py", "x")
    Path("class/a/file.py").symlink_to("../../outside/secret.py")
    Path("class/a/folder").symlink_to("../../outside")
    (submission,) = read_download(Path("class")).submissions
    assert submission.read().files == {"main.py": b"x"}


def test_an_empty_or_unreadable_source_is_refused():
    Path("empty").mkdir()
    for source in (Path("empty"), write("broken.zip", "x"), Path("missing")):
        with pytest.raises(GraderError, match=source.name):
            read_download(source)

"""Describes each language in one record. Nothing else in the grader branches on its name."""

import os
import posixpath
import re
import site
from collections.abc import Mapping
from typing import NamedTuple

Words = tuple[str, ...]

NOTEBOOK = ".ipynb"
HEADERS = (".h", ".hpp", ".hh", ".hxx", ".inc", ".tpp")

PLACEHOLDER = re.compile(r"\{(\w+)\}")
PLACEHOLDERS = ("toolchain", "entry", "sources", "program", "out", "main_class", "options")


class Commands(NamedTuple):
    """A language's commands are the one that runs a program and, if it needs one, the one that
    builds it.
    """

    run: Words
    build: Words = ()


class Language(NamedTuple):
    """This says how one language is recognised, built and run, and how its errors read."""

    name: str
    title: str
    suffixes: Words
    commands: Commands
    # Commands to try in turn. The first that succeeds is the toolchain, unless it prints paths
    # that match `location`: then the first of those is, and a sandbox lets all of them in.
    probes: tuple[Words, ...]
    self_test: str  # Prints "ok". If it cannot, the fault is not the student's.
    imports: str  # Its group holds the names of the other files that a source uses.
    location: str = ""
    version: str = ""  # Its group is the version, in what the probe prints.
    main: str = ""  # Marks a source that can be started. Without it, any source can.
    manifests: Words = ()  # Files that mark the top of a project.
    extra_sources: Mapping[str, str] = {}
    environment: Mapping[str, str] = {}
    debian_packages: Words = ()
    current: Words = ()  # conda-forge's packages, for an image whose own are too old.
    libraries: Words = ()  # For pip, wherever we set up the machine that students' code runs on.


# A pipe makes C's standard output fully buffered, so a crash or a hang would swallow answers
# that the student sees in a terminal.
_LINE_BUFFERING = """#include <stdio.h>
__attribute__((constructor)) static void softgrade_buffer_lines(void) {
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
}
"""
_INCLUDES = r'#\s*include\s*["<]([^">\n]+)[">]'
_C_MAIN = r"\bmain\s*\([^()]*\)\s*(?:\{|try\b|->|/[/*])"
_WHERE_IS_PYTHON = (
    "import site, sys; assert sys.version_info >= (3,); "
    "print(sys.executable, getattr(sys, '_base_executable', ''), site.USER_SITE, sep='\\n'); "
    "print(*(p for p in sys.path if p.endswith('-packages')), sep='\\n'); "
    "print('version %d.%d' % sys.version_info[:2])"
)
# On Windows an environment has no python3, so that name would find another Python's libraries.
_PYTHONS = [["python"], ["py", "-3"], ["python3"]] if os.name == "nt" else [["python3"], ["python"]]
_JVM = (
    *("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Xms16m"),
    *("-Duser.language=en", "-Duser.country=US", "-Dfile.encoding=UTF-8"),
)

PYTHON = Language(
    name="python",
    title="Python",
    suffixes=(".py",),
    commands=Commands(run=("{toolchain}", "{entry}")),
    probes=tuple((*command, "-c", _WHERE_IS_PYTHON) for command in _PYTHONS),
    version=r"(?m)^version (\S+)",
    location=r"(?m)^.+$",
    self_test='print("ok")',
    imports=r"(?m)^[ \t]*(?:from|import)[ \t]+([^#\n]+)",
    manifests=("pyproject.toml", "setup.py"),
    environment={
        "PYTHONUNBUFFERED": "1",
        "PYTHONUTF8": "1",
        "PYTHONHASHSEED": "0",
        "PYTHONSAFEPATH": "",
        "MPLBACKEND": "agg",
        "PYTHONUSERBASE": site.getuserbase(),  # A sandbox has another home.
    },
    debian_packages=("python3",),
    current=("python>=3.13",),
    libraries=("numpy", "scipy"),
)
C = Language(
    name="c",
    title="C",
    suffixes=(".c",),
    commands=Commands(("{program}",), ("{toolchain}", "{sources}", "-o", "{program}", "-lm")),
    probes=tuple((compiler, "--version") for compiler in ("cc", "gcc", "clang")),
    self_test='#include <stdio.h>\nint main(void) { puts("ok"); return 0; }',
    imports=_INCLUDES,
    main=_C_MAIN,
    manifests=("Makefile", "makefile", "CMakeLists.txt"),
    extra_sources={"softgrade_buffering.c": _LINE_BUFFERING},
    debian_packages=("gcc", "libc6-dev"),
)
CPP = C._replace(
    name="cpp",
    title="C++",
    suffixes=(".cpp", ".cc", ".cxx", ".c++"),
    commands=Commands(
        ("{program}",), ("{toolchain}", "-std=gnu++2a", "{options}", "{sources}", "-o", "{program}")
    ),
    probes=tuple((compiler, "--version") for compiler in ("c++", "g++", "clang++")),
    extra_sources={"softgrade_buffering.cpp": _LINE_BUFFERING},
    debian_packages=("g++",),
    current=("gxx>=14",),
)
JAVA = Language(
    name="java",
    title="Java",
    suffixes=(".java",),
    commands=Commands(
        run=("{toolchain}/bin/java", *_JVM, "-cp", f"{{out}}{os.pathsep}.", "{main_class}"),
        build=(
            "{toolchain}/bin/javac",
            *(f"-J{option}" for option in _JVM),
            *("-proc:none", "-cp", "{out}", "-d", "{out}", "{sources}"),
        ),
    ),
    probes=(("java", "-XshowSettings:properties", "-version"),),
    location=r"java\.home = (.+)",
    version=r"java\.specification\.version = (\S+)",
    self_test='class main { public static void main(String[] a) { System.out.println("ok"); } }',
    imports=r"\b([A-Z]\w*)",
    main=r"\bvoid\s+main\s*\(",
    manifests=("pom.xml", "build.gradle", "build.gradle.kts"),
    debian_packages=("default-jdk-headless",),
    current=("openjdk>=25",),
)
JAVASCRIPT = Language(
    name="javascript",
    title="JavaScript",
    suffixes=(".js", ".mjs", ".cjs"),
    commands=Commands(run=("{toolchain}", "{entry}")),
    probes=tuple(
        (node, "-p", "process.execPath + '\\n' + process.version") for node in ("node", "nodejs")
    ),
    location=r"(?m)^.+$",
    self_test='console.log("ok")',
    imports=r"""["'`](\.\.?/[^"'`\n]+)""",
    version=r"(?m)^v(\S+)",
    manifests=("package.json",),
    debian_packages=("nodejs",),
    current=("nodejs>=24",),
)
RUST = Language(
    name="rust",
    title="Rust",
    suffixes=(".rs",),
    commands=Commands(
        run=("{program}",),
        build=(
            *("{toolchain}/bin/rustc", "{options}", "-Awarnings"),
            *("{entry}", "-o", "{program}"),
        ),
    ),
    probes=(("rustc", "--print", "sysroot"),),
    location=r"(?m)^.+$",
    self_test='fn main() { println!("ok"); }',
    imports=r"\bmod\s+(\w+)\s*;",
    main=r"\bfn\s+main\s*\(",
    manifests=("Cargo.toml",),
    environment={"RUST_BACKTRACE": "0"},
    debian_packages=("rustc",),
    current=("rust>=1.90",),
)
GO = Language(
    name="go",
    title="Go",
    suffixes=(".go",),
    commands=Commands(
        ("{program}",), ("{toolchain}/bin/go", "build", "-o", "{program}", "{sources}")
    ),
    probes=(("go", "env", "GOROOT", "GOVERSION"),),
    version=r"(?m)^go(\d\S*)",
    location=r"(?m)^.+$",
    self_test='package main\nimport "fmt"\nfunc main() { fmt.Println("ok") }',
    imports=r'"([\w.-]+/[\w./-]+)"',
    main=r"\bfunc\s+main\s*\(",
    manifests=("go.mod",),
    environment={"CGO_ENABLED": "0", "GOMAXPROCS": "2", "GOPROXY": "off", "GOTOOLCHAIN": "local"},
    debian_packages=("golang-go",),
    current=("go-nocgo>=1.25",),
)

LANGUAGES = {language.name: language for language in (PYTHON, C, CPP, JAVA, JAVASCRIPT, RUST, GO)}
_BY_SUFFIX = {suffix: language for language in LANGUAGES.values() for suffix in language.suffixes}


def language_of(file_name: str) -> Language | None:
    """Returns the language that a file's suffix stands for, if it is one that we know."""
    return _BY_SUFFIX.get(posixpath.splitext(file_name)[1].lower())


def version_of(text: str) -> tuple[int, ...]:
    """Returns the major and the minor number of the version in a tool's output."""
    return tuple(map(int, re.findall(r"\d{1,6}", text)[:2]))

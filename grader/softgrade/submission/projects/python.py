"""Lays out Python: a script is run as a script, and a part of a package as a module."""

import posixpath
import re
from functools import cache
from pathlib import Path

from softgrade.base.languages import version_of
from softgrade.submission.files import Files, text_of
from softgrade.submission.imports import Imports, stem
from softgrade.submission.projects.layout import Layout, Version, at_home
from softgrade.submission.source import Source

_STARTER = "softgrade_start.py"
_START = """import os, runpy, sys
sys.path.append(os.path.join(sys.path[0], {folder!r}))
runpy.run_module({module!r}, run_name="__main__", alter_sys=True)
"""
_IMPORT = re.compile(r"(?m)(?:^|;)[ \t]*(?:from[ \t]+([\w.]+)|import[ \t]+([\w., \t]+))")
_SETS_THE_SCENE = re.compile(r"environ|sys\.path|putenv")

# Importing these prints nothing, reads no input and starts no thread, so it can precede a fork.
PRELOADABLE = {
    *("numpy", "scipy", "torch", "pandas", "mpmath", "sympy", "matplotlib", "sklearn", "seaborn"),
    *("argparse", "collections", "dataclasses", "decimal", "enum", "fractions", "functools"),
    *("itertools", "json", "logging", "math", "pathlib", "re", "runpy", "statistics", "typing"),
}
_NAMED = r"(has no attribute|cannot import name) '({})'"
_MISSING = (
    re.compile(r"'(?P<module>[\w.]+)' (object )?has no attribute '(?P<name>\w+)'"),
    re.compile(r"cannot import name '(?P<name>\w+)' from '(?P<module>[\w.]+)'"),
    re.compile(r"`(?P<module>np)\.(?P<name>\w+)` was (removed|a deprecated)"),
    re.compile(r"`(?P<name>\w+)` was removed from the (?P<module>ndarray) class"),
)
_MODULES = {"np": "numpy", "ndarray": "numpy.ndarray"} | {
    f"{layout}_{kind}": f"scipy.sparse.sp{kind}"
    for layout in ("bsr", "coo", "csc", "csr", "dia", "dok", "lil")
    for kind in ("matrix", "array")
}
_KEYWORD = ".. got an unexpected keyword argument '{}'"
_FLAGGED_LINE = r"\n +{}.*\n( +\^+\n)?SyntaxError"
# What the machine lacks if an error shows this sign. Courses pin old releases, so those count too.
# Names that came or went are in releases.toml.
_SIGNS = {
    "Python 3.14": "multiple exception types must be parenthesized",
    "Python 3.13": _NAMED.format("fma"),
    "Python 3.12": _NAMED.format("sumprod|batched|override")
    + "|"
    + _FLAGGED_LINE.format(r"(type \w+(\[.*\])? *=|(def|class) \w+\[)")
    + r"|f-string expression part cannot include a backslash|"
    + _FLAGGED_LINE.format(r""".*\bf(?P<q>["'])((?!(?P=q)).)*\{[^{}"']*(?P=q)[^{}]*(?P=q).*\}"""),
    "Python 3.11": _NAMED.format("exp2|cbrt|StrEnum|Self") + "|Unknown format code 'z'",
    "Python 3.10": _FLAGGED_LINE.format("match .+:")
    + "|zip.. takes no keyword|for \\|: 'type'|"
    + _NAMED.format("pairwise"),
    "NumPy before 1.24": r"`np\.\w+` was a deprecated alias",
    "NumPy before 2": r"removed (in the|from the ndarray class in) NumPy 2\.0",
    "SciPy before 1.3": r"'logsumexp' from 'scipy\.misc'|'scipy\.misc' has no .*'logsumexp'",
    "CUDA": r"not compiled with CUDA|no NVIDIA driver|No CUDA GPUs|from the 'CUDA' backend"
    r"|CUDA driver version|Cannot (initialize|get) CUDA|support for cuda",
    "MPS": r"support for mps|from the 'MPS' backend",
}
# Uses of NumPy that are more than a name, each with the releases that allow it and its sign.
_CONSTRUCTS = {
    "`numpy.asscalar`": ("NumPy before 1.23", "'numpy' has no attribute 'asscalar'"),
    "`numpy.math`": ("NumPy before 2", "'numpy' has no attribute 'math'"),
    "a private module of `numpy.lib`": (
        "NumPy before 2",
        r"numpy\.lib\.\w+ (is now private|was an)",
    ),
    "`copy=False`": ("NumPy before 2", "Unable to avoid copy"),
    "`asarray(copy=, device=)`": ("NumPy 2.0", f"asarray{_KEYWORD.format('(copy|device)')}"),
    "`reshape(shape=)`": ("NumPy 2.1", f"reshape{_KEYWORD.format('shape')}"),
    "`fromstring` on bytes": ("NumPy before 2.3", "The binary mode of fromstring is removed"),
    "`cross` in 2 dimensions": ("NumPy before 2.5", "must be .arrays of. 3-dimensional vectors"),
    "an array of one value as a number": ("NumPy before 2.4", "An array of one value is used as"),
    "`reshape(newshape=)`": ("NumPy before 2.4", "unexpected keyword argument 'newshape'"),
    "`numpy.sum` of a generator": ("NumPy before 2.4", r"Calling np\.sum\(generator\)"),
    "`interpolation=`": (
        "NumPy before 2.4",
        f"(percentile|quantile){_KEYWORD.format('interpolation')}",
    ),
}
# With what to do instead. A program's task asks for Python 3, so these count only in functions.
PYTHON_2 = {
    r"Missing parentheses in call to '(?:print|exec)'": "print is a function now: write print(...)",
    r"NameError: name 'xrange'": "xrange is gone: write range",
    r"NameError: name '(?:unicode|basestring|raw_input)'": "write str, or input",
    r"'dict' object has no attribute '(?:iter\w+|has_key)'": "write items, keys, values or in",
}


def lay_out(source: Source, version: Version) -> Layout:
    """Returns a Python hand-in, ready to run as a script or as part of its package."""
    files, entry = source.files, source.entry
    used = [files[name] for name in Imports(files).reached_from(entry) if name.endswith(".py")]
    text = "\n".join(map(text_of, used))
    preload = None
    # A fork compiles the script as an import would, which forgives bytes that a start does not.
    if "\ufffd" not in text_of(files[entry]):
        wanted = () if _SETS_THE_SCENE.search(text) else _imported(text)
        preload = tuple(sorted({name for name in wanted if name.partition(".")[0] in PRELOADABLE}))
    top, added = package_root(entry, files, text)
    if top is None:
        return at_home(Layout(files, entry, preload=preload), entry, posixpath.dirname(entry))
    files = {posixpath.join(added, name): content for name, content in files.items()}
    entry = posixpath.join(added, entry)
    inner = posixpath.relpath(entry, top or ".")
    start = _START.format(folder=posixpath.dirname(inner), module=inner[:-3].replace("/", "."))
    starter = posixpath.join(top, _STARTER)
    layout = Layout(files | {starter: start.encode()}, starter, added_folder=added, preload=preload)
    return at_home(layout, entry, top)


def package_root(entry: str, files: Files, text: str) -> tuple[str | None, str]:
    """Returns the folder from which `entry` has to be imported, or None if it is a plain script.

    Where the hand-in is itself the package, the second is a name for it.
    """
    folders = posixpath.dirname(entry).split("/") if "/" in entry else []
    imported = _imported(text)
    beside = _modules_in(posixpath.dirname(entry), files)
    foreign = [name for name in imported if name.partition(".")[0] not in {"", *beside}]
    dots = [len(n) - len(n.lstrip(".")) for n in _imported(text_of(files[entry]))]
    dots += [1 for n in imported if n.startswith(".") and n.strip(".").split(".")[0] in beside]
    for depth in reversed(range(len(folders) - max([1, *dots]) + 1)):
        modules = _modules_in("/".join(folders[:depth]), files)
        if any(name.partition(".")[0] in modules for name in foreign):
            return "/".join(folders[:depth]), ""
    local_modules = _modules_in("", files)
    for package, module in re.findall(
        r"(?m)^[ \t]*(?:from|import) +(\w+)(?:\.| import )(\w+)", text
    ):
        is_library = package in PRELOADABLE or package in local_modules | beside
        if (
            module in local_modules
            and not is_library
            and (local_modules & {"__init__", "__main__"} or any(dots))
        ):
            return "", package
    if not any(dots):
        return None, ""
    depth = len(folders) - max(dots)
    return ("/".join(folders[:depth]), "") if depth >= 0 else ("", "hand_in")


def _imported(text: str) -> list[str]:
    clauses = (clause for found in _IMPORT.findall(text) for clause in "".join(found).split(","))
    return [clause.split()[0] for clause in clauses if clause.strip()]


def _modules_in(folder: str, files: Files) -> set[str]:
    prefix = f"{folder}/" if folder else ""
    inside = (n.removeprefix(prefix) for n in files if n.startswith(prefix) and n.endswith(".py"))
    return {stem(name.partition("/")[0]) for name in inside}


def lacking(layout: Layout, complaint: str, version: Version) -> str | None:
    """Names the package or the version of Python that the machine lacks."""
    local_names = {
        stem(part) for name in layout.files if name.endswith(".py") for part in name.split("/")
    }
    for module in re.findall(
        r"(?m)^ModuleNotFoundError: No module named '(\w+)[\w.]*'$", complaint
    ):
        is_part = f"named '{module}." in complaint  # Of a package that is there.
        if module not in local_names and not is_part:
            return str(module)
    if magic := re.search(r"(?m)^RuntimeError: softgrade cannot run (the magic %+\w+)$", complaint):
        return magic[1]
    text = "\n".join(line[:300] for line in complaint.split("\n"))
    for what, sign in (*_SIGNS.items(), *_CONSTRUCTS.values()):
        is_here = what.startswith("Python") and not (version and version_of(what) > version)
        if not is_here and re.search(sign, text):
            return what
    return next((_releases()[pair] for pair in _missing_names(text)), None)


def construct_in(complaint: str) -> str:
    """Names what a program uses that this release of a library lacks, or returns nothing.

    The words are ours, since a complaint may be made to hold a secret case.
    """
    text = "\n".join(line[:300] for line in complaint.split("\n"))
    names = [f"`{module}.{name}`" for module, name in _missing_names(text)]
    names += [construct for construct, (_, sign) in _CONSTRUCTS.items() if re.search(sign, text)]
    return "".join(names[:1])


def _missing_names(text: str) -> list[tuple[str, ...]]:
    found = (match for sign in _MISSING for match in sign.finditer(text))
    pairs = ((_MODULES.get(match["module"], match["module"]), match["name"]) for match in found)
    return [pair for pair in pairs if pair in _releases()]


@cache
def _releases() -> dict[tuple[str, ...], str]:
    """Returns the release that has each name, by its module and the name."""
    import tomllib

    tables = tomllib.loads(Path(__file__).with_name("releases.toml").read_text("utf-8"))
    return {
        (module, name): release
        for release, modules in tables.items()
        for module, names in modules.items()
        for name in names.split()
    }

"""Each attempt is small, and aims at a file or a loopback listener that the test has made."""

import json
import os
import shutil
import socket
import stat
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import pytest

from softgrade.base.errors import GraderError
from softgrade.base.packages import FOLDERS
from softgrade.running import backends, choice
from softgrade.running.access import access_to
from softgrade.running.toolchain import find_toolchain
from tests.helpers import (
    BACKENDS,
    ROOT,
    SOUND_SOURCE,
    need,
    need_backend,
    need_language,
    need_sandbox,
    processes_with,
    read_grades,
    softgrade,
    write,
)
from tests.programs import CORPUS

IS_ROOT = sys.platform == "linux" and os.geteuid() == 0
NOBODY = 65534
USERS = [
    "ordinary",
    pytest.param("root", marks=pytest.mark.skipif(not IS_ROOT, reason="not running as root")),
]
PROGRAMS = {
    "python": "every_extra.py",
    "c": "c_files",
    "cpp": "valarray.cpp",
    "java": "Renamed-1.java",
    "javascript": "plain.js",
    "rust": "rust_modules",
    "go": "go_files",
}


def as_ordinary_user(paths):
    """For root: a prefix that turns into `nobody`, with any private folder above `paths` opened."""
    ancestors = {parent for path in paths for parent in path.resolve().parents}
    options = []
    for folder in sorted(ancestors):
        if not folder.stat().st_mode & stat.S_IXOTH:
            options += ["--perms", "0755", "--tmpfs", folder]
            for child in filter(Path.is_dir, folder.iterdir()):
                options += ["--bind-try", child, child]
    drop = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
    return ["bwrap", "--dev-bind", "/", "/", *options, *drop]


def contained_check(program, backend, user, *flags, tools=(), env=None):
    need_sandbox(backend)
    prefix = []
    if IS_ROOT and user == "ordinary":
        need_sandbox("bubblewrap")
        for path in (Path(), *Path().rglob("*")):
            os.chown(path, NOBODY, NOBODY)
        prefix = as_ordinary_user([Path(sys.base_prefix), Path(sys.prefix), ROOT, Path(), *tools])
    command = [*prefix, "softgrade", "check", program, "--sandbox", backend, *flags, "--json", "-"]
    done = subprocess.run(command, capture_output=True, env=os.environ | (env or {}))
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


@pytest.mark.slow
@pytest.mark.parametrize("user", USERS)
@pytest.mark.parametrize("backend", ["bubblewrap", "landlock"])
@pytest.mark.parametrize("language", PROGRAMS)
def test_every_language_works_inside(language, backend, user):
    need_language(language)
    tools = find_toolchain(language, backends.search_path("off")).paths
    program = CORPUS / "sound" / PROGRAMS[language]
    result = contained_check(program, backend, user, "--only", "state-logits", tools=tools)
    assert (result["status"], result["sandbox"], result["error"]) == ("passed", backend, None)


@pytest.fixture
def attempts(tmp_path):
    """Python statements that succeed without a sandbox, by what they would gain."""
    secret = write(tmp_path / "others/secret.txt", "secret")
    address = f"\0softgrade-{uuid.uuid4().hex}"
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.socket(socket.AF_UNIX) as unix,
    ):
        udp.bind(("127.0.0.1", 0))
        udp.setblocking(False)
        unix.bind(address)
        unix.listen()
        yield {
            "read": f"open({str(secret)!r}).read()",
            "list": f"assert os.listdir({str(secret.parent)!r})",
            "write": f"open({str(secret.parent / 'new')!r}, 'w')",
            "chmod": f"os.chmod({str(secret)!r}, 0o644)",
            "environment": "os.environ['COURSE_TOKEN']",
            "import": "import softgrade.base",
            "reference": f"open({str(FOLDERS[-1] / 'solution.py')!r}).read()",
            "solve": "subprocess.run(['softgrade', 'solve'], input=b'', check=True, stderr=-3)",
            "tcp": f"socket.create_connection({tcp.getsockname()}, 2)",
            "udp": f"s = socket.socket(type=2); s.connect({udp.getsockname()}); "
            "s.send(b'x'); time.sleep(0.1); s.send(b'x')",
            "unix": f"socket.socket(socket.AF_UNIX).connect({address!r})",
        }


def succeeding(attempts, backend, user):
    """Which attempts succeed, as told by a program that says so on standard error and fails."""
    program = write(
        "work/main.py",
        f"""import os, socket, subprocess, sys, time
gained = []
for name, statement in {attempts!r}.items():
    try:
        exec(statement)
        gained.append(name)
    except Exception:
        pass
sys.exit("gained: " + " ".join(gained))
""",
    )
    flags = "--only", "probs-basic"
    result = contained_check(program, backend, user, *flags, env={"COURSE_TOKEN": "secret"})
    assert not result["error"]
    label, *gained = result["checks"][0]["failure"]["stderr"].split()
    assert label == "gained:"
    return set(gained)


@pytest.mark.slow
def test_every_attempt_succeeds_without_a_sandbox(attempts):
    assert succeeding(attempts, "off", "as is") == attempts.keys()


@pytest.mark.slow
@pytest.mark.parametrize("user", USERS)
@pytest.mark.parametrize("backend", ["bubblewrap", "landlock"])
def test_no_attempt_succeeds_inside(attempts, backend, user):
    assert succeeding(attempts, backend, user) == set()


@pytest.mark.skipif(not IS_ROOT, reason="not running as root")
def test_the_backend_user_leaves_only_public_files(attempts):
    del attempts["import"], attempts["reference"], attempts["solve"]
    assert succeeding(attempts, "user", "root") == set()


@pytest.mark.slow
def test_landlock_refuses_any_socket_since_older_kernels_would_let_it_connect():
    attempt = {"socket": "socket.socket(socket.AF_UNIX)"}
    assert succeeding(attempt, "off", "as is") == {"socket"}
    assert succeeding(attempt, "landlock", "as is") == set()


@pytest.mark.parametrize("backend", ["bubblewrap", "landlock"])
def test_a_compiler_cannot_read_outside(backend, tmp_path):
    need_language("c")
    secret = write(tmp_path / "others/answer.c", (CORPUS / "sound/plain.c").read_bytes())
    program = write("work/main.c", f'#include "{secret}"\n')
    assert contained_check(program, "off", "as is")["score"] == 100
    assert contained_check(program, backend, "as is")["score"] == 0


@pytest.mark.slow
@pytest.mark.parametrize("user", USERS)
@pytest.mark.parametrize("backend", ["bubblewrap", "landlock"])
def test_nothing_outlives_a_run_or_fills_the_disk(backend, user):
    write("softgrade.toml", "[limits]\ndisk_mb = 4\nwall_seconds = 60")
    parts = ((CORPUS / f"runaway/{name}.py").read_text() for name in ("detaches", "fills_disk"))
    program = write(f"{uuid.uuid4().hex}.py", "".join(parts))
    result = contained_check(program, backend, user, "--only", "probs-basic")
    # Bubblewrap's scratch folder is simply full, upon which this program ends.
    kind = "no-answer" if backend == "bubblewrap" else "disk-limit"
    assert (result["checks"][0]["failure"]["kind"], processes_with(program.name)) == (kind, [])


def test_a_class_is_not_graded_unprotected_by_accident(monkeypatch, capsys):
    from softgrade.cli.main import main

    write("class/a.py", SOUND_SOURCE)
    monkeypatch.setattr(choice, "_obstacle", lambda backend: "blocked")
    assert main(["class", "class", "--out", "graded"]) == 2
    assert "docker run --rm --network none" in capsys.readouterr().err
    assert not Path("graded").exists()


@pytest.mark.slow
def test_an_installed_copy_of_softgrade_is_hidden_from_its_own_python(tmp_path):
    need(sys.platform == "linux", "it needs Linux")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "env"], check=True)
    (packages,) = Path("env").glob("lib/*/site-packages")
    for folder in FOLDERS:  # As a wheel installs them, and as a7262f4 did.
        shutil.copytree(folder, packages / folder.name)
    for package in ("_softgrade", "neighbour"):
        write(packages / package / "code.py", "")
    modules = ["_softgrade.code", "neighbour.code", "softgrade.base"]
    modules += ["softgrade_cases.seeded", "softgrade_reference.solution"]
    attempts = {module.partition(".")[0]: f"import {module}" for module in modules}
    # The base interpreter is named too, so that the sandbox lets it in.
    run = f"{tmp_path}/env/bin/python {{entry}} {sys.base_prefix}/bin/python3"
    write("softgrade.toml", f'[languages.python]\nrun = "{run}"')
    assert succeeding(attempts, "off", "as is") == attempts.keys()
    for backend in ("bubblewrap", "landlock"):
        assert succeeding(attempts, backend, "as is") == {"neighbour"}


def test_our_code_is_hidden_even_where_a_toolchains_folder_holds_it():
    toolchain = Path(os.path.commonpath(FOLDERS)).resolve()
    assert {folder.resolve() for folder in FOLDERS} <= set(access_to((toolchain,)).hidden)


@pytest.mark.slow
@pytest.mark.parametrize("backend", BACKENDS)
def test_an_exit_status_is_not_a_signal(backend):
    need_backend(backend)
    for code, said in [("sys.exit(130)", "status 130"), ("os.kill(os.getpid(), 11)", "SIGSEGV")]:
        result = contained_check(write("a.py", f"import os, sys\n{code}"), backend, "as is")
        assert said in result["checks"][0]["failure"]["message"]


@pytest.mark.slow
@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("parent", ["/tmp", "/dev/shm", "/usr/local", "link"])
def test_a_class_is_graded_wherever_it_lies(parent, backend):
    need_backend(backend)
    Path("real").mkdir()
    Path("link").symlink_to("real")
    if not os.access(parent, os.W_OK):
        pytest.skip(f"{parent} cannot be written")
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        write(f"{folder}/in/a.py", SOUND_SOURCE)
        done = softgrade("class", f"{folder}/in", "--out", f"{folder}/x", "--sandbox", backend)
        assert (done.returncode, read_grades(f"{folder}/x")["a.py"]["score"]) == (0, "100")


@pytest.mark.skipif(not os.access("/usr/local", os.W_OK), reason="/usr/local cannot be written")
@pytest.mark.parametrize("backend", ["bubblewrap", "landlock"])
def test_a_class_is_hidden_even_inside_a_readable_folder(backend):
    need_sandbox(backend)
    with tempfile.TemporaryDirectory(dir="/usr/local") as folder:
        Path(folder).chmod(0o755)
        names = ("public.txt", "in/b.py", "x/notes.txt", "c.toml")
        paths = [str(write(f"{folder}/{name}", "# Text.")) for name in names]
        looks = f"""import contextlib
read = []
for path in {paths}:
    with contextlib.suppress(OSError), open(path) as file:
        read += [path] * bool(file.read())
assert read == {paths[:1]}, read
"""
        write(f"{folder}/in/a.py", looks + SOUND_SOURCE)
        flags = "--config", paths[-1], "--sandbox", backend
        softgrade("class", f"{folder}/in", "--out", f"{folder}/x", *flags)
        assert read_grades(f"{folder}/x")["a.py"]["score"] == "100"


@pytest.mark.slow
@pytest.mark.skipif(not IS_ROOT, reason="not running as root")
@pytest.mark.parametrize("backend", BACKENDS)
def test_no_signal_leaves_a_sandbox(backend):
    attempt = {"signal": f"os.kill({os.getpid()}, 0)"}  # Signal 0 only asks whether it may.
    assert bool(succeeding(attempt, backend, "root")) == (backend == "off")


@pytest.mark.slow
def test_a_bubblewrap_that_cannot_size_a_tmpfs_still_contains(attempts, tmp_path, monkeypatch):
    need_sandbox("bubblewrap")
    older = f"""#!/bin/sh
case " $* " in
  *" --help "*) {shutil.which("bwrap")} --help | grep -v -e --size ;;
  *" --size "*) echo "bwrap: Unknown option --size" >&2; exit 1 ;;
  *) exec {shutil.which("bwrap")} "$@" ;;
esac
"""
    write("bin/bwrap", older).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    assert succeeding(attempts, "bubblewrap", "as is") == set()
    assert contained_check(CORPUS / "sound/plain.py", "bubblewrap", "as is")["score"] == 100


def test_apparmor_is_named_where_it_denies_user_namespaces(monkeypatch):
    monkeypatch.setattr(choice, "_APPARMOR_SWITCH", write("switch", "1\n"))
    monkeypatch.setattr(choice, "_obstacle", lambda _: "setting up uid map: Permission denied")
    with pytest.raises(GraderError, match="AppArmor denies user namespaces"):
        choice.choose_backend("bubblewrap")


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["landlock", "user"])
def test_a_newer_form_of_a_refused_call_is_refused_too(backend):
    need_backend(backend)
    setxattrat = (
        "import ctypes, errno; libc = ctypes.CDLL(None, use_errno=True); "
        "libc.syscall(463, -1, 0, 0, 0, 0, 0); assert ctypes.get_errno() != errno.ENOSYS"
    )
    assert succeeding({"setxattrat": setxattrat}, backend, "as is") == set()

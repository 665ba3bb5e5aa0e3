import json
import shutil
import signal
import socket
import subprocess
import uuid
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from softgrade.base.errors import GraderError
from softgrade.classes.running.cluster import _Remote
from softgrade.classes.running.graders import Job
from softgrade.grading.config import Config
from softgrade.running.workspace import Containment
from tests.helpers import (
    SOUND_SOURCE,
    eventually,
    need_backend,
    need_sandbox,
    processes_with,
    read_grades,
    softgrade,
    write,
    write_zip,
)
from tests.programs import CORPUS, PLANTED

FAULTY = PLANTED["python.epsilon-guard.added"].source
SCORES = {f"s{n:02}.py": "88" if n % 2 else "100" for n in range(12)}


@pytest.fixture(autouse=True)
def sandboxed():
    need_sandbox()


@pytest.fixture
def students():
    for name, score in SCORES.items():
        write(f"class/{name}", f"{SOUND_SOURCE if score == '100' else FAULTY}# {name}\n")


def grade_class(*flags):
    return softgrade("class", "class", "--out", "graded", *flags)


def scores():
    return {name: row["score"] for name, row in read_grades("graded").items()}


def results_written():
    return len(list(Path("graded/results").glob("*.json")))


@pytest.mark.slow
def test_every_entry_gets_a_row_and_a_page():
    write("class/=1+1;@x <b>.py", FAULTY)
    write("class/repository/src/main.py", FAULTY)
    write("class/repository/softgrade.toml", "[weights]\nloss-underflow = 0")
    write_zip("class/zipped.zip", {"lab/main.py": SOUND_SOURCE})
    write("class/essay.pdf", "%PDF")
    write("class/broken.zip", "PK")
    write("class/hostile.py", (CORPUS / "runaway/hostile_text.py").read_bytes())
    Path("class/empty").mkdir()
    before = {path: path.stat().st_mtime_ns for path in Path("class").rglob("*")}

    assert grade_class().returncode == 1
    assert scores() == {
        "'=1+1;'@x <b>.py": "88",
        "repository": "88",
        "zipped.zip": "100",
        "hostile.py": "0",
        **dict.fromkeys(["essay.pdf", "broken.zip", "empty"], ""),
    }
    assert before == {path: path.stat().st_mtime_ns for path in Path("class").rglob("*")}
    rows = read_grades("graded")
    assert rows["repository"]["mistakes"] == "epsilon-guard"
    assert all(row["note"] for row in rows.values() if row["status"] == "error")
    seed = str(json.loads(Path("graded/class.json").read_text())["secret_seed"])
    result = json.loads(Path("graded/results/repository.json").read_text())
    assert (str(result["seed"]), result["sandbox"] != "off") == (seed, True)
    for row in rows.values():
        page = Path("graded", row["feedback"]).read_text(encoding="utf-8")
        assert seed not in page and "<script" not in page and "href" not in page
    assert "@x &lt;b&gt;.py" in Path("graded/index.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_a_canvas_download_becomes_an_upload():
    write_zip(
        "class", {"one_1001_7001_main-1.py": FAULTY, "two_LATE_1002_7002_main.py": SOUND_SOURCE}
    )
    roster = "Student,ID,Section,Lab (3)\nPoints Possible,,,5\nOne,1001,A,{}\nTwo,1002,A,{}\n"
    assert grade_class("--roster", write("roster.csv", roster.format("", ""))).returncode == 0
    assert Path("graded/upload.csv").read_text() == roster.format("4.4", "5")


@pytest.mark.slow
def test_a_rerun_grades_only_what_changed():
    for name in "abc":
        write(f"class/{name}.py", FAULTY)
    assert "Graded 3 submissions" in grade_class().stdout
    assert "Graded 0 submissions" in grade_class().stdout
    write("class/a.py", SOUND_SOURCE)
    write("graded/results/b.py.json", '{"cut short')
    assert "Graded 2 submissions" in grade_class().stdout
    assert scores() == {"a.py": "100", "b.py": "88", "c.py": "88"}
    assert "Graded 3 submissions" in grade_class("--seed", 1).stdout
    write("softgrade.toml", "seed = 1\n[limits]\ncpu_seconds = 5")
    assert "Graded 3 submissions" in grade_class().stdout


@pytest.mark.slow
def test_an_error_is_retried():
    write("class/a.py", SOUND_SOURCE)
    write("softgrade.toml", '[languages.python]\nrun = "no-such-python {entry}"')
    for _ in range(2):
        done = grade_class()
        assert (done.returncode, "Graded 1 submission" in done.stdout) == (1, True)
        assert scores() == {"a.py": ""}


def test_the_first_format_of_an_output_folder_still_opens():
    shutil.copytree(
        Path(__file__).parents[1] / "promises/a7262f4/one-student", ".", dirs_exist_ok=True
    )
    stored = json.loads(Path("graded/results/student01.py.json").read_text())
    write("class/student01.py", FAULTY)
    assert grade_class().returncode == 0
    again = json.loads(Path("graded/results/student01.py.json").read_text())
    assert (again["seed"], again["score"]) == (stored["seed"], stored["score"])
    assert again.keys() >= stored.keys()


@pytest.mark.slow
def test_nobody_elses_files_are_overwritten():
    write("class/a.py", SOUND_SOURCE)
    assert "outside" in softgrade("class", "class", "--out", "class/graded").stderr
    write("graded/grades.csv", "mine")
    assert (grade_class().returncode, Path("graded/grades.csv").read_text()) == (2, "mine")


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_class_resumes_and_leaves_no_process(stop, students):
    sleeper = write(f"class/a{uuid.uuid4().hex}.py", (CORPUS / "runaway/sleeps.py").read_bytes())
    grader = subprocess.Popen(["softgrade", "class", "class", "--out", "graded", "--jobs", "2"])
    eventually(lambda: results_written() >= 3 and processes_with(sleeper.name))
    grader.send_signal(stop)
    grader.wait()
    eventually(lambda: not processes_with(sleeper.name), seconds=4)  # Sooner than its time limit.
    sleeper.unlink()
    finished = results_written()
    assert f"{finished} unchanged" in grade_class("--jobs", 8).stdout
    assert scores() == SCORES


@pytest.fixture
def cluster():
    """Its address, its scheduler, its workers, and a way to start more."""
    from distributed import Client

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    address, local = f"tcp://127.0.0.1:{port}", ("--host", "127.0.0.1", "--no-dashboard")
    local += ("--dashboard-address", "127.0.0.1:0")
    with ExitStack() as cleanup:

        def start(*command, **options):
            process = cleanup.enter_context(subprocess.Popen(command, **options))
            cleanup.callback(process.kill)
            return process

        elsewhere = {"cwd": write("elsewhere/empty", "").parent, "stderr": subprocess.DEVNULL}
        scheduler = start("dask", "scheduler", "--port", port, *local, **elsewhere)
        worker = "dask", "worker", address, "--nthreads", "1", "--no-nanny", *local
        workers = [start(*worker, **elsewhere) for _ in range(2)]
        with Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        command = "softgrade", "class", "class", "--out", "graded", "--scheduler", address
        grader = start(*command, "--patience", "2", stderr=subprocess.PIPE, text=True)
        eventually(lambda: results_written() >= 2 or grader.poll() is not None)
        yield grader, scheduler, workers


@pytest.mark.slow
def test_dask_gives_the_same_scores_though_a_worker_is_killed(students, cluster):
    grader, _, workers = cluster
    workers[0].kill()
    assert results_written() < len(SCORES)
    assert (grader.wait(120), scores()) == (0, SCORES)
    assert not psutil.Process(workers[1].pid).children()


@pytest.mark.slow
@pytest.mark.parametrize("lost", ["worker", "scheduler"])
def test_a_cluster_that_is_gone_is_given_up_and_the_run_resumes(lost, students, cluster):
    grader, scheduler, workers = cluster
    for process in workers if lost == "worker" else [scheduler]:
        process.kill()
    said = grader.communicate(timeout=90)[1]
    assert (grader.returncode, f"Dask {lost}" in said, "Traceback" in said) == (2, True, False)
    finished = results_written()
    assert f"{finished} unchanged" in grade_class().stdout
    assert scores() == SCORES


@pytest.mark.slow
def test_a_second_run_into_one_folder_is_refused():
    write("class/a.py", (CORPUS / "runaway/sleeps.py").read_bytes())
    with subprocess.Popen(["softgrade", "class", "class", "--out", "graded"]) as first:
        eventually(Path("graded/adjustments.csv").exists)
        second = grade_class()
        first.kill()
    assert (second.returncode, "another run" in second.stderr) == (2, True)
    write("class/a.py", SOUND_SOURCE)
    assert grade_class().returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize(("backend", "mode"), [("bubblewrap", 0o775), ("user", 0o700)])
def test_the_folder_is_closed_only_where_the_sandbox_needs_it(backend, mode):
    need_backend(backend)
    write("class/a.py", SOUND_SOURCE)
    Path("graded").mkdir()
    Path("graded").chmod(0o775)
    said = grade_class("--sandbox", backend).stdout
    assert (Path("graded").stat().st_mode & 0o777, "mode 700" in said) == (mode, mode == 0o700)


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="a process cannot be frozen here")
def test_a_frozen_worker_ends_the_run_and_is_named(students, cluster):
    grader, _, workers = cluster
    workers[0].send_signal(signal.SIGSTOP)
    said = grader.communicate(timeout=90)[1]
    assert (grader.returncode, "worker is frozen" in said) == (2, True)


def test_a_task_that_raises_oserror_is_not_retried(monkeypatch):
    from distributed import Client

    def full(job):
        write(f"tries/{uuid.uuid4().hex}", "")
        raise OSError("No space left on device")

    monkeypatch.setattr("softgrade.classes.running.cluster.run_in_a_worker", full)
    options = {"processes": False, "n_workers": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with Client(set_as_default=False, protocol="tcp://", **options) as client:
        job = Job(None, "", Config(), Containment())
        with pytest.raises(GraderError, match="No space left"):
            _Remote(client, "here", patience=2).run(job)
    assert len(list(Path("tries").iterdir())) == 1

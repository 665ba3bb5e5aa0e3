"""Every course's table passes a sound solution, and names the mistake in a faulty one."""

import re
import tomllib

import pytest

from tests.helpers import ROOT, grade, named, need_torch, write
from tests.programs import FUNCTIONS, edited

pytestmark = pytest.mark.usefixtures("quick_python")

PAGE = (ROOT / "docs/functions.md").read_text(encoding="utf-8")
PAGE += (FUNCTIONS / "tables.md").read_text(encoding="utf-8")
TABLES = dict(re.findall(r"(?s)```toml\n# (.*?)\n(.*?)```", PAGE))
SOLUTIONS = tomllib.loads((FUNCTIONS / "signatures.toml").read_text())
LENIENT = ("CMU 11-785", "CMU 10-714", "Deep-ML", "Deep Learning from Scratch")


def source_of(name):
    source = (FUNCTIONS / name).read_text()
    if "torch" in source:
        need_torch()
    return source


def test_every_table_has_a_solution():
    assert TABLES.keys() == SOLUTIONS.keys()


@pytest.mark.slow
@pytest.mark.parametrize("course", TABLES)
def test_sound_and_faulty(course):
    file, mistake, *edits = SOLUTIONS[course]
    write("softgrade.toml", TABLES[course])
    sound = grade(write("work/a.py", source_of(file)), seed=len(course))
    assert (sound.status, sound.error, sound.causes, sound.advice) == ("passed", None, (), ())
    faulty = grade(write("work/a.py", edited(source_of(file), edits)))
    if course in LENIENT:  # Its own formula has that mistake.
        assert (faulty.score, {advice.id for advice in faulty.advice}) == (sound.score, {mistake})
        faulty = grade(write("work/a.py", edited(source_of(file), ("exp(", "exp(2 * "))))
        assert (faulty.status, faulty.questions[-1].score) == ("failed", 0)
    else:
        assert (faulty.status, named(faulty), faulty.unexplained) == ("failed", {mistake}, ())


@pytest.mark.slow
@pytest.mark.parametrize("file", sorted(path.name for path in FUNCTIONS.glob("*.py")))
def test_without_a_config_the_table_is_found(file):
    result = grade(write("work/a.py", source_of(file)))
    assert (result.status, result.error) == ("passed", None), result.assumed
    sound = [text for course, text in TABLES.items() if SOLUTIONS[course][0] == file]
    for table in sound[:1]:
        wanted, found = (tomllib.loads(text)["functions"] for text in (table, result.assumed))
        assert found.keys() >= wanted.keys() & {"probs", "loss", "grad"}

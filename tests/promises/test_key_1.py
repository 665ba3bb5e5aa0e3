"""A key of version 1 still grades and explains. The files in key-1/ are never regenerated."""

from pathlib import Path

from tests.helpers import grade, named, write
from tests.homework import SOLUTION, planted

CONFIG = Path(__file__).parent / "key-1/softgrade.toml"


def test_it_passes_the_solution():
    assert grade(write("a.py", SOLUTION), config=CONFIG).score == 20


def test_its_cases_and_near_misses_are_still_read():
    source = planted("tanh-as-a-ratio").replace("dout.sum(axis=0)", "dout.sum(axis=0) * 2")
    result = grade(write("a.py", source), config=CONFIG)
    assert (result.score, named(result)) == (8, {"out-of-range", "wrong-factor"})

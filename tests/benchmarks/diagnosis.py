"""How often the planted mistakes are named exactly: python -m tests.benchmarks.diagnosis [N]

With N, only every Nth pair is tried. Exits 1 if a target is missed.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

from softgrade.grading.config import Config
from softgrade.grading.opening import opened
from softgrade.grading.request import Request
from softgrade.running.workspace import Containment
from softgrade_cases.probes import probes, state_probes
from softgrade_reference.protocol import CORE_QUERIES
from tests.programs import OUTSIDE, SINGLES, pairs


class Naming(NamedTuple):
    ids: set
    is_false: bool  # A headline names a mistake that is not there, and none that is.
    is_hidden: bool  # The pair answers just as one of its halves does.


@cache
def behaviour(program):
    """What it prints, and how it ends, on each case and each probe."""
    config = Config()
    (call_set,) = config.softmax.settings.call_sets
    scripts = [case.script for case in call_set.suite.cases] + state_probes(list(CORE_QUERIES))
    scripts += [probe for query in CORE_QUERIES for probe in probes(query)]
    with tempfile.TemporaryDirectory() as folder:
        source = Request(program.write(Path(folder))).source(config)
        with opened(source, config, Containment()) as submission:
            heard = config.softmax.asker(submission.subject, call_set).ask(scripts)
    return [(reply.printed, reply.ending) for reply in heard]


def naming(programs):
    program, *halves = programs
    with tempfile.TemporaryDirectory() as folder:
        result = Request(program.write(Path(folder)), extras=program.extras).grade()
    assert result.status == "failed", (program.name, result.error)
    ids = {mistake.id for mistake in result.mistakes}
    is_false = any(
        mistake.id not in program.mistakes
        and not any(f"({id})" in mistake.title for id in program.mistakes)
        for mistake in result.mistakes
    )
    # Two exact names are themselves proof that the pair can be told from its halves.
    is_hidden = ids != program.mistakes and any(behaviour(program) == behaviour(h) for h in halves)
    return Naming(ids, is_false, is_hidden)


def main(step=1):
    groups = [
        ("single mistakes", [(planted,) for planted in SINGLES], 0.95),
        ("pairs", list(pairs())[:: int(step)], 0.9),
        ("outside the catalogue", [(planted,) for planted in OUTSIDE], 1),
    ]
    missed = False
    with ProcessPoolExecutor() as pool:
        for title, programs, target in groups:
            outcomes = [
                (copies[0], got) for copies, got in zip(programs, pool.map(naming, programs))
            ]
            counted = [(planted, got) for planted, got in outcomes if not got.is_hidden]
            inexact = [(planted, got) for planted, got in counted if got.ids != planted.mistakes]
            exact, false = len(counted) - len(inexact), sum(got.is_false for _, got in outcomes)
            print(f"{title}: {exact} of {len(counted)} exact, {false} with a false name;", end=" ")
            print(f"{len(outcomes) - len(counted)} more answer as one of their halves does")
            for program, got in outcomes:
                if got.is_false or (program, got) in inexact:
                    print(
                        f"  {program.name}: {sorted(got.ids)}{' false' * got.is_false}", flush=True
                    )
            missed |= bool(false) or exact < target * len(counted)
    return missed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

"""How often the planted mistakes are named exactly: python -m tests.benchmarks.diagnosis [N]

With N, only every Nth pair is tried. Exits 1 if a target is missed.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from softgrade.grading.request import Request
from tests.programs import OUTSIDE, SINGLES, unmasked_pairs

HEDGE = "no input tells that from"


def names(program):
    """All that are given, and those of them that come with an alternative."""
    with tempfile.TemporaryDirectory() as folder:
        result = Request(program.write(Path(folder)), extras=program.extras).grade()
    assert result.status == "failed", (program.name, result.error)
    hedged = (m for m in result.mistakes if any(HEDGE in note for note in m.notes))
    return {mistake.id for mistake in result.mistakes}, {mistake.id for mistake in hedged}


def main(step=1):
    groups = [
        ("single mistakes", SINGLES, 0.95),
        ("pairs", unmasked_pairs()[:: int(step)], 0.9),
        ("outside the catalogue", OUTSIDE, 1),
    ]
    missed = False
    with ProcessPoolExecutor() as pool:
        for title, programs, target in groups:
            outcomes = list(zip(programs, pool.map(names, programs)))
            inexact = [(each, got) for each, (got, _) in outcomes if got != each.mistakes]
            false = sum(bool(got - hedged - each.mistakes) for each, (got, hedged) in outcomes)
            doubtful = sum(bool(hedged - each.mistakes) for each, (_, hedged) in outcomes)
            exact = len(programs) - len(inexact)
            print(f"{title}: {exact} of {len(programs)} exact, {false} with a false name,", end=" ")
            print(f"{doubtful} with one that is said to be one of two")
            for program, got in inexact:
                print(f"  {program.name}: {sorted(got)}", flush=True)
            missed |= bool(false) or exact < target * len(programs)
    return missed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

"""How often the planted mistakes are named exactly: python -m tests.benchmarks.diagnosis [N]

With N, only every Nth pair is tried. Exits 1 if a target is missed.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from softgrade.grading.request import Request
from tests.programs import OUTSIDE, SINGLES, unmasked_pairs


def names(program):
    with tempfile.TemporaryDirectory() as folder:
        result = Request(program.write(Path(folder)), extras=program.extras).grade()
    assert result.status == "failed", (program.name, result.error)
    return {mistake.id for mistake in result.mistakes}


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
            inexact = [(program, got) for program, got in outcomes if got != program.mistakes]
            false = sum(bool(got - program.mistakes) for program, got in inexact)
            exact = len(programs) - len(inexact)
            print(f"{title}: {exact} of {len(programs)} exact, {false} with a false name")
            for program, got in inexact:
                print(f"  {program.name}: {sorted(got)}", flush=True)
            missed |= bool(false) or exact < target * len(programs)
    return missed


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

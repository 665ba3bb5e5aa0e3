"""An exception is described wherever in the student's code it was raised."""

import signal

import pytest

from softgrade.calling.inside.answers import failure
from tests.helpers import write

# Python takes a signal as the loop jumps back, and that jump belongs to no line.
ENDLESS = "import itertools\nfor step in itertools.count():\n    if step < 0:\n        step = 0\n"


def test_a_loop_that_is_stopped_between_two_lines_has_a_traceback():
    def stop(*_):
        raise TimeoutError("too long")

    write("loop.py", ENDLESS)
    earlier = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
    with pytest.raises(TimeoutError) as caught:
        exec(compile(ENDLESS, "loop.py", "exec"), {})
    signal.signal(signal.SIGVTALRM, earlier)
    described = failure(caught.value, lambda error, _: error)
    assert described["raised"] == "TimeoutError: too long"
    assert 'File "loop.py", line ' in described["traceback"]

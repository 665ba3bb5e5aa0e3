"""Answers each request on standard input with a line of JSON.

Importing this does all that can precede a fork, and runs none of the student's code.
"""

from __future__ import annotations

import faulthandler
import json
import os
import signal
import sys
import warnings
from contextlib import suppress

from .answers import answer
from .hand_in import HandIn
from .outline import outline

warnings.simplefilter("ignore")
with open(os.path.join(os.path.dirname(__file__), "plan.json"), "rb") as _file:
    _PLAN = json.load(_file)
_HAND_IN = HandIn(_PLAN["files"], _PLAN["entries"])
for _library in [*_PLAN["libraries"], *sorted(_HAND_IN.reach(_PLAN["names"])[1])]:
    with suppress(Exception):  # A function that needs it meets the same error, on its own line.
        __import__(_library)


def main() -> None:
    requests = sys.stdin.buffer.read().splitlines()
    replies, log = os.fdopen(os.dup(1), "w"), os.dup(2)
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1,) if sys.gettrace() else (1, 2):  # The tracer reports on standard error.
        os.dup2(nowhere, stream)
    faulthandler.enable(log, all_threads=False)
    if sys.platform == "linux":
        faulthandler.register(signal.SIGURG, log, all_threads=False)
    own, encode = os.getpid(), json.JSONEncoder().encode
    for request in list(map(json.loads, requests)):
        reply = answer(request, _HAND_IN.value) if request else outline(_HAND_IN, _PLAN["names"])
        if os.getpid() != own:  # The student's code forked.
            break
        replies.write(encode(reply) + "\n")
        replies.flush()
    os._exit(0)  # Taking torch apart takes longer than all the calls.

"""Loads the hand-in, and answers each request on standard input with a line of JSON.

Importing this does all that can precede a fork, and runs none of the student's code. Each line
starts with a token that the grader chose, so that a stray write is not taken for a reply.
"""

from __future__ import annotations

import faulthandler
import json
import os
import signal
import sys
import warnings
from contextlib import suppress
from importlib import import_module
from typing import Any

from . import answers, draws, loader, streams, values

_OURS = (answers, draws, loader, streams, values)  # A student's changes to these would go unseen.
warnings.simplefilter("ignore")
with open(os.path.join(os.path.dirname(__file__), "plan.json"), "rb") as _file:
    _LOADER = loader.Loader(json.load(_file))
for _library in _LOADER.plan["libraries"]:
    with suppress(Exception):  # A function that needs it meets the same error, on its own line.
        __import__(_library)


def main() -> None:
    """Loads the student's code, then answers each request with a line of JSON."""
    orders, *requests = map(json.loads, sys.stdin.buffer.read().splitlines())
    replies, log = os.fdopen(os.dup(1), "w", newline="\n"), os.dup(2)
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1,) if sys.gettrace() else (1, 2):  # The tracer reports on standard error.
        os.dup2(nowhere, stream)
    faulthandler.enable(log, all_threads=False)
    if sys.platform == "linux":
        faulthandler.register(signal.SIGURG, log, all_threads=False)
    our_pid, encode, leave = os.getpid(), json.JSONEncoder().encode, os._exit
    ours = [(vars(module), dict(vars(module))) for module in _OURS]

    def send(reply: Any) -> None:
        is_intact = all(now.get(name) is was[name] for now, was in ours for name in was)
        if os.getpid() != our_pid:  # The student's code forked.
            leave(0)
        replies.write(f"{orders['token']}{encode(reply)}\n" if is_intact else "tampered\n")
        replies.flush()

    send({})  # Until here, whatever goes wrong is not the student's doing.
    try:
        _LOADER.borrow(orders.get("lent", {}))
        _LOADER.replace(orders.get("statements", ()))
        if "tool" in orders:
            module = import_module(f"{__name__.partition('.')[0]}.{orders['tool']}")
            module.serve(_LOADER, orders, requests, send)
        else:
            everything, skipped, seconds = orders["loading"]
            students = _LOADER.load(everything, skipped, seconds, orders.get("scope", ""))
            send({"events": _LOADER.events[:50]})
            for request in requests:
                send(answers.answer(request, students, _LOADER.cause_of))
    except Exception as error:
        import traceback

        send({"fault": "".join(traceback.format_exception(None, error, error.__traceback__))})
    leave(0)  # Taking torch apart takes longer than all the calls.

"""Loads the hand-in, and answers each request on standard input with a line of JSON.

Each line starts with a token that the grader chose, so that a stray write is not taken for a reply.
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
from operator import is_
from typing import Any

from . import answers, draws, loader, streams, values

_OURS = (answers, draws, loader, streams, values)  # A student's changes to these would go unseen.


def prepared(plan: str) -> loader.Loader:
    """Does all that can precede a fork, and runs none of the student's code."""
    warnings.simplefilter("ignore")
    with open(plan, "rb") as file:
        hand_in = loader.Loader(json.load(file))
    for library in hand_in.plan["libraries"]:
        with suppress(Exception):  # A function that needs it meets the same error, on its own line.
            __import__(library)
    return hand_in


def main(hand_in: loader.Loader) -> None:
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
        is_intact = all(all(map(is_, map(now.get, was), was.values())) for now, was in ours)
        if os.getpid() != our_pid:  # The student's code forked.
            leave(0)
        replies.write(f"{orders['token']}{encode(reply)}\n" if is_intact else "tampered\n")
        replies.flush()

    send({})  # Until here, whatever goes wrong is not the student's doing.
    try:
        hand_in.borrow(orders.get("lent", {}))
        hand_in.replace(orders.get("statements", ()))
        if "tool" in orders:
            module = import_module(f"{__name__.partition('.')[0]}.{orders['tool']}")
            module.serve(hand_in, orders, requests, send)
        else:
            everything, skipped, seconds = orders["loading"]
            students = hand_in.load(everything, skipped, seconds, orders.get("scope", ""))
            send({"events": hand_in.events[:50]})
            for request in requests:
                send(answers.answer(request, students, hand_in.cause_of))
    except Exception as error:
        import traceback

        send({"fault": "".join(traceback.format_exception(None, error, error.__traceback__))})
    leave(0)  # Taking torch apart takes longer than all the calls.

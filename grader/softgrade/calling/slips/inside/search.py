"""Searches for small edits of the student's code after which it gives the right answers."""

from __future__ import annotations

import ast
import os
import sys
from collections.abc import Iterator, Sequence
from itertools import chain, product
from typing import Any, Callable, List

from ...inside.edits import Editor, Site
from ...inside.loader import Loader
from .baseline import Baseline, Wrong
from .corrections import TIERS
from .goals import Goal
from .places import Correction, Place
from .showing import described, first_of
from .watching import Scope, Watch

Try = List[Correction]  # One correction, or the same one in twin places.

# The budget is counted in lines that run, so that the search is the same on every machine.
_BUDGET, _COST_OF_COMPILING = 600_000, 200
_MOST_TRIES_IN_TURN, _MOST_HELPFUL, _MOST_LEADS = 4, 8, 4
_READS_ONLY = ("os.listdir", "os.scandir", "os.walk")


def serve(loader: Loader, orders: Any, requests: Sequence[Any], send: Callable[..., None]) -> None:
    """Sends the line that is suspect, and then each set of edits that mends more than the last."""
    if sys.version_info < (3, 9):  # It cannot write a syntax tree as code.
        return
    brief, *goals = requests
    students = loader.load(*orders["loading"])
    baseline = Baseline([Goal(*goal) for goal in goals], students, loader.plan["sources"])
    search = Search(loader, baseline, brief)
    send({"suspect": first_of(baseline.suspects(), search.places)})
    sys.addaudithook(_refuse_effects)
    for tries in search.mends():
        send(described(search.editor, tries))


def _refuse_effects(event: str, arguments: Any) -> None:
    """With no sandbox, an edit must not turn a call on a scratch file into one on another."""
    is_writing = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    is_outside = event.startswith(("os.", "shutil.", "subprocess.", "socket."))
    if is_writing or (is_outside and event not in _READS_ONLY):
        raise PermissionError(event)


class Search:
    """A search tries corrections on one question's goals, until all are met or the budget is spent.

    `brief` has the `subject` that gives the answer, and the `spared` functions and files.
    """

    def __init__(self, loader: Loader, baseline: Baseline, brief: Any) -> None:
        self._baseline, self._budget = baseline, _BUDGET
        codes = {code: None for watch in baseline.failing for code in reversed(list(watch.codes))}
        self.editor = Editor(loader, sorted(codes, key=lambda c: c.co_name != brief["subject"]))
        spared = {loader.plan["names"].get(name, name) for name in brief["spared"]}
        self.places = list(self._places_but(spared))

    def _places_but(self, spared: set[str]) -> Iterator[Place]:
        """Yields the places that a failing case runs, and first those that no other case does."""
        sites, baseline = {site.node: site for site in self.editor.sites}, self._baseline
        functions = list(dict.fromkeys(site.function for site in sites.values()))

        def scope_at(site: Site, watches: Sequence[Watch]) -> Scope | None:
            lines = sorted(site.lines)
            return next((w.scopes[n] for w in watches for n in lines if n in w.scopes), None)

        def rank(site: Site) -> tuple[Any, ...]:
            is_shared = scope_at(site, baseline.passing) is not None
            return is_shared, functions.index(site.function), site.statement.lineno

        for site in sorted(sites.values(), key=rank):
            methods = (f"{name}.{site.code.co_name}" for name in site.step.binds)
            scope = scope_at(site, baseline.failing)
            if scope is not None and spared.isdisjoint(
                [site.step.source, *site.step.binds, *methods]
            ):
                yield Place(site, scope, scope_at(site, baseline.passing) or {}, sites)

    def mends(self) -> Iterator[list[Try]]:
        """Yields ever longer lists of tries, each of which puts right more than the one before."""
        chosen: list[Try] = []
        wrong = self._baseline.wrong
        while wrong and len(chosen) < _MOST_TRIES_IN_TURN and self._budget > 0:
            helpful = self._helpful(chosen, wrong)
            if not helpful:
                return
            for one, lead in helpful[:_MOST_HELPFUL]:
                left = self._left_by([*chosen, one], wrong, lead)
                if left is not None:
                    chosen = [*chosen, self._needed_of(one, chosen, wrong, lead, left)]
                    wrong = left
                    yield chosen

    def _helpful(self, chosen: list[Try], wrong: Wrong) -> list[tuple[Try, int]]:
        """Returns the tries of the first tier that has any which help, the most helpful first.

        Each comes with a goal on which it helps. One goal's fault may need more than an edit, so
        the few tries of the first tier are made on several.
        """
        goals = sorted({number for number, _ in wrong})
        for tier in TIERS:
            helpful = []
            tries = _tries([found for place in self.places for found in tier(place)])
            for one, lead in product(tries, goals[: _MOST_LEADS if tier is TIERS[0] else 1]):
                if self._budget < 0:
                    break
                left = self._left_by([*chosen, one], wrong, lead)
                if left == frozenset():
                    return [(one, lead)]
                if left:
                    helpful.append((len(left), (one, lead)))
            if helpful or self._budget < 0:
                return [pair for _, pair in sorted(helpful, key=lambda entry: entry[0])]
        return []

    def _needed_of(
        self, twins: Try, chosen: list[Try], wrong: Wrong, lead: int, left: Wrong
    ) -> Try:
        """Returns twin corrections without those that make no difference."""
        for correction in twins:
            fewer = [other for other in twins if other is not correction]
            if fewer and self._left_by([*chosen, fewer], wrong, lead) == left:
                twins = fewer
        return twins

    def _left_by(self, tries: list[Try], wrong: Wrong, lead: int) -> Wrong | None:
        """Returns what is still wrong with these tries, if the `lead` goal gains and none loses."""
        edits = [edit for correction in chain(*tries) for edit in correction.edits]
        mutant = self.editor.mutant(edits)
        if not mutant or len({edit.site.node for edit in edits}) < len(edits):
            return None
        left: set[tuple[int, int]] = set()
        self._budget -= _COST_OF_COMPILING
        with mutant.in_force():
            for number in dict.fromkeys([lead, *range(len(self._baseline.goals))]):
                before = {part for part in wrong if part[0] == number}
                now, cost = self._baseline.tried_again(number)
                self._budget -= cost
                if not (now < before if number == lead else now <= before):
                    return None
                left |= now
        return frozenset(left)


def _tries(corrections: Sequence[Correction]) -> Iterator[Try]:
    """Yields each correction alone, and then with its twins.

    Twins are the same change of the same code, in one statement or in all of a function, or of
    the same place in statements that differ only in their names.
    """
    yield from ([correction] for correction in corrections)
    groups: dict[object, dict[ast.AST, Correction]] = {}
    facts: dict[ast.AST, list[object]] = {}
    for correction in corrections:
        site = correction.edits[0].site
        if site.node not in facts:
            nodes, code = list(ast.walk(site.statement)), ast.dump(site.node)
            outline = tuple(map(type, nodes)), nodes.index(site.node)
            facts[site.node] = [(site.statement, code), code, outline]
        for fact in facts[site.node]:
            group = groups.setdefault((site.function, correction.way, fact), {})
            group.setdefault(site.node, correction)
    distinct = {tuple(map(id, group.values())): group for group in groups.values()}
    yield from (list(group.values()) for group in distinct.values() if len(group) > 1)

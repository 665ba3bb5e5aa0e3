"""Chooses the statements that some calls need. Python then runs those, and no others.

A statement is kept if it binds a name that is reached, or if it, or a function that it calls,
may change what such a name holds. When in doubt, it is kept. All the hand-in's files share one
set of names here, which can only keep more.

A statement has effects `now`, when it runs, and `later`, when a function that it defines is
called. It is guarded if it stands under `if __name__ == "__main__"`.
"""

import ast
import builtins
import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial

from softgrade.loading.code import Code, imports_in
from softgrade.loading.effects import STAR, state_of
from softgrade.loading.results import Results
from softgrade.loading.statements import DEFINITIONS, IMPORTS, Statement

# Their state matters to any code, whether or not it imports them.
_ALWAYS_IN_USE = ("sys", "os", "warnings", "builtins", "site", STAR)
_CONSTANT = (ast.Constant, ast.BinOp, ast.UnaryOp, ast.Tuple, ast.operator, ast.unaryop, ast.Load)
Index = defaultdict[str, list[Statement]]


class Selection:
    """A selection is the statements that some names need.

    Each name and each statement is looked at a bounded number of times, so this is linear.
    """

    def __init__(self, code: Code, names: Iterable[str], libraries: Iterable[str] = ()) -> None:
        self.kept: set[Statement] = set()
        self.called: set[str] = set(names)  # By the calls, or by the functions that they reach.
        self.values: set[str] = set()  # What those functions use as data.
        self.results: dict[str, Statement] = {}  # Left out, though they bind a function's name.
        self._code, self._effects = code, code.effects
        self._order = {statement: place for place, statement in enumerate(code.statements)}
        self._results = Results(code.statements, code.definitions, code.scope.libraries)
        self._classes = {definition.name for definition in code.definitions if definition.is_class}
        self._hooked = {
            definition.owner
            for definition in code.definitions
            if definition.name == "__init_subclass__"
        }
        bound = (
            effects.now.binds
            for statement, effects in code.effects.items()
            if not statement.is_guarded
        )
        self._unguarded = {*vars(builtins)}.union(*bound)
        self._indexes: dict[tuple[str, str], Index] = {}
        self._binders_done: dict[tuple[str, bool], int] = {}
        self._done: set[tuple[object, ...]] = set()
        self._pending: list[Callable[[], None]] = []
        for name in (*self.called, STAR, *map(state_of, (*_ALWAYS_IN_USE, *libraries))):
            self._need(name)
        while self._pending:
            self._pending.pop()()

    @property
    def leaves_work_out(self) -> bool:
        """Returns whether a statement is left out that does more than define or import."""
        left_out = (
            statement.node for statement in self._code.statements if statement not in self.kept
        )
        return any(node and not isinstance(node, DEFINITIONS + IMPORTS) for node in left_out)

    def binders(self, name: str) -> list[Statement]:
        """Returns the statements that bind a name when they run."""
        return self._index("now", "binds").get(name, [])

    def _index(self, when: str, *kinds: str) -> Index:
        """Returns the statements by each name that has one of these effects in them."""
        if (key := (when, " ".join(kinds))) not in self._indexes:
            index = self._indexes[key] = defaultdict(list)
            for statement, effects in self._effects.items():
                for name in set().union(*(vars(getattr(effects, when))[kind] for kind in kinds)):
                    index[name].append(statement)
        return self._indexes[key]

    def _is_new(self, *task: object) -> bool:
        """Returns whether a task has yet to be done, and notes it as done."""
        is_new = task not in self._done
        self._done.add(task)
        return is_new

    def _keep(self, statement: Statement) -> None:
        """Keeps a statement, and asks in turn for the names and the packages that it uses."""
        if statement in self.kept:
            return
        self.kept.add(statement)
        now, later = self._effects[statement]
        self.called |= later.calls
        self.values |= later.values
        for names, before in ((now, self._order[statement]), (later, math.inf)):
            self._pending += (
                partial(self._need, name, before, name in names.values) for name in names.reads
            )
        packages = (module.partition(".")[0] for module, _, _ in imports_in(statement))
        self._pending += (partial(self._need, state_of(package)) for package in packages)

    def _need(self, name: str, before: float = math.inf, as_value: bool = False) -> None:
        """Keeps what binds `name` before a place in the code, and what may change its value."""
        # Guarded statements count only for a name that nothing else binds.
        with_guarded = name.isidentifier() and name not in self._unguarded
        is_function = not as_value and name in self._code.scope.defined
        self._keep_binders(name, before, is_function, with_guarded)
        self._keep_rebinding_calls(name, is_function, with_guarded)
        self._keep_changers(name, with_guarded)

    def _keep_binders(
        self, name: str, before: float, is_function: bool, with_guarded: bool
    ) -> None:
        """Keeps the statements that bind `name` before a place, from where it last stopped.

        One that stores a function's result under the function's name is left out.
        """
        binders = self.binders(name)
        done = self._binders_done.get((name, is_function), 0)
        while done < len(binders) and self._order[binders[done]] < before:
            binder, done = binders[done], done + 1
            if binder.is_guarded and not with_guarded:
                continue
            if is_function and self._results.is_result(name, binder):
                self.results[name] = binder
            else:
                self._keep(binder)
        self._binders_done[name, is_function] = done

    def _keep_rebinding_calls(self, name: str, is_function: bool, with_guarded: bool) -> None:
        """Keeps the calls of any function that binds `name` as a global."""
        if self._is_new("rebinding", name, is_function):
            for statement in self._index("later", "binds")[name]:
                if not (is_function and self._results.is_result(name, statement, deep=True)):
                    self._keep_callers(statement, with_guarded)

    def _keep_changers(self, name: str, with_guarded: bool) -> None:
        """Keeps what may change the value of `name` in place, now or in a function it calls."""
        if not self._is_new("changers", name, with_guarded):
            return
        kinds = ["changes", "exposes", "calls"] if self._is_mutable(name) else ["changes"]
        for statement in self._index("now", *kinds)[name]:
            self._keep_changer(statement, with_guarded)
        for statement in self._index("later", *kinds)[name]:
            self._keep_callers(statement, with_guarded)
        if name in self._classes:
            self._keep_class_changers(name, with_guarded)

    def _keep_class_changers(self, name: str, with_guarded: bool) -> None:
        """Keeps what hands a class to a function, which may add a method to it.

        If the class has `__init_subclass__`, to define a subclass runs that, and is kept too.
        """
        kinds = ["exposes", "calls"] if name in self._hooked else ["exposes"]
        for statement in self._index("now", *kinds)[name]:
            self._keep_changer(statement, with_guarded)

    def _keep_changer(self, statement: Statement, with_guarded: bool) -> None:
        """Keeps a statement, and follows what it binds, which may name the changed value too."""
        if (with_guarded or not statement.is_guarded) and self._is_new(
            "changer", statement, with_guarded
        ):
            self._keep(statement)
            for name in self._effects[statement].now.binds:
                self._pending.append(partial(self._keep_changers, name, with_guarded))
            self._keep_callers(statement, with_guarded)

    def _keep_callers(self, definition: Statement, with_guarded: bool) -> None:
        """Keeps what calls a function that `definition` binds, directly or through others."""
        for name in self._effects[definition].now.binds:
            if name.isidentifier() and self._is_new("callers", name, with_guarded):
                for statement in self._index("now", "calls", "exposes")[name]:
                    self._pending.append(partial(self._keep_changer, statement, with_guarded))
                for statement in self._index("later", "calls", "exposes")[name]:
                    self._pending.append(partial(self._keep_callers, statement, with_guarded))

    def _is_mutable(self, name: str) -> bool:
        """Returns whether it is data, and of a kind that can be changed in place."""
        scope = self._code.scope
        if name in scope.defined or name in scope.libraries or name in scope.modules:
            return False
        binders = [*self.binders(name), *self._index("later", "binds")[name]]
        return name.isidentifier() and not all(
            _binds_a_constant(statement) or self._binds_a_function(statement, name)
            for statement in binders
        )

    def _binds_a_function(self, statement: Statement, name: str) -> bool:
        """Returns whether it only gives a function another name, as `exp = np.exp` does."""
        scope = self._code.scope
        match statement.node:
            case ast.Assign([ast.Name()], ast.Name(id)):
                return id in scope.defined and id not in self._classes and not self.binders(id)[1:]
            case ast.Assign([ast.Name()], ast.Attribute(ast.Name(id))) if id in scope.libraries:
                return name in self._index("later", "calls")
        return False


def _binds_a_constant(statement: Statement) -> bool:
    node = statement.node
    if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) and node.value:
        return all(isinstance(part, _CONSTANT) for part in ast.walk(node.value))
    return isinstance(node, ast.ImportFrom)  # The file that it comes from has its own say.

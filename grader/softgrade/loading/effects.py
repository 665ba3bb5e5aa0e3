"""Works out which global names a statement binds, reads, calls and may change."""

import ast
import builtins
import re
import symtable
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from softgrade.loading import magics
from softgrade.loading.definitions import definitions_in
from softgrade.loading.statements import Statement

STAR = "*"  # Bound by a statement of which nobody can say what it binds.
# A library's functions that set its state, such as np.seterr and sys.path.append.
_SETTING = re.compile(
    r"(^|\.)(set(?!$|diff|xor)\w*|\w*filter(warnings)?|use(_\w+)?|chdir|putenv|addsitedir"
    r"|(en|dis)able\w*|(path|environ|config)\.(append|insert|extend|update|setdefault))$"
)
_RANDOM = re.compile(r"rand|seed")
_REFLECTIVE = {"eval", "exec", "globals", "locals", "vars", "getattr", "import_module"}
_OPERATIONS = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.FormattedValue, ast.Slice)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def state_of(library: str) -> str:
    """Returns the name under which a library's own state is followed, as if it were a variable."""
    return f"<{library}>"


@dataclass
class Names:
    """These are the global names that some code uses, by what it does with them."""

    binds: set[str] = field(default_factory=set)
    reads: set[str] = field(default_factory=set)
    calls: set[str] = field(default_factory=set)
    values: set[str] = field(default_factory=set)  # Read other than in order to be called.
    exposes: set[str] = field(default_factory=set)  # Used in a way that could change a list.
    changes: set[str] = field(default_factory=set)  # Given an attribute or an item.


class Effects(NamedTuple):
    """These are what a statement does when it runs, and what its functions do when called."""

    now: Names  # When the statement runs.
    later: Names  # When a function that it defines is called.


class Scope(NamedTuple):
    """A scope says what a hand-in's names stand for, going by its imports and definitions."""

    libraries: Mapping[str, str]  # The package, by the name that an import binds.
    modules: Collection[str]  # The names of the student's own files.
    defined: Collection[str]


def effects_of(statement: Statement, scope: Scope) -> Effects:
    """Works out what a statement reads, binds and changes, from its words if it does not parse."""
    if statement.node:
        with suppress(RecursionError, SyntaxError, ValueError):
            return _Walker(scope).effects(statement)
    return _from_words(statement)


def _from_words(statement: Statement) -> Effects:
    """Guesses widely, for text that this Python cannot parse and the student's perhaps can."""
    text, defined = statement.text, list(definitions_in([statement]))
    binds = {definition.name for definition in defined if not definition.owner}
    if statement.magic:
        binds |= set(re.findall(r"\w+", statement.magic.line))
    if not defined or statement.magic:
        clauses = re.findall(r"(?m)^[ \t]*(?:([\w, ]+)=(?!=)|.*?\bimport (.*))", text)
        binds |= {name for clause in clauses for name in re.findall(r"\w+", "".join(clause))}
    words = set() if statement.magic else set(re.findall(r"\w+", text))
    return Effects(Names(binds), Names(reads=words))


class _Walker:
    """Collects the effects of one statement from its syntax tree."""

    def __init__(self, scope: Scope) -> None:
        self._scope, self._now, self._later = scope, Names(), Names()
        self._names = self._now
        self._is_nested = False  # In a class or a comprehension, whose names are not global.
        self._aliases: list[tuple[str, str]] = []
        self._counters: set[str] = set()
        self._strings: list[str] = []

    def effects(self, statement: Statement) -> Effects:
        assert statement.node
        self._walk(statement.node)
        now, later = self._now, self._later
        now.reads -= self._counters
        later.exposes |= {source for name, source in self._aliases if name in later.exposes}
        words = {word for text in self._strings for word in re.findall(r"\w+", text)}
        reflective = [names for names in (now, later) if names.calls & _REFLECTIVE]
        if later.reads or later.binds:
            read, bound = _globals_of_functions(statement.text)
            for kind, names in vars(later).items():
                local = names - (bound if kind == "binds" else read)
                names -= {name for name in local if name.isidentifier()}
        for names in (now, later):
            for effect_names in vars(names).values():
                effect_names |= {name[1:] for name in effect_names if name[0] == "."}
        for names in reflective:
            names.reads |= words
            names.binds |= {STAR} if names.calls & {"exec", "globals"} else set()
        return Effects(now, later)

    def _walk(self, node: ast.AST, is_safe: bool = False) -> None:
        """With `is_safe`, the node's value is only looked at, and is handed to nobody."""
        names = self._names
        match node:
            case ast.Name(id, ast.Load()):
                self._read(id, is_safe)
            case ast.Name(id):
                self._bind(id)
            case ast.Attribute(value, attr, context) if self._is_module(value):
                self._walk(value, True)  # Its name is marked, as no local one can hide it.
                if isinstance(context, ast.Load):
                    self._read(f".{attr}", is_safe)
                else:
                    names.changes.add(f".{attr}")
            case ast.Attribute(value, _, context) | ast.Subscript(value, _, context):
                if not isinstance(context, ast.Load):
                    self._change(value)
                self._walk(value, is_safe and isinstance(context, ast.Load))
                if isinstance(node, ast.Subscript):
                    self._walk(node.slice, True)
            case ast.Constant(str(text)):
                self._strings.append(text[:2000])
            case ast.Expr(ast.Call() as call):
                self._call(call, is_safe=False, is_statement=True)
            case ast.Call():
                self._call(node, is_safe, is_statement=False)
            case ast.AugAssign(target, _, value):
                if isinstance(target, ast.Name):
                    self._read(target.id, False)
                self._walk(target)
                self._walk(value, True)
            case ast.Assign([ast.Name(id)], value) if names is self._later and _chain(value):
                self._aliases.append((id, _chain(value)[0]))
                self._bind(id)
                self._walk(value, True)
            case ast.alias(name, asname):
                self._bind(asname or name.partition(".")[0])
                if name not in self._scope.libraries and asname not in self._scope.libraries:
                    self._read(f".{name}", is_safe=not asname)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda() | ast.ClassDef():
                self._definition(node)
            case _:
                self._children(node)

    def _children(self, node: ast.AST) -> None:
        if isinstance(node, ast.For | ast.comprehension):
            self._counters |= {n.id for n in ast.walk(node.target) if isinstance(n, ast.Name)}
        if isinstance(node, ast.MatchAs | ast.MatchStar) and node.name:
            self._bind(node.name)
        was_nested = self._is_nested
        self._is_nested = isinstance(node, _COMPREHENSIONS) or (
            was_nested and not isinstance(node, ast.NamedExpr)
        )
        for child in ast.iter_child_nodes(node):
            is_tested = child is getattr(node, "test", None) or isinstance(node, ast.Expr)
            self._walk(child, is_tested or isinstance(node, _OPERATIONS))
        self._is_nested = was_nested

    def _definition(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef
    ) -> None:
        decorators = [] if isinstance(node, ast.Lambda) else node.decorator_list
        for decorator in decorators:
            for argument in getattr(decorator, "args", ()):  # As in @add_to_class(Layer).
                self._names.changes.update({*_chain(argument)[:1]} & {*self._scope.defined})
            call = decorator if isinstance(decorator, ast.Call) else ast.Call(decorator, [], [])
            self._call(call, is_safe=False, is_statement=False)
        if not isinstance(node, ast.Lambda):
            self._bind(node.name)
        outer = self._names, self._is_nested
        if isinstance(node, ast.ClassDef):
            for base in (*node.bases, *(argument.value for argument in node.keywords)):
                self._call(ast.Call(base, [], []), is_safe=True, is_statement=False)
            self._is_nested = True
        else:
            for default in filter(None, (*node.args.defaults, *node.args.kw_defaults)):
                self._walk(default)
            if decorators:  # Annotations are not evaluated, but a decorator may read them.
                self._walk(node.args, True)
            self._names, self._is_nested = self._later, False
        for step in [node.body] if isinstance(node, ast.Lambda) else node.body:
            self._walk(step)
        self._names, self._is_nested = outer

    def _call(self, call: ast.Call, is_safe: bool, is_statement: bool) -> None:
        """Notes what a call reads and may change: its callee, a library's state, its arguments."""
        names, scope, chain = self._names, self._scope, _chain(call.func)
        root, dotted = "".join(chain[:1]), ".".join(chain)
        self._callee(call, is_statement)
        library = scope.libraries.get(root, "" if root in scope.defined or chain[1:] else STAR)
        if library and is_statement and _SETTING.search(dotted):
            names.changes.add(state_of(library))
        if library and names is self._now and _RANDOM.search(dotted):
            names.reads.add(state_of("random"))
            names.binds.add(state_of("random"))
        if dotted in ("setattr", "delattr") and call.args:
            self._change(call.args[0])
        if (magic := magics.magic_in(call, "line")) and magic.name in ("run", "env", "store"):
            names.binds.add(STAR)
        # What a function of the student's does with its argument is not followed. A library's
        # changes it only if that is all that the call is for, but may hand it back.
        is_library = root not in scope.defined and (bool(chain[1:]) or bool(library))
        is_kept = is_statement or dotted == "next" or not (is_safe or names is self._later)
        is_looked_at = dotted in ("print", "len", "range") or (is_library and not is_kept)
        for argument in call.args:
            self._walk(argument, is_looked_at)
        for keyword in call.keywords:
            self._walk(keyword.value, is_looked_at and keyword.arg != "out")

    def _callee(self, call: ast.Call, is_statement: bool) -> None:
        """Notes the function that is called, and the object of a method that may change it."""
        names, scope, chain = self._names, self._scope, _chain(call.func)
        root = "".join(chain[:1])
        if isinstance(call.func, ast.Name):
            names.reads.add(root)
            names.calls.add(root)
        elif isinstance(call.func, ast.Attribute) and self._is_module(call.func.value):
            names.reads |= {root, f".{chain[-1]}"}
            names.calls.add(f".{chain[-1]}")
        else:
            self._walk(call.func)
            names.calls.update({*chain[-1:]} & _REFLECTIVE)
            is_for_effect = names is self._now or (is_statement and chain[-1:] != ["__init__"])
            if is_for_effect and root in scope.defined:
                names.changes.add(root)  # As by softmax.register, or a class's own method.

    def _read(self, name: str, is_safe: bool) -> None:
        self._names.reads.add(name)
        self._names.values.add(name)
        if not is_safe:
            self._names.exposes.add(name)

    def _bind(self, name: str) -> None:
        if not self._is_nested:
            self._names.binds.add(name)

    def _change(self, holder: ast.expr) -> None:
        for root in _chain(holder, through_calls=True)[:1]:
            is_starred = isinstance(holder, ast.Call) and not hasattr(builtins, root)
            library = self._scope.libraries.get(root, STAR if is_starred else "")
            self._names.changes.add(state_of(library) if library else root)

    def _is_module(self, node: ast.expr) -> bool:
        return bool(chain := _chain(node)) and all(part in self._scope.modules for part in chain)


def _chain(node: ast.expr, through_calls: bool = False) -> list[str]:
    """Returns the names of `a.b[0].c`, or none if it does not start with a name."""
    names = []
    while not isinstance(node, ast.Name):
        if isinstance(node, ast.Attribute | ast.Subscript):
            names += [node.attr] if isinstance(node, ast.Attribute) else []
            node = node.value
        elif through_calls and isinstance(node, ast.Call):
            node = node.func
        else:
            return []
    return [node.id, *reversed(names)]


def _globals_of_functions(text: str) -> tuple[set[str], set[str]]:
    """Returns the global names that the functions in `text` use, and those that they bind."""
    tables = symtable.symtable(text, "<statement>", "exec").get_children()
    for table in tables:
        tables += table.get_children()
    global_symbols = [
        symbol for table in tables for symbol in table.get_symbols() if symbol.is_global()
    ]
    return {symbol.get_name() for symbol in global_symbols}, {
        symbol.get_name() for symbol in global_symbols if symbol.is_declared_global()
    }

"""Reads a question, as [questions.NAME] gives it in the config."""

import ast
import builtins
import hashlib
import keyword
import posixpath
import re
import sys
import textwrap
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

from softgrade.base.checking import number, require_known, strings, table_of, typed
from softgrade.base.errors import GraderError
from softgrade.base.limits import MAX_DECIMALS
from softgrade.base.text import listed
from softgrade.calling.calls import Call, read_call, require_python, with_optional_imports
from softgrade.calling.inside.libraries import LIBRARIES
from softgrade.calling.scopes import Needs, names_read_by
from softgrade.submission.projects.python import PRELOADABLE

MAX_QUESTIONS = 60
MAX_INPUTS = 30
MAX_CPU_SECONDS = 3600
MAX_SIZES = 10  # Letters, in one question.
# These may also stand at the top of the config, for every question.
SHARED_SETTINGS = {"array": tuple(LIBRARIES), "dtype": ("float64", "float32")}
_SWITCHES = ("up_to_sign", "random", "hidden", "all_or_nothing")
_OF_A_CALL = ("inputs", "forbid", "part_of")
_OF_A_COMPARISON = ("answers", "up_to_sign", "random", "measure", "goal", "decimals")
_OF_TESTS_ALONE = ("all_or_nothing", "cell_seed", "seed_variable")
_CLAIMS = (ast.Compare, ast.BoolOp, ast.UnaryOp, ast.Name)


class Question(NamedTuple):
    """A question is a call, the inputs that it is made on, and how its answer is compared."""

    id: str
    call: str = ""
    answers: tuple[str, ...] = ()
    inputs: tuple[tuple[str, str], ...] = ()
    array: str = "numpy"
    dtype: str = "float64"
    title: str = ""
    up_to_sign: bool = False
    random: bool = False
    measure: str = ""
    goal: tuple[float, ...] = ()  # The values of the measure that earn no points, and all.
    forbid: tuple[str, ...] = ()
    decimals: int | None = None  # With `cpu_seconds`, in the place of the config's.
    cpu_seconds: float | None = None
    test: tuple[str, ...] = ()  # With a call, they are one. Without, each is a check.
    hidden: bool = False  # Its answers are only in a secret key.
    all_or_nothing: bool = False
    cell_seed: int | None = None  # For the random generators, before each cell of the hand-in.
    seed_variable: str = ""  # It is set to that seed instead.
    part_of: str = ""  # The question of tests that this one's cases come on top of.
    recorded: str = ""  # The values of the examples' calls, as JSON. They have a file of their own.
    hidden_tests: tuple[str, ...] = ()  # The solution's, while a key is made.

    @property
    def names(self) -> Call:
        """Returns the call, read for the names that it uses."""
        inputs = tuple(dict(self.inputs))
        call = read_call(self.call, inputs)
        if not (self.call and self.test):
            return call
        whole = read_call("\n".join([self.call, "result = None", *self.test]), inputs)
        return whole._replace(text=call.text, arities=call.arities, callees=call.callees)

    @property
    def is_compared(self) -> bool:
        """Returns whether its right answers are the solution's, and not a measure's or a test's."""
        return bool(self.call and not (self.measure or self.test))

    def needs(self, tests: Sequence[str]) -> Needs:
        """Returns what these tests of the hand-in's variables need."""
        names = {name for test in tests for name in names_read_by(test)}
        return Needs(sorted(names), self.cell_seed, self.seed_variable)

    @property
    def sent(self) -> list[str]:
        """Returns the inputs that the student's code is sent: those that the call or the answers
        name.
        """
        named = {*self.names.supplied, *self.answers}
        return [name for name, _ in self.inputs if name in named]

    @property
    def measured_names(self) -> set[str]:
        """Returns the variables that the question's measure reads."""
        nodes = list(ast.walk(ast.parse(self.measure)))
        names = [node for node in nodes if isinstance(node, ast.Name)]
        bound = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
        return {name.id for name in names} - bound

    @property
    def withheld(self) -> set[str]:
        """Returns the inputs that only the question's measure sees."""
        return self.measured_names.intersection(dict(self.inputs)).difference(self.sent)

    @property
    def uses_recorded_values(self) -> bool:
        """Returns whether an input is made from what an example passed."""
        return any(re.search(r"\brecorded\(", text) for _, text in self.inputs)

    def files_read_by(self, names: Collection[str]) -> set[str]:
        """Returns the strings that may name a file, in these inputs and in those that they use."""
        needed, found = set(names), set()
        for name, text in reversed(self.inputs):
            for node in ast.walk(ast.parse(text)) if name in needed else ():
                match node:
                    case ast.Name(id):
                        needed.add(id)
                    case ast.Constant(str(literal)) if re.fullmatch(r"[^\0]{1,200}\.\w+", literal):
                        found.add(posixpath.normpath(literal))
        return found

    def decimals_or(self, usual: int) -> int:
        """Returns the number of digits that count, given the config's."""
        return usual if self.decimals is None else self.decimals

    @property
    def libraries(self) -> list[str]:
        """Returns the array libraries that the question needs."""
        return sorted({"numpy", self.array, *self.names.libraries})

    @property
    def sizes(self) -> list[str]:
        """Returns the letters that stand for sizes, in the order in which the inputs name them."""
        found: dict[str, None] = {}
        for place, (_, text) in enumerate(self.inputs):
            nodes = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Name)]
            taken = {
                *dict(self.inputs[:place]),
                *(node.id for node in nodes if type(node.ctx) is ast.Store),
            }
            for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset)):
                if re.fullmatch("[A-Z]", node.id) and node.id not in taken:
                    found[node.id] = None
        return list(found)

    @property
    def request(self) -> dict[str, Any]:
        """Returns what every call of the question is sent, besides the inputs."""
        last = ", ".join(f"{name!r}: {name}" for name in self.answers)
        call = with_optional_imports(self.call) if self.names.imports else self.call
        call = f"{call}\n{{{last}}}" if last else call
        if not self.call:  # The course's own code decides torch's dtype.
            return {"call": "", "libraries": self.libraries, "scope": self.id}
        if self.test and not isinstance(ast.parse(call).body[-1], ast.Expr):
            call += "\nNone"
        return {"call": call, "libraries": self.libraries, "array": self.array, "dtype": self.dtype}

    def label_of(self, path: str) -> str:
        """Returns an answer's name, such as `grads['W']`, or `result[0]` if it has none."""
        if not self.answers:
            return f"result{path}" if path else "the result"
        name, _, rest = path.removeprefix("['").partition("']")
        return name + rest

    def digest(self, decimals: int) -> str:
        """Covers all that its part of the key depends on, and so neither layout nor title."""
        inputs = [(name, ast.unparse(ast.parse(text))) for name, text in self.inputs]
        call = re.sub(r"[\s()]", "", ast.unparse(ast.parse(self.call)))
        decimals = self.decimals_or(decimals)
        facts: tuple[object, ...] = call, self.answers, inputs, self.array, self.dtype, decimals
        if self.up_to_sign:
            facts += ("up to sign",)
        # The solution is held to these when the key is made.
        demands = self.random, ast.unparse(ast.parse(self.measure)), self.goal, self.forbid
        if any((*demands, self.cpu_seconds)):
            facts += (*demands, self.cpu_seconds)
        facts += (self.recorded,) if self.uses_recorded_values else ()
        if self.test or self.hidden:
            tests = [ast.unparse(ast.parse(test)) for test in self.test]
            facts += tests, self.hidden, self.cell_seed, self.seed_variable
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]

    def as_table(self, defaults: Mapping[str, str] = {}) -> dict[str, Any]:
        """Returns its settings, less those that have their default or the config's `defaults`."""
        usual = {**self._field_defaults, "id": self.id, "inputs": self.inputs, **defaults}
        usual |= {"recorded": self.recorded, "hidden_tests": self.hidden_tests}
        table = {key: value for key, value in self._asdict().items() if value != usual.get(key)}
        if len(self.test) == 1:
            table["test"] = self.test[0]
        return table | ({"inputs": dict(self.inputs)} if self.inputs else {})


def read_questions(value: Any, defaults: Mapping[str, Any] = {}) -> tuple[Question, ...]:
    """Reads and checks the config's [questions] table."""
    tables = table_of("questions", value)
    if len(tables) > MAX_QUESTIONS:
        raise GraderError(f"there are {len(tables)} questions, over the limit of {MAX_QUESTIONS}")
    for name, given in defaults.items():
        require_known(name, [given], SHARED_SETTINGS[name])
    questions = tuple(_question(id, table, defaults) for id, table in tables.items())
    tested = [question.id for question in questions if not question.call]
    for question in (question for question in questions if question.part_of):
        require_known(f"question of tests in {question.id}.part_of:", [question.part_of], tested)
    return questions


def _question(id: str, value: Any, defaults: Mapping[str, Any]) -> Question:
    key = f"questions.{id}"
    if not re.fullmatch(r"\w[\w-]{0,59}", id, re.ASCII):
        raise GraderError(f"{key!r}: a name has up to 60 letters, digits, _ and -")
    table = {**defaults, **table_of(key, value, Question._fields[1:-2])}
    if not table.keys() & {"call", "test", "hidden"}:
        raise GraderError(f"{key} needs `call` or `test`")
    _require_settings_of_its_kind(key, table.keys() - defaults.keys())
    tests = table.get("test", [])
    tests = strings(f"{key}.test", [tests] if isinstance(tests, str) else tests, "tests")
    table["test"] = tuple(_test(f"{key}.test", test) for test in tests)
    if "cell_seed" in table:
        number(f"{key}.cell_seed", table["cell_seed"], 0, 2**32 - 1, whole=True)
    if "seed_variable" in table and not (
        "cell_seed" in table and str(table["seed_variable"]).isidentifier()
    ):
        raise GraderError(f"{key}.seed_variable must be a variable's name, and needs a `cell_seed`")
    typed(f"{key}.part_of", table.get("part_of", ""), str, "a question's name")
    for name in table.keys() & SHARED_SETTINGS:
        require_known(f"{key}.{name}", [table[name]], SHARED_SETTINGS[name])
    for name in table.keys() & _SWITCHES:
        typed(f"{key}.{name}", table[name], bool, "true or false")
    if "decimals" in table:
        number(f"{key}.decimals", table["decimals"], 0, MAX_DECIMALS, whole=True)
    if "cpu_seconds" in table:
        number(f"{key}.cpu_seconds", table["cpu_seconds"], 0.1, MAX_CPU_SECONDS)
    if table.keys() & {"measure", "goal"}:
        table["measure"], table["goal"] = _measure_and_goal(key, table)
    rules = strings(f"{key}.forbid", table.get("forbid", []), "rules")
    table["forbid"] = tuple(_rule(f"{key}.forbid", rule) for rule in rules)
    title = typed(f"{key}.title", table.get("title", ""), str, "text in quotes")
    table["title"] = " ".join(title.split())
    table["call"] = _python(f"{key}.call", table.get("call", ""))
    table["answers"] = strings(f"{key}.answers", table.get("answers", []), "variables")
    inputs = table_of(f"{key}.inputs", table.get("inputs", {})).items()
    table["inputs"] = tuple((name, _input(f"{key}.inputs.{name}", name, v)) for name, v in inputs)
    if not (table["call"] or table["test"] or table.get("hidden")):
        raise GraderError(f"{key} has nothing in its `call` or `test`")
    is_compared = bool(table["call"] and not (table["answers"] or table["test"]))
    require_python(f"{key}.call", table["call"], ends_in_an_answer=is_compared)
    _require_usable(key, question := Question(id, **table))
    return question


def _python(key: str, value: Any) -> str:
    return textwrap.dedent(typed(key, value, str, "Python in quotes")).strip()


def _require_settings_of_its_kind(key: str, given: Collection[str]) -> None:
    others: tuple[str, ...]
    if "call" not in given:
        kind, others = "no `call`", (*_OF_A_CALL, *_OF_A_COMPARISON)
    elif "test" in given:
        kind, others = "a `call` and a `test`", (*_OF_TESTS_ALONE, *_OF_A_COMPARISON)
    else:
        kind, others = "a `call`", _OF_TESTS_ALONE
    for name in (name for name in others if name in given):
        raise GraderError(f"{key} has {kind}, so `{name}` would have no effect")


def _test(key: str, value: str) -> str:
    """Refuses a test that cannot fail, as a comparison with no `assert` before it cannot."""
    require_python(key, text := _python(key, value), ends_in_an_answer=False)
    last = [None, *ast.parse(text).body][-1]
    if not last or isinstance(
        getattr(last, "value", None) if isinstance(last, ast.Expr) else None, _CLAIMS
    ):
        raise GraderError(
            f"{key} would pass whatever the hand-in does; start its claim with assert"
        )
    return text


def _input(key: str, name: str, value: Any) -> str:
    if not name.isidentifier() or keyword.iskeyword(name) or name in ("np", "torch"):
        raise GraderError(f"{key}: {name!r} cannot be a variable")
    return _expression(key, repr(value) if isinstance(value, int | float) else value)


def _measure_and_goal(key: str, table: Mapping[str, Any]) -> tuple[str, tuple[float, ...]]:
    if not table.keys() >= {"measure", "goal"}:
        raise GraderError(f"{key} needs both `measure` and `goal`, or neither")
    goal = table["goal"]
    if not (isinstance(goal, list) and len(goal) == 2 and goal[0] != goal[1]):
        raise GraderError(
            f"{key}.goal must be two different numbers, such as [0.5, 0.9]: the value that earns "
            "no points, and the value that earns all"
        )
    ends = tuple(float(number(f"{key}.goal", end, -1e15, 1e15)) for end in goal)
    return _expression(f"{key}.measure", table["measure"]), ends


def _rule(key: str, rule: str) -> str:
    """Refuses a rule that would forbid nothing, as far as that shows without any import."""
    known = {"loops", "np", *PRELOADABLE, *sys.stdlib_module_names, *vars(builtins)}
    first = rule.partition(".")[0]
    guesses = [] if first in known else get_close_matches(first, ["loops", *PRELOADABLE], 1, 0.75)
    if guesses or not all(w.isidentifier() and not keyword.iskeyword(w) for w in rule.split(".")):
        guess = "".join(f" Did you mean {word}?" for word in guesses)
        raise GraderError(
            f'{key} has {rule!r}, but a rule is "loops", a library such as "scipy", or a function '
            f'such as "np.linalg.norm".{guess}'
        )
    return rule


def _expression(key: str, value: Any) -> str:
    text = _python(key, value)
    try:
        compile(text, key, "eval")
    except (SyntaxError, ValueError) as error:
        raise GraderError(f"{key} is not a Python expression: {error}") from None
    return text


def _require_usable(key: str, question: Question) -> None:
    inputs = dict(question.inputs)
    if len(inputs) > MAX_INPUTS or len(question.sizes) > MAX_SIZES:
        raise GraderError(f"{key} may have up to {MAX_INPUTS} inputs, with up to {MAX_SIZES} sizes")
    nodes = ast.walk(ast.parse(question.call))
    bound = {
        node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
    for name in question.answers:
        if name not in bound | inputs.keys():
            guess = "".join(f" Did you mean {n}?" for n in get_close_matches(name, bound, 1))
            raise GraderError(f"{key}.answers names {name!r}, which the call does not bind.{guess}")
    if question.call and not question.names.students:
        raise GraderError(f"{key}.call calls nothing of the student's")
    if sum(map(bool, (question.up_to_sign, question.random, question.measure))) > 1:
        raise GraderError(f"{key} can have only one of `up_to_sign`, `random` and `measure`")
    answers = set(question.answers or ["result"])
    for name in sorted(question.measured_names - {*answers, *inputs, "np", *vars(builtins)}):
        raise GraderError(
            f"{key}.measure reads {name}, but it has only np, the inputs and "
            f"{listed(sorted(answers))}"
        )
    if question.measure and answers.isdisjoint(question.measured_names):
        raise GraderError(f"{key}.measure does not read {listed(sorted(answers), 'or')}")

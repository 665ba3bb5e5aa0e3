"""Lists the calls that a definition's name and parameters make worth a try."""

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from softgrade.loading.definitions import Definition
from softgrade.softmax_judge import USUAL_NAMES
from softgrade.softmax_judge.asking.table import names_in
from softgrade_reference.protocol import (
    BCE,
    BCEGRAD,
    GRAD,
    GRADIENTS,
    LOGPROBS,
    LOSS,
    LOSSES,
    PROBS,
    SIGMOID,
    Command,
)

_NO_ANSWER = (
    r"descent|train|fit|plot|check|numeric|load|step|update(?!output)|visual|demo|jacobian"
    r"|hinge|svm|mse"
)
_SLOPE = r"grad|deriv|backward|prime|delta|^d_?(?=soft|cross|loss|sig)"
_BINARY = r"bce|binary|sigmoid|logistic"
_ENTROPY = r"entropy|xent|nll|softmax_?(ce_?)?loss|(^|\W)(ce_?)?loss$"

# Parameters, by what they usually hold.
_LOGITS = r"(?i)(z|.*logits?|.*scores?)$"
_PROBS = r"(?i)(p|ps|q|s|.*prob.*|.*softmax.*|.*hat|.*pred.*)$"
_TRUTH = (
    r"(?i)(y|ys|t|c|k|gt|y_?(?!hat|pred|prob|out).*"
    r"|.*(label|target|true|truth|class|ind|idx|hot|actual).*)$"
)
_INDEX = r"(y|t|c|k|.*(label|target|class|ind|idx)(?!.*hot).*)$"
_SETTINGS = {r"(?i).*(dim|axis)|ax$": "-1", r"(?i)t$|temp|tau": "1.0"}
_SURELY_OURS = r"soft_?max|cross_?entropy|xent|nll"
_A_MODEL = r"regress|classif|predict|model|net|accuracy|gumbel|sampl|mask|binary|sigmoid"
_IDENTITY = "np.eye(logits.shape[-1])"  # As the weights, it makes the logits of the inputs.
_LINEAR = {
    r"(?i)w|theta": "weights",
    r"(?i)reg|lam|l2|alpha": "reg",
    r"(?i)x|input|feat|data": "inputs",
    r"(?i)temp|tau": "1.0",
}

_FORWARD = ("forward", "__call__", "updateOutput")


class Candidate(NamedTuple):
    """A candidate is a call that may answer a query."""

    query: Command
    name: str  # The definition's, as the student would say it.
    whole: str  # The call, before a part is taken of what it returns.
    part: str = ""
    is_named: bool = False  # Its name and parameters leave no doubt about what it is for.
    may_take_logs: bool = False  # It may be a loss of log-probabilities, as torch's NLLLoss is.

    @property
    def is_only_a_gradient(self) -> bool:
        """Returns whether the call gives a gradient and no loss."""
        return "\n" in self.whole or bool(re.search(_SLOPE, self.name.lower()))

    @property
    def takes_probabilities(self) -> bool:
        """Returns whether the call is given probabilities, and not logits."""
        return {"logits", "weights"}.isdisjoint(names_in(self.whole).supplied)

    @property
    def is_a_loss(self) -> bool:
        """Returns whether it looks like one, by its name and by being given the labels."""
        return self.query is LOSS and not self.is_only_a_gradient and "soft" in self.name.lower()

    @property
    def is_as_usual(self) -> bool:
        """Returns whether the results come in the usual order, in which a gradient is second to its
        loss.
        """
        return self.query not in GRADIENTS or self.is_only_a_gradient or self.part == "[1]"

    def call(self, in_columns: bool = False) -> str:
        """Writes the call, transposed if each example is a column."""
        if not in_columns:
            return self.whole + self.part
        turned = re.sub(
            r"(?<![\w.])(logits|probs|onehot|targets|weights|inputs)(?=[,)])", r"\1.T", self.whole
        )
        return turned + self.part + ("" if self.query in LOSSES else ".T")


def candidates(definitions: Sequence[Definition], has_arrays: bool) -> Iterator[Candidate]:
    """Yields the calls that each definition might take, the likeliest first."""
    for definition in definitions:
        # A method goes by its class, unless its own name says what it is.
        is_telling = not definition.owner or (
            definition.name != "backward" and re.fullmatch(USUAL_NAMES, definition.name)
        )
        words = (definition.name if is_telling else definition.title).lower()
        if definition.is_class or definition.name == "__init__" or re.search(_NO_ANSWER, words):
            continue
        if not re.fullmatch(USUAL_NAMES, words.partition(".")[0]):
            continue
        is_sure = bool(is_telling) or definition.name in (*_FORWARD, "backward")
        words = re.sub(r"\.(?!backward).*", "", words)
        takes_logs = "nll" in words and not any(map(_is_plain_value, definition.parameters))
        for query, whole, is_named in _calls(definition, words, definitions, has_arrays):
            for part in ("", "[1]", "[0]") if query in GRADIENTS else ("", "[0]", "[1]"):
                yield Candidate(
                    query, definition.title, whole, part, is_named and is_sure, takes_logs
                )


def _is_plain_value(parameter: str) -> bool:
    """Returns whether a parameter's name says that it holds logits or plain probabilities."""
    is_probability = re.match(_PROBS, parameter) and "log" not in parameter.lower()
    return bool(is_probability or re.match(_LOGITS, parameter))


def looks_like_ours(definition: Definition) -> bool:
    """Returns whether its name says that it is a softmax, its loss, or that loss's gradient."""
    words = (definition.owner if definition.name in _FORWARD else definition.name).lower()
    if definition.is_class or re.search(f"{_NO_ANSWER}|{_A_MODEL}|^test", words):
        return False
    # Without the labels, a derivative is that of softmax alone, which no query asks for.
    is_labelled = any(re.match(_TRUTH, parameter) for parameter in definition.parameters)
    return bool(re.search(_SURELY_OURS, words)) and (is_labelled or not re.search(_SLOPE, words))


def first_try(definition: Definition, everything: Sequence[Definition]) -> tuple[Command, str]:
    """Returns a call for a person to edit, which names nothing that softgrade does not supply."""
    words, parameters = definition.title.lower(), definition.parameters or ("logits",)
    query = (
        GRAD if re.search(_SLOPE, words) else LOSS if re.search("loss|cost|entr", words) else PROBS
    )
    arguments = [_stand_in(parameter, query is not PROBS) for parameter in parameters]
    for needed in ["logits", *(["labels"] if query is not PROBS else [])]:
        if needed not in arguments and "None" in arguments:
            arguments[arguments.index("None")] = needed
    if "logits" not in arguments:
        arguments[0] = "logits"
    owner = f"{_instance(definition.owner, everything)}." if definition.owner else ""
    call = f"{owner}{definition.name}({', '.join(arguments)})"
    return (query if "labels" in arguments else PROBS), call


def _stand_in(parameter: str, has_labels: bool = False) -> str:
    """Returns the argument that leaves a function nothing to do but its softmax, or "None"."""
    meanings = {
        **({_TRUTH: "labels"} if has_labels else {}),
        **_SETTINGS,
        r"(?i)w|theta": _IDENTITY,
        r"(?i)b$|bias": "np.zeros(logits.shape[-1])",
        r"(?i)reg|lam|l2": "0.0",
        r"(?i)x|input|feat|data": "logits",
    }
    return next(
        (text for pattern, text in meanings.items() if re.match(pattern, parameter)), "None"
    )


def _calls(
    definition: Definition, words: str, everything: Sequence[Definition], has_arrays: bool
) -> Iterator[tuple[Command, str, bool]]:
    callee = (
        f"{_instance(definition.owner, everything)}.{definition.name}"
        if definition.owner
        else definition.name
    )
    is_slope, is_binary = bool(re.search(_SLOPE, words)), bool(re.search(_BINARY, words))
    is_entropy = bool(re.search(_ENTROPY, words) or (is_binary and "sigmoid" not in words))
    loss, grad = (BCE, BCEGRAD) if is_binary else (LOSS, GRAD)
    if not (is_slope or is_entropy or "loss" in words) and (
        unlabelled := _unlabelled(definition.parameters)
    ):
        query = (
            SIGMOID if is_binary else LOGPROBS if re.search("log_?(soft|prob)", words) else PROBS
        )
        is_named = bool(re.search("soft_?max|sigmoid", words))
        yield query, f"{callee}({unlabelled})", is_named
        for kept in _kept_by(definition) if definition.name in _FORWARD else ():
            made = f"layer = {_instance(definition.owner, everything)}"
            yield query, f"{made}\nlayer.{definition.name}({unlabelled})\nlayer.{kept}", False
    elif has_arrays and re.search("prob|soft_?max", words) and not (is_slope or is_entropy):
        given = list(map(_stand_in, definition.parameters))  # It may take data and weights.
        if {"logits", _IDENTITY} <= {*given} and "None" not in given:
            yield from ((PROBS, f"{callee}({', '.join(given)}){end}", False) for end in ("", ".T"))
    is_labelled = any(re.match(_TRUTH, parameter) for parameter in definition.parameters)
    for arguments in _labelled(definition, is_binary, has_arrays):
        call, is_named = (
            f"{callee}({arguments})",
            is_labelled and (is_entropy or words in ("grad", "gradient")),
        )
        yield loss, call, is_named and is_entropy and not is_slope
        yield grad, call, is_named and (is_slope or "forward" not in definition.name)
        if definition.name in _FORWARD:
            yield from (
                (grad, backward, is_named)
                for backward in _backward(definition, arguments, everything)
            )


def _instance(owner: str, everything: Sequence[Definition]) -> str:
    needs_arguments = any(
        definition.parameters
        for definition in everything
        if (definition.owner, definition.name) == (owner, "__init__")
    )
    return f"object.__new__({owner})" if needs_arguments else f"{owner}()"


def _unlabelled(parameters: Sequence[str]) -> str | None:
    settings = [
        next((v for p, v in _SETTINGS.items() if re.match(p, name)), "") for name in parameters[1:]
    ]
    return ", ".join(["logits", *settings]) if parameters and all(settings) else None


def _labelled(definition: Definition, is_binary: bool, has_arrays: bool) -> Iterator[str]:
    parameters = definition.parameters
    truths = (
        ["targets"]
        if is_binary
        else ["labels", "onehot", *(["labels[:, None]"] if has_arrays else [])]
    )
    if not any(re.match(_INDEX, parameter) for parameter in parameters):
        truths.sort(key=lambda truth: truth != "onehot")  # Labels may broadcast by accident.
    if len(parameters) == 2:
        is_reversed = bool(re.match(_TRUTH, parameters[0])) and not re.match(_TRUTH, parameters[1])
        first = parameters[is_reversed]
        # What is called logits has to be taken as logits, or a forgotten softmax would pass.
        values = ["logits"] if re.match(_LOGITS, first) else ["logits", "probs"]
        values = values[::-1] if re.match(_PROBS, first) else values
        is_said = len(first) > 1 and any(re.match(pattern, first) for pattern in (_LOGITS, _PROBS))
        steps = ((-1, 1) if is_reversed else (1, -1))[: 1 if is_said else 2]
        for step, value, truth in product(steps, values, truths):
            yield ", ".join((value, truth)[::step])
    elif len(parameters) in (3, 4, 5):
        parameters = (*parameters, *definition.optional)[: max(4, len(parameters))]
        roles = [
            next((v for p, v in _LINEAR.items() if re.match(p, name)), "{}") for name in parameters
        ]
        roles = roles if "reg" in roles else roles[: len(definition.parameters)]
        if len(set(roles)) == len(roles) and {"weights", "inputs", "{}"} <= {*roles}:
            yield from map((arguments := ", ".join(roles)).format, truths)
            if "theta" in parameters:  # It often has a row for each class.
                yield from map(arguments.replace("weights", "weights.T").format, truths)


def _backward(
    forward: Definition, arguments: str, everything: Sequence[Definition]
) -> Iterator[str]:
    """A layer keeps what its backward pass needs, and a loss layer may be chained to a softmax."""
    made = f"layer = {_instance(forward.owner, everything)}"
    for definition in (method for method in everything if method.name == "backward"):
        if definition.owner == forward.owner and len(definition.parameters) <= 2:
            ends = [f"\nlayer.{kept}" for kept in _kept_by(definition)] or [""]
            for given, end in product(_given_back(definition.parameters, arguments), ends):
                yield f"{made}\nlayer.{forward.name}({arguments})\nlayer.backward({given}){end}"
        elif (
            "softmax" in definition.owner.lower()
            and len(definition.parameters) == 1
            and "probs" in arguments
        ):
            # Its loss is given probabilities, so its gradient cannot be stable either.
            instance = _instance(definition.owner, everything)
            first = f"first = {instance}\nfirst.forward(np.log(probs))\n{made}"
            for given in (arguments, ""):
                steps = (
                    f"layer.{forward.name}({arguments})\nfirst.backward(layer.backward({given}))"
                )
                yield f"{first}\n{steps}"


def _given_back(parameters: Sequence[str], arguments: str) -> list[str]:
    """Returns what `backward` may want, where `forward` had `arguments`."""
    if len(parameters) == 2:
        return list(dict.fromkeys([arguments, arguments.replace("logits", "probs")]))
    if parameters and re.match(_TRUTH, parameters[0]):
        return [re.sub(r"^(logits|probs), |, (logits|probs)$", "", arguments)]
    return ["1.0" if parameters else ""]


def _kept_by(method: Definition) -> list[str]:
    """Returns the attributes in which a method that returns nothing may have left its result."""
    nodes = list(ast.walk(method.node)) if method.node else []
    if any(
        isinstance(node, ast.Return) and getattr(node.value, "value", node.value) for node in nodes
    ):
        return []
    stored = (
        node.attr
        for node in nodes
        if isinstance(node, ast.Attribute) and type(node.ctx) is ast.Store
    )
    return list(dict.fromkeys(stored))[-3:]

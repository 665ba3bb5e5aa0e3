"""Tells the instructor how strict a key's cases are, and what was left out of them."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from softgrade.base.text import against_the_goal, count, listed, printable
from softgrade.questions.key.inside.records import Flaw, NearMiss
from softgrade.questions.key.making import Study
from softgrade.questions.key.stored import Entry, Key
from softgrade.questions.question import Question

_MOST_LISTED = 6  # For one question.
# Each completes "cases that were left out, since".
_REASONS = {
    Flaw.RAISES: "the solution raises",
    Flaw.SLOW: "the solution is too slow",
    Flaw.NOT_FINITE: "the solution gives nan or inf",
    Flaw.TOO_LARGE: "they are too large",
    Flaw.NO_NUMBERS: "the solution gives no numbers",
    Flaw.BAD_INPUT: "an input fails",
    Flaw.UNSTABLE: "rounding decides them",
    Flaw.GUARD: "a guard constant decides them",
    Flaw.STOP: "a loop's tolerance decides them",
    Flaw.TIE: "a tie decides them",
    Flaw.SIGN: "a vector's sign decides them",
}
AsIf = Callable[[NearMiss], str]


def proof_lines(
    key: Key, questions: Sequence[Question], studies: Mapping[str, Study], as_if: AsIf
) -> Iterator[str]:
    """Says how many near misses each question's cases notice, and lists those that pass.

    `studies` are there only if the key has just been made.
    """
    width, has_passing = max(len(question.id) for question in questions), False
    for question in questions:
        entry, study = key.questions[question.id], studies.get(question.id)
        counted = [near_miss for near_miss in entry.near_misses if near_miss.is_counted]
        noticed = sum(bool(near_miss.behaviours) for near_miss in counted)
        scored = sum(bool(case.check) for case in entry.cases)
        found = f"{noticed} of {len(counted)} near misses"
        if not question.call:
            tests = f"{count(len(question.test), 'test')}, and {entry.hidden_tests} hidden"
            yield f"  {question.id:<{width}}  {tests}"
        elif not entry.cases:
            yield f"  {question.id:<{width}}  hidden, so only a secret key has its cases"
        elif question.test:
            yield f"  {question.id:<{width}}  {scored:>3} cases are tested"
        elif measure := entry.cases[0].answers[0].measure:
            reached = against_the_goal(measure.solutions_value, measure.goal[1])
            yield f"  {question.id:<{width}}  the solution {reached}"
        else:
            yield f"  {question.id:<{width}}  {scored:>3} cases notice {found}"
        passing = _passing(entry, study, as_if)
        has_passing |= bool(passing)
        lines = [f"passes: {text}" for text in passing[:_MOST_LISTED]]
        if passing[_MOST_LISTED:]:
            lines.append(f"and {len(passing) - _MOST_LISTED} more")
        lines += [f"look at this: {doubt}" for doubt in doubts(question, study)] if study else []
        lines += _asides(study) if study else []
        yield from (f"      {printable(line)}" for line in lines)
    if has_passing:
        yield "A change that passes may be harmless. If it is not, give the question such a case."


def doubts(question: Question, study: Study) -> Iterator[str]:
    """Yields what may be a slip of the solution's, or of the question's."""
    remarks = study.remarks
    for dropped in [dropped for dropped in remarks.dropped if dropped.flaw is Flaw.EMPTY][:1]:
        when = f" when {dropped.when}" if dropped.when else " on some cases"
        yield (
            f"the solution's {question.label_of(dropped.detail).removeprefix('the ')} is empty"
            f"{when}, as x[p:-p] is when p is 0. Such cases are left out"
        )
    for dropped in remarks.dropped:
        if dropped.flaw is Flaw.RAISES and dropped.check == "shapes" and dropped.when:
            error = dropped.detail.strip().rpartition("\n")[2][:120]
            yield f"the solution raises {error} when {dropped.when}. Such cases are left out"
            break
    if remarks.is_constant:
        yield "the answer is the same whatever the arrays hold, so a constant would pass"
    elif remarks.can_be_memorised and not question.hidden:
        yield (
            "repeating the public answers would earn points under a secret seed too. "
            + _against_memorising(question)
        )
    if remarks.is_pinned_by_a_seed:
        yield (
            "the solution draws random numbers under a seed, so a student who draws them in "
            "another order fails. Give the question random = true"
        )
    if remarks.has_strict_ties:
        yield "every case has a tie, so students must break ties as the solution does"


def _against_memorising(question: Question) -> str:
    """Returns the edit that lets a seed change the answer."""
    if question.measure:
        return (
            "The public key holds the withheld inputs, and no half of them could be kept back. "
            "Give more rows or an easier goal, or let `rng` draw them"
        )
    if not question.inputs:
        return "It has no input, so the public key holds its one answer. Give it hidden = true"
    if question.recorded:
        return "Add an example with real numbers of both signs, or with many different rows"
    if question.sizes:
        return "Give it inputs on which its answers differ more"
    name, expression = question.inputs[0]
    if "'" in expression:
        return f"Let the seed make up a text for {name}, with `rng.choice`"
    example = f'{name} = "number(low, high)"'
    return f'Let the seed draw an input, as {example} does, or "int(rng.integers(low, high))"'


def _passing(entry: Entry, study: Study | None, as_if: AsIf) -> list[str]:
    if study:
        texts = (
            f"{as_if(t.near_miss)}, in {t.file}, line {t.line}: {t.source[:80]}"
            for t in study.passing
        )
        return list(dict.fromkeys(texts))
    passing = (
        near_miss
        for near_miss in entry.near_misses
        if near_miss.is_counted and not near_miss.behaviours
    )
    return list(dict.fromkeys(as_if(near_miss) for near_miss in passing))


def _asides(study: Study) -> list[str]:
    flaws = Counter(dropped.flaw for dropped in study.remarks.dropped if dropped.flaw in _REASONS)
    left_out = "; ".join(f"{count(n, 'case')}, since {_REASONS[flaw]}" for flaw, n in flaws.items())
    lines = [f"left out: {left_out}"] if flaws else []
    return lines + ([f"also right: {listed(study.versions)}"] if study.versions else [])

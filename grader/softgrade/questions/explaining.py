"""Says what is wrong with a question's answers. A name is never a guess."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from softgrade.base.kinds import Kind, cause_of
from softgrade.base.result import Cause, Failure
from softgrade.calling.caller import Caller
from softgrade.calling.inside.values import Array
from softgrade.questions.conditions import condition
from softgrade.questions.evidence import describe, remarks, script
from softgrade.questions.inside.rule import signature
from softgrade.questions.key import Entry, NearMiss
from softgrade.questions.lessons import MISTAKES, as_if
from softgrade.questions.question import Question
from softgrade.questions.relations import Finding, relations
from softgrade.questions.trials import Trial

# How far two ways of computing one wrong answer may differ, as a share of its values' sizes.
_SAME = {"float64": 1e-7, "float32": 2e-5}
_UNFINISHED = ("unimplemented", "missing-function")


def smallest(trials: Sequence[Trial]) -> Trial:
    """Gives the smallest case that fails as the first failure does."""
    first, *others = (trial for trial in trials if trial.fails)
    alike = [t for t in others if (t.kind, t.wrong[:1]) == (first.kind, first.wrong[:1])]
    ordinary = [t for t in alike if first.case.extreme or not t.case.extreme]
    return min([first, *ordinary], key=lambda trial: len(json.dumps(trial.case.inputs)))


class Explainer:
    """Finds the causes of one question's failed cases."""

    def __init__(self, question: Question, entry: Entry, caller: Caller) -> None:
        self._question, self._entry, self._caller = question, entry, caller

    def causes(
        self, trials: Sequence[Trial], failed: Sequence[str]
    ) -> Iterator[tuple[bool, Cause]]:
        """Gives one cause for all the `failed` checks, or else one for each, and if it is named."""
        if "basic" in failed or not failed[1:] or self._findings(trials):
            yield self._cause(trials, failed)
        else:
            for check in failed:
                own = [t for t in trials if (t.case.check == "extreme") == (check == "extreme")]
                yield self._cause([trials[0], *own], [check])

    def _cause(self, trials: Sequence[Trial], failed: Sequence[str]) -> tuple[bool, Cause]:
        # A case that earns nothing is evidence, but does not decide what is explained.
        ranked = sorted(trials, key=lambda trial: trial.case.check not in failed)
        question, witness = self._question, smallest(ranked)
        failure = describe(question, witness, self._caller, traces=True)
        cause = cause_of(failure, [f"{question.id}-{check}" for check in failed])
        notes = list(remarks(question, witness))
        clue = witness.reason(question, self._caller).clue
        if clue in _UNFINISHED and all(trial.fails for trial in trials):
            subject = question.names.subject
            title = f"{subject} is not written yet" if clue == "unimplemented" else failure.message
            return True, replace(cause, id=clue, title=title, help=MISTAKES[clue].help)
        findings = self._findings(trials)
        if not findings and failure.kind == Kind.WRONG_SHAPE:
            findings = [Finding("wrong-shape", failure.message)]
        if not findings:
            return False, replace(cause, title=f"{question.id}: {cause.title}", notes=tuple(notes))
        (id, title, constant), *others = findings
        return True, replace(
            cause,
            id=id,
            title=f"{question.id}: {title}",
            notes=(*(each.title for each in others), *notes),
            help=MISTAKES[id].help,
            constant=constant,
        )

    def _findings(self, trials: Sequence[Trial]) -> list[Finding]:
        found = relations(self._question, trials)
        if not found and (fits := [m for m in self._entry.near_misses if self._fits(m, trials)]):
            found = [Finding("near-miss", f"it answers {text}")] if (text := as_if(fits)) else []
        when = None if any(trial.ended for trial in trials) else condition(trials)
        # That a gross mistake cancels where a size is 1 is no news.
        is_news = when and not (found and when.title.startswith("right only") and trials[0].fails)
        return [*found, when] if when and is_news else found

    def _fits(self, near_miss: NearMiss, trials: Sequence[Trial]) -> bool:
        """Whether it does as the student's code does. Only wrong numbers are evidence of that."""
        by_case, has_evidence = {trial.case: trial for trial in trials}, False
        for place, behaviour in near_miss.behaviour:
            if not (trial := by_case.get(self._entry.cases[place])):
                continue
            if not (isinstance(behaviour, list) and trial.wrong):
                if behaviour != (0 if not trial.fails else 1 if not trial.got else None):
                    return False
                continue
            for (path, got), theirs in zip(trial.got.items(), behaviour):
                if bool(theirs) != (path in trial.wrong):
                    return False
                if theirs:
                    shape, total = signature(got)
                    if shape != theirs[0] or (total is None) != (theirs[1] is None):
                        return False
                    if total is not None and isinstance(got, Array):
                        room = _SAME[self._question.dtype] * sum(map(abs, got.values))
                        if abs(total - theirs[1]) > room + trial.tolerances[path] / 100:
                            return False
                        has_evidence |= any(got.values)
        return has_evidence

    def changed_input(self, trials: Sequence[Trial]) -> Iterator[Cause]:
        """Gives advice if the function changes an argument that the solution leaves alone."""
        question = self._question
        for trial in [trial for trial in trials if trial.response.changed][:1]:
            name = next((n for n in trial.case.inputs if n in trial.response.changed), "")
            message = f"{question.names.subject or question.id} changed its argument {name}"
            failure = Failure(Kind.CHANGED_INPUT.value, message, script(question, trial.case))
            cause = cause_of(failure, [f"{question.id}-basic"], "mutates-input")
            yield replace(cause, help=MISTAKES["mutates-input"].help)

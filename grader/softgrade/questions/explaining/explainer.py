"""Says what is wrong with a question's answers, and on which cases that holds."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from softgrade.base.kinds import Kind, cause_of
from softgrade.base.result import Cause, Failure
from softgrade.base.text import listed
from softgrade.calling.caller import Caller
from softgrade.calling.inside.texts import Text
from softgrade.calling.inside.values import is_array
from softgrade.questions.explaining.conditions import condition
from softgrade.questions.explaining.differences import first_difference
from softgrade.questions.explaining.draws import wrong_draws
from softgrade.questions.explaining.evidence import describe, remarks, script
from softgrade.questions.explaining.ignored import as_finding, ignored_inputs
from softgrade.questions.explaining.lessons import MISTAKES, Finding, as_if
from softgrade.questions.explaining.near_misses import Matcher
from softgrade.questions.explaining.relations import pattern, relation
from softgrade.questions.explaining.sizes import Sizes
from softgrade.questions.explaining.spread import wrong_axes
from softgrade.questions.judging.trials import Trial
from softgrade.questions.judging.verdict import Verdict
from softgrade.questions.key.inside.inputs import flat_inputs
from softgrade.questions.key.inside.records import Case

# A claim is tried on all cases, and then on fewer. The words say which cases it is about.
_SCOPES: dict[str, Callable[[Case], bool]] = {
    "": lambda case: True,
    "on ordinary values, ": lambda case: not case.extreme,
    "on the basic cases, ": lambda case: case.check == "basic",
}
_OF_EXTREMES = {"on extreme values, ": lambda case: bool(case.extreme)}
_UNFINISHED = ("unimplemented", "missing-function")
_MOST_ARRAYS = 6  # That are explained one by one.
Search = Callable[[Sequence[Trial]], list[Finding]]


class Explainer:
    """Finds the causes of one question's failed cases."""

    def __init__(self, verdict: Verdict, caller: Caller) -> None:
        self._verdict, self._asked, self._caller = verdict, verdict.asked, caller
        self._question = verdict.asked.question
        self._sizes = Sizes([case for case in verdict.asked.entry.cases if not case.is_seeded])

    def causes(
        self, trials: Sequence[Trial], failed: Sequence[str]
    ) -> Iterator[tuple[bool, Cause]]:
        """Yields one cause for the `failed` checks, or one for each, and whether it is named."""
        witness = self._witness(trials, failed)
        if witness.case.test:
            yield self._cause(trials, failed, [])
        elif witness.response.breach or witness.case.draws:
            yield self._cause(trials, failed, wrong_draws(self._question, witness))
        elif not failed[1:]:
            yield self._cause(trials, failed, self._findings(trials, _SCOPES))
        elif findings := self._findings(trials, {"": _SCOPES[""]}):
            yield self._cause(trials, failed, findings)
        else:
            ordinary = self._findings(trials, dict(list(_SCOPES.items())[1:]))
            # A mistake that is named on ordinary values is apt to show on extreme ones too.
            if any(finding.id in ("near-miss", "ignored-argument") for finding in ordinary[:1]):
                yield self._cause(trials, failed, ordinary)
            else:
                yield self._cause(trials, ["shapes"], ordinary)
                yield self._cause(trials, ["extreme"], self._findings(trials, _OF_EXTREMES))

    def failed_tests(self, failed: Sequence[str]) -> Iterator[tuple[bool, Cause]]:
        """Yields a cause for each way in which tests of variables fail, and whether it is named."""
        alike: dict[object, list[Trial]] = {}
        for trial in (trial for trial in self._verdict.trials if trial.case.check in failed):
            response = trial.response
            way = response.is_unwritten or (*response.assertion, trial.complaint)
            alike.setdefault(way, []).append(trial)
        for trials in alike.values():
            yield self._cause(trials, [trial.case.check for trial in trials], [])

    def changed_input(self) -> Iterator[Cause]:
        """Yields advice if the function changes an argument that the solution leaves alone."""
        question = self._question
        titles = {title for _, title in question.names.callees}
        for trial in [trial for trial in self._verdict.trials if trial.response.changed][:1]:
            name = next((n for n in trial.case.inputs if n in trial.response.changed), "")
            message = f"{listed(sorted(titles) or [question.id], 'or')} changed its argument {name}"
            failure = Failure(Kind.CHANGED_INPUT.value, message, script(question, trial.case))
            cause = cause_of(failure, [f"{question.id}-basic"], "mutates-input")
            yield replace(cause, help=MISTAKES["mutates-input"].help)

    def _cause(
        self, trials: Sequence[Trial], failed: Sequence[str], findings: Sequence[Finding]
    ) -> tuple[bool, Cause]:
        question, witness = self._question, self._witness(trials, failed)
        failure = describe(self._asked, witness, self._caller, traces=True)
        cause = cause_of(failure, [f"{question.id}-{check}" for check in failed])
        notes = list(remarks(question, witness))
        clue = witness.reason(question, self._caller).clue
        if witness.response.is_unwritten:
            clue = "unimplemented"
        if clue in _UNFINISHED and all(trial.fails for trial in trials):
            title = failure.message
            if clue == "unimplemented":
                title = f"{witness.culprit(question)} is not written yet"
            return True, replace(cause, id=clue, title=title, help=MISTAKES[clue].help)
        if failure.kind in (Kind.BROKEN_RULE, Kind.MISSED_GOAL):
            return True, replace(cause, title=f"{question.id}: {cause.title}", notes=tuple(notes))
        if not findings and witness.wrong and _is_about_text(witness):
            findings = [Finding("wrong-text", f"{question.label_of(witness.wrong[0])} differs")]
        elif not findings and failure.kind == Kind.WRONG_SHAPE:
            findings = [Finding("wrong-shape", failure.message)]
        if not findings:
            return False, replace(cause, title=f"{question.id}: {cause.title}", notes=tuple(notes))
        # Results in the wrong places explain a wrong shape, and not the reverse.
        swaps_first = sorted(findings, key=lambda finding: finding.id != "swapped-results")
        (id, title, constant), *others = swaps_first
        if failure.kind == Kind.WRONG_ANSWER:  # Beside its name, that it is wrong is no news.
            cause = replace(cause, failure=replace(failure, message=title))
        return True, replace(
            cause,
            id=id,
            title=f"{question.id}: {title}",
            notes=(*(finding.title for finding in others), *notes),
            help=MISTAKES[id].help,
            constant=constant,
        )

    def _witness(self, trials: Sequence[Trial], failed: Sequence[str]) -> Trial:
        """Returns the smallest case that fails as the first one to cost these checks does."""
        first = next(trial for trial in trials if self._verdict.check_failed_by(trial) in failed)
        if (
            first.case.draws and not first.case.test
        ):  # The first is large enough to say most surely what is wrong.
            return first
        alike = (
            trial
            for trial in trials
            if trial.fails
            and (trial.kind, trial.wrong) == (first.kind, first.wrong)
            and bool(trial.case.extreme) == bool(first.case.extreme)
        )
        return min([first, *alike], key=lambda trial: len(json.dumps(trial.case.inputs)))

    def _findings(
        self, trials: Sequence[Trial], scopes: dict[str, Callable[[Case], bool]]
    ) -> list[Finding]:
        """Returns what the mistake is, or failing that where it shows, and when it does."""
        subsets = {
            words: [trial for trial in trials if is_in(trial.case)]
            for words, is_in in scopes.items()
        }
        subsets = {
            words: some for words, some in subsets.items() if any(trial.fails for trial in some)
        }
        found = (
            _scoped(self._related, subsets)
            or self._near_miss_and_ignored(subsets)
            or _scoped(self._array_by_array, subsets)
        )
        if any(trial.ended for trial in trials):
            return found
        # That a gross mistake cancels where a size is 1 is no news.
        is_gross = bool(found) and trials[0].fails

        def conditions(some: Sequence[Trial]) -> list[Finding]:
            return list(filter(None, [condition(some, allows_cures=not is_gross)]))

        when = _scoped(conditions, {w: s for w, s in subsets.items() if _has_variety(s)})
        is_vague = all(
            finding.id in ("partly-wrong", "wrong-offset", "slightly-off") for finding in found
        )
        return [*when, *found] if is_vague else [*found, *when]

    def _related(self, trials: Sequence[Trial]) -> list[Finding]:
        """Returns a relation for each wrong array, or none if any has none."""
        related = [relation(self._question, path, trials) for path in _wrong_paths(trials)]
        is_complete = all(related) and all(trial.got for trial in trials)
        return list(dict.fromkeys(filter(None, related))) if is_complete else []

    def _near_miss_and_ignored(self, subsets: dict[str, list[Trial]]) -> list[Finding]:
        """Returns the near miss that behaves the same, and the inputs that have no effect."""
        trials = next(iter(subsets.values()), [])
        names = ignored_inputs(self._asked, trials, self._caller)

        def near_miss(some: Sequence[Trial]) -> list[Finding]:
            fits = Matcher(self._asked, some).fits()
            is_news = fits and not any(
                near_miss.is_whole and near_miss.about == names for near_miss in fits
            )
            words = as_if(fits, self._sizes) if is_news else ""
            return [Finding("near-miss", f"it answers {words}")] if words else []

        def ignored(some: Sequence[Trial]) -> list[Finding]:
            return [as_finding(self._asked, names, some)] if names else []

        return _scoped(near_miss, subsets) + _scoped(ignored, subsets)

    def _array_by_array(self, trials: Sequence[Trial]) -> list[Finding]:
        """Returns what is known of each wrong array, for code that has several mistakes."""
        if not all(trial.got for trial in trials):
            return []
        matcher, found, vague = Matcher(self._asked, trials), [], []
        for path in _wrong_paths(trials)[:_MOST_ARRAYS]:
            if related := relation(self._question, path, trials):
                found.append(related)
            elif words := as_if(matcher.fits([path]), self._sizes):
                found.append(Finding("near-miss", f"{self._question.label_of(path)} is {words}"))
            elif seen := pattern(self._question, path, trials):
                vague.append(seen)
        axes = [] if found else list(wrong_axes(self._question, trials))[:1]
        return list(dict.fromkeys(found + axes + vague))


def _scoped(search: Search, subsets: dict[str, list[Trial]]) -> list[Finding]:
    """Returns the findings on the first subset that has any, with the words that name it."""
    for words, trials in subsets.items():
        if found := search(trials):
            return [finding._replace(title=words + finding.title) for finding in found]
    return []


def _is_about_text(trial: Trial) -> bool:
    """Returns whether its first wrong answer is text, or is ids in a call that takes no array."""
    got, wanted = trial.got[trial.wrong[0]], trial.wanted[trial.wrong[0]]
    has_arrays = any(map(is_array, flat_inputs(trial.case.inputs).values()))
    return bool(first_difference(got, wanted)) and (isinstance(wanted, Text) or not has_arrays)


def _wrong_paths(trials: Sequence[Trial]) -> list[str]:
    return list(dict.fromkeys(path for trial in trials for path in trial.wrong))


def _has_variety(trials: Sequence[Trial]) -> bool:
    """A few basic cases meet too many conditions by chance."""
    return any(trial.case.check != "basic" for trial in trials)

"""Puts scripts to one submission, and never the same script twice."""

from collections.abc import Iterable, Mapping

from softgrade.softmax_judge.asking.asker import Asker, Transcript
from softgrade.softmax_judge.judging.trial import ScriptTrial
from softgrade_cases.suite import Suite
from softgrade_reference.protocol import Script
from softgrade_reference.verdict import Rule


class Examiner:
    """Runs scripts on one submission, and remembers each trial.

    It looks in `earlier` only for a script that it would have run, so it learns nothing else.
    """

    def __init__(
        self, asker: Asker, suite: Suite, earlier: Mapping[Script, Transcript] = {}
    ) -> None:
        self._earlier = earlier
        self.asker, self.suite, self.rule, self.admits = asker, suite, suite.rule(), suite.admits
        self.heard: dict[Script, Transcript] = {}
        self.trials: dict[tuple[Script, Rule], ScriptTrial] = {}

    def prepare(self, scripts: Iterable[Script]) -> None:
        """Runs `scripts` side by side, ahead of the trials that will need them."""
        wanted = [script for script in dict.fromkeys(scripts) if script not in self.heard]
        self.heard |= {
            script: self._earlier[script] for script in wanted if script in self._earlier
        }
        if new := [script for script in wanted if script not in self.heard]:
            self.heard.update(zip(new, self.asker.ask(new)))

    @property
    def has_heard_numbers(self) -> bool:
        """Returns whether the submission has given any numbers at all."""
        return any(
            reply.values or reply.misshapen
            for transcript in self.heard.values()
            for reply in transcript.replies
        )

    def trial(self, script: Script, rule: Rule | None = None) -> ScriptTrial:
        """Returns how the submission does on a script, running it if that has not been done."""
        key = script, rule or self.rule
        if not (trial := self.trials.get(key)):
            self.prepare([script])
            trial = self.trials[key] = ScriptTrial(script, self.heard[script], key[1])
        return trial

"""Defines what diagnosis finds, before it is put into words."""

from dataclasses import dataclass, field
from typing import NamedTuple

from softgrade.softmax_judge.judging.trial import ScriptTrial
from softgrade_reference.mistakes.variant import Variant
from softgrade_reference.protocol import Command


class MistakeEvidence(NamedTuple):
    """A finding is a mistake, the trial that shows it, and the checks that it cost."""

    variant: Variant
    witness: ScriptTrial  # It fails alone, and would not do so in this way without the mistake.
    checks: tuple[str, ...]
    queries: tuple[Command, ...] = ()  # Where `variant` describes what is done.
    notes: tuple[str, ...] = ()
    rival: Variant | None = None  # Another mistake, which would give the very same answers.


@dataclass
class Findings:
    """The findings are the mistakes that were named, and what is known of the other queries."""

    named: list[MistakeEvidence] = field(default_factory=list)
    # Mistakes of which one is made, though no input tells which.
    undecided: dict[Command, list[Variant]] = field(default_factory=dict)
    # Queries that go wrong in no way but by using wrong probabilities.
    faithful: list[Command] = field(default_factory=list)

"""What a sensor says of each estimate and each lab. The core sends these as numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from softcore._arrays import Codes

SUSPECT_TAG, MOST_TAGS_SUSPECT, LAB_HELD, LAB_OVERDUE, LAB_LONG_OVERDUE, NEW_GRADE = (
    1 << bit for bit in range(6)
)
# The status for each combination of those flags.
STATUS = np.array(
    [
        "Bad"
        if flags & (MOST_TAGS_SUSPECT | LAB_LONG_OVERDUE)
        else "Uncertain"
        if flags
        else "Good"
        for flags in range(2 * NEW_GRADE)
    ]
)
FLAG_REASONS = {
    LAB_HELD: "the last lab is held until the next confirms it",
    LAB_OVERDUE: "a lab is overdue",
    NEW_GRADE: "this grade has no model of its own",
}
FAULTS = {
    1: "is missing",
    2: "jumped, and the next reading has not confirmed it",
    3: "is frozen",
    4: "reads zero, which it does not normally do",
    5: "is far out of range",
    6: "is stuck at an end of its range",
    7: "is outside the range that the history saw",
}


@dataclass(frozen=True, slots=True)
class Estimate:
    """The estimate for one row, with its 95% interval.

    `status` is "Good", "Uncertain" or "Bad", and `reasons` says why it is not Good.
    """

    value: float
    lower: float
    upper: float
    status: str
    reasons: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class LabOutcome:
    """What became of a lab: `status` is "accepted", "held", "refused" or "withdrawn".

    It is true if the lab was accepted or withdrawn.
    """

    status: str
    reason: str

    @property
    def accepted(self) -> bool:
        return self.status == "accepted"

    @property
    def held(self) -> bool:
        return self.status == "held"

    def __bool__(self) -> bool:
        return self.status in ("accepted", "withdrawn")


OUTCOMES = (
    LabOutcome("accepted", "It is plausible."),
    LabOutcome("accepted", "It was forced."),
    LabOutcome("accepted", "It confirms a real step in the target."),
    LabOutcome("held", "A slipped decimal point or sign would explain it."),
    LabOutcome("held", "It is far from both the estimate and the last accepted lab."),
    LabOutcome("accepted", "The sensor already had it, so nothing changed."),
    LabOutcome(
        "refused",
        "It is older than the rows that the sensor holds (max_lab_age), or its batch is unknown.",
    ),
    LabOutcome("refused", "There is no recent tag row at or before its sample time."),
    LabOutcome("withdrawn", "The sensor goes on without it."),
    LabOutcome("refused", "The sensor has no lab with that sample time."),
)


def reasons(flags: int, faults: Codes, tags: Sequence[str]) -> tuple[str, ...]:
    """Why one row's status is not Good."""
    if not flags:
        return ()
    suspects = [f"{tags[tag]} {FAULTS[faults[tag]]}" for tag in map(int, np.flatnonzero(faults))]
    return (*suspects, *(reason for flag, reason in FLAG_REASONS.items() if flags & flag))

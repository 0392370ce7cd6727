"""What a replay gives."""

from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from softcore import metrics
from softcore._arrays import Bools, Codes, Floats
from softcore._methods import title_of
from softcore.data import ProcessData
from softcore.data.labs import Labs
from softcore.report.words import count, figure
from softcore.sensor import status
from softcore.sensor.baselines import free_estimates
from softcore.sensor.explain.replay import report_of
from softcore.sensor.explain.scores import score_table
from softcore.sensor.model_file import replacing
from softcore.sensor.usual import PastLabs
from softcore.sensor.verdict import Verdict, doubtful_labs, judge, plain


@dataclass(frozen=True, eq=False, repr=False)
class ReplayResult:
    """One estimate for each row of `data`, as the sensor gave it at the time.

    `lower` and `upper` bound the 95% interval.
    """

    data: ProcessData
    value: Floats
    lower: Floats
    upper: Floats
    model: Any  # as fitted; of the last batch, where batches were left out in turn
    tags: list[str]  # the sensor's, which name the columns of `faults`
    flags: Codes
    faults: Codes
    held: Bools  # for each of `data.reports`: whether the gate still held it at the end
    past: PastLabs | None  # None where batches were left out in turn
    whole: ProcessData | None = None  # the history and `data` together, where that is known

    @property
    def time(self) -> NDArray[Any]:
        return self.data.time

    @cached_property
    def status(self) -> NDArray[np.str_]:
        """ "Good", "Uncertain" or "Bad" for each row."""
        names: NDArray[np.str_] = status.STATUS[self.flags]
        return names

    def reasons(self, row: int) -> tuple[str, ...]:
        """Why a row's status is not Good."""
        return status.reasons(int(self.flags[row]), self.faults[row], self.tags)

    @cached_property
    def scored_labs(self) -> Labs:
        """Every lab drawn in the replay, as last reported."""
        return self.data.reports[self.data.reports.row >= 0].final()

    @cached_property
    def scores(self) -> metrics.Scores:
        """Over every lab drawn in the replay, held ones included."""
        rows = self.scored_labs.row
        return metrics.scores(
            self.scored_labs.value, self.value[rows], self.lower[rows], self.upper[rows]
        )

    @cached_property
    def held_labs(self) -> Bools:
        """Which of `scored_labs` the gate still held at the end."""
        reports = replace(self.data.reports, value=self.held.astype(float))
        return reports[reports.row >= 0].final().value > 0

    @cached_property
    def doubtful(self) -> Bools:
        """Which of `scored_labs` the verdict sets aside."""
        labs = self.scored_labs
        return doubtful_labs(labs.value, self.value[labs.row], self.held_labs)

    @cached_property
    def verdict(self) -> Verdict:
        """Whether the sensor beats the best estimate that the plant has for free."""
        return self.judged_without(self.doubtful)

    def judged_without(self, set_aside: Bools) -> Verdict:
        """The verdict, with these of `scored_labs` left out."""
        labs = self.scored_labs
        issued = np.array([column[labs.row] for column in (self.value, self.lower, self.upper)])
        free = free_estimates(self.data, self.past, labs.row) if len(labs) else {}
        return judge(labs.value, issued, free, labs.batch, set_aside)

    def to_dict(self) -> dict[str, Any]:
        """The verdict, and the scores over every lab, as JSON takes them."""
        return {
            "target": self.data.target,
            "method": title_of(self.model),
            "verdict": self.verdict.to_dict(),
            "rows": len(self.data),
            "labs": len(self.scored_labs),
            "scores": plain(self.scores),
            "baselines": plain(self.verdict.baselines_on_all),
        }

    def to_html(self, path: str | PathLike[str] | None = None) -> str | None:
        """Write the report, one file that opens offline. Without a path, return its text."""
        from softcore.report.page import page

        text = page(report_of(self))
        if path is None:
            return text
        with replacing(path) as file:
            file.write(text.encode())
        return None

    def __repr__(self) -> str:
        verdict = self.verdict
        errors = ""
        if verdict.baseline is not None:
            free = figure(verdict.baselines[verdict.baseline].rmse)
            errors = f", RMSE {figure(verdict.scores.rmse)} ({verdict.baseline}: {free})"
        return (
            f"<ReplayResult for {self.data.target}: {verdict.decision}; "
            f"{count(len(self.data), 'row')}, {count(verdict.n_labs, 'lab')}{errors}>"
        )

    def _repr_html_(self) -> str:
        from softcore.report.page import card

        verdict = self.verdict
        title = f"{self.data.target}: {verdict.decision}"
        return card(title, [verdict.reason, *verdict.caveats], score_table(self))

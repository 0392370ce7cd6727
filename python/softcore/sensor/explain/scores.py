"""A replay's scores beside its baselines', for the report, the terminal and a notebook."""

from typing import TYPE_CHECKING

from softcore.metrics import Scores
from softcore.report.content import Table
from softcore.report.words import count, figure

if TYPE_CHECKING:
    from softcore.sensor.result import ReplayResult

SCORE_HEADINGS = ("RMSE", "R²", "MAE", "Worst")


def score_cells(scores: Scores) -> list[str]:
    r2 = f"{scores.r2:.3f}" if scores.r2 > -100 else figure(scores.r2)
    return [figure(scores.rmse), r2, figure(scores.mae), figure(scores.max_error)]


def score_table(result: ReplayResult) -> Table:
    verdict = result.verdict
    headings = [f"On {count(verdict.n_labs, 'lab')}", *SCORE_HEADINGS]
    contenders = {"sensor": verdict.scores, **verdict.baselines}
    rows = [[name.capitalize(), *score_cells(scores)] for name, scores in contenders.items()]
    if verdict.set_aside.any():
        headings.append("RMSE with held labs")
        on_all = result.scores, *verdict.baselines_on_all.values()
        rows = [[*row, figure(scores.rmse)] for row, scores in zip(rows, on_all, strict=True)]
    return Table(headings, rows, "l" + "r" * (len(headings) - 1), marked=0)

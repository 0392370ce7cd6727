"""A replay as a report."""

from typing import TYPE_CHECKING

import numpy as np

from softcore._methods import title_of
from softcore.data.labels import label_text, run_starts
from softcore.report.content import STATUSES, Bar, Report, Series, Table, Tile
from softcore.report.words import count, figure, figure_to, percent
from softcore.sensor import status
from softcore.sensor.explain.influence import tag_effects
from softcore.sensor.explain.pictures import method_pictures
from softcore.sensor.explain.scores import score_table
from softcore.sensor.explain.times import extent, length, wall_clock, when
from softcore.sensor.verdict import DO_NOT_DEPLOY, Verdict

if TYPE_CHECKING:
    from softcore.sensor.result import ReplayResult

_WORST, _WORST_HELD = 8, 2
_WARNINGS, _REASONS = 4, 2


def report_of(result: ReplayResult) -> Report:
    data, verdict = result.data, result.verdict
    whole = data if result.whole is None else result.whole
    return Report(
        target=data.target,
        subtitle=f"Estimated from {count(len(result.tags), 'tag')}, and tested on data that the "
        f"model was not fitted on: {extent(data)}.",
        decision=verdict.decision,
        reason=verdict.reason,
        caveats=verdict.caveats,
        tiles=_tiles(result),
        contenders=_contenders(verdict),
        series=_series(result),
        scores=score_table(result),
        worst=_worst(result),
        warnings=_warnings(result),
        effects=tag_effects(
            result.model, result.tags, whole, useful=verdict.decision != DO_NOT_DEPLOY
        ),
        pictures=method_pictures(result.model, result.tags, data),
        facts=_facts(result),
        notes=data.notes,
    )


def _tiles(result: ReplayResult) -> list[Tile]:
    verdict, scores = result.verdict, result.verdict.scores
    good = Tile("Status Good", _share(np.mean(result.flags == 0)), "of the time")
    if verdict.baseline is None:
        return [good]
    half_width = figure(scores.mean_interval_width / 2)
    return [
        Tile("Typical error", figure(scores.rmse), f"over {count(verdict.n_labs, 'lab')}"),
        Tile(
            "Error removed" if verdict.gain >= 0 else "Error added",
            percent(abs(verdict.gain)) if verdict.gain > -10 else "over 1,000%",
            f"against the {verdict.baseline}",
        ),
        Tile(
            "Labs inside the interval", percent(scores.coverage), f"±{half_width}; the aim is 95%"
        ),
        good,
    ]


def _contenders(verdict: Verdict) -> list[Bar]:
    if verdict.baseline is None:
        return []
    errors = {"sensor": verdict.scores.rmse} | {n: s.rmse for n, s in verdict.baselines.items()}
    longest = max(errors.values()) or 1
    return [
        Bar(name.capitalize(), 0, error / longest, figure(error), name == "sensor")
        for name, error in sorted(errors.items(), key=lambda entry: entry[1])
    ]


def _series(result: ReplayResult) -> Series:
    data, labs, verdict = result.data, result.scored_labs, result.verdict
    batches = run_starts(data.batch_ids)
    if len(batches) > 1:
        # Side by side, since batches may be weeks apart or each have a clock of its own.
        x, title = np.arange(len(data)), "Row, batch after batch"
    else:
        x, title = wall_clock(data), "" if data.dated else "Time" if data.timed else "Row"
    gaps = np.flatnonzero(np.diff(data.clock) > data.max_gap * data.period) + 1
    codes = np.array([STATUSES.index(name) for name in status.STATUS])
    return Series(
        x=x,
        x_title=title,
        value=result.value,
        lower=result.lower,
        upper=result.upper,
        status=codes[result.flags],
        starts=np.union1d(batches[1:], gaps),
        batches=list(zip(batches.tolist(), map(label_text, data.batches), strict=False)),
        lab_rows=labs.row,
        labs=labs.value,
        held=verdict.set_aside,
        free=labs.value if verdict.baseline is None else verdict.estimates[verdict.baseline],
    )


def _worst(result: ReplayResult) -> Table:
    labs, verdict = result.scored_labs, result.verdict
    errors, resolution = result.value[labs.row] - labs.value, verdict.scores.rmse
    order, rows = np.argsort(-abs(errors), kind="stable"), []
    # Held labs are far off by their nature, and must not crowd out the sensor's own misses.
    held = verdict.set_aside[order]
    for lab in order[~held | (np.cumsum(held) <= _WORST_HELD)][:_WORST]:
        row = int(labs.row[lab])
        remark = str(result.status[row])
        if reasons := result.reasons(row):
            more = "; …" if len(reasons) > _REASONS else ""
            remark += f": {'; '.join(reasons[:_REASONS])}{more}"
        if verdict.set_aside[lab]:
            remark = "The lab was held as implausible"
        numbers = [figure_to(value, resolution) for value in (labs.value[lab], result.value[row])]
        rows.append([when(result.data, row), *numbers, figure(errors[lab]), remark])
    return Table(["Sampled", "Lab", "Estimate", "Error", "Status"], rows, "lrrrl")


def _warnings(result: ReplayResult) -> Table:
    """The commonest reasons for a status other than Good."""
    flagged = result.flags != 0
    flags, faults = result.flags[flagged], result.faults[flagged]
    rows = {reason: np.count_nonzero(flags & flag) for flag, reason in status.FLAG_REASONS.items()}
    for code, fault in status.FAULTS.items():
        counts = np.count_nonzero(faults == code, axis=0)
        rows |= {f"{result.tags[tag]} {fault}": counts[tag] for tag in np.flatnonzero(counts)}
    commonest = sorted(filter(rows.__getitem__, rows), key=lambda reason: -rows[reason])
    table = [[name, _share(np.mean(result.status == name))] for name in STATUSES]
    table += [[f"Because {why}", _share(rows[why] / len(flagged))] for why in commonest[:_WARNINGS]]
    return Table(["Status, and the commonest reasons", "Of the time"], table, "lr")


def _share(share: float) -> str:
    """Never 0% or 100% unless it is exactly so."""
    if 0 < share < 0.01 or 0.99 < share < 1:
        return "<1%" if share < 0.5 else ">99%"
    return percent(share)


def _facts(result: ReplayResult) -> list[tuple[str, str]]:
    data, labs = result.data, result.scored_labs
    facts = [("Method", title_of(result.model))]
    if result.past is None:
        facts.append(("Fitted on", "All the other batches, for each batch in turn"))
    elif result.whole is not None:
        history, _ = result.whole.split(len(result.whole) - len(data))
        facts.append(("Fitted on", f"{extent(history)}; {count(len(history.known_labs()), 'lab')}"))
    facts.append(("Tested on", f"{extent(data)}; {count(len(labs), 'lab')}"))
    spacing = f", {length(data, data.period)} apart" if data.timed else ""
    facts.append(("Rows tested", f"{len(data):,}{spacing}"))
    if len(labs):
        delay = length(data, float(np.median(labs.reported - labs.sampled)))
        facts.append(("Lab delay", f"{delay}; no estimate used a lab before it was reported"))
    if data.timezone:
        facts.append(("Time zone", data.timezone))
    return facts

"""From a history to a calibrated event loop that stands just after it."""

from typing import Any

import numpy as np

from softcore import _core
from softcore._arrays import Bools
from softcore.data import ProcessData
from softcore.data.labels import run_starts
from softcore.models._lagged import fit_clone
from softcore.sensor import plug

# The first two thirds must hold this many labs for a rehearsal on the rest to mean anything.
_FEWEST_TO_REHEARSE = 5


def stand_up(
    model: Any, history: ProcessData, max_lab_age: float
) -> tuple[Any, _core.Engine, Bools]:
    """The fitted model, its event loop, and which of the history's known labs are held."""
    known = history.known_labs()
    if not len(known):
        raise ValueError("A sensor needs at least 1 lab, but none is reported within the history.")
    engine = _core.Engine.observe(history.rows, history.period, history.max_gap, max_lab_age)
    held = _core.implausible_labs(engine, known.row, known.value)
    clean = history.replaced(reports=known[~held].as_reported())
    trial = _rehearsal(model, clean, max_lab_age)
    model = fit_clone(model, clean.replaced(X=engine.filled()))
    _start(engine, model, history, held)
    if trial is not None:
        engine.calibrate(trial)
    return model, engine, held


def _rehearsal(model: Any, history: ProcessData, max_lab_age: float) -> _core.Engine | None:
    """The history's last third, replayed through a model that was fitted on the rest."""
    cut = _two_thirds(history)
    if not 0 < cut < len(history):
        return None
    early, late = history.split(cut)
    if len(early.reports) < _FEWEST_TO_REHEARSE:
        return None
    engine = _core.Engine.observe(early.rows, history.period, history.max_gap, max_lab_age)
    try:
        model = fit_clone(model, early.replaced(X=engine.filled()))
        _start(engine, model, early, np.zeros(len(early.reports), bool))
    except ValueError:
        # Too few labs for this model, if the fit on all of them works; if not, that one says why.
        return None
    predict = None
    if not plug.is_learner(model):
        predict = plug.column(model, late.grade, with_std=plug.gives_std(model))
    engine.rehearse(late.rows, predict, late.reports)
    return engine


def _two_thirds(history: ProcessData) -> int:
    """The row with two thirds of the labs before it; the start of a batch, if one is near."""
    rows = np.sort(history.reports.row)
    cut = rows[2 * len(rows) // 3]
    starts = run_starts(history.batch_ids)
    near = starts[(rows[2 * len(rows) // 5] <= starts) & (starts <= rows[5 * len(rows) // 6])]
    return int(near[abs(near - cut).argmin()] if len(near) else cut)


def _start(engine: _core.Engine, model: Any, history: ProcessData, held: Bools) -> None:
    known = history.known_labs()
    if plug.is_learner(model):
        source = model._learner()
    else:
        rows = engine.rows_to_guess(known.row)
        grade = None if history.grade is None else history.grade[rows]
        source = plug.column(model, grade, with_std=plug.gives_std(model))(engine.filled()[rows])
    engine.start(source, known, held, history.reports[history.reports.due > len(history)])

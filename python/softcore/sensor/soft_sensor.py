"""A model at work: it takes rows and late labs, and gives a value, an interval and a status."""

from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from softcore import _core, models
from softcore._arrays import Codes, Floats
from softcore._validation import number
from softcore.data import ProcessData
from softcore.data.clock import from_clock, span, spell
from softcore.data.labels import label_id, label_ids, run_starts
from softcore.data.labs import Labs
from softcore.data.zones import Meanings, meanings
from softcore.sensor import handover, model_file, plug, status
from softcore.sensor.explain.display import DisplayedSensor
from softcore.sensor.fitting import stand_up
from softcore.sensor.result import ReplayResult
from softcore.sensor.status import Estimate, LabOutcome
from softcore.sensor.usual import PastLabs, grade_levels

# Periods of rows held by default, and batches remembered so that none is replayed twice.
_LAB_AGE = 1000
_BATCHES = 1000


class SoftSensor(DisplayedSensor):
    """Estimates a slow lab result from fast tags and the labs reported so far.

    Parameters
    ----------
    model : regressor, optional
        A softcore model or any scikit-learn regressor. One that does not learn from each lab
        gets a bias update. The default is `softcore.models.DriftBlend()`.
    random_state : int
        The seed for a model whose own is None or 0.
    max_lab_age : int or duration, optional
        How long after its sample a lab can still be added, corrected or withdrawn. The default
        is 1,000 periods, or four times the history's longest lab delay if that is more.

    Attributes
    ----------
    model_ : regressor
        The model as fitted on the history. What it learns later is in the sensor.
    tags_, target_, period_, timezone_
        As in the history.
    lab_delay_ : float
        The history's median, in the unit of `period_`.
    held_labs_ : ndarray
        The sample times of the history's labs that were left out as implausible.
    """

    def __init__(self, model: Any = None, *, random_state: Any = 0, max_lab_age: Any = None):
        self.model = model
        self.random_state = random_state
        self.max_lab_age = max_lab_age

    @property
    def tags(self) -> list[str]:
        """The tags' names, in the order that `step` takes a sequence."""
        check_is_fitted(self)
        return self.tags_

    @property
    def last_time(self) -> Any:
        """The time of the last row seen."""
        return from_clock(np.array([self._loop.last()[0]]), dated=self.dated_)[0]

    @property
    def bias(self) -> float:
        """What is now added to the model's estimate; 0 where the model itself learns from labs."""
        return self._loop.bias()[0]

    def fit(self, history: ProcessData) -> Self:
        """Fit on a history. The sensor then stands just after its last row."""
        _check_data(history, "fit")
        model = models.DriftBlend() if self.model is None else self.model
        model, period = plug.seeded_clone(model, self.random_state), history.period
        delays = history.reports.reported - history.reports.sampled
        if self.max_lab_age is None:
            max_lab_age = max(_LAB_AGE * period, 4 * delays.max(initial=0))
        else:
            max_lab_age = span(self.max_lab_age, "max_lab_age", dated=history.dated, period=period)
        self.model_, self._engine, held = stand_up(model, history, max_lab_age)
        self._grade_levels = grade_levels(history, history.known_labs())
        self.lab_delay_ = float(np.median(delays))
        self.held_labs_ = from_clock(history.known_labs().sampled[held], dated=history.dated)
        self.tags_, self.target_, self.named_ = list(history.tags), history.target, history.named
        self.period_, self.max_gap_, self.timezone_ = period, history.max_gap, history.timezone
        self.timed_, self.dated_ = history.timed, history.dated
        self.batched_, self.graded_ = history.batch is not None, history.grade is not None
        self._with_std = not plug.is_learner(self.model_) and plug.gives_std(self.model_)
        self._grade = None if history.grade is None else history.grade[-1:].tolist()[0]
        ends = np.r_[run_starts(history.batch_ids)[1:], len(history)][-_BATCHES:-1] - 1
        self._finished = {str(history.batch_ids[end]): float(history.clock[end]) for end in ends}
        return self

    def replay(self, data: ProcessData) -> ReplayResult:
        """Play `data` through a copy of the sensor, in the order that things were known."""
        _check_data(data, "replay")
        engine = self._loop.copy()
        past = PastLabs(*engine.ledger(), self.period_, engine.last()[1], self._grade_levels)
        readings = handover.matched_columns(data, self.tags_, named=self.named_)
        clock, labs = self._timeline(data)
        rows = readings, clock, data.batch_ids, data.grade_ids
        value, half, flags, faults, held = engine.run(rows, self._column(data.grade), labs)
        flags |= self._grade_flags(data.grade, len(data))
        return ReplayResult(
            data,
            value,
            value - half,
            value + half,
            self.model_,
            self.tags_,
            flags,
            faults,
            held,
            past,
        )

    def unseen(self, data: ProcessData) -> ProcessData | None:
        """`data` without the rows that the sensor has already seen; None if that is all of them."""
        _check_data(data, "unseen")
        sampled, value, _, _ = self._loop.ledger()
        self._check_zone(data)
        if data.timed != self.timed_ or data.dated != self.dated_:
            return data
        if not data.timed and not handover.repeats_labs(data, sampled, value):
            return data
        starts = run_starts(data.batch_ids)
        seen_until = [self._seen_until(batch) for batch in data.batch_ids[starts].tolist()]
        new = data.clock > np.repeat(seen_until, np.diff(starts, append=len(data)))
        if new.all() or not new.any():
            return data if new.all() else None
        first = int(new.argmax())
        later = handover.from_row(data, first, sampled.max(initial=-np.inf)) if first else data
        return later if new[first:].all() else later.take(new[first:])

    def step(self, time: Any, tags: Any, *, batch: Any = None, grade: Any = None) -> Estimate:
        """Take in the next row, and estimate the lab result for it.

        `tags` is a mapping, a frame of one row, or a sequence in the order of `self.tags`; None or
        NaN is a missing reading. Without `batch` or `grade`, those of the last row go on. A `time`
        with no offset is in the plant's zone, but a NumPy datetime64 is as `ProcessData.time`
        holds it.
        """
        last_time, last_batch = self._loop.last()
        at = self._meanings(time).of_row(last_time, self.max_gap_ * self.period_)
        readings = handover.matched_row(tags, self.tags_)
        batch_id = last_batch if batch is None else label_id(batch)
        self._check_follows(at, batch_id)
        grade = self._grade if grade is None else grade
        grades = None if grade is None else np.array([grade])
        ids = np.array([[batch_id], [label_id(grade)]], np.uint64)
        rows = readings, np.array([at]), ids[0], ids[1]
        values, halves, flags, faults, _ = self._engine.run(rows, self._column(grades), None)
        self._grade = grade
        if batch_id != last_batch:
            self._finished[str(last_batch)] = last_time
            if len(self._finished) > _BATCHES:
                del self._finished[next(iter(self._finished))]
        value, half = values.item(), halves.item()
        flag = flags.item() | self._grade_flags(grades, 1).item()
        reasons = status.reasons(flag, faults[0], self.tags_)
        return Estimate(value, value - half, value + half, str(status.STATUS[flag]), reasons)

    def add_lab(
        self, sampled_at: Any, value: float, *, batch: Any = None, force: bool = False
    ) -> LabOutcome:
        """Take in a result. A second one for the same sample replaces the first.

        An implausible result is held until the next confirms it, unless `force` is set.
        """
        engine, value = self._loop, number(value, "A lab result", -1e150, 1e150)
        at = self._sample_time(sampled_at)
        return status.OUTCOMES[engine.add_lab(at, label_id(batch), value, bool(force))]

    def withdraw_lab(self, sampled_at: Any, *, batch: Any = None) -> LabOutcome:
        """Go on as if the result for this sample had never come."""
        engine, at = self._loop, self._sample_time(sampled_at)
        return status.OUTCOMES[engine.withdraw_lab(at, label_id(batch))]

    def save(self, path: str | PathLike[str]) -> None:
        """Write the sensor with all that it has learned. A failed save leaves the old file."""
        check_is_fitted(self)
        model_file.write(self, path, (SoftSensor,))

    @property
    def _loop(self) -> _core.Engine:
        if "_engine" not in vars(self):
            check_is_fitted(self)
        return self._engine

    def _meanings(self, time: Any) -> Meanings:
        return meanings(time, dated=self.dated_, timezone=self.timezone_)

    def _sample_time(self, sampled_at: Any) -> float:
        return self._meanings(sampled_at).by(self._engine.last()[0] + self.period_)

    def _column(self, grade: NDArray[Any] | None) -> plug.Predict | None:
        if plug.is_learner(self.model_):
            return None
        return plug.column(self.model_, grade, with_std=self._with_std)

    def _grade_flags(self, grade: NDArray[Any] | None, rows: int) -> Codes:
        own = getattr(self.model_, "grades_", None)
        if own is None:
            return np.zeros(rows, np.uint8)
        familiar = np.isin(label_ids(grade, rows), np.array(list(map(label_id, own)), np.uint64))
        return np.where(familiar, 0, status.NEW_GRADE).astype(np.uint8)

    def _timeline(self, data: ProcessData) -> tuple[Floats, Labs]:
        """The clock and labs of `data`, once it is known that they can follow the last row."""
        last_time, _ = self._loop.last()
        if not data.timed:
            if not self.timed_ and data.clock[0] == last_time + 1:
                return data.clock, data.reports
            start = last_time + (self.max_gap_ + 1) * self.period_
            return handover.restarted(data, start, self.period_)
        if data.dated != self.dated_:
            kinds = ("dates", "numbers") if self.dated_ else ("numbers", "dates")
            raise ValueError("The sensor's times are {}, but the data's are {}.".format(*kinds))
        self._check_zone(data)
        for row in run_starts(data.batch_ids):
            self._check_follows(data.clock[row], int(data.batch_ids[row]))
        return data.clock, data.reports

    def _check_zone(self, data: ProcessData) -> None:
        """Times with a zone are held in UTC and others as written, so the two cannot be mixed."""
        if not (self.dated_ and data.dated) or bool(self.timezone_) == bool(data.timezone):
            return
        problem = (
            "The sensor's times had a zone, but the data's have none. Read the data"
            if self.timezone_
            else "The data's times have a zone, but the sensor's had none. Fit it again"
        )
        zone = self.timezone_ or data.timezone
        zone = "Europe/Berlin" if zone == "UTC" else zone
        raise ValueError(
            f"{problem} with the plant's zone, as in timezone='{zone}' or --timezone {zone}."
        )

    def _seen_until(self, batch: int) -> float:
        last_time, last_batch = self._engine.last()
        same_clock = batch == last_batch or 0 in (batch, last_batch)
        return last_time if same_clock else self._finished.get(str(batch), -np.inf)

    def _check_follows(self, at: float, batch: int) -> None:
        if at <= (seen := self._seen_until(batch)):
            now, then = (spell(time, dated=self.dated_) for time in (at, seen))
            raise ValueError(
                f"The row at {now} overlaps those that the sensor has already seen, up to {then}. "
                "Give it only later rows."
            )


def load(path: str | PathLike[str]) -> SoftSensor:
    """Open a saved sensor. It goes on exactly as the saved one would, and no code in it is run."""
    sensor: SoftSensor = model_file.read(path, (SoftSensor,))
    return sensor


def _check_data(data: Any, method: str) -> None:
    if not isinstance(data, ProcessData):
        raise TypeError(
            f"{method} takes a ProcessData, from softcore.read(...) or "
            f"softcore.ProcessData(X, y, lab_delay=...); got {type(data).__name__}."
        )

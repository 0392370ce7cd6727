"""Tag rows, and labs that each have a sample time and a later report time."""

import copy
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Self

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from softcore._arrays import Bools, Floats, Ids, Ints, unmasked
from softcore.data.clock import as_times, from_clock, has_zone, span, spell, to_clock
from softcore.data.labels import as_labels, label_id, label_ids, run_starts
from softcore.data.labs import Labs, late_by_rows, pair
from softcore.data.zones import meanings, zone_name

if TYPE_CHECKING:
    import polars as pl


class ProcessData:
    """Tag rows with late labs.

    Parameters
    ----------
    X : array or data frame, shape (rows, tags)
        NaN where a reading is missing.
    y : array, shape (rows,)
        The lab result at each row; NaN where no sample was drawn.
    lab_delay : int or duration
        How long a result takes: a count of rows, or a duration like "3h". Where `time` is
        numeric, a float is a duration in its unit. A lab drawn at row r with a delay of d rows
        is first usable at row r + d + 1.
    time : array of datetime64 or numbers, optional
        Increases within a batch. Without it, a row's time is its number.
    batch, grade : array of labels, optional
    labs : data frame, optional
        Replaces `y`. Columns: `sampled_at`, `value`, `reported_at` (or give `lab_delay`), and
        `batch` if the time restarts with each batch.
    tags : sequence of str, optional
        Names for the columns of an array.
    target : str, optional
        The name of what the lab measures.
    max_gap : float
        A step of more than this many periods starts a segment, and a lab that far from the row
        before it is left out.
    timezone : str, optional
        The zone in which the plant reads its clocks. `time` itself is then in UTC.
    notes : sequence of str
        The reader's receipt.
    """

    def __init__(
        self,
        X: Any,
        y: Any = None,
        *,
        lab_delay: Any = None,
        time: Any = None,
        batch: Any = None,
        grade: Any = None,
        labs: Any = None,
        tags: Sequence[str] | None = None,
        target: str | None = None,
        max_gap: float = 5,
        timezone: str | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        self.X, names = _tag_table(X, tags)
        rows, width = self.X.shape
        self.named = names is not None
        self.tags = names or [f"c{column + 1}" for column in range(width)]
        self.timed = time is not None
        self.time = as_times(time, "time") if self.timed else np.arange(rows)
        if len(self.time) != rows:
            raise ValueError(f"time has {len(self.time)} entries, but X has {rows} rows.")
        self.dated = self.time.dtype.kind == "M"
        self.clock = to_clock(self.time).astype(np.float64, copy=False)
        self.batch = as_labels(batch, "batch", rows)
        self.grade = as_labels(grade, "grade", rows)
        self.batch_ids = label_ids(self.batch, rows)
        self.grade_ids = label_ids(self.grade, rows)
        if not max_gap >= 1:
            raise ValueError(f"max_gap must be at least 1 period; got {max_gap!r}.")
        self.max_gap = float(max_gap)
        self.target = target or str(getattr(y, "name", None) or "y")
        self.timezone = zone_name(timezone) or ("UTC" if self.dated and has_zone(time) else None)
        self.notes = list(notes)
        self._check_order()
        if labs is not None and y is not None:
            raise ValueError("Give y or labs, not both.")
        self.reports = self._drawn(y, lab_delay) if labs is None else self._paired(labs, lab_delay)

    def __len__(self) -> int:
        return len(self.X)

    def __repr__(self) -> str:
        first, last = (spell(self.clock[row], dated=self.dated) for row in (0, -1))
        batches = "" if self.batch is None else f", {len(self.batches)} batches"
        return (
            f"<ProcessData: {len(self)} rows from {first} to {last}, {len(self.tags)} tags"
            f"{batches}, {len(self.reports.final())} labs of {self.target}>"
        )

    @cached_property
    def period(self) -> float:
        """The median step between a batch's rows: in seconds, where the times are dates."""
        steps = np.diff(self.clock)[self.batch_ids[1:] == self.batch_ids[:-1]]
        return float(np.median(steps)) if len(steps) else 1.0

    @property
    def rows(self) -> tuple[Floats, Floats, Ids, Ids]:
        """The readings, clock, batch ids and grade ids, as the core takes them."""
        return self.X, self.clock, self.batch_ids, self.grade_ids

    @property
    def batches(self) -> list[Any]:
        """Each batch's label, in order."""
        return [] if self.batch is None else list(self.batch[run_starts(self.batch_ids)].tolist())

    @property
    def y(self) -> Floats:
        """The lab result at each row, as last reported; NaN where no sample was drawn."""
        labs = self.reports.final()
        labs = labs[labs.row >= 0]
        counts = np.bincount(labs.row, minlength=len(self))
        y: Floats = np.bincount(labs.row, labs.value, len(self)) / np.where(counts, counts, np.nan)
        return y

    @property
    def labs(self) -> pl.DataFrame:
        """Each report: `sampled_at`, `reported_at`, `value`, `row`, and `batch` if there are any.

        `row` is negative for a sample drawn before this part of a split.
        """
        import polars as pl

        labs = self.reports[np.lexsort((self.reports.sampled, self.reports.row))]
        columns: dict[str, Any] = {
            "sampled_at": from_clock(labs.sampled, dated=self.dated),
            "reported_at": from_clock(labs.reported, dated=self.dated),
            "value": labs.value,
            "row": labs.row,
        }
        if self.batch is not None:
            label_of = {label_id(label): label for label in self.batches}
            columns["batch"] = list(map(label_of.get, labs.batch.tolist()))
        # Without their zone, a sensor would take these for times on the plant's clocks.
        in_utc = pl.col(pl.Datetime).dt.replace_time_zone("UTC" if self.timezone else None)
        return pl.DataFrame(columns).with_columns(in_utc)

    def known_labs(self) -> Labs:
        """What a model may train on: each sample's last report by the final row, in order."""
        return self.reports[(self.reports.due <= len(self)) & (self.reports.row >= 0)].final()

    def split(self, at: Any) -> tuple[Self, Self]:
        """The rows before `at`, and the rest. `at` is a row, a fraction or a timestamp.

        Labs are split by report time: one drawn in the first part and reported in the second
        belongs to the second. A timestamp with no offset is in the plant's zone, but a NumPy
        datetime64 is as `time` holds it.
        """
        row = self._row_at(at)
        if not 0 < row < len(self):
            raise ValueError(f"Splitting {len(self)} rows at {at!r} leaves one part empty.")
        known = self.reports.due <= row
        return (
            self._part(slice(row), self.reports[known]),
            self._part(slice(row, None), self.reports[~known].shifted(row)),
        )

    def take(self, rows: Bools) -> Self:
        """The rows that a mask selects, such as some of the batches, with the labs drawn there."""
        labs = self.reports[(self.reports.row >= 0) & rows[np.maximum(self.reports.row, 0)]]
        kept_before = np.r_[0, np.cumsum(rows)]
        due = kept_before[np.minimum(labs.due, len(self))] + np.maximum(labs.due - len(self), 0)
        return self._part(rows, replace(labs, row=kept_before[labs.row], due=due))

    def replaced(self, *, X: Floats | None = None, reports: Labs | None = None) -> Self:
        """The same rows with other readings or other labs."""
        data = self._part(slice(None), self.reports if reports is None else reports)
        data.X = self.X if X is None else X
        return data

    def _part(self, rows: slice | Bools, reports: Labs) -> Self:
        part = copy.copy(self)
        for name in ("X", "time", "clock", "batch", "grade", "batch_ids", "grade_ids"):
            if (column := getattr(self, name)) is not None:
                setattr(part, name, column[rows])
        part.reports = reports
        vars(part).pop("period", None)
        return part

    def _row_at(self, at: Any) -> int:
        if isinstance(at, Integral):
            return int(at) + len(self) if int(at) < 0 else int(at)
        if isinstance(at, Real) and 0 <= float(at) <= 1:
            return int(float(at) * len(self) + 1e-9)
        if (np.diff(self.clock) <= 0).any():
            raise ValueError("The time restarts with each batch: split at a row or a fraction.")
        moment = meanings(at, dated=self.dated, timezone=self.timezone).by(np.inf)
        return int(np.searchsorted(self.clock, moment))

    def _check_order(self) -> None:
        starts = run_starts(self.batch_ids)
        if self.batch is not None:
            if not self.batch_ids.all():
                raise ValueError(f"batch is missing at row {self.batch_ids.argmin()}.")
            _, first = np.unique(self.batch_ids[starts], return_index=True)
            if len(again := np.delete(starts, first)):
                raise ValueError(
                    f"Batch {self.batch[again[0]]} starts again at row {again[0]}: "
                    "keep each batch's rows together, under a label of its own."
                )
        backwards: Ints = np.setdiff1d(np.flatnonzero(np.diff(self.clock) <= 0) + 1, starts)
        if len(backwards):
            row = backwards[0]
            raise ValueError(
                f"time must increase, but row {row} ({spell(self.clock[row], dated=self.dated)}) "
                "is not after the row before it."
            )

    def _drawn(self, y: Any, lab_delay: Any) -> Labs:
        if y is None:
            y, lab_delay = np.full(len(self), np.nan), 0
        values = _lab_values(y, "y")
        if len(values) != len(self):
            raise ValueError(f"y has {len(values)} entries, but X has {len(self)} rows.")
        delay = self._delay(lab_delay)
        if isinstance(delay, int):
            return late_by_rows(values, delay, self.clock, self.batch_ids, self.period)
        drawn = np.isfinite(values)
        reports = self.clock[drawn], self.clock[drawn] + delay, values[drawn]
        return pair(reports, self.batch_ids[drawn], self.clock, self.batch_ids).as_reported()

    def _paired(self, frame: Any, lab_delay: Any) -> Labs:
        table = nw.from_native(frame, eager_only=True, pass_through=True)
        columns = table.columns if isinstance(table, nw.DataFrame) else list(table)
        if not {"sampled_at", "value"} <= set(columns):
            raise ValueError(f"labs needs the columns sampled_at and value; it has {columns}.")
        sampled, value = self._lab_times(table, "sampled_at"), _lab_values(table["value"], "labs")
        if "reported_at" in columns:
            reported = self._lab_times(table, "reported_at")
        else:
            delay = self._delay(lab_delay)
            reported = sampled + (delay * self.period if isinstance(delay, int) else delay)
        if (early := reported < sampled).any():
            raise ValueError(f"Lab {early.argmax()} is reported before it was sampled.")
        batch = None
        if "batch" in columns and self.batch is not None:
            batch = label_ids(np.asarray(table["batch"]), len(value))
        labs = pair((sampled, reported, value), batch, self.clock, self.batch_ids)
        numeric = np.isfinite(value)
        recent = (labs.row >= 0) & (sampled - self.clock[labs.row] <= self.max_gap * self.period)
        used = labs[numeric & recent].averaged()
        for count, what in [
            ((~numeric).sum(), "left out for having no value"),
            ((numeric & ~recent).sum(), "left out for having no recent tag row before the sample"),
            ((numeric & recent).sum() - len(used), "averaged with a replicate"),
        ]:
            if count:
                self.notes.append(f"Labs {what}: {count}.")
        return used.as_reported()

    def _lab_times(self, table: Any, name: str) -> Floats:
        times = as_times(table[name], name)
        if len(times) and (times.dtype.kind == "M") != self.dated:
            kind = "dates" if self.dated else "numbers"
            raise ValueError(f"The rows' times are {kind}, so {name} must be too.")
        return to_clock(times)

    def _delay(self, lab_delay: Any) -> int | float:
        """An int counts rows; a float is in clock units."""
        if lab_delay is None:
            raise ValueError(
                "lab_delay is needed: how long a result takes, in rows or like '3h'. "
                "A guess would flatter every score."
            )
        length = span(lab_delay, "lab_delay", dated=self.dated, period=1.0)
        if isinstance(lab_delay, np.timedelta64) or not isinstance(lab_delay, Real):
            return length
        if self.timed and not self.dated and not isinstance(lab_delay, Integral):
            return length
        if not length.is_integer():
            raise ValueError(
                f"lab_delay={lab_delay!r} must be whole rows, or a duration like '3h'."
            )
        return int(length)


def _tag_table(X: Any, tags: Sequence[str] | None) -> tuple[Floats, list[str] | None]:
    """A private copy of the readings, with anything infinite as missing, and their names."""
    frame = nw.from_native(X, eager_only=True, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        for name, dtype in frame.schema.items():
            if not (dtype.is_numeric() or dtype == nw.Boolean):
                raise ValueError(f"Column {name!r} of X holds {dtype}, but tags must be numbers.")
        tags = frame.columns if tags is None else tags
        readings = _rows_of(frame.select(nw.all().cast(nw.Float64)))
    else:
        try:
            readings = np.array(unmasked(X), dtype=np.float64, order="C")
        except (TypeError, ValueError) as error:
            raise ValueError(f"X must be a table of numbers, with NaN for none: {error}.") from None
        readings[np.isinf(readings)] = np.nan
    if readings.ndim != 2 or not readings.size:
        raise ValueError(f"X must be a table of rows by tags; got shape {readings.shape}.")
    if tags is None:
        return readings, None
    names = [str(tag) for tag in tags]
    if not len(set(names)) == len(names) == readings.shape[1]:
        raise ValueError(f"The {readings.shape[1]} tags need a different name each; got {names}.")
    return readings, names


def _rows_of(frame: nw.DataFrame[Any]) -> Floats:
    """A frame's columns turned to rows, in blocks that fit the cache."""
    readings = np.empty(frame.shape)
    height = max(1024, 400_000 // max(readings.shape[1], 1))

    def fill(start: int) -> None:
        block = readings[start : start + height]
        block[:] = frame[start : start + height].to_numpy()
        block[np.isinf(block)] = np.nan

    starts = range(0, len(readings), height)
    with ThreadPoolExecutor(2) as threads:
        list((threads.map if len(starts) > 1 else map)(fill, starts))
    return readings


def _lab_values(column: Any, name: str) -> Floats:
    try:
        values: NDArray[Any] = np.array(unmasked(column), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers, with NaN for no result: {error}.") from None
    if values.shape[1:] not in ((), (1,)) or not values.ndim:
        raise ValueError(f"{name} must be one column of results; got shape {values.shape}.")
    if np.isinf(values).any():
        raise ValueError(f"{name} is infinite at row {np.isinf(values).argmax()}.")
    return values.ravel()

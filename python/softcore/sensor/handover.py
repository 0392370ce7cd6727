"""Checks that new rows can follow those a sensor has seen, and puts them in its terms."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from softcore._arrays import Floats, unmasked
from softcore.data import ProcessData
from softcore.data.labs import Labs


def matched_columns(data: ProcessData, tags: list[str], *, named: bool) -> Floats:
    """The readings of `data` in the order of `tags`; NaN for a tag that it lacks."""
    if not (named and data.named) or data.tags == tags:
        if len(data.tags) != len(tags):
            raise ValueError(
                f"The sensor has {len(tags)} tags and the data has {len(data.tags)}, "
                "with no names to match them by."
            )
        return data.X
    position = {tag: column for column, tag in enumerate(data.tags)}
    columns = np.array([position.get(tag, -1) for tag in tags])
    if (columns < 0).all():
        raise _no_tag_matches(data.tags, tags)
    readings = data.X.take(columns, axis=1)
    readings[:, columns < 0] = np.nan
    return readings


def matched_row(readings: Any, tags: list[str]) -> Floats:
    """One row, shape (1, tags), from a mapping, a frame, or a sequence in the order of `tags`."""
    if hasattr(readings, "columns"):
        frame = nw.from_native(readings, eager_only=True)
        if len(frame) != 1:
            raise ValueError(f"step takes one row; got {len(frame)}. For more, use replay.")
        readings = frame.rows(named=True)[0]
    if hasattr(readings, "keys"):
        given = readings if isinstance(readings, Mapping) else dict(readings)
        readings = [given.get(tag) for tag in tags]
        if given and not any(tag in given for tag in tags):
            by_text = {str(name): value for name, value in given.items()}
            if by_text.keys().isdisjoint(tags):
                raise _no_tag_matches(list(given), tags)
            readings = [by_text.get(tag) for tag in tags]
    try:
        row = np.array(unmasked(readings), dtype=np.float64, ndmin=2)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"Each reading must be a number, or None if missing: {error}.") from None
    if row.shape != (1, len(tags)):
        raise ValueError(f"Expected one reading for each of {len(tags)} tags; got {row.size}.")
    return row


def restarted(data: ProcessData, start: float, period: float) -> tuple[Floats, Labs]:
    """The clock and labs of untimed data, moved to begin at `start`."""

    def moved(times: Floats) -> Floats:
        return start + (times - float(data.clock[0])) * period

    labs = data.reports
    # A sample from before these rows has no row to pair with any more.
    sampled = np.where(labs.row < 0, -np.inf, moved(labs.sampled))
    return moved(data.clock), replace(labs, sampled=sampled, reported=moved(labs.reported))


def from_row(data: ProcessData, first: int, last_sample: float) -> ProcessData:
    """The rows from `first` on, with the labs still to come and any drawn after `last_sample`."""
    labs = data.reports.shifted(first)
    labs = labs[(labs.due > 0) | (labs.sampled > last_sample)]
    return data.split(first)[1].replaced(reports=replace(labs, due=labs.due.clip(min=0)))


def repeats_labs(data: ProcessData, rows: Floats, values: Floats) -> bool:
    """Whether untimed data has these labs at these row numbers, and so is the same file grown."""
    labs = data.reports.final()
    _, ours, theirs = np.intersect1d(rows, labs.sampled, return_indices=True)
    return len(np.unique(values[ours])) > 2 and np.array_equal(values[ours], labs.value[theirs])


def _no_tag_matches(given: list[Any], tags: list[str]) -> ValueError:
    return ValueError(f"None of the tags given ({given[:5]}) is one of the sensor's ({tags[:5]}).")

"""Tracks lined up as rows of one table, using only what was known at each row."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from softcore._arrays import Floats, floats
from softcore.data.reader.receipt import Receipt, duration
from softcore.data.reader.request import check_size
from softcore.data.reader.tracks import Track, same_times

_ROUND_PERIODS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800]
_ROUND_PERIODS += [3600 * hours for hours in (1, 2, 4, 6, 8, 12, 24)]
_SLACK = 5e-7  # times are good to a microsecond


@dataclass(frozen=True)
class Aligner:
    """Lengths of time are in the clock's unit."""

    period: float | None
    max_carry: float | None
    max_gap: float
    dated: bool
    receipt: Receipt

    def table(
        self, batches: list[list[Track]], names: list[str]
    ) -> tuple[Floats, pl.DataFrame, dict[str, NDArray[Any]]]:
        """The times, readings and labels of all batches. Empties `batches` to spare memory."""
        batches[:] = [
            [part for track in tracks for part in self._logged(track)] for tracks in batches
        ]
        period = self.period or 0.0
        grids = [None if period else _shared_times(tracks) for tracks in batches]
        if not period and any(grid is None for grid in grids):
            period = self._natural_period([track for tracks in batches for track in tracks])
        if period:
            every = duration(period, dated=self.dated)
            self.receipt.remark(f"Rows are {every} apart, each with the last readings by then.")
        times = [
            self._ticks(tracks, period, len(names)) if period or grid is None else grid
            for tracks, grid in zip(batches, grids, strict=True)
        ]
        stops = np.cumsum([len(time) for time in times])
        check_size("The data", stops[-1], len(names))
        columns: dict[str, list[pl.Series]] = {name: [] for name in names}
        labels: dict[str, NDArray[Any]] = defaultdict(lambda: np.empty(stops[-1], object))
        for tracks, time, stop in zip(batches, times, stops, strict=True):
            rows = slice(stop - len(time), stop)
            if (batch := tracks[0].batch) is not None:
                labels["batch"][rows] = batch
            for name in columns.keys() - {name for track in tracks for name in track.tags}:
                columns[name].append(pl.repeat(None, len(time), dtype=pl.Float64, eager=True))
            while tracks:
                track = tracks.pop()
                for name, values in self._as_of(track, time, period).items():
                    columns[name].append(values)
                for role, texts in track.labels.items():
                    passed = np.searchsorted(track.time, time + _SLACK)
                    labels[role][rows] = np.r_[[None], texts.forward_fill().to_numpy()][passed]
        X = {str(at): pl.concat(parts, rechunk=False) for at, parts in enumerate(columns.values())}
        return np.concatenate(times), pl.DataFrame(X), dict(labels)

    def _logged(self, track: Track) -> list[Track]:
        """Where a blank means "no change", a track for each tag, without its blanks."""
        blank = [values.null_count() / len(values) for values in track.tags.values()]
        sparse = len(blank) > 1 and min(blank) > 0.2 and np.mean(blank) >= 0.45
        if sparse:  # a shutdown leaves every tag blank at once
            counts = np.add.reduce([v.is_not_null().to_numpy() for v in track.tags.values()])
            sparse = counts[counts > 0].mean() <= 0.6 * len(blank) if counts.any() else False
        if not (sparse or (self.max_carry is not None and any(blank))):
            return [track]
        parts = [replace(track, tags={})]
        for name, values in track.tags.items():
            own = replace(track, tags={name: values}, labels={})
            parts += (
                [own.take(values.is_not_null().arg_true().to_numpy())] if values.count() else []
            )
        return parts

    def _carry(self, track: Track) -> float:
        """How long a reading stands: a few steps if it is logged steadily, or else a day."""
        if self.max_carry is not None:
            return self.max_carry
        steps = np.diff(track.time)
        usual = float(np.median(steps)) if len(steps) else 0.0
        steady = len(steps) >= 5 and (np.abs(steps - usual) <= usual / 4).mean() >= 0.8
        on_change = 86400.0 if self.dated else self.max_gap * steps.max(initial=0)
        return max(self.max_gap * usual, 0 if steady else on_change)

    def _natural_period(self, tracks: list[Track]) -> float:
        busiest = _busiest(tracks).time
        step = float(np.median(np.diff(busiest))) if len(busiest) > 1 else 1.0
        if self.dated and step >= 1:
            return float(max(round_one for round_one in _ROUND_PERIODS if round_one <= step * 1.1))
        return max(float(f"{step:.1g}"), 1e-6)

    def _ticks(self, tracks: list[Track], period: float, width: int) -> Floats:
        """Multiples of the period, from the first reading to the last, less the long silences."""
        ticks = np.empty(0)
        for track in tracks:
            own = np.ceil((track.time - _SLACK) / period) if track.tags else ticks[:0]
            ticks = _union(ticks, own[np.diff(own, prepend=-np.inf) > 0])
        end = np.floor((max(track.time[-1] for track in tracks if track.tags) + _SLACK) / period)
        gaps = np.diff(ticks, append=max(end, ticks[0]) + 1)
        silent = (gaps - 1) * period > self._carry(_busiest(tracks))
        counts = np.where(silent, 1, gaps).clip(min=0)
        check_size("The data", counts.sum(), max(width, 10))
        repeats = counts.astype(np.int64)
        within = np.arange(repeats.sum()) - np.repeat(np.cumsum(repeats) - repeats, repeats)
        return floats(np.round((np.repeat(ticks, repeats) + within) * period, 6))

    def _as_of(self, track: Track, time: Floats, period: float) -> dict[str, pl.Series]:
        """Each tag's last reading at each time, while that is fresh."""
        if same_times(track.time, time):
            return track.tags
        last = np.searchsorted(track.time, time + _SLACK) - 1
        age = time - track.time[last]
        fresh = (last >= 0) & (age <= max(self._carry(track), period - 2 * _SLACK) + _SLACK)
        carried = int((fresh & (age >= max(period, _SLACK))).sum())
        self.receipt.carried.update(dict.fromkeys(track.tags, carried))
        rows = pl.Series(last).set(pl.Series(~fresh), None)
        return {name: values.gather(rows) for name, values in track.tags.items()}


def _busiest(tracks: list[Track]) -> Track:
    return max((track for track in tracks if track.tags), key=lambda track: len(track.time))


def _union(first: Floats, second: Floats) -> Floats:
    return first if same_times(first, second) else np.union1d(first, second)


def _shared_times(tracks: list[Track]) -> Floats | None:
    """Every time with a reading, unless the tags are logged at times of their own."""
    times = _busiest(tracks).time
    longest = len(times)
    for track in tracks:
        times = _union(times, track.time) if track.tags else times
        if len(times) > 1.5 * longest + 100:
            return None
    if len(times) <= 1.2 * longest:
        return times
    steps = np.diff(times)
    if np.isclose(steps, np.median(steps)).mean() > 0.8:
        return times
    # Readings a moment apart are one scan; readings spread out are events.
    own = np.diff(_busiest(tracks).time)
    return None if len(own) and np.quantile(steps, 0.25) < np.median(own) / 10 else times

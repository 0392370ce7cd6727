"""Tracks: the readings of tags that share their times, on one clock and in time order."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from softcore._arrays import Bools, Floats, Ints
from softcore.data.clock import spell
from softcore.data.labels import run_starts
from softcore.data.reader import zones
from softcore.data.reader.blocks import Block
from softcore.data.reader.receipt import Receipt


@dataclass
class Track:
    source: str
    batch: str | None
    time: Floats
    tags: dict[str, pl.Series]
    labels: dict[str, pl.Series]
    reported: Floats | None = None

    def take(self, rows: Ints) -> Track:
        return Track(
            self.source,
            self.batch,
            self.time[rows],
            {name: values.gather(rows) for name, values in self.tags.items()},
            {name: values.gather(rows) for name, values in self.labels.items()},
            None if self.reported is None else self.reported[rows],
        )


def same_times(first: Floats, second: Floats) -> bool:
    return first is second or np.array_equal(first, second)


def to_tracks(block: Block, zone: str | None, receipt: Receipt) -> Iterator[Track]:
    """A block's rows, oldest first and in UTC where the zone is known: a track for each batch."""
    frame, parts = block.frame, {(None,): block.frame}
    if "batch" in frame.columns and block.names:
        if frame["batch"].drop_nulls().is_unique().all():  # written once, on its first row
            frame = frame.with_columns(pl.col("batch").forward_fill())
        receipt.count("Rows left out for having no batch", frame["batch"].null_count())
        parts = frame.drop_nulls("batch").partition_by("batch", as_dict=True, include_key=False)
    for (batch,), rows in parts.items():
        if rows.is_empty():
            continue
        if block.stamp is None:
            rows = rows.with_columns(time=pl.int_range(pl.len()).cast(pl.Float64))
        before, after = rows["time"][:-1], rows["time"][1:]
        if (falls := (after < before).sum()) and falls > (after > before).sum():
            rows = rows.reverse()
        if block.stamp and block.stamp.clock:
            later = _past_midnight(rows["time"] + (block.stamp.offset or 0) / 1e6)
            rows = rows.with_columns(time=rows["time"] + 86400 * later) if later.any() else rows
            receipt.count("Rows after midnight, but under the day before's date", later.sum())
        time = _on_one_clock(rows, "time", zone, block.source)
        if block.stamp and block.stamp.form == "clock":  # it starts again at midnight
            time = time + 86400 * np.cumsum(np.diff(time, prepend=time[0]) < -43200)
        tags = {name: rows[column] for column, name in block.names.items()}
        labels = {role: rows[role] for role in ("batch", "grade") if role in rows}
        track = Track(block.source, batch, time, tags, labels)
        if "reported" in rows:
            track.reported = _on_one_clock(rows, "reported", zone, block.source)
        yield track


def _past_midnight(times: pl.Series) -> Bools:
    """The rows of a log sheet whose day runs on through the night, as from 06:00 to 05:00."""
    time = times.to_numpy()
    day = time // 86400
    day[1:] -= (time[1:] % 86400 == 0) & (np.diff(day) == 1)  # 24:00 ends the day before
    firsts = run_starts(day)
    later = time < np.repeat(time[firsts], np.diff(firsts, append=len(time)))
    steps = np.diff(time + 86400 * later)
    nightly = np.diff(later.astype(int)) > 0
    within = steps[~nightly & (np.diff(day) == 0)]
    usual = nightly.sum() * 2 >= len(firsts) and (steps >= 0).all()
    return np.asarray(later & (usual and steps[nightly].max() <= 1.5 * within.max(initial=0)))


def _on_one_clock(rows: pl.DataFrame, column: str, zone: str | None, source: str) -> Floats:
    time = rows[column].to_numpy()
    if zone is None:
        return time
    zoned = rows.get_column(f"{column}_zoned", default=None)
    local = slice(None) if zoned is None else ~zoned.fill_null(False).to_numpy()
    time = time.copy()
    time[local] = zones.to_utc(time[local], zone, source, latest=column == "reported")
    return time


def stacked(tracks: list[Track], *, timed: bool) -> list[Track]:
    """One batch's tracks, joined so that each tag is in just one."""
    homes: defaultdict[tuple[bool, str], list[int]] = defaultdict(list)
    for index, track in enumerate(tracks):
        for is_tag, columns in [(True, track.tags), (False, track.labels)]:
            for name in columns:
                homes[is_tag, name].append(index)
    joined: dict[tuple[int, ...], Track] = {}
    for (is_tag, name), indices in homes.items():
        parts = [tracks[index] for index in indices]
        if tuple(indices) not in joined:
            time = np.concatenate([part.time for part in parts]) if parts[1:] else parts[0].time
            time = time if timed else np.arange(float(len(time)))
            joined[tuple(indices)] = Track(parts[0].source, parts[0].batch, time, {}, {})
        track = joined[tuple(indices)]
        values = [(part.tags if is_tag else part.labels)[name] for part in parts]
        (track.tags if is_tag else track.labels)[name] = pl.concat(values, rechunk=False)
    return list(joined.values())


def _check_one_series(track: Track, runs: Ints) -> None:
    """Stop if sorting has shuffled together runs of rows that are at different levels."""
    if len(runs) < 10 * (runs.max() + 1) or (np.diff(runs) != 0).mean() < 0.4:
        return
    apart = np.argsort(runs, kind="stable")
    for name, values in track.tags.items():
        together, alone = (v.drop_nans().diff().abs().sum() for v in (values, values[apart]))
        if together > 5 * alone:
            raise ValueError(
                f"{track.source}: {name!r} covers the same hours twice at different levels, like "
                "two tags or two lines under one name. Give each its own name, or choose one with "
                "sheet= or where=."
            )


def in_order(track: Track, receipt: Receipt, *, dated: bool, zoned: bool, thinning: bool) -> Track:
    """With one row for each time. Of rows that share one, each tag's last good value counts."""
    if (track.time[1:] > track.time[:-1]).all():
        return track
    steps = np.diff(track.time)
    stepped_back = track.time[1:][(steps < 0) & (steps > -3600)]
    order = np.argsort(track.time, kind="stable")
    runs = np.r_[0, np.cumsum(steps < 0)][order]
    track = track.take(order)
    again = np.r_[False, np.diff(track.time) == 0]
    clash = np.zeros(len(again), bool)
    first = np.flatnonzero(~again)
    rows = np.arange(len(again))
    merged = track.take(np.r_[first[1:], len(again)] - 1)
    for name, values in track.tags.items() if again.any() else ():
        numbers = values.to_numpy()
        clash[first] |= np.fmax.reduceat(numbers, first) > np.fmin.reduceat(numbers, first)
        best = np.maximum.reduceat(np.where(np.isnan(numbers), -1, rows), first)
        merged.tags[name] = values.gather(np.where(best < 0, first, best))
    if dated and not zoned:
        shuffled = (steps < 0).sum() > max(3, len(steps) // 100)
        suspects = np.r_[track.time[clash], stepped_back[: 0 if shuffled else None]]
        if (repeated := zones.in_repeated_hour(suspects)).any() and repeated.mean() > 0.2:
            hour = spell(suspects[repeated][0], dated=True)
            raise ValueError(
                f"{track.source}: the hour of {hour} comes twice, "
                "as when clocks go back. Pass the plant's zone, as in timezone='Europe/Berlin'."
            )
    where = spell(track.time[clash.argmax()], dated=dated)
    if clash.sum() > max(2, len(first) / 10) and track.tags and not thinning:
        raise ValueError(
            f"{track.source}: {clash.sum()} times have rows with different values "
            f"(first: {where}). "
            "Pass batch= if the time restarts, columns={'tag': NAME, 'value': NAME} if each row "
            "is one reading, or period= to keep the last of each."
        )
    _check_one_series(merged, runs[np.r_[first[1:], len(again)] - 1])
    if track.tags:
        receipt.count("Rows out of time order, and sorted", (steps < 0).sum())
        receipt.count("Rows merged with another at the same time", again.sum())
        receipt.count("Times with different values, of which the last is kept", clash.sum(), where)
    return merged

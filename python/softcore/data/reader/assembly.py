"""From the files' blocks to one ProcessData."""

from collections import defaultdict
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from softcore._arrays import Floats
from softcore.data.clock import from_clock, seconds, span
from softcore.data.process_data import ProcessData
from softcore.data.reader import words
from softcore.data.reader.alignment import Aligner
from softcore.data.reader.blocks import Block
from softcore.data.reader.cells import has_number
from softcore.data.reader.files import Side
from softcore.data.reader.receipt import Receipt
from softcore.data.reader.request import Request
from softcore.data.reader.results import at_rows, take_results, with_report_times
from softcore.data.reader.tracks import Track, in_order, same_times, stacked, to_tracks

_ABSURD = 1e30  # historians write the largest float for a bad reading


@dataclass
class Assembly:
    tags: Side
    labs: Side
    request: Request
    receipt: Receipt

    def __post_init__(self) -> None:
        self.stamp = self.tags.layouts[0].groups[0].stamp
        self.dated = bool(self.stamp and self.stamp.dated)
        self._check_clocks()
        blocks = self.tags.blocks + self.labs.blocks
        self.zone = self.request.timezone if self.dated else None
        self.zoned = self.dated and bool(self.zone or _all_in_utc(blocks))
        codes = pl.Series(self.request.missing, dtype=pl.String).str.replace(",", ".")
        codes = codes.cast(pl.Float64, strict=False).drop_nulls()
        self.codes = codes.to_list() + codes.cast(pl.Float32).to_list()  # as historians store them

    def build(self, lab_delay: Any, period: Any, max_carry: Any, max_gap: float) -> ProcessData:
        target = self._target(lab_delay)
        names = self._inputs(target)
        tracks, lab_tracks = self._tracks(self.tags), self._tracks(self.labs)
        if self.stamp is None and lab_tracks:
            self._check_row_for_row(tracks, lab_tracks)
        if self.stamp is None:
            tracks = [t for batch in _by_batch(tracks) for t in stacked(batch, timed=False)]
            lab_tracks = [t for batch in _by_batch(lab_tracks) for t in stacked(batch, timed=False)]
        results = take_results(lab_tracks or tracks, target, self.receipt) if target else None
        names = self._with_readings(names, tracks)
        aligner = Aligner(
            self._length(period, "period"),
            self._length(max_carry, "max_carry"),
            max_gap,
            self.dated,
            self.receipt,
        )
        if aligner.period is not None and aligner.period < 1e-5:
            raise ValueError(f"period={period!r} must be longer than zero.")
        batches = self._batches(tracks, names, thinning=period is not None)
        del tracks
        time, X, labels = aligner.table(batches, names)
        if "batch" in labels and not (known := labels["batch"].astype(bool)).all():
            self.receipt.count("Rows left out for having no batch", (~known).sum())
            time, X = time[known], X.filter(known)
            labels = {role: column[known] for role, column in labels.items()}
        for role, name in self.request.labels.items():
            if role not in labels:
                raise words.unknown(self.tags.source, role, name, self.tags.names)
        batch = labels.get("batch")
        labs = {} if results is None else self._lab_arguments(results, lab_delay, time, batch)
        data = ProcessData(
            X,
            time=from_clock(time, dated=self.dated) if self.stamp else None,
            batch=batch,
            grade=labels.get("grade"),
            tags=names,
            target=target,
            max_gap=max_gap,
            timezone=self.zone or ("UTC" if self.zoned else None),
            **labs,
        )
        readings = X.select(pl.all().is_not_nan().sum()).row(0)
        data.notes = self.receipt.notes(data, readings, with_labs=target is not None)
        return data

    def _check_clocks(self) -> None:
        kinds = {None: "no time column", True: "dates", False: "plain numbers for times"}
        for layout in self.tags.layouts + self.labs.layouts:
            for stamp in [*(group.stamp for group in layout.groups), *layout.reported]:
                ours, theirs = (kinds[one.dated if one else None] for one in (self.stamp, stamp))
                if ours != theirs:
                    raise ValueError(
                        f"{self.tags.source} has {ours}, but {layout.table.source} has {theirs}. "
                        "Name the columns with columns={'time': NAME, 'sampled_at': NAME}."
                    )
                if stamp and self.stamp and len({stamp.unit, self.stamp.unit} - {None}) > 1:
                    raise ValueError(
                        f"{self.stamp.name!r} in {self.tags.source} and {stamp.name!r} in "
                        f"{layout.table.source} count time in different units. Give both in one."
                    )

    def _check_row_for_row(self, tracks: list[Track], lab_tracks: list[Track]) -> None:
        rows, labs = (sum(len(track.time) for track in side) for side in (tracks, lab_tracks))
        last = lab_tracks[-1].tags.values()
        blank_end = min((v.reverse().is_null().cum_min().sum() for v in last), default=0)
        if not labs - blank_end <= rows <= labs:
            raise ValueError(
                f"With no time column, {self.labs.source} needs a row for each of the {rows} in "
                f"{self.tags.source}; it has {labs}. Pass columns={{'time': NAME}}."
            )

    def _target(self, lab_delay: Any) -> str | None:
        side = self.labs if self.labs.layouts else self.tags
        timely = lab_delay is not None or all(layout.reported for layout in side.layouts)
        target = None
        if (wanted := self.request.target) is not None:
            if (target := words.find(wanted, side.names)) is None:
                raise words.unknown(side.source, "target", wanted, side.names)
            if not timely:
                raise ValueError(
                    f"{side.source} has no report times, so say how long a result takes, as in "
                    "lab_delay='3h'. A guess would flatter every score."
                )
        elif len(self.labs.names) == 1 and timely:
            (target,) = self.labs.names
        for name in self.labs.names:
            if name != target:
                self.receipt.leave_out(name, "in the lab file, but not the target")
        if target is None and self.labs.layouts:
            self.receipt.remark("no labs are read until a target is named.", self.labs.source)
        return target

    def _inputs(self, target: str | None) -> list[str]:
        held = dict.fromkeys(name for block in self.tags.blocks for name in block.names.values())
        own = words.find(target, held) if target else None
        if own is not None and self.labs.layouts:
            self.receipt.leave_out(own, "the target's copy among the tags")
        if not self.request.inputs:
            return [name for name in held if name != own]
        names: list[str] = []
        for wanted in self.request.inputs:
            exact = words.find(wanted, held) if wanted in held or "*" not in wanted else None
            found = [exact] if exact else [n for n in held if words.fits(wanted, n) and n != own]
            if not found:
                raise words.unknown(self.tags.source, "inputs", wanted, self.tags.names)
            if own in found:
                raise ValueError(f"{own!r} is the target, so it cannot be in inputs= too.")
            names += found
        for name in self.tags.names:
            if name not in names and name != own:
                self.receipt.leave_out(name, "not among the inputs")
        return list(dict.fromkeys(names))

    def _tracks(self, side: Side) -> list[Track]:
        tracks: list[Track] = []
        side.blocks.reverse()
        while side.blocks:
            for track in to_tracks(side.blocks.pop(), self.zone, self.receipt):
                if tracks and same_times(tracks[-1].time, track.time):
                    track.time = tracks[-1].time  # held once for all the tags of a long table
                track.tags = {name: self._cleaned(name, v) for name, v in track.tags.items()}
                tracks.append(track)
        return tracks

    def _cleaned(self, name: str, values: pl.Series) -> pl.Series:
        if not self.codes and abs(float(values.sum())) < _ABSURD:
            return values
        found = values.is_in(self.codes) | values.abs().is_between(_ABSURD, np.inf)
        for code, count in values.filter(found).alias("code").value_counts(sort=True).rows():
            self.receipt.texts[name][f"{code:g}"] += count
        return values.set(found.fill_null(False), np.nan)

    def _with_readings(self, names: list[str], tracks: list[Track]) -> list[str]:
        read = {name for t in tracks for name, values in t.tags.items() if has_number(values)}
        for name in names:
            if name not in read:
                self.receipt.leave_out(name, "no good reading")
        if not (names := [name for name in names if name in read]):
            raise ValueError(f"{self.tags.source} has no tag with a good reading.")
        return names

    def _batches(
        self, tracks: list[Track], names: list[str], *, thinning: bool
    ) -> list[list[Track]]:
        wanted = set(names)
        for track in tracks:
            track.tags = {name: values for name, values in track.tags.items() if name in wanted}
        batches = [
            [
                in_order(track, self.receipt, dated=self.dated, zoned=self.zoned, thinning=thinning)
                for track in stacked(batch, timed=True)
            ]
            for batch in _by_batch([track for track in tracks if len(track.time)])
            if any(track.tags for track in batch)
        ]
        if self.dated:
            batches.sort(key=lambda batch: min(track.time[0] for track in batch))
        return batches

    def _length(self, length: Any, name: str) -> float | None:
        """A duration in the clock's unit."""
        if length is None:
            return None
        if self.stamp is None:
            raise ValueError(f"{name}= needs a time column, and {self.tags.source} has none.")
        if isinstance(length, Real) and not self.dated:
            return span(length, f"{name}=", dated=False, period=1.0)
        if not self.dated and not self.stamp.unit:
            raise ValueError(
                f"The unit of {self.stamp.name!r} is not known, so give {name}= as a number."
            )
        return seconds(length, f"{name}=") / (self.stamp.unit or 1)

    def _lab_arguments(
        self, results: pl.DataFrame, lab_delay: Any, time: Floats, batch: Any
    ) -> dict[str, Any]:
        if self.stamp and not isinstance(lab_delay, Real | None) and not self.dated:
            lab_delay = self._length(lab_delay, "lab_delay")
        if lab_delay is None:
            results = with_report_times(results, None, self.receipt)
        elif results["reported_at"].count():
            period = float(np.median(np.abs(np.diff(time)))) if len(time) > 1 else 1.0
            unit = 1.0 if isinstance(lab_delay, float) and not self.dated else period
            delay = span(lab_delay, "lab_delay", dated=self.dated, period=unit)
            results = with_report_times(results, delay, self.receipt)
        elif isinstance(lab_delay, Real) and (y := at_rows(results, time, batch)) is not None:
            return {"y": y, "lab_delay": lab_delay}  # so that a delay in rows is counted in rows
        else:
            results = results.drop("reported_at")
        labs = {name: column.to_numpy() for name, column in results.to_dict().items()}
        for name in labs.keys() & {"sampled_at", "reported_at"}:
            labs[name] = from_clock(labs[name], dated=self.dated)
        if results["batch"].has_nulls():
            del labs["batch"]
        return {"labs": labs, "lab_delay": lab_delay}


def _by_batch(tracks: list[Track]) -> list[list[Track]]:
    batches: defaultdict[str | None, list[Track]] = defaultdict(list)
    for track in tracks:
        batches[track.batch].append(track)
    return list(batches.values())


def _all_in_utc(blocks: list[Block]) -> bool:
    """Whether the times have zones. They cannot be lined up if only some do."""
    sources: dict[bool, str] = {}
    for block in blocks:
        for column in {"time", "reported"} & set(block.frame.columns):
            flags = block.frame.get_column(f"{column}_zoned", default=None)
            known = block.frame[column].is_not_nan()
            kinds = [False] if flags is None else flags.filter(known).fill_null(False).unique()
            sources |= dict.fromkeys(kinds if known.any() else [], block.source)
    if len(sources) > 1:
        raise ValueError(
            f"{sources[True]} has times with a zone, but {sources[False]} has local times. "
            "Pass the plant's zone, as in timezone='Europe/Berlin'."
        )
    return True in sources

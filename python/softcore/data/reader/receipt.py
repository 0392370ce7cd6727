"""The receipt: what was understood, and what was left out and why."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import SupportsInt

import numpy as np

from softcore.data.clock import spell
from softcore.data.process_data import ProcessData
from softcore.data.reader.words import key, listing


class Receipt:
    """Collects remarks while files are read. One that holds for many files is made once."""

    def __init__(self) -> None:
        self.units: dict[str, str] = {}
        self.texts: defaultdict[str, Counter[str]] = defaultdict(Counter)  # non-numbers, by tag
        self.carried: Counter[str] = Counter()
        self._remarks: defaultdict[tuple[str, bool], dict[str, None]] = defaultdict(dict)
        self._left_out: defaultdict[str, dict[str, None]] = defaultdict(dict)
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}

    def remark(self, text: str, source: str = "", *, lab: bool = False) -> None:
        self._remarks[text, lab][source] = None

    def unit(self, name: str, unit: str) -> None:
        first = self.units[name] = self.units.get(name) or unit
        if unit and key(unit) != key(first):
            self.remark(f"has readings in both {first} and {unit}, which are not converted.", name)

    def leave_out(self, name: str, reason: str) -> None:
        self._left_out[reason][name] = None

    def count(self, what: str, number: SupportsInt, first: str = "") -> None:
        if number:
            self._counts[what] += int(number)
            self._first.setdefault(what, f" (first: {first})" if first else "")

    def notes(self, data: ProcessData, readings: Sequence[int], *, with_labs: bool) -> list[str]:
        """One line for each fact. `readings` counts each tag's good ones."""
        lines, kept = [_extent(data)], set(data.tags)
        for (text, _), sources in self._remarks.items():
            first, *rest = sources
            where = first + (f" and {len(rest)} more" if rest else "")
            lines.append(f"{where}: {text}" if where else text)
        for tag, good in zip(data.tags, readings, strict=True):
            missing = len(data) - good
            carried = f", {self.carried[tag]} carried forward" if self.carried[tag] else ""
            lines.append(f"Tag {self._titled(tag)}: {missing} missing{self._why(tag)}{carried}.")
        if with_labs:
            used = len(data.reports.final())
            lines.append(f"Labs of {self._titled(data.target)}: {used} used.")
            if texts := self.texts[data.target].total():
                lines.append(f"Labs left out as not a number: {texts}{self._why(data.target)}.")
            lines += data.notes
            self.count("Labs replaced by a later report", len(data.reports) - used)
        lines += [f"{what}: {count}{self._first[what]}." for what, count in self._counts.items()]
        for reason, names in self._left_out.items():
            # One file may have only words for a tag that another has readings of.
            if gone := [name for name in names if reason != "text" or name not in kept]:
                lines.append(f"Left out, {reason}: {listing(gone, most=len(gone))}.")
        # A file's text must not reach a terminal as control codes.
        return ["".join(c if c.isprintable() else " " for c in line) for line in lines]

    def _titled(self, name: str) -> str:
        return f"{name} [{self.units[name]}]" if self.units.get(name) else name

    def _why(self, name: str) -> str:
        common = [f"{count} × {text[:40]!r}" for text, count in self.texts[name].most_common(5)]
        more = ", …" if len(self.texts[name]) > len(common) else ""
        return f" ({', '.join(common)}{more})" if common else ""


def duration(length: float, *, dated: bool) -> str:
    """A length of time, for a message."""
    return str(timedelta(seconds=length)) if dated else f"{length:.6g}"


def _counted(number: int, noun: str, ending: str = "s") -> str:
    return f"{number} {noun}{ending * (number != 1)}"


def _extent(data: ProcessData) -> str:
    text = f"{_counted(len(data), 'row')} of {_counted(len(data.tags), 'tag')}"
    if data.batch is not None:
        text += f" in {_counted(len(data.batches), 'batch', 'es')}"
    if not data.timed:
        return f"{text}, with no time column."
    first, last = (spell(at, dated=data.dated) for at in (data.clock.min(), data.clock.max()))
    period = data.period
    breaks = (np.diff(data.clock) > data.max_gap * period) | (np.diff(data.batch_ids) != 0)
    segments = f", in {breaks.sum() + 1} segments" if breaks.any() else ""
    zone = " UTC" if data.timezone else ""
    every = duration(period, dated=data.dated)
    return f"{text}, from {first} to {last}{zone}, period {every}{segments}."

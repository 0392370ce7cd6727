"""A sensor that answers a feed's messages, and remembers them across restarts."""

import json
from collections import defaultdict
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from softcore.data.clock import moment
from softcore.deploy.clock import PlantClock
from softcore.deploy.messages import Lab, Message, Row, event, reading
from softcore.deploy.state import Entry, StateFile
from softcore.sensor import SoftSensor, load


class LiveSensor:
    """What `softcore run` runs. Close it, or use it in a `with` block.

    Parameters
    ----------
    model : path or SoftSensor
        A model file; or a fitted sensor, which is then stepped in place and can have no `state`.
    state : path, optional
        Each event is recorded here before it is answered. If the file exists, the sensor goes on
        from where it stopped.
    timezone : str, optional
        The zone of times that give no offset, in the feed and in a history that had no zone.

    Attributes
    ----------
    sensor : SoftSensor
        As it stands now. What is done to it directly is not recorded.
    """

    def __init__(
        self,
        model: str | PathLike[str] | SoftSensor,
        state: str | PathLike[str] | None = None,
        *,
        timezone: str | None = None,
    ) -> None:
        self.sensor = model if isinstance(model, SoftSensor) else load(model)
        self.clock = PlantClock(self.sensor, timezone)
        self.last_row = self.clock.history_end
        self._state: StateFile | None = None
        # The journal as the last run left it, by message, until a new row shows that the feed
        # has caught up; and the entry that the feed has sent again most recently.
        self._answered: dict[str, list[Entry]] = defaultdict(list)
        self._resent = 0
        if state is not None:
            if isinstance(model, SoftSensor):
                raise ValueError("A state belongs to a model file: save the sensor, and pass that.")
            with ExitStack() as on_failure:
                self._state = StateFile(state, Path(model).read_bytes(), self.clock.shift)
                on_failure.callback(self.close)
                self._resume(self._state)
                on_failure.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the state file."""
        if self._state:
            self._state.close()

    def handle(self, message: Message) -> Message:
        """Answer a row with its estimate, or a lab with what became of it.

        A ValueError means that the message was bad and changed nothing. After an OSError the state
        file is behind the sensor, so start again from the file.
        """
        given = event(message)
        text = json.dumps(message, default=reading) if self._state else ""
        if self._answered and (entry := self._earlier(given, text)):
            return dict(json.loads(entry.answer))
        try:
            if isinstance(given, Row):
                at = self.clock.row_time(given.time, self.last_row)
            else:
                at = self.clock.sample_time(given.sampled_at, self.last_row)
            answer = self._apply(given, at)
        except OverflowError:
            raise ValueError("Its time is out of range.") from None
        if self._state:
            self._state.append(at, text, json.dumps(answer), sync=isinstance(given, Lab))
            self._state.snapshot_if_due(self.sensor)
            if isinstance(given, Row):
                self._answered.clear()
            self._resent = self._state.events
        return answer

    def _apply(self, given: Row | Lab, at: float) -> Message:
        time: Any = np.datetime64(round(at * 1e6), "us") if self.clock.dated else at
        batch = {} if given.batch is None else {"batch": given.batch}
        if isinstance(given, Row):
            estimate = self.sensor.step(time, given.tags, grade=given.grade, **batch)
            self.last_row = at
            return {
                "time": given.time,
                **batch,
                "value": estimate.value,
                "lower": estimate.lower,
                "upper": estimate.upper,
                "status": estimate.status,
                "reasons": list(estimate.reasons),
            }
        if given.value is None:
            outcome = self.sensor.withdraw_lab(time, batch=given.batch)
        else:
            outcome = self.sensor.add_lab(time, given.value, batch=given.batch, force=given.force)
        return {
            "sampled_at": given.sampled_at,
            **batch,
            "lab": given.value,
            "outcome": outcome.status,
            "reason": outcome.reason,
        }

    def _resume(self, state: StateFile) -> None:
        self.sensor, entries = state.read()
        self.last_row = moment(self.sensor.last_time)[0]
        for entry in entries:
            self._answered[entry.message].append(entry)
            if entry.number > state.saved:
                self._apply(event(json.loads(entry.message)), entry.at)
        # The last event may have been recorded and never answered.
        self._resent = state.events - 1

    def _earlier(self, given: Row | Lab, text: str) -> Entry | None:
        """The entry that a message repeats, when a feed backs up after a restart."""
        entries = self._answered.get(text, [])
        entry = next((entry for entry in entries if entry.number > self._resent), None)
        # A lab out of its old order is news: a result may be corrected, and corrected back.
        if entry is None and entries and isinstance(given, Row):
            entry = entries[-1]
        if entry:
            self._resent = entry.number
        return entry

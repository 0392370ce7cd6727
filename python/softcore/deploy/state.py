"""The state file: an SQLite database with a snapshot of the sensor, and a journal of events.

SQLite makes each write atomic, and its lock keeps a second run out until the first has ended.
"""

import hashlib
import io
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from softcore.sensor import SoftSensor, model_file

FORMAT = 1
# A snapshot is taken after this many events, and as many from before it are kept for resends.
SNAPSHOT_EVERY = 2000
_APPLICATION = int.from_bytes(b"soft")
_TABLES = (
    "CREATE TABLE origin (model TEXT NOT NULL, clock_shift REAL NOT NULL)",
    "CREATE TABLE snapshot (events INTEGER NOT NULL, sensor BLOB NOT NULL)",
    "CREATE TABLE journal (number INTEGER PRIMARY KEY, at REAL, message TEXT, answer TEXT)",
)


class StateError(OSError):
    """The state file cannot be read or written."""


class Entry(NamedTuple):
    """An event: its number from 1, its time on the sensor's clock, and two JSON objects."""

    number: int
    at: float
    message: str
    answer: str


class StateFile:
    """Opens and locks `path`, which is made if it is new. `model` is a model file's content."""

    def __init__(self, path: str | PathLike[str], model: bytes, clock_shift: float) -> None:
        self.path = path
        origin = hashlib.sha256(model).hexdigest(), clock_shift
        with self._explained():
            self._db = sqlite3.connect(Path(path).absolute(), timeout=1, isolation_level=None)
            try:
                self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
                with self._db:
                    self._db.execute("BEGIN EXCLUSIVE")
                    if not self._one("SELECT count(*) FROM sqlite_master"):
                        self._create(origin, model)
                    self._check(origin)
                self._db.execute("PRAGMA journal_mode = WAL")
                self._db.execute("PRAGMA synchronous = NORMAL")
                self.saved = self._one("SELECT events FROM snapshot")
                self.events = self._one("SELECT coalesce(max(number), 0) FROM journal")
            except BaseException:
                self.close()
                raise

    def read(self) -> tuple[SoftSensor, list[Entry]]:
        """The snapshot, which has seen the first `saved` events, and the journal."""
        with self._explained():
            (packed,) = self._db.execute("SELECT sensor FROM snapshot").fetchone()
            entries = list(map(Entry._make, self._db.execute("SELECT * FROM journal ORDER BY 1")))
        return model_file.unpack(io.BytesIO(packed), str(self.path), (SoftSensor,)), entries

    def append(self, at: float, message: str, answer: str, *, sync: bool) -> None:
        """Record an event. It survives a kill; with `sync`, the journal survives a power cut."""
        with self._explained():
            if sync:
                self._db.execute("PRAGMA synchronous = FULL")
            entry = Entry(self.events + 1, at, message, answer)
            self._db.execute("INSERT INTO journal VALUES (?, ?, ?, ?)", entry)
            self.events += 1
            if sync:
                self._db.execute("PRAGMA synchronous = NORMAL")

    def snapshot_if_due(self, sensor: SoftSensor) -> None:
        """`sensor` must have seen every event recorded, and no other."""
        if self.events - self.saved < SNAPSHOT_EVERY:
            return
        packed = io.BytesIO()
        model_file.pack(sensor, packed, (SoftSensor,))
        with self._explained(), self._db:
            self._db.execute("BEGIN")
            self._db.execute(
                "UPDATE snapshot SET events = ?, sensor = ?", (self.events, packed.getbuffer())
            )
            self._db.execute("DELETE FROM journal WHERE number <= ?", (self.saved,))
        self.saved = self.events

    def close(self) -> None:
        self._db.close()

    def _create(self, origin: tuple[str, float], packed: bytes) -> None:
        marks = f"PRAGMA application_id = {_APPLICATION}", f"PRAGMA user_version = {FORMAT}"
        for statement in (*marks, *_TABLES):
            self._db.execute(statement)
        self._db.execute("INSERT INTO origin VALUES (?, ?)", origin)
        self._db.execute("INSERT INTO snapshot VALUES (0, ?)", (packed,))

    def _check(self, origin: tuple[str, float]) -> None:
        if self._one("PRAGMA application_id") != _APPLICATION:
            raise ValueError(f"{self.path} is not a softcore state file: name another.")
        if (version := self._one("PRAGMA user_version")) != FORMAT:
            raise ValueError(
                f"{self.path} has state format {version}, and this softcore reads {FORMAT}: "
                "upgrade to open it."
            )
        model, clock_shift = self._db.execute("SELECT * FROM origin").fetchone()
        if model != origin[0]:
            raise ValueError(
                f"{self.path} holds the state of another model. "
                "Run the model that it began with, or name a new state file."
            )
        if clock_shift != origin[1]:
            raise ValueError(f"{self.path} began with another --timezone: pass the same one.")

    def _one(self, query: str) -> int:
        return int(self._db.execute(query).fetchone()[0])

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise StateError(f"{self.path} is in use by another run.") from None
            raise StateError(f"{self.path} cannot be used as a state file: {error}.") from None

"""How a long fit in the core tells Python how far it has come."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

type Listener = Callable[[str, int, int, float], None]

# The core reads this variable when a long job starts.
listener: ContextVar[Listener | None] = ContextVar("softcore_progress", default=None)


@contextmanager
def progress(callback: Listener) -> Iterator[None]:
    """Call `callback(stage, done, total, best)` as the searches inside the block advance.

    `best` is the best fitness so far, or NaN where a stage has none.
    """
    token = listener.set(callback)
    try:
        yield
    finally:
        listener.reset(token)

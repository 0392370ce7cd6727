"""Batch and grade labels, and the numbers that stand for them in the core."""

from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from softcore._arrays import Ids, Ints


def label_text(label: Any) -> str:
    """A label's one spelling, so that 7, 7.0 and "7" name the same batch."""
    if isinstance(label, float | np.floating) and float(label).is_integer():
        label = int(label)
    return str(label)


def label_id(label: Any) -> int:
    """A number that stands for `label` in every process; 0 for none."""
    if label is None or label != label:
        return 0
    return int.from_bytes(blake2b(label_text(label).encode(), digest_size=8).digest()) | 1


def run_starts(values: NDArray[Any]) -> Ints:
    """The first row of each run of equal values."""
    return np.flatnonzero(np.r_[True, values[1:] != values[:-1]][: len(values)])


def label_ids(labels: NDArray[Any] | None, rows: int) -> Ids:
    """`label_id` of every row."""
    if labels is None:
        return np.zeros(rows, np.uint64)
    starts = run_starts(labels)
    ids = np.array([label_id(label) for label in labels[starts].tolist()], np.uint64)
    return np.repeat(ids, np.diff(starts, append=rows))


def as_labels(values: Any, name: str, rows: int) -> NDArray[Any] | None:
    """A column with one label per row."""
    if values is None:
        return None
    labels = np.array(values)
    if labels.shape != (rows,):
        raise ValueError(f"{name} needs one label for each of {rows} rows; got {labels.shape}.")
    return labels

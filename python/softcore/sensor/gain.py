"""How much smaller the sensor's error is than the best baseline's, and how sure that is."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

from softcore._arrays import Floats, Ids
from softcore.data.labels import run_starts

_RESAMPLES = 2000
_FEWEST_BLOCKS, _MOST_BLOCKS = 4, 200


class Gain(NamedTuple):
    """1 − RMSE / the best baseline's RMSE, with its 95% interval."""

    value: float
    lower: float
    upper: float
    independent: bool  # whether the labs make up enough unrelated blocks to trust the interval


def gain(squares: Floats, batch: Ids) -> Gain:
    """From squared errors in time order, shape (1 + baselines, labs), with the sensor's first.

    Errors that follow each other are alike, so whole batches or blocks of labs are resampled.
    """
    value, labs = float(_gain_of(squares.sum(axis=1))), squares.shape[1]
    if labs < _FEWEST_BLOCKS:
        return Gain(value, np.nan, np.nan, independent=False)
    best = 1 + squares[1:].sum(axis=1).argmin()
    memory = _memory(squares[0] / squares[0].mean() - squares[best] / squares[best].mean())
    length = round(max(labs ** (1 / 3), 3 * memory, labs / _MOST_BLOCKS))
    batches = run_starts(batch)
    if _FEWEST_BLOCKS <= len(batches) <= labs / length:
        totals, blocks, lost = np.add.reduceat(squares, batches, axis=1), len(batches), 0.0
    else:
        blocks = max(labs // length, _FEWEST_BLOCKS)
        totals = _circular_sums(squares, labs // blocks)
        # Cutting the errors into blocks loses this share of their variance.
        lost = (memory - 1 / memory) / (2 * length)
    picks = np.random.default_rng(0).integers(totals.shape[1], size=(_RESAMPLES, blocks))
    gains = _gain_of(np.array([total[picks].sum(axis=1) for total in totals]))
    # Hesterberg's expanded percentiles: with few blocks, plain ones give too narrow an interval.
    tail = ndtr(stdtrit(blocks - 1, 0.025) * np.sqrt(blocks / (blocks - 1) / (1 - lost)))
    lower, upper = np.quantile(gains, [tail, 1 - tail]).tolist()
    return Gain(value, min(lower, value), max(upper, value), labs >= _FEWEST_BLOCKS * length)


def _gain_of(totals: Floats) -> Floats:
    return np.asarray(1 - np.sqrt(totals[0] / totals[1:].min(axis=0)))


def _circular_sums(squares: Floats, length: int) -> Floats:
    """The sums over blocks of `length` labs, which overlap and wrap around the end."""
    wrapped = np.hstack([squares, squares[:, : length - 1]])
    windows = np.lib.stride_tricks.sliding_window_view(wrapped, length, axis=1)
    return np.asarray(windows[:, :: max(length // 10, 1)].sum(axis=2))


def _memory(series: Floats) -> float:
    """How many terms in a row are worth one independent term: the autocorrelation time."""
    power = abs(np.fft.rfft(series - series.mean(), 2 * len(series))) ** 2
    covariance = np.fft.irfft(power)[: len(series)]
    if not covariance[0] > 0:
        return 1.0
    return float(2 * covariance[: np.argmax(covariance <= 0)].sum() / covariance[0] - 1)

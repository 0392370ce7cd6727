"""How much smaller the sensor's error is than the best baseline's, and how sure that is."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

from softcore._arrays import Floats, Ids
from softcore.data.labels import run_starts

_RESAMPLES = 2000
_FEWEST_BATCHES = 4
_MOST_BLOCKS = 200


class Gain(NamedTuple):
    """1 − RMSE / the best baseline's RMSE, with its 95% interval."""

    value: float
    lower: float
    upper: float
    blocks: int  # how many stretches of labs count as independent


def gain(squares: Floats, batch: Ids) -> Gain:
    """From squared errors in time order, shape (1 + baselines, labs), with the sensor's first.

    Errors that follow each other are alike, so whole batches or blocks of labs are resampled.
    """
    value = float(_gain_of(squares.sum(axis=1)))
    totals, blocks = _block_totals(squares, batch)
    if blocks < 2:
        return Gain(value, np.nan, np.nan, blocks)
    picks = np.random.default_rng(0).integers(totals.shape[1], size=(_RESAMPLES, blocks))
    gains = _gain_of(np.array([total[picks].sum(axis=1) for total in totals]))
    # Hesterberg's expanded percentiles: with few blocks, plain ones give too narrow an interval.
    tail = ndtr(stdtrit(blocks - 1, 0.025) * np.sqrt(blocks / (blocks - 1)))
    lower, upper = np.quantile(gains, [tail, 1 - tail])
    return Gain(value, min(float(lower), value), max(float(upper), value), blocks)


def _gain_of(totals: Floats) -> Floats:
    return 1 - np.sqrt(totals[0] / totals[1:].min(axis=0))


def _block_totals(squares: Floats, batch: Ids) -> tuple[Floats, int]:
    """The sums over each block that can be drawn, and how many blocks make one resample."""
    labs, batches = squares.shape[1], run_starts(batch)
    best = 1 + squares[1:].sum(axis=1).argmin()
    excess = squares[0] / squares[0].mean() - squares[best] / squares[best].mean()
    length = int(np.ceil(max(labs ** (1 / 3), 2 * _memory(excess), labs / _MOST_BLOCKS)))
    if _FEWEST_BATCHES <= len(batches) <= labs / length:
        return np.add.reduceat(squares, batches, axis=1), len(batches)
    length = min(length, labs)
    wrapped = np.hstack([squares, squares[:, : length - 1]])
    windows = np.lib.stride_tricks.sliding_window_view(wrapped, length, axis=1)
    return windows[:, :: max(length // 10, 1)].sum(axis=2), labs // length


def _memory(series: Floats) -> float:
    """How many terms in a row are worth one independent term: the autocorrelation time."""
    power = abs(np.fft.rfft(series - series.mean(), 2 * len(series))) ** 2
    covariance = np.fft.irfft(power)[: len(series)]
    if not covariance[0] > 0:
        return 1.0
    return float(2 * covariance[: np.argmax(covariance <= 0)].sum() / covariance[0] - 1)

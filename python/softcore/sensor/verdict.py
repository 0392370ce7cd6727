"""Is the sensor better than what the plant has for free?"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from softcore import metrics
from softcore._arrays import Bools, Floats, Ids
from softcore.report.words import count, figure, percent
from softcore.sensor.baselines import jump_limit, trend_rmse
from softcore.sensor.gain import Gain, gain

DEPLOY, MARGINAL, DO_NOT_DEPLOY = "deploy", "marginal", "do not deploy"
_WORTHWHILE, _NEGLIGIBLE = 0.10, 0.02
_FEWEST_LABS = 20
# A gain this large all through the replay is no luck, however alike the errors are.
_OVERWHELMING = 0.5
# Past this share, doubtful labs are no longer slips of the pen but the way the product behaves.
_MOST_SET_ASIDE = 0.15
_POOR_COVERAGE = 0.85


@dataclass(frozen=True, eq=False, repr=False)
class Verdict:
    """The replay's error against the best estimate that needs no sensor.

    Attributes
    ----------
    decision : "deploy", "marginal" or "do not deploy"
    reason : str
    caveats : tuple of str
    gain : float
        1 − the sensor's RMSE / that of the best baseline.
    gain_interval : (float, float)
        95%, by block bootstrap. NaN where there are too few labs to resample.
    enough_labs : bool
    baseline : str or None
        The best of `baselines`; None if no lab was drawn.
    scores, baselines : Scores, and a dict of them
        Over the labs that were not set aside. `baselines_on_all` is over every lab.
    set_aside : array of bool
        For each lab drawn in the replay, whether it was held, or is a lone leap, and so not judged.
    estimates : dict of arrays
        Each baseline's estimate for each of those labs.
    """

    decision: str
    reason: str
    caveats: tuple[str, ...]
    gain: float
    gain_interval: tuple[float, float]
    enough_labs: bool
    baseline: str | None
    scores: metrics.Scores
    baselines: dict[str, metrics.Scores]
    baselines_on_all: dict[str, metrics.Scores]
    set_aside: Bools
    estimates: dict[str, Floats]

    @property
    def n_labs(self) -> int:
        """How many labs it rests on."""
        return int((~self.set_aside).sum())

    def __str__(self) -> str:
        return " ".join([f"{self.decision.capitalize()}.", self.reason, *self.caveats])

    def __repr__(self) -> str:
        return f"<Verdict: {self}>"

    def to_dict(self) -> dict[str, Any]:
        """Without the arrays, and with None for NaN, as JSON takes it."""
        names = "decision reason caveats gain gain_interval enough_labs n_labs baseline scores"
        fields = {name: getattr(self, name) for name in (*names.split(), "baselines")}
        return {name: plain(value) for name, value in fields.items()} | {
            "n_set_aside": int(self.set_aside.sum())
        }


def plain(value: Any) -> Any:
    """Nested numbers as JSON takes them."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value


def doubtful_labs(labs: Floats, estimate: Floats, held: Bools) -> Bools:
    """The held labs, and those far from the estimate and from both their neighbours.

    A typo adds the same huge error to every contender, which would hide any difference.
    """
    doubtful = held.copy()
    if len(labs) > 2:
        around = np.pad(labs, 1, mode="reflect")
        nearest = abs(labs - [around[:-2], around[2:], estimate]).min(axis=0)
        doubtful |= nearest > jump_limit(labs)
    too_many = doubtful.sum() > max(_MOST_SET_ASIDE * len(labs), min(2, len(labs) - 1))
    return np.zeros_like(held) if too_many else doubtful


def judge(
    labs: Floats, issued: Floats, free: dict[str, Floats], batch: Ids, set_aside: Bools
) -> Verdict:
    """`issued` is the value, lower and upper bound at each lab; `free` has `free_estimates`."""
    kept = ~set_aside
    judged = np.where(kept, labs, np.nan)
    estimates = {
        name: variants[((variants - labs)[:, kept] ** 2).sum(axis=1).argmin()]
        for name, variants in free.items()
    }
    scores = metrics.scores(judged, *issued)
    baselines = {name: metrics.scores(judged, values) for name, values in estimates.items()}
    best, found, enough = None, Gain(np.nan, np.nan, np.nan, independent=False), False
    decision, reason = DO_NOT_DEPLOY, "No lab was drawn in the replay: too few labs to tell."
    if kept.any():
        best = min(baselines, key=lambda name: baselines[name].rmse)
        errors = (np.array([issued[0], *estimates.values()]) - labs)[:, kept]
        # Errors at the level of rounding are equal, and nothing is divided by zero.
        errors /= abs(labs[kept]).max() or 1.0
        found = gain(np.maximum(errors**2, 1e-26), batch[kept])
        enough = int(kept.sum()) >= _FEWEST_LABS and (
            found.independent or found.lower > _OVERWHELMING
        )
        decision, why = _decide(found, int(kept.sum()), enough)
        trend = trend_rmse(free, labs, kept) if decision == DEPLOY else np.inf
        if scores.rmse > (1 - _WORTHWHILE) * trend:
            decision = MARGINAL
            why += (
                " But the tags add little: extending the labs' own trend gives an error of "
                f"{figure(trend)}."
            )
        reason = f"{_comparison(found, scores.rmse, baselines[best].rmse, best)} {why}"
    return Verdict(
        decision,
        reason,
        _caveats(scores, set_aside, enough),
        found.value,
        (found.lower, found.upper),
        enough,
        best,
        scores,
        baselines,
        {name: metrics.scores(labs, values) for name, values in estimates.items()},
        set_aside,
        estimates,
    )


def _decide(found: Gain, labs: int, enough: bool) -> tuple[str, str]:
    decision = MARGINAL if found.value > _NEGLIGIBLE else DO_NOT_DEPLOY
    if not enough:
        alike = ", whose errors move together" if labs >= _FEWEST_LABS else ""
        return decision, (
            f"That rests on {count(labs, 'lab')}{alike}: too few labs to tell. "
            "Test again on a longer history."
        )
    ends = " and ".join(map(_change, sorted((found.lower, found.upper), key=abs)))
    spread = f"Allowing for chance in {labs:,} labs, it is between {ends} (95% interval)"
    if decision == DO_NOT_DEPLOY:
        return decision, f"{spread}. The sensor adds nothing to what the labs already say."
    if found.lower <= 0:
        return decision, f"{spread}, so it may be luck."
    if found.value < _WORTHWHILE:
        return decision, f"{spread}: real, but under {percent(_WORTHWHILE)}."
    return DEPLOY, f"{spread}."


def _change(gain: float) -> str:
    """A gain, as a change in the error."""
    if gain < -10:
        return "far above"
    return f"{percent(abs(gain))} {'below' if gain >= 0 else 'above'}"


def _comparison(found: Gain, rmse: float, free_rmse: float, baseline: str) -> str:
    relation = "the same as" if abs(found.value) < 0.005 else _change(found.value)
    return (
        f"The sensor's typical error, {figure(rmse)}, is {relation} that of the best estimate "
        f"without a sensor (the {baseline}, {figure(free_rmse)})."
    )


def _caveats(scores: metrics.Scores, set_aside: Bools, enough: bool) -> tuple[str, ...]:
    caveats = []
    if set_aside.any():
        caveats.append(
            f"This leaves out {count(set_aside.sum(), 'lab')} held as implausible, though the "
            "last-lab estimate still repeats such results."
        )
    if enough and scores.coverage < _POOR_COVERAGE:
        caveats.append(
            f"Its 95% interval was too narrow: only {percent(scores.coverage)} of labs fell inside."
        )
    return tuple(caveats)

"""How a sensor shows itself at a prompt and in a notebook."""

from typing import Any

from sklearn.base import BaseEstimator

from softcore._methods import title_of
from softcore.data.clock import spell
from softcore.report.content import Table
from softcore.report.words import count

_TAGS_NAMED = 10


class DisplayedSensor(BaseEstimator):
    """Before `fit`, a sensor shows its parameters as any estimator does."""

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        if "model_" not in vars(self):
            return str(super().__repr__(N_CHAR_MAX))
        return (
            f"<SoftSensor for {self.target_}: {title_of(self.model_)}, "
            f"{count(len(self.tags_), 'tag')}, rows seen up to {self._last_row()}>"
        )

    def _repr_html_(self) -> str:
        if "model_" not in vars(self):
            return str(self._html_repr())
        from softcore.report.page import card

        more = len(self.tags_) - _TAGS_NAMED
        tags = ", ".join(self.tags_[:_TAGS_NAMED]) + (f" and {more} more" if more > 0 else "")
        rows = [
            ("Method", title_of(self.model_)),
            ("Tags", tags),
            ("Rows seen up to", self._last_row()),
            ("Labs held in the history", str(len(self.held_labs_))),
        ]
        return card(f"Soft sensor for {self.target_}", [], Table((), rows, "ll"))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def _last_row(self) -> str:
        zone = " UTC" if self.dated_ and self.timezone_ else ""
        return spell(self._loop.last()[0], dated=self.dated_) + zone

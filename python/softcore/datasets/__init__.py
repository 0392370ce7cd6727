"""Simulated plants, and fetchers for public plant data."""

from softcore.datasets.column import distillation_column
from softcore.datasets.fermenter import fermenter
from softcore.datasets.public import fetch_debutanizer, fetch_polymer, fetch_sulfur
from softcore.datasets.reactor import polymer_reactor

__all__ = [
    "distillation_column",
    "fermenter",
    "fetch_debutanizer",
    "fetch_polymer",
    "fetch_sulfur",
    "polymer_reactor",
]

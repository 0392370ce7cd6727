"""Simulated plants, and fetchers for public plant data."""

from softcore.datasets.public import fetch_debutanizer, fetch_polymer, fetch_sulfur

__all__ = ["fetch_debutanizer", "fetch_polymer", "fetch_sulfur"]

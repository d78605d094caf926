"""The plots of a run's report.

Each takes what `crawler.open_run` gives, draws on `ax` or else on new pyplot axes, and returns
the axes. Where a run has nothing to show, the axes say so.
"""

from crawler.report.costs import latency, pace, requests, time_spent, tour_lengths
from crawler.report.drawing import drawing
from crawler.report.findings import degrees, discovery, estimate

__all__ = [
    "degrees",
    "discovery",
    "drawing",
    "estimate",
    "latency",
    "pace",
    "requests",
    "time_spent",
    "tour_lengths",
]

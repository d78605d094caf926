"""The plots of a run's report.

Each takes what `crawler.open_run` gives, except `changes`, which takes a comparison. It draws on
`ax` or else on new pyplot axes, and returns the axes.
Where a run has nothing to show, the axes say so.
"""

from crawler.report.cost_plots import latency, pace, requests, time_spent, tour_lengths
from crawler.report.crawl_drawing import drawing
from crawler.report.estimate_plots import degrees, discovery, estimate
from crawler.report.group_plots import changes, groups

__all__ = [
    "changes",
    "degrees",
    "discovery",
    "drawing",
    "estimate",
    "groups",
    "latency",
    "pace",
    "requests",
    "time_spent",
    "tour_lengths",
]

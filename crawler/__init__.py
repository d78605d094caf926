"""Estimate a network from its neighbour lists. Names are imported on first use."""

from typing import TYPE_CHECKING

from lazy_loader import attach

if TYPE_CHECKING:
    from crawler.api import estimate, estimate_async, replay, replay_async, resume, resume_async
    from crawler.lab.simulation import simulate
    from crawler.lab.study import Study
    from crawler.log.overview import runs
    from crawler.methods.walker import Walker
    from crawler.records.comparison import Comparison, compare
    from crawler.records.export import export
    from crawler.records.record import Record, open_run
    from crawler.report.report_file import methods_text, write_report
    from crawler.result import Cost, Estimate, Result
    from crawler.subgraphs import sample, sample_async
    from crawler.theory.planning import Plan, plan
    from crawler.theory.truth import truth

_MODULES = {
    "api": ("estimate", "estimate_async", "replay", "replay_async", "resume", "resume_async"),
    "lab.simulation": ("simulate",),
    "lab.study": ("Study",),
    "log.overview": ("runs",),
    "records.comparison": ("Comparison", "compare"),
    "records.export": ("export",),
    "records.record": ("Record", "open_run"),
    "report.report_file": ("methods_text", "write_report"),
    "result": ("Cost", "Estimate", "Result"),
    "methods.walker": ("Walker",),
    "subgraphs": ("sample", "sample_async"),
    "theory.planning": ("Plan", "plan"),
    "theory.truth": ("truth",),
}

__getattr__, *_ = attach(__name__, submod_attrs=_MODULES)

__all__ = [
    "Comparison",
    "Cost",
    "Estimate",
    "Plan",
    "Record",
    "Result",
    "Study",
    "Walker",
    "compare",
    "estimate",
    "estimate_async",
    "export",
    "methods_text",
    "open_run",
    "plan",
    "replay",
    "replay_async",
    "resume",
    "resume_async",
    "runs",
    "sample",
    "sample_async",
    "simulate",
    "truth",
    "write_report",
]

"""Keeping a run's log up to date: steps, the history of its estimates, and its checkpoint."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import select

from crawler.estimators.base import Estimator
from crawler.log.database import Database
from crawler.log.journal import Journal
from crawler.log.recorder import Recorder
from crawler.log.runs import Checkpoint
from crawler.log.schema import history
from crawler.result import Cost, Estimate

_CHUNKS_TO_HOLD = 32


class Books:
    """Without a journal they are read-only, and check the steps of a replay."""

    def __init__(
        self, database: Database, run: int, logged: Checkpoint, journal: Journal | None
    ) -> None:
        self.run, self.logged, self.journal = run, logged, journal
        self.recorder = Recorder(database, run, logged.steps)
        moments = select(history.c.queries, history.c.steps).where(history.c.run == run)
        self._latest = max(map(tuple, database.rows(moments)), default=(0, 0))

    def collect(self, method: Estimator, tails: bool = False) -> bool:
        """Take the method's new steps. Returns whether it is time to save them."""
        for found in self.recorder.collect(method.trace.trails, tails):
            if self.journal:
                self.journal.chunk(*found)
        return self.journal is not None and self.journal.chunks_held >= _CHUNKS_TO_HOLD

    def is_new(self, queries: int, steps: int) -> bool:
        """Whether the history has yet to reach this point."""
        return self.journal is not None and (queries, steps) > self._latest

    def note(
        self, method: Estimator, queries: int, cost: Cost, found: Mapping[str, Estimate]
    ) -> None:
        if self.journal and self.is_new(queries, cost.steps):
            self._latest = queries, cost.steps
            self.journal.moment(
                {
                    "queries": queries,
                    "steps": cost.steps,
                    "requests": cost.requests,
                    "nodes_seen": method.known.node_count,
                    "estimates": {name: estimate.to_dict() for name, estimate in found.items()},
                }
            )

    def caught_up(self, method: Estimator) -> bool:
        return has_passed(method, self.logged)

    def save(self, method: Estimator | None, ticks: int, reused: int, **columns: Any) -> None:
        """Commit all there is. The checkpoint never moves back while a resumed run catches up."""
        if method is not None:
            self.collect(method, tails=True)
            if self.caught_up(method):
                self.recorder.require_all_checked()
                answered = len(method.known.answered)
                point = Checkpoint(method.walk, 1, method.trace.steps, answered, ticks, reused)
                columns["checkpoint"] = point._asdict()
        if self.journal:
            self.journal.commit(**columns)


def has_passed(estimator: Estimator, point: Checkpoint) -> bool:
    return estimator.trace.steps >= point.steps and len(estimator.known.answered) >= point.answered

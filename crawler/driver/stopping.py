"""When a run has done enough. Tests fall at points set by the run itself, never by the clock."""

from crawler.log.runs import Checkpoint
from crawler.methods.base import Method

_CLOSEST, _FARTHEST = 1.03, 1.3


class Marks:
    """Points that lie a given factor apart, in answers or in steps, whichever comes first."""

    def __init__(self, method: Method) -> None:
        self._method = method
        self._answers, self._steps = 16.0, 256.0

    def reached(self) -> bool:
        method = self._method
        return method.steps >= self._steps or len(method.known.answered) >= self._answers

    def move(self, factor: float) -> None:
        self._answers = max(len(self._method.known.answered) * factor, self._answers)
        self._steps = max(self._method.steps * factor, self._steps)


class Stops:
    """The stops of a live run. None of them applies before `floor`, where an earlier leg ended."""

    def __init__(self, method: Method, floor: Checkpoint | None) -> None:
        self._method, self._floor, self._precision = method, floor, method.settings.precision
        self._marks = Marks(method)
        self._at_exhaustion = method.ends_at_exhaustion

    def reason(self, ticks: int) -> str | None:
        method = self._method
        if method.known.exhausted and self._at_exhaustion and self._past_floor():
            return "exhausted"
        if self._precision and self._marks.reached():
            shortfall = method.shortfall(method.size()[method.target], self._precision)
            growth = min(shortfall, 1e6) ** (0.25 / method.convergence)
            self._marks.move(min(max(growth, _CLOSEST), _FARTHEST))
            if shortfall <= 1 and self._past_floor():
                return "epsilon"
        return None

    def _past_floor(self) -> bool:
        return self._floor is None or has_passed(self._method, self._floor)


class ReplayStops:
    """A replay stops where the logged run did."""

    def __init__(self, method: Method, end: Checkpoint, reason: str) -> None:
        self._method, self._end, self._reason = method, end, reason

    def reason(self, ticks: int) -> str | None:
        there = ticks >= self._end.ticks and has_passed(self._method, self._end)
        return self._reason if there else None


def has_passed(method: Method, point: Checkpoint) -> bool:
    return method.steps >= point.steps and len(method.known.answered) >= point.answered


def reason_at_end(method: Method) -> str:
    """Why a method's own generator ended."""
    settings = method.settings
    if settings.tours and method.counts().get("tours") == settings.tours:
        return "tours"
    if method.steps < method.step_limit:
        return "exhausted"
    return "steps" if settings.steps else "step_cap"

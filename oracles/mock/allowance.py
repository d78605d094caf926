"""The mock's rate limit, kept in fixed windows as the services keep theirs."""

import time
from dataclasses import dataclass


@dataclass
class Window:
    limit: int
    seconds: float
    used: int = 0
    ends: float = 0.0
    """In epoch seconds."""

    @property
    def remaining(self) -> int:
        return self.limit - self.used

    @property
    def wait(self) -> float:
        return max(0.0, self.ends - time.time())


class Allowance:
    """A window opens with the first request after the last one ended, or on the clock."""

    def __init__(self, rates: tuple[tuple[int, float], ...], on_the_clock: bool) -> None:
        self._windows = [Window(*rate) for rate in rates]
        self._on_the_clock = on_the_clock

    def admit(self) -> tuple[bool, Window | None]:
        """Count a request. Returns whether it is allowed, and a copy of the tightest window."""
        if not self._windows:
            return True, None
        now = time.time()
        for window in self._windows:
            if now >= window.ends:
                opens = now - now % window.seconds if self._on_the_clock else now
                window.used, window.ends = 0, opens + window.seconds
        allowed = all(window.remaining for window in self._windows)
        for window in self._windows:
            window.used += allowed
        tightest = min(self._windows, key=lambda window: (window.remaining, -window.ends))
        return allowed, Window(**vars(tightest))

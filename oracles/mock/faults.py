"""Which requests go wrong."""

import random
from collections import Counter, deque

from oracles.errors import InputError
from oracles.mock.options import FAULTS, MockOptions


class Faults:
    """A draw depends on the seed, the URL and how often that was asked for, never on timing."""

    def __init__(self, options: MockOptions) -> None:
        self._share = options.faults
        self._kinds = options.kinds
        self._seed = options.seed
        self._asked: Counter[str] = Counter()
        self._script: deque[str | None] = deque()

    def script(self, kinds: tuple[str | None, ...]) -> None:
        if not set(kinds) <= {None, *FAULTS}:
            raise InputError(f"a fault is None or one of {', '.join(FAULTS)}")
        self._script.extend(kinds)

    def draw(self, target: str) -> str | None:
        if self._script:
            return self._script.popleft()
        if not self._share:
            return None
        self._asked[target] += 1
        dice = random.Random(f"{self._seed} {self._asked[target]} {target}")
        return dice.choice(self._kinds) if dice.random() < self._share else None

"""What a user can ask of a run. Each field is a keyword argument and a command-line option."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from inspect import iscoroutinefunction, signature
from typing import Any, NamedTuple

from crawler.measures import FUNCTIONS, Measures
from crawler.options import listed, option, parameters, store_distinct, store_whole
from oracles.errors import InputError
from oracles.protocol import NodeId

DEFAULT_BUDGET = 10_000
DEFAULT_EPSILON = "5%"
MAX_WALKERS = 1024
STOPS = ("budget", "steps", "tours", "epsilon")
SPENDING = ("max_requests", "max_credits")


class Precision(NamedTuple):
    """A wanted error: a count, or a share of the true value if `relative`."""

    amount: float
    relative: bool

    @classmethod
    def parse(cls, epsilon: float | str) -> "Precision":
        """Read `5` or `"2%"`."""
        text = str(epsilon).strip()
        relative = text.endswith("%")
        try:
            amount = float(text.removesuffix("%"))
        except ValueError:
            amount = math.nan
        if not 0 < amount < (100 if relative else math.inf):
            raise InputError(
                f"epsilon must be a count above 0, like 5, or a share, like 2%, not {epsilon!r}"
            )
        return cls(amount / 100 if relative else amount, relative)

    def around(self, value: float) -> float:
        """The error allowed when the truth is `value`."""
        return self.amount * value if self.relative else self.amount

    def __str__(self) -> str:
        return f"±{self.amount * 100:g}%" if self.relative else f"±{self.amount:g}"


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The settings for when to stop or give up. None changes the steps already made, so `resume`
    may alter them.
    """

    budget: int | None = option("Ask for at most this many lists in all.", "QUERIES")
    steps: int | None = option("Make at most this many steps in all.", "N")
    tours: int | None = option("Stop after this many tours (tours, dtrw, ctrw).", "N")
    epsilon: float | str | None = option(
        "Stop once the count of nodes (edges for dtrw) is known this closely.",
        "5|2%",
        cli=str | None,
    )
    epsilon_on: str | None = option(
        "Apply epsilon to this estimate instead, such as 'share(lang=de)'.", "QUANTITY"
    )
    max_requests: int | None = option("Send at most this many pages and retries in all.", "N")
    max_credits: float | None = option(
        "Spend at most this much in the service's own unit, such as credits or points.", "N"
    )
    patience: float | None = option("Give up on an outage after this long [300].", "SECONDS")
    leave_out: Sequence[NodeId] = option(
        "Take this node as private if it is not yet read, as when it always fails.",
        "ID",
        (),
        list[str] | None,
    )

    def __post_init__(self) -> None:
        store_distinct(self, "leave_out")
        for name in ("budget", "steps", "tours", "max_requests"):
            store_whole(self, name, 1)
        if self.epsilon is not None:
            Precision.parse(self.epsilon)
        if self.max_credits is not None and not 0 < self.max_credits < math.inf:
            raise InputError(f"max_credits must be above 0, not {self.max_credits}")
        if self.patience is not None and not self.patience >= 0:
            raise InputError(f"patience must be 0 seconds or more, not {self.patience}")

    @property
    def has_stop(self) -> bool:
        return any(getattr(self, name) is not None for name in (*STOPS, *SPENDING))

    @property
    def precision(self) -> Precision | None:
        """The ε in force: the user's, or the default where no stop was given."""
        epsilon = self.epsilon if self.has_stop else DEFAULT_EPSILON
        return None if epsilon is None else Precision.parse(epsilon)

    @property
    def query_limit(self) -> float:
        """The budget in force: the user's, or the default where no stop was given."""
        return (self.budget or math.inf) if self.has_stop else DEFAULT_BUDGET


@dataclass(frozen=True, kw_only=True)
class Settings(Measures, Limits):
    """Everything that, with the neighbour lists, decides a run."""

    start: Sequence[NodeId] = option(
        "A node to start from. Several form a SuperNode.", "ID", (), list[str] | None
    )
    method: str = option(
        "auto, rim-tours, tours, dtrw, ctrw, rw, nbrw, mh, node-collisions, neighbour-collisions"
        " or induced-edges; or a walk of your own, as file.py:function.",
        "NAME",
        "auto",
    )
    function: Callable[..., Any] | None = None
    """A user's own walk, which is given as the `method`. That then holds its name."""
    params: Mapping[str, Any] = option(
        "A parameter for a walk of your own.", "NAME=VALUE", (), list[str] | None, flag="--param"
    )
    seed: int | None = option("Makes the run repeatable. Drawn and logged if not given.", "S")
    confidence: float = option("The level of every interval.", "LEVEL", 0.95)
    walkers: int = option("Keep up to this many queries in flight.", "N", 1)
    links: str | None = option("Which network of a directed source to estimate.", "both|mutual")
    max_degree: int | None = option("Leave out nodes that list more than this many.", "N")
    supernode: int | None = option("Find a SuperNode of this many nodes for the tours.", "K")
    supernode_strategy: str = option("How to find it.", "hubs|greedy", "hubs")

    def __post_init__(self) -> None:
        Limits.__post_init__(self)
        Measures.__post_init__(self)
        if self.epsilon_on is not None:
            if self.precision is None:
                raise InputError("`epsilon_on` needs an `epsilon`")
            self.include(str(self.epsilon_on))
        object.__setattr__(self, "start", tuple(listed(self.start)))
        self._store_walk()
        store_whole(self, "seed", 0, 2**64 - 1)
        store_whole(self, "walkers", 1, MAX_WALKERS)
        store_whole(self, "max_degree", 1)
        store_whole(self, "supernode", 1)
        if not 0 < self.confidence < 1:
            raise InputError(f"confidence must lie between 0 and 1, not {self.confidence}")
        if self.links not in (None, "both", "mutual"):
            raise InputError(f"links must be both or mutual, not {self.links!r}")
        if self.supernode_strategy not in ("hubs", "greedy"):
            raise InputError(
                f"supernode_strategy must be hubs or greedy, not {self.supernode_strategy!r}"
            )

    def _store_walk(self) -> None:
        method: Any = self.method
        if not isinstance(method, str):
            if not (iscoroutinefunction(method) or iscoroutinefunction(type(method).__call__)):
                raise InputError(f"method must be a name or an async function, not {method!r}")
            named = getattr(method, "func", method)
            object.__setattr__(self, "function", method)
            object.__setattr__(self, "method", getattr(named, "__name__", type(named).__name__))
        object.__setattr__(self, "params", parameters(self.params))
        if self.function:
            try:
                signature(self.function).bind(None, **self.params)
            except TypeError as error:
                raise InputError(
                    f"{self.method} cannot take a walker and `params`: {error}"
                ) from None

    def stored(self) -> dict[str, Any]:
        """The settings that a log can hold: all but the user's functions."""
        return {
            name: value
            for name, value in vars(self).items()
            if name not in (*FUNCTIONS, "function")
        }

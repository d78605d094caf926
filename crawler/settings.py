"""What a user can ask of a run. Each field is a keyword argument and a command-line option."""

import dataclasses
import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from oracles.errors import InputError
from oracles.protocol import NodeId

DEFAULT_BUDGET = 10_000
DEFAULT_EPSILON = "5%"
MAX_WALKERS = 1024
STOPS = ("budget", "steps", "tours", "epsilon")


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


def _option(text: str, metavar: str | None = None, default: Any = None, cli: Any = None) -> Any:
    return field(default=default, metadata={"help": text, "metavar": metavar, "cli": cli})


def _whole(owner: object, name: str, least: int, most: int = 2**62) -> None:
    """Check a count, and store it as an int, since 1e6 is a natural way to type one."""
    value = getattr(owner, name)
    if value is None:
        return
    try:
        number = (
            int(value) if isinstance(value, float) and value % 1 == 0 else operator.index(value)
        )
    except TypeError:
        raise InputError(f"{name} must be a whole number, not {value!r}") from None
    if not least <= number <= most:
        bound = f"at least {least}" if number < least else f"at most {most:,}"
        raise InputError(f"{name} must be {bound}, not {number}")
    object.__setattr__(owner, name, number)


def listed(values: Any) -> list[Any]:
    """None, one value or several, as a list."""
    if values is None:
        return []
    many = isinstance(values, Iterable) and not isinstance(values, str | bytes)
    return list(values) if many else [values]


def _distinct(owner: object, name: str) -> None:
    """Store one name, or several, as a tuple of text without repeats."""
    object.__setattr__(owner, name, tuple(dict.fromkeys(map(str, listed(getattr(owner, name))))))


@dataclass(frozen=True, kw_only=True)
class Limits:
    """When to stop or give up. None changes the steps already made, so `resume` may alter them."""

    budget: int | None = _option("Ask for at most this many lists in all.", "QUERIES")
    steps: int | None = _option("Make at most this many steps in all.", "N")
    tours: int | None = _option("Stop after this many tours (tours, dtrw, ctrw).", "N")
    epsilon: float | str | None = _option(
        "Stop once the count of nodes (edges for dtrw) is known this closely.",
        "5|2%",
        cli=str | None,
    )
    max_requests: int | None = _option("Send at most this many pages and retries in all.", "N")
    patience: float | None = _option("Give up on an outage after this long [300].", "SECONDS")
    leave_out: Sequence[NodeId] = _option(
        "Take this node as private if it is not yet read, as when it always fails.",
        "ID",
        (),
        list[str] | None,
    )

    def __post_init__(self) -> None:
        _distinct(self, "leave_out")
        for name in ("budget", "steps", "tours", "max_requests"):
            _whole(self, name, 1)
        if self.epsilon is not None:
            Precision.parse(self.epsilon)
        if self.patience is not None and not self.patience >= 0:
            raise InputError(f"patience must be 0 seconds or more, not {self.patience}")

    @property
    def has_stop(self) -> bool:
        return any(getattr(self, name) is not None for name in (*STOPS, "max_requests"))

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
class Measures:
    """What to estimate besides size and degrees."""

    triangles: bool = _option(
        "Also estimate triangles, transitivity and average clustering.", default=False
    )
    mean: Sequence[str] = _option(
        "Estimate the mean and total of this node attribute.", "ATTRIBUTE", (), list[str] | None
    )
    share: Sequence[str] = _option(
        "Estimate the share of each value of this node attribute.",
        "ATTRIBUTE",
        (),
        list[str] | None,
    )
    node_functions: Mapping[str, Callable[..., float]] = field(default_factory=dict)
    edge_functions: Mapping[str, Callable[..., float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _distinct(self, "mean")
        _distinct(self, "share")
        for name in ("node_functions", "edge_functions"):
            given = getattr(self, name)
            if not isinstance(given, Mapping) or not all(map(callable, given.values())):
                raise InputError(f"{name} must map names to functions")

    @property
    def needs_links(self) -> bool:
        """Whether a measure has to read both ends of sampled links."""
        return self.triangles or bool(self.edge_functions)

    @property
    def needs_sample(self) -> bool:
        """Whether any measure is asked for."""
        return self.needs_links or bool(self.mean or self.share or self.node_functions)


@dataclass(frozen=True, kw_only=True)
class Settings(Measures, Limits):
    """Everything that, with the neighbour lists, decides a run."""

    start: Sequence[NodeId] = _option(
        "A node to start from. Several form a SuperNode.", "ID", (), list[str] | None
    )
    method: str = _option(
        "auto, tours, dtrw, ctrw, rw, nbrw, mh, node-collisions, neighbour-collisions"
        " or induced-edges.",
        "NAME",
        "auto",
    )
    seed: int | None = _option("Makes the run repeatable. Drawn and logged if not given.", "S")
    confidence: float = _option("The level of every interval.", "LEVEL", 0.95)
    walkers: int = _option("Keep up to this many queries in flight.", "N", 1)
    links: str | None = _option("Which network of a directed source to estimate.", "both|mutual")
    max_degree: int | None = _option("Leave out nodes that list more than this many.", "N")
    supernode: int | None = _option("Find a SuperNode of this many nodes for the tours.", "K")
    supernode_strategy: str = _option("How to find it.", "hubs|greedy", "hubs")

    def __post_init__(self) -> None:
        Limits.__post_init__(self)
        Measures.__post_init__(self)
        object.__setattr__(self, "start", tuple(listed(self.start)))
        _whole(self, "seed", 0, 2**64 - 1)
        _whole(self, "walkers", 1, MAX_WALKERS)
        _whole(self, "max_degree", 1)
        _whole(self, "supernode", 1)
        if not 0 < self.confidence < 1:
            raise InputError(f"confidence must lie between 0 and 1, not {self.confidence}")
        if self.links not in (None, "both", "mutual"):
            raise InputError(f"links must be both or mutual, not {self.links!r}")
        if self.supernode_strategy not in ("hubs", "greedy"):
            raise InputError(
                f"supernode_strategy must be hubs or greedy, not {self.supernode_strategy!r}"
            )

    def stored(self) -> dict[str, Any]:
        """The settings that a log can hold: all but the user's functions."""
        return {name: value for name, value in vars(self).items() if "_functions" not in name}


def given(group: Any) -> dict[str, Any]:
    """The fields of `group` that were set, as keyword arguments."""
    blank = type(group)()
    names = (f.name for f in dataclasses.fields(group))
    return {n: getattr(group, n) for n in names if getattr(group, n) != getattr(blank, n)}

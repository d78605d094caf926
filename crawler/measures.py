"""What a user can ask to have estimated, besides size and degrees."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from crawler.options import option, store_distinct
from oracles.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Measures:
    """What to estimate besides size and degrees."""

    triangles: bool = option(
        "Also estimate triangles, transitivity and average clustering.", default=False
    )
    mean: Sequence[str] = option(
        "Estimate the mean and total of this node attribute.", "ATTRIBUTE", (), list[str] | None
    )
    share: Sequence[str] = option(
        "Estimate the share of each value of this node attribute.",
        "ATTRIBUTE",
        (),
        list[str] | None,
    )
    node_functions: Mapping[str, Callable[..., float]] = field(default_factory=dict)
    edge_functions: Mapping[str, Callable[..., float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        store_distinct(self, "mean")
        store_distinct(self, "share")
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

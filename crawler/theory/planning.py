"""How many steps the poster's estimators need from a given start."""

from dataclasses import asdict, dataclass, field
from statistics import NormalDist
from typing import Any

import numpy as np

from crawler.formatting import number, printable, text_table
from crawler.options import listed
from crawler.settings import Precision
from crawler.theory import returns
from crawler.theory.component import Component, Readable
from crawler.theory.laplacian import GroundedLaplacian
from crawler.theory.search import Found, best_supernode
from oracles.errors import InputError
from oracles.files.loading import load_graph
from oracles.protocol import NodeId

CLOCKS: dict[str, returns.Clock] = {"edges": "discrete", "nodes": "continuous"}
"""The walk with which the poster estimates each quantity."""


@dataclass(frozen=True)
class ReturnTime:
    """One walk's returns to the start, and what it takes to estimate `value` within `epsilon`."""

    value: int
    epsilon: float
    stationary: float
    """The share of its time that the walk spends at the start."""
    mean: float
    variance: float
    alpha: float
    """The start's degree times the variance."""
    tours: int
    steps: int


@dataclass(frozen=True, repr=False)
class Plan:
    """The exact costs of the poster's walks from one start.

    `edges` is the discrete walk, `nodes` the continuous one.
    """

    start: list[NodeId]
    degree: int
    confidence: float
    contracted_nodes: int
    contracted_edges: int
    edges: ReturnTime
    nodes: ReturnTime
    nodes_mean_holding: ReturnTime
    """The continuous walk with each holding time replaced by its mean, as `tours` has it."""
    network: Component = field(compare=False)
    search: Found | None = None

    def stationary_law(self, quantity: str = "edges") -> dict[NodeId, float]:
        """The law of the walk for `quantity` on the network as it is, with nothing contracted."""
        weights = returns.loads(self.network.degrees, _clock(quantity))
        return dict(zip(self.network.names(), (weights / weights.sum()).tolist(), strict=True))

    def to_dict(self) -> dict[str, Any]:
        """The plan as JSON data."""
        plain = {
            name: asdict(value) if isinstance(value, ReturnTime) else value
            for name, value in vars(self).items()
            if name not in ("network", "search")
        }
        if self.search:
            plain["search"] = {k: v for k, v in self.search._asdict().items() if k != "members"}
        return plain

    def __repr__(self) -> str:
        walks = {
            "edges (dtrw)": self.edges,
            "nodes (ctrw)": self.nodes,
            "nodes (tours)": self.nodes_mean_holding,
        }
        labels = {
            "value": "true value",
            "stationary": "stationary share of the start",
            "mean": "mean return time",
            "variance": "its variance σ²",
            "alpha": "α = degree × σ²",
            "epsilon": f"ε, with {100 * self.confidence:g}% confidence",
            "tours": "tours needed",
            "steps": "steps needed",
        }
        rows = [
            {"": label} | {title: number(getattr(walk, name), 5) for title, walk in walks.items()}
            for name, label in labels.items()
        ]
        lines = [f"From {' + '.join(map(str, self.start))}, of degree {self.degree:,}."]
        if len(self.start) > 1:
            sizes = f"{self.contracted_nodes:,} nodes and {self.contracted_edges:,} edges"
            lines.append(f"Contracting this SuperNode leaves {sizes}.")
        if found := self.search:
            tried = f"{found.sets_tried:,} sets"
            among = f"{tried} tried among {found.candidates:,} candidates"
            lines.append(f"It is the best of {f'all {tried}' if found.exhaustive else among}.")
        return "\n".join([*self.network.graph.notes, *map(printable, lines), "", text_table(rows)])


def plan(
    graph: Any,
    start: Any = None,
    *,
    epsilon: float | str = "5%",
    confidence: float = 0.95,
    supernode: int | None = None,
    minimise: str = "edges",
    links: str | None = None,
    **options: Any,
) -> Plan:
    """The exact return times to `start`, and the steps that a precision of ±`epsilon` needs.

    Several starts form a SuperNode; with none, the start is the top hub of the largest
    component. `supernode=K` searches the start's component for the K nodes that need the fewest
    steps for `minimise`. `graph` and `options` are as for `oracles.load_graph`.

    >>> plan("lesmis", "Valjean", epsilon=5).edges.steps
    259630
    """
    precision, clock = Precision.parse(epsilon), _clock(minimise)
    if not 0 < confidence < 1:
        raise InputError(f"confidence must lie between 0 and 1, such as 0.95, not {confidence}")
    start = listed(start)
    network = Readable(load_graph(graph, **options), links=links).around(start)
    found = None if supernode is None else best_supernode(network, supernode, clock)
    members = np.array(found.members if found else network.positions(start) or network.hubs(1))
    degrees = network.degrees
    merged = returns.contract(degrees, members, network.adjacency[members][:, members].sum())
    if not merged.degree:
        raise InputError("no link leaves the starts: they are the whole network")

    laplacian = GroundedLaplacian(network.adjacency, members.tolist())
    loads = {name: returns.loads(degrees, clock) for name, clock in CLOCKS.items()}
    forms = {name: b @ laplacian.solve(b) for name, b in loads.items()}
    sizes = {"edges": degrees.sum() / 2, "nodes": len(degrees)}
    totals = {"edges": 2 * merged.edges, "nodes": merged.nodes}
    z = normal_quantile(confidence)

    def return_time(quantity: str, clock: returns.Clock) -> ReturnTime:
        alpha = float(returns.alpha(degrees, members, merged.degree, forms[quantity], clock))
        width = precision.around(sizes[quantity])
        if width < 1e-9:
            raise InputError(f"epsilon is too small to plan for: {epsilon}")
        tour_steps = 2 * merged.edges / merged.degree
        steps = max(tour_steps, returns.variance_per_step(merged, alpha, clock) * (z / width) ** 2)
        return ReturnTime(
            value=int(sizes[quantity]),
            epsilon=float(width),
            stationary=float((merged.degree if quantity == "edges" else 1) / totals[quantity]),
            mean=float(totals[quantity] / merged.degree),
            variance=float(alpha / merged.degree),
            alpha=alpha,
            tours=round(steps / tour_steps),
            steps=round(steps),
        )

    return Plan(
        start=network.names(members),
        degree=int(merged.degree),
        confidence=confidence,
        contracted_nodes=int(merged.nodes),
        contracted_edges=int(merged.edges),
        edges=return_time("edges", "discrete"),
        nodes=return_time("nodes", "continuous"),
        nodes_mean_holding=return_time("nodes", "mean-holding"),
        network=network,
        search=found,
    )


def normal_quantile(confidence: float) -> float:
    """z to three decimals, as tables and the poster give it: 1.96 at 95%."""
    return round(NormalDist().inv_cdf((1 + confidence) / 2), 3)


def _clock(quantity: str) -> returns.Clock:
    if quantity not in CLOCKS:
        raise InputError(f"choose edges or nodes, not {quantity!r}")
    return CLOCKS[quantity]

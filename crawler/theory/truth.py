"""The exact values of the quantities that crawls estimate."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse

from crawler.options import listed
from crawler.theory.component import Component, Readable, matrix
from oracles.files.loading import load_graph

OF_ATTRIBUTE = re.compile(r"(?P<kind>mean|total|share)\((?P<name>[^=]+)(?:=(?P<label>.*))?\)")


class Truth(Mapping[str, float]):
    """A network's exact values under the names of their estimates, each computed on first use.

    Besides the keys it lists, it has `mean(age)`, `total(age)`, `share(kind=shop)` and
    `total(kind=shop)` for the graph's node attributes. `own` adds quantities, each as a number or
    as a function of the network as a networkx graph.
    """

    def __init__(self, network: Component, own: Mapping[str, Any] | None = None) -> None:
        self.network = network
        degrees = network.degrees
        self._values: dict[str, float] = {}
        self._formulas: dict[str, Callable[[], Any]] = {
            "nodes": lambda: len(degrees),
            "edges": lambda: degrees.sum() / 2,
            "mean_degree": degrees.mean,
            "triangles": lambda: self._triangles.sum() / 3,
            "transitivity": lambda: self._triangles.sum() / max(self._wedges.sum(), 1),
            "clustering": lambda: (self._triangles / np.maximum(self._wedges, 1)).mean(),
        }
        if network.graph.directed:
            self._formulas |= {
                "arcs": lambda: self._arcs.sum(),
                "reciprocity": lambda: self._arcs.minimum(self._arcs.T).sum() / self._arcs.sum(),
            }
        self._formulas |= {name: partial(self._own, given) for name, given in (own or {}).items()}

    def _own(self, given: Any) -> Any:
        return given(self.network.to_networkx()) if callable(given) else given

    def __getitem__(self, name: str) -> float:
        if name not in self._values:
            formula = self._formulas.get(name)
            self._values[name] = float(formula() if formula else self._of_attribute(name))
        return self._values[name]

    def _of_attribute(self, quantity: str) -> Any:
        if not (match := OF_ATTRIBUTE.fullmatch(quantity)):
            raise KeyError(quantity)
        kind, name, label = match.groups()
        whole = self.network.graph.attributes[name]
        column = [whole[index] for index in self.network.indices.tolist()]
        if kind == ("share" if label is None else "mean"):
            raise KeyError(quantity)
        if label is None:
            try:
                values = np.array([value for value in column if value not in (None, "")], float)
            except (TypeError, ValueError):
                raise KeyError(quantity) from None
            values = values[np.isfinite(values)]
        else:
            values = np.array([value is not None and str(value) == label for value in column])
        if not values.any():
            raise KeyError(quantity)
        return values.sum() if kind == "total" else values.mean()

    def __iter__(self) -> Iterator[str]:
        return iter(self._formulas)

    def __len__(self) -> int:
        return len(self._formulas)

    def __repr__(self) -> str:
        return repr(dict(self))

    @cached_property
    def _wedges(self) -> Any:
        neighbours = np.diff(self.network.adjacency.indptr).astype(float)
        return neighbours * (neighbours - 1) / 2

    @cached_property
    def _triangles(self) -> Any:
        """At each node, parallel links counting once."""
        # Pointing links toward the higher degree keeps hubs from filling the products.
        order = np.argsort(self._wedges, kind="stable")
        up = sparse.triu(self.network.adjacency[order][:, order], format="csr").sign()
        from_lowest = (up @ up).multiply(up)
        from_middle = (up.T @ up).multiply(up)
        counts = from_lowest.sum(axis=1) + from_lowest.sum(axis=0) + from_middle.sum(axis=1)
        return counts[np.argsort(order)]

    @cached_property
    def _arcs(self) -> Any:
        inside = self.network.indices
        return matrix(self.network.graph)[inside][:, inside].multiply(self.network.adjacency.sign())


def truth(
    graph: Any,
    start: Any = None,
    *,
    private: Iterable[Any] = (),
    links: str | None = None,
    **options: Any,
) -> Truth:
    """What a crawl from `start` estimates; with no start, the values of the largest component.

    `graph` and `options` are as for `oracles.load_graph`. A directed graph is taken with links
    in either direction, or with `links="mutual"` only with those that are returned.

    >>> truth("lesmis")["edges"]
    254.0
    """
    return Truth(Readable(load_graph(graph, **options), private, links).around(listed(start)))

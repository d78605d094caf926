"""The exact values of the quantities that crawls estimate."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import fields
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse

from crawler.measures import Measures
from crawler.options import listed
from crawler.theory.component import Component, Readable
from crawler.theory.exact_measures import exact_measures, with_quantities
from oracles.errors import InputError
from oracles.files.loading import load_graph


class Truth(Mapping[str, float]):
    """A network's exact values under the names of their estimates, each computed on first use.

    Its keys are the sizes, the counts of triangles and what `measures` would estimate. It also
    answers to any name that spells out its own measure, such as `mean(age)`, `share(kind=shop)`,
    `median(degree)` or `assortativity`. `own` adds quantities, each as a number or as a function
    of the network as a networkx graph.
    """

    def __init__(
        self,
        network: Component,
        measures: Measures | None = None,
        own: Mapping[str, Any] | None = None,
    ) -> None:
        self.network = network
        degrees = network.degrees
        self.measured = exact_measures(network, measures or Measures())
        """The values of the `measures` alone."""
        self._formulas: dict[str, Callable[[], Any]] = {
            "nodes": lambda: len(degrees),
            "edges": lambda: degrees.sum() / 2,
            "mean_degree": degrees.mean,
            "triangles": lambda: self._triangles.sum() / 3,
            "transitivity": lambda: self._triangles.sum() / max(self._wedges.sum(), 1),
            "clustering": lambda: (self._triangles / np.maximum(self._wedges, 1)).mean(),
        }
        if network.graph.directed:
            self._formulas |= {"arcs": lambda: network.arcs.sum(), "reciprocity": self._reciprocity}
        self._formulas |= {name: partial(self._own, given) for name, given in (own or {}).items()}
        self._values = {k: v for k, v in self.measured.items() if k not in self._formulas}
        self._names = list(dict.fromkeys([*self._formulas, *self.measured]))
        self._tried: list[Measures] = []

    def __getitem__(self, name: str) -> float:
        if name in self._formulas and name not in self._values:
            self._values[name] = float(self._formulas[name]())
        if name not in self._values:
            with contextlib.suppress(InputError):
                if (implied := with_quantities(Measures(), [name])) not in self._tried:
                    self._tried.append(implied)
                    self._values = exact_measures(self.network, implied) | self._values
        return self._values[name]

    def _own(self, given: Any) -> Any:
        return given(self.network.to_networkx()) if callable(given) else given

    def _reciprocity(self) -> Any:
        arcs = self.network.arcs
        return arcs.minimum(arcs.T).sum() / arcs.sum()

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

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


def truth(
    graph: Any,
    start: Any = None,
    *,
    private: Iterable[Any] = (),
    links: str | None = None,
    **options: Any,
) -> Truth:
    """What a crawl from `start` estimates; with no start, the values of the largest component.

    `graph` is as for `oracles.load_graph`. `options` are that function's, and any measures that
    `estimate` takes. A directed graph is taken with links in either direction, or with
    `links="mutual"` only with those that are returned.

    >>> truth("lesmis")["edges"]
    254.0
    """
    measures = take_measures(options)
    readable = Readable(load_graph(graph, **options), private, links)
    return Truth(readable.around(listed(start)), measures)


def take_measures(options: dict[str, Any]) -> Measures:
    """Remove the measures from some keyword arguments."""
    return Measures(**{f.name: options.pop(f.name) for f in fields(Measures) if f.name in options})

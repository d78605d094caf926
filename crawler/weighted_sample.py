"""A run's weighted sample of nodes, with replicate weights that give any statistic its error."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from crawler.estimates import Estimate
from crawler.spreadsheet import as_dataframe
from oracles.errors import InputError
from oracles.protocol import Attributes, NodeId

if TYPE_CHECKING:
    import pandas

Weights = NDArray[np.float64]
Statistic = Callable[["pandas.DataFrame", Weights], float]

_FOR_FEW_BLOCKS = 1.1
"""Student's t over the normal quantile at 14 degrees of freedom, which is about what 30 uneven
blocks are worth. Other programs take the normal quantile, or t with a degree for each replicate."""
_MOST_CHANGE = 0.9
"""The share that `estimate` may take off a weight, for all but one weight in a hundred."""
_LEAST_NODES = 30


@dataclass(frozen=True, eq=False)
class WeightedSample:
    """A weighted sample, as columns with an entry for each sampled node. `weights` sum to the
    estimate of nodes.
    """

    nodes: Sequence[NodeId] = field(repr=False)
    weights: Sequence[float] = field(repr=False)
    degrees: Sequence[int] = field(repr=False)
    attributes: Sequence[Attributes] = field(repr=False)
    jackknife: Weights = field(repr=False)
    """The weights again without each block of the walk, a row for each. A census has no rows."""
    stretch: float
    """How many times wider than `jackknife` says the method makes its intervals."""
    size: Estimate
    confidence: float

    @cached_property
    def replicates(self) -> Weights:
        """K rows of weights, none negative. A statistic's variance is (K − 1)/K · Σ (θₖ − θ)²."""
        count = len(self._half_samples)
        return self._perturbed(self.stretch * _FOR_FEW_BLOCKS / math.sqrt(count - 1))

    def columns(self) -> dict[str, Sequence[Any]]:
        """`node`, `degree` and the attributes. One whose name is taken gets `attribute_` first."""
        columns: dict[str, Sequence[Any]] = {"node": self.nodes, "degree": self.degrees}
        for name in dict.fromkeys(name for record in self.attributes for name in record):
            taken = name in columns or name == "weight" or name.startswith("replicate_")
            columns["attribute_" * taken + name] = [record.get(name) for record in self.attributes]
        return columns

    def weight_columns(self) -> dict[str, Weights]:
        replicates = {f"replicate_{k}": row for k, row in enumerate(self.replicates, 1)}
        return {"weight": np.array(self.weights), **replicates}

    def to_dataframe(self) -> "pandas.DataFrame":
        """`columns`, `weight`, and `replicate_1` to `replicate_K`."""
        return as_dataframe({**self.columns(), **self.weight_columns()})

    def estimate(self, statistic: Statistic) -> Estimate:
        """Any function of a DataFrame of `columns` and an array of weights, with its interval.

        The function is called about 35 times. The weights change by far more than in
        `replicates`, so that a statistic that moves in jumps, as a median does, moves too.
        """
        from scipy.special import stdtrit

        frame, weights = as_dataframe(self.columns()), np.array(self.weights)

        def at(row: Weights) -> float:
            found = statistic(frame.copy(deep=False), row.copy())
            try:
                return float(found)
            except (TypeError, ValueError):
                raise InputError(f"a statistic must be one number, not {found!r}") from None

        value = at(weights)
        if not len(self.jackknife):
            return Estimate.exact(value)
        deepest = float(np.quantile(-self._half_samples / weights.clip(min=1e-9), 0.99))
        scale = _MOST_CHANGE / max(deepest, _MOST_CHANGE)
        changes = np.array([at(row) - value for row in self._perturbed(scale)])
        changes *= self.stretch / scale
        if len(weights) < _LEAST_NODES or not np.isfinite(changes).all():
            return Estimate(value, -math.inf, math.inf)
        error = _FOR_FEW_BLOCKS * math.sqrt((changes**2).mean())
        reach = error * float(stdtrit(len(self.jackknife) - 1, (1 + self.confidence) / 2))
        outer = np.quantile(changes, [(1 - self.confidence) / 2, (1 + self.confidence) / 2])
        ends = [value - reach, value + reach, *(value + outer).tolist()]
        # A total grows with the weights, and is then no surer than the count of nodes.
        growth = at(2 * weights) - value
        if abs(growth) > abs(value) / 4:
            ends += [
                value + growth * (n / self.size.value - 1) for n in (self.size.low, self.size.high)
            ]
        return Estimate(value, min(ends), max(ends), error)

    __call__ = estimate

    @cached_property
    def _half_samples(self) -> Weights:
        """Changes to the weights, each of which moves a statistic by about one standard error.

        Each adds up the changes that leaving out the blocks makes, with signs from a Hadamard
        matrix, as in balanced repeated replication (McCarthy, 1969; Fay, 1989). For a total, their
        mean square is the jackknife's variance.
        """
        from scipy.linalg import hadamard

        blocks = len(self.jackknife)
        if not blocks:
            return np.zeros((2, len(self.weights)))
        signs = hadamard(2 ** blocks.bit_length())[:, 1 : blocks + 1]
        changes: Weights = signs @ (self.jackknife - self.jackknife.mean(axis=0))
        return changes * math.sqrt((blocks - 1) / blocks)

    def _perturbed(self, scale: float) -> Weights:
        weights: Weights = np.maximum(self.weights + scale * self._half_samples, 0)
        return weights

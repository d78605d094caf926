"""The exact mean and variance of the time a walk takes to come back to a node or a SuperNode.

Let a visit to v last μ(v) on average, put b = d·μ, and let L be the Laplacian grounded on the
start S. The mean time to reach S is L⁻¹b. A tour visits v d(v)/d(S) times on average, so summing
the first-step equation for the second moment over a tour's visits leaves one quadratic form:

    α = d(S)·σ² = 2·bᵀL⁻¹b − (Σb)²/d(S) − Σ b·μ + Σ d·Var(holding time)

The first three terms run over the nodes outside S, and the last over S too, as one node.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from crawler.theory.laplacian import Floats

Clock = Literal["discrete", "continuous", "mean-holding"]
"""A visit lasts 1, an exponential time of rate d, or that time's mean 1/d."""


@dataclass(frozen=True)
class Contraction:
    """The network with a set of nodes merged into one. Fields may be arrays, one entry a set."""

    degree: Any
    """Links that leave the set."""

    nodes: Any
    edges: Any
    """The size of the contracted network: links inside the set are dropped."""


def contract(degrees: Floats, members: Any, inner_ends: Any) -> Contraction:
    """Merge `members` (along its last axis), whose links to each other have `inner_ends` ends."""
    return Contraction(
        degree=degrees[members].sum(axis=-1) - inner_ends,
        nodes=len(degrees) - members.shape[-1] + 1,
        edges=(degrees.sum() - inner_ends) / 2,
    )


def loads(degrees: Floats, clock: Clock) -> Floats:
    """b: each node's degree times its mean holding time."""
    return degrees if clock == "discrete" else np.ones_like(degrees)


def alpha(degrees: Floats, members: Any, degree: Any, form: Any, clock: Clock) -> Any:
    """α of a set with `degree` links out, given `form` = bᵀL⁻¹b."""

    def outside(values: Floats) -> Any:
        return values.sum() - values[members].sum(axis=-1)

    b = loads(degrees, clock)
    holding = 1 / degree if clock == "continuous" else -outside(b * b / degrees)
    value = 2 * form - outside(b) ** 2 / degree + holding
    return np.where(value > 1e-12 * form, value, 0.0)  # what is left of an exact cancellation


def variance_per_step(contraction: Contraction, alpha: Any, clock: Clock) -> Any:
    """The variance of the estimate (edges if discrete, else nodes) times the steps taken."""
    return contraction.edges * alpha * (0.5 if clock == "discrete" else 2)

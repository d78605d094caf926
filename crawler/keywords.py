"""The keyword arguments of the library's functions, as editors and type checkers see them.

The settings' own dataclasses say what each one means, and the tests keep the two in step.
"""

import difflib
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict, TypeVar, get_args, get_type_hints

from crawler.driver.job import ProgressCallback
from crawler.log.database import Location
from oracles.errors import InputError
from oracles.protocol import NodeId

Function = TypeVar("Function", bound=Callable[..., Any])
_Names = str | Sequence[str]
_Functions = Mapping[str, Callable[..., Any]]


class MeasureKeywords(TypedDict, total=False):
    """The fields of `crawler.measures.Measures`."""

    triangles: bool
    mean: _Names
    share: _Names
    median: _Names
    quantile: _Names
    where: _Names
    by: str | None
    assortativity: bool
    mixing: _Names
    top: int | None
    node_functions: _Functions
    edge_functions: _Functions
    statistics: _Functions


class ReplayKeywords(MeasureKeywords, total=False):
    """What a replay may change."""

    method: str | None
    confidence: float | None
    progress: ProgressCallback | bool | None


class ResumeKeywords(MeasureKeywords, total=False):
    """What a resumed run may change: measures, `Limits` and `ApiOptions`."""

    budget: int | None
    steps: int | None
    tours: int | None
    epsilon: float | str | None
    epsilon_on: str | None
    max_requests: int | None
    max_credits: float | None
    patience: float | None
    leave_out: NodeId | Sequence[NodeId]
    base_url: str | None
    contact: str | None
    rate: str | None
    token_env: _Names | None
    token_url: str | None
    timeout: float
    max_reply_mb: float
    method: str | Callable[..., Any]
    progress: ProgressCallback | bool | None


class EstimateKeywords(ResumeKeywords, total=False):
    """All that, the rest of `Settings`, the log, and `SourceOptions`."""

    params: Mapping[str, Any]
    seed: int | None
    confidence: float
    walkers: int
    links: Literal["both", "mutual"] | None
    max_degree: int | None
    supernode: int | None
    supernode_strategy: Literal["hubs", "greedy"]
    db: Location | None
    reuse: int | str | Sequence[int | str] | None
    offline: bool
    directed: bool | None
    multigraph: bool | None
    attributes: Any
    columns: Any
    two_sided: bool | None
    header_row: bool | None
    skip_rows: int | None
    delimiter: str | None
    encoding: str | None
    file_format: str | None
    table: str | None
    out_only: bool


class UnknownKeyword(InputError, TypeError):
    """A keyword argument that the function does not take."""


def require_keywords(given: Iterable[str], keywords: type) -> None:
    allowed = keywords.__annotations__
    for name in given:
        if name not in allowed:
            if name in EstimateKeywords.__annotations__:
                raise UnknownKeyword(f"`{name}` cannot be changed for a logged run")
            close = difflib.get_close_matches(name, [*allowed, "start", "source"], 1)
            hint = f": did you mean {close[0]}?" if close else ""
            raise UnknownKeyword(f"there is no setting called {name}{hint}")


def with_keywords(function: Function) -> Function:
    """Spell out `**options: Unpack[...]` in the signature, for `help` and a notebook's hints."""
    signature = inspect.signature(function)
    *named, rest = signature.parameters.values()
    named += [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=..., annotation=kind)
        for name, kind in get_type_hints(get_args(rest.annotation)[0]).items()
    ]
    function.__signature__ = signature.replace(parameters=named)  # type: ignore[attr-defined]
    return function

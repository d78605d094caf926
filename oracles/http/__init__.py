"""Neighbour lists from an HTTP API, described by a profile or by a bare URL."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lazy_loader import attach

from oracles.errors import InputError

if TYPE_CHECKING:
    from oracles.http.oracle import HttpOracle

__all__ = ["PROFILES", "ApiOptions", "HttpOracle", "is_api", "is_url", "open_api"]
__getattr__, *_ = attach(__name__, submod_attrs={"oracle": ["HttpOracle"]})

PROFILES = (
    "bluesky",
    "gitea",
    "github",
    "github-graphql",
    "mastodon",
    "mediawiki",
    "openalex",
    "semantic-scholar",
)


@dataclass(frozen=True)
class ApiOptions:
    """What a user may set on an API, beside its profile."""

    base_url: str | None = field(
        default=None,
        metadata={"help": "The server to which a profile is applied.", "metavar": "URL"},
    )
    contact: str | None = field(
        default=None,
        metadata={"help": "Your e-mail or web address, sent in the User-Agent."},
    )
    rate: str | None = field(
        default=None,
        metadata={
            "help": "The most requests to send, as 10/s, 300/5m or 10/s,5000/h; or none. "
            "Replaces the profile's.",
            "metavar": "N/PERIOD",
        },
    )
    token_env: str | Sequence[str] | None = field(
        default=None,
        metadata={
            "help": "The environment variable that holds the token.",
            "metavar": "NAME",
            "cli": list[str] | None,  # so that a second one is seen, and refused
        },
    )
    token_url: str | None = field(
        default=None,
        metadata={"help": "Where tokens are renewed, in place of the profile's.", "metavar": "URL"},
    )
    timeout: float = field(
        default=30.0,
        metadata={"help": "Seconds allowed for one whole reply.", "metavar": "SECONDS"},
    )
    max_reply_mb: float = field(
        default=64.0,
        metadata={"help": "The largest reply accepted, once decompressed.", "metavar": "MB"},
    )

    def __post_init__(self) -> None:
        for name in ("timeout", "max_reply_mb"):
            if not 0 < getattr(self, name) < math.inf:
                raise InputError(f"`{name}` must be a number above 0")
        if self.contact and not self.contact.isprintable():
            raise InputError("`contact` must be one line of text")
        if not isinstance(self.token_env, str | None):
            if len(set(self.token_env)) > 1:
                raise InputError("give `token_env` once: a crawl uses one token")
            object.__setattr__(self, "token_env", next(iter(self.token_env), None))

    @property
    def token_variable(self) -> str | None:
        return self.token_env if isinstance(self.token_env, str) else None


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def is_api(source: object) -> bool:
    """Whether `source` is a URL, the name of a shipped profile, or a TOML profile."""
    if isinstance(source, str) and (source in PROFILES or is_url(source)):
        return True
    return isinstance(source, str | Path) and str(source).lower().endswith(".toml")


def open_api(source: str | Path, **options: Any) -> "HttpOracle":
    """The oracle for an API. `options` are `directed`, `multigraph` and those of `ApiOptions`."""
    from oracles.http.oracle import HttpOracle

    return HttpOracle(source, **options)

"""Neighbour lists from an HTTP API, described by a profile or by a bare URL."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from oracles.http.options import ApiOptions
from oracles.lazy import lazy_names

if TYPE_CHECKING:
    from oracles.http.oracle import HttpOracle

__all__ = ["PROFILES", "ApiOptions", "HttpOracle", "is_api", "is_url", "open_api"]
__getattr__ = lazy_names(__name__, {"HttpOracle": "oracle"})

PROFILES = ("bluesky", "github", "mastodon", "mediawiki", "openalex")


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

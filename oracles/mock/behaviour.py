"""How the mock API behaves. Each setting is both a keyword argument and a command-line option."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from oracles.errors import InputError
from oracles.http import PROFILES
from oracles.http.rates import parse_rates
from oracles.protocol import NodeId

DIALECTS = ("plain", *PROFILES)
FAULTS = ("error", "reset", "hang", "cut", "empty", "throttle", "blank")

_RANGES = {
    **dict.fromkeys(("private_share", "faults", "counts_high", "counts_nonsense"), (0, 1)),
    **dict.fromkeys(("latency", "hang", "seed"), (0, math.inf)),
    **dict.fromkeys(("page_size", "list_cap", "churn_requests"), (1, math.inf)),
    "token_lifetime": (1, math.inf),
    "churn": (0, 0.5),
    "port": (0, 65535),
}


def _setting(default: Any, text: str, metavar: str | None = None, cli: Any = None) -> Any:
    return field(default=default, metadata={"help": text, "metavar": metavar, "cli": cli})


@dataclass(frozen=True)
class MockOptions:
    """The settings of a mock API."""

    dialect: str = _setting("plain", f"Whose API to imitate: {', '.join(DIALECTS)}.", "NAME")
    profile: str | None = _setting(None, "Imitate the API that this profile describes.", "FILE")
    api: str | None = _setting(
        None,
        "What the plain dialect offers: cursor, lookup, inline, seek or batch, "
        "or several joined as in seek_inline.",
        "KIND",
    )
    page_size: int | None = _setting(
        None, "The most ids on a page. By default this is the service's own limit.", "N"
    )
    order: str | None = _setting(
        None, "The order of every list: newest, oldest, degree, shuffled or id.", "ORDER"
    )
    counts_high: float = _setting(0.0, "Counts run too high by up to this share.", "SHARE")
    counts_nonsense: float = _setting(
        0.0, "The share of nodes whose counts are wrong by up to a hundred times.", "SHARE"
    )
    list_cap: int | None = _setting(None, "Lists end silently after this many ids.", "N")
    churn: float = _setting(0.0, "The share of links that move and of nodes replaced.", "SHARE")
    churn_requests: int = _setting(3000, "The requests over which the churn is spread.", "N")
    rate: str | None = _setting(None, "The allowance, as 10/s or 300/5m.", "N/PERIOD")
    later_page_rate: str | None = _setting(
        None, "Mastodon's further allowance for the pages after a list's first.", "N/PERIOD"
    )
    latency: float = _setting(0.0, "Seconds before each reply.", "SECONDS")
    token: str | None = _setting(
        None, "A token that every request must carry. It is also the secret that buys new ones."
    )
    token_lifetime: int | None = _setting(None, "Seconds until a token expires.", "SECONDS")
    private: Sequence[NodeId] = _setting(
        (), "A node whose lists are refused. May be repeated.", "ID", list[str] | None
    )
    private_share: float = _setting(0.0, "The share of nodes made private, from 0 to 1.", "SHARE")
    faults: float = _setting(0.0, "The share of requests that go wrong, from 0 to 1.", "SHARE")
    fault_kinds: str | Sequence[str] = _setting(
        "error,reset,hang,cut,empty", f"How they go wrong, from {','.join(FAULTS)}.", "KINDS", str
    )
    outage: str | None = _setting(
        None, "The requests, as 100-200 or 100-, during which every list looks empty.", "FROM-TO"
    )
    hang: float = _setting(5.0, "Seconds before a hanging request is dropped.", "SECONDS")
    seed: int = _setting(0, "Fixes everything that the mock draws at random.")
    host: str = _setting("127.0.0.1", "The address to listen on.")
    port: int = _setting(0, "The port to listen on; 0 takes a free one.")

    def __post_init__(self) -> None:
        if self.dialect not in DIALECTS:
            raise InputError(f"no dialect {self.dialect!r}: choose from {', '.join(DIALECTS)}")
        if self.profile and self.dialect != "plain":
            raise InputError("give `dialect` or `profile`, not both")
        if self.api and (self.profile or self.dialect != "plain"):
            raise InputError("`api` applies only to the plain dialect")
        if self.later_page_rate and self.dialect != "mastodon":
            raise InputError("`later_page_rate` applies only to the mastodon dialect")
        if not self.kinds or not set(self.kinds) <= set(FAULTS):
            raise InputError(f"`fault_kinds` takes some of {', '.join(FAULTS)}")
        for name, (low, high) in _RANGES.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                allowed = f"from {low} to {high}" if high < math.inf else f"{low} or more"
                raise InputError(f"`{name}` must be {allowed}, not {value}")
        if self.outage is not None and not self.outage_requests:
            raise InputError(
                f"`outage` is a range of requests, as 100-200 or 100-, not {self.outage!r}"
            )
        parse_rates(self.rate or "none")
        parse_rates(self.later_page_rate or "none")

    @property
    def kinds(self) -> Sequence[str]:
        """The kinds of fault that are drawn."""
        kinds = self.fault_kinds
        return kinds.replace(" ", "").split(",") if isinstance(kinds, str) else kinds

    @property
    def outage_requests(self) -> range:
        """The numbers, from 1, of the requests in the outage."""
        ends = re.fullmatch(r"(\d{1,18})-(\d{0,18})", str(self.outage))
        return range(int(ends[1]), int(ends[2] or 10**18) + 1) if ends else range(0)

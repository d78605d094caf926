"""How the mock API behaves. Each setting is both a keyword argument and a command-line option."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from oracles.errors import InputError
from oracles.http import PROFILES
from oracles.http.rates import parse_rates
from oracles.protocol import NodeId

DIALECTS = ("plain", *PROFILES)
FAULTS = ("error", "reset", "hang", "cut", "empty", "throttle")


def _setting(default: Any, text: str, metavar: str | None = None, cli: Any = None) -> Any:
    return field(default=default, metadata={"help": text, "metavar": metavar, "cli": cli})


@dataclass(frozen=True)
class MockOptions:
    dialect: str = _setting("plain", f"Whose API to imitate: {', '.join(DIALECTS)}.", "NAME")
    page_size: int | None = _setting(
        None, "The most ids on a page. By default the service's own cap; plain has 1000.", "N"
    )
    rate: str | None = _setting(None, "The allowance, as 10/s or 300/5m.", "N/PERIOD")
    latency: float = _setting(0.0, "Seconds before each reply.", "SECONDS")
    token: str | None = _setting(None, "A bearer token that every request must carry.")
    private: Sequence[NodeId] = _setting(
        (), "A node whose lists are refused. May be repeated.", "ID", list[str] | None
    )
    private_share: float = _setting(0.0, "The share of nodes made private, from 0 to 1.", "SHARE")
    faults: float = _setting(0.0, "The share of requests that go wrong, from 0 to 1.", "SHARE")
    fault_kinds: str | Sequence[str] = _setting(
        "error,reset,hang,cut,empty", f"How they go wrong, from {','.join(FAULTS)}.", "KINDS", str
    )
    hang: float = _setting(5.0, "Seconds before a hanging request is dropped.", "SECONDS")
    seed: int = _setting(0, "Fixes the faults, the private nodes and the suggested start.")
    host: str = _setting("127.0.0.1", "The address to listen on.")
    port: int = _setting(0, "The port to listen on; 0 takes a free one.")

    def __post_init__(self) -> None:
        if self.dialect not in DIALECTS:
            raise InputError(f"no dialect {self.dialect!r}: choose from {', '.join(DIALECTS)}")
        if not self.kinds or not set(self.kinds) <= set(FAULTS):
            raise InputError(f"--fault-kinds takes some of {','.join(FAULTS)}")
        if self.page_size is not None and self.page_size < 1:
            raise InputError("--page-size must be at least 1")
        ranges = {"private_share": 1, "faults": 1, "port": 65535}
        for name in (*ranges, "latency", "hang", "seed"):
            if not 0 <= getattr(self, name) <= ranges.get(name, math.inf):
                allowed = f"from 0 to {ranges[name]}" if name in ranges else "0 or more"
                raise InputError(f"--{name.replace('_', '-')} must be {allowed}")
        parse_rates(self.rate or "none")

    @property
    def kinds(self) -> Sequence[str]:
        kinds = self.fault_kinds
        return kinds.replace(" ", "").split(",") if isinstance(kinds, str) else kinds

"""What a user may set on an API, beside its profile."""

import math
from dataclasses import dataclass, field

from oracles.errors import InputError


@dataclass(frozen=True)
class ApiOptions:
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
    token_env: str | None = field(
        default=None,
        metadata={"help": "The environment variable that holds the token.", "metavar": "NAME"},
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
                raise InputError(f"--{name.replace('_', '-')} must be a number above 0")
        if self.contact and not self.contact.isprintable():
            raise InputError("--contact must be one line of text")

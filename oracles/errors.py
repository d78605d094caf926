"""What can go wrong, from an oracle's side.

WalkcensusError          anything that the command line prints as one line
├── InputError           the user's file, setting or start is at fault
└── OracleError          the source cannot be crawled as things stand: the run stops, resumable
    ├── NodeUnavailable  an answer, not a failure: this node is private or deleted
    ├── Throttled        ask again after a wait
    └── RequestFailed    no answer this time: ask again, backing off
        └── BatchTooLarge    ask again about fewer nodes at a time
"""


class WalkcensusError(Exception):
    """An expected failure, whose message names the cause and holds no secret."""


class InputError(WalkcensusError, ValueError):
    """A file, setting or start that cannot be used."""


class OracleError(WalkcensusError):
    """A fault that asking again will not mend, such as a bad token or a changed reply shape."""


class NodeUnavailable(OracleError):
    """The node is private or deleted."""


class Throttled(OracleError):
    """The source wants a pause of `wait` seconds, or of a length it did not give."""

    def __init__(self, message: str = "throttled", wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class RequestFailed(OracleError):
    """A time-out, a reset, a server error or half a reply. `wait` is the least pause asked for."""

    def __init__(self, message: str = "request failed", wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class BatchTooLarge(RequestFailed):
    """A request about several nodes was too heavy for the source."""


def counted(count: int, one: str, many: str | None = None) -> str:
    """A count with its noun, for a message.

    >>> counted(1, "link"), counted(2000, "query", "queries")
    ('1 link', '2,000 queries')
    """
    return f"{count:,} {one if count == 1 else many or one + 's'}"

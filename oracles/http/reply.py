"""One whole HTTP reply."""

from typing import Any, NamedTuple

from multidict import CIMultiDictProxy

NOT_JSON: Any = object()


class Reply(NamedTuple):
    target: str
    """The path and query that were asked for, with secrets masked."""

    status: int
    headers: CIMultiDictProxy[str]
    content: bytes
    body: Any
    """The content as JSON data, or `NOT_JSON`."""

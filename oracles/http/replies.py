"""One HTTP reply, and the rules that tell an answer from throttled, gone, failed and fatal."""

import json
import math
from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

import msgspec
from multidict import CIMultiDictProxy

from oracles.errors import BatchTooLarge, NodeUnavailable, OracleError, RequestFailed, Throttled
from oracles.http.expressions import Expression
from oracles.http.rates import seconds_until
from oracles.protocol import Quota

Meaning = Literal["gone", "end", "throttled", "failed", "too large", "bad token", "fatal"]

NOT_JSON: Any = object()
_REDIRECTS = frozenset({301, 302, 303, 307, 308})
_QUOTED_CHARACTERS = 160
_MASKED_BYTES = 20_000  # of an error's body: far more than is quoted, so that no token is cut
_MOST_DIGITS = 4000  # Python refuses to convert a longer number


class Reply(NamedTuple):
    """A whole reply to the request for `target`, which is a path and query."""

    target: str
    status: int
    headers: CIMultiDictProxy[str]
    content: bytes
    body: Any
    """The content as JSON data, or `NOT_JSON`."""

    next_link: str | None = None
    last_link: str | None = None
    quota: Quota | None = None
    token_number: int = 0
    """How often the token had been renewed when the request was sent."""

    @property
    def redirect(self) -> str | None:
        return self.headers.get("Location") if self.status in _REDIRECTS else None


def parse_json(content: bytes, charset: str | None) -> Any:
    """The content as JSON data, or `NOT_JSON`.

    Servers really send a byte-order mark, `NaN`, half an emoji or a stray byte, so these pass. A
    number that JSON cannot hold becomes None, and broken text is left with lone surrogates.
    """
    try:
        return msgspec.json.decode(content)
    except (ValueError, RecursionError):
        pass
    try:
        text = content.decode(charset or json.detect_encoding(content), "surrogateescape")
        return json.loads(
            text.removeprefix("\ufeff"),
            strict=False,
            parse_constant=lambda _: None,
            parse_float=lambda digits: float(digits) if math.isfinite(float(digits)) else None,
            parse_int=lambda digits: int(digits) if len(digits) < _MOST_DIGITS else digits,
        )
    except RecursionError:
        if content.rstrip().endswith((b"]", b"}")):
            raise OracleError("the reply's JSON is nested too deeply to be read") from None
    except (ValueError, LookupError):
        pass
    return NOT_JSON


class Rule(msgspec.Struct, forbid_unknown_fields=True):
    """What a reply means if it has this status, its body satisfies `when` and holds `contains`."""

    means: Meaning
    status: int | tuple[int, ...] | None = None
    when: Expression | None = None
    contains: str | None = None
    wait: float | None = None
    """Seconds to pause, if the reply does not say."""

    say: str | None = None
    """The cause, for the error message."""

    def __post_init__(self) -> None:
        if self.status is None and self.when is None and self.contains is None:
            raise ValueError("a rule needs status, when or contains")

    def fits(self, reply: Reply) -> bool:
        statuses = (self.status,) if isinstance(self.status, int) else self.status
        return (
            (statuses is None or reply.status in statuses)
            and (self.contains is None or self.contains.lower().encode() in reply.content.lower())
            and (
                self.when is None
                or (reply.body is not NOT_JSON and bool(self.when.find(reply.body)))
            )
        )

    def error(self, reply: Reply, mask: Callable[[str], str], advice: str = "") -> OracleError:
        """The exception for a reply that fits. `advice` says how to mend a refusal."""
        cause = printable(mask(self.say)) if self.say else _quoted(reply, mask)
        wait = seconds_until(reply.headers.get("Retry-After"), reply.headers)
        if wait is None and self.means == "throttled" and reply.quota and not reply.quota.remaining:
            wait = reply.quota.seconds or None
        wait = self.wait if wait is None else wait
        advice = advice and f": {advice}"
        match self.means:
            case "gone" | "end":
                return NodeUnavailable(cause)
            case "throttled":
                return Throttled(cause, wait)
            case "failed":
                return RequestFailed(cause, wait)
            case "too large":
                return BatchTooLarge(cause, wait)
            case "bad token":
                return OracleError(f"access refused ({cause}){advice}")
            case "fatal":
                refusal = cause if self.say else f"the API refused the request ({cause})"
                return OracleError(refusal + advice)


def first_fit(rules: Iterable[Rule], reply: Reply) -> Rule | None:
    return next((rule for rule in rules if rule.fits(reply)), None)


def usual_rule(reply: Reply) -> Rule | None:
    """What HTTP itself says of a reply. None stands for an answer or a redirect."""
    status, spent = reply.status, reply.quota and reply.quota.remaining == 0
    if status == 204:
        return Rule("end", status)
    if 200 <= status < 300 and reply.body is NOT_JSON:
        kind = reply.headers.get("Content-Type", "no type")
        return Rule("failed", status, say=f"the reply is cut off or is not JSON ({kind})")
    if 200 <= status < 300 or reply.redirect is not None:
        return None
    if status in (404, 410):
        return Rule("gone", status)
    if status == 429 or (status == 403 and (spent or "Retry-After" in reply.headers)):
        return Rule("throttled", status)
    if status in (401, 403):
        return Rule("bad token", status)
    return Rule("failed" if status in (408, 425) or status >= 500 else "fatal", status)


def printable(text: str) -> str:
    """The start of a server's text, as one line that is safe on a terminal."""
    return "".join(filter(str.isprintable, " ".join(text.split())))[: 2 * _QUOTED_CHARACTERS]


def _quoted(reply: Reply, mask: Callable[[str], str]) -> str:
    """The status and the start of a JSON body."""
    if reply.body is NOT_JSON:
        return f"HTTP {reply.status}"
    text = mask(reply.content[:_MASKED_BYTES].decode(errors="replace"))
    return f"HTTP {reply.status} {printable(text)[:_QUOTED_CHARACTERS]}"

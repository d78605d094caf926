"""Telling an answer from throttled, gone, failed and fatal."""

from collections.abc import Callable, Iterable
from typing import Literal

import msgspec

from oracles.errors import NodeUnavailable, OracleError, RequestFailed, Throttled
from oracles.http.expressions import Expression
from oracles.http.quota import seconds_until
from oracles.http.reply import NOT_JSON, Reply
from oracles.protocol import Quota

Meaning = Literal["gone", "throttled", "failed", "bad token", "fatal"]

REDIRECTS = frozenset({301, 302, 303, 307, 308})
_QUOTED_CHARACTERS = 160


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


class Judge:
    """Applies a profile's rules, then HTTP's own. `advice` says how to mend a refused token."""

    def __init__(self, mask: Callable[[str], str], advice: str) -> None:
        self._mask = mask
        self._advice = advice

    def check(self, reply: Reply, rules: Iterable[Rule], quota: Quota | None) -> None:
        """Return if the reply is an answer or a redirect, and raise what it means otherwise."""
        for rule in rules:
            if rule.fits(reply):
                raise self._error(rule, reply, quota)
        if 200 <= reply.status < 300:
            if reply.body is NOT_JSON:
                kind = self._mask(reply.headers.get("Content-Type", "no type"))
                raise RequestFailed(f"the reply is cut off or is not JSON ({kind!r})")
        elif reply.status not in REDIRECTS or "Location" not in reply.headers:
            raise self._error(Rule(_usual_meaning(reply, quota), reply.status), reply, quota)

    def _error(self, rule: Rule, reply: Reply, quota: Quota | None) -> OracleError:
        cause = rule.say or self._quote(reply)
        wait = seconds_until(reply.headers.get("Retry-After"), reply.headers)
        match rule.means:
            case "gone":
                return NodeUnavailable(cause)
            case "throttled":
                if wait is None and quota and quota.remaining == 0:
                    wait = quota.seconds or None
                return Throttled(cause, rule.wait if wait is None else wait)
            case "failed":
                return RequestFailed(cause, rule.wait if wait is None else wait)
            case "bad token":
                return OracleError(f"access refused ({cause}): {self._advice}")
            case "fatal":
                return OracleError(rule.say or f"the API refused the request ({cause})")

    def _quote(self, reply: Reply) -> str:
        """The status and the start of a JSON body, as one printable line."""
        if reply.body is NOT_JSON:
            return f"HTTP {reply.status}"
        text = self._mask(msgspec.json.encode(reply.body).decode())[:_QUOTED_CHARACTERS]
        return f"HTTP {reply.status} {''.join(filter(str.isprintable, text))}"


def _usual_meaning(reply: Reply, quota: Quota | None) -> Meaning:
    status = reply.status
    if status in (404, 410):
        return "gone"
    if status == 429:
        return "throttled"
    if status == 403 and ("Retry-After" in reply.headers or (quota and quota.remaining == 0)):
        return "throttled"
    if status in (401, 403):
        return "bad token"
    return "failed" if status in (408, 425) or status >= 500 else "fatal"

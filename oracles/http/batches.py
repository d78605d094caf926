"""One request about several nodes, and its reply taken apart into an entry for each."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
from multidict import CIMultiDict, CIMultiDictProxy

from oracles.errors import BatchTooLarge, NodeUnavailable, OracleError, RequestFailed, Throttled
from oracles.http import graphql_calls
from oracles.http.expressions import KeyPath, with_value, wrong_shape
from oracles.http.list_reader import ListReader, Place
from oracles.http.profile import Batch
from oracles.http.replies import NOT_JSON, Reply, Rule, first_fit, usual_rule
from oracles.http.routes import ManyRoute
from oracles.http.server import ReplyTooLong, ReplyTooSlow, Server
from oracles.http.values import Values
from oracles.protocol import Page

_TIMED_OUT = (408, 502, 504)


class Entry(NamedTuple):
    """One node's part of a reply. The paths of its GraphQL `errors` start from `value`."""

    value: Any
    errors: Sequence[dict[str, Any]] = ()

    def as_reply(self, batch: Reply, path: KeyPath) -> Reply:
        """The reply that the node would have had alone, with the entry at `path`."""
        body = with_value({}, path, self.value)
        if self.errors:
            moved = [error | {"path": [*path[1:], *error["path"]]} for error in self.errors]
            body = with_value(body, ("errors",), moved)
        try:
            content = msgspec.json.encode(body)
        except (UnicodeError, RecursionError):
            content = b""
        headers = CIMultiDictProxy(CIMultiDict[str]())
        return Reply(batch.target, batch.status, headers, content, body, quota=batch.quota)


async def first_pages(
    nodes: Sequence[str], batch: Batch, reader: ListReader, server: Server
) -> list[Page | Exception | None]:
    """For each node, its first page, None if it is unavailable, or why it must be asked alone."""
    reply, entries = await ask_about(nodes, batch, reader.rules, server, reader.values)
    if entries is not None:
        pairs = zip(nodes, entries, strict=True)
        return [_from_entry(reader, batch, node, entry, reply) for node, entry in pairs]
    if len(nodes) > 1:
        raise BatchTooLarge("one node that is unavailable has spoilt the batch")
    return [ask_alone()]


def ask_alone() -> RequestFailed:
    return RequestFailed("the batch had no whole answer for this node")


def _from_entry(
    reader: ListReader, batch: Batch, name: str, entry: Entry | None, reply: Reply
) -> Page | Exception | None:
    if entry is None:
        return None if batch.missing == "gone" else ask_alone()
    if entry.value is None and not entry.errors:
        return None
    path = reader.listing.subject.path or ()
    if entry.errors and (batch.items or reader.listing.graphql is None):
        return ask_alone()
    if batch.items:
        path, reader = (), reader.for_entries(batch)
    elif reader.listing.graphql is not None and (batch.aliased or not path):
        path = ("data", graphql_calls.top_fields(reader.listing.graphql)[0])
    try:
        if batch.whole and (entry.errors or not batch.whole.find(entry.value)):
            return ask_alone()
        call = reader.call(name, Place())
        page = reader.read(name, Place(), call, entry.as_reply(reply, path))
    except NodeUnavailable:
        return None
    except Throttled:
        raise
    except OracleError as error:  # alone, the node will be answered or will stop the run
        return RequestFailed(str(error))
    if batch.whole:
        return page._replace(cursor=None)
    cut = not batch.aliased and page.cursor is None and len(page.ids) < (page.total or 0)
    return ask_alone() if cut else page


async def ask_about(
    nodes: Sequence[str], route: ManyRoute, rules: tuple[Rule, ...], server: Server, values: Values
) -> tuple[Reply, list[Entry | None] | None]:
    """The reply, and each node's entry or None. There are no entries if the reply says "gone".

    Raises `BatchTooLarge` for a failure that a smaller request might escape.
    """
    try:
        reply = await server.send(route.call_for(nodes))
    except (ReplyTooSlow, ReplyTooLong) as error:
        raise (BatchTooLarge(str(error)) if len(nodes) > 1 else error) from None
    rule = _rule_for_all(reply, route, rules)
    if rule is None:
        server.accept()
        return reply, _entries(reply, nodes, route, values)
    if rule.means in ("gone", "end"):
        return reply, None
    # A limit on a query's cost is told in many ways. A real fault will show again in a small one.
    heavy = rule.means == "fatal" or (rule.means == "failed" and reply.status in (200, *_TIMED_OUT))
    if len(nodes) > 1 and heavy and (reply.status != 200 or reply.body is not NOT_JSON):
        rule = msgspec.structs.replace(rule, means="too large")
    raise server.error(rule, reply)


def _rule_for_all(reply: Reply, route: ManyRoute, rules: tuple[Rule, ...]) -> Rule | None:
    """What the reply means for all its nodes. Whatever concerns one is left for its entry."""
    if reply.redirect is not None:
        return Rule("gone", reply.status)
    whole, shared = reply, []
    if reply.status < 300 or (route.graphql is not None and graphql_calls.was_run(reply)):
        if route.graphql is not None and (errors := graphql_calls.errors_in(reply.body)):
            shared = [error for error in errors if not graphql_calls.path_of(error)]
            whole = reply._replace(body=reply.body | {"errors": shared or None})
        rules = tuple(rule for rule in rules if shared or rule.means not in ("gone", "end"))
    rule = first_fit(rules, whole)
    if route.graphql is None:
        return rule or usual_rule(reply)
    rule = rule or graphql_calls.rule_for_call(reply) or graphql_calls.rule_for_status(reply)
    found = reply.body if rule or not route.entries else route.entries.find(reply.body)
    if not rule and graphql_calls.errors_in(reply.body) and not (found and reply.body.get("data")):
        return Rule("gone", reply.status)  # one node's null has spread over all the entries
    return rule


def _entries(
    reply: Reply, nodes: Sequence[str], route: ManyRoute, values: Values
) -> list[Entry | None]:
    found = reply.body.get("data") if route.aliased and type(reply.body) is dict else None
    prefix: KeyPath | None = ()
    if route.entries and not route.aliased:
        found, prefix = route.entries.find(reply.body), route.entries.path
    if not isinstance(found, dict | list):
        raise wrong_shape(f"'{route.entries.text if route.entries else 'data'}' is not a list")
    held: dict[Any, Any] = found if isinstance(found, dict) else dict(enumerate(found))
    if route.aliased:
        places: list[Any] = [f"n{number}" for number in range(len(nodes))]
    elif route.key or isinstance(found, dict):
        keys = {at: route.key.find(entry) if route.key else at for at, entry in held.items()}
        keys = {at: key for at, key in keys.items() if key is not None}
        names = values.ids([*keys.values()], "an entry's 'key'")
        by_name = dict(zip(map(str, names), keys, strict=True))
        places = [by_name.get(str(name)) for name in values.ids([*nodes], "an id")]
    elif len(found) == len(nodes):
        places = [*range(len(nodes))]
    else:
        raise OracleError(
            f"the reply has {len(found)} entries for {len(nodes)} nodes: give 'key', the id"
            " within an entry, so that they can be matched"
        )
    errors = graphql_calls.errors_in(reply.body) if route.graphql is not None else []
    # An error that cannot be traced to its entry must not leave a node looking deleted.
    unmatched = Entry(None, [{"path": ()}]) if errors else None
    if errors and prefix is None:
        return [unmatched] * len(nodes)
    start = (prefix or ())[1:]
    return [
        Entry(held[at], _errors_under(errors, (*start, at))) if at in held else unmatched
        for at in places
    ]


def _errors_under(errors: list[dict[str, Any]], start: tuple[Any, ...]) -> list[dict[str, Any]]:
    paths = map(graphql_calls.path_of, errors)
    return [
        error | {"path": path[len(start) :]}
        for error, path in zip(errors, paths, strict=True)
        if path[: len(start)] == start
    ]

"""Profile keys that a real reply suggests. They are shown to the user, and never acted on."""

import json
import re
from collections.abc import Iterator
from typing import Any

from oracles.http.expressions import KeyPath, value_at
from oracles.http.profile import ListRoute
from oracles.http.replies import Reply

_DEEPEST = 6
_ID = re.compile(r"id|did|uid|uuid|\w+_id|\w+Id|login|username|name")
_TOTAL = re.compile(r"total(_?(count|items|results))?|count", re.IGNORECASE)
_CURSOR = re.compile(r"(next_?)?(cursor|page_?token|after)", re.IGNORECASE)
_DEGREE = re.compile(r"(follow|friend|citation|cited|reference|degree)\w*(\.totalCount)?", re.I)
_HIDDEN = re.compile(r"(is_?)?(private|protected|suspended|hidden|deleted)", re.IGNORECASE)


def for_unread_reply(reply: Reply) -> list[str]:
    """Lines for a list's table that would read a reply which the profile could not."""
    found = [(path, part) for path, part in _parts(reply.body) if isinstance(part, list) and part]
    found = [(path, part) for path, part in found if path != ("errors",)]
    if not found:
        return []
    path, items = max(found, key=lambda pair: len(pair[1]))
    lines = [_line("items", path)]
    ids = [at for at, part in _parts(items[0]) if at and type(part) in (str, int)]
    if ids := [at for at in ids if _ID.fullmatch(at[-1])]:
        lines.append(_line("id", min(ids, key=lambda at: (at[-1] != "id", len(at)))))
    for at, part in _parts(reply.body):
        if at[-1:] == ("pageInfo",):
            return [*lines, f'paging = {{ style = "relay", {_line("info", at)} }}']
        if at and "next" in at[-1].lower() and isinstance(part, str) and "?" in part:
            return [*lines, f'paging = {{ style = "url", {_line("next", at)} }}']
        if at and _CURSOR.fullmatch(at[-1]) and type(part) in (str, int):
            return [*lines, f'paging = {{ style = "cursor", {_line("next", at)} }}']
    return lines


def for_read_reply(reply: Reply, listing: ListRoute, lookup: bool) -> list[str]:
    """Sentences about what the reply holds and the profile does not use."""
    subject, said = listing.subject.find(reply.body), []
    if not (listing.total_header or (listing.total and listing.total.find(subject) is not None)):
        totals = [_line("total", at) for at in _named(subject, _TOTAL, int)]
        totals += ['total_header = "X-Total-Count"'] * ("X-Total-Count" in reply.headers)
        said += [f"If this is the list's length, add {line}" for line in totals[-1:]]
    items = listing.items.find(subject)
    item = items[0] if isinstance(items, list) and items else None
    if (degrees := _named(item, _DEGREE, int)) and not (listing.item_counts or lookup):
        said.append(f"Items have {_listed(degrees)}. Degrees in 'item_counts' save many requests.")
    if (flags := _named(item, _HIDDEN, bool)) and not listing.item_unavailable:
        said.append(f"If such nodes cannot be read, add {_line('item_unavailable', flags[0])}")
    others = [at for at, part in _parts(item) if at and type(part) in (str, int, float, bool)]
    others = [at for at in others if not listing.id or at != listing.id.path]
    if others and not listing.item_attributes:
        said.append(f"Items have {_listed(others)}, which 'item_attributes' can keep for free.")
    limits = [
        name
        for name in reply.headers
        if re.search("(rate.?limit|quota).*(remain|left|reset)", name, re.I)
    ]
    if limits and reply.quota is None:
        said.append(f"Name the right ones of these headers in [quota]: {', '.join(limits)}")
    return said


def _parts(data: Any, path: KeyPath = ()) -> Iterator[tuple[KeyPath, Any]]:
    """Every value that keys alone lead to, with its path."""
    yield path, data
    if isinstance(data, dict) and len(path) < _DEEPEST:
        for key, part in data.items():
            yield from _parts(part, (*path, key))


def _named(data: Any, name: re.Pattern[str], kind: type) -> list[KeyPath]:
    paths = [at for at, _ in _parts(data) if at and type(value_at(data, at)) is kind]
    return [at for at in paths if name.fullmatch(at[-1]) or name.fullmatch(".".join(at[-2:]))]


def _expression(path: KeyPath) -> str:
    plain = (
        key if re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) else json.dumps(key) for key in path
    )
    return ".".join(plain) or "@"


def _line(key: str, path: KeyPath) -> str:
    return f"{key} = {json.dumps(_expression(path))}"


def _listed(paths: list[KeyPath]) -> str:
    return ", ".join(map(_expression, paths[:8])) + (" and more" if paths[8:] else "")

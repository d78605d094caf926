"""Ids are opaque: two are the same node when their text is the same."""

import numbers
from typing import Any

from oracles.protocol import NodeId


def as_id(node: Any) -> NodeId:
    """An int or str for any hashable label. A whole float, as tables make of ints, is an int."""
    if type(node) in (int, str):
        return node  # type: ignore[no-any-return]
    if isinstance(node, numbers.Real) and not isinstance(node, bool) and node % 1 == 0:
        return int(node)  # type: ignore[call-overload,no-any-return]
    return str(node)


def id_order(node: NodeId) -> tuple[int, str]:
    """The order of every list: short ids first, so that whole numbers keep their own order."""
    text = str(node)
    return len(text), text


def as_number(text: str) -> int | None:
    """The whole number that is written exactly so, if it fits 63 bits. `007` is not one."""
    if text.isascii() and text.isdigit() and len(text) < 20:
        number = int(text)
        if number < 2**63 and str(number) == text:
            return number
    return None

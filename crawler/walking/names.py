"""Opaque ids, numbered in the order in which they were first met."""

from collections.abc import Sequence

import numpy as np

from crawler.walking.arrays import Array
from oracles.protocol import NodeId


class Names(dict[NodeId, int]):
    """Maps an id to its number, giving the next one to an id that is new.

    `7` and `"7"` share a number. `ids` keeps the spelling met first, which is the one that the
    oracle is asked about.
    """

    def __init__(self) -> None:
        self.ids: list[NodeId] = []
        self._only_type: type | None = None

    def numbers(self, ids: Sequence[NodeId]) -> Array:
        return np.fromiter(map(self.__getitem__, ids), np.int32, len(ids))

    def __missing__(self, name: NodeId) -> int:
        if type(name) is not self._only_type:
            self._only_type = None if self.ids else type(name)
            number = self.get(_other_spelling(name))
            if number is not None:
                self[name] = number
                return number
        number = self[name] = len(self.ids)
        self.ids.append(name)
        return number


def _other_spelling(name: NodeId) -> NodeId:
    if isinstance(name, int):
        return str(name)
    try:
        return int(name) if str(int(name)) == name else name
    except ValueError:
        return name

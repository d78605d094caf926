"""Opaque ids, numbered in the order in which they were first met."""

from collections.abc import Mapping, Sequence

import numpy as np

from crawler.walking.arrays import Array
from oracles.protocol import NodeId


class Names(dict[NodeId, int]):
    """A map from an id to its number, which gives the next one to an id that is new.

    `7` and `"7"` share a number. `ids` keeps the spelling met first, which is the one that the
    oracle is asked about. An id in `aliases` stands for the one that it is mapped to.
    """

    def __init__(self, aliases: Mapping[str, NodeId] | None = None) -> None:
        self.aliases = aliases
        self.ids: list[NodeId] = []
        self._type: type | None = None
        self._spelt_twice = 0

    def numbers(self, ids: Sequence[NodeId]) -> Array:
        return np.fromiter(map(self.__getitem__, ids), np.int32, len(ids))

    def find(self, name: object) -> int | None:
        """The number of an id that has been met, in either spelling."""
        text = str(name)
        return self.get(text, self.get(_other_spelling(text)))

    def __missing__(self, name: NodeId) -> int:
        if self.aliases and str(name) in self.aliases:
            number = self[name] = self[self.aliases[str(name)]]
            return number
        if type(name) is not self._type:  # only now could another spelling of an id be met
            self._type = type(name)
            for number in range(self._spelt_twice, len(self.ids)):
                self[_other_spelling(self.ids[number])] = number
            self._spelt_twice = len(self.ids)
            return self[name]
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

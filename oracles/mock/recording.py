"""A recorded crawl as a network to serve. What the crawl never fetched stays unknown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from oracles.csr import Indices
from oracles.errors import InputError
from oracles.graph import Graph
from oracles.mock.behaviour import MockOptions
from oracles.mock.served import WHOLE, ListPart, ListPlace, NotRecorded, ServedNetwork
from oracles.protocol import Direction, NodeId, Page, Traits, id_order

_UNREAD = -1


@dataclass
class RecordedList:
    """What is known of one list."""

    parts: dict[int, Indices] = field(default_factory=dict)
    """The nodes that were read, by the position in the list at which each run of them starts."""
    reach: int = 0
    """The position after the furthest entry that was read."""
    length: int | None = None
    """Where the list ends, if its last page was read."""
    total: int | None = None
    """Its length as the source reported it."""

    page_count: int | None = None
    samples: dict[str, list[int]] = field(default_factory=dict)
    """The samples that the source drew from it, by their seeds."""

    def add(self, offset: int, listed: list[int], page: Page) -> None:
        """Take a page that lies beyond all those before it."""
        self.parts[offset], self.reach = np.array(listed, np.int32), offset + len(listed)
        self.length = self.reach if page.cursor is None else None
        self.total = self.total if page.total is None else page.total
        self.page_count = page.page_count or self.page_count

    def entries(self) -> Indices:
        """The list as far as it was read, with `_UNREAD` in the gaps."""
        entries = np.full(self.reach, _UNREAD, np.int32)
        for at, run in self.parts.items():
            entries[at : at + len(run)] = run
        return entries


class Recording:
    """The answers that a crawl received, gathered so that `MockApi` can serve them again.

    `traits` are those of the crawled source. `repeat` holds the settings of a crawl that would ask
    only for what is here.
    """

    def __init__(
        self, label: str, traits: Traits, starts: Sequence[NodeId], repeat: Mapping[str, Any]
    ) -> None:
        self.label, self.traits, self.repeat = label, traits, repeat
        self.names: list[NodeId] = []
        self._numbers: dict[str, int] = {}
        self.starts = self._intern(starts)
        self.lists: dict[tuple[int, Direction], RecordedList] = {}
        self.counts: dict[tuple[int, str], int] = {}
        self.attributes: dict[str, dict[int, Any]] = {}
        self.unavailable: set[int] = set()

    def add_list(
        self, node: NodeId, direction: Direction, pages: Mapping[int, Page | None]
    ) -> None:
        """The replies about one list, by page number. Sample k has the number -1 - k.

        None stands for "unavailable". If pages follow it, the list was begun again.
        """
        [owner] = self._intern([node])
        known, following = RecordedList(), 0
        full = (len(page.ids) for page in pages.values() if page and page.cursor is not None)
        size = max(full, default=0) or self.traits.page_size
        for number, page in sorted(pages.items()):
            if page is None:
                if not 0 <= number < max(pages):
                    self.unavailable.add(owner)
                    return
                known, following = RecordedList(), number + 1
                continue
            listed = self._listed(owner, page)
            if number < 0:
                known.samples[str(-number)] = listed
            elif number == following:  # pages may be short, so only then is the position sure
                known.add(known.reach, listed, page)
                following += 1
            elif size and (listed or number * size == known.reach):
                known.add(number * size, listed, page)
        self.lists[owner, direction] = known

    def _listed(self, owner: int, page: Page) -> list[int]:
        """The nodes on a page, once all that it says of them has been noted."""
        listed = self._intern(page.ids)
        self.unavailable.update(self._intern(page.listed_unavailable or ()))
        self._describe([owner], {"attributes": [page.attributes]})
        self._describe(listed, {"attributes": page.listed_attributes or ()})
        self._describe(listed, page.listed_counts or {})
        return listed

    def add_lookup(self, node: NodeId, said: Mapping[str, Any]) -> None:
        """What a lookup said of a node: its count in each direction, and its "attributes"."""
        self._describe(self._intern([node]), {key: [value] for key, value in said.items()})

    def _describe(self, nodes: list[int], columns: Mapping[str, Sequence[Any]]) -> None:
        for key, values in columns.items():
            for node, value in zip(nodes, values, strict=False):
                if key == "attributes":
                    for name, held in (value or {}).items():
                        self.attributes.setdefault(name, {})[node] = held
                elif value is not None:
                    self.counts[node, key] = value

    def _intern(self, names: Sequence[NodeId]) -> list[int]:
        numbers = []
        for name in names:
            numbers.append(number := self._numbers.setdefault(str(name), len(self.names)))
            if number == len(self.names):
                self.names.append(name)
        return numbers


class RecordedNetwork(ServedNetwork):
    """A `Recording` as dialects see it. Asking for more than it holds raises `NotRecorded`.

    Its `graph` has every node that was named, and every link that was listed.
    """

    recorded = True

    def __init__(self, recording: Recording, options: MockOptions) -> None:
        for name in ("order", "churn", "counts_high", "counts_nonsense"):
            if getattr(options, name):
                raise InputError(f"`{name}` does not apply to a recorded crawl")
        if not recording.lists:
            raise InputError(f"{recording.label} holds no list to serve")
        self.recording, self.page_size = recording, recording.traits.page_size
        names = recording.names
        self._numbers = sorted(range(len(names)), key=lambda number: id_order(names[number]))
        """The recording's number for each node, since a graph keeps its nodes in order of id."""
        self._nodes = np.argsort(self._numbers).astype(np.int32)
        as_node = np.append(self._nodes, np.int32(_UNREAD))
        self._entries = {key: as_node[known.entries()] for key, known in recording.lists.items()}
        private = frozenset(self._nodes[[*recording.unavailable]].tolist())
        out_only = recording.traits.directions == ("out",)
        super().__init__(self._as_graph(), options, "id", private, out_only)

    def starts(self) -> list[int]:
        return [self._nodes.item(number) for number in self.recording.starts]

    def find(self, name: str) -> int:
        if (node := self.graph.find(name)) is None:
            raise NotRecorded(f"The recorded crawl never met {name!r}.")
        return node

    def numbered(self, number: int) -> int:
        if not 1 <= number <= len(self._numbers):
            raise NotRecorded(f"The recorded crawl has no node with the number {number}.")
        return number - 1

    def count(self, node: int, direction: Direction) -> int | None:
        key = self._key(node, direction)
        known = self.recording.lists.get(key) or RecordedList()
        return self.recording.counts.get(key, known.length if known.total is None else known.total)

    def part(
        self, node: int, direction: Direction, offset: int, size: int, may_be_short: bool = False
    ) -> ListPart:
        key = self._key(node, direction)
        known = self.recording.lists.get(key) or RecordedList()
        entries, cap = self._entries.get(key, self._nodes[:0]), self._options.list_cap
        limit = min((n for n in (known.length, cap) if n is not None), default=2**63)
        wanted = max(0, min(size, limit - offset))
        if may_be_short:  # pages end where they did, so that a crawl costs what it cost
            wanted = min(wanted, len(known.parts.get(offset, ())) or wanted)
        run = entries[offset : offset + wanted]
        read = int(np.append(run, _UNREAD).argmin())
        if read < wanted and not (read and may_be_short):
            which = {"out": "out-list", "in": "in-list", "any": "list"}[key[1]]
            what = f"entry {offset + read + 1} of the {which} of {self.name(node)!r}"
            raise NotRecorded(f"The recorded crawl never fetched {what}.")
        following = ListPlace(offset + read) if offset + read < limit else None
        total = known.length if known.total is None else known.total
        pages = known.page_count if size == self.page_size else None
        return ListPart(run[:read].tolist(), following, total, pages)

    def sample(self, node: int, direction: Direction, size: int, seed: object) -> list[int]:
        known = self.recording.lists.get(self._key(node, direction)) or RecordedList()
        if drawn := known.samples.get(str(seed)):
            return [*map(self._nodes.item, drawn[:size])]
        return super().sample(node, direction, size, seed)

    def _whole(self, node: int, direction: Direction) -> Indices:
        return np.array(self.part(node, direction, 0, WHOLE).nodes, np.int32)

    def _key(self, node: int, direction: Direction) -> tuple[int, Direction]:
        return self._numbers[node], direction if self.graph.directed else "any"

    def _as_graph(self) -> Graph:
        recording, traits = self.recording, self.recording.traits
        directed, blocks = "any" not in traits.directions, []
        for (number, direction), entries in self._entries.items():
            listed = entries[entries != _UNREAD]
            owner = np.full(len(listed), self._nodes[number])
            blocks.append((listed, owner) if direction == "in" else (owner, listed))
        names = np.array([recording.names[number] for number in self._numbers], object)
        graph = Graph.from_pairs(names, blocks, directed=directed)
        attributes = {
            name: [*map(values.get, self._numbers)] for name, values in recording.attributes.items()
        }
        whole = sum(
            known.length is not None and _UNREAD not in self._entries[key]
            for key, known in recording.lists.items()
        )
        note = (
            f"The crawl read {whole:,} lists whole and {len(recording.lists) - whole:,} in part. "
            "A request for anything else gets status 424."
        )
        return replace(
            graph,
            attributes=attributes,
            multigraph=traits.multigraph,
            label=recording.label,
            notes=(note,),
        )

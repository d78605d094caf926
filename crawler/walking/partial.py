"""A list of which some pages have been read."""

from crawler.walking.arrays import Array


class PartialList:
    """The pages read of one list, each an array of node numbers in the source's order.

    A page is as the source gave it: it may be short or empty, and may hold repeats and the node
    itself.
    """

    def __init__(self) -> None:
        self.pages: dict[int, Array] = {}
        self.samples: dict[int, Array] = {}
        """Pages that are uniform samples of the list, by their seeds."""
        self.next_page = 0
        """The first page that has not been read."""
        self.page_count: int | None = None
        """How many pages there are, if the source has said so or the last has been read."""
        self.broken = False
        """Whether the source will not give the rest. The list then never becomes complete."""
        self._last: int | None = None

    @property
    def complete(self) -> bool:
        return self._last is not None and self.next_page > self._last

    def add(self, number: int, nodes: Array, last: bool) -> None:
        self.pages[number] = nodes
        if last and (self._last is None or number < self._last):
            self._last, self.page_count = number, number + 1
        while self.next_page in self.pages:
            self.next_page += 1

"""Telling private nodes from an outage that answers with empty lists or "not found"."""

from collections.abc import Awaitable, Callable, Iterable

from crawler.fetching.answers import HeldList, is_blank
from oracles.protocol import Page

IMPROBABLE = 1e-6
"""A streak with a smaller chance is tested at once. An honest source then costs a test in about
one crawl of a million lists, and on one with no private nodes an outage shows in three replies."""

_UNLIKELY = 1e-3
"""A streak with a smaller chance is tested before a run says that it has read everything."""

_FALSE_ALARMS = 0.01
"""Any other run ends by testing the streaks that a sound source gives in this share of runs. A
shorter one is lost among the source's private nodes."""

Probe = Callable[[HeldList], Awaitable[Page | None]]


class FalseAnswers(Exception):
    """Some blank replies were not true. `lasting` tells whether the source still gives them."""

    def __init__(self, lasting: bool) -> None:
        self.lasting = lasting


class Streak:
    """Blank replies that came one after another, and the chance of so many on a sound source.

    Only first pages count toward the chance, since many sources end each list with a blank page.
    """

    def __init__(self) -> None:
        self.replies: list[tuple[HeldList, int]] = []
        self.chance = 1.0


def chance_of_blank(blanks: int, lists: int) -> float:
    """That the next list is blank, after `blanks` of `lists` were: Laplace's rule of succession,
    with one more made-up list that was not."""
    return (blanks + 1) / (lists + 3)


class OutageDetector:
    """A watch on the replies in the order of their arrival, which keeps the streaks in doubt."""

    def __init__(self, earlier: Iterable[HeldList] = ()) -> None:
        self._lists = self._blanks = 0
        self._streak = Streak()
        self._unlikely: list[Streak] = []
        self._good: list[HeldList] = []
        self._empty = Streak()
        """An undirected source's empty lists. Each contradicts the list that named its node."""
        self._testing = False
        self.doubtful: list[tuple[HeldList, int]] = []
        """After `FalseAnswers`, the replies to withdraw."""
        for held in earlier:
            for place in held.replies:
                self.note(held, place, held.is_blank(place))

    def note(self, held: HeldList, place: int, blank: bool) -> bool:
        """Take in a reply. Returns whether the present streak should be tested now."""
        streak = self._streak
        if blank:
            streak.replies.append((held, place))
            if self._testing:
                self.doubtful.append((held, place))
        elif streak.replies:
            if streak.chance < _UNLIKELY:
                self._unlikely.append(streak)
            self._streak = Streak()
        if place == 0:
            if blank:
                streak.chance *= chance_of_blank(self._blanks, self._lists)
                if held.direction == "any" and held.page(0) is not None:
                    self._empty.replies.append((held, 0))
                    self._empty.chance = 0
            else:
                self._good[1:] = [held]
            self._lists, self._blanks = self._lists + 1, self._blanks + blank
        return blank and streak.chance < IMPROBABLE and not self._testing

    def streaks(self, below: float) -> list[Streak]:
        return [s for s in (*self._unlikely, self._streak) if s.chance < below]

    async def test_at_end(self, probe: Probe, exhausted: bool) -> None:
        below = _UNLIKELY if exhausted else _FALSE_ALARMS / max(self._lists, 1)
        await self.test(probe, below, exhausted)

    async def test(self, probe: Probe, below: float = IMPROBABLE, last: bool = False) -> None:
        """Test each streak whose chance is `below` this, and with `last` the present one and the
        empty lists as well.

        A list that is known to be good is asked for again, and then some of the streak's own.
        """
        streaks = self.streaks(below)
        if last and self._streak.chance < 1 and self._streak not in streaks:
            streaks.append(self._streak)
        if last and self._empty.replies:
            streaks.append(self._empty)
        if not streaks or not self._good:
            return
        self._testing, self.doubtful = True, [reply for s in streaks for reply in s.replies]
        for good in reversed(self._good):  # the latest may just have turned private
            if not is_blank(await probe(good)):
                break
        else:
            raise FalseAnswers(lasting=True)
        for streak in (s for s in streaks if s.chance < _UNLIKELY):
            firsts = [held for held, place in streak.replies if place == 0]
            for held in dict.fromkeys((firsts[-1], firsts[len(firsts) // 2], firsts[0])):
                if not is_blank(await probe(held)):
                    raise FalseAnswers(lasting=False)
        self._unlikely = [s for s in self._unlikely if s not in streaks]
        if self._streak in streaks:
            self._streak = Streak()
        self._testing, self.doubtful = False, []

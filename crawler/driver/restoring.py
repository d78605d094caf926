"""A run's known graph and trace, rebuilt from its log without walking."""

import zlib
from collections.abc import Callable, Iterable

import numpy as np

from crawler.fetching.answers import Answers
from crawler.fetching.entering import NotFetched, enter
from crawler.log.database import Database, LogError
from crawler.log.runs import Position, Run
from crawler.log.traces import ASKS, chunk_places, read_chunk, read_table
from crawler.walking import node_path, path, tours
from crawler.walking.asks import WHOLE, Entry
from crawler.walking.chunks import Chunk, Trail
from crawler.walking.known import UNCHECKED, KnownGraph
from crawler.walking.trace import GrowingTable, Trace


class Digest:
    """A checksum of a seed and a known graph, which is cheap to bring up to date."""

    def __init__(self, seed: int | None) -> None:
        self._arcs, self._sum = 0, zlib.crc32(str(seed).encode())

    def of(self, known: KnownGraph) -> int:
        arcs, self._arcs = known.arcs[self._arcs : known.arc_count], known.arc_count
        ends = np.column_stack([arcs["source"], arcs["target"]]).astype("<i4", copy=False)
        self._sum = zlib.crc32(ends.data, self._sum)
        return zlib.crc32(f"{known.node_count} {len(known.answered)}".encode(), self._sum)


def logged_entries(database: Database, run: int, count: int) -> list[Entry]:
    entries: list[Entry] = read_table(database, run, ASKS, count).tolist() if count else []
    return entries


def known_from(
    run: Run,
    answers: Answers,
    entries: Iterable[Entry],
    enough: Callable[[KnownGraph], bool] | None = None,
) -> KnownGraph:
    """The known graph after these entries, or as soon as it holds `enough`."""
    known = KnownGraph(run.starts or (), run.traits.multigraph, run.checkpoint.aliases)
    try:
        for entry in entries:
            if enough and enough(known):
                break
            if not 0 <= entry[1] < known.node_count:
                raise NotFetched("a node is missing")
            enter(known, answers, entry)
    except NotFetched as error:
        raise LogError(f"run {run.id} lacks answers ({error}): the log is damaged") from None
    return known


def enter_unsaved(known: KnownGraph, answers: Answers) -> None:
    """Enter the whole lists that came after the last checkpoint, as before a kill.

    A blank one may belong to an outage that was about to be noticed, and is passed over.
    """
    for held in list(answers.lists.values()):
        node = known.names.get(held.node, -1)
        if node >= 0 and not known.nodes["asked"][node]:
            listing = answers.whole(held.node)
            if listing and len(listing.ids):
                enter(known, answers, (WHOLE, node, 0, 0, 0))


def restore(
    database: Database, run: Run, answers: Answers, at: Position, clock: int
) -> tuple[KnownGraph, Trace]:
    """The run as it stood at a position that it has passed. Tours are timed by `clock`.

    Raises `LogError` if the answers are not those that the steps were made over.
    """
    known = known_from(run, answers, logged_entries(database, run.id, at.asks))
    trace = Trace()
    if at == run.checkpoint.position:
        if at.asks and Digest(run.settings.seed).of(known) != run.checkpoint.digest:
            raise _damaged(run)
        trace.state = dict(run.checkpoint.state)
    for name, count in at.rows.items():
        trace.tables[name] = GrowingTable(read_table(database, run.id, name, count))
    trace.trails = [node_path.NodePath() for _ in at.stages]
    for stage, number, steps in chunk_places(at.stages):
        chunk = read_chunk(database, run.id, stage, number)
        try:
            if not number:
                trace.trails[stage] = _new_trail(known, chunk, run.settings.seed or 0, clock)
            _extend(known, trace.trails[stage], chunk._replace(steps=min(steps, chunk.steps)))
        except (IndexError, KeyError, ValueError):
            raise _damaged(run) from None
    if [trail.steps for trail in trace.trails] != list(at.stages):
        raise _damaged(run)
    if "home" in trace.state and trace.trails and not trace.trails[-1].steps:
        home = tours.Home(known, np.array(trace.state["home"]))
        trace.trails[-1] = tours.Tours(known, home, 0, clock, 1, False)
    return known, trace


def _new_trail(known: KnownGraph, chunk: Chunk, seed: int, clock: int) -> Trail:
    if chunk.codec == tours.CODEC:
        return tours.Tours(known, tours.home_of(known, chunk), seed, clock, 1, False)
    return {path.CODEC: path.Path(known), node_path.CODEC: node_path.NodePath()}[chunk.codec]  # type: ignore[return-value]


def _extend(known: KnownGraph, trail: Trail, chunk: Chunk) -> None:
    """Raises IndexError for a step that the answers do not allow."""
    if isinstance(trail, node_path.NodePath):
        pairs = node_path.unpack(chunk)
        if max(pairs["source"].max(), pairs["target"].max()) >= known.node_count:
            raise IndexError
        trail.extend(pairs)
    elif isinstance(trail, tours.Tours):
        trail.extend(chunk)
    elif isinstance(trail, path.Path):
        steps = path.unpack(known, chunk)
        if steps.arcs.max() >= known.arc_count or UNCHECKED in known.arcs["twin"][steps.arcs]:
            raise IndexError
        trail.extend(steps)


def _damaged(run: Run) -> LogError:
    return LogError(f"run {run.id}'s steps do not follow from its answers: the log is damaged")

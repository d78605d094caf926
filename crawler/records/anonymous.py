"""A copy of a run in which ids are serial numbers, and nothing else names the source."""

import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from itertools import islice
from pathlib import Path
from typing import Any

from sqlalchemy import Table, select

from crawler.api import replay
from crawler.log import schema
from crawler.log.database import Database
from crawler.log.json_text import decode
from crawler.log.pages import encoded, logged_lookups, logged_pages, page_of
from crawler.log.runs import create_run
from crawler.log.writer import RunLog
from crawler.measures import ACCUMULATING, BUILT_IN, Measures
from crawler.records.record import Record
from crawler.result import Result
from crawler.settings import Settings
from crawler.walking.names import Names
from oracles.errors import InputError, counted
from oracles.protocol import Attributes, NodeId, Traits

_BATCH = 200
_ABILITIES = (
    "directions",
    "multigraph",
    "local",
    "page_size",
    "numbered_pages",
    "sampled_pages",
    "counts_batch",
    "pages_batch",
    "batch_directions",
    "kinds",
)
_BARE_RESULT = ("method", "stop_reason", "verdict", "cost", "confidence", "seed")


_RARE = 5
_EXAMPLES = 3


class IdentifyingValues(UserWarning):
    """A warning that an attribute which was kept has values that very few nodes share."""


class _SerialIds:
    """Ids as serial numbers. On a two-sided network each keeps its kind."""

    def __init__(self, kinds: Sequence[str]) -> None:
        self._names, self._kinds = Names(), kinds

    def __call__(self, name: NodeId) -> NodeId:
        kind = str(name).partition(":")[0]
        return f"{kind}:{self._names[name]}" if kind in self._kinds else self._names[name]

    def all(self, names: Sequence[NodeId]) -> list[NodeId]:
        return list(map(self, names)) if self._kinds else self._names.numbers(names).tolist()


def copy_anonymously(record: Record, path: Path, keep: Sequence[str] = ()) -> None:
    """Lists keep their order, so the copy replays the same steps. `keep` names attributes."""
    if path.exists():
        raise InputError(f"{path} exists, and a log is never overwritten")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}")
    if not record.run.starts:
        raise InputError(f"run {record.run.id} stopped before it had read its start")
    cautions = [caution for name in keep if (caution := _rare_values(record, name))]
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        with Database(record.db) as source, Database(draft, create=True) as copy:
            log = _copy(record, source, copy, keep)
            if record.run.result:
                result = replace(replay(draft), cost=record.cost)
                log.save(result=result.to_dict(), periods=record.run.periods)
        draft.replace(path)
    for caution in cautions:
        warnings.warn(caution, IdentifyingValues, stacklevel=3)


def _rare_values(record: Record, name: str) -> str | None:
    records = record.known.attributes.values()
    counts = Counter(str(r[name]) for r in records if r.get(name) is not None)
    if not counts:
        seen = ", ".join(sorted({key for r in records for key in r})) or "none"
        raise InputError(f"no node has the attribute {name!r} to keep (attributes seen: {seen})")
    if not (rare := [value for value, count in counts.items() if count < _RARE]):
        return None
    examples = ", ".join(repr(value[:30]) for value in rare[:_EXAMPLES])
    return (
        f"{name!r} has {counted(len(rare), 'value')} that fewer than {_RARE} nodes have, such as"
        f" {examples}: a rare value can identify someone"
    )


def _kept(attributes: Attributes | None, keep: Sequence[str]) -> Any:
    """A node that was described stays so, even if it has none of the attributes kept."""
    if attributes is None or not keep:
        return None
    return {name: attributes[name] for name in keep if name in attributes}


def _kept_measures(settings: Settings, keep: Sequence[str]) -> dict[str, Any]:
    """The run's measures, less those that name an attribute which is not kept."""
    allowed = {*keep, *BUILT_IN}

    def usable(name: str, value: Any) -> bool:
        return allowed.issuperset(Measures(**{name: value}).attributes())

    measures = {field.name: getattr(settings, field.name) for field in fields(Measures)}
    return {
        name: [one for one in value if usable(name, one)] if name in ACCUMULATING else value
        for name, value in measures.items()
        if name in ACCUMULATING or usable(name, value)
    }


def _copy(record: Record, source: Database, copy: Database, keep: Sequence[str]) -> RunLog:
    run, names = record.run, _SerialIds(record.run.traits.kinds)
    starts = names.all(run.starts or ())
    abilities = {name: getattr(run.traits, name) for name in _ABILITIES}
    measures = vars(Measures(**_kept_measures(run.settings, keep)))
    settings = replace(run.settings, **measures, start=starts, leave_out=(), epsilon_on=None)
    log = RunLog(copy, create_run(copy, Traits("anonymous", **abilities), settings, []))
    for query, place, node, direction, ids, extras in logged_pages(source, run.id):
        page = page_of(ids, extras)
        if page is not None:
            page = page._replace(
                ids=names.all(page.ids),
                cursor=None if page.cursor is None else str(place + 1),
                attributes=_kept(page.attributes, keep),
                listed_attributes=[_kept(a, keep) for a in page.listed_attributes]
                if keep and page.listed_attributes
                else None,
                listed_unavailable=names.all(page.listed_unavailable or ()) or None,
                renamed=None if page.renamed is None else names(page.renamed),
            )
        log.answer(query, place, names(decode(node)), direction, encoded(page))
        if query % 10_000 == 0:
            log.commit()
    for pairs in logged_lookups(source, run.id):
        log.lookup(
            [
                (names(n), said | {"attributes": _kept(said.get("attributes"), keep)})
                for n, said in pairs
            ]
        )
    for table in (schema.requests, schema.chunks, schema.trace, schema.history):
        rows = _rows(source, table, run.id, log.run.id)
        while batch := list(islice(rows, _BATCH)):
            with copy.transaction() as connection:
                connection.execute(table.insert(), batch)
    aliases = {str(names(alias)): names(node) for alias, node in run.checkpoint.aliases.items()}
    # A run that has a result is replayed to its checkpoint and no further.
    stand_in = run.result and Result(
        **{name: getattr(run.result, name) for name in _BARE_RESULT},
        start=(),
        target="",
        estimates={},
    )
    log.save(
        replace(run.checkpoint, aliases=aliases),
        starts=starts,
        periods=run.periods,
        stop_reason=run.stop_reason,
        result=stand_in and stand_in.to_dict(),
    )
    return log


def _rows(source: Database, table: Table, old: int, new: int) -> Iterator[dict[str, Any]]:
    columns = [column for column in table.c if column.name not in ("detail", "account")]
    with source.transaction() as connection:
        for row in connection.execute(select(*columns).where(table.c.run == old)).mappings():
            yield {**row, "run": new}

"""Writing a run out as files."""

from collections.abc import Sequence
from pathlib import Path

from crawler.log.database import Location
from crawler.options import listed
from crawler.records.anonymous import copy_anonymously
from crawler.records.crawled_graph import graphml
from crawler.records.export_tables import TABLES, batches
from crawler.records.record import Record
from crawler.records.steps import TOURING
from crawler.spreadsheet import write_batches
from oracles.errors import InputError

FILES = {name: f"{name}.csv" for name in TABLES} | {"graph": "graph.graphml"}
MOST_STEPS_UNASKED = 20_000_000


def export(
    db: Location,
    run: int | None = None,
    *,
    out: Location | None = None,
    only: Sequence[str] | str = (),
    anonymous: Location | None = None,
    keep: Sequence[str] | str = (),
    force: bool = False,
) -> list[Path]:
    """Write a run's tables and graph into the folder `out`, and return the files' paths.

    `only` picks among steps, tours, queries, requests, sample, edges and graph. With `anonymous`,
    it writes that one file instead: a new log of this run alone, without ids, and without any
    attribute but those to `keep`. Nothing is overwritten without `force`.
    """
    record = Record(db, run)
    kept = [name.strip() for names in listed(keep) for name in names.split(",") if name.strip()]
    if kept and anonymous is None:
        raise InputError("`keep` applies only with `anonymous`: other exports keep every attribute")
    if anonymous is not None:
        if out or only:
            raise InputError("an anonymous copy is one file: export that copy to get its tables")
        copy_anonymously(record, Path(anonymous), kept)
        return [Path(anonymous)]
    names = ([only] if isinstance(only, str) else list(only)) or _usual(record)
    if unknown := set(names) - FILES.keys():
        raise InputError(f"cannot export {min(unknown)!r}: choose from {', '.join(FILES)}")
    folder = Path(out or f"walkcensus-run-{record.run.id}")
    paths = {name: folder / FILES[name] for name in names}
    for path in paths.values():
        if path.exists() and not force:
            raise InputError(
                f"{path} exists: choose another folder, or overwrite it with `force=True`"
            )
    folder.mkdir(parents=True, exist_ok=True)
    # The sample needs a replay, which leaves the known graph ready for the other files.
    for name, path in sorted(paths.items(), key=lambda pair: pair[0] != "sample"):
        partial = path.with_name(f".{path.name}.partial")
        try:
            if name == "graph":
                with partial.open("w", encoding="utf-8") as file:
                    file.writelines(graphml(record))
            else:
                with partial.open("wb") as table:
                    write_batches(table, batches(record, name))
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    return list(paths.values())


def _usual(record: Record) -> list[str]:
    walk = record.run.checkpoint.walk
    skipped = {
        "steps": record.cost.steps > MOST_STEPS_UNASKED,
        "tours": walk not in TOURING,
        "sample": walk == "tours" or not record.run.checkpoint.answered,
    }
    return [name for name in FILES if not skipped.get(name)]

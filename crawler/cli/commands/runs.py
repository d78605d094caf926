"""`walkcensus runs`"""

import json

from crawler.cli.shared import DEFAULT_DB, AsJson, Db
from crawler.formatting import format_table, number

_COSTS = ("queries", "requests", "steps", "cache_hits")


def command(*, db: Db = DEFAULT_DB, as_json: AsJson = False) -> None:
    """List the runs in a log, with their costs."""
    from crawler.log.overview import runs

    found = runs(db)
    if as_json:
        print(json.dumps({"runs": found}))
        return
    rows = [["run", "started (UTC)", "method", "status", *_COSTS, "nodes", "edges", "source"]]
    for run in found:
        sizes = (run["estimates"].get(name) for name in ("nodes", "edges"))
        rows.append(
            [
                str(run["run"]),
                run["started"][:16].replace("T", " "),
                run["method"],
                run["status"],
                *(f"{run['cost'][name]:,}" for name in _COSTS),
                *(_size(size) if size else "" for size in sizes),
                run["source"],
            ]
        )
    print(format_table(rows, left=(1, 2, 3, len(rows[0]) - 1)))


def _size(found: dict[str, float]) -> str:
    return f">={number(found['low'])}" if found["high"] is None else number(found["value"])

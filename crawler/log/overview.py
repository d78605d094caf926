"""The list of a log's runs."""

from datetime import UTC, datetime
from typing import Any

from crawler.log.database import Database, Location
from crawler.log.runs import Run, all_runs, cost_of, status_of
from crawler.result import Cost


def runs(db: Location) -> list[dict[str, Any]]:
    """A row for each run of a log, with its cost."""
    with Database(db) as database:
        return [
            {"run": number, **_row(database, run)} for number, run in all_runs(database).items()
        ]


def _row(database: Database, run: Run | None) -> dict[str, Any]:
    if run is None:
        blank = dict.fromkeys(("started", "source", "method"), "")
        return {**blank, "status": "damaged", "cost": vars(Cost()), "estimates": {}}
    return {
        "started": datetime.fromtimestamp(run.created, UTC).isoformat(timespec="seconds"),
        "source": run.traits.name,
        "method": run.settings.method,
        "status": status_of(database, run),
        "cost": vars(cost_of(database, run)) | {"unconfirmed": run.unconfirmed},
        "estimates": run.result.to_dict()["estimates"] if run.result else {},
    }

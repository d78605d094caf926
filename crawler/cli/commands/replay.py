"""`walkcensus replay`"""

from crawler.cli.shared import (
    DEFAULT_DB,
    AsJson,
    Confidence,
    Db,
    Quiet,
    Rescoring,
    RunNumber,
    Table,
    show,
)
from crawler.measures import Measures
from crawler.options import given


def command(
    run: RunNumber = None,
    *,
    db: Db = DEFAULT_DB,
    method: Rescoring = None,
    confidence: Confidence = None,
    measures: Measures,
    as_json: AsJson = False,
    table: Table = None,
    quiet: Quiet = False,
) -> None:
    """Work a run out again from the log alone, checking every step."""
    from crawler.api import replay
    from oracles.compiled import announce_compiling

    changes = {"method": method, "confidence": confidence, **given(measures)}
    with announce_compiling():
        result = replay(db, run, **changes)
    show(result, as_json, table)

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
    from crawler.api import replay_async
    from crawler.cli.running import watched

    changes = {"method": method, "confidence": confidence, **given(measures)}
    result = watched(lambda p: replay_async(db, run, progress=p, **changes), quiet, None)
    show(result, as_json, table)

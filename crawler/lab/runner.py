"""Shares a study's runs among workers in batches, and records each batch as it ends."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait

from crawler.lab.crawls import Outcome
from crawler.lab.journal import StudyJournal
from crawler.lab.progress import StudyProgress
from crawler.lab.workers import Batch, Workers
from crawler.lab.world import Cell
from oracles.errors import WalkcensusError

BATCH_SECONDS = 0.25
"""Long enough to hide the cost of sending a batch, and short enough to lose little to a kill."""


def run_cells(
    cells: Sequence[Cell],
    runs: int,
    journal: StudyJournal,
    workers: Callable[[], Workers],
    progress: StudyProgress,
) -> dict[Cell, list[Outcome]]:
    """Runs 0 to `runs` − 1 of each cell, making those that the journal lacks."""
    waiting = {cell: sorted(set(range(runs)) - journal.outcomes(cell).keys()) for cell in cells}
    left = sum(map(len, waiting.values()))
    progress.begin(cells, total=runs * len(cells), done=runs * len(cells) - left)
    sizes = dict.fromkeys(cells, 1)
    sent: dict[Future[Batch], tuple[Cell, list[int]]] = {}
    try:
        while left or sent:
            slots = workers().slots()
            while left and len(sent) < slots:
                cell = next(cell for cell in cells if waiting[cell])
                size = min(sizes[cell], 1 + left // slots)  # smaller at the end, to finish together
                batch, waiting[cell] = waiting[cell][:size], waiting[cell][size:]
                left -= len(batch)
                sent[workers().submit(cell, batch)] = cell, batch
            for future in wait(sent, return_when=FIRST_COMPLETED).done:
                (cell, batch), (outcomes, seconds) = sent.pop(future), future.result()
                journal.add(cell, dict(zip(batch, outcomes, strict=True)))
                sizes[cell] = max(1, min(8 * len(batch), int(len(batch) * BATCH_SECONDS / seconds)))
                progress.advance(len(batch))
    except BrokenExecutor as error:
        raise WalkcensusError("a worker process died; if memory ran out, use fewer") from error
    made = {cell: journal.outcomes(cell) for cell in cells}
    return {cell: [outcomes[run] for run in range(runs)] for cell, outcomes in made.items()}

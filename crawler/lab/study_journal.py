"""The finished runs of a study, kept in a file so that it can continue after an interruption."""

import functools
import json
from collections import defaultdict
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

from crawler.lab.cells import Cell
from crawler.lab.experiment import Experiment, Outcome
from oracles.errors import InputError

HEADER = b'{"walkcensus study journal": 1}\n'


class StudyJournal:
    """The finished runs of a study, in memory and, given a `path`, in a file.

    The file has a line of JSON for each batch, under a digest of all that decides its outcomes.
    Lines are only ever added, so a kill can spoil at most the last, whose runs are made again.
    """

    def __init__(self, path: str | Path | None, experiment: Experiment) -> None:
        self._path = None if path is None else Path(path)
        self._key = functools.cache(
            lambda cell: version("walkcensus") + experiment.fingerprint(cell)[:20] if path else cell
        )
        self._outcomes: dict[str | Cell, dict[int, Outcome]] = defaultdict(dict)
        if self._path:
            self._load(self._path)

    def outcomes(self, cell: Cell) -> Mapping[int, Outcome]:
        return self._outcomes[self._key(cell)]

    def add(self, cell: Cell, batch: Mapping[int, Outcome]) -> None:
        key = self._key(cell)
        self._outcomes[key].update(batch)
        if self._path:
            with self._path.open("ab") as file:
                file.write(b"\n" + json.dumps([key, list(batch.items())]).encode())

    def _load(self, path: Path) -> None:
        with path.open("a+b") as file:
            if not file.tell():
                file.write(HEADER)
            file.seek(0)
            if file.read(len(HEADER)) != HEADER:
                raise InputError(f"{path} is not a study's journal, so it was left as it is")
            for line in file:
                try:
                    key, batch = json.loads(line)
                except ValueError:
                    continue
                self._outcomes[key].update((run, Outcome(*outcome)) for run, outcome in batch)

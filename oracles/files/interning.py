"""Columns of ids into node indices, a batch at a time, so that they are never all in memory."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oracles.csr import Indices
from oracles.errors import InputError
from oracles.files.arrays import as_arrow, as_numpy, texts
from oracles.files.links import Links
from oracles.files.read_options import ReadOptions
from oracles.files.spelling import respelled

BATCH_BYTES = 160 << 20

SMALL_NUMBERS = 1 << 27
"""Ids below this stand for themselves until the end, and need no hash table."""


class Interner:
    """Gathers links. Ids are held as int64 for as long as each is a plainly written number.

    `typed` text was saved by a person's tools, whose differences of spelling are evened out.
    In a `two_sided` list each column numbers its own nodes.
    """

    def __init__(self, *, typed: bool = False, two_sided: bool = False) -> None:
        self._typed = typed
        self._two_sided = two_sided
        self._known = pa.nulls(0, pa.int64())
        self._pending: list[Any] = []
        self._pending_bytes = 0
        self._codes: list[Indices] = []
        self._arcs: list[Indices] = []

    def add(self, sources: Any, targets: Any, directions: Any = None) -> None:
        """Arrow arrays of strings or integers, without nulls, and of Gephi's link types."""
        if not len(sources):
            return
        for side, ids in zip("LR", [sources, targets], strict=True):
            if self._two_sided:
                ids = pc.utf8_replace_slice(ids, 0, 0, side)
            if self._known.type == pa.int64() and (numbers := _as_numbers(ids)) is not None:
                ids = numbers
            else:
                ids = ids.cast(pa.string())
                self._use_text()
            self._pending.append(ids)
            self._pending_bytes += ids.nbytes
        if directions is not None:
            arcs = pc.starts_with(directions, "directed", ignore_case=True)
            self._arcs.append(as_numpy(arcs.cast(pa.int8())).astype(bool))
        if self._pending_bytes > max(BATCH_BYTES, self._known.nbytes):
            self._encode()

    def has(self, name: str) -> bool:
        self._settle()
        return bool(pc.equal(self._known.cast(pa.string()), texts([name])[0]).true_count)

    def links(self, options: ReadOptions) -> Links:
        self._settle()
        notes = ["Each column numbers its own nodes: L1, R1 and so on."] if self._two_sided else []
        spelled = self._typed and self._known.type == pa.string()
        names, ranks = _sorted(respelled(self._known, notes) if spelled else self._known)
        self._recode(ranks)
        codes, self._codes = self._codes, []
        links = Links(names, list(zip(codes[::2], codes[1::2], strict=True)), notes=notes)
        if self._arcs:
            links.declare_directions(self._arcs, options)
        pa.default_memory_pool().release_unused()
        return links

    def _use_text(self) -> None:
        if self._known.type != pa.string():
            self._settle()
            self._known = self._known.cast(pa.string())

    def _settle(self) -> None:
        """Make every link so far a pair of places in `_known`."""
        self._encode()
        self._index_small_numbers()

    def _encode(self) -> None:
        if not self._pending:
            return
        pending, self._pending, self._pending_bytes = self._pending, [], 0
        if (
            len(self._known)
            or pending[0].type == pa.string()
            or pc.max(pa.chunked_array(pending)).as_py() >= SMALL_NUMBERS
        ):
            self._index_small_numbers()
            encoded = pa.chunked_array([self._known, *pending]).dictionary_encode().chunks
            self._known = encoded[-1].dictionary
            pending = [chunk.indices for chunk in encoded[-len(pending) :]]
        # One large array goes back to the system when it is freed, as many small ones would not.
        codes = np.concatenate(list(map(as_numpy, pending)), dtype=np.int32)
        self._codes += np.split(codes, np.cumsum(list(map(len, pending[:-1]))))
        pa.default_memory_pool().release_unused()

    def _index_small_numbers(self) -> None:
        if self._codes and not len(self._known):
            seen = np.zeros(max(int(codes.max()) for codes in self._codes) + 1, bool)
            for codes in self._codes:
                seen[codes] = True
            numbers = np.flatnonzero(seen).astype(np.int64, copy=False)
            places = np.empty(len(seen), np.int32)
            places[numbers] = np.arange(len(numbers))
            self._recode(places)
            self._known = as_arrow(numbers)

    def _recode(self, places: Indices) -> None:
        for codes in self._codes:
            codes[:] = places[codes]


def _as_numbers(ids: Any) -> Any:
    """The ids as int64 if `ids.as_number` takes each of them, or else None."""
    if pa.types.is_string(ids.type):
        if pc.ascii_is_decimal(ids).false_count:
            return None
        zeros = ids.filter(pc.starts_with(ids, "0"))
        if (pc.max(pc.binary_length(zeros)).as_py() or 0) > 1:
            return None
    try:
        numbers = ids.cast(pa.int64())
    except pa.ArrowInvalid:
        return None
    return numbers if pc.min(numbers).as_py() >= 0 else None


def _sorted(known: Any) -> tuple[Indices, Indices]:
    """The distinct names in `ids.id_order`, and the place among them of each known id."""
    if not len(known):
        raise InputError("it holds no links")
    if (numbers := _as_numbers(known)) is not None:
        names = as_numpy(numbers)
        if (names[1:] > names[:-1]).all():
            return names, np.arange(len(names), dtype=np.int32)
        names, ranks = np.unique(names, return_inverse=True)
        return names, ranks.astype(np.int32)
    encoded = known.dictionary_encode()
    known = encoded.dictionary
    keys = pa.RecordBatch.from_arrays([pc.utf8_length(known), known], ["length", "text"])
    order = pc.sort_indices(keys, [("length", "ascending"), ("text", "ascending")])
    ranks = np.empty(len(known), np.int32)
    ranks[as_numpy(order)] = np.arange(len(known))
    return np.array(known.take(order).to_pylist(), object), ranks[as_numpy(encoded.indices)]

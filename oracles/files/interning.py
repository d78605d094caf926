"""Columns of ids into node indices, a batch at a time, so that they are never all in memory."""

import re
import unicodedata
from decimal import Decimal
from typing import Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oracles.csr import Indices
from oracles.errors import InputError, counted
from oracles.files.raw_graph import Links
from oracles.files.text_rows import SPREADSHEET_ERROR

BATCH_BYTES = 160 << 20

SMALL_NUMBERS = 1 << 27
"""Ids below this stand for themselves until the end, and need no hash table."""

_WHOLE = r"^((0|[1-9]\d{0,99})(\.0+)?|\d(\.\d+)?[eE]\+[01]\d)$"
_SPOILED = {
    r"^\d[.,]\d{1,8}[eE]\+[1-9]\d$": "has lost digits, which merges nodes; save the ids as text",
    f"^{SPREADSHEET_ERROR.pattern}$": "is a spreadsheet's error; mend those rows",
    r"^[(\[]+(-?[\d.]+|'[^']*'),?$": "is part of a tuple or list; put each id in double quotes",
    r"^(\[.*, .*\]|\d+: \d+)$": "is a list of nodes; see `file_format`, or give each link a row",
}


class Interner:
    """A collector of links, which numbers their ids. Ids are held as int64 for as long as each is a
    plainly written number.

    `typed` text was saved by a person's tools, whose differences of spelling are evened out. In a
    `two_sided` list each column numbers its own nodes.
    """

    def __init__(self, *, typed: bool = False, two_sided: bool = False) -> None:
        self._typed, self._two_sided = typed, two_sided
        self._type = pa.int64()
        self._known = pa.nulls(0, pa.int64())
        self._pending: list[Any] = []
        self._codes: list[Indices] = []
        self._arcs: list[Indices] = []

    def add(self, sources: Any, targets: Any, directions: Any = None) -> None:
        """Arrow arrays of strings or integers, without nulls, and of Gephi's link types."""
        if not len(sources):
            return
        for side, ids in zip("LR", [sources, targets], strict=True):
            if self._two_sided:
                ids = pc.utf8_replace_slice(ids, 0, 0, side)
            if self._type == pa.string() or (numbers := _as_numbers(ids)) is None:
                self._type, numbers = pa.string(), ids.cast(pa.string())
            self._pending.append(numbers)
        if directions is not None:
            arcs = pc.starts_with(directions, "directed", ignore_case=True)
            self._arcs.append(np.from_dlpack(arcs.cast(pa.int8())).astype(bool))
        if sum(ids.nbytes for ids in self._pending) > max(BATCH_BYTES, self._known.nbytes):
            self._encode()

    def links(self) -> Links:
        self._encode()
        if not self._codes:
            raise InputError("it holds no links")
        notes = ["Each column numbers its own nodes: L1, R1 and so on."] if self._two_sided else []
        if len(known := self._known):
            spelled = self._typed and self._type == pa.string()
            names, ranks = _sorted(_respelled(known, notes) if spelled else known)
            self._recode(ranks)
        else:
            names = self._index_small_numbers()
        codes, self._codes = self._codes, []
        pa.default_memory_pool().release_unused()
        blocks = list(zip(codes[::2], codes[1::2], strict=True))
        return Links(names, blocks, notes=notes).with_directions(self._arcs)

    def _encode(self) -> None:
        """Make the pending ids places in `_known`, unless all so far are small numbers."""
        if not self._pending:
            return
        pending, self._pending = [ids.cast(self._type) for ids in self._pending], []
        text = self._type == pa.string()
        if text or len(self._known) or pc.max(pa.chunked_array(pending)).as_py() >= SMALL_NUMBERS:
            if self._codes and not len(self._known):
                self._known = pa.array(self._index_small_numbers())
            known = self._known.cast(self._type)
            encoded = pa.chunked_array([known, *pending]).dictionary_encode().chunks
            self._known = encoded[-1].dictionary
            pending = [chunk.indices for chunk in encoded[-len(pending) :]]
        # One large array goes back to the system when it is freed, as many small ones would not.
        codes = np.concatenate(list(map(np.from_dlpack, pending)), dtype=np.int32)
        self._codes += np.split(codes, np.cumsum(list(map(len, pending[:-1]))))
        pa.default_memory_pool().release_unused()

    def _index_small_numbers(self) -> Indices:
        seen = np.zeros(max(int(codes.max()) for codes in self._codes) + 1, bool)
        for codes in self._codes:
            seen[codes] = True
        numbers = np.flatnonzero(seen).astype(np.int64, copy=False)
        places = np.empty(len(seen), np.int32)
        places[numbers] = np.arange(len(numbers))
        self._recode(places)
        return numbers

    def _recode(self, places: Indices) -> None:
        for codes in self._codes:
            codes[:] = places[codes]


def _as_numbers(ids: Any) -> Any:
    """The ids as int64 if `ids.as_number` takes each of them, or else None."""
    if pa.types.is_string(ids.type) and (
        pc.ascii_is_decimal(ids).false_count
        or (pc.max(pc.binary_length(ids.filter(pc.starts_with(ids, "0")))).as_py() or 0) > 1
    ):
        return None
    try:
        numbers = ids.cast(pa.int64())
    except pa.ArrowInvalid:
        return None
    return numbers if pc.min(numbers).as_py() >= 0 else None


def _sorted(known: Any) -> tuple[Indices, Indices]:
    """The distinct names in `ids.id_order`, and the place among them of each known id."""
    if (numbers := _as_numbers(known)) is not None:
        return np.unique(np.from_dlpack(numbers), return_inverse=True)
    encoded = known.dictionary_encode()
    known, places = encoded.dictionary, cast(Indices, np.from_dlpack(encoded.indices))
    keys = pa.RecordBatch.from_arrays([pc.utf8_length(known), known], ["length", "text"])
    order = pc.sort_indices(keys, [("length", "ascending"), ("text", "ascending")])
    ranks = np.argsort(np.from_dlpack(order)).astype(np.int32)
    return np.array(known.take(order).to_pylist(), object), ranks[places]


def _respelled(ids: Any, notes: list[str]) -> Any:
    """One spelling for accents, and `7` for `7.0` or `7e+00` where every id is a whole number."""
    for name in ids.filter(pc.match_substring_regex(ids, "|".join(_SPOILED)))[:1].to_pylist():
        fault = next(fault for sign, fault in _SPOILED.items() if re.match(sign, name))
        raise InputError(f"the id {name[:70]!r} {fault}")
    if not pc.match_substring_regex(ids, _WHOLE).false_count:
        numbers = list(map(Decimal, ids.to_pylist()))
        if all(number == int(number) for number in numbers):
            ids = pa.array([str(int(number)) for number in numbers])
    words = ids.filter(pc.invert(pc.match_substring_regex(ids, r"^-?\d+$")))
    if len(words) == 1 and str(words[0]).lower().rstrip(":") in ("total", "grand total", "sum"):
        raise InputError(f"the row with {str(words[0])!r} is not a link; delete it")
    if len(words) and not pc.match_substring_regex(words, r"^\d*[:,;]$").false_count:
        raise InputError(f"the id {str(words[0])!r} ends in a separator; see `file_format`")
    if 0 < 10 * len(words) < len(ids):
        odd = f"{counted(len(words), 'node')} such as {str(words[0])!r}"
        notes.append(f"Most ids are whole numbers, but those of {odd} are not.")
    if pc.string_is_ascii(ids).false_count:
        return pa.array([unicodedata.normalize("NFC", name) for name in ids.to_pylist()])
    return ids

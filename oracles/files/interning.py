"""Columns of ids into node indices, a batch at a time, so that the ids are never all in memory.

Arrays are made from buffers and read through them: Arrow's own converters import pandas.
"""

import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oracles.csr import Indices
from oracles.errors import InputError
from oracles.files.links import Links
from oracles.files.options import ReadOptions

BATCH_BYTES = 160 << 20

_WHOLE = r"^((0|[1-9]\d*)(\.0+)?|\d\.\d{15,}e\+\d\d)$"
_ROUNDED = r"^\d[.,]\d{1,5}E\+[1-9]\d$"


class Interner:
    """Gathers links. Ids are held as int64 for as long as each is a plainly written number.

    `typed` text was saved by a person's tools, whose differences of spelling are evened out.
    In a `two_sided` list each column numbers its own nodes.
    """

    def __init__(self, *, typed: bool = False, two_sided: bool = False) -> None:
        self._typed = typed
        self._two_sided = two_sided
        self._known = _arrow(np.empty(0, np.int64))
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
            self._arcs.append(_numpy(arcs.cast(pa.int8())).astype(bool))
        if self._pending_bytes > max(BATCH_BYTES, self._known.nbytes):
            self._encode()

    def has(self, name: str) -> bool:
        self._encode()
        return bool(pc.equal(self._known.cast(pa.string()), texts([name])[0]).true_count)

    def links(self, options: ReadOptions) -> Links:
        self._encode()
        notes = ["The two columns number separate nodes, here called L1, R1 and so on."]
        names, ranks = _sorted(self._known, self._typed)
        codes, self._codes = self._codes, []
        for block in codes:
            block[:] = ranks[block]
        links = Links(names, list(zip(codes[::2], codes[1::2], strict=True)))
        links.notes += notes if self._two_sided else []
        if self._arcs:
            links.declare_directions(self._arcs, options)
        return links

    def _use_text(self) -> None:
        if self._known.type != pa.string():
            self._encode()
            self._known = self._known.cast(pa.string())

    def _encode(self) -> None:
        if not self._pending:
            return
        encoded = pa.chunked_array([self._known, *self._pending]).dictionary_encode()
        self._codes += [_numpy(c.indices).copy() for c in encoded.chunks[-len(self._pending) :]]
        self._known = encoded.chunks[-1].dictionary
        self._pending, self._pending_bytes = [], 0
        del encoded
        pa.default_memory_pool().release_unused()


def texts(cells: Sequence[str]) -> Any:
    """An Arrow array of the strings."""
    encoded = [cell.encode() for cell in cells]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(
        len(cells), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))
    )


def _arrow(numbers: Indices) -> Any:
    return pa.Array.from_buffers(pa.int64(), len(numbers), [None, pa.py_buffer(numbers)])


def _numpy(numbers: Any) -> Indices:
    return np.frombuffer(
        numbers.buffers()[1],
        str(numbers.type),
        len(numbers),
        numbers.offset * numbers.type.byte_width,
    )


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


def _sorted(known: Any, typed: bool) -> tuple[Indices, Indices]:
    """The distinct names in `ids.id_order`, and the place among them of each known id."""
    if typed and known.type == pa.string():
        known = _respelled(known)
    if not len(known):
        raise InputError("it holds no links")
    if (numbers := _as_numbers(known)) is not None:
        names, ranks = np.unique(_numpy(numbers), return_inverse=True)
        return names, ranks.astype(np.int32)
    encoded = known.dictionary_encode()
    known = encoded.dictionary
    keys = pa.RecordBatch.from_arrays([pc.utf8_length(known), known], ["length", "text"])
    order = pc.sort_indices(keys, [("length", "ascending"), ("text", "ascending")])
    ranks = np.empty(len(known), np.int32)
    ranks[_numpy(order)] = np.arange(len(known))
    return np.array(known.take(order).to_pylist(), object), ranks[_numpy(encoded.indices)]


def _respelled(known: Any) -> Any:
    """One spelling for accents, and `7` for `7.0` where every id is a whole number."""
    if len(rounded := known.filter(pc.match_substring_regex(known, _ROUNDED))):
        raise InputError(
            f"the id {rounded[0].as_py()} was rounded by a spreadsheet, which merges nodes; "
            "export the file again with ids as text"
        )
    if not pc.match_substring_regex(known, _WHOLE).false_count:
        if pc.match_substring(known, ".").true_count:
            return texts([str(int(Decimal(name))) for name in known.to_pylist()])
    elif pc.string_is_ascii(known).false_count:
        return texts(
            [unicodedata.normalize("NFC", name.lstrip("\ufeff")) for name in known.to_pylist()]
        )
    return known

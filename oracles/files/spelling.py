"""Ids in a text file, as the tools that saved it may have spelled or spoiled them."""

import unicodedata
from decimal import Decimal
from typing import Any

import pyarrow.compute as pc

from oracles.errors import InputError
from oracles.files.arrays import texts
from oracles.files.rows import SPREADSHEET_ERROR
from oracles.words import counted

_WHOLE = r"^((0|[1-9]\d*)(\.0+)?|\d(\.\d+)?[eE]\+[01]\d)$"
_ROUNDED = r"^\d[.,]\d{1,8}[eE]\+[1-9]\d$"


def respelled(ids: Any, notes: list[str]) -> Any:
    """One spelling for accents, and `7` for `7.0` or `7e+00` where every id is a whole number."""
    plus = ids.filter(pc.match_substring(ids, "+"))
    if rounded := _matching(plus, _ROUNDED):
        raise InputError(
            f"the id {rounded[0]} has lost digits, which merges nodes; save the ids as text"
        )
    if errors := _matching(ids.filter(pc.starts_with(ids, "#")), f"^{SPREADSHEET_ERROR.pattern}$"):
        raise InputError(f"{errors[0]} is a spreadsheet's error, not an id; mend those rows")
    if not pc.match_substring_regex(ids, _WHOLE).false_count:
        numbers = list(map(Decimal, ids.to_pylist()))
        if all(number == int(number) for number in numbers):
            return texts([str(int(number)) for number in numbers])
    words = ids.filter(pc.invert(pc.match_substring_regex(ids, r"^-?\d+$")))
    if len(words) == 1 and str(words[0]).lower().rstrip(":") in ("total", "grand total", "sum"):
        raise InputError(f"the row with {str(words[0])!r} is not a link; delete it")
    if len(words) and not pc.match_substring_regex(words, r"^\d+[:,;]$").false_count:
        raise InputError(f"the id {str(words[0])!r} ends in a separator; use one throughout")
    if 0 < 10 * len(words) < len(ids):
        odd = f"{counted(len(words), 'node')} such as {str(words[0])!r}"
        notes.append(f"Most ids are whole numbers, but those of {odd} are not.")
    if pc.string_is_ascii(ids).false_count:
        return texts([unicodedata.normalize("NFC", id.lstrip("\ufeff")) for id in ids.to_pylist()])
    return ids


def _matching(ids: Any, pattern: str) -> list[str]:
    return list(ids.filter(pc.match_substring_regex(ids, pattern))[:1].to_pylist())

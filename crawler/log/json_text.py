"""Answers as JSON text, which is how the log holds them."""

from collections.abc import Mapping
from typing import Any

import msgspec

from oracles.errors import OracleError


def _as_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)


_encode = msgspec.json.Encoder(enc_hook=_as_json).encode
decode = msgspec.json.Decoder().decode


def encode(value: Any) -> str:
    try:
        return _encode(value).decode()
    except UnicodeEncodeError as error:
        raise OracleError(f"the source gave text that is not Unicode: {error.object!a}") from None


def as_logged(value: Any) -> Any:
    """A copy of `value` as a replay would read it, so that a live run sees the same."""
    return decode(encode(value)) if value else None

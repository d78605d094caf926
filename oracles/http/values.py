"""The ids, counts and attributes in a reply, checked and made safe to keep."""

import re
from typing import Any

import msgspec

from oracles.http.expressions import wrong_shape
from oracles.http.routes import map_text
from oracles.http.secrets import Secrets
from oracles.protocol import Attributes, NodeId

_IDS = list[str | int]
_DEEPEST_ATTRIBUTE = 20  # lists and objects within one another; the log's encoder is recursive
_SURROGATES = re.compile("[\ud800-\udfff]")


class Values:
    """The reader of one source's ids and attributes, which masks any secret in them."""

    def __init__(self, secrets: Secrets, id_prefix: str) -> None:
        self._secrets, self._id_prefix = secrets, id_prefix

    def ids(self, found: list[Any], where: str, kind: str | None = None) -> list[NodeId]:
        try:
            ids = msgspec.convert(found, _IDS)
            text = msgspec.json.encode(ids).decode()
        except msgspec.ValidationError:
            raise wrong_shape(f"{where} is not text or a whole number") from None
        except UnicodeError:
            raise wrong_shape(f"{where} is not valid Unicode text") from None
        if self._secrets.mask_data(text) != text:
            ids = map_text(ids, self._secrets.mask_id)
        if self._id_prefix:
            ids = map_text(ids, lambda node: node.removeprefix(self._id_prefix))
        return [f"{kind}:{node}" for node in ids] if kind else ids

    def attributes(self, found: Any) -> Attributes:
        if not isinstance(found, dict):
            return {}
        return {name: value for name, value in self._kept(found, 0).items() if value is not None}

    def _kept(self, value: Any, depth: int) -> Any:
        if isinstance(value, str):
            value = value if value.isascii() else _SURROGATES.sub("\ufffd", value)
            return self._secrets.mask_data(value)
        if not isinstance(value, dict | list):
            return value
        if depth > _DEEPEST_ATTRIBUTE:
            return None
        if isinstance(value, list):
            return [self._kept(part, depth + 1) for part in value]
        return {self._kept(key, 0): self._kept(part, depth + 1) for key, part in value.items()}


def count(value: Any) -> int | None:
    """A reported length, which may be written as text. Anything else is unknown."""
    if isinstance(value, str) and re.fullmatch(r"\s*[0-9]{1,18}\s*", value):
        return int(value)
    if type(value) in (int, float) and 0 <= value < 2**53 and value % 1 == 0:
        return int(value)
    return None

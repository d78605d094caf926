"""JMESPath expressions from a profile."""

import re
from collections.abc import Callable
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from oracles.errors import OracleError


class Expression:
    """Call `find` on JSON data. Raises `ValueError` for text that is not JMESPath."""

    def __init__(self, text: str) -> None:
        self.text = text
        try:
            self._compiled = jmespath.compile(text)
        except JMESPathError:
            raise ValueError(f"{text!r} is not a JMESPath expression") from None
        # A plain key is the usual case, and is looked up once for every listed node.
        self.find: Callable[[Any], Any] = (
            self._look_up if re.fullmatch(r"\w+", text) else self._search
        )

    def _look_up(self, data: Any) -> Any:
        return data.get(self.text) if isinstance(data, dict) else None

    def _search(self, data: Any) -> Any:
        try:
            return self._compiled.search(data)
        except (JMESPathError, TypeError):  # its message would quote the reply
            raise OracleError(
                f"the reply's shape is not the profile's: `{self.text}` cannot be applied to it"
            ) from None

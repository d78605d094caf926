"""JMESPath expressions from a profile."""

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
        # Plain keys, alone or as {name: key, ...}, are the usual case, and are looked up for every
        # listed node: the interpreter would cost more than the request.
        tree = self._compiled.parsed
        self.find: Callable[[Any], Any] = self._search
        if tree["type"] == "field":
            key = tree["value"]
            self.find = lambda data: data.get(key) if type(data) is dict else None
        elif tree["type"] == "multi_select_dict":
            parts = {pair["value"]: pair["children"][0] for pair in tree["children"]}
            if all(part["type"] == "field" for part in parts.values()):
                keys = [(name, part["value"]) for name, part in parts.items()]
                self.find = lambda data: (
                    {name: data.get(key) for name, key in keys} if type(data) is dict else None
                )

    def _search(self, data: Any) -> Any:
        try:
            return self._compiled.search(data)
        except (JMESPathError, TypeError):  # its message would quote the reply
            raise OracleError(
                f"the reply's shape is not the profile's: `{self.text}` cannot be applied to it"
            ) from None

"""Keeping tokens out of everything but the requests that need them.

Each secret has the name of an environment variable, and stands as `${NAME}` in whatever is kept:
URLs, cursors and messages. It is put back only as a request is sent.
"""

import hashlib
import os
import re
from typing import Any
from urllib.parse import quote, unquote

from oracles.errors import InputError

_PLACEHOLDER = re.compile(r"\$\{(\w+)\}")
_SECRET_NAME = re.compile(
    r"(?!sort|order|page|next).*(key(?!word)|token|secret|pass(w|$)|pwd|auth(?!ors?(?![a-z]))"
    r"|sig(nature)?$|credential|session|bearer|jwt|cookie|app_?id|client_id|^(k|code|access)$)",
    re.IGNORECASE,
)
_TOKEN_CHARACTERS = re.compile(r"[\w%+/=:.~-]{16,}")
_SWITCH = re.compile(r"\d(?=[A-Za-z])|[A-Za-z](?=\d)")
_URL = re.compile(r"(?:(\w+://)(?:([^/?#]*)@)?([^/?#]*))?([^?#]*)(?:\?([^#]*))?", re.DOTALL)
_UNMISTAKABLE = 8  # a shorter secret may well be part of an innocent word


class Secrets:
    def __init__(self) -> None:
        self._values: dict[str, str] = {}
        self._patterns: dict[str, re.Pattern[str]] = {}

    def __bool__(self) -> bool:
        return bool(self._values)

    def add(self, name: str, value: str) -> str:
        """Remember a secret, and return its placeholder."""
        if not value.isprintable():
            raise InputError(f"the token in {name} is not one line of text")
        while self._values.setdefault(name, value) != value:
            name += "_"
        pattern = "".join(map(_spellings, value))
        if len(value) < _UNMISTAKABLE:
            pattern = rf"(?<![A-Za-z0-9]){pattern}(?![A-Za-z0-9])"
        self._patterns[name] = re.compile(pattern)
        return "${" + name + "}"

    def from_environment(self, name: str) -> str | None:
        """The placeholder for that variable, if it is set."""
        value = os.environ.get(name, "").strip()
        return self.add(name, value) if value else None

    def take_from_url(self, url: str) -> str:
        """`url` with a placeholder for its login and for each part that looks like a token."""
        self._require(url)
        parts = _URL.match(url)
        assert parts  # every part of the pattern is optional
        scheme, login, host, path, query = parts.groups("")
        if login:
            login = self._take("WALKCENSUS_LOGIN", login) + "@"
        path = "/".join(map(self._take_if_random, path.split("/")))
        query = "&".join(map(self._take_from_param, query.split("&")))
        return f"{scheme}{login}{host}{path}{'?' if query else ''}{query}"

    def take_from_header(self, name: str, value: str) -> None:
        """Learn the secrets in a header's value, so that an echo of them is masked."""
        self._require(value)
        if _SECRET_NAME.match(name) and value.strip():
            self._take(_variable(name), value.split()[-1])

    def mask(self, text: str) -> str:
        for name, pattern in self._patterns.items():
            text = pattern.sub("${" + name + "}", text)
        return text

    def mask_data(self, data: Any) -> Any:
        """JSON data with all of its text masked."""
        if isinstance(data, dict):
            return {self.mask(key): self.mask_data(value) for key, value in data.items()}
        if isinstance(data, list):
            return [self.mask_data(value) for value in data]
        return self.mask(data) if isinstance(data, str) else data

    def reveal(self, text: str) -> str:
        return _PLACEHOLDER.sub(lambda found: self._values.get(found[1], found[0]), text)

    def reveal_in_url(self, url: str) -> str:
        def escaped(found: re.Match[str]) -> str:
            return quote(self._values.get(found[1], found[0]), safe=":")

        return _PLACEHOLDER.sub(escaped, url) if "${" in url else url

    def _require(self, text: str) -> None:
        for name in _PLACEHOLDER.findall(text):
            if name not in self._values and not self.from_environment(name):
                raise InputError(
                    f"set the environment variable {name}: it stands for a secret in this "
                    "API's address or headers, and secrets are never saved"
                )

    def _take(self, name: str, typed: str) -> str:
        if not typed or "{node}" in typed or "{direction}" in typed or _PLACEHOLDER.search(typed):
            return typed
        return self.add(name, unquote(typed))

    def _take_from_param(self, param: str) -> str:
        name, equals, value = param.partition("=")
        if not equals:
            return self._take_if_random(param)
        if _SECRET_NAME.match(name):
            return f"{name}={self._take(_variable(name), value)}"
        return f"{name}={self._take_if_random(value)}"

    def _take_if_random(self, typed: str) -> str:
        if not _looks_random(typed):
            return typed
        # It may as well name a data set, so two of them must not look alike in the log.
        digest = hashlib.sha256(typed.encode()).hexdigest()[:6]
        return self._take(_variable(f"secret_{digest}"), typed)


def _looks_random(text: str) -> bool:
    """Unlike `social-graph-2024-v2`, a token is one long word, or jumbles letters and digits."""
    switches = len(_SWITCH.findall(text))
    return bool(_TOKEN_CHARACTERS.fullmatch(text)) and switches >= (1 if text.isalnum() else 3)


def _variable(name: str) -> str:
    return "WALKCENSUS_" + re.sub(r"[^A-Z0-9]", "_", name.upper())


def _spellings(character: str) -> str:
    """A pattern for the character as it stands, or percent-encoded any number of times."""
    encoded = "".join(f"%(?:25)*{byte:02x}" for byte in character.encode())
    plain = "[ +]" if character in " +" else re.escape(character)
    return f"(?:{plain}|(?i:{encoded}))"

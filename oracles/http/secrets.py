"""Keeping tokens out of everything but the requests that need them.

A secret is what the user declared as one, or the value of one of a few parameters and headers that
hold nothing else. It stands as `${NAME}` in whatever is kept: URLs, cursors, ids, attributes and
messages. It is put back only as a request is sent.
"""

import base64
import functools
import hashlib
import os
import re
from collections.abc import Iterable
from urllib.parse import quote, unquote

from oracles.errors import InputError, NodeUnavailable

TOKEN_PARAMS = ("access_token", "api_key", "apikey", "auth_token", "client_secret", "private_token")
"""Parameters that hold a credential wherever they occur, even in a link that the server made."""

TYPED_PARAMS = (*TOKEN_PARAMS, "key", "password", "secret", "token")
"""Parameters that are masked in an address that the user typed."""

TOKEN_HEADERS = ("api_key", "authorization", "cookie", "private_token", "x_api_key", "x_auth_token")

_PLACEHOLDER = re.compile(r"\$\{(\w+)\}")
_PLACEHOLDER_IN_ID = re.compile(r"\$\{(\w+)(?::(\w+))?\}")
_UNMISTAKABLE = 8  # a shorter secret may well be an ordinary word or number too
_TOKEN_IN_LINK = re.compile(
    rf"(?<=[?&;])({'|'.join(TOKEN_PARAMS)})=([\w%+/=.~|-]{{{_UNMISTAKABLE},}})", re.IGNORECASE
)
_URL = re.compile(r"(?:(\w+://)(?:([^/?#]*)@)?([^/?#]*))?([^?#]*)(?:\?([^#]*))?", re.DOTALL)
_LOGIN = "WALKCENSUS_LOGIN"


class Secrets:
    """The secrets of one source."""

    def __init__(self) -> None:
        self._values: dict[str, str] = {}
        self._patterns: dict[str, tuple[str, re.Pattern[str]]] = {}
        self._from_links: dict[str, str] = {}

    def add(self, name: str, value: str) -> str:
        """Remember a secret that may be sent to the API, and return its placeholder."""
        while self._values.setdefault(name, value) != value:
            name += "_"
        self.hide(name, value)
        return "${" + name + "}"

    def hide(self, name: str, value: str) -> str:
        """Mask a secret from now on, but never put it back. Returns the value."""
        if not value.isprintable():
            raise InputError(f"the token in {name} is not one line of text")
        pattern = "".join(map(_spellings, value))
        if len(value) < _UNMISTAKABLE:
            pattern = rf"(?<![A-Za-z0-9]){pattern}(?![A-Za-z0-9])"
        else:
            pattern += "|" + re.escape(base64.b64encode(value.encode()).decode().rstrip("="))
        if value not in self._patterns:  # the longest first, since one may hold another
            both = [*self._patterns.items(), (value, (name, re.compile(pattern)))]
            self._patterns = dict(sorted(both, key=lambda pair: -len(pair[0])))
        return value

    def take_from_url(self, url: str) -> str:
        """`url` with a placeholder for its login and for each of `TYPED_PARAMS`."""
        self.declare(url)
        parts = _URL.match(url)
        assert parts  # every part of the pattern is optional
        scheme, login, host, path, query = parts.groups("")
        if login:
            login = self._take(_LOGIN, login) + "@"
        query = "&".join(map(self._take_from_param, query.split("&")))
        return f"{scheme}{login}{host}{path}{'?' if query else ''}{query}"

    def take_from_header(self, name: str, value: str) -> None:
        """Learn the secrets in a header's value, so that an echo of them is masked."""
        self.declare(value)
        if is_token_header(name) and value.strip():
            self._take(_variable(name), value.split()[-1])

    def declare(self, text: str) -> str:
        """Learn each `${NAME}` in `text` from the environment, and return the text revealed."""
        for name in _PLACEHOLDER.findall(text):
            if name not in self._values:
                if not (value := from_environment(name)):
                    raise InputError(
                        f"set the environment variable {name}: it stands for a secret in this "
                        "API's address, headers or body, and secrets are never saved"
                    )
                self.add(name, value)
        return self.reveal(text)

    def declared(self) -> list[str]:
        return list(self._values.values())

    def selectors(self, text: str) -> list[str]:
        """The secrets in `text` that may pick a network, since nothing marks them as tokens."""
        tokens = rf"(?i:(?<=[?&])(?:{'|'.join(TOKEN_PARAMS)})=)\$\{{\w+\}}|//[^/?#\s]*@"
        names = _PLACEHOLDER.findall(re.sub(tokens, "", text))
        return [self._values[name] for name in names if name in self._values]

    def mask(self, text: str) -> str:
        """A message with no secret in it, however short."""
        return self._masked(text, 0)

    def mask_data(self, text: str) -> str:
        """Text from the network with no secret in it that could not be ordinary data."""
        return self._masked(text, _UNMISTAKABLE)

    def mask_id(self, text: str) -> str:
        """The same for an id. Its placeholders are signed, so that no node's name can fake one."""
        return self._masked(text, _UNMISTAKABLE, signed=True)

    def mask_target(self, target: str) -> str:
        """The same for a path and query, where a short secret is known by its parameter."""
        path, mark, query = self.mask_data(target).partition("?")
        short = {value: name for name, value in self._values.items()}
        params = []
        for name, equals, value in (param.partition("=") for param in query.split("&")):
            if _plain(name) in TYPED_PARAMS and unquote(value) in short:
                value = "${" + short[unquote(value)] + "}"
            params.append(name + equals + value)
        return path + mark + "&".join(params)

    def _masked(self, text: str, shortest: int, signed: bool = False) -> str:
        for value, (name, pattern) in self._patterns.items():
            if len(text) >= len(value) >= shortest and pattern.search(text):
                signature = f":{fingerprint(value)}" if signed else ""
                text = pattern.sub(f"${{{name}{signature}}}", text)
        return _TOKEN_IN_LINK.sub(self._take_from_link, text) if "=" in text else text

    def reveal(self, text: str) -> str:
        return _PLACEHOLDER.sub(lambda found: self._values.get(found[1], found[0]), text)

    def reveal_id(self, text: str) -> str:
        def value(found: re.Match[str]) -> str:
            secret = self._values.get(found[1])
            if secret and found[2] == fingerprint(secret):
                return secret
            return self._from_links.get(found[1], found[0])

        return _PLACEHOLDER_IN_ID.sub(value, text) if "${" in text else text

    def reveal_in_url(self, target: str) -> str:
        def escaped(found: re.Match[str]) -> str:
            if found[1] in self._values:
                return quote(self._values[found[1]], safe=":")
            if found[1] not in self._from_links:  # in mid-list, this error begins the list again
                raise NodeUnavailable("the link to the next page held a token, which was not saved")
            return self._from_links[found[1]]

        return _PLACEHOLDER.sub(escaped, target) if "${" in target else target

    def _take(self, name: str, typed: str) -> str:
        if not typed or re.search(r"\{(nodes?|direction|seed)(:\w+)?\}|\$\{\w+\}", typed):
            return typed
        return self.add(name, unquote(typed))

    def _take_from_param(self, param: str) -> str:
        name, equals, value = param.partition("=")
        if equals and _plain(name) in TYPED_PARAMS:
            return f"{name}={self._take(_variable(name), value)}"
        return param

    def _take_from_link(self, found: re.Match[str]) -> str:
        name = _variable(f"{found[1]}_{hashlib.sha256(found[2].encode()).hexdigest()[:10]}")
        self._from_links[name] = found[2]
        return f"{found[1]}=${{{name}}}"


def from_environment(name: str | None) -> str:
    return os.environ.get(name, "").strip() if name else ""


def is_token_header(name: str) -> bool:
    return _plain(name) in TOKEN_HEADERS


@functools.cache
def fingerprint(secret: str) -> str:
    """Eight characters that tell secrets apart. They are too few and too slow to recover one."""
    return hashlib.pbkdf2_hmac("sha256", secret.encode(), b"walkcensus", 20_000, 4).hex()


def fingerprint_of(secrets: Iterable[str]) -> str:
    """One fingerprint for all of them, or nothing if there are none."""
    joined = "\n".join(filter(None, secrets))
    return joined and fingerprint(joined)


def _plain(name: str) -> str:
    return name.lower().replace("-", "_")


def _variable(name: str) -> str:
    return "WALKCENSUS_" + re.sub(r"[^A-Z0-9]", "_", name.upper())


def _spellings(character: str) -> str:
    """A pattern for the character as it stands, or escaped for a URL, JSON or HTML."""
    if character.isascii() and character.isalnum():  # nothing escapes these
        return character
    code = ord(character)
    percent = "".join(f"%(?:25){{0,4}}{byte:02x}" for byte in character.encode())
    escaped = rf"{percent}|\\{{1,16}}u{code:04x}|&#x0*{code:x};|&#0*{code};|&[a-z]{{2,6}};"
    plain = "[ +]" if character in " +" else re.escape(character)
    return rf"(?:(?i:{escaped})|\\{{0,16}}{plain})"

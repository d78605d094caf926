"""Who may ask the mock, and how often: its tokens and its rate limits."""

import base64
import hmac
import json
import math
import secrets
import time
from dataclasses import dataclass, replace
from typing import Literal

TokenProblem = Literal["missing", "invalid", "expired"]

USUAL_LIFETIME = 3600
"""The seconds promised for a token that in fact never expires."""

USUAL_SECRET = "mock"

_REFRESH_LIFETIME = 90 * 86400


@dataclass
class RateWindow:
    """One limit, and how much of it is used in the period that `ends` (in epoch seconds)."""

    limit: int
    seconds: float
    later_pages_only: bool = False
    used: int = 0
    ends: float = 0.0

    @property
    def remaining(self) -> int:
        return self.limit - self.used

    @property
    def wait(self) -> float:
        return max(0.0, self.ends - time.time())


class RateLimit:
    """A rate limit in fixed windows, as the services keep theirs.

    A window opens with the first request after the last one ended, or else on the clock.
    """

    def __init__(self, windows: list[RateWindow], on_the_clock: bool) -> None:
        self._windows = windows
        self._on_the_clock = on_the_clock

    def admit(self, later_page: bool) -> tuple[bool, RateWindow | None]:
        """Count a request. Returns whether it is allowed, and a copy of the tightest window."""
        windows = [window for window in self._windows if later_page or not window.later_pages_only]
        if not windows:
            return True, None
        now = time.time()
        for window in windows:
            if now >= window.ends:
                opens = now - now % window.seconds if self._on_the_clock else now
                window.used, window.ends = 0, opens + window.seconds
        allowed = all(window.remaining for window in windows)
        for window in windows:
            window.used += allowed
        return allowed, replace(min(windows, key=lambda window: (window.remaining, -window.ends)))


class TokenIssuer:
    """The tokens that the mock has given out.

    `secret` is both a first token and the credential that buys more, whether it is sent as a
    client secret, a password or a refresh token. If there is none, any credential will do, and the
    first token is `USUAL_SECRET`.
    """

    def __init__(self, secret: str | None, lifetime: int | None) -> None:
        self.required = secret is not None or lifetime is not None
        self.lifetime = lifetime or USUAL_LIFETIME
        self._secret, self._first = secret, secret or USUAL_SECRET
        self._lasts = lifetime or math.inf
        self._expiry: dict[str, float] = {}

    def problem_with(self, token: str) -> TokenProblem | None:
        """Why a request with this token is refused, if it is."""
        if not self.required:
            return None
        if token == self._first:  # its life starts when it is first used
            self._expiry.setdefault(token, time.monotonic() + self._lasts)
        if token not in self._expiry:
            return "invalid" if token else "missing"
        return "expired" if time.monotonic() >= self._expiry[token] else None

    def issue(self, credential: object) -> tuple[str, str] | None:
        """A new access token and refresh token, or None if the credential is wrong."""
        if not (credential and isinstance(credential, str)):
            return None
        signed = credential.rpartition(".")[0]
        if self._secret not in (None, credential) and credential != self._sealed(signed, "refresh"):
            return None
        access = self._sealed(_claims(self.lifetime), "access")
        self._expiry[access] = time.monotonic() + self._lasts
        return access, self._sealed(_claims(_REFRESH_LIFETIME), "refresh")

    def expire(self) -> None:
        """End the life of every access token so far."""
        self.required = True
        self._expiry = dict.fromkeys([*self._expiry, self._first], -math.inf)

    def _sealed(self, claims: str, use: str) -> str:
        """A JWT, as Bluesky's clients read the expiry from theirs. Since it is signed with the
        secret, a refresh token is still good after the mock is started again."""
        signature = hmac.digest(f"{use} {self._secret}".encode(), claims.encode(), "sha256")
        return f"{claims}.{_base64(signature)}"


def _claims(lifetime: int) -> str:
    now = int(time.time())
    parts = {"alg": "HS256"}, {"iat": now, "exp": now + lifetime, "jti": secrets.token_hex(8)}
    return ".".join(_base64(json.dumps(part).encode()) for part in parts)


def _base64(content: bytes) -> str:
    return base64.urlsafe_b64encode(content).decode().rstrip("=")

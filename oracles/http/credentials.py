"""Which credentials go with a request, and how a token that expires is renewed."""

import asyncio
import base64
import hashlib
import math
import os
import re
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from urllib.parse import quote_plus

from oracles.errors import InputError, OracleError
from oracles.http.expressions import value_at
from oracles.http.profile import Auth, Renewal
from oracles.http.replies import Reply, Rule, printable, usual_rule
from oracles.http.secrets import Secrets, fingerprint_of, from_environment

PostForm = Callable[[str, dict[str, str], dict[str, str] | None], Awaitable[Reply]]
"""Sends a form to a URL, with headers."""

_USED_SHARE = 0.9  # of a token's life, so that it does not expire on its way to the server
_FRUITLESS_RENEWALS = 2  # the first new token may have expired during a long wait


class Credentials:
    """The login or token of one source. `advice` says what to do if the API refuses it."""

    def __init__(
        self, auth: Auth | None, token_env: str | None, login: str, secrets: Secrets
    ) -> None:
        self.headers: dict[str, str] = {}
        self.params: dict[str, str] = {}
        self.renewer: TokenRenewer | None = None
        self._auth = auth
        if login:
            self.headers["Authorization"] = _basic(secrets.reveal(login), secrets)
            self.advice = "check the login in the URL"
        elif token_env or auth:
            self._find_token(token_env, secrets)
        else:
            self.advice = "if the API needs a token, name its environment variable as `token_env`"
        self.account = fingerprint_of(self.renewer.lasting if self.renewer else secrets.declared())

    def _find_token(self, token_env: str | None, secrets: Secrets) -> None:
        auth = self._auth or Auth(token_env)
        variable = token_env or auth.env
        if (
            variable
            and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", variable)
            and variable not in os.environ
        ):
            raise InputError("give the name of the token's environment variable, not the token")
        if variable and (token := from_environment(variable)):
            secrets.add(variable, token)
            self.use(token)
        has_token = bool(self.headers or self.params)
        needed = _variables(auth.renew) if auth.renew else []
        if auth.renew and all(map(from_environment, needed)):
            self.renewer = TokenRenewer(auth.renew, secrets, self.use, has_token)
            self.advice = f"check what {' and '.join(needed)} may read"
            return
        ways = [f"a valid token in the environment variable {variable}"] if variable else []
        ways += [f"the credentials to get one in {' and '.join(needed)}"] if needed else []
        if not has_token and (token_env or auth.required or not variable):
            raise InputError(f"this API needs a token: put {', or '.join(ways)}")
        self.advice = f"check the token in {variable}" if has_token else f"put {ways[0]}"
        if has_token and needed:
            self.advice += f", or have it renewed by setting {' and '.join(needed)}"

    def use(self, token: str) -> None:
        auth = self._auth
        if auth and auth.param:
            self.params[auth.param] = token
        else:
            header = auth.header.title() if auth else "Authorization"
            usual = "Bearer " if header == "Authorization" else ""
            self.headers[header] = (
                auth.prefix if auth and auth.prefix is not None else usual
            ) + token


class TokenRenewer:
    """The client of a token endpoint. It gives each new token to `use`.

    Many services retire a refresh token as they issue the next. So that a killed run can go on,
    the latest is kept in a private file, whose name is a hash of the first and of the endpoint.
    """

    def __init__(
        self, renewal: Renewal, secrets: Secrets, use: Callable[[str], None], has_token: bool
    ) -> None:
        self.url = renewal.url
        self.number = 0
        """How many tokens have been got."""
        self._renewal, self._secrets, self._use = renewal, secrets, use
        self._client = renewal.client_id or from_environment(renewal.client_id_env)
        self._client_secret, self._first_refresh = (
            secrets.hide(name, from_environment(name)) if name else ""
            for name in (renewal.client_secret_env, renewal.refresh_env)
        )
        self.lasting = [self._client, self._client_secret, self._first_refresh]
        self._good_until = math.inf if has_token else 0.0
        self.reset()

    def reset(self) -> None:
        """Begin a sitting, perhaps on another event loop."""
        self._turn = asyncio.Lock()
        self._refusal: OracleError | None = None
        self._fruitless = 0

    async def ensure(self, post: PostForm) -> None:
        """Get a token, unless the present one is good."""
        async with self._turn:
            if self._refusal:
                raise OracleError(str(self._refusal))
            if time.time() >= self._good_until:
                await self._renew(post)

    def accepted(self) -> None:
        self._fruitless = 0

    def refused(self, number: int) -> bool:
        """Note that the token with that number was refused. Returns whether another may do."""
        if number == self.number:
            if self._fruitless >= _FRUITLESS_RENEWALS:
                return False
            self._good_until = 0.0
        return True

    async def _renew(self, post: PostForm) -> None:
        bluesky, asked_at = self._renewal.grant == "bluesky", time.time()
        refresh = self._first_refresh and self._latest_refresh()
        if bluesky:
            reply = await post(self.url, {"Authorization": f"Bearer {refresh}"}, None)
        else:
            reply = await post(self.url, *self._oauth_request(refresh))
        token, next_refresh = (
            value_at(reply.body, (key,))
            for key in (
                ("accessJwt", "refreshJwt") if bluesky else ("access_token", "refresh_token")
            )
        )
        if not (token and isinstance(token, str) and token.isprintable()):
            raise self._failure(reply)
        if isinstance(next_refresh, str) and next_refresh not in ("", refresh):
            self._secrets.hide("REFRESH_TOKEN", next_refresh)
            if refresh:
                self._keep(next_refresh)
        self._use(self._secrets.hide("ACCESS_TOKEN", token))
        life = str(value_at(reply.body, ("expires_in",)))
        seconds = float(life) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", life) else 0.0
        self._good_until = asked_at + _USED_SHARE * (seconds or math.inf)
        self.number += 1
        self._fruitless += 1

    def _oauth_request(self, refresh: str) -> tuple[dict[str, str], dict[str, str]]:
        renewal = self._renewal
        headers, form = {}, {"grant_type": renewal.grant, "refresh_token": refresh}
        if renewal.basic:
            login = f"{quote_plus(self._client)}:{quote_plus(self._client_secret)}"
            headers["Authorization"] = _basic(login, self._secrets)
        else:
            form |= {"client_id": self._client, "client_secret": self._client_secret}
        return headers, {name: value for name, value in (form | renewal.params).items() if value}

    def _failure(self, reply: Reply) -> OracleError:
        """Only the error's own words are quoted, since the rest of the body may hold a token."""
        said = (value_at(reply.body, (key,)) for key in ("error", "error_description", "message"))
        words = " ".join(
            [f"HTTP {reply.status}", *(part for part in said if isinstance(part, str))]
        )
        cause = f"no new token was issued ({printable(self._secrets.mask(words))})"
        rule = usual_rule(reply)
        if rule and rule.means in ("failed", "throttled"):
            return Rule(rule.means, reply.status, say=cause).error(reply, self._secrets.mask)
        keys = "'url' and 'basic'" if self._client_secret else "'url'"
        names = " and ".join(_variables(self._renewal))
        self._refusal = OracleError(f"{cause}: check {names}, and {keys} in [auth.renew]")
        return self._refusal

    @property
    def _file(self) -> Path:
        state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
        name = hashlib.sha256(f"{self.url} {self._first_refresh}".encode()).hexdigest()[:32]
        return Path(state, "walkcensus", "refresh-tokens", name)

    def _latest_refresh(self) -> str:
        # The folder is made first, so that a token is not retired whose successor cannot be kept.
        self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self._file.exists():
            return self._first_refresh
        return self._secrets.hide("REFRESH_TOKEN", self._file.read_text("utf-8"))

    def _keep(self, refresh: str) -> None:
        with tempfile.NamedTemporaryFile(dir=self._file.parent, delete=False) as file:
            file.write(refresh.encode())
        os.replace(file.name, self._file)


def _variables(renewal: Renewal) -> list[str]:
    names = (renewal.client_id_env, renewal.client_secret_env, renewal.refresh_env)
    return [name for name in names if name]


def _basic(login: str, secrets: Secrets) -> str:
    return "Basic " + secrets.hide("WALKCENSUS_BASIC", base64.b64encode(login.encode()).decode())

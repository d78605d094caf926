"""The one server that an oracle talks to: its address, and a single request to it."""

import base64
import os
import re
from importlib.metadata import version
from urllib.parse import quote, urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import msgspec
from yarl import URL

from oracles.errors import InputError, OracleError, RequestFailed
from oracles.http.options import ApiOptions
from oracles.http.paging import with_params
from oracles.http.profile import Profile
from oracles.http.reply import NOT_JSON, Reply
from oracles.http.secrets import Secrets

_ORIGIN = re.compile(r"(https?://)(?:([^/?#]*)@)?([^/?#]+)", re.IGNORECASE)
_SECRET_PARAM = re.compile(r"[?&]([\w.-]+)=(\$\{\w+\})(?=&|$)")
_URL_CHARACTERS = "%/?&=:@!$'()*+,;~{}"


class Server:
    """Requests name a *target*, a path and query with its secrets masked, so none can stray."""

    def __init__(self, url: str, profile: Profile, options: ApiOptions, secrets: Secrets) -> None:
        self._secrets = secrets
        self._options = options
        self._cookies = profile.cookies
        self._session: aiohttp.ClientSession | None = None
        self._entries = 0

        self._url, login = _split_origin(url)
        self.origin = str(self._url)
        host = self._url.host or ""
        self.is_local = bool(re.fullmatch(r"localhost|::1|127(\.\d+){3}", host))
        self._proxy = (
            None if self.is_local or proxy_bypass(host) else getproxies().get(self._url.scheme)
        )

        self._headers = {"Accept": "application/json", "User-Agent": self._user_agent(profile)}
        for name, value in profile.headers.items():
            secrets.take_from_header(name, value)
            self._headers[name.title()] = secrets.reveal(value)
        # Sent with every request, since a next link seldom repeats a key typed into the URL.
        self._token_params = {k: secrets.reveal(v) for k, v in _SECRET_PARAM.findall(url)}
        self.token_advice = self._authorise(profile, login)

    def _user_agent(self, profile: Profile) -> str:
        contact = self._options.contact or os.environ.get("WALKCENSUS_CONTACT", "").strip()
        if not contact.isprintable():
            raise InputError("WALKCENSUS_CONTACT must be one line of text")
        if not contact and profile.contact == "required" and not self.is_local:
            raise InputError("this service asks who is crawling: give --contact, such as an e-mail")
        comment = " (" + re.sub(r"[()\\]", r"\\\g<0>", contact) + ")" if contact else ""
        return f"walkcensus/{version('walkcensus')}{comment} aiohttp/{aiohttp.__version__}"

    def _authorise(self, profile: Profile, login: str) -> str:
        """Arrange for credentials to be sent, and return what to say if they are refused."""
        if login:
            basic = base64.b64encode(self._secrets.reveal(login).encode()).decode()
            self._secrets.add("WALKCENSUS_BASIC", basic)
            self._headers["Authorization"] = f"Basic {basic}"
            return "check the login in the URL"
        auth = profile.auth
        variable = self._options.token_env or (auth and auth.env)
        if not variable:
            return "if the API needs a token, name its environment variable with --token-env"
        if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", variable) and variable not in os.environ:
            raise InputError("give the name of the token's environment variable, not the token")
        placeholder = self._secrets.from_environment(variable)
        if placeholder is None:
            if self._options.token_env or (auth and auth.required):
                raise InputError(f"this API needs a token in the environment variable {variable}")
            return f"put a valid token in the environment variable {variable}"
        token = self._secrets.reveal(placeholder)
        if auth and auth.param:
            self._token_params[auth.param] = token
        else:
            header = auth.header.title() if auth else "Authorization"
            usual = "Bearer " if header == "Authorization" else ""
            prefix = auth.prefix if auth and auth.prefix is not None else usual
            self._headers[header] = prefix + token
        return f"check the token in {variable}"

    def template(self, url: str) -> str:
        """The target in one of the profile's own URLs."""
        origin = _ORIGIN.match(url)
        if not origin or _split_origin(url)[0] != self._url:
            raise InputError("all of a profile's URLs must be on one server")
        return quote("/" + url[origin.end() :].removeprefix("/"), safe=_URL_CHARACTERS)

    def follow(self, reply: Reply, link: str) -> str:
        """The target of a redirect or next link in `reply`. Another server is refused."""
        try:
            place = urlsplit(urljoin(self.origin + reply.target, link.strip()))
            other = f"{place.scheme}://{place.netloc.rpartition('@')[2]}"
            url = URL(other)
            # Behind a proxy, a server often calls itself http where its users say https.
            downgraded = str(url) == "http" + self.origin.removeprefix("https")
            if downgraded or str(url) == self.origin:
                target = (place.path or "/") + (f"?{place.query}" if place.query else "")
                return quote(self._secrets.mask(target), safe=_URL_CHARACTERS)
        except ValueError:
            raise OracleError("the API sent a link that is not a URL") from None
        other = ascii(self._secrets.mask(other))
        raise OracleError(
            f"the API leads from {self.origin} to another server, {other}, which is not followed: "
            "if that is the right one, give its address instead"
        )

    async def open(self) -> None:
        self._entries += 1
        if self._session is None:
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                cookie_jar=(
                    aiohttp.CookieJar(unsafe=True) if self._cookies else aiohttp.DummyCookieJar()
                ),
                headers=self._headers,
                max_field_size=2**16,  # a Link header can hold several long cursors
                timeout=aiohttp.ClientTimeout(total=self._options.timeout),
            )
            # Otherwise aiohttp repeats a request whose connection dropped, unpaced and uncounted.
            self._session._retry_connection = False

    async def close(self) -> None:
        self._entries -= 1
        if self._session and not self._entries:
            session, self._session = self._session, None
            await session.close()

    async def get(self, target: str) -> Reply:
        """Send exactly one request, and read all of its reply."""
        if self._session is None:
            raise RuntimeError("use an HttpOracle inside `async with`")
        url = self.origin + self._secrets.reveal_in_url(target)
        if self._token_params:
            url = with_params(url, self._token_params)
        try:
            async with self._session.get(
                URL(url, encoded=True), allow_redirects=False, proxy=self._proxy
            ) as response:
                content = await self._read(response)
        except (aiohttp.ClientError, TimeoutError) as error:
            failure = self._failure(error)
        else:
            try:
                body = msgspec.json.decode(content)
            except (ValueError, RecursionError):
                body = NOT_JSON
            return Reply(target, response.status, response.headers, content, body)
        raise failure  # outside the handler, since aiohttp's errors hold the URL and headers

    async def _read(self, response: aiohttp.ClientResponse) -> bytes:
        limit = self._options.max_reply_mb * 1e6
        chunks, size = [], 0
        while size <= limit >= (response.content_length or 0):
            chunks.append(await response.content.readany())
            size += len(chunks[-1])
            if response.content.at_eof() and size <= limit:
                return b"".join(chunks)
        response.close()
        raise OracleError(f"a reply is larger than {limit / 1e6:g} MB: see --max-reply-mb")

    def _failure(self, error: Exception) -> OracleError:
        if isinstance(error, TimeoutError):
            return RequestFailed(f"no whole reply within {self._options.timeout:g} s")
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            return OracleError(f"the certificate of {self.origin} cannot be verified")
        if isinstance(error, aiohttp.ClientConnectorError):
            cause = error.os_error
            refused = isinstance(cause, ConnectionRefusedError)
            reason = "connection refused" if refused else cause.strerror or type(cause).__name__
            return RequestFailed(f"cannot connect to {self.origin}: {reason}")
        return RequestFailed(f"the connection broke ({type(error).__name__})")


def _split_origin(url: str) -> tuple[URL, str]:
    """The scheme, host and port of a URL, and its login."""
    found = _ORIGIN.match(url)
    try:
        if found and "{" not in found[3]:
            origin = URL(found[1].lower() + found[3])
            if origin.host and origin.port:
                return URL(str(origin)), found[2] or ""
    except ValueError:
        pass
    raise InputError("an API's address must start with http:// or https:// and a fixed host")

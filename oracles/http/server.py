"""The one server that an oracle talks to: its address, and a single request to it."""

import re
from importlib.metadata import version
from typing import Any
from urllib.parse import quote, urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import msgspec
from yarl import URL

from oracles.errors import InputError, OracleError, RequestFailed
from oracles.http import ApiOptions
from oracles.http.credentials import Credentials
from oracles.http.profile import Profile
from oracles.http.replies import Reply, Rule, parse_json
from oracles.http.routes import Call, with_params
from oracles.http.secrets import Secrets, from_environment

_ORIGIN = re.compile(r"(https?://)(?:([^/?#]*)@)?([^/?#]+)", re.IGNORECASE)
_SECRET_PARAM = re.compile(r"[?&]([\w.-]+)=(\$\{\w+\})(?=&|$)")
_ADDRESS = re.compile(r"\S@\S+\.\S|https?://\S")
_URL_CHARACTERS = "%/?&=:@!$'()*+,;~{}"


class ReplyTooSlow(RequestFailed):
    """The failure of a whole reply to come within the time allowed."""


class ReplyTooLong(OracleError):
    """A reply is larger than the limit."""


class Server:
    """An API's server. Requests name only a path and query, so that none can stray elsewhere."""

    def __init__(self, url: str, profile: Profile, options: ApiOptions, secrets: Secrets) -> None:
        self.secrets = secrets
        self._options, self._profile = options, profile
        self._session: aiohttp.ClientSession | None = None
        self._entries = 0
        self.latest_reply: Reply | None = None

        self._url, login = split_origin(url)
        self.origin = str(self._url)
        self.is_local = _is_local(self._url)
        self._proxy = proxy_for(self._url)

        self._common = {"Accept": "application/json", "User-Agent": self._user_agent()}
        self._headers = {}
        for name, value in profile.headers.items():
            secrets.take_from_header(name, value)
            self._headers[name.title()] = secrets.reveal(value)
        # Sent with every request, since a next link seldom repeats a key typed into the URL.
        self._typed_params = {k: secrets.reveal(v) for k, v in _SECRET_PARAM.findall(url)}
        self.credentials = Credentials(profile.auth, options.token_variable, login, secrets)

    def _user_agent(self) -> str:
        contact = self._options.contact or from_environment("WALKCENSUS_CONTACT")
        if not contact.isprintable():
            raise InputError("WALKCENSUS_CONTACT must be one line of text")
        wanted = "optional" if self.is_local else self._profile.contact
        if (wanted == "required" and not contact) or (
            wanted == "address" and not _ADDRESS.search(contact)
        ):
            raise InputError(
                "this service asks who is crawling: give an e-mail or web address as `contact`"
            )
        comment = " (" + re.sub(r"[()\\]", r"\\\g<0>", contact) + ")" if contact else ""
        return f"walkcensus/{version('walkcensus')}{comment} aiohttp/{aiohttp.__version__}"

    def template(self, url: str) -> str:
        """The path and query of one of the profile's own URLs."""
        origin = _ORIGIN.match(url)
        if not origin or split_origin(url)[0] != self._url:
            raise InputError("all of a profile's URLs must be on one server")
        return quote("/" + url[origin.end() :].removeprefix("/"), safe=_URL_CHARACTERS)

    def follow(self, reply: Reply, link: str) -> str:
        """The masked path and query of a link in `reply`. Another server is refused."""
        try:
            place = urlsplit(urljoin(self.origin + reply.target, link.strip()))
            other = f"{place.scheme}://{place.netloc.rpartition('@')[2]}"
            url = URL(other)
            # Behind a proxy, a server often calls itself http where its users say https.
            downgraded = str(url) == "http" + self.origin.removeprefix("https")
            if downgraded or str(url) == self.origin:
                target = (place.path or "/") + (f"?{place.query}" if place.query else "")
                return quote(self.secrets.mask_target(target), safe=_URL_CHARACTERS)
        except ValueError:
            raise OracleError("the API sent a link that is not a URL") from None
        other = ascii(self.secrets.mask(other))
        raise OracleError(
            f"the API leads from {self.origin} to another server, {other}, which is not followed: "
            "if that is the right one, give its address instead"
        )

    def error(self, rule: Rule, reply: Reply, advice: str = "") -> OracleError:
        """The exception for a reply that fits `rule`. A refused token is renewed if it can be."""
        if rule.means == "bad token":
            renewer, advice = self.credentials.renewer, self.credentials.advice
            # A bare 403 more often means a private node than an old token.
            by_status_alone = rule == Rule("bad token", 403)
            if renewer and not by_status_alone and renewer.refused(reply.token_number):
                return RequestFailed("the token has expired, and is being renewed")
            if by_status_alone:
                advice += '; if this is how a private node answers, add a rule that means "gone"'
        return rule.error(reply, self.secrets.mask, advice)

    def accept(self) -> None:
        """Note that the API has answered, and so takes the present token."""
        if self.credentials.renewer:
            self.credentials.renewer.accepted()

    async def open(self) -> None:
        self._entries += 1
        if self._session is None:
            jar = (
                aiohttp.CookieJar(unsafe=True)
                if self._profile.cookies
                else aiohttp.DummyCookieJar()
            )
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0),
                cookie_jar=jar,
                headers=self._common,
                max_field_size=2**16,  # a Link header can hold several long cursors
                timeout=aiohttp.ClientTimeout(total=self._options.timeout),
            )
            # Otherwise aiohttp repeats a request whose connection dropped, unpaced and uncounted.
            self._session._retry_connection = False
            if self.credentials.renewer:
                self.credentials.renewer.reset()

    async def close(self) -> None:
        self._entries -= 1
        if self._session and not self._entries:
            session, self._session = self._session, None
            await session.close()

    async def send(self, call: Call) -> Reply:
        """Send exactly one request to the API, after getting a token if that is due."""
        if self._session is None:
            raise RuntimeError("use an HttpOracle inside `async with`")
        url = self.origin + self.secrets.reveal_in_url(call.target)
        credentials, renewer = self.credentials, self.credentials.renewer
        if renewer:
            await renewer.ensure(self._post_form)
        if params := self._typed_params | credentials.params:
            url = with_params(url, params)
        headers, data = self._headers | credentials.headers, None
        if call.payload is not None:
            headers = {"Content-Type": "application/json"} | headers
            data = msgspec.json.encode(call.payload)
        number = renewer.number if renewer else 0
        reply = await self._exchange(call.verb, URL(url, encoded=True), headers, data, self._proxy)
        quota = self._profile.quota.read(reply.headers)
        self.latest_reply = reply._replace(target=call.target, quota=quota, token_number=number)
        return self.latest_reply

    async def _post_form(
        self, url: str, headers: dict[str, str], form: dict[str, str] | None
    ) -> Reply:
        place = URL(self.secrets.reveal_in_url(url))
        return await self._exchange("POST", place, headers, form, proxy_for(place))

    async def _exchange(
        self, verb: str, url: URL, headers: dict[str, str], data: Any, proxy: str | None
    ) -> Reply:
        assert self._session
        try:
            async with self._session.request(
                verb, url, headers=headers, data=data, allow_redirects=False, proxy=proxy
            ) as response:
                content = await self._read(response)
        except (aiohttp.ClientError, TimeoutError) as error:
            failure = self._failure(error, str(url.origin()))
        else:
            body = parse_json(content, response.charset)
            following, last = _links(response)
            return Reply("", response.status, response.headers, content, body, following, last)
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
        raise ReplyTooLong(f"a reply is larger than {limit / 1e6:g} MB: see `max_reply_mb`")

    def _failure(self, error: Exception, origin: str) -> OracleError:
        if isinstance(error, TimeoutError):
            return ReplyTooSlow(f"no whole reply within {self._options.timeout:g} s")
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            return OracleError(f"the certificate of {origin} cannot be verified")
        if isinstance(error, aiohttp.ClientConnectorError):
            cause = error.os_error
            refused = isinstance(cause, ConnectionRefusedError)
            reason = "connection refused" if refused else cause.strerror or type(cause).__name__
            way = "the proxy for " if isinstance(error, aiohttp.ClientProxyConnectionError) else ""
            return RequestFailed(f"cannot connect to {way}{origin}: {reason}")
        return RequestFailed(f"the connection broke ({type(error).__name__})")


def proxy_for(url: URL) -> str | None:
    """The proxy that the environment names for this server."""
    proxies = {} if _is_local(url) or proxy_bypass(url.host or "") else getproxies()
    name = url.scheme if url.scheme in proxies else "all"
    proxy = proxies.get(name)
    if proxy and "://" not in proxy:
        return f"http://{proxy}"
    if proxy and not proxy.lower().startswith(("http://", "https://")):
        raise InputError(
            f"{name.upper()}_PROXY names a {proxy.partition(':')[0]} proxy, and only an HTTP one"
            f" can be used: give that in {url.scheme.upper()}_PROXY, or list the host in NO_PROXY"
        )
    return proxy


def split_origin(url: str) -> tuple[URL, str]:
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


def _is_local(url: URL) -> bool:
    return bool(re.fullmatch(r"localhost|::1|127(\.\d+){3}", url.host or ""))


def _links(response: aiohttp.ClientResponse) -> list[str | None]:
    """The next and the last page, from the `Link` header."""
    if "Link" not in response.headers:
        return [None, None]
    try:
        links = [(str(link.get("rel", "")), str(link["url"])) for link in response.links.values()]
    except ValueError:
        raise OracleError("the API sent a link that is not a URL") from None
    return [
        next((url for relations, url in links if wanted in relations.lower().split()), None)
        for wanted in ("next", "last")
    ]

import asyncio
import base64
import stat

import pytest

import crawler
from oracles import InputError, OracleError
from oracles.mock import MockApi
from tests.helpers import lesmis_lists
from tests.scripted import scripted, status

LISTS = lesmis_lists()
PROFILE = """
[lists.any]
url = "/n/{node}"
items = "friends"
attributes = "@"
[auth.renew]
url = "/token"
client_id = "app"
client_secret_env = "SECRET"
"""
CLIENT = 'grant = "client_credentials"\nparams = { scope = "read" }'
REFRESH = 'grant = "refresh_token"\nrefresh_env = "REFRESH"\nbasic = true'


class Issuer:
    """An API whose tokens are good for 20 requests, and whose refresh tokens work once."""

    def __init__(self, expires_in=None):
        self.issued, self.uses, self.expires_in = 0, 0, expires_in

    async def __call__(self, request):
        sent = request.headers.get("Authorization", "")
        if request.path == "/token":
            return self.issue(dict(await request.post()), sent)
        self.uses += 1
        if sent != f"Bearer access-secret-{self.issued}" or self.uses > 20:
            return status(401, {"error": f"{sent} has expired"})
        return {"friends": LISTS[request.path[3:]], "echo": sent}

    def issue(self, form, sent):
        if form["grant_type"] == "refresh_token":
            good = form["refresh_token"] == f"refresh-secret-{self.issued}"
            good &= sent == "Basic " + base64.b64encode(b"app:client-secret-0").decode()
        else:
            good = list(form.values())[1:] == ["app", "client-secret-0", "read"]
        if not good:
            return status(400, {"error": "invalid_grant", "error_description": str(form)})
        self.issued, self.uses = self.issued + 1, 0
        tokens = {f"{kind}_token": f"{kind}-secret-{self.issued}" for kind in ("access", "refresh")}
        return tokens | {"expires_in": self.expires_in}


@pytest.fixture(autouse=True)
def _credentials(monkeypatch):
    monkeypatch.setenv("SECRET", "client-secret-0")
    monkeypatch.setenv("REFRESH", "refresh-secret-0")


@pytest.mark.parametrize("grant", [CLIENT, REFRESH], ids=["client", "refresh"])
async def test_tokens_are_renewed_across_sittings_and_never_logged(profile, grant, tmp_path):
    issuer, db = Issuer(), tmp_path / "log.db"
    async with scripted(issuer) as server:
        oracle = profile(PROFILE + grant, server.url)
        await crawler.estimate_async(oracle, "Valjean", budget=45, walkers=8, db=db, seed=1)
        assert issuer.issued == 3
        assert profile(PROFILE + grant, server.url).traits.account == oracle.traits.account
        result = await crawler.resume_async(db, budget=100)
    assert (result["nodes"].value, result["edges"].value, issuer.issued) == (77, 254, 5)
    assert b"-secret-" not in b"".join(file.read_bytes() for file in tmp_path.glob("log.db*"))
    kept = [file for file in (tmp_path / "state").rglob("*") if file.is_file()]
    assert [stat.S_IMODE(file.stat().st_mode) for file in kept] == [0o600] * (grant == REFRESH)


async def test_a_token_is_renewed_before_its_stated_end(profile):
    issuer = Issuer(expires_in=0.01)
    async with scripted(issuer) as server, profile(PROFILE + CLIENT, server.url) as oracle:
        for _ in range(3):
            await oracle.page("Valjean", "any", None)
            await asyncio.sleep(0.01)
    assert issuer.issued == 3


async def test_bad_credentials_are_tried_once_and_named(profile, monkeypatch):
    monkeypatch.setenv("SECRET", "wrong-secret-0")
    async with scripted(Issuer()) as server:
        with pytest.raises(OracleError, match=r"invalid_grant.*check SECRET") as raised:
            await crawler.estimate_async(
                profile(PROFILE + CLIENT, server.url), ["Valjean", "Javert"]
            )
    assert len(server.seen) == 1
    assert "-secret-" not in str(raised.value)
    monkeypatch.delenv("SECRET")
    with pytest.raises(InputError, match="SECRET"):
        profile(PROFILE + CLIENT)


async def test_new_tokens_that_are_refused_too_stop_the_run(profile):
    def reply(request):
        return {"access_token": "access-secret"} if request.path == "/token" else status(401)

    async with scripted(reply) as server:
        with pytest.raises(OracleError, match="access refused"):
            await crawler.estimate_async(profile(PROFILE + CLIENT, server.url), "Valjean")
    assert len(server.seen) == 4


async def test_a_copy_of_the_api_does_not_send_credentials_to_the_real_issuer(profile):
    async with scripted(Issuer()) as real, scripted(Issuer()) as copy:
        text = f'base_url = "{real.url}"' + PROFILE.replace("/token", real.url + "/token")
        async with profile(text + CLIENT, copy.url) as oracle:
            await oracle.page("Valjean", "any", None)
    assert (len(real.seen), len(copy.seen)) == (0, 2)


async def test_a_bluesky_session_is_refreshed(monkeypatch):
    monkeypatch.setenv("BLUESKY_REFRESH_TOKEN", "first-secret")
    async with MockApi("lesmis", dialect="bluesky", token="first-secret") as api:
        oracle = api.oracle()
        for renewals in (1, 2):
            await crawler.estimate_async(oracle, api.start, max_requests=30, seed=1)
            assert api.counts["tokens"] == renewals
            api.expire_tokens()

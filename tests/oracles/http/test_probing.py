import asyncio
import json

import pytest

from oracles import HttpOracle
from oracles.http import PROFILES
from oracles.http.probing import MOST_REQUESTS, probe
from oracles.mock import MockApi
from tests.helpers import lesmis_lists, walkcensus
from tests.scripted import scripted, status, whole_list

LISTS = lesmis_lists()
LIST = '[lists.any]\nurl = "/{node}"\n'
KEYS = 'items = "data.people"\nid = "id"\npaging = { style = "cursor", next = "meta.cursor" }\n'


def club(request):
    names, at = LISTS.get(request.path[1:]), int(request.query.get("cursor", 0))
    if names is None:
        return status(400, {"error": "who?"})
    people = [{"id": n, "no": len(n), "friend_count": len(LISTS[n])} for n in names[at : at + 20]]
    meta = {"cursor": at + 20 if at + 20 < len(names) else None, "total": len(names)}
    return status(200, {"data": {"people": people}, "meta": meta}, X_Quota_Left=9)


@pytest.mark.parametrize("dialect", PROFILES)
async def test_a_shipped_profile_has_no_problem(dialect):
    async with MockApi("lesmis", dialect=dialect, page_size=3) as api:
        report = await probe(api.oracle(), api.start)
    assert report.problems == []
    assert report.requests == api.requests < MOST_REQUESTS
    assert "yes" in report.seen["listed back"] or "first page" in report.seen["listed back"]


async def test_the_keys_suggested_for_an_unread_reply_read_it(profile):
    async with scripted(club) as server:
        report = await probe(HttpOracle(server.url + "/{node}"), "Valjean")
        assert "'neighbours'" in report.problems[0]
        keys = report.suggestions[0].partition(": ")[2].replace("; ", "\n")
        async with profile(LIST + keys, server.url) as oracle:
            assert await whole_list(oracle, "Valjean") == LISTS["Valjean"]


async def test_what_the_profile_leaves_unused_is_suggested(profile):
    async with scripted(club) as server:
        report = await probe(profile(LIST + KEYS, server.url), "Valjean")
    assert report.problems == []
    for part in ('total = "meta.total"', "friend_count", "X-Quota-Left", 'means "gone"'):
        assert part in "\n".join(report.suggestions)


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        (KEYS.replace(" }", ', param = "after" }'), "Check 'param'"),
        (KEYS.replace('"id"', '"no"') + 'rules = [{ status = 400, means = "gone" }]', "Is 'id'"),
        (KEYS.replace("meta.cursor", "meta.after") + 'total = "meta.total"', "a reported 36"),
        (KEYS.replace("people", "people[?id != 'Valjean']"), "[lists.out]"),
    ],
)
async def test_a_wrong_key_is_named(profile, keys, problem):
    async with scripted(club) as server:
        report = await probe(profile(LIST + keys, server.url), "Valjean")
    assert problem in "\n".join(report.problems)


async def test_the_command_fails_if_there_is_a_problem(tmp_path):
    async with scripted(club) as server:
        words = ["probe", server.url + "/{node}", "--start", "Valjean", "--json"]
        done = await asyncio.to_thread(walkcensus, *words, cwd=tmp_path)
    assert (done.returncode, json.loads(done.stdout)["requests"]) == (1, 1)
    assert not list(tmp_path.iterdir())

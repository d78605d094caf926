import random

import pytest

import crawler
from oracles import OracleError
from tests.helpers import lesmis_lists
from tests.scripted import scripted, status, whole_list

LISTS = lesmis_lists()
PROFILE = """
[lists.any]
url = "/{node}"
items = "data"
total = "total"
paging = { style = "STYLE" }
"""


@pytest.mark.parametrize("style", ["page", "offset"])
async def test_a_list_is_whole_in_turn_and_by_number_whatever_the_page_size(profile, style):
    """The server caps its pages at `size`, which the profile may know, miss or overstate."""
    rng, state = random.Random(1), {}

    def reply(request):
        query, size, ids = request.query, state["size"], range(int(request.path[1:]))
        at = int(query.get("offset", (int(query.get("page", 1)) - 1) * size))
        return {"data": [*ids[at : at + size]], "total": state["total"](len(ids))}

    async def by_number(oracle, node):
        pages = [await oracle.page(node, "any", None)]
        while pages[-1].cursor:
            pages.append(await oracle.page_at(node, "any", len(pages)))
        return [name for page in pages for name in page.ids]

    totals = [lambda n: n, lambda n: None, lambda n: n + 3, lambda n: 0]
    async with scripted(reply) as server:
        for _ in range(30):
            state.update(size=(size := rng.randint(1, 6)), total=rng.choice(totals))
            declared = rng.choice([None, size, 2 * size])
            text = f"page_size = {declared}" * bool(declared) + PROFILE.replace("STYLE", style)
            async with profile(text, server.url) as oracle:
                for length in rng.sample(range(15), 3):
                    ids = [*range(length)]
                    assert await whole_list(oracle, length) == ids
                    if not oracle.traits.numbered_pages:
                        continue
                    if style == "offset" and declared > size < length:
                        with pytest.raises(OracleError, match="page_size"):
                            await by_number(oracle, length)
                        continue
                    assert await by_number(oracle, length) == ids
                    number = rng.randrange(max(1, length // size))
                    page = await oracle.page_at(length, "any", number)
                    assert page.ids == ids[number * size :][:size]


async def test_a_crawl_by_number_passes_redirects_and_a_repeated_last_page(profile):
    def reply(request):
        if request.path.startswith("/M") and not request.path.endswith("/"):
            return status(308, Location=f"{request.path}/?{request.query_string}")
        ids = LISTS[request.path.strip("/")]
        at = min(int(request.query.get("page", 1)) - 1, (len(ids) - 1) // 7) * 7
        return {"data": ids[at : at + 7], "total": len(ids) + (len(ids) > 7)}

    async with scripted(reply) as server:
        text = PROFILE.replace('"STYLE"', '"page", repeat_ends = true')
        result = await crawler.estimate_async(profile(text, server.url), "Valjean", budget=200)
    assert (result["nodes"].value, result["edges"].value) == (77, 254)
    assert result.cost.requests == len(server.seen)

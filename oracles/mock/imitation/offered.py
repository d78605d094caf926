"""The profile of each kind of API that a simulation can offer, so that the mock offers it too."""

from oracles.paged import Offer
from oracles.protocol import Direction

_HEAD = """\
page_size = {page_size}

[auth]
env = "WALKCENSUS_TOKEN"
"""
_LIST = """
[lists.{way}]
url = "/neighbours/{{node}}?direction={way}"
items = "neighbours"
attributes = "attributes"
"""
_CURSOR = 'paging = { style = "cursor", next = "cursor" }\n'
_SEEK = 'paging = { style = "page", first = 0, more = "more" }\ntotal = "total"\n'
_MANY = """
[{table}]
size = {size}
url = "{url}"
body = {{ ids = "{{nodes}}" }}
entries = "nodes"
"""


def profile_text(offer: Offer, directions: tuple[Direction, ...]) -> str:
    """The TOML of an API that gives what `offer` allows, and no more."""
    abilities, counts = offer.abilities, [f'{way} = "counts.{way}"' for way in directions]
    text = _HEAD.format(page_size=offer.page_size)
    for way in directions:
        text += _LIST.format(way=way) + (_SEEK if "seek" in abilities else _CURSOR)
        if "inline" in abilities:
            text += f'id = "id"\nitem_counts = {{ {", ".join(counts)} }}\n'
        if "batch" in abilities:
            url = f"/batch?direction={way}"
            text += _MANY.format(table=f"lists.{way}.batch", size=offer.pages_batch, url=url)
    if "lookup" in abilities:
        text += _MANY.format(table="counts", size=offer.counts_batch, url="/counts")
        text += "".join(f"{line}\n" for line in counts)
    return text

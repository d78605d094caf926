"""The URLs, replies and quirks of each API that the mock imitates."""

from oracles.mock.dialects.base import Dialect
from oracles.mock.dialects.bluesky import Bluesky
from oracles.mock.dialects.github import GitHub
from oracles.mock.dialects.mastodon import Mastodon
from oracles.mock.dialects.mediawiki import MediaWiki
from oracles.mock.dialects.openalex import OpenAlex
from oracles.mock.dialects.plain import Plain

BY_NAME: dict[str, type[Dialect]] = {
    kind.__name__.lower(): kind for kind in (Plain, Bluesky, GitHub, Mastodon, MediaWiki, OpenAlex)
}

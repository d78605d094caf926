"""The URLs, replies and quirks of each API that the mock imitates."""

from oracles.mock.dialects.bluesky import Bluesky
from oracles.mock.dialects.dialect import Dialect
from oracles.mock.dialects.github import Gitea, GitHub
from oracles.mock.dialects.github_graphql import GitHubGraphql
from oracles.mock.dialects.mastodon import Mastodon
from oracles.mock.dialects.mediawiki import MediaWiki
from oracles.mock.dialects.openalex import OpenAlex
from oracles.mock.dialects.plain import Plain
from oracles.mock.dialects.semantic_scholar import SemanticScholar

BY_NAME: dict[str, type[Dialect]] = {
    "plain": Plain,
    "bluesky": Bluesky,
    "gitea": Gitea,
    "github": GitHub,
    "github-graphql": GitHubGraphql,
    "mastodon": Mastodon,
    "mediawiki": MediaWiki,
    "openalex": OpenAlex,
    "semantic-scholar": SemanticScholar,
}

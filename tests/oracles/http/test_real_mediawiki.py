"""The shipped profile against Debian's MediaWiki, which `.ci/mediawiki.sh` fetches."""

import json
import os
import random
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from xml.sax.saxutils import escape

import networkx as nx
import pytest

import crawler
import oracles
from oracles.testing import check_oracle
from tests.helpers import walkcensus
from tests.scripted import whole_list

ARTICLES = 80
HUB = "Index of everything"
ODD_TITLES = ["1984", "AT&T", "C++", "100% pure", "AC/DC", "Élan vital", "What?", "A=B"]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
HOMES = [CACHE / "walkcensus/mediawiki/usr/share/mediawiki", Path("/usr/share/mediawiki")]


def write_wiki():
    """The pages' text, and the graph of articles that it describes."""
    rng = random.Random(1)
    titles = [HUB, *ODD_TITLES]
    titles += [f"Article {number}" for number in range(ARTICLES - len(titles))]
    aliases = {title: f"Alias of {title}" for title in titles[::5]}
    pages = {alias: f"#REDIRECT [[{title}]]" for title, alias in aliases.items()}
    graph = nx.DiGraph()
    for title in titles:
        others = [other for other in titles if other != title]
        # With its red links, the hub's out-list passes the 500 links of one reply.
        targets = others if title == HUB else rng.sample(others, rng.randrange(5))
        if title != HUB and rng.random() < 0.95:
            targets.append(HUB)
        graph.add_edges_from((title, target) for target in targets)
        links = [
            aliases.get(t, t) if rng.random() < (0.95 if t == HUB else 0.5) else t for t in targets
        ]
        links += [f"Red {rng.randrange(10**6)}" for _ in range(500 if title == HUB else 1)]
        links += [aliases.get(title, title), "Talk:Article 1", "Away"]
        pages[title] = " ".join(f"[[{link}]]" for link in links)
    pages["Talk:Article 1"] = "[[Article 1]] [[Island]]"
    pages["Away"] = "#REDIRECT [[Talk:Article 1]]"
    # A redirect's other links are not links to be followed through it.
    for alias, other in zip(aliases.values(), titles[2::5], strict=True):
        pages[alias] += f"\nSee also [[{other}]]."
    pages["Island"] = "No links."
    return pages, graph


PAGES, GRAPH = write_wiki()


@pytest.fixture(scope="module")
def folder():
    """In memory if possible, since MediaWiki syncs its database thousands of times."""
    with tempfile.TemporaryDirectory(dir="/dev/shm" if os.path.isdir("/dev/shm") else None) as name:
        yield Path(name)


@pytest.fixture(scope="module")
def wiki(folder):
    home = next((home for home in HOMES if (home / "api.php").exists()), None)
    if not (home and shutil.which("php")):
        required = os.environ.get("WALKCENSUS_REQUIRE_SERVERS")
        (pytest.fail if required else pytest.skip)("no MediaWiki: run .ci/mediawiki.sh")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    env = {**os.environ, "MW_CONFIG_FILE": str(folder / "LocalSettings.php")}

    def maintain(script, *words):
        command = ["php", home / "maintenance" / script, *words]
        done = subprocess.run(command, env=env, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    maintain(
        "install.php",
        *("--dbtype=sqlite", f"--dbpath={folder}/db", f"--confpath={folder}", "--scriptpath="),
        *(f"--server=http://{address}", "--pass=only-for-this-test", "Test", "Admin"),
    )
    with open(env["MW_CONFIG_FILE"], "a") as settings:
        settings.write(f"$wgCacheDirectory = '{folder}'; $wgJobRunRate = 0; $wgPingback = false;\n")
    dump = "".join(
        f"<page><title>{escape(title)}</title><revision><text>{escape(text)}</text></revision></page>"
        for title, text in PAGES.items()
    )
    (folder / "pages.xml").write_text(f"<mediawiki>{dump}</mediawiki>", "utf-8")
    maintain("importDump.php", "pages.xml")

    command = ["php", "-d", "opcache.enable_cli=1", "-S", address, "-t", home]
    with subprocess.Popen(command, env=env, cwd=folder, stderr=subprocess.DEVNULL) as server:
        try:
            for _ in range(200):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", int(address.split(":")[1]))) == 0:
                        break
                time.sleep(0.05)
            yield f"http://{address}"
        finally:
            server.terminate()


def test_a_crawl_gets_the_known_counts(wiki, tmp_path):
    words = ["mediawiki", "--base-url", wiki, "--rate", "none", "--start", f"alias_of_{HUB}"]
    done = walkcensus("estimate", *words, "--budget", 1000, "--json", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    found = {name: estimate["value"] for name, estimate in result["estimates"].items()}
    assert result["stop_reason"] == "exhausted"
    assert found["nodes"] == ARTICLES
    assert found["edges"] == GRAPH.to_undirected().number_of_edges()
    assert found["arcs"] == pytest.approx(GRAPH.number_of_edges())
    assert found["reciprocity"] == pytest.approx(nx.reciprocity(GRAPH))
    assert result["cost"]["queries"] == 2 * ARTICLES
    assert result["cost"]["requests"] >= 2 * ARTICLES + 2  # the start's name, and a continuation

    mutual = GRAPH.to_undirected(reciprocal=True)
    mutual = mutual.subgraph(nx.node_connected_component(mutual, HUB))
    again = crawler.estimate(
        start=words[-1], links="mutual", db=tmp_path / "walkcensus.db", offline=True, budget=1000
    )
    assert (again["nodes"].value, again["edges"].value) == (len(mutual), mutual.size())


async def test_titles_resolve_and_missing_pages_are_unavailable(wiki):
    oracle = oracles.HttpOracle("mediawiki", base_url=f"{wiki}/api.php")
    async with oracle:
        ids = [await oracle.resolve(title) for title in ODD_TITLES]
        assert len(set(ids)) == len(ODD_TITLES)
        assert await oracle.resolve(f"id:{ids[0]}") == ids[0]
        for name in ["No such page", "id:999999", "Special:Random", "a[b", "AT&T|C++"]:
            with pytest.raises(oracles.NodeUnavailable):
                await oracle.resolve(name)
        assert (await oracle.page(await oracle.resolve("Island"), "out", None)).ids == []
    await check_oracle(oracle, "AT&T", unavailable=[999999], nodes=6)


async def test_in_links_are_whole_when_each_part_of_the_query_is_continued(wiki):
    small_pages = f"{wiki}/api.php?bllimit=4&lhlimit=40&grdlimit=1"
    async with oracles.HttpOracle("mediawiki", base_url=small_pages) as oracle:
        ids = await whole_list(oracle, await oracle.resolve(HUB), "in")
    assert len(set(ids)) == GRAPH.in_degree(HUB) + 1  # it links to itself


async def test_lag_is_a_throttle(wiki):
    async with oracles.HttpOracle("mediawiki", base_url=f"{wiki}/api.php?maxlag=-2") as oracle:
        with pytest.raises(oracles.Throttled) as raised:
            await oracle.page(1, "out", None)
    assert raised.value.wait >= 5

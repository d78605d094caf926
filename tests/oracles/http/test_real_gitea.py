"""The shipped profile against conda-forge's Gitea, which `.ci/gitea.sh` fetches."""

import getpass
import json
import os
import socket
import subprocess
import time
from http.client import HTTPConnection
from pathlib import Path

import networkx as nx
import pytest

import crawler
from oracles import HttpOracle, NodeUnavailable, OracleError, RequestFailed
from oracles.testing import check_oracle

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
GITEA = CACHE / "walkcensus/gitea/bin/gitea"
PAGE = 4
PASSWORD = "only-for-this-test"
GRAPH = nx.gnp_random_graph(14, 0.2, seed=1, directed=True)
GRAPH.add_edges_from((node, 0) for node in range(1, 14))
GRAPH = nx.relabel_nodes(GRAPH, {node: f"User{node}" for node in GRAPH})
SETTINGS = """
RUN_USER = {user}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = {folder}/gitea.db
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[api]
MAX_RESPONSE_ITEMS = {page}
[cron.update_checker]
ENABLED = false
"""


@pytest.fixture(scope="module")
def gitea(tmp_path_factory):
    """The server's address and a token. User1 was once called Former."""
    if not GITEA.exists():
        required = os.environ.get("WALKCENSUS_REQUIRE_SERVERS")
        (pytest.fail if required else pytest.skip)("no Gitea: run .ci/gitea.sh")
    folder = tmp_path_factory.mktemp("gitea")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = SETTINGS.format(user=getpass.getuser(), port=port, folder=folder, page=PAGE)
    (folder / "app.ini").write_text(settings)
    command = [GITEA, "--work-path", folder, "--config", folder / "app.ini"]
    quietly = {
        "cwd": folder,
        "env": os.environ | {"HOME": str(folder)},
        "stderr": subprocess.DEVNULL,
    }
    subprocess.check_output([*command, "migrate"], **quietly)
    admin = ["--admin", "--username=admin0", "--email=admin@example.org", f"--password={PASSWORD}"]
    create = [*command, "admin", "user", "create", "--access-token", *admin]
    said = subprocess.check_output(create, text=True, **quietly)
    token = next(word for word in said.split() if len(word) == 40)

    def send(verb, path, body=None, **headers):
        connection = HTTPConnection("127.0.0.1", port)
        headers |= {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        try:
            connection.request(verb, f"/api/v1/{path}", json.dumps(body), headers)
            assert connection.getresponse().status < 300
        finally:
            connection.close()

    with subprocess.Popen([*command, "web"], stdout=subprocess.DEVNULL, **quietly) as server:
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            for name in GRAPH:
                account = {"email": f"{name}@example.org", "password": PASSWORD}
                account |= {"username": "Former" if name == "User1" else name}
                send("POST", "admin/users", account | {"must_change_password": False})
            send("POST", "admin/users/Former/rename", {"new_username": "User1"})
            for follower, followed in GRAPH.edges:
                send("PUT", f"user/following/{followed}", Sudo=follower)
            yield f"http://127.0.0.1:{port}", token
        finally:
            server.kill()


@pytest.fixture
def oracle(gitea, monkeypatch):
    monkeypatch.setenv("GITEA_TOKEN", gitea[1])
    return HttpOracle("gitea", base_url=gitea[0])


async def test_a_crawl_gets_the_known_counts(oracle):
    result = await crawler.estimate_async(oracle, "@user0", budget=100)
    assert (result["nodes"].value, result["edges"].value) == (14, GRAPH.to_undirected().size())
    assert result["arcs"].value == pytest.approx(GRAPH.size())


async def test_numbered_pages_totals_and_counts_describe_the_lists(oracle):
    async with oracle:
        pages = [await oracle.page_at("User0", "in", number) for number in range(4)]
    assert [len(page.ids) for page in pages] == [PAGE, PAGE, PAGE, 1]
    assert [page.cursor is None for page in pages] == [False, False, False, True]
    assert {page.total for page in pages} == {13}
    assert {name for page in pages for name in page.ids} == set(GRAPH.pred["User0"])
    assert pages[0].listed_counts["in"] == [GRAPH.in_degree(name) for name in pages[0].ids]
    await check_oracle(oracle, "User0", nodes=3)


async def test_renamed_and_unknown_accounts_and_a_missing_token(oracle, gitea, monkeypatch):
    async with oracle:
        with pytest.raises(RequestFailed, match="redirects"):
            await oracle.page("Former", "out", None)
        assert (await oracle.page("Former", "out", None)).renamed == "User1"
        with pytest.raises(NodeUnavailable):
            await oracle.page("Nobody", "out", None)
    monkeypatch.delenv("GITEA_TOKEN")
    async with HttpOracle("gitea", base_url=gitea[0]) as anonymous:
        with pytest.raises(OracleError, match="GITEA_TOKEN"):
            await anonymous.page("User0", "out", None)

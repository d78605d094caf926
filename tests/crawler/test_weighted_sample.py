import math
import os
import re
import shutil
import subprocess
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import crawler
import oracles


@pytest.fixture(scope="module")
def network():
    graph, rng = nx.barabasi_albert_graph(4000, 3, seed=1), np.random.default_rng(1)
    frame = pd.DataFrame({"degree": dict(graph.degree)})
    frame["posts"] = np.exp(1 + np.log(frame.degree) / 2 + rng.normal(0, 0.6, len(frame)))
    frame["bot"] = rng.random(len(frame)) < 1 / frame.degree
    nx.set_node_attributes(graph, frame[["posts", "bot"]].to_dict("index"))
    return oracles.MemoryOracle(graph), frame


def median(frame, weights):
    return np.quantile(frame.posts, 0.5, weights=weights, method="inverted_cdf")


def slope(frame, weights):
    return np.polyfit(np.log(frame.degree), np.log(frame.posts), 1, w=np.sqrt(weights))[0]


def bots(frame, weights):
    return weights @ frame.bot


def jk1(statistic, frame):
    replicates = frame.filter(regex=r"^replicate_\d+$").to_numpy().T
    changes = [statistic(frame, row) - statistic(frame, frame.weight) for row in replicates]
    return math.sqrt((len(changes) - 1) / len(changes)) * np.linalg.norm(changes)


def test_any_statistic_gets_an_honest_interval(network):
    oracle, everyone = network
    samples = [crawler.estimate(oracle, budget=500, seed=seed).sample for seed in range(16)]
    for statistic in (median, slope, bots):
        truth = statistic(everyone, np.ones(len(everyone)))
        found = [sample.estimate(statistic) for sample in samples]
        assert sum(one.low <= truth <= one.high for one in found) >= 14
        error = math.sqrt(np.mean([(one.value - truth) ** 2 for one in found]))
        plain = np.mean([jk1(statistic, sample.to_dataframe()) for sample in samples])
        assert 0.85 * error < plain < 2.2 * error
    assert all(sample.replicates.min() >= 0 for sample in samples)


def test_a_total_is_as_open_as_the_count_of_nodes_and_a_census_is_exact():
    short = crawler.estimate(nx.grid_2d_graph(99, 99), budget=200, seed=1)
    assert short.verdict == "lower bound"
    assert short.sample(lambda frame, weights: weights.sum()).high == math.inf
    whole = crawler.estimate("lesmis", budget=99, statistics={"ends": lambda f, w: w @ f.degree})
    assert whole["ends"] == crawler.Estimate.exact(508)
    with pytest.raises(oracles.InputError, match="one number"):
        whole.sample.estimate(lambda frame, weights: frame.degree)


def test_the_manuals_recipe_for_r_gives_the_same_errors(network, tmp_path):
    if not shutil.which("Rscript"):
        (pytest.fail if os.environ.get("WALKCENSUS_REQUIRE_SERVERS") else pytest.skip)("no R")
    crawler.estimate(network[0], budget=500, seed=1, db=tmp_path / "log.db")
    (path,) = crawler.export(tmp_path / "log.db", out=tmp_path / "crawl", only="sample")
    manual = (Path(__file__).parents[2] / "docs/analysis.md").read_text()
    recipe = re.search(r"```r\n(.*?)```", manual, re.DOTALL)[1]
    check = 'cat("\\n", coef(fit)[2], SE(fit)[2], SE(svytotal(~ I(as.numeric(bot)), design)))'
    done = subprocess.run(
        ["Rscript", "-"], input=recipe + check, cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    frame = pd.read_csv(path)
    expected = slope(frame, frame.weight), jk1(slope, frame), jk1(bots, frame)
    assert list(map(float, done.stdout.split()[-3:])) == pytest.approx(expected, rel=1e-3)

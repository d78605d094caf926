"""How accurate the measures are, and how often their intervals hold the truth.

python -m benchmarks.analysis skewed              means of heavy-tailed attributes
python -m benchmarks.analysis questions GRAPH...  subgroups, quantiles, the degree tail and mixing
python -m benchmarks.analysis sample GRAPH...     a user's statistics, from the replicate weights
python -m benchmarks.analysis listed GRAPH...     shares, with attributes in the lists and without
python -m benchmarks.analysis sides GRAPH...      each side of a graph with the attribute `side`
python -m benchmarks.analysis top GRAPH...        the top 100 nodes
python -m benchmarks.analysis compare GRAPH...    false alarms between two runs on one network
python -m benchmarks.analysis speed GRAPH         the time that each measure adds to a replay

A GRAPH is a file or a generator spec. NAME.attrs.csv or NAME-nodes.csv.gz beside a file holds its
attributes. Every graph also gets made-up ones, most of which go with degree.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import gmean

import crawler
import oracles
from crawler.estimators.node_measures import exact_values
from crawler.formatting import number, text_table
from crawler.measures import Measures
from oracles.components import largest_component
from oracles.paged import Offer, PagedMemoryOracle

Row = dict[str, str]
Columns = dict[str, Sequence[Any]]


def made_up(degrees: np.ndarray) -> Columns:
    rng, size = np.random.default_rng(0), len(degrees)
    logs = np.log(np.maximum(degrees, 1))
    standing = logs + rng.normal(0, 0.8, size)
    return {
        "tier": np.digitize(standing, np.quantile(standing, [0.4, 0.75, 0.93])),
        "bot": rng.random(size) < 0.3 / (1 + logs),
        "age": 30 + 4 * standing + rng.normal(0, 5, size),
        "posts": np.ceil(np.exp(2 + standing / 2 + rng.normal(0, 0.8, size))),
        "created": np.datetime64("2026-01-01") - (400 * standing.clip(0.01)).astype(int),
    }


class Network:
    """A graph with its attributes, and the members of its largest component."""

    def __init__(self, source: str, extra: Any = made_up) -> None:
        self.name, reading = source, {}
        if (path := Path(source)).is_file():
            self.name = path.name.split(".")[0]
            beside = (path.with_name(self.name + end) for end in (".attrs.csv", "-nodes.csv.gz"))
            reading = {"attributes": next(filter(Path.exists, beside), None)}
        self.graph = graph = oracles.load_graph(source, **reading)
        self.own = list(graph.attributes)
        for name, values in extra(graph.degrees).items():
            graph.attributes[name] = (values.astype(str) if name == "created" else values).tolist()
        self.members = largest_component(graph)

    def column(self, name: str) -> list[Any]:
        values = self.graph.attributes.get(name)
        return [values and values[index] for index in self.members.tolist()]

    def truth(self, **measures: Any) -> dict[str, float]:
        degrees = self.graph.degrees[self.members]
        return exact_values(Measures(**measures), self.members, degrees, self.column)

    def oracle(self, options: argparse.Namespace, attributes_in: str = "page") -> Any:
        offer = Offer(options.api or "cursor", options.api and 100, attributes_in=attributes_in)
        return PagedMemoryOracle(self.graph, offer)

    def runs(
        self, options: argparse.Namespace, attributes_in: str = "page", **measures: Any
    ) -> Iterator[crawler.Result]:
        oracle = self.oracle(options, attributes_in)
        limit = {"max_requests" if options.api else "budget": options.budget}
        for seed in range(options.seed, options.seed + options.runs):
            yield crawler.estimate(oracle, seed=seed, method=options.method, **limit, **measures)


def scored(found: Sequence[crawler.Estimate], truth: float) -> Row:
    value, low, high = np.array([(e.value, e.low, e.high) for e in found]).T
    covered, bounded = (low <= truth) & (truth <= high), np.isfinite(high - low)
    error = np.sqrt(np.mean((value - truth) ** 2))
    width = np.median((high - low)[bounded]) / 2 / error if bounded.any() and error else None
    return {
        "Truth": number(truth),
        "RMSE": f"{error / abs(truth):.1%}" if truth else f"{error:.2g}",
        "Coverage": f"{covered.mean():.0%}",
        "Bounded": f"{bounded.mean():.0%}",
        "Half-width ÷ RMSE": f"{width:.1f}" if width else "–",
    }


def skewed(options: argparse.Namespace) -> Iterator[Row]:
    def tails(degrees: np.ndarray) -> Columns:
        rng, size = np.random.default_rng(0), len(degrees)
        return {
            "log-normal, σ = 2": rng.lognormal(3, 2, size),
            "Pareto, α = 1.2": np.floor(rng.pareto(1.2, size) * 10),
            "log-normal, σ = 1": rng.lognormal(3, 1, size),
            "Pareto, α = 2": rng.pareto(2, size),
            "exponential": rng.exponential(1, size),
        }

    for source in options.graphs or ["pa:nodes=50000"]:
        network = Network(source, tails)
        names = list(tails(np.zeros(1)))
        truth = network.truth(mean=names)
        results = [result.estimates for result in network.runs(options, mean=names)]
        for name, key in ((name, f"mean({name})") for name in names):
            row = scored([found[key] for found in results], truth[key])
            yield {"Graph": network.name, "Attribute": name} | row


def questions(options: argparse.Namespace) -> Iterator[Row]:
    for network in map(Network, options.graphs):
        far = int(np.sort(network.graph.degrees[network.members])[-5])
        asked: list[tuple[dict[str, Any], list[str]]] = [
            (
                {"where": "created>2023", "share": "bot", "mean": "posts", "by": "tier"},
                [
                    "total(created>2023)",
                    "share(bot=True | created>2023)",
                    "total(bot=True | created>2023)",
                    "mean(posts | created>2023 & tier=1)",
                ],
            ),
            (
                {"median": ["posts", "degree"], "quantile": "posts:0.9", "assortativity": True}
                | {"mixing": "tier"},
                [
                    "median(posts)",
                    "median(degree)",
                    "quantile(posts, 0.9)",
                    "assortativity",
                    "assortativity(tier)",
                    "mixing(tier: 0, 3)",
                ],
            ),
            ({"where": f"degree>={far}"}, [f"total(degree>={far})"]),
        ]
        whole = oracles.MemoryOracle(network.graph)
        for measures, names in asked:
            linked = "mixing" in measures
            truth = network.truth(**measures)
            if linked:
                census = crawler.estimate(whole, budget=10**8, **measures).estimates
                truth = {name: found.value for name, found in census.items()}
            runs = network.runs(options, options.attributes_in, **measures)
            results = [result.estimates for result in runs]
            for name in names:
                found = [estimates[name] for estimates in results if name in estimates]
                if found:
                    yield {"Graph": network.name, "Quantity": name} | scored(found, truth[name])


def _median(frame: Any, weights: np.ndarray) -> float:
    return np.quantile(frame["age"], 0.5, weights=weights, method="inverted_cdf")


STATISTICS = {
    "share": lambda frame, weights: np.average(frame["bot"], weights=weights),
    "median": _median,
    "ratio": lambda frame, weights: weights @ frame["posts"] / (weights @ frame["degree"]),
    "slope": lambda frame, weights: np.polyfit(
        np.log(frame["degree"]), np.log(frame["posts"]), 1, w=np.sqrt(weights)
    )[0],
    "total": lambda frame, weights: weights @ frame["bot"],
}


def sample(options: argparse.Namespace) -> Iterator[Row]:
    """The coverage of `sample.estimate`, and of ±1.96 standard errors by the JK1 formula."""
    import pandas

    for network in map(Network, options.graphs):
        everyone = pandas.DataFrame(
            {name: network.column(name) for name in ("age", "bot", "posts")}
        )
        everyone["degree"] = network.graph.degrees[network.members]
        truth = {name: f(everyone, np.ones(len(everyone))) for name, f in STATISTICS.items()}
        hits: dict[str, list[tuple[bool, bool]]] = {name: [] for name in STATISTICS}
        for result in network.runs(options):
            frame, replicates = result.sample.to_dataframe(), result.sample.replicates
            for name, statistic in STATISTICS.items():
                found = result.sample.estimate(statistic)
                changes = [statistic(frame, row) - found.value for row in replicates]
                error = np.linalg.norm(changes) * np.sqrt(1 - 1 / len(replicates))
                plain = abs(found.value - truth[name]) <= 1.96 * error
                hits[name].append((found.low <= truth[name] <= found.high, plain))
        cells = {name: "{:.0%}, {:.0%}".format(*np.mean(hit, axis=0)) for name, hit in hits.items()}
        yield {"Graph": network.name} | cells


def listed(options: argparse.Namespace) -> Iterator[Row]:
    """For an attribute's four commonest values, the RMSE with lists over the RMSE without."""
    for source in options.graphs:
        network = Network(source, lambda degrees: {"tier": made_up(degrees)["tier"]})
        names = [*network.own, "tier"]
        truth = network.truth(share=names)
        before, after = (
            [result.estimates for result in network.runs(options, place, share=names)]
            for place in ("page", "lists")
        )
        for name in names:
            row = {"Graph": network.name, "Attribute": name}
            for kind in ("share", "total"):
                keys = [key for key in truth if key.startswith(f"{kind}({name}=")][:4]
                ratios = [_rmse(after, k, truth[k]) / _rmse(before, k, truth[k]) for k in keys]
                held = [r[k].low <= truth[k] <= r[k].high for r in after for k in keys if k in r]
                row[f"Error of {kind}s"] = f"{gmean(ratios):.2f}"
                row[f"Coverage of {kind}s"] = f"{np.mean(held):.0%}"
            yield row


def _rmse(results: list[Mapping[str, crawler.Estimate]], name: str, truth: float) -> float:
    values = np.array([found[name].value if name in found else 0 for found in results])
    return float(np.sqrt(np.mean((values - truth) ** 2)))


class TwoSided:
    """An oracle that puts each node's attribute `side` before its id."""

    def __init__(self, graph: Any) -> None:
        self._graph, self._sides = graph, graph.attributes["side"]
        self.traits = oracles.Traits(local=True, kinds=tuple(sorted(set(self._sides))))

    def name(self, index: int) -> str:
        return f"{self._sides[index]}:{index}"

    async def neighbours(self, node: str) -> list[str]:
        index, offsets = int(node.partition(":")[2]), self._graph.offsets
        return list(
            map(self.name, self._graph.targets[offsets[index] : offsets[index + 1]].tolist())
        )


def sides(options: argparse.Namespace) -> Iterator[Row]:
    for network in (Network(source, lambda _: {}) for source in options.graphs):
        oracle, truth = TwoSided(network.graph), network.truth(share="side")
        starts = np.random.default_rng(options.seed).choice(network.members, options.runs)
        results = [
            crawler.estimate(oracle, oracle.name(start), budget=options.budget, seed=seed).estimates
            for seed, start in enumerate(starts.tolist(), options.seed)
        ]
        for kind in oracle.traits.kinds:
            found = [estimates[f"nodes({kind})"] for estimates in results]
            yield {"Graph": network.name, "Side": kind} | scored(
                found, truth[f"total(side={kind})"]
            )


def top(options: argparse.Namespace) -> Iterator[Row]:
    for network in (Network(source, lambda _: {}) for source in options.graphs):
        graph = network.graph
        least = np.sort(graph.degrees[network.members])[-100]
        rows = [
            (100 - sum(graph.degrees[graph.index(node)] >= least for node, _ in found.nodes), found)
            for found in (result.top for result in network.runs(options, top=100))
        ]
        yield {
            "Graph": network.name,
            "Missing, mean": f"{np.mean([missing for missing, _ in rows]):.1f}",
            "Missing, most": f"{max(missing for missing, _ in rows)}",
            "Said to be missing": f"{np.mean([found.expected_missing for _, found in rows]):.1f}",
            "Runs with any missing": f"{np.mean([missing > 0 for missing, _ in rows]):.0%}",
            "Chance given": f"{np.mean([found.missing for _, found in rows]):.0%}",
        }


def compare(options: argparse.Namespace) -> Iterator[Row]:
    for network in map(Network, options.graphs):
        results = list(network.runs(options, share=["tier", "bot"], mean="age"))
        pairs = [crawler.compare(a, b) for at, a in enumerate(results) for b in results[:at][-10:]]
        nodes = [not p["nodes"].ratio.low <= 1 <= p["nodes"].ratio.high for p in pairs]
        yield {
            "Graph": network.name,
            "Pairs": f"{len(pairs):,}",
            "Ratio of nodes excludes 1": f"{np.mean(nodes):.1%}",
            "Any change reported": f"{np.mean([bool(pair.changed) for pair in pairs]):.1%}",
        }


TIMED: dict[str, dict[str, Any]] = {
    "share": {"share": "tier"},
    "mean": {"mean": "posts"},
    "where": {"where": "created>2023", "share": "bot"},
    "by": {"by": "created", "mean": "age", "median": "posts"},
    "quantile": {"quantile": "age:0.9"},
    "assortativity and mixing": {"assortativity": True, "mixing": "tier"},
    "top": {"top": 100},
    "triangles": {"triangles": True},
    "a statistic": {"statistics": {"median": _median}},
}


def speed(options: argparse.Namespace) -> Iterator[Row]:
    """CPU seconds: of a plain replay, and then what each measure adds to it."""

    def seconds(db: Path, **measures: Any) -> float:
        began = time.process_time()
        crawler.replay(db, **measures)
        return time.process_time() - began

    oracle = Network(options.graphs[0]).oracle(options, options.attributes_in)
    with tempfile.TemporaryDirectory() as folder:
        for budget in (options.budget // 10, options.budget):
            db, limit = Path(folder, f"{budget}.db"), "max_requests" if options.api else "budget"
            crawler.estimate(oracle, seed=1, db=db, **{limit: budget})
            plain = min(seconds(db), seconds(db))
            added = {name: f"{seconds(db, **asked) - plain:+.1f}" for name, asked in TIMED.items()}
            yield {"Requests": f"{budget:,}", "replay": f"{plain:.1f}"} | added


def main() -> None:
    studies = {
        f.__name__: f for f in (skewed, questions, sample, listed, sides, top, compare, speed)
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("study", choices=studies)
    parser.add_argument("graphs", nargs="*")
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--budget", type=int, default=3000, help="queries, or with --api requests")
    parser.add_argument("--api", help="a kind of API that pages, such as inline")
    parser.add_argument("--attributes-in", default="page", choices=("page", "lists", "lookup"))
    parser.add_argument("--method", default="auto")
    options = parser.parse_args()
    print(text_table(list(studies[options.study](options)), left=2))


if __name__ == "__main__":
    main()

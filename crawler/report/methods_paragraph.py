"""A paragraph for the methods section of a paper: a run's design, costs and references."""

import re
from datetime import UTC, datetime
from importlib.metadata import version
from typing import NamedTuple

from crawler.formatting import percent
from crawler.records.record import Record
from crawler.result import STOP_REASONS, Result
from oracles.errors import counted

_REFERENCES = {
    "Avrachenkov et al., 2016": "Avrachenkov, K., Ribeiro, B. and Sreedharan, J. K. (2016)."
    " Inference in OSNs via lightweight partial crawls. ACM SIGMETRICS.",
    "Ben-Eliezer et al., 2022": "Ben-Eliezer, O., Eden, T., Oren, J. and Fotakis, D. (2022)."
    " Sampling multiple nodes in large networks: beyond random walks. ACM WSDM.",
    "Chao, 1987": "Chao, A. (1987). Estimating the population size for capture-recapture data with"
    " unequal catchability. Biometrics 43(4).",
    "Gjoka et al., 2010": "Gjoka, M., Kurant, M., Butts, C. T. and Markopoulou, A. (2010). Walking"
    " in Facebook: a case study of unbiased sampling of OSNs. IEEE INFOCOM.",
    "Hardiman and Katzir, 2013": "Hardiman, S. J. and Katzir, L. (2013). Estimating clustering"
    " coefficients and size of social networks via random walk. WWW.",
    "Hill, 1975": "Hill, B. M. (1975). A simple general approach to inference about the tail of a"
    " distribution. Annals of Statistics 3(5).",
    "Katzir et al., 2011": "Katzir, L., Liberty, E. and Somekh, O. (2011). Estimating sizes of"
    " social networks via biased sampling. WWW.",
    "Künsch, 1989": "Künsch, H. R. (1989). The jackknife and the bootstrap for general stationary"
    " observations. Annals of Statistics 17(3).",
    "Kurant et al., 2012": "Kurant, M., Butts, C. T. and Markopoulou, A. (2012). Graph size"
    " estimation. arXiv:1210.0460.",
    "Lee et al., 2012": "Lee, C.-H., Xu, X. and Eun, D. Y. (2012). Beyond random walk and"
    " Metropolis-Hastings samplers. ACM SIGMETRICS.",
    "Newman, 2003": "Newman, M. E. J. (2003). Mixing patterns in networks. Physical Review E 67.",
    "Woodruff, 1952": "Woodruff, R. S. (1952). Confidence intervals for medians and other position"
    " measures. Journal of the American Statistical Association 47(260).",
}
_WALKS = {
    "rim-tours": "short random walks that start from nodes already listed but not yet read, so that"
    " the part read is counted and only the rest is estimated (after Avrachenkov et al., 2016;"
    " Ben-Eliezer et al., 2022)",
    "paged-tours": "short random walks that start from nodes already listed but not yet read (after"
    " Avrachenkov et al., 2016; Ben-Eliezer et al., 2022), and that do not read long lists whole",
    "tours": "random walks that end when they return to the start, whose mean length gives the size"
    " (Avrachenkov et al., 2016)",
    "simple": "a simple random walk, reweighted by degree (Gjoka et al., 2010)",
    "non-backtracking": "a non-backtracking random walk, reweighted by degree (Lee et al., 2012)",
    "metropolis": "a Metropolis–Hastings random walk (Gjoka et al., 2010)",
}
_COLLISIONS = "from nodes that distant parts of the walk both visited (Katzir et al., 2011)"
_SIZES = dict.fromkeys(("rw", "nbrw", "mh", "node-collisions"), _COLLISIONS) | {
    "neighbour-collisions": "from neighbours that distant visits share (Hardiman and Katzir, 2013)",
    "induced-edges": "from links between distant visits (Kurant et al., 2012)",
}
_MEASURES = {
    r"mean\(": "Intervals of means allow for a heavy tail, as measured by its index (Hill, 1975).",
    r"(median|quantile)\(": "Intervals of quantiles invert those of shares (Woodruff, 1952).",
    r"(listed_)?assortativity|mixing\(": "Assortativity and mixing are taken over sampled links"
    " (Newman, 2003).",
}


class MethodsSection(NamedTuple):
    """A paragraph, and the works that it cites."""

    paragraph: str
    references: list[str]

    def __str__(self) -> str:
        return "\n".join([self.paragraph, "", *self.references]).strip()


def methods_section(record: Record, result: Result) -> MethodsSection:
    run, cost = record.run, record.cost
    times = (run.periods[0][0], run.periods[-1][1]) if run.periods else (run.created,)
    days = list(dict.fromkeys(f"{datetime.fromtimestamp(t, UTC):%Y-%m-%d}" for t in times))
    when = f"on {days[0]}" if len(days) == 1 else f"from {days[0]} to {days[1]}"
    reason = re.sub(r" \(.*\)", "", STOP_REASONS[result.stop_reason]).replace(" is ", " was ")
    sentences = [
        f"We crawled the network {when} with walkcensus {version('walkcensus')}"
        f" (method {result.method}, seed {result.seed}).",
        f"The population is {result.target}.",
        f"The crawl asked for {counted(cost.queries, 'neighbour list')} in"
        f" {counted(cost.requests, 'request')}, and stopped because"
        f" {reason.replace(' are ', ' were ')}.",
    ]
    if result.verdict == "exact":
        sentences.append("It read the whole population, so the figures are counts.")
    else:
        sentences += _design(record, result)
    paragraph = " ".join([*sentences, *result.cautions()])
    return MethodsSection(
        paragraph, [full for key, full in _REFERENCES.items() if key in paragraph]
    )


def _design(record: Record, result: Result) -> list[str]:
    walk = _WALKS.get(record.run.checkpoint.walk, "a walk of our own")
    sentences = [f"It sampled nodes by {walk}."]
    if result.method in _SIZES:
        sentences.append(f"The size was estimated {_SIZES[result.method]}.")
    sentences.append(
        f"The {percent(result.confidence)} intervals come from a jackknife over parts of the walk"
        " (Künsch, 1989)."
    )
    if any(note.startswith("Lists gave") for note in result.notes):
        sentences.append(
            "Nodes whose attributes came with a list were counted. The unlisted rest were divided"
            " among groups by the weighted sample, drawn toward a capture-recapture estimate"
            " (Chao, 1987)."
        )
    sentences += [
        text for name, text in _MEASURES.items() if any(re.match(name, q) for q in result.estimates)
    ]
    if result.verdict == "lower bound":
        sentences.append("The crawl was too short to bound the size from above.")
    return sentences

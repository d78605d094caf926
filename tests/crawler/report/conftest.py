import matplotlib
import pytest

import crawler
from tests.helpers import Lists

matplotlib.use("agg")


@pytest.fixture
def logged(tmp_path):
    """Crawl a source, or a dict of lists, and open the run."""

    def crawl(source, start, **settings):
        source = Lists(source) if isinstance(source, dict) else source
        crawler.estimate(source, start, db=tmp_path / "log.db", **{"seed": 1, **settings})
        return crawler.open_run(tmp_path / "log.db")

    return crawl


@pytest.fixture
def ax():
    from matplotlib.figure import Figure

    return Figure().subplots()


@pytest.fixture
def awkward_names():
    return [
        "<script>document.title='x'</script>",
        "</text></svg><img src=x onerror=alert(1)>",
        r"$\frac{$",
        "$x^2$",
        "{{ 7*7 }}",
        "北京 दिल्ली 🙂",
        "a&amp;b\x00\x1b\u202e",
        "W" * 2000,
    ]


@pytest.fixture
def awkward_run(logged, awkward_names):
    ring = dict(zip(awkward_names, awkward_names[1:] + awkward_names[:1], strict=True))
    lists = {a: [b, *(c for c in ring if ring[c] == a)] for a, b in ring.items()}
    return logged(lists, awkward_names[1])

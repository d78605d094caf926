"""The page as Chromium lays it out, in frames as wide as a phone and as a desktop."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

import crawler

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    " --disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
)
PROBE = """<!doctype html><meta charset="utf-8">
<iframe src="report.html" width="340"></iframe><iframe src="report.html" width="1200"></iframe>
<pre></pre>
<script>
onload = () => document.querySelector("pre").textContent = JSON.stringify([0, 1].map(n => {
  const page = frames[n].document, all = selector => [...page.querySelectorAll(selector)];
  const box = element => element.getBoundingClientRect();
  const outside = (a, b) =>
    a.left < b.left - 1 || a.right > b.right + 1 || a.top < b.top - 1 || a.bottom > b.bottom + 1;
  return {
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    active: all("script, img, iframe, object, a, [onerror], [onload]").length,
    fetched: frames[n].performance.getEntriesByType("resource").map(entry => entry.name),
    figures: all("figure svg").map(svg => box(svg).width),
    letters: Math.min(...all("svg text").map(t => Math.max(box(t).height, box(t).width))),
    cut: all("svg text").filter(t => outside(box(t), box(t.ownerSVGElement))).map(t => t.innerHTML),
    labels: all("svg text").map(t => t.textContent),
    cells: all("td").map(cell => cell.textContent),
    ids: all("[id]").map(element => element.id),
  };
}));
</script>"""


def test_the_page_fits_fetches_nothing_and_keeps_names_as_text(
    awkward_run, awkward_names, tmp_path
):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("WALKCENSUS_REQUIRE_SERVERS") else pytest.skip)(
            "no Chromium"
        )
    crawler.write_report(awkward_run.db, out=tmp_path / "report.html")
    probe = tmp_path / "probe.html"
    probe.write_text(PROBE)
    as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    options = [*FLAGS.split(), *as_root, f"--user-data-dir={tmp_path / 'profile'}"]
    done = subprocess.run([chromium, *options, probe.as_uri()], capture_output=True, timeout=120)
    found = re.search("<pre>(.+)</pre>", done.stdout.decode())
    assert found, done.stderr
    for view in json.loads(html.unescape(found[1])):
        assert (view["overflow"], view["active"], view["fetched"], view["cut"]) == (0, 0, [], [])
        assert len(view["figures"]) >= 9
        assert min(view["figures"]) > 280
        assert view["letters"] >= 7
        assert {*awkward_names[:6], r"a&amp;b\x00\x1b\u202e"} <= set(view["cells"])
        assert set(awkward_names[2:6]) <= set(view["labels"])
        assert len(view["ids"]) == len(set(view["ids"]))

"""A plot as SVG to set in a page, whatever the user's Matplotlib settings, and leaving them be."""

import io
import re
import threading
import warnings
from collections.abc import Callable

from markupsafe import Markup
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_INK = "#30363d"
_STYLE = {
    "svg.fonttype": "none",
    "font.size": 10.5,
    "font.sans-serif": ["DejaVu Sans"],
    "hatch.linewidth": 0.7,
    "axes.edgecolor": "#8c959f",
    "axes.axisbelow": True,
    "ytick.minor.size": 0,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), _INK),
}
_UNUSED = re.compile(r'(?<=<g) id="[^"]*"|<metadata>.*?</metadata>', re.DOTALL)
_settings_in_use = threading.Lock()


def inline(draw: Callable[[Axes], object], size: tuple[float, float], key: str) -> Markup:
    """`key` keeps this figure's ids apart from those of the others. Matplotlib escapes its text."""
    text = io.StringIO()
    settings = style.context(["default", _STYLE | {"svg.hashsalt": key}])
    with _settings_in_use, settings, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(size, layout="constrained")
        draw(figure.subplots())
        figure.savefig(text, format="svg", transparent=True)
    svg = text.getvalue()
    return Markup(_UNUSED.sub("", svg[svg.index("<svg") :]))

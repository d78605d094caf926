"""The list of commands, and how failures become exit codes."""

import atexit
import gc
import sys
from importlib import import_module
from pkgutil import iter_modules

import typer

from crawler.cli import commands
from crawler.cli.flags import with_flags
from crawler.cli.option_groups import with_groups
from crawler.formatting import printable
from oracles.errors import InputError, WalkcensusError

_HELP_ORDER = (
    "demo",
    "probe",
    "estimate",
    "resume",
    "replay",
    "compare",
    "runs",
    "export",
    "report",
    "sample",
    "info",
    "import",
    "serve",
    "plan",
    "simulate",
    "poster",
)


def build_app() -> typer.Typer:
    """Each command is the function `command` of the module `crawler.cli.commands.NAME`."""
    app = typer.Typer(
        help="Estimate how big a network is, and what it is like, by asking only for neighbours.",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(lambda: None)
    modules = {found.name.rstrip("_"): found.name for found in iter_modules(commands.__path__)}
    for name in dict.fromkeys([*_HELP_ORDER, *modules]):
        module = import_module(f"{commands.__name__}.{modules[name]}")
        app.command(name)(with_groups(module.command))
    return app


def main() -> None:
    # Imports and crawls make many objects and little garbage: this takes 30% off a command.
    gc.set_threshold(200_000, 50, 100)
    atexit.register(gc.freeze)
    try:
        build_app()(prog_name="walkcensus")
    except (WalkcensusError, OSError) as error:
        notes = "".join(f" ({note})" for note in getattr(error, "__notes__", ()))
        print(printable(with_flags(f"walkcensus: {error}{notes}")), file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)

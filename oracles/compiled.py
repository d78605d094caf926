"""Numba, as both packages use it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk."""
    return _cached(function, nogil=True, error_model="numpy")


def bounds_checked(function: Function) -> Function:
    """As `compiled`, for code whose indices come from a file: it raises IndexError."""
    return _cached(function, boundscheck=True)


def _cached(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(**options)(function)
    with suppress(RuntimeError):  # neither the install nor the user's cache folder can be written
        dispatcher.enable_caching()
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """A small part of compiled functions, merged into each caller."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


@contextmanager
def announce_compiling() -> Iterator[None]:
    """Say so on stderr, once, if anything has to be compiled."""
    said = False

    class Announcer(event.Listener):  # type: ignore[misc]
        """A listener that says when Numba begins to compile."""

        def on_start(self, _: object) -> None:
            nonlocal said
            if not said:
                print(
                    "Compiling: this takes some seconds when a feature is first used.",
                    file=sys.stderr,
                )
            said = True

        def on_end(self, _: object) -> None:
            """Nothing more needs saying."""

    with event.install_listener("numba:compile", Announcer()):
        yield
